use serde_json::Value;

use crate::{Sandbox, column};

#[test]
fn a_tournament_repeats_from_its_command_its_config_and_any_threads() {
    let sandbox = Sandbox::new();
    sandbox
        .run("openings --game gomoku:size=9 --engine alphabeta:depth=1 --count 6 --out even.txt");
    let flags = "--game gomoku:size=9 --engine table --engine uct --engine rules --games 12 --sims 30 --seed 4 --openings even.txt --gauntlet --max-moves 60";
    let printed =
        sandbox.run(&format!("tournament {flags} --out one --threads 1 --format csv --sgf"));
    assert_eq!(
        (&printed, &sandbox.run("rate one/games.csv --format csv")),
        (&sandbox.text("one/ratings.csv"), &printed)
    );
    sandbox.run("tournament --config one/config.toml --out two --threads 3");
    let markdown = sandbox.text("one/report.md");
    sandbox.run(&markdown.split("    inarow ").nth(1).unwrap().replace("--out one", "--out three"));
    for out in ["two", "three"] {
        assert_eq!(sandbox.text(&format!("{out}/games.csv")), sandbox.text("one/games.csv"));
    }
    assert_eq!(
        column(&printed, "games").iter().map(|n| n.parse::<u32>().unwrap()).sum::<u32>(),
        48
    );
    for file in ["csv", "sgf"] {
        assert!(
            sandbox
                .run(&format!("dataset import one/games.{file} --out {file}"))
                .contains("24 games of gomoku:size=9")
        );
    }
}

#[test]
fn sprt_gives_its_verdict_as_json() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run("tournament --game connect4 --engine table --engine random --sprt -10,40 --alpha 0.01 --out t --format json");
    let [printed, stored] = [printed, sandbox.text("t/sprt.json")]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!((&printed["sprt"]["verdict"], &stored["verdict"]), (&"H1".into(), &"H1".into()));
    assert!(stored["llr"].as_f64().unwrap() >= (0.95f64 / 0.01).ln());
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    let name = "=1+1</script><img src=x>|*b*";
    sandbox.run(&format!(
        "tournament --game tictactoe --engine 'table:name={name}' --engine random --games 4 --out t"
    ));
    assert!(!sandbox.text("t/report.html").contains("<img"));
    assert!(sandbox.text("t/report.md").contains(r"=1+1\</script\>\<img src=x\>\|\*b\*"));
    for file in ["t/games.csv", "t/ratings.csv"] {
        assert!(sandbox.text(file).split([',', '\n']).all(|cell| !cell.starts_with('=')));
    }
    assert!(sandbox.run(&format!("rate t --anchor '{name}'")).contains(name));
}

#[test]
fn mistakes_are_explained_before_any_game() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "h8i9\nh8h8\n");
    sandbox.write("t.toml", "game = \"gomoku\"\ngams = 4\n");
    for (flags, code, cause) in [
        ("--engine table", 2, "two engines are named"),
        ("--engine rules --games 7", 2, "must be even"),
        ("--engine rules --openings list.txt", 1, "list.txt, line 2"),
        ("--engine gomocup:cmd=./missing", 1, "does not exist"),
        ("--engine rules --sprt 5,0", 2, "must be below"),
        ("--engine rules --anchor tabel", 2, "did you mean \"table\""),
        ("--engine rules --config t.toml", 1, "t.toml, line 2"),
    ] {
        sandbox.refuses(
            &format!("tournament --game gomoku --engine table --out t {flags}"),
            code,
            cause,
        );
        assert!(!sandbox.path("t").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_engine_outlives_a_signal() {
    for signal in ["INT", "KILL"] {
        let sandbox = Sandbox::new();
        sandbox.write("stubborn.sh", "trap '' INT TERM HUP; echo OK; sleep 600 & read -r a; read -r b; read -r c; echo $$ $! > new; mv new pids; wait");
        let line = "tournament --game gomoku --engine table --engine gomocup:cmd=sh,args=stubborn.sh,ms=600000 --threads 1 --out t";
        let mut child = sandbox.command(line).spawn().unwrap();
        crate::wait_for(30, || sandbox.path("pids").exists());
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert!(!child.wait().unwrap().success());
        for pid in sandbox.text("pids").split_whitespace() {
            crate::wait_for(30, || {
                std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty()
            });
        }
    }
}
