use inarow::engines::{shipped, starts};
use inarow::game::Rules;
use inarow::net::{FloatNet, Int8Net, Network};

use crate::{Sandbox, column, last_number, numbers};

pub const TINY: &str = "--set net.blocks=1 --set net.channels=16 --set selfplay.games=40 --set selfplay.sims=8 --set train.batch=64";

#[test]
fn a_few_generations_lower_the_error_on_a_solved_game() {
    let sandbox = Sandbox::new();
    sandbox.write("small.toml", "game = \"mnk:width=4,height=3,k=3\"\n[selfplay]\ngames = 300\n[train]\nbatch = 64\n[rating]\nladder = []\n");
    sandbox.run("run small.toml --generations 5 --out run");
    let error = |model: &str| {
        let line = format!(
            "accuracy --game mnk:width=4,height=3,k=3 --engine net:sims=0,model={model} --format csv"
        );
        last_number(&sandbox.run(&line), "error_percent")
    };
    let (before, after) = (error("run/checkpoints/gen-0000.safetensors"), error("run"));
    assert!(after < 5.0 && after < before / 3.0, "{before} to {after}");
    let elo = sandbox.text("run/elo.csv");
    assert_eq!(column(&elo, "generation"), ["0", "1", "2", "3", "4", "5"]);
    assert!(column(&elo, "elo").iter().all(|elo| elo.parse::<f64>().unwrap().is_finite()));
    assert!(sandbox.text("run/report.html").contains("Finished after generation 5"));
    assert!(sandbox.run("model info run").contains("inarow run small.toml --generations 5"));
}

#[test]
fn int8_agrees_with_libtorch_on_the_shipped_models() {
    for rules in [Rules::TICTACTOE, Rules::CONNECT4, Rules::GOMOKU, Rules::RENJU, Rules::CARO] {
        let model = shipped::model(rules).unwrap().0;
        let mut nets: [Box<dyn Network>; 3] = [
            Box::new(inarow::train::TorchNet::new(&model)),
            Box::new(FloatNet::new(&model)),
            Box::new(Int8Net::new(&model)),
        ];
        let mut mean_gaps = [[0.0; 2]; 2];
        for number in 0..100 {
            let position = starts::random(
                rules,
                number % 20,
                &mut inarow::stream("agreement", &[number as u64]),
            );
            let moves: Vec<_> = position.legal_moves().collect();
            let [torch, ours @ ..] = nets.each_mut().map(|net| {
                let mut policy = vec![0.0; moves.len()];
                let value = net.evaluate(&position, &moves, &mut policy).value();
                inarow::search::softmax(&mut policy);
                (value, policy)
            });
            for (gaps, (value, policy)) in mean_gaps.iter_mut().zip(ours) {
                gaps[0] += (value - torch.0).abs() / 100.0;
                gaps[1] +=
                    policy.iter().zip(&torch.1).map(|(a, b)| (a - b).abs()).sum::<f32>() / 200.0;
            }
        }
        println!("{rules}: value and policy gaps of f32 and int8: {mean_gaps:?}");
        assert!(
            mean_gaps[0].iter().all(|&gap| gap < 1e-4)
                && mean_gaps[1].iter().all(|&gap| gap < 0.05),
            "{rules}: {mean_gaps:?}"
        );
    }
}

#[test]
fn a_run_extends_prunes_by_rule_and_refuses_changes() {
    let sandbox = Sandbox::new();
    let run = format!("run tictactoe {TINY} --set replay.share=0");
    let pruned =
        format!("{run} --out pruned --set keep.old_shards=false --set keep.checkpoints_every=3");
    for generations in [2, 6] {
        sandbox.run(&format!("{pruned} --generations {generations}"));
        sandbox.run(&format!("{run} --out whole --generations {generations}"));
    }
    let names = |folder: &str| {
        let paths = inarow_data::store::files::list(&sandbox.path(folder)).unwrap();
        paths
            .iter()
            .map(|path| path.file_stem().unwrap().to_str().unwrap()[7..].to_owned())
            .collect::<String>()
    };
    assert_eq!(
        [names("pruned/checkpoints"), names("pruned/shards"), names("whole/shards")],
        ["0356", "56", "123456"]
    );
    assert_eq!(
        column(&sandbox.text("pruned/metrics.csv"), "policy_loss"),
        column(&sandbox.text("whole/metrics.csv"), "policy_loss")
    );
    assert!(sandbox.text("whole/config.toml").contains("# Schedule from generation 2"));
    let model = sandbox.bytes("whole/model.safetensors");
    sandbox.refuses("run whole/config.toml --out whole", 0, "This run is finished");
    sandbox.write("mine/notes.txt", "keep");
    for (line, code, cause) in [
        (format!("{run} --out whole --generations 9 --seed 1"), 1, "seed was 0, now 1"),
        (format!("{run} --out mine"), 1, "holds other files"),
        (
            format!("{run} --out new --set train.learnig_rate=1"),
            2,
            "did you mean \"train.learning_rate\"",
        ),
        (format!("{run} --out new --set net.channels=20"), 2, "multiple of 16"),
        (format!("{run} --out new --minutes 0"), 2, "above zero"),
        ("run conect4 --out new".to_owned(), 2, "did you mean \"connect4\""),
    ] {
        sandbox.refuses(&line, code, cause);
    }
    assert!(sandbox.bytes("whole/model.safetensors") == model && !sandbox.path("new").exists());
}

