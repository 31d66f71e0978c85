use inarow::arena::{Ratings, Results};
use serde_json::{Value, json};

use crate::stored::with_samples_of;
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
fn one_gap_has_one_interval() {
    let sandbox = Sandbox::new();
    let printed =
        sandbox.run("tournament --game connect4 --engine rules --engine table --games 40 --out t");
    let ratings = sandbox.text("t/ratings.csv");
    let place = column(&ratings, "name").iter().position(|&name| name == "rules").unwrap();
    let [elo, low, high] =
        ["elo", "low", "high"].map(|name| column(&ratings, name)[place].parse::<f64>().unwrap());
    let line = format!("rules against table: Elo {elo:+.0} ({low:+.0} to {high:+.0}, 40 games)");
    assert!(printed.contains(&line), "{printed}");
}

#[test]
fn forfeits_come_first_and_the_rating_without_them() {
    let sandbox = Sandbox::new();
    let on_the_board = "first,second,result,reason\na,b,1-0,line\nb,a,1-0,line\na,b,0-1,line\n";
    sandbox.write("fair.csv", on_the_board);
    sandbox.write("all.csv", on_the_board.to_owned() + &"a,b,1-0,timeout\n".repeat(47));
    let [fair, all] = ["fair", "all"]
        .map(|name| sandbox.run(&format!("rate {name}.csv --no-advantage --format csv")));
    assert_eq!((column(&all, "name"), column(&all, "forfeits")), (vec!["a", "b"], vec!["0", "47"]));
    assert_eq!(column(&all, "elo_without_forfeits")[1], column(&fair, "elo")[0]);
    assert!(sandbox.run("rate all.csv").lines().next().unwrap().contains("Elo without forfeits"));
    sandbox.refuses("rate all.csv", 0, "b forfeited 47 of 50 games");
}

#[test]
fn an_anchor_is_a_name_with_or_without_a_rating() {
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", "first,second,result\nd=2,x,1-0\nx,d=2,1-0\nx,y,1/2-1/2\n");
    let elo = |flags: &str| {
        let table = sandbox.run(&format!("rate r.csv --no-advantage --format csv {flags}"));
        let place = column(&table, "name").iter().position(|&name| name == "d=2").unwrap();
        column(&table, "elo")[place].to_owned()
    };
    assert_eq!(
        ["--anchor d=2", "--anchor d=2=1500", "--anchor x=-70 --anchor y=9"].map(elo),
        ["0.00", "1500.00", "-70.00"]
    );
    sandbox.refuses("rate r.csv --anchor x=strong", 2, "must be a number");
    sandbox.refuses("rate r.csv --anchor x=1 --anchor x=2", 2, "given twice");
}

#[test]
fn a_folder_outlives_the_shipped_net_that_played_in_it() {
    let sandbox = Sandbox::new();
    let line = "tournament --game connect4 --engine table --sims 4 --out t";
    sandbox.run(&format!("{line} --engine net --games 4"));
    // As if an older release had shipped this model.
    sandbox.run("model export connect4 --out new.safetensors");
    let mut old = sandbox.bytes("new.safetensors");
    *old.iter_mut().nth_back(3).unwrap() ^= 1;
    sandbox.write("old.safetensors", &old);
    let [new, old] =
        [sandbox.bytes("new.safetensors"), old].map(|bytes| inarow_base::fingerprint(&bytes));
    sandbox.write("t/tournament.json", sandbox.text("t/tournament.json").replace(&new, &old));

    sandbox.run(&format!("{line} --engine net:model=old.safetensors,name=net --games 6"));
    assert_eq!(games_of(&sandbox, "t", "net"), 6);
    sandbox.refuses(&format!("{line} --engine net --games 2"), 0, "stand under the name");
    assert_eq!(["net", "net (former)"].map(|name| games_of(&sandbox, "t", name)), [2, 6]);
}

fn games_of(sandbox: &Sandbox, folder: &str, name: &str) -> u64 {
    let results = Results::read(&sandbox.path(folder).join("games.csv")).unwrap();
    Ratings::fit(&results, None, false).unwrap().get(name).map_or(0, |rating| rating.games)
}

