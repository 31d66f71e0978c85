//! Shards as games and as batches.

use std::path::PathBuf;
use std::sync::Mutex;

use inarow_base::Error;
use inarow_base::settings::{Layers, Section};
use inarow_data::store::read;
use inarow_data::{Dataset, Info};
use inarow_game::Rules;
use inarow_zero::replay::{Batch, BatchStream, Encoding, Input, Streaming};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pythonize::pythonize;

use crate::errors::{Raised, exception, locked};
use crate::game_rows::GameRow;

/// The arrays of a batch, in the order of `inarow.Batch`. Python takes over their memory.
pub fn arrays(py: Python<'_>, batch: Batch) -> PyResult<Bound<'_, PyTuple>> {
    let Input::Planes(planes) = batch.input else {
        return Err(exception(Error::failed("a batch for Python holds planes")));
    };
    let (planes, value) =
        py.detach(|| (planes.mapv(f32::from), &batch.wdl.column(0) - &batch.wdl.column(2)));
    let arrays = (
        planes.into_pyarray(py),
        batch.policy.into_pyarray(py),
        value.into_pyarray(py),
        batch.legal.into_pyarray(py),
        batch.wdl.into_pyarray(py),
        batch.final_board.into_pyarray(py),
        batch.plies_left.into_pyarray(py),
        batch.reply.into_pyarray(py),
    );
    arrays.into_pyobject(py)
}

#[pyclass(frozen, module = "inarow._native")]
pub struct Shards {
    paths: Vec<PathBuf>,
    dataset: Dataset,
    rules: Rules,
}

#[pymethods]
impl Shards {
    #[new]
    fn new(py: Python, paths: Vec<PathBuf>) -> PyResult<Shards> {
        let dataset = py.detach(|| Dataset::open(&paths)).map_err(exception)?;
        Ok(Shards { rules: dataset.first_rules().map_err(exception)?, dataset, paths })
    }

    #[getter]
    fn game(&self) -> String {
        self.rules.to_string()
    }

    #[getter]
    fn files(&self) -> Vec<PathBuf> {
        self.dataset.shards().to_vec()
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let raised = Raised::default();
        let cancel = raised.on_signals();
        let info = py.detach(|| Info::of(&Dataset::open(&self.paths)?.cancelled_by(&cancel)));
        Ok(pythonize(py, &Raised::or_outcome([&raised], info)?)?)
    }

    fn games_in<'py>(&self, py: Python<'py>, shard: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        let mut rows = Vec::new();
        let keep = |record| {
            rows.push(GameRow::of(&record));
            Ok(())
        };
        py.detach(|| self.dataset.read_shard(&shard, keep)).map_err(exception)?;
        Ok(pythonize(py, &rows)?)
    }

    fn batches(&self, settings: Vec<String>, part: usize, parts: usize) -> PyResult<BatchReader> {
        let settings = Layers::new(&Streaming::default(), Streaming::check)
            .and_then(|mut layers| read::settings(&mut layers, None, &settings))
            .map_err(exception)?;
        let stream = BatchStream::new(self.rules, self.dataset.shards(), settings, [part, parts]);
        Ok(BatchReader(Mutex::new(stream)))
    }
}

#[pyclass(frozen, module = "inarow._native")]
pub struct BatchReader(Mutex<BatchStream>);

#[pymethods]
impl BatchReader {
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let raised = Raised::default();
        let cancel = raised.on_signals();
        let batch = py.detach(|| locked(&self.0).next_batch(Encoding::Planes, &cancel));
        Raised::or_outcome([&raised], batch)?.map(|batch| arrays(py, batch)).transpose()
    }
}
