//! Runs from Rust: a net of one's own.

use inarow::engines::Limits;
use inarow::game::{Position, Rules};
use inarow::run::{Config, Event, Run, Stage};
use inarow::train::tch::{Reduction, Tensor, nn};
use inarow::train::{Learner, Net, OwnNet, ReplayBuffer, Settings, Targets};

use crate::learning::TINY;
use crate::{Sandbox, column, last_number};

/// With all that has state or draws numbers, and with one value in place of three logits.
struct Perceptron {
    hidden: nn::Linear,
    norm: nn::BatchNorm,
    heads: nn::Linear,
}

fn perceptron(units: i64) -> OwnNet {
    OwnNet::new(move |path, _| Perceptron {
        hidden: nn::linear(path / "hidden", 32 * 9, units, Default::default()),
        norm: nn::batch_norm1d(path / "norm", units, Default::default()),
        heads: nn::linear(path / "heads", units, 11, Default::default()),
    })
}

impl Net for Perceptron {
    fn forward(&self, planes: &Tensor, is_training: bool) -> Vec<Tensor> {
        let hidden = planes.flatten(1, -1).apply(&self.hidden).apply_t(&self.norm, is_training);
        let heads = hidden.relu().dropout(0.1, is_training).apply(&self.heads);
        vec![heads.narrow(1, 0, 9), heads.select(1, 9).tanh(), heads.select(1, 10)]
    }

    fn loss(&self, outputs: &[Tensor], targets: &Targets) -> Tensor {
        let plies_left = outputs[2].mse_loss(&targets.plies_left(), Reduction::Mean);
        targets.policy_loss(&outputs[0]) + targets.value_loss(&outputs[1]) + plies_left * 0.1
    }
}

fn tiny(generations: u64, more: &[&str]) -> Config {
    let is_for_own_net = |word: &&str| *word != "--set" && !word.starts_with("net.");
    let settings = TINY.split(' ').filter(is_for_own_net).chain(more.iter().copied());
    let config = Config::load("tictactoe", &settings.map(String::from).collect::<Vec<_>>());
    config.unwrap().with_budget(None, Some(generations)).unwrap()
}

#[test]
fn a_net_of_ones_own_learns_and_resumes_to_the_same_bytes() {
    let sandbox = Sandbox::new();
    let config = tiny(5, &["selfplay.lag=1", "selfplay.games=150", "replay.uses=8"]);
    let open = |name: &str, units| {
        Run::open_with(&config, "test", &sandbox.path(name), &perceptron(units))
    };
    open("whole", 64).unwrap().learn(|_| ()).unwrap();
    let elo = sandbox.text("whole/elo.csv");
    let untrained: f64 = column(&elo, "policy_error")[0].parse().unwrap();
    assert!(last_number(&elo, "policy_error") < untrained / 2.0, "{elo}");
    assert!(last_number(&sandbox.text("whole/metrics.csv"), "own_loss") > 0.0);
    assert!(sandbox.text("whole/report.html").contains("Your own net of 19,339 parameters"));

    let mut run = open("stopped", 64).unwrap();
    let handle = run.cancel_handle();
    let stop_midway = |event: Event| {
        if matches!(event, Event::Working(share, Stage::Training) if share > 0.5) {
            handle.cancel();
        }
    };
    assert!(run.learn(stop_midway).is_err() && !run.is_finished());
    drop(run);
    assert!(open("stopped", 32).err().unwrap().to_string().contains("of another net"));
    assert!(Run::open(&config, "test", &sandbox.path("stopped")).is_err());
    let mut run = open("stopped", 64).unwrap();
    let three_threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    three_threads.install(|| run.learn(|_| ())).unwrap();
    assert!(sandbox.games("stopped") == sandbox.games("whole"));
    assert!(sandbox.bytes("stopped/model.safetensors") == sandbox.bytes("whole/model.safetensors"));

    let two_in_a_row = Position::from_notation(Rules::TICTACTOE, "a1a2b1b2").unwrap();
    let mut engine = run.engine(20).unwrap().build();
    let analysis =
        engine.think(&two_in_a_row, &Limits::default(), &mut inarow::stream("test", &[]));
    assert_eq!(analysis.unwrap().value, Some(1.0));
}

#[test]
fn a_learner_steps_on_games_of_ones_own() {
    let rules = Rules::TICTACTOE;
    let mut net = inarow::registry().prepare("net:sims=8", rules).unwrap().build();
    let mut buffer = ReplayBuffer::default();
    buffer.add(
        &inarow::selfplay::play(&inarow::selfplay::Recipe::new(rules), net.as_mut(), 0).unwrap(),
        0.1,
    );
    let mut learner = Learner::new(rules, Default::default(), &Settings::default(), 0).unwrap();
    let losses = learner.step_on_sample(&[&buffer], 0.0, &mut inarow::stream("test", &[])).unwrap();
    assert_eq!((losses.samples(), learner.validate(&buffer).samples()), (256, buffer.len() as u64));
}

