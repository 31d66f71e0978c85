//! A search of your own, as the teacher of a run.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use inarow_base::seed::Stream;
use inarow_base::settings::Unused;
use inarow_base::{Error, Result};
use inarow_engines::{Analysis, Blueprint, Engine, EngineError, Limits};
use inarow_game::{Cell, Position};
use inarow_search::{BatchEvaluator, EvalError, Evaluation, Evaluator, Evaluators};

use crate::replay::OwnTargets;
use crate::train::{Backend, ModelSource, SharedNets, Start, Trainer};

/// Each of them has a thread.
const MOST_GAMES_AT_ONCE: usize = 256;

/// Makes the engine that plays a run's self-play games. The net learns each [`Analysis`]'s `policy`
/// and `value`.
#[derive(Clone)]
pub struct OwnSearch {
    name: String,
    make: Arc<dyn Fn(SearchNet) -> Box<dyn Engine> + Send + Sync>,
    is_serial: bool,
}

impl OwnSearch {
    /// `make` is called for each game, with the checkpoint that plays it. A run records the `name`,
    /// and refuses to go on with another.
    pub fn new<E: Engine + 'static>(
        name: &str,
        make: impl Fn(SearchNet) -> E + Send + Sync + 'static,
    ) -> OwnSearch {
        let make = Arc::new(move |net| Box::new(make(net)) as _);
        OwnSearch { name: name.to_owned(), make, is_serial: false }
    }

    /// The backend of a run that has this search, and the net of `backend`.
    pub fn over(self, backend: impl Backend) -> impl Backend {
        WithSearch { backend, search: self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// For an interpreter, which runs one thread at a time.
    #[doc(hidden)]
    pub fn serial(self) -> OwnSearch {
        OwnSearch { is_serial: true, ..self }
    }

    /// With `None`, each thread of the pool plays one.
    pub(crate) fn games_at_once(&self, batch: usize) -> Option<usize> {
        match batch {
            0 => self.is_serial.then_some(1),
            _ => Some(batch.min(MOST_GAMES_AT_ONCE)),
        }
    }

    pub(crate) fn player(&self, net: impl Fn() -> SearchNet + Send + Sync + 'static) -> Blueprint {
        let search = self.clone();
        Blueprint::new(move || Player { search: search.clone(), net: net(), engine: None })
            .named(&self.name)
    }
}

struct WithSearch<B> {
    backend: B,
    search: OwnSearch,
}

impl<B: Backend> Backend for WithSearch<B> {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>> {
        self.backend.trainer(start)
    }

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>> {
        self.backend.models(start)
    }

    fn unused_settings(&self, start: &Start) -> Vec<Unused> {
        self.backend.unused_settings(start)
    }

    fn trains_on_gpu(&self) -> bool {
        self.backend.trains_on_gpu()
    }

    fn selfplay_batch(&self) -> usize {
        self.backend.selfplay_batch()
    }

    fn own_search(&self) -> Option<OwnSearch> {
        Some(self.search.clone())
    }

    fn own_targets(&self) -> Option<Arc<dyn OwnTargets>> {
        self.backend.own_targets()
    }
}

#[derive(Clone)]
enum Route {
    Alone(Arc<Mutex<Box<dyn Evaluator + Send>>>),
    InBatches(Arc<SharedNets>),
}

/// A checkpoint, as the search of one game asks it. In a run with a `selfplay.batch`, the
/// questions of many games join into one batch.
#[derive(Clone)]
pub struct SearchNet {
    route: Route,
    evaluations: Arc<AtomicU64>,
}

impl SearchNet {
    #[doc(hidden)]
    pub fn alone(evaluators: &Evaluators) -> SearchNet {
        let route = Route::Alone(Arc::new(Mutex::new(evaluators())));
        SearchNet { route, evaluations: Arc::default() }
    }

    pub(crate) fn in_batches(nets: Arc<SharedNets>) -> SearchNet {
        SearchNet { route: Route::InBatches(nets), evaluations: Arc::default() }
    }
}

impl BatchEvaluator for SearchNet {
    fn evaluate_all(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<(f32, Vec<f32>)>, EvalError> {
        let evaluations = self.evaluate_all_with_draws(leaves)?;
        Ok(evaluations.into_iter().map(|one| (one.value, one.logits)).collect())
    }

    fn evaluate_all_with_draws(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<Evaluation>, EvalError> {
        self.evaluations.fetch_add(leaves.len() as u64, Relaxed);
        let mut evaluator = match &self.route {
            _ if leaves.is_empty() => return Ok(Vec::new()),
            Route::InBatches(nets) => return nets.as_ref().evaluate_all_with_draws(leaves),
            Route::Alone(evaluator) => evaluator.lock().unwrap_or_else(PoisonError::into_inner),
        };
        let evaluate = |&(position, moves): &(&Position, &[Cell])| {
            let mut logits = vec![0.0; moves.len()];
            let (value, draw) = evaluator.evaluate_with_draw(position, moves, &mut logits)?;
            Ok(Evaluation { value, draw, logits })
        };
        leaves.iter().map(evaluate).collect()
    }
}

impl Evaluator for SearchNet {
    fn evaluate(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        Ok(self.evaluate_with_draw(position, moves, logits)?.0)
    }

    fn evaluate_with_draw(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        let answer = self.evaluate_all_with_draws(&[(position, moves)])?.remove(0);
        logits.copy_from_slice(&answer.logits);
        Ok((answer.value, answer.draw))
    }
}

/// Each game gets a new engine, so that none depends on which games its thread has played.
struct Player {
    search: OwnSearch,
    net: SearchNet,
    engine: Option<Box<dyn Engine>>,
}

impl Engine for Player {
    fn new_game(&mut self) -> Result<(), EngineError> {
        self.engine.insert((self.search.make)(self.net.clone())).new_game()
    }

    fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let engine = self.engine.as_mut().expect("self-play announces each game");
        self.net.evaluations.store(0, Relaxed);
        let mut analysis = engine.think(position, limits, rng)?;
        analysis.evaluations = self.net.evaluations.load(Relaxed);
        let is_sound =
            |&(cell, share): &(Cell, f32)| position.is_legal(cell) && (0.0..=1.0).contains(&share);
        if analysis.policy.iter().all(is_sound) && analysis.value.is_none_or(f32::is_finite) {
            return Ok(analysis);
        }
        let name = &self.search.name;
        let cause =
            "a policy needs legal moves with shares from 0 to 1, and a value must be finite";
        Err(Error::failed(format!("in the search {name:?}, {cause}")).into())
    }

    fn static_evaluation(&mut self, position: &Position) -> Option<f32> {
        let one_move = [position.legal_moves().next()?];
        self.net.evaluate(position, &one_move, &mut [0.0]).ok()
    }
}
