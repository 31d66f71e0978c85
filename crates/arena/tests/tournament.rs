use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use inarow_arena::tournament::{Config, Tournament};
use inarow_arena::{Ratings, Results, Verdict};
use inarow_base::Result;
use inarow_base::seed::Stream;
use inarow_engines::{
    Analysis, Blueprint, Engine, EngineError, Kind, Limits, OptionInfo, Registry,
};
use inarow_game::{Position, Rules};

struct Slow;

impl Engine for Slow {
    fn think(
        &mut self,
        at: &Position,
        _: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        std::thread::sleep(Duration::from_millis(30));
        Ok(Analysis::new(at.legal_moves().next().unwrap()))
    }

    fn time_margin_ms(&self) -> u64 {
        0
    }
}

fn config(engines: &[&str], games: usize) -> Config {
    let mut config = Config::default();
    (config.game, config.games, config.engines) =
        (Rules::CONNECT4, games, engines.iter().map(|&text| text.into()).collect());
    config
}

fn play(config: &Config, folder: &Path) -> Result<(Tournament, Ratings)> {
    let registry =
        Registry::standard().with(Kind::new("slow", "", &[], |_, _| Ok(Blueprint::new(|| Slow))));
    let mut tournament = Tournament::open(config, &registry, folder)?;
    tournament.play(&Default::default(), |_| ())?;
    tournament.publish().map(|ratings| (tournament, ratings))
}

fn sorted_games(folder: &Path) -> Vec<String> {
    let mut lines: Vec<_> = std::fs::read_to_string(folder.join("games.csv"))
        .unwrap()
        .lines()
        .map(String::from)
        .collect();
    lines.sort();
    lines
}

#[test]
fn added_engines_and_games_give_the_games_of_one_sitting() {
    let [whole, grown] = [0, 1].map(|_| tempfile::tempdir().unwrap());
    let all = ["table", "rules", "uct:sims=20"];
    let ratings = play(&config(&all, 20), whole.path()).unwrap().1;
    play(&config(&all[..2], 8), grown.path()).unwrap();
    // A kill in the middle of a line, which comes before `games.csv` is written.
    std::fs::remove_file(grown.path().join("games.csv")).unwrap();
    let ledger = grown.path().join("played.jsonl");
    let bytes = std::fs::read(&ledger).unwrap();
    std::fs::write(&ledger, &bytes[..bytes.len() - 30]).unwrap();
    assert_eq!(
        Tournament::open(&config(&all, 20), &Registry::standard(), grown.path())
            .unwrap()
            .games_left(),
        54
    );
    play(&config(&all, 20), grown.path()).unwrap();
    assert_eq!(sorted_games(grown.path()), sorted_games(whole.path()));
    assert_eq!(
        Ratings::fit(&Results::read(&whole.path().join("games.csv")).unwrap(), None, true).unwrap(),
        ratings
    );
}

#[test]
fn a_name_keeps_its_engine_and_a_folder_its_conditions() {
    let folder = tempfile::tempdir().unwrap();
    let (weights, out) = (folder.path().join("w.toml"), folder.path().join("out"));
    let own = format!("table:name=mine,weights={}", weights.display());
    std::fs::write(&weights, "four.own = 1").unwrap();
    play(&config(&[&own, "rules"], 2), &out).unwrap();
    std::fs::write(&weights, "four.own = 2").unwrap();
    let mut reseeded = config(&["table", "rules"], 2);
    reseeded.seed = 1;
    for (config, cause) in [
        (config(&[&own, "rules"], 4), "has changed"),
        (config(&["table", "random:name=rules"], 4), "it was \"rules\""),
        (reseeded, "seed was 0, now 1"),
        (config(&["table", "table"], 4), "two engines are named"),
        (config(&["table", "rules"], 5), "must be even"),
    ] {
        let message = play(&config, &out).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(sorted_games(&out).len(), 3);
}

#[test]
fn a_gauntlet_leaves_out_the_other_pairings() {
    let (mut config, folder) =
        (config(&["rules", "table", "random"], 4), tempfile::tempdir().unwrap());
    config.gauntlet = true;
    let ratings = play(&config, folder.path()).unwrap().1;
    assert_eq!(
        ["rules", "table", "random"].map(|name| ratings.get(name).unwrap().games),
        [8, 4, 4]
    );
}

#[test]
fn repeats_are_no_evidence() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("two.txt"), "44\n12\n").unwrap();
    let mut config = config(&["net:sims=0", "net:sims=8"], 4);
    config.openings = folder.path().join("two.txt").display().to_string();
    let few = play(&config, &folder.path().join("out")).unwrap().1;
    (config.games, config.sprt) = (0, vec![0.0, 5.0]);
    let (tournament, many) = play(&config, &folder.path().join("out")).unwrap();
    assert_eq!(many.players[0].estimate, few.players[0].estimate);
    assert!(many.warnings()[0].starts_with("400 games repeat"));
    assert_eq!(tournament.sprt().unwrap().pentanomial.pairs(), 2);
}

