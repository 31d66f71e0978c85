//! Shards as games and as batches.

use std::path::PathBuf;
use std::sync::Mutex;

use inarow_base::Error;
use inarow_base::settings::{Layers, Section};
use inarow_data::store::read;
use inarow_data::{Dataset, Info};
use inarow_game::Rules;
use inarow_zero::replay::{Auxiliary, Batch, BatchStream, Encoding, Input, Streaming};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::errors::{Raised, exception, locked};
use crate::game_rows::GameRow;
use crate::model_files::lines_for_python;

/// The arrays of a batch by name, with its planes as bytes. Python takes over their memory.
pub fn arrays(py: Python<'_>, batch: Batch) -> PyResult<Bound<'_, PyDict>> {
    let Input::Planes(planes) = batch.input else {
        return Err(exception(Error::failed("a batch for Python holds planes")));
    };
    let arrays = PyDict::new(py);
    arrays.set_item("planes", planes.into_pyarray(py))?;
    arrays.set_item("policy", batch.policy.into_pyarray(py))?;
    arrays.set_item("value", (&batch.wdl.column(0) - &batch.wdl.column(2)).into_pyarray(py))?;
    arrays.set_item("legal", batch.legal.into_pyarray(py))?;
    arrays.set_item("wdl", batch.wdl.into_pyarray(py))?;
    arrays.set_item("final_board", batch.final_board.into_pyarray(py))?;
    arrays.set_item("plies_left", batch.plies_left.into_pyarray(py))?;
    arrays.set_item("reply", batch.reply.into_pyarray(py))?;
    arrays.set_item("result", batch.result.into_pyarray(py))?;
    arrays.set_item("search_value", batch.search_value.into_pyarray(py))?;
    arrays.set_item("game", batch.game.into_pyarray(py))?;
    arrays.set_item("ply", batch.ply.into_pyarray(py))?;

    // The rest are for a trainer.
    if let Some(lines) = batch.lines {
        arrays.set_item("lines", lines_for_python(py, &lines)?)?;
        let of_head = |Auxiliary { head, chances, columns }| {
            let columns: Vec<_> = columns.iter().map(|it| [it.weight, it.usual_logit]).collect();
            (head, chances.into_pyarray(py), columns)
        };
        arrays.set_item("auxiliary", Vec::from_iter(batch.auxiliary.into_iter().map(of_head)))?;
    }
    if let Some((numbers, sources)) = batch.own {
        arrays.set_item("own", (numbers.into_pyarray(py), sources.into_pyarray(py)))?;
    }
    Ok(arrays)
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

    fn batches(
        &self,
        settings: Vec<String>,
        part: [usize; 2],
        rank: [usize; 2],
    ) -> PyResult<BatchReader> {
        let settings = Layers::new(&Streaming::default(), Streaming::check)
            .and_then(|mut layers| read::settings(&mut layers, None, &settings))
            .map_err(exception)?;
        let stream =
            BatchStream::new(self.rules, self.dataset.shards(), settings, part).for_rank(rank);
        Ok(BatchReader(Mutex::new(stream)))
    }
}

#[pyclass(frozen, module = "inarow._native")]
pub struct BatchReader(Mutex<BatchStream>);

#[pymethods]
impl BatchReader {
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let raised = Raised::default();
        let cancel = raised.on_signals();
        let batch = py.detach(|| locked(&self.0).next_batch(Encoding::Planes, &cancel));
        Raised::or_outcome([&raised], batch)?.map(|batch| arrays(py, batch)).transpose()
    }
}
