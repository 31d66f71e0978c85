//! Files of each format version, as users have them. They must open in every later release, so they
//! are never made again.

use std::path::Path;

use serde_json::json;

use crate::{Sandbox, column};

fn with_samples() -> Sandbox {
    with_samples_of("version-1")
}

pub fn with_samples_of(version: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(version);
    for path in inarow_data::store::files::find(std::slice::from_ref(&samples), &|_| true).unwrap()
    {
        sandbox.write(
            path.strip_prefix(&samples).unwrap().to_str().unwrap(),
            std::fs::read(&path).unwrap(),
        );
    }
    sandbox
}

#[test]
fn a_dataset_opens_and_grows() {
    let sandbox = with_samples();
    let before = sandbox.games("dataset");
    sandbox.run("selfplay --game tictactoe --engine uct:sims=10 --games 12 --out dataset");
    assert!(sandbox.run("dataset verify dataset").contains("12 games"));
    assert!(before.len() == 8 && before.iter().all(|game| sandbox.games("dataset").contains(game)));
}

#[test]
fn a_plain_model_and_a_line_model_give_their_answers() {
    let sandbox = with_samples();
    let answers = sandbox.text("answers.jsonl");
    for (number, model) in ["model.safetensors", "run"].into_iter().enumerate() {
        let answer = sandbox.run(&format!(
            "analyze --game tictactoe --engine net:model={model},sims=0 --moves b2a1 --format json"
        ));
        let [now, then] = [&answer, answers.lines().nth(number).unwrap()]
            .map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
        assert_eq!((&now["value"], &now["candidates"]), (&then["value"], &then["candidates"]));
    }
}

#[test]
fn a_tournament_grows() {
    let sandbox = with_samples();
    let before = sandbox.text("tournament/games.csv");
    sandbox.run("tournament --config tournament/config.toml --games 8 --out tournament");
    let after = sandbox.text("tournament/games.csv");
    assert_eq!(
        (column(&after, "moves").len(), &column(&after, "moves")[..4]),
        (8, &column(&before, "moves")[..])
    );
}

/// The mean distance between two models' weights.
#[cfg(feature = "torch")]
pub fn weight_gap(sandbox: &Sandbox, names: [&str; 2]) -> f32 {
    let [one, other] =
        names.map(|name| inarow::engines::read_model(&sandbox.path(name)).unwrap().0);
    let mut sum = 0.0;
    for spec in one.architecture().tensors() {
        let pairs = one.tensor(&spec.name).iter().zip(other.tensor(&spec.name));
        sum += pairs.map(|(a, b)| (a - b).abs()).sum::<f32>();
    }
    sum / one.architecture().parameter_count() as f32
}

#[cfg(feature = "torch")]
fn starts_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    crate::starts_of(&sandbox.games(folder))
}

/// The samples, in which the stored games stand in the folder `shards` that `played` has filled.
/// Today's games have other labels, and so would teach something else.
#[cfg(feature = "torch")]
fn with_stored_games(version: &str, played: &Sandbox, shards: &str) -> Sandbox {
    let sandbox = with_samples_of(version);
    let shard_in = |folder| inarow::data::Dataset::open(&[folder]).unwrap().shards()[0].clone();
    let name = shard_in(played.path(shards)).file_name().unwrap().to_owned();
    let stored = std::fs::read(shard_in(sandbox.path("continued"))).unwrap();
    sandbox.write(&format!("{shards}/{}", name.display()), stored);
    let manifest = format!("{shards}/selfplay.json");
    sandbox.write(&manifest, played.bytes(&manifest));
    sandbox
}

