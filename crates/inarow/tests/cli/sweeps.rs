use crate::{Sandbox, column, numbers};

pub const SWEEP: &str = r#"
base = "connect4"
seeds = [1, 2]
unit = "games"
budget = 300
points = 2

[rating]
sims = 0
games = 32

[common]
net = { blocks = 1, channels = 16 }
selfplay = { games = 60, sims = 8 }
train.batch = 32

[settings."As it is"]

[settings.frozen]
train = { learning_rate = 0, muon_rate = 0 }
"#;

#[test]
fn a_sweep_spends_equally_finds_the_better_setting_and_grows() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SWEEP);
    assert_eq!(
        column(&sandbox.run("sweep s.toml --out s --format csv"), "setting"),
        ["As it is", "frozen"]
    );
    let (tidy, summary) = (sandbox.text("s/sweep.csv"), sandbox.text("s/summary.csv"));
    assert_eq!(numbers(&tidy, "games"), [150.0, 300.0].repeat(4));
    assert_eq!(column(&tidy, "train.muon_rate")[2], "0.0");
    let elo = numbers(&tidy, "elo");
    assert!((numbers(&summary, "elo")[1] - (elo[1] + elo[5]) / 2.0).abs() < 0.01);
    assert!(
        sandbox.text("s/elo.svg").contains("As it is")
            && sandbox.text("s/report.html").contains("<polygon")
    );

    let comparisons = sandbox.text("s/comparisons.csv");
    assert!(comparisons.starts_with("setting,against,elo,low,high,los\nAs it is,frozen,"));
    let gap = (elo[1] - elo[3] + elo[5] - elo[7]) / 2.0;
    assert!((numbers(&comparisons, "elo")[0] - gap).abs() < 0.01);

    let games = sandbox.text("s/games.csv");
    sandbox.run("sweep s.toml --out s --threads 1");
    assert_eq!(sandbox.text("s/sweep.csv"), tidy);
    let printed = sandbox.run("sweep s.toml --out s --set seeds=[1,2,3]");
    assert!(printed.lines().next().unwrap().contains("\"frozen\" by "), "{printed}");
    assert!(
        sandbox.text("s/games.csv").starts_with(&games)
            && sandbox.text("s/sweep.csv").lines().count() == 13
    );
    sandbox.refuses("sweep s.toml --out s --set budget=200", 1, "cannot shrink to 200");
    sandbox.write("s.toml", SWEEP.replace("muon_rate = 0", "muon_rate = 1"));
    sandbox.refuses("sweep s.toml --out s", 1, "muon_rate was 0.0, now 1.0");
    sandbox.write("s.toml", SWEEP.replace(", muon_rate = 0", ""));
    sandbox.refuses("sweep s.toml --out s", 1, "muon_rate was 0.0, now");
}

#[test]
fn the_report_shows_a_difference_that_the_file_does_not_name() {
    let sandbox = Sandbox::new();
    let file = "base = \"connect4\"\nseeds = [1]\nunit = \"games\"\nbudget = 4\npoints = 1\nrating = { sims = 0, games = 16 }\n[settings.preset]\n[settings.small]\nnet.blocks = 1";
    sandbox.write("s.toml", file);
    sandbox.run("sweep s.toml --out s");
    for name in ["s/report.html", "s/sweep.csv"] {
        let text = sandbox.text(name);
        assert!(
            text.contains("grow.blocks")
                && text.contains("[[12000,6]")
                && !text.contains("grow.sims")
        );
    }
}

const TINY: &str = r#"
base = "mnk:width=5,height=4,k=4,gravity=true"
seeds = [1]
unit = "games"
budget = 20
points = 2
rating = { sims = 0, games = 16 }
common.net = { blocks = 1, channels = 16 }
"#;

#[test]
fn a_finished_sweep_takes_a_larger_budget_and_other_ratings() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", TINY);
    sandbox.run("sweep s.toml --out s");
    // A budget that was typed by mistake can be taken back.
    let mut mistaken = sandbox.command("sweep s.toml --out s --set budget=6e9").spawn().unwrap();
    crate::wait_for(60, || sandbox.path("s/runs/base/seed-1/shards/gen-0003").exists());
    mistaken.kill().unwrap();
    mistaken.wait().unwrap();
    sandbox.run("sweep s.toml --out s --set budget=20");
    assert_eq!(numbers(&sandbox.text("s/sweep.csv"), "games"), [10.0, 20.0]);
    std::fs::remove_dir_all(sandbox.path("s/runs")).unwrap();
    sandbox.run("sweep s.toml --out s");

    let larger = "--set budget=60 --set seeds=[1,2]";
    sandbox.run(&format!("sweep s.toml --out s {larger}"));
    assert_eq!(numbers(&sandbox.text("s/sweep.csv"), "games"), [10.0, 20.0, 30.0, 60.0].repeat(2));
    // A seed that comes late goes through the same budgets as one that was there.
    sandbox.run("sweep s.toml --out other --set seeds=[2]");
    sandbox.run(&format!("sweep s.toml --out other {larger}"));
    for seed in [1, 2] {
        let games = |folder| sandbox.games(&format!("{folder}/runs/base/seed-{seed}"));
        assert!(games("s") == games("other"));
    }

    let model = sandbox.bytes("s/runs/base/seed-1/model.safetensors");
    let anew = "--set rating.sims=[2,8] --set rating.ms=1 --set rating.opponents=rules";
    let printed =
        sandbox.run(&format!("sweep s.toml --out s --set seeds=[1,2] {anew} --format latex"));
    assert!(printed.starts_with("\\begin{tabular}") && printed.contains("Elo at 1 ms a move"));
    let summary = sandbox.text("s/summary.csv");
    assert_eq!(column(&summary, "sims"), [[""; 4], ["2"; 4], ["8"; 4]].concat());
    let report = sandbox.text("s/report.html");
    assert!(report.contains("by the clock") && report.contains(">rules<"));
    assert!(sandbox.text("s/trade.svg").contains("8 simulations a move"));
    assert!(sandbox.bytes("s/runs/base/seed-1/model.safetensors") == model);
}

