//! Opening rules, diagrams, proofs and reviews.

use std::io::Write;
use std::process::Stdio;

use inarow::game::{Opening, OpeningRule, Player, Position, Rules, Seat};
use serde_json::Value as Json;

use crate::{Sandbox, column};

fn objects(lines: &str) -> Vec<Json> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_engine_negotiates_and_results_follow_the_players() {
    let sandbox = Sandbox::new();
    let engines =
        ["net:sims=8", "alphabeta:depth=1", "table", "uct:sims=5", "hybrid", "rules", "random"];
    for (&rule, pair) in OpeningRule::ALL.iter().zip(engines.windows(2)) {
        let [one, other] = [pair[0], pair[1]];
        let command = format!(
            "tournament --game renju --opening-rule {rule} --engine {one} --engine {other} --games 4 --sgf --out {rule}"
        );
        assert!(sandbox.run(&command).contains("the opener scores"));
        let games = sandbox.text(&format!("{rule}/games.csv"));
        assert_eq!(column(&games, "opener"), [one, other, one, other]);
        let mut points = 0.0;
        for (at, words) in column(&games, "opening").into_iter().enumerate() {
            let of = |name| column(&games, name)[at];
            let opening = Opening::from_words(Rules::RENJU, rule, words).unwrap();
            assert!(
                opening.task().is_none() && of("moves").starts_with(&opening.position().notation())
            );
            assert_eq!(of("first") == of("opener"), opening.seat_of(Player::First) == Seat::Opener);
            let outcome =
                Position::from_notation(Rules::RENJU, of("moves")).unwrap().outcome().unwrap();
            points += outcome.points_for(Player::BOTH[usize::from(of("first") != one)]);
            assert!(sandbox.text(&format!("{rule}/games.sgf")).contains(words));
        }
        let ratings = sandbox.text(&format!("{rule}/ratings.csv"));
        let row = column(&ratings, "name").iter().position(|&name| name == one).unwrap();
        let count = |name| column(&ratings, name)[row].parse::<f64>().unwrap();
        assert_eq!(count("wins") + count("draws") / 2.0, points, "{rule}");
    }
    let two = "--engine table --engine rules";
    sandbox.refuses(
        &format!("tournament --game renju --opening-rule rif {two} --out swap"),
        1,
        "openings",
    );
    sandbox.refuses(
        &format!("tournament --game gomoku --opening-rule rif {two} --out new"),
        2,
        "is for renju",
    );
    let outside = "--engine table --engine gomocup:cmd=true";
    sandbox.refuses(
        &format!("tournament --game renju --opening-rule rif {outside} --out new"),
        2,
        "cannot negotiate",
    );
}

#[test]
fn the_net_opens_better_than_chance_does() {
    let engines = "--engine net:sims=16,name=own --engine net:sims=16,choices=random";
    let command = format!(
        "tournament --game renju --opening-rule rif {engines} --games 30 --out match --format csv"
    );
    let ratings = Sandbox::new().run(&command);
    assert_eq!(column(&ratings, "name")[0], "own");
    assert!(column(&ratings, "wins")[0].parse::<u32>().unwrap() >= 20, "{ratings}");
}

#[test]
fn a_person_negotiates_in_the_terminal() {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command("play --game renju --opening-rule yamaguchi --engine table --seed 1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"a1\nh8\nh9\nh10\nundo\ni9\n13\n2\nquit\n").unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    for expected in [
        "Try again: the task is to place stone 1",
        "from 1 to 12.",
        "The engine chooses",
        "--moves 'h8 h9 i9 n=2 ",
    ] {
        assert!(output.contains(expected), "{expected}: {output}");
    }
}

