//! What `inarow.nn` needs: model files, a line net's lines, and files of any tensors.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use inarow_data::store::{files, read};
use inarow_engines::model_named;
use inarow_game::{Rules, WinRule};
use inarow_net::design::Layer;
use inarow_net::{Architecture, Model};
use inarow_zero::replay::{Incidence, LineInput, Sets};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray4, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyTuple};
use pythonize::{depythonize, pythonize};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;

use crate::errors::{exception, value_error};
use crate::position::rules_of;

const LARGEST_FILE_MB: u64 = 2048;

#[pyfunction]
pub fn read_file(py: Python, path: PathBuf) -> PyResult<Vec<u8>> {
    py.detach(|| read::bytes(&path, LARGEST_FILE_MB)).map_err(exception)
}

/// Replaces a file in one step.
#[pyfunction]
pub fn publish(py: Python, path: PathBuf, content: &[u8]) -> PyResult<()> {
    py.detach(|| files::publish(&path, content)).map_err(exception)
}

#[pyfunction]
pub fn fingerprint(content: &[u8]) -> String {
    inarow_base::fingerprint(content)
}

type FlatTensors<'py> = HashMap<String, Bound<'py, PyArray1<f32>>>;

/// What a model says of itself, and its tensors. `source` is its bytes, a path, or a game's name.
#[pyfunction]
pub fn read_model<'py>(
    py: Python<'py>,
    source: &Bound<PyAny>,
) -> PyResult<(Bound<'py, PyAny>, FlatTensors<'py>)> {
    let model = match source.cast::<PyBytes>() {
        Ok(bytes) => Model::from_bytes(bytes.as_bytes()).map_err(value_error)?,
        Err(_) => model_named(&source.extract::<PathBuf>()?).map_err(exception)?.0,
    };
    let net = model.architecture();
    let about = json!({ "game": model.rules(), "net": net, "notes": model.notes() });
    let tensors = net.tensors().into_iter().map(|spec| {
        let values = PyArray1::from_slice(py, model.tensor(&spec.name));
        (spec.name, values)
    });
    Ok((pythonize(py, &about)?, tensors.collect()))
}

#[pyfunction]
pub fn model_bytes(
    game: &str,
    architecture: &Bound<PyAny>,
    tensors: HashMap<String, PyReadonlyArray1<f32>>,
    notes: BTreeMap<String, String>,
) -> PyResult<Vec<u8>> {
    let architecture: Architecture = depythonize(architecture).map_err(value_error)?;
    let model = Model::from_tensors(rules_of(game)?, architecture, |spec| {
        Ok(tensors.get(&spec.name).ok_or("is missing")?.as_array().to_vec())
    });
    let mut model = model.map_err(value_error)?;
    notes.iter().for_each(|(key, text)| model.set_note(key, text));
    Ok(model.to_bytes())
}

/// The steps and heads of a net with this `net` section, and the rules of revival.
#[pyfunction]
pub fn describe_net<'py>(architecture: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let net: Architecture = depythonize(architecture).map_err(value_error)?;
    let mut design = json!(net.design());
    design["auxiliary_heads"] = json!(net.auxiliary_heads());
    design["idle_share"] = json!(Layer::IDLE_SHARE);
    design["fresh_bias"] = json!(Layer::FRESH_BIAS);
    Ok(pythonize(architecture.py(), &design)?)
}

/// The cells in focus and their lines. `marks` has three planes for each position: the mover's
/// stones, the opponent's, and the focus.
#[pyfunction]
pub fn lines_of<'py>(
    py: Python<'py>,
    k: usize,
    gravity: bool,
    marks: PyReadonlyArray4<bool>,
) -> PyResult<Bound<'py, PyTuple>> {
    let [height, width] = [marks.shape()[2], marks.shape()[3]];
    let rules = Rules::new(width, height, k, gravity, WinRule::Freestyle).map_err(exception)?;
    let marks = marks.as_slice()?;
    lines_for_python(py, &py.detach(|| LineInput::of_marks(rules, marks)))
}

/// The lines of each kind, the lengths of 13 lists of indices, and those lists as one array, which
/// goes to a device in one copy. `inarow.nn._lines.SparseLines` takes them apart.
pub fn lines_for_python<'py>(py: Python<'py>, lines: &LineInput) -> PyResult<Bound<'py, PyTuple>> {
    let places: Vec<_> = lines.places.iter().map(|&place| place as i32).collect();
    let mut lists = vec![&places[..]];
    for Incidence { cells_of_sets, sets_of_cells } in
        [&lines.senders, &lines.receivers, &lines.boards]
    {
        for Sets { members, bounds } in [cells_of_sets, sets_of_cells] {
            lists.extend([&members[..], &bounds[..]]);
        }
    }
    let lengths: Vec<_> = lists.iter().map(|list| list.len()).collect();
    (lines.lines_of_kinds, lengths, lists.concat().into_pyarray(py)).into_pyobject(py)
}

/// A `.pt` file whose code names this `device` in place of any other.
#[pyfunction]
pub fn script_for_device(content: &[u8], device: &str) -> PyResult<Vec<u8>> {
    inarow_zero::train::torchscript::for_device(content, device).map_err(value_error)
}

/// A name, a type as safetensors spells it, a shape, and the bytes.
type Packed<Bytes> = (String, String, Vec<usize>, Bytes);

/// A safetensors file of `tensors`, with `about` as its metadata.
#[pyfunction]
pub fn pack(about: String, tensors: Vec<Packed<PyReadonlyArray1<u8>>>) -> PyResult<Vec<u8>> {
    let mut views = Vec::new();
    for (name, kind, shape, bytes) in &tensors {
        let kind: Dtype = serde_json::from_value(json!(kind)).map_err(value_error)?;
        let view = TensorView::new(kind, shape.clone(), bytes.as_slice()?);
        views.push((name, view.map_err(value_error)?));
    }
    let metadata = HashMap::from([(Model::MODULE_KEY.to_owned(), about)]);
    safetensors::serialize(views, Some(metadata)).map_err(value_error)
}

#[pyfunction]
pub fn unpack<'py>(
    py: Python<'py>,
    content: &[u8],
) -> PyResult<(String, Vec<Packed<Bound<'py, PyByteArray>>>)> {
    let damaged = |cause| value_error(format!("not a whole safetensors file ({cause})"));
    let (_, header) = SafeTensors::read_metadata(content).map_err(damaged)?;
    let about = header.metadata().as_ref().and_then(|entries| entries.get(Model::MODULE_KEY));
    let about = about.ok_or_else(|| value_error("not a checkpoint of a module of your own"))?;
    let file = SafeTensors::deserialize(content).map_err(damaged)?;
    let tensors = file.iter().map(|(name, view)| {
        let bytes = PyByteArray::new(py, view.data());
        (name.to_owned(), view.dtype().to_string(), view.shape().to_vec(), bytes)
    });
    Ok((about.clone(), tensors.collect()))
}
