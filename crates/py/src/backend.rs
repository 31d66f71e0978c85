//! A trainer and a model source in Python, behind the loop's two seams.

use std::sync::Arc;

use inarow_base::{Error, Result, seed};
use inarow_engines::evaluators_of;
use inarow_game::Rules;
use inarow_net::{Int8Net, Model};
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
use crate::errors::Raised;
use crate::nets::{PythonNets, encoding_of};

/// An `inarow._torch.backend.Backend`.
pub struct PythonBackend {
    backend: Arc<Py<PyAny>>,
    is_gpu: bool,
    plays_in_int8: bool,
    selfplay_batch: usize,
    raised: Raised,
}

impl PythonBackend {
    pub fn new(backend: &Bound<PyAny>, raised: &Raised) -> PyResult<PythonBackend> {
        Ok(PythonBackend {
            is_gpu: backend.getattr("is_gpu")?.extract()?,
            plays_in_int8: backend.getattr("plays_in_int8")?.extract()?,
            selfplay_batch: backend.getattr("selfplay_batch")?.extract()?,
            backend: Arc::new(backend.clone().unbind()),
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
            Ok(Box::new(PythonTrainer {
                description: trainer.getattr("description")?.extract()?,
                encoding: encoding_of(&trainer)?,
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
            plays_in_int8: self.plays_in_int8,
            raised: self.raised.clone(),
        }))
    }

    fn trains_on_gpu(&self) -> bool {
        self.is_gpu
    }

    fn selfplay_batch(&self) -> usize {
        self.selfplay_batch
    }
}

struct PythonTrainer {
    trainer: Py<PyAny>,
    description: String,
    encoding: Encoding,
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
        let refusal: Option<String> = self.raised.call(|py| {
            let bytes = PyBytes::new(py, &state.bytes);
            self.trainer.bind(py).call_method1("restore", (bytes,))?.extract()
        })?;
        refusal.map_or(Ok(()), |cause| Err(Error::Failed(cause)))
    }
}

struct PythonModels {
    backend: Arc<Py<PyAny>>,
    rules: Rules,
    plays_in_int8: bool,
    raised: Raised,
}

impl PythonModels {
    fn nets(&self, checkpoint: &[u8]) -> Result<PythonNets> {
        self.raised.call(|py| {
            let arguments = (PyBytes::new(py, checkpoint),);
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