/// The moves of each game between `one` and `table`.
fn moves_against_the_table(sandbox: &Sandbox, folder: &str, one: &str) -> Vec<Value> {
    let lines = sandbox.text(&format!("{folder}/played.jsonl"));
    let pairs = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let pairs = pairs.filter(|pair| pair["games"][0]["names"] == json!([one, "table"]));
    pairs.flat_map(|pair| [0, 1].map(|at| pair["games"][at]["moves"].clone())).collect()
}

#[test]
fn the_nets_of_release_2_keep_their_games_apart_from_those_of_todays_search() {
    let old = "net:sims=8,softness=2";
    let typed = "--game gomoku --engine net:ms=5,name=timed --engine net:sims=8,policy_temperature=2 --engine table";
    for flags in ["--config tournament/config.toml", typed] {
        let sandbox = with_samples_of("version-2");
        let line = format!("tournament {flags} --out tournament");
        let before = moves_against_the_table(&sandbox, "tournament", old);
        let former = format!("{old} (former)");
        for _ in 0..2 {
            sandbox.run(&line);
            let names = ["timed", "timed (former)", old, &former, "table"];
            assert_eq!(names.map(|name| games_of(&sandbox, "tournament", name)), [4, 4, 4, 4, 8]);
        }
        assert_eq!(moves_against_the_table(&sandbox, "tournament", &former), before);
    }
    let line = format!("tournament --game gomoku --engine {old} --engine table --out t");
    Sandbox::new().refuses(&line, 2, "did you mean \"policy_temperature\"");
}

#[test]
fn a_stored_test_keeps_its_games_and_a_stored_tournament_grows() {
    let sandbox = with_samples_of("version-2");
    let before = ["games.csv", "sprt.json"].map(|name| sandbox.text(&format!("sprt/{name}")));
    sandbox.run("tournament --game tictactoe --engine uct:sims=30 --engine random --out sprt");
    assert!(sandbox.text("sprt/games.csv").replace(" (former)", "").starts_with(&before[0]));
    let verdict = |text: &str| serde_json::from_str::<Value>(text).unwrap()["verdict"].clone();
    assert_eq!(verdict(&sandbox.text("sprt/sprt.json")), verdict(&before[1]));

    let sandbox = with_samples_of("version-3-players");
    let before = sandbox.text("tournament/games.csv");
    sandbox.run("tournament --config tournament/config.toml --games 4 --out tournament");
    let after = sandbox.text("tournament/games.csv").replace(" (former)", "");
    assert!(after.starts_with(&before) && column(&after, "moves").len() == 2 + 4);
}

#[test]
fn the_record_wins_and_only_a_number_of_games_extends() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "44\n12\n35\n");
    let named = "tournament --game connect4 --engine uct:name=u,exploration=2 --engine table --sims 9 --seed 5 --openings list.txt";
    sandbox.run(&format!("{named} --games 6 --out whole"));
    sandbox.run(&format!("{named} --games 2 --out grown"));
    let bare = "tournament --game connect4 --engine uct:name=u --engine table --out grown";
    sandbox.run(bare);
    assert_eq!(games_of(&sandbox, "grown", "u"), 2);
    sandbox.run(&format!("{bare} --games 6"));
    assert_eq!(sandbox.text("grown/games.csv"), sandbox.text("whole/games.csv"));
    sandbox.run("tournament --config grown/config.toml --out again");
    assert_eq!(sandbox.text("again/games.csv"), sandbox.text("whole/games.csv"));
    sandbox.refuses(&format!("{bare} --seed 0"), 1, "seed was 5, now 0");
    sandbox.refuses(&bare.replace("name=u", "name=u,exploration=0.7"), 1, "exploration was 2");
    sandbox.write("t.toml", "engines = [\"table\", \"rules\"]");
    sandbox.refuses("tournament --config t.toml --out new", 2, "names no game");
}

#[test]
fn a_player_whose_search_has_changed_is_never_pooled() {
    let sandbox = Sandbox::new();
    sandbox.run("model export connect4 --out m.safetensors");
    let name = "net:model=m.safetensors,ms=1";
    let line =
        format!("tournament --game connect4 --engine {name} --engine table --games 2 --out t");
    let revision = inarow_engines::revisions::NET;
    for _ in 0..3 {
        sandbox.run(&line);
        sandbox.write(
            "t/tournament.json",
            sandbox.text("t/tournament.json").replace(revision, "older"),
        );
    }
    for ending in ["", " (former)", " (former 2)"] {
        assert_eq!(games_of(&sandbox, "t", &format!("{name}{ending}")), 2);
    }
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
