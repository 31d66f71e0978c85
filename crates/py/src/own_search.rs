//! A player from Python: its answers, and the net that it may search with.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use inarow_base::Error;
use inarow_base::seed::Stream;
use inarow_engines::{Analysis, Engine, EngineError, Forfeit, Limits};
use inarow_game::{Position, Rules};
use inarow_search::{BatchEvaluator, softmax};
use inarow_zero::{OwnSearch, SearchNet};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rand::RngCore;

use crate::errors::{Raised, exception, locked, value_error};
use crate::game_rows::{check_values, policy_of};
use crate::position::{PyPosition, move_text, name};

/// An `inarow._players.Mover`.
#[derive(Clone)]
pub struct PythonEngine {
    pub mover: Arc<Py<PyAny>>,
    pub raised: Raised,
}

/// What an `inarow.Move` has besides its move.
#[derive(FromPyObject)]
struct Thoughts {
    policy: Option<BTreeMap<String, f32>>,
    value: Option<f32>,
    draw: Option<f32>,
}

impl Engine for PythonEngine {
    fn new_game(&mut self) -> Result<(), EngineError> {
        Ok(self.raised.call(|py| self.mover.call_method0(py, "new_game").map(drop))?)
    }

    fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        limits.cancel.check()?;
        let (text, policy, value, draw) = self.raised.call(|py| {
            let answer =
                self.mover.bind(py).call_method1("move", (PyPosition(position.clone()),))?;
            let text = move_text(&answer.getattr("move")?)?.to_owned();
            let Thoughts { policy, value, draw } = answer.extract()?;
            let fault = |cause| value_error(format!("after {:?}, {cause}", position.notation()));
            check_values(value, draw).map_err(fault)?;
            Ok((
                text,
                policy_of(position, &policy.unwrap_or_default()).map_err(fault)?,
                value,
                draw,
            ))
        })?;
        let illegal = |detail| EngineError::Forfeit { kind: Forfeit::IllegalMove, detail };
        let cell = position.parse_move(&text).map_err(|cause| illegal(cause.to_string()))?;
        let played = position.clone().play(cell);
        played.map_err(|cause| illegal(format!("{text} is illegal: {cause}")))?;
        let mut analysis = Analysis::new(cell);
        (analysis.policy, analysis.value, analysis.draw) = (policy, value, draw);
        Ok(analysis)
    }
}

/// What an `inarow.Evaluate` asks.
#[pyclass(frozen, module = "inarow._native")]
pub struct Net {
    net: Mutex<SearchNet>,
    rules: Rules,
    /// Outside a run, any exception of a net from Python is raised here.
    raised: Option<Raised>,
}

impl Net {
    pub fn new(net: SearchNet, rules: Rules, raised: Option<Raised>) -> Net {
        Net { net: Mutex::new(net), rules, raised }
    }

    fn check(&self, position: &Position) -> PyResult<()> {
        match (self.rules, position.rules(), position.outcome()) {
            (own, asked, _) if own != asked => {
                Err(value_error(format!("this net plays {own}, and a position is of {asked}")))
            }
            (_, _, Some(result)) => Err(value_error(format!(
                "the game {:?} is over, {result}; take a finished position's value from its winner",
                position.notation()
            ))),
            _ => Ok(()),
        }
    }
}

#[pymethods]
impl Net {
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        positions: Vec<PyPosition>,
    ) -> PyResult<(Vec<Bound<'py, PyDict>>, Vec<f32>)> {
        positions.iter().try_for_each(|position| self.check(&position.0))?;
        let moves: Vec<Vec<_>> = positions.iter().map(|it| it.0.legal_moves().collect()).collect();
        let leaves: Vec<_> =
            positions.iter().zip(&moves).map(|(it, all)| (&it.0, &all[..])).collect();
        let answers = py.detach(|| locked(&self.net).evaluate_all(&leaves)).map_err(Error::failed);
        let answers = match &self.raised {
            Some(raised) => Raised::or_outcome([raised], answers)?,
            None => answers.map_err(exception)?,
        };
        let mut policies = Vec::new();
        let mut values = Vec::new();
        for ((value, mut policy), moves) in answers.into_iter().zip(&moves) {
            softmax(&mut policy);
            let by_move = PyDict::new(py);
            for (&cell, share) in moves.iter().zip(policy) {
                by_move.set_item(name(py, self.rules, cell), share)?;
            }
            policies.push(by_move);
            values.push(value);
        }
        Ok((policies, values))
    }
}

/// One game of a run. Its player is made at the first move, when the game's random stream is at hand.
struct GameOfARun {
    search: Arc<Py<PyAny>>,
    net: SearchNet,
    raised: Raised,
    player: Option<PythonEngine>,
}

impl Engine for GameOfARun {
    fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let player = match &mut self.player {
            Some(player) => player,
            none => {
                let arguments =
                    (Net::new(self.net.clone(), position.rules(), None), rng.next_u64());
                let mover = self.raised.call(|py| self.search.call1(py, arguments))?;
                none.insert(PythonEngine { mover: Arc::new(mover), raised: self.raised.clone() })
            }
        };
        player.think(position, limits, rng)
    }
}

/// `search` makes a `Mover` from a `Net` and a seed.
pub fn of_a_run(search: Py<PyAny>, raised: &Raised) -> OwnSearch {
    let (search, raised) = (Arc::new(search), raised.clone());
    let make =
        move |net| GameOfARun { search: search.clone(), net, raised: raised.clone(), player: None };
    OwnSearch::new("Python", make).serial()
}