#[test]
fn sprt_stops_by_itself_and_stays_stopped() {
    for (engines, verdict) in
        [(["table", "random"], Verdict::H1), (["random", "table"], Verdict::H0)]
    {
        let (mut config, folder) = (config(&engines, 0), tempfile::tempdir().unwrap());
        config.sprt = vec![0.0, 50.0];
        for _ in 0..2 {
            let tournament = play(&config, folder.path()).unwrap().0;
            assert_eq!(tournament.sprt().unwrap().verdict, verdict);
            assert_eq!(tournament.ledger().pairs().len(), tournament.sprt().unwrap().path.len());
        }
    }
}

#[test]
fn clocks_and_the_move_limit_end_games() {
    for (move_ms, game_ms, max_moves, reason) in
        [(5, 0, 0, "timeout"), (0, 20, 0, "timeout"), (0, 0, 1, "move-limit")]
    {
        let (mut config, folder) = (config(&["slow", "random"], 2), tempfile::tempdir().unwrap());
        (config.controls.move_ms, config.controls.game_ms, config.controls.max_moves) =
            (move_ms, game_ms, max_moves);
        let (tournament, ratings) = play(&config, folder.path()).unwrap();
        assert!(tournament.ledger().pairs()[0].games.iter().all(|game| game.reason == reason));
        assert_eq!(ratings.get("slow").unwrap().losses, if reason == "timeout" { 2 } else { 0 });
    }
}

#[test]
fn an_increment_comes_after_each_move_and_needs_a_clock() {
    let reason_with = |game_ms, increment_ms| {
        let (mut config, folder) = (config(&["slow", "table"], 2), tempfile::tempdir().unwrap());
        (config.controls.game_ms, config.controls.increment_ms) = (game_ms, increment_ms);
        let played = play(&config, folder.path());
        played.map(|(tournament, _)| tournament.ledger().pairs()[0].games[0].reason.clone())
    };
    assert_eq!(reason_with(20, 60_000).unwrap(), "timeout");
    assert!(reason_with(0, 100).unwrap_err().to_string().contains("it needs game_ms"));

    /// It never needs its time, and checks what is left.
    struct Watcher(u32);
    impl Engine for Watcher {
        fn new_game(&mut self) -> Result<(), EngineError> {
            self.0 = 0;
            Ok(())
        }

        fn think(
            &mut self,
            at: &Position,
            limits: &Limits,
            _: &mut Stream,
        ) -> Result<Analysis, EngineError> {
            let hours_left = limits.time_left.unwrap().as_secs_f64() / 3600.0;
            assert_eq!(hours_left.round() as u32, 3 + self.0);
            self.0 += 1;
            Ok(Analysis::new(at.legal_moves().next().unwrap()))
        }
    }
    let (mut config, folder) = (config(&[], 2), tempfile::tempdir().unwrap());
    (config.controls.game_ms, config.controls.increment_ms) = (3 * 3_600_000, 3_600_000);
    let engines = ["a", "b"].map(|name| Blueprint::new(|| Watcher(0)).named(name));
    let mut tournament = Tournament::open_with(&config, engines.into(), folder.path()).unwrap();
    tournament.play(&Default::default(), |_| ()).unwrap();
    assert_eq!(tournament.ledger().pairs().len(), 1);
}

#[test]
fn a_test_from_two_openings_gives_up() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("two.txt"), "44\n12\n").unwrap();
    let mut config = config(&["table", "random"], 0);
    config.openings = folder.path().join("two.txt").display().to_string();
    config.sprt = vec![0.0, 50.0];
    let tournament = play(&config, &folder.path().join("out")).unwrap().0;
    assert_eq!(tournament.sprt().unwrap().verdict, Verdict::Undecided);
    assert!(tournament.ledger().pairs().len() <= 201);
}

