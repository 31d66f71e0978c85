//! Who plays a run's games, from where, and to what end.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use inarow_base::Result;
use inarow_base::seed::Stream;
use inarow_data::{Dataset, GameRecord};
use inarow_engines::{Analysis, Engine, EngineError, Limits};
use inarow_game::{Outcome, Player, Position};
use inarow_lab::{Config, Host, Run};
use inarow_search::{Evaluator, softmax};
use inarow_zero::train::{Backend, ModelSource, Start, Trainer};
use inarow_zero::{OwnSearch, SearchNet};
use tempfile::tempdir;

use crate::{StandIn, column, load, on_threads, open, text, try_open};

fn games_in(folder: &Path) -> Vec<GameRecord> {
    let dataset = Dataset::open(&[folder.join("shards")]).unwrap();
    let mut games = Vec::new();
    for shard in dataset.shards() {
        let keep = |game| {
            games.push(game);
            Ok(())
        };
        dataset.read_shard(shard, keep).unwrap();
    }
    games
}

/// It plays the net's bare policy, and its value tells how many moves it has made.
struct Counting(SearchNet, f32);

impl Engine for Counting {
    fn think(
        &mut self,
        at: &Position,
        _: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let moves: Vec<_> = at.legal_moves().collect();
        let mut policy = vec![0.0; moves.len()];
        self.0.evaluate(at, &moves, &mut policy).unwrap();
        softmax(&mut policy);
        let policy: Vec<_> = moves.into_iter().zip(policy).collect();
        let mut analysis =
            Analysis::new(policy.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0);
        analysis.policy = policy;
        analysis.value = Some(self.1 / 100.0);
        self.1 += 1.0;
        Ok(analysis)
    }
}

fn with_search(name: &str, settings: &str, folder: &Path) -> Result<Run> {
    let backend = OwnSearch::new(name, |net| Counting(net, 0.0)).over(StandIn::default());
    let settings = format!("game=mnk:width=5,height=5,k=4 minutes=0 selfplay.lag=0 {settings}");
    let mut settings: Vec<_> = settings.split_whitespace().map(String::from).collect();
    settings.extend(["selfplay.games=6", "rating.games=0"].map(String::from));
    Run::open(&Config::load("gomoku", &settings)?, "test", folder, &backend, &Host::default())
}

