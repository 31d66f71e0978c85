//! Invented files in the shapes that people save, with their right answers in `cases.json`.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use inarow::game::{Position, Rules};
use inarow_data::records::Source;
use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value as Json, json};

use crate::{Sandbox, column, last_number};

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs").join(name)
}

fn cases() -> Vec<Json> {
    serde_json::from_slice(&std::fs::read(input("cases.json")).unwrap()).unwrap()
}

fn objects(text: &str) -> impl Iterator<Item = Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn check_import(sandbox: &Sandbox, file: &str, game: &str, expected: &Json) {
    let flag = if game.is_empty() { String::new() } else { format!("--game {game}") };
    sandbox.run(&format!("dataset import {file} {flag} --out d"));
    let mut games: Vec<_> = objects(&sandbox.games("d").join("\n")).collect();
    games.sort_by_key(|game| game["number"].as_u64());
    let wanted = expected["games"].as_array().unwrap();
    assert_eq!(games.len(), wanted.len(), "{file}");
    for (found, wanted) in games.iter().zip(wanted) {
        assert_eq!(
            (&found["game"], &found["result"]),
            (&wanted["game"], &wanted["result"]),
            "{file}"
        );
        check_moves(
            found["game"].as_str().unwrap(),
            &found["moves"],
            &wanted["moves"],
            &wanted["setup"],
        );
    }
}

/// Stones that are set up have no order.
fn check_moves(game: &str, found: &Json, wanted: &Json, setup: &Json) {
    let rules: Rules = game.parse().unwrap();
    let setup = setup.as_u64().unwrap_or(0) as usize;
    let [found, wanted] = [found, wanted].map(|moves| {
        let mut position = Position::from_notation(rules, moves.as_str().unwrap()).unwrap();
        let played = position.moves()[setup..].to_vec();
        position.rewind(setup);
        (position.hash(), played)
    });
    assert_eq!(found, wanted);
}

#[test]
fn every_case_gives_its_answer() {
    for case in cases() {
        let sandbox = Sandbox::new();
        let [file, game, text] =
            ["file", "game", "text"].map(|key| case[key].as_str().unwrap_or(""));
        if !file.is_empty() {
            sandbox.write(file, std::fs::read(input(file)).unwrap());
        }
        let expected = &case["expect"];
        let analyze = |flags: String| -> Vec<Json> {
            objects(&sandbox.run(&format!("analyze --game {game} --format json {flags}"))).collect()
        };
        let tournament = format!(
            "tournament --game {game} --engine table --engine random --games 2 --openings {file} --out t"
        );
        match case["kind"].as_str().unwrap() {
            "import" => check_import(&sandbox, file, game, expected),
            "moves" => assert_eq!(
                analyze(format!("--engine table --moves '{text}'"))[0]["moves"],
                expected["moves"]
            ),
            "positions" => {
                let found = analyze(format!("--engine table --positions {file}"));
                assert_eq!(json!(found.len()), expected["count"], "{file}");
                for (found, wanted) in found.iter().zip(expected["positions"].as_array().unwrap()) {
                    check_moves(game, &found["moves"], wanted, &expected["setup"]);
                }
            }
            "openings" if expected["error"] == true => sandbox.refuses(&tournament, 1, "line"),
            "openings" => {
                sandbox.run(&tournament);
                let list = sandbox.text("t/openings.txt");
                assert_eq!(json!(list.lines().collect::<Vec<_>>()), expected["openings"], "{file}");
            }
            "rate" => {
                let table = sandbox.run(&format!("rate {file} --format csv"));
                let found: Vec<_> =
                    column(&table, "name").into_iter().zip(column(&table, "wins")).collect();
                assert_eq!(found.len(), expected["players"].as_array().unwrap().len());
                for (name, wins) in found {
                    let place = (0..3).find(|&at| expected["players"][at] == name).unwrap();
                    assert_eq!(expected["wins"][place].to_string(), wins, "{name}");
                }
            }
            _ => {
                let moves = expected["moves"].as_str().unwrap();
                let found = analyze(format!("--engine random:book={file} --moves {moves}"));
                for candidate in found[0]["candidates"].as_array().unwrap() {
                    let wanted = &expected["weights"][candidate["move"].as_str().unwrap()];
                    assert_eq!(candidate["score"].as_f64(), wanted.as_f64());
                }
            }
        }
    }
}

#[test]
fn a_file_of_no_known_kind_gets_the_list_of_kinds() {
    let sandbox = Sandbox::new();
    sandbox.write("letter.txt", "Dear reader,\nthis is no game.\n");
    for command in [
        "dataset import letter.txt --out d",
        "rate letter.txt",
        "analyze --game gomoku --positions letter.txt",
        "accuracy letter.txt --game connect4",
    ] {
        sandbox.refuses(command, 1, "These can be read:");
    }
}

#[test]
fn accuracy_on_moves_with_a_score_equals_that_on_solved_positions() {
    let sandbox = Sandbox::new();
    sandbox.run("openings --game connect4 --count 60 --plies 22-26 --tries 1 --out bare.txt");
    sandbox.run("solve --game connect4 --positions bare.txt --out solved.csv");
    let solved = sandbox.text("solved.csv");
    let rows = column(&solved, "moves").into_iter().zip(column(&solved, "score"));
    sandbox.write(
        "Test_L1_R1",
        rows.map(|(moves, score)| format!("{} {score}\n", moves.replace(' ', "")))
            .collect::<String>(),
    );
    let errors = ["solved.csv", "Test_L1_R1", "bare.txt"].map(|file| {
        last_number(
            &sandbox.run(&format!("accuracy {file} --game connect4 --engine random --format csv")),
            "errors",
        )
    });
    assert!(errors[0] > 5.0 && errors == [errors[0]; 3], "{errors:?}");
}

#[test]
fn mangled_inputs_are_refused_or_legal() {
    let names: Vec<_> =
        cases().iter().filter_map(|case| Some(case["file"].as_str()?.to_owned())).collect();
    let pieces: [&[u8]; 14] = [
        b"",
        b"[",
        b"]",
        b"<",
        b"/>",
        b"\"",
        b"\n",
        b",",
        b"-1",
        b"99999999999999999999",
        b"\0",
        b"\xff",
        b"\x80",
        "é".as_bytes(),
    ];
    let rng = &mut inarow::stream("fuzz", &[]);
    let mut accepted = 0;
    for _ in 0..8000 {
        let name = names.choose(rng).unwrap();
        let mut bytes = std::fs::read(input(name)).unwrap();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..=bytes.len());
            let end = bytes.len().min(at + [0, 1, 2, 40, 9999].choose(rng).unwrap());
            let noise = [rng.random::<u8>()];
            let piece = if rng.random_bool(0.3) { &noise[..] } else { pieces.choose(rng).unwrap() };
            bytes.splice(at..end, piece.iter().copied());
        }
        let asked = *[None, Some(Rules::RENJU), Some(Rules::CONNECT4)].choose(rng).unwrap();
        let read = Source::new(Cursor::new(bytes), Path::new(name)).and_then(|source| {
            source.read(asked, |game| {
                let game = game?;
                Position::from_moves(game.rules, &game.moves).unwrap();
                accepted += 1;
                Ok(())
            })
        });
        assert!(read.err().is_none_or(|fault| fault.to_string().contains(name.as_str())));
    }
    assert!(accepted > 500, "{accepted}");
}
