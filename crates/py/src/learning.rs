//! `inarow.run` and `inarow.sweep`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use inarow_base::{Error, Result};
use inarow_lab::{Backends, Config, Event, Host, Overview, Run, Summary, Sweep, SweepEvent};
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

#[pyfunction]
pub fn overview(py: Python<'_>, folder: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    Ok(pythonize(py, &py.detach(|| Overview::of(&folder)).map_err(exception)?)?)
}

/// The fields of an `inarow.Generation`.
fn generation(summary: &Summary) -> Json {
    let elo = summary.rating.as_ref().map(|rating| rating.estimate);
    let further = [
        ("seconds", Some(summary.seconds)),
        ("total_games", Some(summary.games as f64)),
        ("policy_error", summary.policy_error),
        ("elo", elo.map(|it| it.elo)),
        ("elo_low", elo.map(|it| it.low)),
        ("elo_high", elo.map(|it| it.high)),
    ];
    let further = further.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let figures = summary.metrics.iter().copied().chain(further);
    json!({
        "number": summary.generation,
        "checkpoint": summary.checkpoint.to_string_lossy(),
        "figures": Json::from_iter(figures.filter(|(_, value)| value.is_finite())),
    })
}

/// `goes_on_after` gets each generation once, and `None` for one that is reported again. Returns
/// the run's warnings.
fn learn(
    task: &Task,
    request: &Request,
    backend: &PythonBackend,
    goes_on_after: impl Fn(Option<Json>) -> bool + Sync,
) -> Result<Vec<String>> {
    let Request { source, settings, minutes, generations, out, call } = request;
    let config = Config::load(source, settings)?.with_budget(*minutes, *generations)?;
    let mut run = Run::open(&config, call, out, backend, &host_for(task))?;
    run.greetings().into_iter().for_each(|line| task.tell(line));
    let next_to_tell = AtomicU64::new(run.generation() + u64::from(run.is_reported()));
    let stop = run.cancel_handle();
    let outcome = run.learn(|event| match event {
        Event::Working(share, stage) => task.show(share, stage.name()),
        Event::Rated(summary) => {
            task.tell(summary.to_string());
            let is_new =
                next_to_tell.fetch_max(summary.generation + 1, Relaxed) <= summary.generation;
            if !goes_on_after(is_new.then(|| generation(summary))) {
                stop.cancel();
            }
        }
        _ => {}
    });
    match outcome {
        Ok(()) | Err(Error::Interrupted) => task.cancel.check().map(|()| run.warnings()),
        Err(error) => Err(error),
    }
}

#[pyfunction]
pub fn run(
    py: Python,
    task: &Task,
    request: Request,
    backend: &Bound<PyAny>,
    goes_on_after: Py<PyAny>,
) -> PyResult<Vec<String>> {
    let raised = Raised::default();
    let backend = PythonBackend::new(backend, &raised)?;
    let goes_on_after = |generation: Option<Json>| {
        let ask =
            |py: Python| goes_on_after.bind(py).call1((pythonize(py, &generation)?,))?.extract();
        raised.call(ask).unwrap_or(false)
    };
    task.work(py, [&raised], || learn(task, &request, &backend, goes_on_after))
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
