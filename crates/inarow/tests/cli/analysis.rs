use serde_json::{Value, json};

use crate::{Sandbox, column, last_number};

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn perft_prints_the_count_alone() {
    assert_eq!(Sandbox::new().run("perft --game connect4 --depth 7"), "823536\n");
}

#[test]
fn analyze_keeps_the_order_and_reports_fouls_wins_and_finished_games() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", "id;Moves\r\n1;G8 A1 I8 A3 H7 A5 H9 A7\r\n2;\r\n3;h8a1h9a3h10a5h11a7h12\r\n4;h8a1h9a3h10a5\r\n");
    let found = objects(
        &sandbox.run("analyze --game renju --engine alphabeta --positions p.csv --format json"),
    );
    assert_eq!((&found[0]["forbidden"], &found[1]["forbidden"]), (&json!(["h8"]), &json!([])));
    assert_eq!(
        (&found[2]["finished"], &found[2]["result"], &found[2]["move"]),
        (&json!(true), &json!("1-0"), &Value::Null)
    );
    assert_eq!((&found[3]["proof"], &found[3]["value"]), (&json!("win in 3"), &json!(1.0)));
    assert!(sandbox.run("analyze --game connect4 --moves 1212121").contains("finished: 1-0"));
    for engine in ["rules", "table", "alphabeta", "uct", "hybrid", "perfect", "net"] {
        let text =
            sandbox.run(&format!("analyze --game tictactoe --engine {engine} --moves a1b2a2"));
        assert!(text.contains("O to move: a3") && text.contains("nodes"), "{engine}: {text}");
    }
}

#[test]
fn a_forced_move_is_searched_for_its_value() {
    let sandbox = Sandbox::new();
    let analyze = |engine: &str, moves: &str| {
        let line = format!(
            "analyze --game gomoku --engine {engine} --top 1 --format json --moves {moves}"
        );
        objects(&sandbox.run(&line)).remove(0)
    };
    let moves = "h8i7i9j9g7j10j8i10g8i8g11h10g10";
    for (engine, effort, tolerance) in
        [("net:sims=3000", "simulations", 0.05), ("alphabeta:depth=3", "depth", 1.0)]
    {
        let forced = analyze(engine, moves);
        let after = analyze(engine, &format!("{moves}{}", forced["move"].as_str().unwrap()));
        let [before, behind] = [&forced, &after].map(|found| found["value"].as_f64().unwrap());
        assert!(
            (before + behind).abs() < tolerance && forced[effort] == after[effort],
            "{forced} {after}"
        );
    }
}

#[test]
fn a_full_tree_is_reported() {
    let sandbox = Sandbox::new();
    let line = "analyze --game gomoku --moves h8 --engine net:sims=100000,tree=1";
    sandbox.refuses(line, 0, "its tree had filled its memory");
    assert_eq!(objects(&sandbox.run(&format!("{line} --format json")))[0]["tree_full"], true);
}

#[test]
fn generated_openings_never_change() {
    for (game, hash) in [
        ("connect4", "f5d274af66cb18ef"),
        ("gomoku", "431ecca3594df469"),
        ("renju", "0f6fc200eafce20d"),
        ("tictactoe", "4f213fd73d9655c1"),
        ("mnk:size=9,k=6", "59f31e65ba14906c"),
    ] {
        let list = Sandbox::new().run(&format!("openings --game {game} --count 40"));
        assert_eq!(inarow_base::fingerprint(list.as_bytes()), hash, "{game}");
    }
}

#[test]
fn accuracy_reads_what_solve_writes() {
    let sandbox = Sandbox::new();
    sandbox.run("solve --game tictactoe --all --out all.csv");
    // 5,478 positions, of which 958 are finished.
    assert_eq!(sandbox.text("all.csv").lines().count(), 1 + 4520);
    let errors = |engine| {
        last_number(
            &sandbox
                .run(&format!("accuracy all.csv --game tictactoe --engine {engine} --format csv")),
            "errors",
        )
    };
    assert_eq!((errors("perfect"), errors("net:sims=50")), (0.0, 0.0));
    assert!(errors("random") > 1000.0);
    assert!(
        last_number(
            &sandbox.run("accuracy --game connect4 --engine net:sims=0 --format csv"),
            "error_percent"
        ) < 8.0
    );
    sandbox.refuses("solve --game connect4 --seconds 0.01", 1, "ran out of time");
}

