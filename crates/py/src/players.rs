//! The engines of `inarow.Engine`: ours, ours over a net from Python, and Python's own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use inarow_base::seed;
use inarow_base::spec::Spec;
use inarow_base::{Cancel, Error, Result};
use inarow_engines::{Analysis, Blueprint, Engine, GivenNet, Limits, Registry};
use inarow_game::{Position, Rules};
use inarow_net::Model;
use inarow_zero::SearchNet;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::errors::{Raised, exception, locked, value_error};
use crate::nets::PythonNets;
use crate::own_search::{Net, PythonEngine};
use crate::position::{PyPosition, rules_of};

/// Every engine that the command line knows.
pub fn registry(cancel: &Cancel) -> Registry {
    Registry::standard().with(inarow_gomocup::kind(cancel.clone()))
}

/// The `model=` of an engine's text.
#[pyfunction]
pub fn model_in(text: &str) -> PyResult<Option<String>> {
    let spec: Spec = text.parse().map_err(exception)?;
    Ok(spec.text("model").map(String::from))
}

enum Source {
    /// The text alone says everything.
    Text,
    Model(Arc<Model>, String),
    Nets(PythonNets, Option<String>),
    Python(PythonEngine),
}

#[pyclass(frozen, module = "inarow._native")]
pub struct Player {
    text: String,
    /// They stay out of its description.
    options: BTreeMap<String, String>,
    pub rules: Rules,
    source: Source,
    /// The fingerprint of the user's code that it calls.
    code: Mutex<Option<String>>,
    pub raised: Raised,
    /// Kept from one analysis to the next.
    analyst: Mutex<Option<Box<dyn Engine>>>,
}

impl Player {
    /// For the current rayon pool. `cancel` ends any wait for an outside program.
    pub fn blueprint(&self, cancel: &Cancel) -> Result<Blueprint> {
        let code = locked(&self.code).clone();
        let registry = match &self.source {
            Source::Text => registry(cancel),
            Source::Model(model, fingerprint) => {
                registry(cancel).with_net(GivenNet::Model(model.clone(), fingerprint.clone()))
            }
            Source::Nets(nets, fingerprint) => {
                let batching = nets.for_matches(self.rules)?;
                let given =
                    GivenNet::Evaluators(nets.one_at_a_time(), batching, fingerprint.clone());
                registry(cancel).with_net(given)
            }
            Source::Python(engine) => {
                let engine = engine.clone();
                return Ok(Blueprint::new(move || engine.clone())
                    .named(&self.text)
                    .with_fingerprint(code)
                    .needing_a_core());
            }
        };
        let options = self.options.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let blueprint = registry.prepare_with(&self.text, &options.collect::<Vec<_>>(), self.rules);
        Ok(blueprint?.with_fingerprint(code))
    }

    fn prepared(&self, py: Python) -> PyResult<Blueprint> {
        // On a pool of its own, as threads of the global one would not survive a fork.
        let prepare = || self.blueprint(&Cancel::new());
        py.detach(|| inarow_data::parallel::on_threads(Some(1), prepare)).map_err(exception)
    }

    pub fn nets(&self) -> Option<&PythonNets> {
        match &self.source {
            Source::Nets(nets, _) => Some(nets),
            _ => None,
        }
    }

    /// The text that gives the same engine on the command line, if there is one.
    pub fn as_text(&self) -> Option<&str> {
        (matches!(self.source, Source::Text) && self.options.is_empty()).then_some(&self.text)
    }

    fn think(&self, position: &Position, seed: u64) -> Result<Analysis> {
        let cancel = self.raised.on_signals();
        // It is taken out, so that the engine's own Python code may ask this player again.
        let kept = locked(&self.analyst).take();
        let mut engine = match kept {
            Some(engine) => engine,
            None => self.blueprint(&cancel)?.build(),
        };
        let mut limits = Limits::cancelled_by(&cancel);
        limits.explain = true;
        engine.new_game()?;
        let rng = &mut seed::stream("analyze", &[seed, position.hash()]);
        let analysis = engine.think(position, &limits, rng)?;
        *locked(&self.analyst) = Some(engine);
        Ok(analysis)
    }
}

#[pymethods]
impl Player {
    #[new]
    #[pyo3(signature = (text, game, options, *, model = None, nets = None, fingerprint = None, mover = None))]
    fn new(
        text: String,
        game: &str,
        options: BTreeMap<String, String>,
        model: Option<&[u8]>,
        nets: Option<&Bound<PyAny>>,
        fingerprint: Option<String>,
        mover: Option<Py<PyAny>>,
    ) -> PyResult<Player> {
        let raised = Raised::default();
        let source = if let Some(bytes) = model {
            let model = Model::from_bytes(bytes).map_err(value_error)?;
            Source::Model(Arc::new(model), inarow_base::fingerprint(bytes))
        } else if let Some(nets) = nets {
            Source::Nets(PythonNets::new(nets, &raised)?, fingerprint)
        } else if let Some(mover) = mover {
            Registry::check_name(&text).map_err(exception)?;
            Source::Python(PythonEngine { mover: Arc::new(mover), raised: raised.clone() })
        } else {
            Source::Text
        };
        let rules = rules_of(game)?;
        Ok(Player {
            text,
            options,
            rules,
            source,
            code: Mutex::default(),
            raised,
            analyst: Mutex::default(),
        })
    }

    fn set_code(&self, fingerprint: &str) {
        *locked(&self.code) = Some(format!("code-{fingerprint}"));
    }

    /// Checks its options and files. Returns its name, and all that tells it from another engine.
    fn check(&self, py: Python) -> PyResult<(String, String)> {
        let blueprint = self.prepared(py)?;
        let recipe = format!("{} {}", blueprint.description(), blueprint.fingerprint());
        Ok((blueprint.name().to_owned(), recipe))
    }

    fn net(&self, py: Python) -> PyResult<Net> {
        let blueprint = self.prepared(py)?;
        let no_net = || value_error("only the engine net has a net to ask");
        let net = SearchNet::alone(blueprint.evaluators().ok_or_else(no_net)?);
        Ok(Net::new(net, self.rules, Some(self.raised.clone())))
    }

    fn analyze<'py>(
        &self,
        py: Python<'py>,
        position: &Bound<PyPosition>,
        seed: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        let position = position.try_borrow()?.0.clone();
        let (own, asked) = (self.rules, position.rules());
        let outcome = if asked != own {
            Err(Error::usage(format!("this engine plays {own}, and the position is of {asked}")))
        } else if let Some(result) = position.outcome() {
            Err(Error::usage(format!("the game is over: {result}")))
        } else {
            py.detach(|| self.think(&position, seed))
        };
        let analysis = Raised::or_outcome([&self.raised], outcome)?;
        Ok(pythonize(py, &analysis.to_json(own, usize::MAX))?)
    }
}
