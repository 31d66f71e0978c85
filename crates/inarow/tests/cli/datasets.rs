use std::collections::HashSet;

use serde_json::Value;

use crate::stored::with_samples_of;
use crate::{Sandbox, starts_of};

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

/// A field of every game of a dataset.
fn fields(sandbox: &Sandbox, folder: &str, key: &str) -> Vec<String> {
    let field = |line: &String| serde_json::from_str::<Value>(line).unwrap()[key].to_string();
    sandbox.games(folder).iter().map(field).collect()
}

fn different(sandbox: &Sandbox, folder: &str, key: &str) -> usize {
    fields(sandbox, folder, key).into_iter().collect::<HashSet<_>>().len()
}

#[test]
fn by_default_nearly_all_games_differ() {
    let sandbox = Sandbox::new();
    for (out, flags, games) in [
        ("a", "--game connect4 --engine net:sims=0", 1000),
        ("b", "--game connect4 --engine alphabeta:depth=1 --balance 4", 1000),
        ("c", "--game connect4 --engine table", 20_000),
        ("d", "--game gomoku:size=7 --engine rules", 1000),
    ] {
        sandbox.run(&format!("selfplay {flags} --games {games} --out {out}"));
        assert!(100 * different(&sandbox, out, "moves") >= 99 * games, "{flags}");
    }
}

#[test]
fn what_can_only_repeat_itself_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("two.txt", "44\n12\n");
    let line = |flags: &str| format!("selfplay --engine net:sims=2 {flags} --out d");
    for flags in [
        "--game connect4 --random-plies 0 --games 50",
        "--game connect4 --random-plies 0 --games 2",
        "--game connect4 --random-plies 1-2 --games 200",
        "--game connect4 --openings two.txt --games 10",
        "--game tictactoe --random-plies 0 --games 50",
    ] {
        sandbox.refuses(&line(flags), 2, "only repeat earlier ones");
    }
    sandbox.run(&line("--game connect4 --openings two.txt --games 2"));
    sandbox.refuses(&line("--game connect4 --games 4"), 2, "only repeat earlier ones");
    assert_eq!(sandbox.games("d").len(), 2);

    let varied = "selfplay --game connect4 --engine net:sims=0 --temperature 1 --random-plies 0";
    sandbox.run(&format!("{varied} --games 50 --out warm"));
    sandbox.run("selfplay --game tictactoe --engine table --games 300 --out tiny");
    let idle = "selfplay --game connect4 --engine table --games 1 --out idle";
    sandbox.refuses(&format!("{idle} --balance 2"), 2, "would do nothing");
    sandbox.refuses(&format!("{idle} --temperature-plies 2"), 2, "would do nothing");
}

#[test]
fn a_dataset_goes_on_as_its_record_says() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "44\n12\n35\n");
    let named = "selfplay --game connect4 --engine uct:sims=9,exploration=2 --seed 5 --temperature 1 --openings list.txt";
    sandbox.run(&format!("{named} --games 6 --out whole"));
    sandbox.run(&format!("{named} --games 2 --out grown"));
    let bare = "selfplay --game connect4 --engine uct --out grown";
    sandbox.run(&format!("{bare} --games 6"));
    assert_eq!(sandbox.games("grown"), sandbox.games("whole"));
    sandbox.refuses(&format!("{bare} --games 8 --seed 0"), 1, "seed was 5, now 0");
    sandbox.refuses(&format!("{bare} --games 8").replace("uct", "uct:sims=8"), 1, "sims was 9");

    let mut record: Value = serde_json::from_str(&sandbox.text("grown/selfplay.json")).unwrap();
    record["revision"] = "older".into();
    sandbox.write("grown/selfplay.json", record.to_string());
    sandbox.refuses(&format!("{bare} --games 8"), 0, "has changed");
    sandbox.run(&format!("{bare} --games 9"));
    let engines = fields(&sandbox, "grown", "engine");
    assert_eq!(engines.iter().filter(|name| *name == "\"uct (2)\"").count(), 3);
    assert_eq!(different(&sandbox, "grown", "engine"), 2);
}

#[test]
fn a_stored_dataset_plays_its_lost_games_again_from_the_same_starts() {
    for (version, engine) in [
        ("version-1", "uct:sims=10"),
        ("version-2", "net:sims=8,search=gumbel,noise=1"),
        ("version-3-players", "net"),
    ] {
        let sandbox = with_samples_of(version);
        let before = sandbox.games("dataset");
        let shard =
            inarow::data::Dataset::open(&[sandbox.path("dataset")]).unwrap().shards()[0].clone();
        // Under this name the shard stands for other games, so its own are missing.
        std::fs::rename(shard, sandbox.path("dataset/part0-000000500-000000600.jsonl.zst"))
            .unwrap();
        let games = before.len();
        sandbox.run(&format!(
            "selfplay --game tictactoe --engine {engine} --games {games} --out dataset"
        ));
        let (old, new): (Vec<_>, Vec<_>) =
            sandbox.games("dataset").into_iter().partition(|game| before.contains(game));
        assert_eq!((starts_of(&new), old), (starts_of(&before), before), "{version}");
        // The search has changed since, so its games stand under another name.
        assert!(new.iter().all(|game| game.contains(&format!("{engine} (2)"))), "{new:?}");
    }
}

#[cfg(feature = "torch")]
#[test]
fn a_generation_that_an_older_release_began_is_finished() {
    let sandbox = with_samples_of("version-1");
    let line = "run run/config.toml --generations 2 --out run";
    let begun = sandbox.text("run/shards/gen-0001/selfplay.json");
    let checkpoint =
        inarow_base::fingerprint(&sandbox.bytes("run/checkpoints/gen-0001.safetensors"));
    let mut begun: Value = serde_json::from_str(&begun).unwrap();
    (begun["generation"], begun["model"], begun["parts"]) = (2.into(), checkpoint.into(), 2.into());
    sandbox.write("run/shards/gen-0002/selfplay.json", begun.to_string());
    sandbox.run(line);
    let [now, then] = ["run/shards/gen-0002", "continued"].map(|folder| sandbox.games(folder));
    assert_eq!(starts_of(&now), starts_of(&then));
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