/// `continued` holds what release 1 made of the samples under these commands.
#[cfg(feature = "torch")]
#[test]
fn a_run_goes_on_to_the_starts_and_weights_of_release_1() {
    let sandbox = with_samples();
    sandbox.refuses(
        "run run/config.toml --generations 2 --out run",
        0,
        "Going on from generation 1",
    );
    assert_eq!(column(&sandbox.text("run/elo.csv"), "generation"), ["0", "1", "2"]);
    assert_eq!(starts_in(&sandbox, "run/shards/gen-0002"), starts_in(&sandbox, "continued"));
    let sandbox = with_stored_games("version-1", &sandbox, "run/shards/gen-0002");
    sandbox.run("run run/config.toml --generations 2 --out run");
    // Another CPU may round differently, but by far less than one step moves the weights.
    let expected = "continued/run.safetensors";
    let one_step = weight_gap(&sandbox, [expected, "run/checkpoints/gen-0001.safetensors"]);
    let gap = weight_gap(&sandbox, [expected, "run"]);
    assert!(gap < one_step / 50.0, "{gap} against {one_step}");
}

#[cfg(feature = "torch")]
#[test]
fn a_training_goes_on_from_its_weights() {
    let sandbox = with_samples();
    sandbox.write("before.safetensors", sandbox.bytes("model.safetensors"));
    sandbox.refuses(
        "train --data dataset --config model.train/config.toml --epochs 2 --out model.safetensors",
        0,
        "Going on from step 1",
    );
    let [now, then] = ["model.train/metrics.csv", "continued/train-metrics.csv"]
        .map(|name| crate::last_number(&sandbox.text(name), "policy_loss"));
    // This plain net trains in bf16 on some CPUs.
    assert!((now - then).abs() < 0.005, "{now} against {then}");
    let gap = weight_gap(&sandbox, ["before.safetensors", "model.safetensors"]);
    assert!(gap > 0.0 && gap < 0.002, "{gap}");
}

#[cfg(feature = "torch")]
#[test]
fn a_sweep_grows() {
    let sandbox = with_samples();
    let before = sandbox.text("sweep/games.csv");
    sandbox.refuses("sweep sweep.toml --set seeds=[1,2] --out sweep", 0, "run 2 of 2");
    assert!(sandbox.text("sweep/games.csv").starts_with(&before));
}

#[test]
fn the_record_of_slurm_jobs_opens() {
    let sandbox = with_samples();
    let cluster = inarow_lab::slurm::Cluster::existing(&sandbox.path("dataset")).unwrap().unwrap();
    assert!(cluster.summary(false).starts_with("Cancelled during self-play"));
}

#[test]
fn statistics_grow() {
    let sandbox = with_samples();
    let server = crate::server::Server::start(sandbox.command("serve"));
    server.ask("finished", json!({ "game": "connect4", "moves": "1212121", "players": ["rules", "human"], "seconds": 1 }));
    let tally = server.ask("tally", json!({ "game": "connect4" }));
    assert_eq!(tally, json!([{ "engine": "rules", "wins": 1, "draws": 0, "losses": 1 }]));
}

/// It has passed generation 100, so part of its history is in an archive.
#[cfg(feature = "torch")]
#[test]
fn a_run_of_version_2_goes_on_to_the_same_starts_and_weights() {
    let sandbox = with_samples_of("version-2");
    let before = sandbox.text("run/elo.csv");
    sandbox.refuses(
        "run run/config.toml --generations 103 --out run",
        0,
        "Going on from generation 102",
    );
    assert_eq!(
        column(&sandbox.text("run/elo.csv"), "evaluations")[..103],
        column(&before, "evaluations")
    );
    assert_eq!(starts_in(&sandbox, "run/shards/gen-0103"), starts_in(&sandbox, "continued"));
    let sandbox = with_stored_games("version-2", &sandbox, "run/shards/gen-0103");
    sandbox.run("run run/config.toml --generations 103 --out run");
    let expected = "continued/run.safetensors";
    let one_step = weight_gap(&sandbox, [expected, "run/checkpoints/gen-0102.safetensors"]);
    let gap = weight_gap(&sandbox, [expected, "run"]);
    assert!(gap < one_step / 20.0, "{gap} against {one_step}");
}

