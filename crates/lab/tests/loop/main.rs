//! The loop, over a stand-in for a net.

mod damage;
mod games;
mod instruments;
mod record;
mod settings;
mod stand_in;

use std::fs;
use std::path::Path;

use inarow_base::{Error, fingerprint};
use inarow_data::Dataset;
use inarow_lab::{Config, Event, Host, OnCluster, Run, Stage, play_part};
use tempfile::tempdir;

use stand_in::StandIn;

/// A game with no shipped net and no solved positions, so that opening a run is quick.
const SMALL: &str = r#"
game = "mnk:width=5,height=5,k=4"
minutes = 0
rating = { ladder = [], sims = 0 }
selfplay = { games = 6, growth = 1, sims = 4 }
train.batch = 16
"#;

/// `SMALL` stands as a file would, so that `settings` may turn parts of it off.
fn load(settings: &str) -> inarow_base::Result<Config> {
    let folder = tempdir().unwrap();
    let file = folder.path().join("small.toml");
    fs::write(&file, SMALL).unwrap();
    let settings: Vec<_> = settings.split_whitespace().map(String::from).collect();
    Config::load(file.to_str().unwrap(), &settings)
}

fn try_open(settings: &str, folder: &Path) -> inarow_base::Result<Run> {
    let mut host = Host::default();
    host.cores = 2;
    Run::open(&load(settings)?, "test", folder, &StandIn::default(), &host)
}

fn open_on(settings: &str, folder: &Path, stand_in: &StandIn, cores: usize) -> Run {
    let mut host = Host::default();
    host.clock = stand_in.clock();
    host.cores = cores;
    Run::open(&load(settings).unwrap(), "test", folder, stand_in, &host).unwrap()
}

