//! Flat tensors for a layout: its factors, its first numbers, and those of a model.
//!
//! The optimiser trains numbers, and a model's weights are those numbers times their factors.

use inarow_base::seed;
use inarow_game::Rules;
use inarow_net::design::Layer;
use inarow_net::{Model, ModelError};
use rand::Rng;
use tch::Tensor;

use crate::layout::{Dense, Layout};
use crate::tensors::floats;

/// Zeros, but for what `fill` writes into each layer.
fn filled(layout: &Layout, fill: impl Fn(&Layer, &mut Dense)) -> Tensor {
    let flat = Tensor::zeros([layout.size], tch::kind::FLOAT_CPU);
    for layer in layout.design.layers() {
        fill(layer, &mut layout.dense(&flat, &layer.name));
    }
    flat
}

/// Gives all the weights that read one input that input's value.
fn fill_by_input(weight: &Tensor, values: &[f32]) {
    weight.transpose(1, -1).copy_(&Tensor::from_slice(values));
}

pub(crate) fn factors(layout: &Layout) -> Tensor {
    filled(layout, |layer, dense| {
        fill_by_input(&dense.weight, &layer.factors);
        let _ = dense.bias.fill_(1.0);
    })
}

/// He's initialisation, times each layer's gains.
pub(crate) fn random(layout: &Layout, seed: u64) -> Tensor {
    let bounds = filled(layout, |layer, dense| {
        let fan_in: usize = layer.shape[1..].iter().product();
        let bound = |gain| gain * (6.0 / fan_in as f32).sqrt();
        fill_by_input(&dense.weight, &layer.gains.iter().map(bound).collect::<Vec<f32>>());
    });
    let mut rng = seed::stream("weights", &[seed]);
    let mut numbers = floats(&bounds);
    for bound in numbers.iter_mut().filter(|bound| **bound > 0.0) {
        *bound *= rng.random_range(-1.0..1.0);
    }
    let biases = filled(layout, |layer, dense| dense.bias += f64::from(layer.first_bias));
    Tensor::from_slice(&numbers) + biases
}

/// The weights of `model`. A layer that only a trainer has gets zeros.
pub(crate) fn of_model(layout: &Layout, model: &Model) -> Tensor {
    filled(layout, |layer, dense| {
        for (part, tensor) in [("weight", &mut dense.weight), ("bias", &mut dense.bias)] {
            let values = model.tensor(&format!("{}.{part}", layer.name));
            if !values.is_empty() {
                tensor.copy_(&Tensor::from_slice(values).view_as(tensor));
            }
        }
    })
}

/// The numbers that give `weights`. A weight whose factor is 0 is lost.
pub(crate) fn to_numbers(layout: &Layout, weights: &Tensor) -> Tensor {
    let factors = factors(layout);
    (weights / &factors).masked_fill(&factors.eq(0.0), 0.0)
}

pub(crate) fn to_model(
    layout: &Layout,
    weights: &Tensor,
    rules: Rules,
) -> Result<Model, ModelError> {
    // Adding zero turns -0 into 0, so that equal models have equal bytes.
    let weights = weights.to_device(tch::Device::Cpu) + 0.0;
    Model::from_tensors(rules, layout.architecture, |spec| {
        let (layer, part) = spec.name.rsplit_once('.').expect("a tensor is named by its layer");
        let Dense { weight, bias } = layout.dense(&weights, layer);
        Ok(floats(if part == "weight" { &weight } else { &bias }))
    })
}