#[test]
fn a_stored_run_of_ones_own_net_goes_on() {
    let sandbox = crate::stored::with_samples_of("version-2");
    let mut run =
        Run::open_with(&tiny(2, &[]), "test", &sandbox.path("own"), &perceptron(4)).unwrap();
    let mut bare = run.engine(0).unwrap().build();
    let value = bare.static_evaluation(&Position::from_notation(Rules::TICTACTOE, "b2a1").unwrap());
    let then: f32 = sandbox.text("own-value.txt").trim().parse().unwrap();
    assert!(run.generation() == 1 && (value.unwrap() - then).abs() < 1e-5, "{value:?}");
    run.learn(|_| ()).unwrap();
    assert_eq!(column(&sandbox.text("own/elo.csv"), "generation"), ["0", "1", "2"]);
}

/// Against a count in which every evaluation of the same games is added up.
#[test]
fn a_line_nets_multiply_adds_are_within_a_twentieth_of_an_exact_count() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use inarow::game::Cell;
    use inarow::net::{Cost, Model};
    use inarow::search::{EvalError, Evaluator, Evaluators};
    use inarow::train::{Backend, BuiltIn, Device, ModelSource, Start, Trainer};

    struct Counting<T>(T, Cost, Arc<[AtomicU64; 2]>);

    impl Evaluator for Counting<Box<dyn Evaluator + Send>> {
        fn evaluate(
            &mut self,
            at: &Position,
            moves: &[Cell],
            logits: &mut [f32],
        ) -> Result<f32, EvalError> {
            let [sum, calls] = &*self.2;
            sum.fetch_add(self.1.of(at), Relaxed);
            calls.fetch_add(1, Relaxed);
            self.0.evaluate(at, moves, logits)
        }
    }

    impl ModelSource for Counting<Arc<dyn ModelSource>> {
        fn evaluators(&self, checkpoint: &[u8]) -> inarow::Result<Evaluators> {
            let (inner, cost, sum) = (self.0.evaluators(checkpoint)?, self.1, self.2.clone());
            Ok(Arc::new(move || Box::new(Counting(inner(), cost, sum.clone()))))
        }

        fn cost(&self, checkpoint: &[u8]) -> inarow::Result<Option<Cost>> {
            let model = Model::from_bytes(checkpoint).unwrap();
            Ok(Some(model.architecture().cost(model.rules())))
        }
    }

    impl Backend for Counting<BuiltIn> {
        fn trainer(&self, start: &Start) -> inarow::Result<Box<dyn Trainer>> {
            self.0.trainer(start)
        }

        fn models(&self, start: &Start) -> inarow::Result<Arc<dyn ModelSource>> {
            let cost = start.net.cost(start.rules);
            Ok(Arc::new(Counting(self.0.models(start)?, cost, self.2.clone())))
        }
    }

    // A board with no solved positions, so that nothing else is asked of the net.
    for (game, sims) in [("gomoku:size=13", 6), ("connect4:width=8", 8), ("connect4:width=8", 40)] {
        let (sandbox, exact) = (Sandbox::new(), Arc::<[AtomicU64; 2]>::default());
        let settings = [
            "rating.games=0",
            "selfplay.balance=1",
            "selfplay.games=60",
            "net.blocks=1",
            &format!("selfplay.sims={sims}"),
        ]
        .map(String::from);
        let config = Config::load(game, &settings).unwrap().with_budget(None, Some(2)).unwrap();
        let backend = Counting(BuiltIn(Device::CPU), Cost::default(), exact.clone());
        Run::open_with(&config, "test", &sandbox.path("run"), &backend)
            .unwrap()
            .learn(|_| ())
            .unwrap();
        let counted: f64 =
            crate::numbers(&sandbox.text("run/metrics.csv"), "selfplay_multiply_adds").iter().sum();
        let evaluations = last_number(&sandbox.text("run/elo.csv"), "evaluations");
        // The cache answers some evaluations, so the two are compared for each.
        let [sum, calls] = exact.each_ref().map(|count| count.load(Relaxed) as f64);
        let ratio = (counted / evaluations) / (sum / calls);
        println!("{game}: {ratio}, with {calls} of {evaluations} evaluations computed");
        assert!((ratio - 1.0).abs() < 0.05, "{game}: {ratio}");
    }
}