#[test]
fn a_loss_that_is_not_finite_ends_the_run_with_a_good_model() {
    let sandbox = Sandbox::new();
    let wild = "--set train.learning_rate=1e6 --set train.weight_decay=10 --set replay.uses=50";
    sandbox.refuses(
        &format!("run tictactoe {TINY} {wild} --generations 3 --out run"),
        1,
        "stopped being finite",
    );
    assert!(sandbox.run("analyze --game tictactoe --engine net:model=run").contains("X to move"));
}

#[test]
fn a_pruned_run_goes_on_when_it_is_told_to_keep_more() {
    let sandbox = Sandbox::new();
    let run = format!("run tictactoe {TINY} --out run");
    sandbox.run(&format!("{run} --generations 5 --set keep.checkpoints_every=10"));
    sandbox.run(&format!("{run} --generations 6 --set keep.checkpoints_every=1"));
    assert_eq!(column(&sandbox.text("run/elo.csv"), "generation").len(), 7);
}

#[test]
fn a_games_name_stands_for_its_preset_and_its_shipped_model() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("run gomoku:size=7 {TINY} --generations 1 --out run"));
    let config = sandbox.text("run/config.toml");
    assert!(config.contains("game = \"gomoku:size=7\"") && config.contains("balance = 6"));
    sandbox.run("train --data run --init gomoku --epochs 1 --out tuned.safetensors");
    assert!(sandbox.run("model info tuned.safetensors").contains("3 line blocks"));
    sandbox.write("empty.toml", "");
    sandbox.refuses("run empty.toml --generations 1 --out other", 1, "empty.toml: names no game");
}

#[test]
fn a_run_grows_and_says_when() {
    let sandbox = Sandbox::new();
    let steps = "--set grow.blocks=[[50,2]] --set grow.channels=[[250,32]] --set grow.sims=[[40,12]] --set grow.batch=[[90,96]]";
    sandbox.run(&format!(
        "run connect4 {TINY} {steps} --set selfplay.growth=1 --generations 7 --out run"
    ));
    let config = sandbox.text("run/config.toml");
    for note in [
        "generation 2: 12 simulations a move",
        "generation 2: a net of 2 line blocks of 16 channels",
        "generation 3: 96 positions a step",
        "generation 7: a net of 2 line blocks of 32 channels",
    ] {
        assert!(config.contains(note), "{note} is not in {config}");
    }
    assert!(sandbox.run("model info run").contains("2 line blocks of 32 channels"));
    assert!(sandbox.text("run/shards/gen-0002/selfplay.json").contains("sims=12"));
    sandbox.run("run run/config.toml --generations 8 --out run");
}