fn open(settings: &str, folder: &Path) -> Run {
    open_on(settings, folder, &StandIn::default(), 2)
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn text(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

fn column(folder: &Path, file: &str, name: &str) -> Vec<String> {
    let csv = text(folder, file);
    let at = csv.lines().next().unwrap().split(',').position(|known| known == name).unwrap();
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap().to_owned()).collect()
}

/// The model, the rating games and the ratings. The model depends on every self-play game.
fn outcome(folder: &Path) -> (String, String, Vec<String>) {
    (text(folder, "model.txt"), text(folder, "games.csv"), column(folder, "elo.csv", "elo"))
}

#[test]
fn a_timed_run_ends_with_its_budget_however_slow_its_games_are() {
    for (simulations, lag) in
        [(1, 0), (16, 0), (16, 1), (500, 0), (500, 1), (5000, 0), (5000, 1), (1_000_000, 0)]
    {
        let folder = tempdir().unwrap();
        let stand_in = StandIn::default();
        let settings = format!(
            "game=mnk:width=8,height=8,k=4 selfplay.tactics=false minutes=0.25 selfplay.games=60 selfplay.sims={simulations} selfplay.lag={lag}"
        );
        let mut run = open_on(&settings, folder.path(), &stand_in, 2);
        on_threads(1, || run.learn(|_| ())).unwrap();
        let seconds = stand_in.clock().seconds();
        assert!((14.25..15.2).contains(&seconds), "{simulations}, lag {lag}: {seconds}");
        assert!(run.is_finished() && text(folder.path(), "report.html").contains("Finished after"));
        if simulations <= 500 {
            let last_rate: f64 =
                column(folder.path(), "metrics.csv", "rate_factor").pop().unwrap().parse().unwrap();
            assert!(
                run.generation() >= 2 && last_rate < 0.1,
                "{simulations}, lag {lag}: {last_rate}"
            );
        }
    }
}

#[test]
fn a_run_in_which_no_game_ends_fails_and_leaves_no_model() {
    let folder = tempdir().unwrap();
    let stand_in = StandIn::default();
    let mut run = open_on(
        "minutes=0.01 selfplay.sims=1000000 selfplay.random_plies=[0,0]",
        folder.path(),
        &stand_in,
        2,
    );
    let failure = run.learn(|_| ()).unwrap_err().to_string();
    assert!(failure.contains("no game ended") && !run.model_path().exists(), "{failure}");
}

#[test]
fn a_timed_run_counts_its_earlier_sittings() {
    let folder = tempdir().unwrap();
    let seconds_of = |settings| {
        let stand_in = StandIn::default();
        open_on(settings, folder.path(), &stand_in, 2).learn(|_| ()).unwrap();
        stand_in.clock().seconds()
    };
    let first = seconds_of("minutes=0.05");
    assert_eq!(seconds_of("minutes=0.05").round(), 0.0);
    assert!((5.7..6.2).contains(&(first + seconds_of("minutes=0.1"))));
}

#[test]
fn a_generation_is_played_by_the_checkpoint_that_the_lag_names_on_any_threads() {
    for lag in [0, 1, 2] {
        let outcomes = [1, 2, 8].map(|threads| {
            let folder = tempdir().unwrap();
            let mut run = open(&format!("generations=5 selfplay.lag={lag}"), folder.path());
            on_threads(threads, || run.learn(|_| ())).unwrap();
            for generation in 1..=5u64 {
                let player =
                    format!("checkpoints/gen-{:04}.txt", generation.saturating_sub(1 + lag));
                let player = fingerprint(text(folder.path(), &player).as_bytes());
                let shards =
                    Dataset::open(&[folder.path().join(format!("shards/gen-{generation:04}"))]);
                let check = |game: inarow_data::GameRecord| {
                    assert_eq!(game.model, player);
                    Ok(())
                };
                shards.unwrap().for_each(check).unwrap();
            }
            assert!(!folder.path().join("shards/gen-0006").exists());
            outcome(folder.path())
        });
        assert!(outcomes.iter().all(|one| *one == outcomes[0]), "lag {lag}");
    }
}

#[test]
fn with_a_lag_games_are_played_while_training_waits() {
    let folder = tempdir().unwrap();
    let next_games = folder.path().join("shards/gen-0002/part0-000000000-000000006.jsonl.zst");
    let mut run = open("generations=2 selfplay.lag=1", folder.path());
    let hold_training = |event: Event| {
        if let Event::Working(_, Stage::Training) = event {
            let has_come = (0..60_000).any(|_| {
                std::thread::sleep(std::time::Duration::from_millis(1));
                next_games.exists()
            });
            assert!(has_come);
        }
    };
    run.learn(hold_training).unwrap();
    assert_eq!(run.generation(), 2);
}

#[test]
fn one_of_two_runs_in_a_process_is_cancelled_and_goes_on_to_the_same_end() {
    for stage in [Stage::SelfPlay, Stage::Training, Stage::Rating] {
        let settings = "generations=4 selfplay.lag=1";
        let folders = [tempdir().unwrap(), tempdir().unwrap()];
        let [mut stopped, mut other] =
            folders.each_ref().map(|folder| open(settings, folder.path()));
        let handle = stopped.cancel_handle();
        let cancel_midway = |event: Event| {
            if matches!(event, Event::Working(share, now) if share > 0.3 && now == stage) {
                handle.cancel();
            }
        };
        std::thread::scope(|scope| {
            let other = scope.spawn(|| other.learn(|_| ()));
            assert!(matches!(stopped.learn(cancel_midway), Err(Error::Interrupted)));
            other.join().unwrap().unwrap();
        });
        drop(stopped);
        open(settings, folders[0].path()).learn(|_| ()).unwrap();
        assert!(outcome(folders[0].path()) == outcome(folders[1].path()), "{stage:?}");
    }
}

#[test]
fn rounds_of_cluster_jobs_give_the_local_run() {
    for (lag, budget) in [
        (0, "generations=4"),
        (1, "generations=4"),
        (2, "total_evaluations=900"),
        (1, "total_flops=4e6"),
    ] {
        let settings =
            format!("{budget} selfplay.lag={lag} slurm.tasks=2 keep.checkpoints_every=100");
        let [local, cluster] = [tempdir().unwrap(), tempdir().unwrap()];
        open(&settings, local.path()).learn(|_| ()).unwrap();
        let mut overlaps = 0;
        for number in 0.. {
            let next_round = OnCluster(&mut open(&settings, cluster.path())).next_round(0.0);
            let Some(round) = next_round.unwrap() else { break };
            let gather =
                || OnCluster(&mut open(&settings, cluster.path())).gather(0.0, |_| ()).unwrap();
            let play = |&task: &u64| {
                play_part(cluster.path(), task, |_| Ok(StandIn::default()), &Host::default())
                    .unwrap()
            };
            // One task fails in the third round, and the gathering job may come between the tasks.
            let tasks = &round.tasks[usize::from(number == 2).min(round.tasks.len())..];
            let (before, after) =
                tasks.split_at(if round.gather_waits { tasks.len() } else { tasks.len() / 2 });
            before.iter().for_each(play);
            let has_trained = round.gathers && gather();
            after.iter().for_each(play);
            overlaps += usize::from(has_trained && !after.is_empty());
            assert!(number < 40);
        }
        assert!(outcome(local.path()) == outcome(cluster.path()), "lag {lag}");
        assert_eq!(overlaps > 0, lag > 0);
    }
}

#[test]
fn a_long_run_rates_every_checkpoint_and_goes_on_from_its_archives() {
    let folder = tempdir().unwrap();
    let settings = "selfplay.games=1 keep.old_shards=false keep.checkpoints_every=50";
    open(&format!("{settings} generations=205"), folder.path()).learn(|_| ()).unwrap();
    open(&format!("{settings} generations=210"), folder.path()).learn(|_| ()).unwrap();
    let elo = column(folder.path(), "elo.csv", "elo");
    assert!(elo.len() == 211 && elo.iter().all(|elo| elo.parse::<f64>().is_ok()));
    assert_eq!(column(folder.path(), "elo.csv", "games")[210], "210");
    assert!(text(folder.path(), "report.html").contains("gen-0200 to 0203"));
    let state = fs::read(folder.path().join("state.safetensors")).unwrap();
    assert_eq!(String::from_utf8_lossy(&state).matches("is_rated").count(), 11);
}

#[test]
fn a_collapse_is_reported_and_the_best_model_outlives_its_checkpoint() {
    let folder = tempdir().unwrap();
    let mut stand_in = StandIn::default();
    stand_in.collapses_at = Some(3);
    let settings =
        "game=mnk:width=7,height=7,k=4 generations=6 rating.games=40 keep.checkpoints_every=100";
    let mut run = open_on(settings, folder.path(), &stand_in, 2);
    let check_as_it_goes = |event: Event| {
        if let Event::Rated(summary) = event {
            assert_eq!(summary.regression.is_some(), summary.generation >= 3, "{summary}");
        }
    };
    run.learn(check_as_it_goes).unwrap();
    let best = run.summary().unwrap().regression.as_ref().unwrap().best_generation;
    assert!(best < 3 && text(folder.path(), "best.txt").starts_with(&format!("{best} ")));
    assert!(text(folder.path(), "report.html").contains("clearly worse"));
    assert_eq!(text(folder.path(), "model.txt"), text(folder.path(), "best.txt"));
    let fingerprint_of_best = fingerprint(text(folder.path(), "best.txt").as_bytes());
    assert_eq!(run.engine(0).unwrap().fingerprint(), fingerprint_of_best);
}

#[test]
fn a_run_records_its_machines_choices_and_keeps_them_on_another() {
    let folder = tempdir().unwrap();
    let stand_in = StandIn::default();
    open_on("generations=1", folder.path(), &stand_in, 16).learn(|_| ()).unwrap();
    let recorded = text(folder.path(), "config.toml");
    assert!(recorded.contains("lag = 1") && recorded.contains("threads = 8"));
    let run = open_on("generations=2", folder.path(), &stand_in, 2);
    assert_eq!(run.config().train.threads, 8);
}

#[test]
fn a_run_says_what_its_elo_is_made_of_and_never_shows_one_bare() {
    let folder = tempdir().unwrap();
    let mut run = open("generations=4 rating.sims=4 rating.games=4", folder.path());
    run.learn(|_| ()).unwrap();
    let rating = run.summary().unwrap().rating.clone().unwrap();
    assert!(run.summary().unwrap().to_string().contains(&rating.evidence()) && rating.games > 40);
    let report = text(folder.path(), "report.html");
    for row in [
        "0 (untrained), bare policy",
        "0 (untrained), 4 simulations",
        "4, bare policy",
        "4, 4 simulations",
    ] {
        assert!(report.contains(&format!("generation {row}")), "{row}");
    }
    assert!(report.contains(&rating.evidence()));
    assert_ne!(
        column(folder.path(), "elo.csv", "elo"),
        column(folder.path(), "elo.csv", "plain_elo")
    );
}

#[test]
fn generations_end_at_the_milestones_of_a_timed_run() {
    let folder = tempdir().unwrap();
    let settings = "minutes=0.2 milestones=4 selfplay.games=5000 rating.games=0";
    let mut run = open(settings, folder.path());
    on_threads(1, || run.learn(|_| ())).unwrap();
    let seconds = column(folder.path(), "elo.csv", "seconds");
    for milestone in [3.0, 6.0, 9.0, 12.0] {
        let is_near = |seconds: &String| (seconds.parse::<f64>().unwrap() - milestone).abs() < 0.6;
        assert!(seconds.iter().any(is_near), "{seconds:?}");
    }
}
