//! All weights live in one flat tensor, so that the gradient, the optimiser's step and a checkpoint
//! are each one tensor too. The layout says where each layer lies in it.
//!
//! The hidden layers' weights come first, then the heads' weights, and then all biases, as the
//! optimiser treats each part in its own way.

use std::collections::HashMap;

use inarow_net::design::{Design, Layer, Role};
use inarow_net::{Architecture, NetKind};
use tch::Tensor;

use crate::tensors::dimensions;

/// A layer's views of a flat tensor. The weight's axes are output, input, and a 3x3 or 1x1 kernel's
/// rows and columns, which a line net does without.
pub(crate) struct Dense {
    pub weight: Tensor,
    pub bias: Tensor,
}

struct Place {
    shape: Vec<i64>,
    strides: Vec<i64>,
    weight_at: i64,
    bias_at: i64,
}

pub(crate) struct Layout {
    pub architecture: Architecture,
    pub design: Design,
    /// The hidden weights as stacks of equal matrices: how many, their rows and their columns.
    pub hidden_stacks: Vec<[i64; 3]>,
    pub first_bias: i64,
    pub size: i64,
    places: HashMap<String, Place>,
}

/// The order in memory is the one that libtorch is fastest with: for a line net input before output,
/// and for a convolution the channels last.
fn shape_and_strides(net: NetKind, layer: &Layer) -> (Vec<i64>, Vec<i64>) {
    let shape = dimensions(&layer.shape);
    let (outputs, inputs) = (shape[0], shape[1]);
    match shape[2..] {
        _ if net == NetKind::Lines => (vec![outputs, inputs], vec![1, outputs]),
        [rows, columns] => (shape, vec![rows * columns * inputs, 1, columns * inputs, inputs]),
        _ => (shape, vec![inputs, 1]),
    }
}

fn weight_count(layer: &Layer) -> i64 {
    layer.shape.iter().product::<usize>() as i64
}

impl Layout {
    pub fn new(architecture: Architecture, with_auxiliary_heads: bool) -> Layout {
        let mut design = architecture.design();
        if with_auxiliary_heads {
            design.heads.extend(architecture.auxiliary_heads());
        }
        let layers = design.layers();
        let hidden: Vec<_> = layers.iter().filter(|layer| layer.role != Role::Head).collect();
        let mut next_hidden = 0;
        let mut next_head = hidden.iter().map(|layer| weight_count(layer)).sum();
        let first_bias = layers.iter().map(|layer| weight_count(layer)).sum();
        let mut next_bias = first_bias;
        let mut places = HashMap::new();
        for layer in &layers {
            let next = if layer.role == Role::Head { &mut next_head } else { &mut next_hidden };
            let (shape, strides) = shape_and_strides(architecture.kind, layer);
            let place = Place { shape, strides, weight_at: *next, bias_at: next_bias };
            *next += weight_count(layer);
            next_bias += place.shape[0];
            places.insert(layer.name.clone(), place);
        }
        let stacks = hidden.chunk_by(|one, next| one.shape == next.shape).map(|stack| {
            let outputs = stack[0].shape[0] as i64;
            let fan_in = weight_count(stack[0]) / outputs;
            match architecture.kind {
                NetKind::Lines => [stack.len() as i64, fan_in, outputs],
                _ => [stack.len() as i64, outputs, fan_in],
            }
        });
        let hidden_stacks = stacks.collect();
        Layout { architecture, design, hidden_stacks, first_bias, size: next_bias, places }
    }

    pub fn outputs_of(&self, layer: &str) -> Option<i64> {
        self.places.get(layer).map(|place| place.shape[0])
    }

    pub fn dense(&self, flat: &Tensor, layer: &str) -> Dense {
        let Place { shape, strides, weight_at, bias_at } = &self.places[layer];
        Dense {
            weight: flat.as_strided(shape, strides, *weight_at),
            bias: flat.narrow(0, *bias_at, shape[0]),
        }
    }
}
