//! All weights live in one flat tensor, so that the gradient, the optimiser's step and a checkpoint
//! are each one tensor too. The layout says where each layer lies in it.

use std::collections::HashMap;

use inarow_net::{Architecture, Layer, NetKind, Role, TensorSpec};
use inarow_zero::train::Settings;
use tch::Tensor;

use crate::auxiliary;
use crate::tensors::dimensions;

/// The flat tensor has these in turn, as the optimiser treats each in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    HiddenWeights,
    OutputWeights,
    Biases,
}

/// One weight or bias within the flat tensor.
pub(crate) struct Slot {
    pub spec: TensorSpec,
    pub role: Role,
    pub section: Section,
    pub offset: usize,
    net: NetKind,
}

impl Slot {
    pub fn outputs(&self) -> usize {
        self.spec.shape[0]
    }

    /// The weights that lead to one output.
    pub fn fan_in(&self) -> usize {
        self.spec.size() / self.outputs()
    }

    /// The cells of a convolution's kernel.
    pub fn taps(&self) -> usize {
        self.spec.shape.iter().skip(2).product()
    }

    /// For each of its places in the flat tensor, the index in a model file. There the order is
    /// output, input, tap. libtorch is faster with the orders below.
    pub fn model_indices(&self) -> impl Iterator<Item = usize> {
        let outputs = self.outputs();
        let taps = self.taps();
        let inputs = self.fan_in() / taps;
        (0..self.spec.size()).map(move |place| {
            let (output, input, tap) = match self.net {
                // Transposed: input, output.
                NetKind::Lines => (place % outputs, place / outputs, 0),
                // Channels last: output, tap, input.
                _ => (place / (taps * inputs), place % inputs, place / inputs % taps),
            };
            (output * inputs + input) * taps + tap
        })
    }

    /// Its rows and columns as a matrix, as it is stored.
    fn matrix_shape(&self) -> [usize; 2] {
        match self.net {
            NetKind::Lines => [self.fan_in(), self.outputs()],
            _ => [self.outputs(), self.fan_in()],
        }
    }

    fn view(&self, flat: &Tensor) -> Tensor {
        let values = flat.narrow(0, self.offset as i64, self.spec.size() as i64);
        let shape = match self.spec.shape[..] {
            [_] => return values,
            [outputs, inputs, rows, columns] if self.net == NetKind::Plain => {
                dimensions(&[outputs, rows, columns, inputs])
            }
            _ => dimensions(&self.matrix_shape()),
        };
        values.view(&shape[..])
    }
}

pub(crate) struct Layout {
    pub architecture: Architecture,
    /// In the order of their offsets.
    pub slots: Vec<Slot>,
    by_name: HashMap<String, usize>,
}

impl Layout {
    pub fn new(architecture: Architecture) -> Layout {
        Layout::of_layers(architecture, architecture.layers())
    }

    /// With the layers that only a trainer has.
    pub fn for_training(architecture: Architecture, settings: &Settings) -> Layout {
        let mut layers = architecture.layers();
        if architecture.kind == NetKind::Lines && settings.auxiliary_weight > 0.0 {
            layers.extend(auxiliary::layers(architecture));
        }
        Layout::of_layers(architecture, layers)
    }

    fn of_layers(architecture: Architecture, layers: Vec<Layer>) -> Layout {
        let mut slots = Vec::new();
        for layer in layers {
            let role = layer.role;
            let slot =
                |spec, section| Slot { spec, role, section, offset: 0, net: architecture.kind };
            let weight_section = match role {
                Role::HeadOutput => Section::OutputWeights,
                _ => Section::HiddenWeights,
            };
            slots.push(slot(layer.weight(), weight_section));
            slots.push(slot(layer.bias(), Section::Biases));
        }
        slots.sort_by_key(|slot| slot.section);

        let mut by_name = HashMap::new();
        let mut offset = 0;
        for (place, slot) in slots.iter_mut().enumerate() {
            slot.offset = offset;
            offset += slot.spec.size();
            by_name.insert(slot.spec.name.clone(), place);
        }
        Layout { architecture, slots, by_name }
    }

    pub fn slot(&self, name: &str) -> &Slot {
        &self.slots[self.by_name[name]]
    }

    pub fn has_layer(&self, name: &str) -> bool {
        self.by_name.contains_key(&format!("{name}.weight"))
    }

    pub fn size_of(&self, section: Section) -> i64 {
        let slots = self.slots.iter().filter(|slot| slot.section == section);
        slots.map(|slot| slot.spec.size() as i64).sum()
    }

    /// The hidden weights as stacks of equal matrices: how many, their rows and their columns.
    pub fn hidden_stacks(&self) -> Vec<[i64; 3]> {
        let count = self.slots.partition_point(|slot| slot.section == Section::HiddenWeights);
        let stacks = self.slots[..count].chunk_by(|a, b| a.spec.shape == b.spec.shape);
        let shape = |stack: &[Slot]| {
            let [rows, columns] = stack[0].matrix_shape();
            [stack.len(), rows, columns].map(|size| size as i64)
        };
        stacks.map(shape).collect()
    }

    /// Views of `flat` for a layer's weight and bias.
    pub fn layer(&self, flat: &Tensor, name: &str) -> (Tensor, Tensor) {
        let view = |part: &str| self.slot(&format!("{name}.{part}")).view(flat);
        (view("weight"), view("bias"))
    }
}
