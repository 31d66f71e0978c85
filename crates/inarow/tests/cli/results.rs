//! Other people's records and results. The invented files in `inputs/results` each stand for a kind.

use std::path::Path;

use inarow::game::{Player, Position, Rules};
use rand::seq::IteratorRandom;

use crate::{Sandbox, column, json_of, numbers};

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/results");
    for path in inarow_data::store::files::find(std::slice::from_ref(&inputs), &|_| true).unwrap() {
        let name = path.strip_prefix(&inputs).unwrap().to_str().unwrap();
        sandbox.write(name, std::fs::read(&path).unwrap());
    }
    sandbox
}

impl Sandbox {
    #[track_caller]
    fn warns(&self, line: &str, warning: &str) {
        self.refuses(line, 0, warning);
    }

    /// Each player as `NAME WINS DRAWS LOSSES`, in the order of the names.
    fn tallies(&self, arguments: &str) -> String {
        let table = self.run(&format!("rate {arguments} --format csv"));
        let cells = ["name", "wins", "draws", "losses"].map(|name| column(&table, name));
        let row = |at: usize| cells.each_ref().map(|cells| cells[at]).join(" ");
        let mut rows: Vec<_> = (0..cells[0].len()).map(row).collect();
        rows.sort();
        rows.join(", ")
    }

    fn ratings(&self, arguments: &str) -> String {
        self.run(&format!("rate {arguments} --anchor north --format csv"))
    }

    /// Each game as `GAME MOVES RESULT`.
    fn imported(&self, arguments: &str) -> Vec<String> {
        _ = std::fs::remove_dir_all(self.path("d"));
        self.run(&format!("dataset import {arguments} --out d"));
        let describe = |line: &String| {
            let game = json_of(line);
            ["game", "moves", "result"].map(|key| game[key].as_str().unwrap().to_owned()).join(" ")
        };
        self.games("d").iter().map(describe).collect()
    }

    fn positions(&self, game: &str, file: &str) -> Vec<Position> {
        let line = format!("analyze --game {game} --engine table --format json --positions {file}");
        let read = |answer: &str| {
            let moves = json_of(answer)["moves"].as_str().unwrap().to_owned();
            Position::from_notation(game.parse().unwrap(), &moves).unwrap()
        };
        self.run(&line).lines().map(read).collect()
    }
}

#[test]
fn results_are_read_in_every_shape() {
    let sandbox = with_inputs();
    sandbox.write("score.txt", "\"AI 1\"\t2\t1\t8\t\"b\"\n");
    sandbox.write("chess.csv", "White,Black,Result\nnorth,south,White\n");
    sandbox.write("whose.csv", "White,Black,Result,Moves\nnorth,south,1-0,h8\n");
    sandbox.refuses("rate whose.csv", 1, "either's win");
    sandbox.refuses("dataset import whose.csv --game gomoku --out d", 1, "either's win");
    sandbox.write("three.txt", "a - b: 7 : 2 : 3\na - c: 1 : 0\n");
    sandbox.refuses("rate three.txt", 1, "line 1");
    sandbox.write("lengths.csv", "first,second,result,moves\na,b,1,31\na,b,1,31\nTotal,2,2,62\n");
    assert_eq!(numbers(&sandbox.run("rate lengths.csv --format csv"), "repeats"), [0.0; 2]);
    sandbox.write("winner.csv", "Player 1;Player 2;Winner\na;b;b\na;b;Draw\nb;a;first\n");
    sandbox.write("odd.csv", "first,second,result\na,b,1\na,a,1\n,b,0\na,b,0-0\nTotal,b,0\n");
    for (arguments, expected) in [
        ("renju-overline.psq --game renju", "pbrain-north.exe 0 0 1, pbrain-south.exe 1 0 0"),
        ("renju-overline.sgf --game renju", "north 0 0 1, south 1 0 0"),
        ("bye.pgn", "north 1 0 1, south 1 0 1"),
        ("one-odd-game.pgn", "north 1 0 1, south 1 0 1"),
        ("rated-names.sgf", "north 2 0 1, south 1 0 2"),
        ("match", "north.exe 2 0 0, south.exe 0 0 2"),
        ("by-colour.csv", "north 1 1 0, south 0 1 1"),
        ("by-points.csv by-colour.csv", "north 2 2 0, south 0 2 2"),
        ("total.csv", "north 1 0 1, south 1 0 1"),
        ("counts.txt", "north 16 0 4, south 9 0 11, west 5 0 15"),
        ("score.txt", "AI 1 2 1 8, b 8 1 2"),
        ("championship.txt", "乙队 0 0 1, 甲队 1 0 0"),
        ("chess.csv", "north 1 0 0, south 0 0 1"),
        ("winner.csv", "a 0 1 2, b 2 1 0"),
        ("odd.csv", "Total 0 0 1, a 1 0 0, b 1 0 1"),
    ] {
        assert_eq!(sandbox.tallies(arguments), expected, "{arguments}");
    }
    assert!(sandbox.run("rate white-begins.pgn").contains("Moving first is worth +264"));
    assert!(!sandbox.run("rate counts.txt").contains("Moving first"));
}