#[test]
fn a_tournament_under_an_opening_rule_opens_and_grows() {
    let sandbox = with_samples_of("version-1-opening-rule");
    let before = sandbox.text("tournament/games.csv");
    sandbox.run("tournament --config tournament/config.toml --games 6 --out tournament");
    let after = sandbox.text("tournament/games.csv");
    assert!(after.starts_with(&before) && column(&after, "opener").len() == 6);
}

/// A key that is missing would be read as today's default, in silence.
#[cfg(feature = "torch")]
#[test]
fn the_migration_gives_an_older_run_every_setting() {
    use inarow_base::settings::leaves;

    for (version, number) in
        [("version-1", 1), ("version-2", 2), ("version-3", 3), ("version-4", 4), ("version-5", 5)]
    {
        let state = with_samples_of(version).bytes("run/state.safetensors");
        let length = u64::from_le_bytes(state[..8].try_into().unwrap()) as usize;
        let header: serde_json::Value = serde_json::from_slice(&state[8..8 + length]).unwrap();
        let text = header["__metadata__"]["inarow-checkpoint"].as_str().unwrap();
        let mut json: serde_json::Value = serde_json::from_str(text).unwrap();
        inarow_base::migrate::record("inarow-run", number, &mut json);
        let record = &json["progress"]["record"];
        let config = leaves(&inarow::run::Config::default());
        let search = leaves(&inarow::search::Settings::default());
        for (stored, wanted) in
            [(&record["config"], config), (&record["players"]["search"], search)]
        {
            let stored = serde_json::Map::from_iter(leaves(stored));
            for (key, _) in wanted {
                let is_free = key.starts_with("slurm.") || key.starts_with("keep.");
                assert!(is_free || stored.contains_key(&key), "{version} lacks {key}");
            }
        }
    }
}

#[cfg(feature = "torch")]
#[test]
fn an_older_run_keeps_its_budget_and_its_config_file_makes_a_new_one() {
    for (version, run) in [
        ("version-1", "run"),
        ("version-2", "grown"),
        ("version-3", "run"),
        ("version-4", "run"),
        ("version-5", "run"),
    ] {
        let sandbox = with_samples_of(version);
        let model = sandbox.bytes(&format!("{run}/model.safetensors"));
        sandbox.run(&format!("run {run}/config.toml --out new"));
        sandbox.refuses(&format!("run tictactoe --out {run}"), 0, "This run is finished");
        assert!(sandbox.bytes(&format!("{run}/model.safetensors")) == model, "{version}");
        sandbox.refuses(&format!("run tictactoe --generations 3 --out {run}"), 0, "generation   3");
    }
}

#[cfg(feature = "torch")]
#[test]
fn an_older_runs_own_file_does_not_extend_it_and_an_older_list_keeps_its_meaning() {
    let sandbox = with_samples_of("version-2");
    sandbox.write("mine.toml", "game = \"tictactoe\"\ngenerations = 9");
    sandbox.refuses("run mine.toml --out grown", 0, "This run is finished");
    let listed = with_samples().run("settings run/config.toml --format csv");
    assert!(
        listed.contains("train.auxiliary_weight,0.0,") && listed.contains("train.revive_steps,0,")
    );
}

/// Its state holds no hash of that checkpoint.
#[cfg(feature = "torch")]
#[test]
fn damage_to_an_older_runs_newest_checkpoint_does_not_reach_its_model() {
    let sandbox = with_samples_of("version-2");
    sandbox.write("good.safetensors", sandbox.bytes("grown/model.safetensors"));
    let newest = "grown/checkpoints/gen-0002.safetensors";
    let mut bytes = sandbox.bytes(newest);
    let last_weight = bytes.len() - 2;
    bytes[last_weight] ^= 64;
    sandbox.write(newest, bytes);
    sandbox.run("run tictactoe --out grown");
    assert!(weight_gap(&sandbox, ["good.safetensors", "grown"]) < 1e-9);
}

