use crate::{Sandbox, column};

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

fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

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

    let games = sandbox.text("s/games.csv");
    sandbox.run("sweep s.toml --out s --threads 1");
    assert_eq!(sandbox.text("s/sweep.csv"), tidy);
    sandbox.run("sweep s.toml --out s --set seeds=[1,2,3]");
    assert!(
        sandbox.text("s/games.csv").starts_with(&games)
            && sandbox.text("s/sweep.csv").lines().count() == 13
    );
    sandbox.refuses("sweep s.toml --out s --set budget=400", 1, "budget was 300.0, now 400.0");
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
