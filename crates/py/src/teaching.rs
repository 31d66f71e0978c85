//! `inarow.relabel` and `inarow.train`.

use std::path::PathBuf;

use inarow_base::Result;
use inarow_data::Dataset;
use inarow_data::store::read;
use inarow_zero::{epochs, relabel as relabelling};
use pyo3::prelude::*;

use crate::backend::PythonBackend;
use crate::errors::Raised;
use crate::players::Player;
use crate::task::Task;

#[pyfunction]
pub fn relabel(
    py: Python,
    task: &Task,
    paths: Vec<PathBuf>,
    player: &Player,
    seed: Option<u64>,
    out: PathBuf,
) -> PyResult<()> {
    task.work(py, [&player.raised], || {
        let dataset = Dataset::open(&paths)?.cancelled_by(&task.cancel);
        let job = relabelling::Job::open(&dataset, &player.blueprint(&task.cancel)?, seed, &out)?;
        let count = task.counter(job.shards(), "shards");
        job.run(&task.cancel, || count(1)).map(drop)
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Training {
    paths: Vec<PathBuf>,
    settings: Vec<String>,
    init: Option<PathBuf>,
    out: PathBuf,
}

fn learn(task: &Task, request: &Training, backend: &PythonBackend) -> Result<PathBuf> {
    let Training { paths, settings, init, out } = request;
    let mut layers = epochs::Job::settings(out, init.is_some())?;
    read::settings(&mut layers, None, settings)?;
    let dataset = Dataset::open(paths)?.cancelled_by(&task.cancel);
    let init = epochs::Job::init_named(init.as_deref(), out)?;
    let mut job = epochs::Job::open(&dataset, &layers, init, out, backend, Err)?;
    job.run(&task.cancel, |event| match event {
        epochs::Event::Samples(done, planned) => {
            task.show(done as f64 / planned as f64, "training")
        }
        epochs::Event::Epoch(epoch) => task.tell(epoch.to_string()),
        _ => {}
    })?;
    Ok(epochs::Job::folder_of(out))
}

/// Returns the folder of its metrics.
#[pyfunction]
pub fn train(
    py: Python,
    task: &Task,
    request: Training,
    backend: &Bound<PyAny>,
) -> PyResult<PathBuf> {
    let raised = Raised::default();
    let backend = PythonBackend::new(backend, &raised)?;
    task.work(py, [&raised], || learn(task, &request, &backend))
}
