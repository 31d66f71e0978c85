//! The outputs of a net that a user wrote: a policy, a value, and perhaps more.

use inarow_base::{Error, Result};
use inarow_zero::replay::Input;
use inarow_zero::train::Answers;
use ndarray::{Array2, ArrayView2};
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::tensors::{floats, planes};
use crate::threads::use_one_thread;

/// The policy and the value, checked for `rows` positions of `cells` cells.
pub(crate) fn policy_and_value(
    outputs: &[Tensor],
    rows: usize,
    cells: usize,
) -> Result<[&Tensor; 2]> {
    let [policy, value, ..] = outputs else {
        return Err(Error::failed("forward must return at least two tensors: policy and value"));
    };
    let wrong = |name: &str, tensor: &Tensor, wanted: String| {
        let shape = tensor.size();
        Error::failed(format!(
            "the {name} has shape {shape:?}, and needs {wanted} for each of {rows} positions"
        ))
    };
    if policy.numel() != rows * cells {
        Err(wrong("policy", policy, format!("{cells} logits")))
    } else if ![rows, 3 * rows].contains(&value.numel()) {
        Err(wrong("value", value, "1 or 3 entries".to_owned()))
    } else {
        Ok([policy, value])
    }
}

/// The answers for the first `positions` of `rows`.
pub(crate) fn answers(
    outputs: &[Tensor],
    positions: usize,
    rows: usize,
    cells: usize,
) -> Result<Answers> {
    let [mut logits, value] = policy_and_value(outputs, rows, cells)?.map(floats);
    logits.truncate(positions * cells);
    let logits = Array2::from_shape_vec((positions, cells), logits).map_err(Error::failed)?;
    let values =
        ArrayView2::from_shape((positions, value.len() / rows), &value).map_err(Error::failed)?;
    Ok(Answers::from_outputs(logits, values))
}

/// What `forward` answers to the planes of `input`.
pub(crate) fn answers_to(
    input: &Input,
    device: Device,
    forward: impl FnOnce(Tensor) -> Result<Vec<Tensor>>,
) -> Result<Answers> {
    use_one_thread();
    let array = input.planes().ok_or_else(|| Error::failed("this net reads planes"))?;
    let (rows, _, height, width) = array.dim();
    let outputs = tch::no_grad(|| forward(planes(array, 0, Kind::Float, device)))?;
    answers(&outputs, rows, rows, height * width)
}
