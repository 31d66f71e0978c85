//! `inarow train`: a net from a dataset.

use inarow::net::Model;

use crate::{Sandbox, last_number};

const SMALL: &str = "--blocks 1 --channels 16 --batch 32";

fn with_games() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game connect4 --engine uct:sims=20 --games 30 --out data");
    sandbox
}

/// Without the notes, which tell the settings.
fn weights(sandbox: &Sandbox, name: &str) -> Vec<Vec<f32>> {
    let model = Model::from_bytes(&sandbox.bytes(&format!("{name}.safetensors"))).unwrap();
    model.architecture().tensors().iter().map(|spec| model.tensor(&spec.name).to_vec()).collect()
}

#[test]
fn train_learns_stops_early_and_fine_tunes_on_another_board() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game gomoku:size=7 --engine table --games 100 --out small");
    sandbox.run("selfplay --game gomoku:size=9 --engine table --games 30 --out large");
    sandbox.write("train.toml", "validation = 0.2\npatience = 1\n[train]\nbatch = 64\n");
    let net = "--blocks 1 --channels 16";
    let train = |data: &str, flags: &str, name: &str| {
        sandbox.run(&format!(
            "train --data {data} --config train.toml {flags} --out {name}.safetensors"
        ));
        sandbox.text(&format!("{name}.train/metrics.csv"))
    };
    let metrics = train("small", &format!("{net} --epochs 200"), "small");
    assert!(last_number(&metrics, "epoch") < 100.0 && last_number(&metrics, "kept") == 0.0);
    assert!(last_number(&metrics, "validation_agreement") > 0.35, "{metrics}");
    let tuned = train("large", "--init small.safetensors --epochs 1", "tuned");
    let fresh = train("large", &format!("{net} --epochs 1"), "fresh");
    assert!(last_number(&tuned, "policy_loss") < last_number(&fresh, "policy_loss") - 0.5);
    sandbox.refuses("train --data large --out small.safetensors", 1, "data was");
}

#[test]
fn every_setting_changes_the_model_or_is_refused() {
    let sandbox = with_games();
    let train = |name: &str, flags: &str| {
        let few = "--epochs 1 --validation 0 --set train.revive_steps=2";
        format!("train --data data {SMALL} {few} {flags} --out {name}.safetensors")
    };
    sandbox.run(&train("usual", ""));
    let changes = [
        "seed=1",
        "epochs=2",
        "validation=0.3",
        "net.kind=lines",
        "net.blocks=2",
        "net.channels=32",
        "net.value_hidden=16",
        "net.threat_planes=false",
        "train.optimizer=adamw",
        "train.learning_rate=0.001",
        "train.muon_rate=0.001",
        "train.weight_decay=1",
        "train.decay_from=0.9",
        "train.cooling_steps=1",
        "train.revive_steps=0",
        "train.batch=16",
        "train.value_weight=1",
        "train.auxiliary_weight=0",
        "train.value_mix=0.5",
        "train.average_steps=1",
        "train.threads=3",
        "train.precision=bf16",
    ];
    for change in changes.into_iter().filter(|change| !change.starts_with("net.kind")) {
        let name = change.replace('.', "-");
        sandbox.run(&train(&name, &format!("--set {change}")));
        assert!(weights(&sandbox, &name) != weights(&sandbox, "usual"), "{change}");
    }
    let refused = [
        ("--patience 2", "patience"),
        ("--set train.settled=1", "train.settled"),
        ("--set relabelled_mix=0.5", "relabelled_mix"),
        ("--kind plain", "train.revive_steps"),
        ("--kind plain --set train.auxiliary_weight=1", "train.auxiliary_weight"),
        ("--optimizer adamw --set train.muon_rate=0.1", "train.muon_rate"),
        ("--init connect4", "net.blocks"),
    ];
    for (flags, key) in refused {
        sandbox.refuses(&train("refused", flags), 2, &format!("{key} would do nothing"));
    }

    // A new setting must be added above. `memory_mb` matters only to data that exceeds it.
    let tried = format!("{changes:?} {refused:?} memory_mb");
    let config = sandbox.text("usual.train/config.toml");
    for (key, _) in config.lines().filter_map(|line| line.split_once(" = ")) {
        assert!(tried.contains(key.trim_start_matches("# ")), "{key}");
    }
}

#[test]
fn the_record_wins_when_training_goes_on() {
    let sandbox = with_games();
    for name in ["bare", "repeated"] {
        let train = format!("train --data data --out {name}.safetensors");
        let first = format!("{train} {SMALL} --validation 0 --seed 3");
        sandbox.run(&format!("{first} --epochs 1"));
        sandbox.refuses(&train, 0, "This training is finished");
        sandbox.refuses(&format!("{train} --seed 4"), 1, "seed was 3, now 4");
        sandbox.run(&format!("{} --epochs 2", if name == "bare" { &train } else { &first }));
        sandbox.refuses(&format!("{train} --config {name}.train/config.toml"), 0, "is finished");
    }
    assert!(sandbox.bytes("bare.safetensors") == sandbox.bytes("repeated.safetensors"));
    assert_eq!(last_number(&sandbox.text("bare.train/metrics.csv"), "epoch"), 2.0);
}

#[test]
fn fine_tuning_never_gives_a_model_that_is_worse_on_the_held_out_games() {
    let sandbox = with_games();
    let train = "train --data data --validation 0.3 --epochs 1";
    sandbox.run(&format!("{train} {SMALL} --out first.safetensors"));
    let tune = format!("{train} --init first.safetensors --batch 32");
    let printed = sandbox.run(&format!("{tune} --learning-rate 300 --out ruined.safetensors"));
    assert!(printed.contains("(epoch 0)"), "{printed}");
    assert!(weights(&sandbox, "ruined") == weights(&sandbox, "first"));
    assert!(sandbox.run(&format!("{tune} --out tuned.safetensors")).contains("(epoch 1)"));
}

#[test]
fn a_stored_training_goes_on_with_its_own_settings() {
    for (version, revive_steps) in [("version-1", 0), ("version-2", 0), ("version-3-training", 50)]
    {
        let sandbox = crate::stored::with_samples_of(version);
        let train = "train --data dataset --out model.safetensors";
        sandbox.refuses(train, 0, "This training is finished");
        sandbox.refuses(&format!("{train} --epochs 2"), 0, "Going on from step");
        let config = sandbox.text("model.train/config.toml");
        assert!(config.contains(&format!("revive_steps = {revive_steps}")), "{config}");
    }
}
