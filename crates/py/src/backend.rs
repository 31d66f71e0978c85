//! A trainer and a model source in Python, behind the loop's two seams.

use std::sync::Arc;

use inarow_base::settings::Unused;
use inarow_base::{Error, Result, seed};
use inarow_engines::evaluators_of;
use inarow_game::Rules;
use inarow_net::{Architecture, Cost, Int8Net, Model, NetKind};
use inarow_search::{Batching, Evaluators};
use inarow_zero::OwnSearch;
use inarow_zero::replay::{Batch, Form, OwnTargets};
use inarow_zero::train::student::{TEACHER_NOTE, cost_of_teacher, settings_of_student};
use inarow_zero::train::{
    Backend, BatchNet, Losses, ModelSource, Notes, Settings, Start, Trainer, TrainerState,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::{depythonize, pythonize};
use rand::RngCore;
use serde_json::json;

use crate::datasets::arrays;
use crate::errors::Raised;
use crate::nets::{PythonNets, encoding_of};
use crate::own_search;
use crate::own_targets::PythonTargets;

/// An `inarow._torch.backend.Backend`.
pub struct PythonBackend {
    backend: Arc<Py<PyAny>>,
    facts: Facts,
    search: Option<OwnSearch>,
    targets: Option<Arc<dyn OwnTargets>>,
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
        let search: Option<Py<PyAny>> = backend.getattr("search")?.extract()?;
        let targets: Option<Py<PyAny>> = backend.getattr("targets")?.extract()?;
        Ok(PythonBackend {
            backend: Arc::new(backend.clone().unbind()),
            facts,
            search: search.map(|search| own_search::of_a_run(search, raised)),
            targets: targets
                .map(|targets| Arc::new(PythonTargets { targets, raised: raised.clone() }) as _),
            raised: raised.clone(),
        })
    }
}

impl Backend for PythonBackend {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>> {
        let settings = json!({
            "seed": start.seed,
            "net": start.net,
            "train": start.settings,
            "student": settings_of_student(start.settings),
            "teacher_share": start.teacher_share,
        });
        let mut trainer = self.raised.call(|py| {
            let [init, teacher] = [start.init, start.teacher]
                .map(|model| model.map(|model| PyBytes::new(py, &model.to_bytes())));
            let arguments = (pythonize(py, &settings)?, init, teacher);
            let trainer = self.backend.bind(py).call_method1("trainer", arguments)?;
            let mut form = Form::new(encoding_of(&trainer)?, 1);
            form.with_lines = trainer.getattr("reads_lines")?.extract()?;
            Ok(PythonTrainer {
                trainer: trainer.unbind(),
                form,
                description: String::new(),
                shapes: Vec::new(),
                multiply_adds: self.facts.multiply_adds,
                rules: start.rules,
                settings: start.settings.clone(),
                seed: start.seed,
                steps: 0,
                raised: self.raised.clone(),
            })
        })?;
        trainer.look_at_the_nets()?;
        Ok(Box::new(trainer))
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
        let is_line_net = if net.is_some() {
            self.facts.is_line_net
        } else {
            start.init.map_or(start.net, Model::architecture).kind == NetKind::Lines
        };
        let of_our_net = ["net", "init", "init_teacher", "train.auxiliary_weight"];
        let of_growth = ["grow.blocks", "grow.channels"];
        let of_line_nets = ["train.revive_steps", "train.auxiliary_weight"];
        let of_muon = ["train.optimizer", "train.muon_rate"];
        let of_adamw = ["train.learning_rate", "train.weight_decay"];
        [
            Unused::unless(net.is_none(), &of_our_net, "the net is your own"),
            Unused::unless(net.is_none(), &of_growth, "the net is your own"),
            Unused::unless(optimizer.is_none(), &of_growth, "the optimizer is your own"),
            Unused::unless(loss.is_none(), &["train.value_weight"], "the loss is your own"),
            Unused::unless(
                optimizer.is_none(),
                &[of_muon, of_adamw].concat(),
                "the optimizer is your own",
            ),
            Unused::unless(*has_hidden_layers, &of_muon, "no layer is wide enough for Muon"),
            Unused::unless(is_line_net, &of_line_nets, "it needs a line net"),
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

    fn own_search(&self) -> Option<OwnSearch> {
        self.search.clone()
    }

    fn own_targets(&self) -> Option<Arc<dyn OwnTargets>> {
        self.targets.clone()
    }
}

struct PythonTrainer {
    trainer: Py<PyAny>,
    form: Form,
    description: String,
    /// Those of the net and of any student, if they are ours.
    shapes: Vec<Architecture>,
    multiply_adds: Option<u64>,
    rules: Rules,
    settings: Settings,
    seed: u64,
    steps: u64,
    raised: Raised,
}

impl PythonTrainer {
    fn look_at_the_nets(&mut self) -> Result<()> {
        (self.description, self.shapes) = self.raised.call(|py| {
            let trainer = self.trainer.bind(py);
            let shapes = depythonize(&trainer.call_method0("shapes")?)?;
            Ok((trainer.call_method0("describe")?.extract()?, shapes))
        })?;
        Ok(())
    }
}

impl Trainer for PythonTrainer {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn form(&self) -> Form {
        self.form
    }

    fn cost(&self) -> Option<Cost> {
        let of_ours = self.shapes.iter().map(|net| net.cost(self.rules)).reduce(|sum, it| sum + it);
        of_ours.or(self.multiply_adds.map(Cost::fixed))
    }

    fn grow(&mut self, net: Architecture) -> Result<()> {
        self.raised.call(|py| {
            let arguments = (net.blocks, net.channels, self.steps);
            self.trainer.call_method1(py, "grow", arguments).map(drop)
        })?;
        self.look_at_the_nets()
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
        let mut notes = notes.clone();
        if let [teacher, _] = self.shapes[..] {
            notes.insert(TEACHER_NOTE.to_owned(), json!(teacher).to_string());
        }
        self.raised.call(|py| self.trainer.bind(py).call_method1("checkpoint", (notes,))?.extract())
    }

    fn teacher(&self, notes: &Notes) -> Result<Option<Vec<u8>>> {
        self.raised.call(|py| self.trainer.bind(py).call_method1("teacher", (notes,))?.extract())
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
        let Some(change) = change else { return self.look_at_the_nets() };
        Err(Error::failed(format!(
            "this run began with other code: {change}. Give the same, or another folder"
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

    fn cost_of_teacher(&self, checkpoint: &[u8]) -> Result<Cost> {
        let model = self.plays_in_int8.then(|| Model::from_bytes(checkpoint)).transpose();
        Ok(model.map_err(Error::failed)?.as_ref().map(cost_of_teacher).unwrap_or_default())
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