#[cfg(feature = "torch")]
#[test]
fn a_sweep_keeps_its_runs_and_gives_a_new_seed_their_settings() {
    for (version, setting) in
        [("version-2", "selfplay.softness=2.0"), ("version-3", "base"), ("version-4", "base")]
    {
        let sandbox = with_samples_of(version);
        let before = sandbox.text("sweep/games.csv");
        sandbox.run("sweep sweep.toml --out sweep");
        // The search has changed since, so the checkpoints are rated again beside their old games.
        assert!(sandbox.text("sweep/games.csv").starts_with(&before));
        sandbox.run("sweep sweep.toml --set seeds=[1,2] --out sweep");
        let [old, new] = [1, 2].map(|seed| {
            let file = sandbox.path(&format!("sweep/runs/{setting}/seed-{seed}/config.toml"));
            inarow::run::Config::load(file.to_str().unwrap(), &["seed=0".to_owned()]).unwrap()
        });
        assert_eq!(old, new);
    }
}

#[test]
fn a_tuning_and_a_relabelled_dataset_go_on() {
    let sandbox = with_samples_of("version-4");
    let before = sandbox.text("tuning/path.csv");
    sandbox.run("tune --game tictactoe --engine uct:sims=5 --param exploration=0.1..3 --games 60 --out tuning");
    let after = sandbox.text("tuning/path.csv");
    assert!(after.starts_with(&before) && after.len() > before.len());

    sandbox.run("selfplay --game tictactoe --engine table --games 6 --out dataset");
    let printed = sandbox.run("dataset relabel dataset --engine perfect --out labels");
    assert!(printed.starts_with("Labelled 2 games") && sandbox.games("labels").len() == 6);
}

#[cfg(feature = "torch")]
#[test]
fn a_training_on_new_labels_goes_on() {
    let train = "train --data labels --epochs 2 --out model.safetensors";
    with_samples_of("version-4").refuses(train, 0, "Going on from step");
}

#[cfg(feature = "torch")]
#[test]
fn a_run_with_a_teacher_goes_on_with_both_nets() {
    let sandbox = with_samples_of("version-5");
    let names = ["model", "teacher"].map(|name| format!("run/{name}.safetensors"));
    let before = names.each_ref().map(|name| sandbox.bytes(name));
    sandbox.run("run tictactoe --generations 3 --out run");
    for (name, before) in names.iter().zip(before) {
        sandbox.write("before.safetensors", before);
        let gap = weight_gap(&sandbox, ["before.safetensors", name]);
        assert!(gap > 0.0 && gap < 0.002, "{name}: {gap}");
    }
}

#[cfg(feature = "torch")]
#[test]
fn a_run_with_openings_and_opponents_goes_on_with_them() {
    let sandbox = with_samples_of("version-6");
    sandbox.run("run tictactoe --generations 3 --out run");
    assert!(starts_in(&sandbox, "run/shards/gen-0003").iter().all(|start| start.len() == 2));
    assert!(format!("{:?}", sandbox.games("run/shards/gen-0003")).contains("against rules"));
}

#[test]
fn a_card_tells_what_a_run_or_a_lone_model_records() {
    let sandbox = with_samples_of("version-5");
    let elo = sandbox.text("run/elo.csv");
    for (model, row) in [("run", 2), ("run/checkpoints/gen-0001.safetensors", 1)] {
        let card = sandbox.run(&format!("model card {model}"));
        for name in ["elo", "games", "evaluations"] {
            assert!(card.contains(&column(&elo, name)[row].replace(',', "")), "{name}: {card}");
        }
        assert!(card.contains("inarow run tictactoe") && card.contains("0.3.0"), "{card}");
    }
    sandbox.run("model export run --out lone.safetensors");
    sandbox.run("model card lone.safetensors --out card.md");
    let card = sandbox.text("card.md");
    assert!(card.contains("at 16 simulations") && card.contains("[selfplay]"), "{card}");
    sandbox.refuses("model card lone.safetensors --out card.md", 1, "card.md");
}
