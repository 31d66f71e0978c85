use std::path::Path;
use std::time::Duration;

use inarow_arena::tournament::{Config, Tournament};
use inarow_arena::{Ratings, Results, Verdict};
use inarow_base::Result;
use inarow_base::seed::Stream;
use inarow_engines::{Analysis, Blueprint, Engine, EngineError, Kind, Limits, Registry};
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
    // A kill in the middle of a line.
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
