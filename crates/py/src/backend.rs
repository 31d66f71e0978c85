//! A trainer and a model source in Python, behind the loop's two seams.

use std::sync::Arc;

use inarow_base::settings::Unused;
use inarow_base::{Error, Result, seed};
use inarow_engines::evaluators_of;
use inarow_game::Rules;
use inarow_net::{Cost, Int8Net, Model, NetKind};
use inarow_search::{Batching, Evaluators};
use inarow_zero::replay::{Batch, Encoding, Form};
use inarow_zero::train::{
    Backend, BatchNet, Losses, ModelSource, Notes, Settings, Start, Trainer, TrainerState,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use rand::RngCore;
use serde_json::json;

use crate::datasets::arrays;
use crate::errors::{Raised, value_error};
use crate::nets::{PythonNets, encoding_of};

/// An `inarow._torch.backend.Backend`.
pub struct PythonBackend {
    backend: Arc<Py<PyAny>>,
    facts: Facts,
    raised: Raised,
}

/// Its attributes of these names.
#[derive(FromPyObject)]
struct Facts {
    net: Option<Py<PyAny>>,
    loss: Option<Py<PyAny>>,
    optimizer: Option<Py<PyAny>>,
    is_line_net: bool,
    has_hidden_layers: bool,
    is_gpu: bool,
    plays_in_int8: bool,
    selfplay_batch: usize,
    /// Of an evaluation by a net that is not one of ours, if they can be counted.
    multiply_adds: Option<u64>,
}

impl PythonBackend {
    pub fn new(backend: &Bound<PyAny>, raised: &Raised) -> PyResult<PythonBackend> {
        let facts = backend.extract()?;
        Ok(PythonBackend {
            backend: Arc::new(backend.clone().unbind()),
            facts,
            raised: raised.clone(),
        })
    }
}

impl Backend for PythonBackend {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>> {
        let settings = json!({ "seed": start.seed, "net": start.net, "train": start.settings });
        self.raised.call(|py| {
            let init = start.init.map(|model| PyBytes::new(py, &model.to_bytes()));
            let arguments = (pythonize(py, &settings)?, init);
            let trainer = self.backend.bind(py).call_method1("trainer", arguments)?;
            let cost = match self.facts.plays_in_int8 {
                true => {
                    let model: Vec<u8> =
                        trainer.call_method1("checkpoint", (Notes::new(),))?.extract()?;
                    Some(
                        Model::from_bytes(&model)
                            .map_err(value_error)?
                            .architecture()
                            .cost(start.rules),
                    )
                }
                false => self.facts.multiply_adds.map(Cost::fixed),
            };
            Ok(Box::new(PythonTrainer {
                description: trainer.getattr("description")?.extract()?,
                encoding: encoding_of(&trainer)?,
                cost,
                trainer: trainer.unbind(),
                settings: start.settings.clone(),
                seed: start.seed,
                steps: 0,
                raised: self.raised.clone(),
            }) as _)
        })
    }

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>> {
        Ok(Arc::new(PythonModels {
            backend: self.backend.clone(),
            rules: start.rules,
            seed: start.seed,
            plays_in_int8: self.facts.plays_in_int8,
            multiply_adds: self.facts.multiply_adds,
            raised: self.raised.clone(),
        }))
    }

    fn unused_settings(&self, start: &Start) -> Vec<Unused> {
        let Facts { net, loss, optimizer, has_hidden_layers, is_gpu, .. } = &self.facts;
        let is_line_net =
            if net.is_some() { self.facts.is_line_net } else { start.net.kind == NetKind::Lines };
        let of_muon = ["train.optimizer", "train.muon_rate"];
        let of_adamw = ["train.learning_rate", "train.weight_decay"];
        [
            Unused::all(
                &["train.auxiliary_weight"],
                "from Python, further targets go into a loss of your own",
            ),
            Unused::all(&["grow.blocks", "grow.channels"], "a net from Python does not grow"),
            Unused::all(&["init_teacher"], "a net from Python has no teacher"),
            Unused::unless(net.is_none(), &["net", "init"], "the net is your own"),
            Unused::unless(loss.is_none(), &["train.value_weight"], "the loss is your own"),
            Unused::unless(
                optimizer.is_none(),
                &[of_muon, of_adamw].concat(),
                "the optimizer is your own",
            ),
            Unused::unless(*has_hidden_layers, &of_muon, "no layer is wide enough for Muon"),
            Unused::unless(is_line_net, &["train.revive_steps"], "it needs a line net"),
            Unused::unless(!is_gpu, &["train.threads"], "the net is not trained on the CPU"),
        ]
        .concat()
    }

    fn trains_on_gpu(&self) -> bool {
        self.facts.is_gpu
    }

    fn selfplay_batch(&self) -> usize {
        self.facts.selfplay_batch
    }
}

struct PythonTrainer {
    trainer: Py<PyAny>,
    description: String,
    encoding: Encoding,
    cost: Option<Cost>,
    settings: Settings,
    seed: u64,
    steps: u64,
    raised: Raised,
}

impl Trainer for PythonTrainer {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn form(&self) -> Form {
        Form::new(self.encoding, 1)
    }

    fn cost(&self) -> Option<Cost> {
        self.cost
    }

    fn step(&mut self, parts: &[Batch], rate_factor: f64) -> Result<()> {
        let [batch] = parts else { return Err(Error::failed("a step takes one batch")) };
        let batch = batch.clone();
        self.steps += 1;
        let factor = self.settings.factor_at_step(self.steps, rate_factor);
        let share_in_average = self.settings.share_in_average(self.steps);
        let seed = seed::stream("python step", &[self.seed, self.steps]).next_u64();
        self.raised.call(|py| {
            let arguments = (arrays(py, batch)?, self.steps, seed, factor, share_in_average);
            self.trainer.call_method1(py, "step", arguments).map(drop)
        })
    }

    fn take_losses(&mut self) -> Result<Losses> {
        let (samples, policy, value, agreements, own): (_, _, _, _, Option<f64>) =
            self.raised.call(|py| self.trainer.bind(py).call_method0("take_losses")?.extract())?;
        let losses = Losses::from_sums(samples, policy, value, agreements);
        Ok(own.map_or(losses, |sum| losses.with_own(sum)))
    }

    fn held_out_losses(&mut self, parts: &[Batch]) -> Result<Losses> {
        let mut losses = Losses::default();
        for batch in parts {
            let [policy, value, agreements] = self.raised.call(|py| {
                let arguments = (arrays(py, batch.clone())?,);
                self.trainer.bind(py).call_method1("held_out_losses", arguments)?.extract()
            })?;
            losses += Losses::from_sums(batch.len() as u64, policy, value, agreements);
        }
        Ok(losses)
    }

    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>> {
        self.raised.call(|py| self.trainer.bind(py).call_method1("checkpoint", (notes,))?.extract())
    }

    fn save(&self) -> Result<TrainerState> {
        let mut state = TrainerState::new(self.steps, Vec::new());
        state.bytes =
            self.raised.call(|py| self.trainer.bind(py).call_method0("save")?.extract())?;
        Ok(state)
    }

    fn restore(&mut self, state: &TrainerState) -> Result<()> {
        if state.bytes.is_empty() {
            return Err(Error::failed(
                "this run was not begun from Python, so go on with what began it. To start a new run from its model, use the setting init",
            ));
        }
        self.steps = state.steps;
        let change: Option<String> = self.raised.call(|py| {
            let bytes = PyBytes::new(py, &state.bytes);
            self.trainer.bind(py).call_method1("restore", (bytes, state.steps))?.extract()
        })?;
        let Some(change) = change else { return Ok(()) };
        Err(Error::failed(format!(
            "this run began with another net, loss or optimiser: {change}. Give the same ones, or another folder"
        )))
    }
}

struct PythonModels {
    backend: Arc<Py<PyAny>>,
    rules: Rules,
    seed: u64,
    plays_in_int8: bool,
    multiply_adds: Option<u64>,
    raised: Raised,
}

impl PythonModels {
    fn nets(&self, checkpoint: &[u8]) -> Result<PythonNets> {
        self.raised.call(|py| {
            let arguments = (PyBytes::new(py, checkpoint), self.seed);
            let source = self.backend.bind(py).call_method1("evaluators", arguments)?;
            PythonNets::new(&source, &self.raised)
        })
    }
}

impl ModelSource for PythonModels {
    fn evaluators(&self, checkpoint: &[u8]) -> Result<Evaluators> {
        if !self.plays_in_int8 {
            return Ok(self.nets(checkpoint)?.one_at_a_time());
        }
        let model = Model::from_bytes(checkpoint).map_err(Error::failed)?;
        Ok(evaluators_of(Int8Net::new(&model)))
    }

    fn cost(&self, checkpoint: &[u8]) -> Result<Option<Cost>> {
        if !self.plays_in_int8 {
            return Ok(self.multiply_adds.map(Cost::fixed));
        }
        let model = Model::from_bytes(checkpoint).map_err(Error::failed)?;
        Ok(Some(model.architecture().cost(self.rules)))
    }

    fn batching(&self, checkpoint: &[u8]) -> Result<Option<Batching>> {
        (!self.plays_in_int8).then(|| self.nets(checkpoint)?.for_matches(self.rules)).transpose()
    }

    fn batch_nets(
        &self,
        checkpoint: &[u8],
        batch: usize,
        threads: usize,
    ) -> Result<Vec<Box<dyn BatchNet>>> {
        Ok(self.nets(checkpoint)?.for_selfplay(batch, threads))
    }
}
