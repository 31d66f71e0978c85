//! `inarow.run` and `inarow.sweep`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use inarow_base::Result;
use inarow_lab::{Backends, Config, Event, Host, Run, Sweep, SweepEvent};
use inarow_zero::train::Backend;
use pyo3::prelude::*;
use pythonize::pythonize;
use serde_json::{Value as Json, json};

use crate::backend::PythonBackend;
use crate::errors::{Raised, exception};
use crate::players::registry;
use crate::task::Task;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    source: String,
    settings: Vec<String>,
    minutes: Option<f64>,
    generations: Option<u64>,
    out: PathBuf,
    call: String,
}

fn host_for(task: &Task) -> Host {
    let mut host = Host::default();
    host.registry = registry(&task.cancel);
    host.cancel = task.cancel.clone();
    host
}

/// Checks a run's settings, and returns its game.
#[pyfunction]
pub fn game_of_run(source: &str, settings: Vec<String>) -> PyResult<String> {
    Ok(Config::load(source, &settings).map_err(exception)?.game.to_string())
}

fn learn(
    task: &Task,
    request: &Request,
    backend: &PythonBackend,
    after_generation: impl Fn() + Sync,
) -> Result<Json> {
    let Request { source, settings, minutes, generations, out, call } = request;
    let config = Config::load(source, settings)?.with_budget(*minutes, *generations)?;
    let mut run = Run::open(&config, call, out, backend, &host_for(task))?;
    run.greetings().into_iter().for_each(|line| task.tell(line));
    run.learn(|event| match event {
        Event::Working(share, stage) => task.show(share, stage.name()),
        Event::Rated(summary) => {
            task.tell(summary.to_string());
            after_generation();
        }
        _ => {}
    })?;
    Ok(
        json!({ "generations": [run.generation(), run.model_generation()], "warnings": run.warnings() }),
    )
}

#[pyfunction]
pub fn run<'py>(
    py: Python<'py>,
    task: &Task,
    request: Request,
    backend: &Bound<PyAny>,
    after_generation: Py<PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let raised = Raised::default();
    let backend = PythonBackend::new(backend, &raised)?;
    // An exception is kept, and ends the run when Python is next called.
    let after_generation = || _ = raised.call(|py| after_generation.call0(py).map(drop));
    let outcome = task.work(py, [&raised], || learn(task, &request, &backend, after_generation))?;
    Ok(pythonize(py, &outcome)?)
}

struct BySetting(HashMap<String, PythonBackend>);

impl Backends for BySetting {
    fn of(&self, setting: &str) -> &dyn Backend {
        &self.0[setting]
    }
}

/// `plan` is the text of a sweep's file, with no grid, and `backends` has each of its settings.
/// Returns the verdict, and all that a terminal would show.
#[pyfunction]
pub fn sweep(
    py: Python,
    task: &Task,
    plan: &str,
    backends: HashMap<String, Bound<PyAny>>,
    out: PathBuf,
) -> PyResult<(String, String)> {
    let raised = Raised::default();
    let open = |(name, backend)| Ok((name, PythonBackend::new(&backend, &raised)?));
    let backends = BySetting(backends.into_iter().map(open).collect::<PyResult<_>>()?);
    let listener = |event: SweepEvent| match event {
        SweepEvent::RunStarts { number, of, setting, seed } => {
            task.tell(format!("run {number} of {of}: {setting}, seed {seed}"))
        }
        SweepEvent::Run(Event::Working(share, stage)) => task.show(share, stage.name()),
        SweepEvent::Rating { games, of } => task.show(games as f64 / of as f64, "rating games"),
        _ => {}
    };
    task.work(py, [&raised], || {
        let sweep = Sweep::parse(plan, Path::new("from Python"), &out, &host_for(task))?;
        let conclusion = sweep.run(&backends, &listener)?;
        Ok((conclusion.verdict.clone(), conclusion.terminal()))
    })
}
