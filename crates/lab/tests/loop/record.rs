//! When a run goes on, its record wins.

use std::fs;
use std::path::Path;

use inarow_lab::{Config, Event, Host, Run};
use tempfile::tempdir;

use crate::stand_in::StandIn;
use crate::{SMALL, column, open, outcome, text, try_open};

fn open_config(config: &Config, folder: &Path) -> inarow_base::Result<Run> {
    Run::open(config, "test", folder, &StandIn::default(), &Host::default())
}

fn stop_after(generation: u64, mut run: Run) {
    let handle = run.cancel_handle();
    let stop = |event: Event| {
        if matches!(event, Event::Rated(summary) if summary.generation == generation) {
            handle.cancel();
        }
    };
    run.learn(stop).unwrap_err();
}

#[test]
fn what_is_left_out_is_as_recorded_and_what_differs_is_refused() {
    let [whole, stopped] = [tempdir().unwrap(), tempdir().unwrap()];
    let settings = "generations=6 seed=5 replay.uses=3";
    open(settings, whole.path()).learn(|_| ()).unwrap();
    stop_after(4, open(settings, stopped.path()));

    for (named, change) in [
        ("seed=6", "seed was 5, now 6"),
        ("replay.uses=1.5", "replay.uses was 3.0, now 1.5"),
        ("selfplay.lag=1", "selfplay.lag was 0, now 1"),
        ("game=gomoku", "game was"),
        ("init=gomoku", "the hash of init was"),
    ] {
        let refusal = try_open(named, stopped.path()).err().unwrap().to_string();
        assert!(refusal.contains(change), "{refusal}");
    }
    // A budget that is spent already does not end the schedule for good.
    open("generations=2", stopped.path()).learn(|_| ()).unwrap();

    let only_the_game = Config::load("mnk:width=5,height=5,k=4", &[]).unwrap();
    let mut run = open_config(&only_the_game, stopped.path()).unwrap();
    assert!(run.greetings()[1].contains("seed=5"));
    run.learn(|_| ()).unwrap();
    assert!(outcome(stopped.path()) == outcome(whole.path()));
    let rates = [&whole, &stopped].map(|run| column(run.path(), "metrics.csv", "rate_factor"));
    assert_eq!(rates[0], rates[1]);
    drop(run);
    assert!(open_config(&only_the_game, stopped.path()).unwrap().is_finished());
}

#[test]
fn a_files_budget_extends_a_run_only_when_it_is_new() {
    let folder = tempdir().unwrap();
    let (file, out) = (folder.path().join("mine.toml"), folder.path().join("run"));
    let generations_after = |in_file: u64, by_flag: Option<u64>| {
        fs::write(&file, format!("generations = {in_file}\n{SMALL}")).unwrap();
        let config = Config::load(file.to_str().unwrap(), &[]).unwrap();
        let mut run = open_config(&config.with_budget(None, by_flag).unwrap(), &out).unwrap();
        run.learn(|_| ()).unwrap();
        run.generation()
    };
    assert_eq!(generations_after(9, Some(2)), 2);
    assert_eq!(generations_after(9, None), 2);
    assert_eq!(generations_after(3, None), 3);
}

#[test]
fn a_new_budget_replaces_every_limit() {
    let folder = tempdir().unwrap();
    open("generations=1", folder.path()).learn(|_| ()).unwrap();
    let mut run = open("total_games=18", folder.path());
    run.learn(|_| ()).unwrap();
    assert_eq!(run.generation(), 3);
}

#[test]
fn a_file_that_names_a_shape_goes_on_from_a_model_of_another() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("mine.toml");
    fs::write(&file, "game = \"tictactoe\"\nnet.blocks = 7").unwrap();
    let config = Config::load(file.to_str().unwrap(), &["init=tictactoe".to_owned()]).unwrap();
    for _ in 0..2 {
        assert_eq!(
            open_config(&config, &folder.path().join("run")).unwrap().config().net.blocks,
            2
        );
    }
}

#[test]
fn a_public_field_or_another_preset_counts_as_named() {
    let folder = tempdir().unwrap();
    let mut config = Config::load("connect4", &[]).unwrap();
    drop(open_config(&config, folder.path()).unwrap());
    config.train.batch = 7;
    let textbook = Config::load("textbook", &[]).unwrap();
    for (asked, change) in [(config, "train.batch was"), (textbook, "the preset was")] {
        let refusal = open_config(&asked, folder.path()).err().unwrap().to_string();
        assert!(refusal.contains(change), "{refusal}");
    }
}

#[test]
fn a_runs_config_file_makes_the_same_run_again() {
    let [first, second] = [tempdir().unwrap(), tempdir().unwrap()];
    let settings = "generations=3 train.optimizer=adamw selfplay.search=puct net.blocks=2";
    open(settings, first.path()).learn(|_| ()).unwrap();
    let file = first.path().join("config.toml");
    let config = Config::load(file.to_str().unwrap(), &[]).unwrap();
    open_config(&config, second.path()).unwrap().learn(|_| ()).unwrap();
    assert!(text(first.path(), "config.toml").contains("# muon_rate = "));
    assert!(outcome(first.path()) == outcome(second.path()));
}

#[test]
fn games_of_a_search_that_has_changed_stay_apart() {
    let folder = tempdir().unwrap();
    open("generations=2 rating.games=4", folder.path()).learn(|_| ()).unwrap();
    let state = folder.path().join("state.safetensors");
    let mut bytes = fs::read(&state).unwrap();
    let key = br#"\"revision\":\""#;
    let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
    bytes[at + key.len()] = b'?';
    fs::write(&state, bytes).unwrap();

    let before = text(folder.path(), "games.csv");
    open("generations=3", folder.path()).learn(|_| ()).unwrap();
    let after = text(folder.path(), "games.csv");
    let added = after.strip_prefix(&before).unwrap();
    assert!(added.contains("gen-0001 (") && !added.contains("gen-0001,"), "{added}");
}