#[test]
fn the_first_net_stays_on_as_the_student_and_plays() {
    let sandbox = Sandbox::new();
    let run = format!(
        "run gomoku:size=7 {TINY} --set grow.blocks=[[50,2]] --set rating.games=0 --generations 3"
    );
    for (out, setting) in
        [("run", "student=true"), ("other", "teacher_share=0.1"), ("one", "student=false")]
    {
        sandbox.run(&format!("{run} --set grow.{setting} --out {out}"));
    }
    let model = |name: &str| inarow::engines::read_model(&sandbox.path(name)).unwrap().0;
    let blocks =
        ["run", "run/teacher.safetensors", "one"].map(|name| model(name).architecture().blocks);
    assert_eq!(blocks, [1, 2, 2]);
    assert!(!sandbox.path("one/teacher.safetensors").exists());
    assert!(model("run").tensor("stem.weight") != model("other").tensor("stem.weight"));

    // In generation 2 all played the same games. The student's training counts too.
    let training =
        |out| numbers(&sandbox.text(&format!("{out}/metrics.csv")), "train_multiply_adds")[1];
    assert!((1.4..1.9).contains(&(training("run") / training("one"))));

    let teacher = sandbox.bytes("run/teacher.safetensors");
    sandbox.write("run/teacher.safetensors", "damaged");
    sandbox.run("run gomoku:size=7 --out run");
    assert!(sandbox.bytes("run/teacher.safetensors") == teacher);

    let going_on = "run gomoku:size=7 --set selfplay.games=4 --set rating.games=0 --set init=run";
    let with_both = format!("{going_on} --set init_teacher=run/teacher.safetensors --out next");
    for generations in [1, 2] {
        sandbox.run(&format!("{with_both} --generations {generations}"));
    }
    let gap = |names| crate::stored::weight_gap(&sandbox, names);
    let gaps = [["run", "next"], ["run/teacher.safetensors", "next/teacher.safetensors"]].map(gap);
    assert!(gaps.iter().all(|gap| (1e-9..1e-3).contains(gap)), "{gaps:?}");
    sandbox.refuses(
        &format!("{going_on} --set init_teacher=one --out next"),
        1,
        "the hash of init_teacher",
    );
    sandbox.refuses(
        &format!("{going_on} --set init_teacher=other --out new"),
        2,
        "must have more blocks",
    );
    sandbox.refuses(
        &format!("{going_on} --set init_teacher=one --set grow.student=false --out new"),
        2,
        "it needs grow.student",
    );
}

#[test]
fn going_on_from_a_model_does_not_begin_by_harming_it() {
    let sandbox = Sandbox::new();
    let run = "run connect4 --set init=connect4 --set total_games=100 --set rating.games=0";
    let errors_added = |out: &str, more: &str| {
        sandbox.run(&format!("{run} {more} --out {out}"));
        let elo = sandbox.text(&format!("{out}/elo.csv"));
        last_number(&elo, "policy_error") - column(&elo, "policy_error")[0].parse::<f64>().unwrap()
    };
    let (added, at_full_rates) = (errors_added("a", ""), errors_added("b", "--set init_games=0"));
    assert!(added < 0.002 && at_full_rates > 0.005, "{added} and {at_full_rates}");
}

/// The judges are the models that release 1 shipped.
#[test]
fn work_that_began_with_an_earlier_shipped_model_never_takes_a_new_one() {
    let sandbox = Sandbox::new();
    let former = include_bytes!("../../../../data/judges/gomoku.safetensors");
    sandbox.write("gomoku", former);
    let run =
        "run gomoku:size=7 --set init=gomoku --set selfplay.games=4 --set rating.games=0 --out run";
    let train = "train --data run/shards/gen-0001 --init gomoku --validation 0.3 --patience 0 --out tuned.safetensors";
    sandbox.run(&format!("{run} --generations 1"));
    sandbox.run(&format!("{train} --epochs 1"));
    let sweep = "base = \"gomoku:size=7\"\nunit = \"games\"\nbudget = 4\npoints = 1\nrating = { sims = 0, games = 16 }\n[settings.a]\ninit = \"gomoku\"\n[settings.b]";
    sandbox.write("s.toml", sweep);
    sandbox.run("sweep s.toml --set seeds=[1] --out s");
    std::fs::remove_file(sandbox.path("gomoku")).unwrap();
    sandbox.run("sweep s.toml --out s --set seeds=[1]");
    sandbox.refuses("sweep s.toml --set seeds=[1,2] --out s", 1, "began with another model");
    sandbox.run(&format!("{run} --generations 2"));
    sandbox.run(&format!("{train} --epochs 2"));

    let selfplay = "selfplay --game gomoku:size=7 --engine net:sims=2 --out data";
    sandbox.run(&format!("{selfplay} --games 2"));
    let hashes = [shipped::model(Rules::GOMOKU).unwrap().1, inarow_base::fingerprint(former)];
    sandbox.write(
        "data/selfplay.json",
        sandbox.text("data/selfplay.json").replace(&hashes[0], &hashes[1]),
    );
    sandbox.refuses(&format!("{selfplay} --games 4"), 0, "has changed");
}
