//! The optimiser's numbers against the model's weights.
//!
//! A weight is its trained number times a fixed factor. Where a layer's inputs are large, as sums
//! over many cells are, the factor is small, so that one learning rate suits all layers. The
//! factors are powers of two, and so fold into a model exactly.

use inarow_game::Rules;
use inarow_net::sparse::BOARD;
use inarow_net::{Architecture, Model, ModelError, NetKind, Role, planes};
use tch::Tensor;

use crate::layout::{Layout, Section, Slot};
use crate::tensors::floats;

/// A cell gets messages from about this many lines, and a board has about this many cells in focus.
const LINES_OF_A_CELL: f32 = 4.0;
const CELLS_OF_A_BOARD: f32 = 32.0;
/// The gains of a line net's blocks multiply, so in a deeper one each block adds less.
const BLOCKS_AT_FULL_GAIN: usize = 4;

/// The plane that a weight of the stem reads. `index` is in the model's order.
pub(crate) fn plane_of(slot: &Slot, index: usize) -> Option<usize> {
    let reads_planes = slot.role == Role::Stem && slot.section != Section::Biases;
    reads_planes.then(|| index / slot.taps() % planes::COUNT)
}

fn plane_factor(net: Architecture, plane: usize) -> f32 {
    match planes::NAMES[plane] {
        _ if planes::THREATS.contains(&plane) && !net.threat_planes => 0.0,
        "own_lack_3" | "other_lack_3" => 0.5,
        "own_lack_4" | "other_lack_4" | "depth" => 0.25,
        "empty_windows" => 0.125,
        _ => 1.0,
    }
}

fn layer_factor(net: Architecture, slot: &Slot) -> f32 {
    if net.kind != NetKind::Lines || slot.section == Section::Biases {
        return 1.0;
    }
    let divisor = match slot.role {
        Role::Line(BOARD) => LINES_OF_A_CELL * CELLS_OF_A_BOARD,
        Role::Line(_) => LINES_OF_A_CELL,
        Role::BlockOutput => net.blocks.div_ceil(BLOCKS_AT_FULL_GAIN).next_power_of_two() as f32,
        Role::HeadHidden => CELLS_OF_A_BOARD,
        _ => 1.0,
    };
    divisor.recip()
}

/// The factor of each place in the flat tensor.
pub(crate) fn factors(layout: &Layout) -> Tensor {
    let net = layout.architecture;
    let mut factors = Vec::new();
    for slot in &layout.slots {
        let of_layer = layer_factor(net, slot);
        factors.extend(slot.model_indices().map(|index| match plane_of(slot, index) {
            Some(plane) => plane_factor(net, plane),
            None => of_layer,
        }));
    }
    Tensor::from_slice(&factors)
}

/// The trained numbers that give `model`. A weight whose factor is 0 is lost, and a layer that
/// only a trainer has starts at 0.
pub(crate) fn from_model(layout: &Layout, model: &Model) -> Tensor {
    let mut weights = Vec::<f32>::new();
    for slot in &layout.slots {
        let tensor = model.tensor(&slot.spec.name);
        weights.extend(slot.model_indices().map(|index| tensor.get(index).unwrap_or(&0.0)));
    }
    let factors = factors(layout);
    (Tensor::from_slice(&weights) / &factors).masked_fill(&factors.eq(0.0), 0.0)
}

/// `weights` are trained numbers times their factors.
pub(crate) fn to_model(
    layout: &Layout,
    weights: &Tensor,
    rules: Rules,
) -> Result<Model, ModelError> {
    let weights = floats(weights);
    Model::from_tensors(rules, layout.architecture, |spec| {
        let slot = layout.slot(&spec.name);
        let mut values = vec![0.0; spec.size()];
        for (index, weight) in slot.model_indices().zip(&weights[slot.offset..]) {
            // Adding zero turns -0 into 0, so that equal models have equal bytes.
            values[index] = weight + 0.0;
        }
        Ok(values)
    })
}
