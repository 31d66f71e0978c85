use serde_json::Value;

use crate::Sandbox;

const SELFPLAY: &str =
    "selfplay --game connect4 --engine net:sims=8,search=gumbel,noise=1 --seed 3";

#[test]
fn the_games_do_not_depend_on_threads_parts_cpu_or_sittings() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{SELFPLAY} --games 30 --out whole --threads 1"));
    let parts = (0..3).map(|part| {
        sandbox
            .command(&format!("{SELFPLAY} --games 30 --out parts --shard {part}/3"))
            .spawn()
            .unwrap()
    });
    parts
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|mut part| assert!(part.wait().unwrap().success()));
    assert!(
        sandbox
            .command(&format!("{SELFPLAY} --games 11 --out grown --threads 3"))
            .env("INAROW_CPU", "portable")
            .status()
            .unwrap()
            .success()
    );
    sandbox.run(&format!("{SELFPLAY} --games 30 --out grown"));
    let whole = sandbox.games("whole");
    assert_eq!(
        (whole.len(), &sandbox.games("parts"), &sandbox.games("grown")),
        (30, &whole, &whole)
    );
    sandbox.refuses(
        &format!("{SELFPLAY} --games 40 --out whole --temperature 1"),
        1,
        "temperature was 0.0, now 1.0",
    );
}

#[test]
fn exports_import_as_the_same_games() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game renju --engine table --games 26 --openings renju26 --temperature 0.5 --out data");
    let info = |folder: &str| {
        let info: Value =
            serde_json::from_str(&sandbox.run(&format!("dataset info {folder} --format json")))
                .unwrap();
        ["game", "games", "first_wins", "draws", "mean_length", "commonest_openings"]
            .map(|key| info[key].clone())
    };
    assert_eq!(info("data")[1], 26);
    for (out, format) in [("g.csv", "games"), ("g.sgf", "sgf"), ("psq", "psq")] {
        sandbox.run(&format!("dataset export data --out {out} --format {format}"));
        sandbox.run(&format!("dataset import {out} --out from-{format}"));
        assert_eq!(info(&format!("from-{format}")), info("data"), "{format}");
    }
    sandbox.run("book from-psq --plies 3 --min-games 1 --out book.csv");
    assert!(
        sandbox.run("analyze --game renju --engine random:book=book.csv").contains("X to move: h8")
    );
}

#[test]
fn of_exports_to_one_path_at_one_time_one_succeeds_whole() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game connect4 --engine table --games 1500 --out data");
    for (out, inside) in [("x.npz", ""), ("x.csv", ""), ("x", "/part-00000/policy.npy")] {
        let export =
            |out: &str| sandbox.command(&format!("dataset export data --symmetries --out {out}"));
        let racers = [0; 3].map(|_| export(out).spawn().unwrap());
        let winners = racers.map(|mut racer| racer.wait().unwrap().success());
        assert_eq!(winners.iter().filter(|&&has_won| has_won).count(), 1, "{out}");
        assert!(export(&format!("alone-{out}")).status().unwrap().success());
        assert!(
            sandbox.bytes(&format!("{out}{inside}"))
                == sandbox.bytes(&format!("alone-{out}{inside}"))
        );
    }
}

#[test]
fn damage_and_mixtures_are_named_and_nothing_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game connect4 --engine table --games 300 --out data");
    sandbox.run("selfplay --game tictactoe --engine table --games 3 --out other");
    assert!(sandbox.run("dataset verify data").contains("300 games in 2 shards"));
    sandbox.refuses("dataset info data other", 1, "mixed games");
    let shard = "data/part0-000000256-000000300.jsonl.zst";
    sandbox.write(shard, &sandbox.bytes(shard)[..200]);
    sandbox.refuses("dataset verify data", 1, "000000300.jsonl.zst, line 1");
    sandbox.refuses("dataset export data --out x.npz", 1, "cut off");
    assert!(!sandbox.path("x.npz").exists());
    if cfg!(feature = "torch") {
        let train = "train --data data --out m.safetensors --epochs 1 --blocks 1 --channels 16";
        sandbox.refuses(train, 1, "--skip-damaged");
        sandbox.refuses(&format!("{train} --skip-damaged"), 0, "skipped data/part0-000000256");
    }
    sandbox.write("mine/notes.txt", "keep");
    sandbox.refuses(
        "selfplay --game connect4 --engine table --games 3 --out mine",
        1,
        "holds other files",
    );
    sandbox.write("bad.csv", "moves,result\n1212121,1-0\n48,1-0\n");
    sandbox.refuses(
        "dataset import bad.csv --game connect4 --out imported",
        1,
        "bad.csv, line 3: move 2",
    );
    assert!(!sandbox.path("imported").exists());
}

/// A limit on file size fails writes as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_what_was_there_usable() {
    let sandbox = Sandbox::new();
    let selfplay = "selfplay --game gomoku --engine random --out data --games";
    sandbox.run(&format!("{selfplay} 2"));
    let script = format!(
        "trap '' XFSZ; ulimit -f 8; exec '{}' {selfplay} 200",
        env!("CARGO_BIN_EXE_inarow")
    );
    let output = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write data/part0"));
    assert!(sandbox.run("dataset verify data").contains("OK: 2 games"));
    sandbox.run(&format!("{selfplay} 200"));
    assert_eq!(sandbox.games("data").len(), 200);
}
