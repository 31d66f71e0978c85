//! A larger net that gives the answers of a smaller one, so that learning goes on from there.
//!
//! The new units get random weights, so they fire and can learn. But no old unit reads them yet, and
//! a new block adds nothing yet. Every old weight keeps what the optimiser remembers of it.

use inarow_net::design::Role;
use tch::Tensor;

use crate::layout::Layout;
use crate::optimizer::{Parameters, Variable};
use crate::weights;

/// `fresh` is laid out for the `large` net, and gets the values of `old` in their places.
fn carried(small: &Layout, old: &Tensor, large: &Layout, fresh: Tensor) -> Tensor {
    for layer in small.design.layers() {
        let from = small.dense(old, &layer.name);
        let to = large.dense(&fresh, &layer.name);
        // A summary may read the channels twice: their means, then their maxima.
        let readings = match layer.role {
            Role::Summary => layer.shape[1] / small.architecture.channels,
            _ => 1,
        };
        let by_reading = |weight: &Tensor| weight.unflatten(1, [readings as i64, -1]);
        let (outputs, inputs) = (layer.shape[0] as i64, (layer.shape[1] / readings) as i64);
        let mut corner = by_reading(&to.weight).narrow(0, 0, outputs).narrow(2, 0, inputs);
        corner.copy_(&by_reading(&from.weight));
        to.bias.narrow(0, 0, outputs).copy_(&from.bias);
    }
    fresh
}

/// Random numbers, but zeros for each unit of the `small` net and for what a new block adds.
fn new_numbers(small: &Layout, large: &Layout, seed: u64) -> Tensor {
    let numbers = weights::random(large, seed);
    for layer in large.design.layers() {
        let silent_units = match small.outputs_of(&layer.name) {
            Some(old_units) => old_units,
            None if layer.role == Role::BlockOutput => layer.shape[0] as i64,
            None => 0,
        };
        let _ = large.dense(&numbers, &layer.name).weight.narrow(0, 0, silent_units).zero_();
    }
    numbers
}

/// The variable of the `large` net, on the CPU, after so many `steps` of the `small` one.
pub(crate) fn grown(small: &Layout, old: &Variable, large: &Layout, steps: u64) -> Variable {
    let carry = |old: &Tensor, fresh: Tensor| carried(small, old, large, fresh);
    let fresh = new_numbers(small, large, steps);
    // Where a factor shrinks, the trained number must grow as much, and its gradient shrinks.
    let factors = weights::factors(large);
    let shrinkage = &factors / carry(&weights::factors(small), factors.copy());
    let shrinkage = shrinkage.masked_fill(&factors.eq(0.0), 1.0);
    let Parameters { weights, momentum, variance, average } = &old.parameters;
    let parameters = Parameters {
        weights: carry(weights, fresh.copy()) / &shrinkage,
        momentum: carry(momentum, fresh.zeros_like()) * &shrinkage,
        variance: carry(variance, fresh.zeros_like()) * shrinkage.square(),
        average: carry(average, fresh.copy()) / &shrinkage,
    };
    let born = old.born.as_ref().map_or_else(|| weights.zeros_like(), Tensor::shallow_clone);
    Variable {
        prefix: old.prefix.clone(),
        parameters,
        hidden_stacks: large.hidden_stacks.clone(),
        first_bias: large.first_bias,
        born: Some(carry(&born, fresh.full_like(steps as f64))),
    }
}