#[test]
fn any_engine_teaches_a_run_and_is_made_anew_for_each_game() {
    let models = [1, 3].map(|threads| {
        let folder = tempdir().unwrap();
        let settings = "generations=3 selfplay.prove=0";
        let mut run = with_search("mine", settings, folder.path()).unwrap();
        on_threads(threads, || run.learn(|_| ()).unwrap());
        drop(run);
        for game in games_in(folder.path()) {
            assert_eq!((&game.engine[..], game.evaluations), ("mine", game.searches.len() as u64));
            let mut moves = (0_u8..).zip(&game.searches);
            assert!(moves.all(|(made, search)| search.value == Some(f32::from(made) / 100.0)));
            assert!(game.searches[0].policy.len() > 1);
        }
        let refusal = with_search("other", settings, folder.path()).err().unwrap().to_string();
        assert!(refusal.contains(r#"began with the search "mine""#), "{refusal}");
        text(folder.path(), "model.txt")
    });
    assert_eq!(models[0], models[1]);
    let refusal = with_search("mine", "generations=1 selfplay.noise=0", tempdir().unwrap().path());
    assert!(refusal.err().unwrap().to_string().contains("the search is your own"));
}

#[test]
fn opponents_get_their_shares_and_only_the_learners_moves_teach() {
    let settings = "generations=6 selfplay.games=100 rating.games=0 selfplay.prove=0 \
                    selfplay.opponent=rules selfplay.earlier_share=0.5";
    let [folder, pruned] = [(); 2].map(|()| tempdir().unwrap());
    on_threads(3, || open(settings, folder.path()).learn(|_| ()).unwrap());
    let keeping_few = format!("{settings} keep.checkpoints_every=9");
    on_threads(1, || open(&keeping_few, pruned.path()).learn(|_| ()).unwrap());
    assert_eq!(text(folder.path(), "model.txt"), text(pruned.path(), "model.txt"));

    let games = games_in(folder.path());
    let against = |name: &str| games.iter().filter(|game| game.engine.contains(name)).count();
    // The first generation has no earlier checkpoint.
    assert!((90..150).contains(&against("against rules")));
    assert!((210..290).contains(&against("against gen-")));
    assert!(against("against gen-0004") > 0 && against("against gen-0005") == 0);
    let mut learners_sides = [0, 0];
    for game in games.iter().filter(|game| game.engine.contains("against")) {
        let plies: Vec<_> = game.positions().map(|(ply, _)| ply).collect();
        assert!(plies.windows(2).all(|pair| pair[1] == pair[0] + 2));
        plies.first().into_iter().for_each(|ply| learners_sides[ply % 2] += 1);
    }
    assert!(learners_sides.iter().all(|&games| games > 140), "{learners_sides:?}");
}

#[test]
fn a_run_takes_its_openings_in_turn_and_keeps_a_copy() {
    let folder = tempdir().unwrap();
    let (list, out) = (folder.path().join("list.txt"), folder.path().join("run"));
    let openings = ["a1", "b2c3", "c3", "a2", "e5d4"];
    fs::write(&list, openings.join("\n")).unwrap();
    let settings = |count| format!("generations={count} selfplay.openings={}", list.display());
    open(&settings(1), &out).learn(|_| ()).unwrap();
    fs::write(&list, "c3").unwrap();
    let refusal = try_open(&settings(2), &out).err().unwrap().to_string();
    assert!(refusal.contains("selfplay.openings"), "{refusal}");
    fs::remove_file(&list).unwrap();
    open(&settings(2), &out).learn(|_| ()).unwrap();
    let start_of = |game: &GameRecord| game.rules.notation(&game.moves[..game.start()]);
    let starts: Vec<_> = games_in(&out).iter().map(start_of).collect();
    assert_eq!(starts, Vec::from_iter(openings.into_iter().cycle().take(12)));
}

#[test]
fn resignations_end_nine_games_of_ten_and_the_rest_measure_the_false_ones() {
    let settings = "generations=1 selfplay.games=400 selfplay.prove=0 selfplay.sims=20";
    let [resigning, whole] = [(); 2].map(|()| tempdir().unwrap());
    open(&format!("{settings} selfplay.resign=0.48"), resigning.path()).learn(|_| ()).unwrap();
    open(settings, whole.path()).learn(|_| ()).unwrap();
    let mut tested = Vec::new();
    for (cut, whole) in games_in(resigning.path()).iter().zip(games_in(whole.path())) {
        let hopeless = whole.positions().find(|(_, search)| search.value.unwrap() < -0.04);
        let Some((ply, _)) = hopeless.filter(|&(ply, _)| ply + 1 < whole.moves.len()) else {
            continue;
        };
        let loss = Outcome::Win(!Player::at_ply(ply));
        if whole.number % 10 == 0 {
            assert_eq!(*cut, whole);
            tested.push(whole.outcome != loss);
        } else {
            assert_eq!((&cut.moves[..], cut.outcome), (&whole.moves[..=ply], loss));
        }
    }
    let figure = |name| column(resigning.path(), "metrics.csv", name)[0].parse::<f64>().unwrap();
    let false_ones = tested.iter().filter(|&&was_false| was_false).count() as f64;
    assert!(false_ones > 0.0 && figure("tested_resignations") == tested.len() as f64);
    assert!((figure("false_resignation_share") - false_ones / tested.len() as f64).abs() < 1e-4);
}

struct OnAGpu {
    selfplay_batch: usize,
}

impl Backend for OnAGpu {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>> {
        StandIn::default().trainer(start)
    }

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>> {
        StandIn::default().models(start)
    }

    fn trains_on_gpu(&self) -> bool {
        true
    }

    fn selfplay_batch(&self) -> usize {
        self.selfplay_batch
    }
}

#[test]
fn a_gpu_chooses_the_sizes_that_are_not_named() {
    let sizes = |config: Config, cores, selfplay_batch| {
        let mut host = Host::default();
        host.cores = cores;
        let gpu = OnAGpu { selfplay_batch };
        let run = Run::open(&config, "test", tempdir().unwrap().path(), &gpu, &host).unwrap();
        let config = serde_json::to_value(run.config()).unwrap();
        let keys = [
            "/selfplay/batch",
            "/selfplay/games",
            "/selfplay/most_games",
            "/train/batch",
            "/grow/channels/1/1",
        ];
        keys.map(|key| config.pointer(key).map_or(0, |value| value.as_u64().unwrap()))
    };
    let preset = |name, setting: &str| Config::load(name, &[setting.to_owned()]).unwrap();
    assert_eq!(sizes(preset("gomoku", "seed=1"), 16, 0), [0, 1024, 4096, 2048, 96]);
    assert_eq!(sizes(preset("connect4", "seed=1"), 2, 0), [0, 200, 2000, 256, 64]);
    assert_eq!(sizes(preset("gomoku", "seed=1"), 2, 256), [1024, 512, 8192, 256, 96]);
    assert_eq!(sizes(preset("gomoku", "net.channels=16"), 16, 256), [256, 1024, 16_384, 2048, 0]);
    assert_eq!(sizes(preset("gomoku", "total_games=4000"), 16, 0), [0, 200, 600, 400, 96]);
    assert_eq!(sizes(preset("tictactoe", "seed=1"), 16, 0)[..2], [0, 300]);
    assert_eq!(sizes(load("generations=1").unwrap(), 16, 0)[..2], [0, 6]);
}
