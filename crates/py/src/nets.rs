//! A Python function as the net under our search.

use std::sync::Arc;

use inarow_base::Result;
use inarow_game::Rules;
use inarow_search::{Batching, Evaluators};
use inarow_zero::replay::{Encoding, Input};
use inarow_zero::train::{Answers, BatchNet, OneAtATime, SharedNets, SteadyRows};
use numpy::{PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::errors::Raised;
use crate::model_files::lines_for_python;

/// Every game of a match has a thread, so there cannot be as many as in self-play.
const MATCH_BATCH: usize = 32;

pub fn encoding_of(object: &Bound<PyAny>) -> PyResult<Encoding> {
    let is_channels_last = object.getattr("channels_last")?.extract()?;
    Ok(if is_channels_last { Encoding::PlanesChannelsLast } else { Encoding::Planes })
}

/// An `inarow._evaluators.Evaluators`.
#[derive(Clone)]
pub struct PythonNets {
    source: Arc<Py<PyAny>>,
    encoding: Encoding,
    /// How many can work side by side.
    most: usize,
    /// Only a PyTorch module says. Its batches are filled up to sizes that round alike.
    is_on_gpu: Option<bool>,
    raised: Raised,
}

impl PythonNets {
    pub fn new(source: &Bound<PyAny>, raised: &Raised) -> PyResult<PythonNets> {
        let reads_rows = source.getattr_opt("reads_rows")?.map_or(Ok(false), |it| it.extract())?;
        Ok(PythonNets {
            encoding: if reads_rows { Encoding::Lines } else { encoding_of(source)? },
            most: source.getattr("most")?.extract()?,
            is_on_gpu: source.getattr_opt("is_on_gpu")?.map(|it| it.extract()).transpose()?,
            source: Arc::new(source.clone().unbind()),
            raised: raised.clone(),
        })
    }

    fn net(&self, batch: usize) -> PythonNet {
        PythonNet { nets: self.clone(), batch, function: None }
    }

    pub fn one_at_a_time(&self) -> Evaluators {
        let nets = self.clone();
        Arc::new(move || Box::new(OneAtATime(nets.net(1))))
    }

    pub fn for_selfplay(&self, batch: usize, threads: usize) -> Vec<Box<dyn BatchNet>> {
        let make = |_| match self.is_on_gpu {
            Some(is_on_gpu) if self.encoding != Encoding::Lines => {
                Box::new(SteadyRows::new(self.net(batch), batch, is_on_gpu)) as _
            }
            _ => Box::new(self.net(batch)) as _,
        };
        (0..threads.clamp(1, self.most)).map(make).collect()
    }

    pub fn for_matches(&self, rules: Rules) -> Result<Batching> {
        let nets = self.for_selfplay(MATCH_BATCH, rayon::current_num_threads());
        SharedNets::batching(rules, nets, MATCH_BATCH)
    }
}

struct PythonNet {
    nets: PythonNets,
    batch: usize,
    /// Made at its first use, as many nets are never asked.
    function: Option<Py<PyAny>>,
}

fn for_python<'py>(
    py: Python<'py>,
    input: &Input,
    encoding: Encoding,
) -> PyResult<Bound<'py, PyAny>> {
    if let Input::Lines(lines) = input {
        let rows = (input.positions(), lines.planes.to_pyarray(py), lines_for_python(py, lines)?);
        return Ok(rows.into_pyobject(py)?.into_any());
    }
    let planes = input.planes().expect("every other input is planes");
    // With the channels last, the axes go over in the order of the memory.
    let in_memory = match encoding {
        Encoding::PlanesChannelsLast => planes.permuted_axes([0, 2, 3, 1]),
        _ => planes,
    };
    Ok(in_memory.to_pyarray(py).into_any())
}

impl BatchNet for PythonNet {
    fn encoding(&self) -> Encoding {
        self.nets.encoding
    }

    fn forward(&mut self, input: &Input) -> Result<Answers> {
        let PythonNet { nets, batch, function } = self;
        nets.raised.call(|py| {
            let function = match function {
                Some(function) => function,
                None => function.insert(nets.source.call_method1(py, "open", (*batch,))?),
            };
            let returned = function.bind(py).call1((for_python(py, input, nets.encoding)?,))?;
            let (logits, values): (PyReadonlyArray2<f32>, PyReadonlyArray2<f32>) =
                returned.extract()?;
            Ok(Answers::from_outputs(logits.as_array().to_owned(), values.as_array()))
        })
    }
}