#[test]
fn half_a_grid_gives_each_keys_effect_at_equal_flops() {
    let sandbox = Sandbox::new();
    let grid =
        "[grid]\nselfplay.sims = [4, 8]\nnet.kind = [\"lines\", \"plain\"]\nreplay.uses = [1, 2]";
    sandbox.write("s.toml", format!("fraction = 0.5\nspacing = \"log\"\n{TINY}{grid}"));
    sandbox.run("sweep s.toml --out s --set unit=flops --set budget=2e10 --set points=2");
    let spent = numbers(&sandbox.text("s/sweep.csv"), "flops");
    assert_eq!(spent.len(), 8);
    for (spent, planned) in spent.iter().zip([1e10, 2e10].repeat(4)) {
        assert!((spent / planned - 1.0).abs() < 0.05, "{spent}");
    }
    let effects = sandbox.text("s/effects.csv");
    assert_eq!(column(&effects, "setting"), ["selfplay.sims=8", "net.kind=plain", "replay.uses=2"]);
    sandbox.run("sweep s.toml --out s --set unit=flops --set budget=2e10 --set rating.sims=1");
    sandbox.refuses("sweep s.toml --out t --set seeds=5", 2, "must be a list");
    let many = "rating.opponents='[\"rules\", \"uct\", \"random\"]'";
    sandbox.refuses(&format!("sweep s.toml --out t --set {many}"), 2, "need rating.games=24");
    sandbox.refuses("sweep s.toml --out t --set fraction=0.25", 1, "too few runs");
}

#[test]
fn a_grid_runs_at_equal_evaluations() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        SWEEP.split("[settings").next().unwrap().to_owned() + "[grid]\nselfplay.sims = [4, 16]\n",
    );
    sandbox.run("sweep s.toml --out s --set unit=evaluations --set budget=60000 --set points=1 --set seeds=[1]");
    let tidy = sandbox.text("s/sweep.csv");
    assert_eq!(column(&tidy, "setting"), ["selfplay.sims=4", "selfplay.sims=16"]);
    assert!(
        numbers(&tidy, "evaluations").iter().all(|spent| (57_000.0..63_000.0).contains(spent)),
        "{tidy}"
    );
    assert!(numbers(&tidy, "games")[0] > 2.0 * numbers(&tidy, "games")[1]);
}

#[test]
fn a_budget_below_one_generation_is_spent_evenly_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SWEEP.split("[settings").next().unwrap().replace("60,", "600,"));
    let sweep = "sweep s.toml --out s --set unit=evaluations --set points=4 --set seeds=[1]";
    sandbox.refuses(&format!("{sweep} --set budget=2000"), 2, "give at least 7560");
    sandbox.run(&format!("{sweep} --set budget=20000"));
    let tidy = sandbox.text("s/sweep.csv");
    for (number, spent) in (1..).zip(numbers(&tidy, "evaluations")) {
        assert!((spent - 5000.0 * f64::from(number)).abs() < 1000.0, "{tidy}");
    }
}

#[test]
fn mistakes_in_the_file_are_named_before_any_run() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("\nsedes = [1]", "line 2: unknown key \"sedes\"; did you mean \"seeds\""),
        ("[settings.a]\nnet.blocs = 2", "line 2: unknown key \"net.blocs\""),
        ("[grid]\nnet.channels = [16, 20]", "line 2: net.channels = 20"),
        ("[grid]\nnet.blocks = 2", "line 2: a key of the grid needs a list"),
        ("[settings.a]\nminutes = 9", "line 2: minutes is the same for all"),
        ("[settings.a]\n[settings.A]", "a name of its own"),
        ("[settings.\"..\"]", "a name of its own"),
        ("[grid]\ngame = [\"gomoku\", \"renju\"]", "one game"),
    ] {
        sandbox.write("s.toml", text);
        sandbox.refuses("sweep s.toml --out s --set base=connect4", 1, cause);
    }
    sandbox.refuses("sweep s.toml --out s", 1, "s.toml: names no game");
    sandbox
        .write("s.toml", "[grid]\nnet.kind = [\"lines\", \"plain\"]\ntrain.auxiliary_weight = [1]");
    let idle = "net.kind=plain train.auxiliary_weight=1\", train.auxiliary_weight would do nothing";
    sandbox.refuses("sweep s.toml --out s --set base=connect4", 2, idle);
    assert!(!sandbox.path("s").exists());
}