#[test]
fn what_is_not_used_is_named() {
    let sandbox = with_inputs();
    sandbox.write("match/notes.txt", "Dear reader");
    sandbox.write("titled.txt", "Top 25 openings\n44\n");
    sandbox.write("more.csv", "Our club\nfirst,second,result,venue\na,b,1-0,home\n");
    for (line, warning) in [
        ("rate bye.pgn", "bye.pgn, line 17: left out \"?\" against \"north\""),
        ("rate one-odd-game.pgn", "line 17: left out \"south\" against \"north\""),
        ("rate total.csv", "line 4: a row of totals"),
        ("rate more.csv", "line 1: \"Our club\" is above the header"),
        ("rate more.csv", "not used: venue"),
        ("rate match", "passed over 1 file with no games to read: match/notes.txt"),
        ("rate renju-overline.psq", "no rule is named for 1 game, judged as gomoku"),
        ("review tree.sgf --ms 5 --out review", "left out 4 variations"),
        ("analyze --game connect4 --engine table --positions titled.txt", "as a title"),
    ] {
        sandbox.warns(line, warning);
    }
    assert!(sandbox.run("dataset import match --out d").contains("and skipped 1"));
    sandbox.refuses("prove --game gomoku --by fours --positions first-line.txt", 1, "line 1:");
}

#[test]
fn pairs_and_repeats_count_as_in_a_tournament() {
    let sandbox = with_inputs();
    let of_pairs = sandbox.ratings("pairs.csv");
    assert_eq!(sandbox.ratings("pairs.pgn"), of_pairs);
    let mut numbered = String::new();
    for (place, game) in sandbox.text("pairs.pgn").split("[Round ").skip(1).enumerate() {
        numbered += &format!(
            "[Event \"{place}\"]\n[Round \"1.{}\"{}",
            place + 1,
            &game[game.find(']').unwrap()..]
        );
    }
    sandbox.write("numbered.pgn", numbered.replace("[Event \"test\"]\n", ""));
    assert_eq!(sandbox.ratings("numbered.pgn"), of_pairs);

    sandbox.write("one-pair.csv", "first,second,result,pair\nnorth,south,1,1\nsouth,north,0.5,1");
    let [same, one] = ["same-games.sgf", "one-pair.csv"].map(|file| sandbox.ratings(file));
    assert_eq!(numbers(&same, "repeats"), [38.0; 2]);
    for name in ["elo", "low", "high", "los"] {
        assert_eq!(column(&same, name), column(&one, name));
    }

    sandbox.write("few.txt", "44\n43\n35\n");
    let engines = "--engine table:name=north --engine alphabeta:depth=2 --engine rules";
    sandbox.run(&format!(
        "tournament --game connect4 {engines} --openings few.txt --games 20 --sgf --anchor north --out all/t"
    ));
    let own = sandbox.text("all/t/ratings.csv");
    assert!(numbers(&own, "repeats").iter().sum::<f64>() > 0.0);
    for path in ["all/t/games.sgf", "all/t", "all"] {
        assert_eq!(sandbox.ratings(path), own, "{path}");
    }
    sandbox.write("all/t/more.csv", sandbox.text("by-colour.csv"));
    assert!(sandbox.tallies("all").contains("south 0 1 1"));
}