#[test]
fn a_ledger_that_has_lost_lines_is_rebuilt_from_the_games() {
    for (game, rule) in [(Rules::CONNECT4, ""), (Rules::GOMOKU, "swap2")] {
        let folder = tempfile::tempdir().unwrap();
        let mut config = config(&["table:name==1+1", "rules", "random"], 6);
        (config.game, config.opening_rule) = (game, rule.to_owned());
        let mut pairs = play(&config, folder.path()).unwrap().0.ledger().pairs().to_vec();
        let [ledger, games] = ["played.jsonl", "games.csv"].map(|name| folder.path().join(name));
        let [lines, table] = [&ledger, &games].map(|path| std::fs::read_to_string(path).unwrap());
        let keep = |wanted: fn(&usize) -> bool| {
            let kept = lines.split_inclusive('\n').enumerate().filter(|(at, _)| wanted(at));
            std::fs::write(&ledger, kept.map(|(_, line)| line).collect::<String>()).unwrap();
        };
        // With fewer games wanted, none that is lost would be played again.
        config.games = 2;
        for wanted in [|at: &usize| *at < 4, |at: &usize| at % 2 == 1, |_: &usize| false] {
            keep(wanted);
            play(&config, folder.path()).unwrap();
            assert_eq!(std::fs::read_to_string(&games).unwrap(), table);
        }
        std::fs::remove_file(&ledger).unwrap();
        pairs
            .iter_mut()
            .flat_map(|pair| &mut pair.games)
            .for_each(|game| game.microseconds = [0; 2]);
        assert_eq!(play(&config, folder.path()).unwrap().0.ledger().pairs(), pairs);

        // Either file mends the other, and with both damaged nothing is written.
        let damaged = table.replacen("1-0", "won", 1).replacen("0-1", "won", 1);
        std::fs::write(&games, &damaged).unwrap();
        play(&config, folder.path()).unwrap();
        assert_eq!(std::fs::read_to_string(&games).unwrap(), table);
        std::fs::write(&games, &damaged).unwrap();
        keep(|at| *at < 4);
        assert!(
            play(&config, folder.path()).err().unwrap().to_string().contains("games.csv, line")
        );
        assert_eq!(std::fs::read_to_string(&games).unwrap(), damaged);
    }
}

static THINKING: AtomicUsize = AtomicUsize::new(0);
static MOST_THINKING: AtomicUsize = AtomicUsize::new(0);

/// Counts how many of its kind think at once.
struct Counted;

impl Engine for Counted {
    fn think(
        &mut self,
        at: &Position,
        _: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        MOST_THINKING.fetch_max(THINKING.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(1));
        THINKING.fetch_sub(1, SeqCst);
        Ok(Analysis::new(at.legal_moves().next().unwrap()))
    }
}

#[test]
fn under_a_clock_no_more_threads_search_than_there_are_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let options = [OptionInfo("ms", "", ""), OptionInfo("threads", "", "")];
    let kind = Kind::new("counted", "", &options, |_, _| Ok(Blueprint::new(|| Counted)));
    let registry = Registry::standard().with(kind);
    let play = |engine: &str, move_ms| {
        let folder = tempfile::tempdir().unwrap();
        let mut config = config(&[engine, "counted"], 8 * cores);
        config.controls.move_ms = move_ms;
        inarow_data::parallel::on_threads(Some(4 * cores), || {
            Tournament::open(&config, &registry, folder.path())?.play(&Default::default(), |_| ())
        })?;
        let record = std::fs::read(folder.path().join("tournament.json")).unwrap();
        let record: serde_json::Value = serde_json::from_slice(&record).unwrap();
        Result::<_>::Ok((MOST_THINKING.swap(0, SeqCst), record["threads"].clone()))
    };
    let all_cores = format!("counted:threads={cores}");
    for (engine, move_ms, allowed) in
        [("counted:ms=9", 0, cores), ("counted:name=a", 60_000, cores), (&all_cores, 60_000, 1)]
    {
        let (most, recorded) = play(engine, move_ms).unwrap();
        assert!(most <= allowed && recorded == allowed, "{engine}: {most}, {recorded}");
    }
    let too_many = format!("counted:threads={}", cores + 1);
    assert!(play(&too_many, 60_000).unwrap_err().to_string().contains("cores"));
    assert!(play(&too_many, 0).unwrap().1.is_null());
}
