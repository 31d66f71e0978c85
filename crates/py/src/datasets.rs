//! Shards as games and as batches.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use inarow_base::settings::{Layers, Section};
use inarow_base::{Error, Result};
use inarow_data::store::read;
use inarow_data::{Dataset, GameRecord, Info, Search, ShardReader};
use inarow_game::Rules;
use inarow_zero::replay::{Batch, BatchStream, Encoding, Input, Streaming};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pythonize::pythonize;
use serde_json::{Value as Json, json};

use crate::errors::{Raised, exception, locked};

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

fn row_of(record: &GameRecord) -> Json {
    let rules = record.rules;
    let policy = |search: &Search| -> BTreeMap<String, f32> {
        search.policy.iter().map(|&(cell, chance)| (rules.move_name(cell), chance)).collect()
    };
    json!({
        "number": record.number,
        "moves": rules.notation(&record.moves),
        "length": record.moves.len(),
        "start": record.moves.len() - record.searches.len(),
        "result": record.outcome,
        "reason": record.reason,
        "engine": record.engine,
        "evaluations": record.evaluations,
        "search_values": record.searches.iter().map(|search| search.value).collect::<Vec<_>>(),
        "search_policies": record.searches.iter().map(policy).collect::<Vec<_>>(),
    })
}

#[pyclass(frozen, module = "inarow._native")]
pub struct Shards {
    paths: Vec<PathBuf>,
    dataset: Dataset,
    rules: Rules,
}

fn rules_in(dataset: &Dataset) -> Result<Rules> {
    for shard in dataset.shards() {
        if let Some(record) = ShardReader::open(shard)?.next() {
            return Ok(record?.rules);
        }
    }
    Err(Error::usage("the dataset holds no games"))
}

#[pymethods]
impl Shards {
    #[new]
    fn new(py: Python, paths: Vec<PathBuf>) -> PyResult<Shards> {
        let dataset = py.detach(|| Dataset::open(&paths)).map_err(exception)?;
        Ok(Shards { rules: rules_in(&dataset).map_err(exception)?, dataset, paths })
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
            rows.push(row_of(&record));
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