#[test]
fn a_rule_is_known_or_refused() {
    let sandbox = with_inputs();
    assert_eq!(sandbox.imported("named-rule.sgf"), ["renju e8e9f8g10g8h6i8j10j8k6h8 0-1"]);
    assert_eq!(sandbox.imported("championship.txt"), ["renju h8h9i8i9j8g9k8f7l8 1-0"]);
    sandbox.write("loose.txt", "{[C5][a][b][先手胜]\nB(H,8)MARK[1]\nW（H，9）；B(I,8)MARK[-1];};");
    assert_eq!(sandbox.imported("loose.txt"), ["renju h8h9i8 1-0"]);
    assert_eq!(sandbox.imported("resigned.sgf"), ["gomoku h8i9j7g8h7 1-0"]);
    assert_eq!(sandbox.imported("selfplay").len(), 3);
    sandbox.write("komi.sgf", sandbox.text("go-game.sgf").replace("RU[Japanese]", ""));
    sandbox.refuses("dataset import go-game.sgf --out e", 1, "\"Japanese\" is no known rule");
    sandbox.refuses("rate komi.sgf", 1, "one of Go");
    assert_eq!(sandbox.imported("go-game.sgf --game gomoku:size=19").len(), 1);
}

#[test]
fn a_position_is_the_same_as_moves_stones_or_a_grid() {
    let sandbox = with_inputs();
    let hash = |moves| Position::from_notation(Rules::CONNECT4, moves).unwrap().hash();
    let mut by_columns = ["b"; 42];
    for (place, stone) in [(6, "x"), (12, "x"), (18, "x"), (19, "o"), (24, "o")] {
        by_columns[place] = stone;
    }
    sandbox.write("uci.data", by_columns.join(",") + ",win\n");
    let cells = json_of(&sandbox.text("grid.jsonl"))["board"].as_array().unwrap().clone();
    let rows = serde_json::json!(cells.chunks(7).collect::<Vec<_>>());
    sandbox.write("rows.csv", format!("id,Board\n1,\"{rows}\"\n"));
    let marks: String = cells.iter().map(ToString::to_string).collect();
    sandbox.write("marks.csv", format!("board,mark\n{marks},2\n"));
    sandbox.write("side.jsonl", r#"{"board": [1, 2, 0, 0, 0, 0, 0, 0, 0], "to_move": "white"}"#);
    assert_eq!(sandbox.positions("tictactoe", "side.jsonl")[0].mover(), Player::Second);
    for file in ["marks.csv", "grid.jsonl", "uci.data", "rows.csv"] {
        assert_eq!(sandbox.positions("connect4", file)[0].hash(), hash("44352"), "{file}");
    }
    assert_eq!(sandbox.positions("gomoku", "to-play.csv")[0].mover(), Player::Second);
    sandbox.write("whose.csv", sandbox.text("to-play.csv").replace("to play", "am Zug"));
    sandbox.refuses(
        "prove --game gomoku --positions whose.csv",
        1,
        "\"am_zug\" may say whose turn",
    );
    sandbox.write("turn.csv", "moves,to_move\nh8,black\n");
    sandbox.refuses("prove --game gomoku --positions turn.csv", 1, "says otherwise");
    for (side, cause) in [("1", "says otherwise"), ("12", "must be black or white")] {
        sandbox.write("turn.csv", format!("moves,to_move\nh8,{side}\n"));
        sandbox.refuses("prove --game gomoku --positions turn.csv", 1, cause);
    }
    sandbox.write("turn.csv", "moves,turn\nh8,1\nh8i9j10,3\n");
    assert_eq!(sandbox.positions("gomoku", "turn.csv").len(), 2);
    for entry in [r#""currentPlayer": 2"#, r#""amZug": "White""#, r#""o_to_move": true"#] {
        sandbox.write("key.jsonl", format!(r#"{{"board": [1, 2, 0, 0, 0, 0, 0, 0, 0], {entry}}}"#));
        sandbox.refuses("prove --game tictactoe --positions key.jsonl", 1, "may say whose turn");
    }
    sandbox.write("key.jsonl", r#"{"board": [1, 2, 0, 0, 0, 0, 0, 0, 0], "step": 2, "player": 1}"#);
    assert_eq!(sandbox.positions("tictactoe", "key.jsonl")[0].mover(), Player::First);

    let read = |file, rules| inarow_data::openings::read(&sandbox.path(file), rules).unwrap();
    let leaves = read("tree.sgf", Rules::GOMOKU);
    let leaves: Vec<_> = leaves.iter().map(|moves| Rules::GOMOKU.notation(moves)).collect();
    assert_eq!(leaves, ["h8h9h10", "h8h9i10", "h8h9j10", "h8i9j10", "h8i9g7"]);
    let reached = Position::from_moves(Rules::CONNECT4, &read("reachable.csv", Rules::CONNECT4)[0]);
    assert_eq!(reached.unwrap().hash(), hash("551566"));
}

#[test]
fn every_diagram_from_a_game_under_gravity_is_reached() {
    let rng = &mut inarow::stream("diagrams", &[]);
    let mut table = "black,white,to_move\n".to_owned();
    let mut hashes = Vec::new();
    while hashes.len() < 900 {
        let mut position = Position::new(Rules::CONNECT4);
        while let Some(cell) = position.legal_moves().choose(rng) {
            position.play_unchecked(cell);
            let [black, white] = Player::BOTH.map(|side| -> String {
                let own = position.placed().filter(|stone| stone.1 == side);
                let mut names: Vec<_> =
                    own.map(|stone| Rules::CONNECT4.cell_name(stone.0)).collect();
                names.sort();
                names.concat()
            });
            table += &format!("{black},{white},{}\n", position.mover().colour());
            hashes.push(position.hash());
        }
    }
    let source = inarow_data::records::Source::new(std::io::Cursor::new(table), Path::new("a.csv"));
    let mut reached = Vec::new();
    let note = |game: inarow_data::records::ForeignGame| {
        reached.push(Position::from_moves(game.rules, &game.moves).unwrap().hash());
        Ok(())
    };
    source.unwrap().read_positions(Rules::CONNECT4, note).unwrap();
    assert_eq!(reached, hashes);
}

#[test]
fn a_file_of_the_wrong_kind_is_called_that() {
    let sandbox = with_inputs();
    sandbox.imported("selfplay");
    sandbox.run("dataset export d --out d.npz");
    sandbox.run("model export tictactoe --out m.safetensors");
    sandbox.run("model export tictactoe --out m.onnx");
    for (line, kind) in [
        ("dataset info d.npz", "it is a NumPy file, and not a shard"),
        ("dataset verify tree.sgf", "it is a text file, and not a shard"),
        ("dataset info m.safetensors", "it is a model or a checkpoint"),
        (
            "analyze --game tictactoe --engine net:model=d.npz",
            "it is a NumPy file, and not a model",
        ),
        ("analyze --game tictactoe --engine net:model=m.onnx", "ONNX"),
        ("rate d/games-000000000.jsonl.zst", "the file is a shard of games"),
        #[cfg(feature = "torch")]
        ("train --data d.npz --out n.safetensors", "it is a NumPy file"),
    ] {
        sandbox.refuses(line, 1, kind);
    }
}