#[test]
fn bench_has_its_rows() {
    let csv = Sandbox::new().run("bench --game tictactoe --seconds 0.01 --format csv");
    let wanted = ["native_evals", "search_sims", "libtorch_evals", "train_samples"];
    assert!(
        wanted[..if cfg!(feature = "torch") { 4 } else { 2 }]
            .iter()
            .all(|name| column(&csv, "name").contains(name))
    );
    assert!(column(&csv, "value").iter().all(|value| value.parse::<f64>().unwrap() > 0.0));
}

#[test]
fn mistakes_get_one_clear_line() {
    let sandbox = Sandbox::new();
    sandbox.run("model export connect4 --out c4.safetensors");
    sandbox.write("cut.safetensors", &sandbox.bytes("c4.safetensors")[..5000]);
    for (line, code, cause) in [
        ("perft --game gomuku --depth 1", 2, "did you mean \"gomoku\""),
        ("perft --game gomoku:size=23 --depth 1", 2, "from 3 to 22"),
        ("analyze --game gomoku --engine tabel", 2, "did you mean \"table\""),
        ("analyze --game gomoku --engine net:simz=3", 2, "did you mean \"sims\""),
        ("analyze --game gomoku --moves h8i9h8", 2, "move 3 (h8)"),
        ("analyze --game gomoku --engine perfect", 2, "too large"),
        ("analyze --game gomoku --engine net:model=c4.safetensors", 1, "the model is for connect4"),
        ("analyze --game connect4 --engine net:model=cut.safetensors", 1, "cut off"),
        ("analyze --game mnk:size=9,k=6", 2, "no shipped model"),
        ("openings --game gomoku --engine table", 2, "no value"),
        ("model export connect4 --out c4.safetensors", 1, "already exists"),
    ] {
        sandbox.refuses(line, code, cause);
    }
}

#[test]
fn the_manual_lists_every_engine_option() {
    let manual = include_str!("../../../../docs/engines.md");
    for option in inarow::registry().kinds().iter().flat_map(|kind| kind.options()) {
        assert!(manual.contains(&format!("`{}`", option.0)), "{}", option.0);
    }
}

/// The examples under "The loss" in `docs/algorithm.md`.
#[cfg(feature = "torch")]
#[test]
fn the_manual_has_the_value_targets_and_an_untrained_nets_losses() {
    use inarow::data::GameRecord;
    use inarow::game::{Outcome, Position, Rules};
    use inarow::train::{Batch, Encoding, Learner, ReplayBuffer, Settings};
    use inarow_zero::replay::Pick;

    let page = include_str!("../../../../docs/algorithm.md");
    let rules = Rules::CONNECT4;
    let end = Position::from_notation(rules, "4455667").unwrap();
    let mut record = GameRecord::from_moves(&end, 4, Outcome::Draw, "");
    for (search, value) in record.searches.iter_mut().zip([-0.2, 0.2, 1.0]) {
        search.value = Some(value);
    }
    let mut buffer = ReplayBuffer::default();
    buffer.add(&record, 0.5);
    let picks = [0, 1, 2].map(|index| Pick::as_played(&buffer, index));
    for row in Batch::new(rules, &picks, Encoding::Planes).wdl.rows() {
        let [win, draw, loss] = [0, 1, 2].map(|at| row[at].abs());
        let cells = format!("| {:.2} | {win:.2}, {draw:.2}, {loss:.2} |", win - loss);
        assert!(page.contains(&cells), "{cells}");
    }
    let learner = Learner::new(rules, Default::default(), &Settings::default(), 0).unwrap();
    let losses = learner.validate(&buffer);
    for (loss, choices) in [(losses.policy(), 7f64), (losses.value(), 3.0)] {
        assert!((loss - choices.ln()).abs() < 0.1, "{loss}");
        assert!(page.contains(&format!("ln {choices} = {:.2}", choices.ln())));
    }
}