#[test]
fn a_diagram_is_the_same_from_flags_csv_and_sgf() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "\u{feff}Problems\r\nWhite;Black;To_Move\r\nH8 I8 J8;a1;W\r\n");
    sandbox.write("a.sgf", "(;SZ[15]AB[ao]AW[hh:jh]PL[W])");
    for given in
        ["--black a1 --white h8i8j8 --to-move white", "--positions a.csv", "--positions a.sgf"]
    {
        let proof =
            &objects(&sandbox.run(&format!("prove --game renju --by fours {given} --format json")))
                [0];
        assert_eq!(
            (&proof["moves"], &proof["result"]),
            (&"a1/h8i8j8/white/".into(), &"win".into())
        );
        assert_eq!(proof["line"].as_array().unwrap().len(), 3);
        let analysis = &objects(
            &sandbox.run(&format!("analyze --game renju {given} --lines 3 --format json")),
        )[0];
        assert_eq!(
            (&analysis["proof"], analysis["lines"].as_array().unwrap().len()),
            (&"win in 3".into(), 3)
        );
    }
    let solved = |given| {
        sandbox.run(&format!("solve --game connect4:width=5,height=4 {given} --value-only"))
    };
    let by_moves = solved("--moves 3322");
    assert_eq!(
        column(&solved("--black b2c2 --white c1b1 --to-move white"), "score"),
        column(&by_moves, "score")
    );
    assert_eq!(sandbox.run("perft --game tictactoe --depth 1 --black a1b2 --to-move black"), "7\n");
    sandbox.refuses("analyze --game gomoku --black h8i9", 2, "the side to move must be given");
}

#[test]
fn a_diagram_that_could_be_misread_is_refused() {
    let sandbox = Sandbox::new();
    for (table, cause) in [
        ("black,white,moves\nh8 i8,a1 a3,k8\n", "add a to_move column"),
        ("black,whites,to_move,moves\nh8,a1,black,\n", "the column white is missing"),
        ("black,white_stones,to_move\nh8 i8 j8,g8 k8,black\n", "no header row naming black, white"),
        ("black,white,side\nh8,a1,left\nh8,a1,right\n", "line 3: to_move must be"),
    ] {
        sandbox.write("a.csv", table);
        sandbox.refuses("prove --game gomoku --positions a.csv", 1, cause);
    }
    sandbox.write("names.csv", "black,white,moves\na1,b2,h8\n");
    assert!(
        sandbox.run("prove --game gomoku --by fours --positions names.csv").contains("O to move")
    );
    sandbox.refuses("prove --game gomoku --moves h8h9 --to-move white", 2, "goes with --black");
    sandbox.refuses("prove --game gomoku --moves h8/a1/whte/", 2, "not \"whte\"");
    sandbox.refuses("prove --game gomoku --black h8 --moves h8", 2, "move 1 (h8)");
}

#[test]
fn a_bad_row_is_named_and_the_others_are_answered() {
    let sandbox = Sandbox::new();
    let rows = [
        "h8i8j8,a1,black",
        "h8,h8,black",
        "h8",
        "h8,a1,green",
        "h8,a1,black",
        "a1a2a3a4a5,h8,white",
    ];
    sandbox.write("rows.csv", format!("black,white,to_move\n{}\n", rows.join("\n")));
    let output = sandbox
        .command("prove --game gomoku --by fours --positions rows.csv --format json")
        .output()
        .unwrap();
    let answers = objects(&String::from_utf8(output.stdout).unwrap());
    let results: Vec<_> =
        answers.iter().map(|answer| answer["result"].as_str().unwrap_or("")).collect();
    assert_eq!(results, ["win", "", "", "", "none", "none"]);
    assert!(
        answers[1]["error"]
            .as_str()
            .unwrap()
            .contains("rows.csv, line 3: the set-up is wrong: h8 is given twice")
    );
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("line 5: to_move must be"));
}

#[test]
fn a_proofs_tree_reads_back_as_its_main_line_and_is_reviewed() {
    let sandbox = Sandbox::new();
    let diagram = "--game gomoku --black h8i8j9j10 --white a1a3a5 --to-move black";
    let proof = &objects(&sandbox.run(&format!("prove {diagram} --sgf tree.sgf --format json")))[0];
    let line: Vec<_> =
        proof["line"].as_array().unwrap().iter().map(|cell| cell.as_str().unwrap()).collect();
    assert!(sandbox.text("tree.sgf").contains(";W[]C[any other move]"));
    sandbox.run("review tree.sgf --out review --ms 20");
    let review = sandbox.text("review/review.csv");
    assert_eq!(column(&review, "move"), line);
    assert_eq!(column(&review, "black_chance").last(), Some(&"1.000"));
    assert!(sandbox.text("review/report.html").contains("win chance"));
    sandbox.refuses("review tree.sgf --out review --number 2", 1, "holds 1 game");
    sandbox.refuses("review tree.sgf --out review --engine table", 2, "no value");
    assert_eq!(
        objects(&sandbox.run("prove --game gomoku --moves h8h9i9 --ms 1 --format json")).len(),
        1
    );
}
