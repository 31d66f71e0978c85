//! The heads of a line net's auxiliary targets. They shape the trunk while it trains, and no model
//! file has them.

use inarow_net::{Architecture, Layer, Role};
use inarow_zero::replay::{Auxiliary, Column};
use ndarray::Array2;
use tch::{Kind, Tensor};

use crate::dense::Dense;
use crate::device::Device;
use crate::layout::Layout;
use crate::tensors::tensor;

const OF_CELLS: &str = "auxiliary.cells";
const OF_POSITIONS: &str = "auxiliary.positions";

pub(crate) fn layers(net: Architecture) -> [Layer; 2] {
    let layer = |name: &str, shape| Layer { name: name.to_owned(), role: Role::HeadOutput, shape };
    [
        layer(OF_CELLS, vec![Auxiliary::OF_A_CELL, net.channels]),
        layer(OF_POSITIONS, vec![Auxiliary::OF_A_POSITION, net.value_hidden]),
    ]
}

/// Logits, or the gradient at them.
pub(crate) struct AuxiliaryOutputs {
    pub of_cells: Tensor,
    pub of_positions: Tensor,
}

impl AuxiliaryOutputs {
    pub fn map(&self, change: impl Fn(&Tensor) -> Tensor) -> AuxiliaryOutputs {
        AuxiliaryOutputs {
            of_cells: change(&self.of_cells),
            of_positions: change(&self.of_positions),
        }
    }

    /// Of the summed binary cross-entropies with `targets`, times `weight`.
    pub fn gradient(&self, targets: &Auxiliary, weight: f64, device: Device) -> AuxiliaryOutputs {
        let gradient = |logits: &Tensor, targets: &Array2<f32>, columns: &[Column]| {
            let usual: Vec<_> = columns.iter().map(|column| column.usual_logit).collect();
            let weights: Vec<_> = columns.iter().map(|it| it.weight * weight as f32).collect();
            let rows = targets.nrows() as i64;
            let idle_rows = logits.size()[0] - rows;
            let logits = logits.narrow(0, 0, rows).to_kind(Kind::Float) + device.tensor(&usual);
            let errors = logits.sigmoid() - tensor(targets.view(), device);
            (errors * device.tensor(&weights)).constant_pad_nd([0, 0, 0, idle_rows])
        };
        let Auxiliary { of_cells, of_positions, cell_columns, position_columns } = targets;
        AuxiliaryOutputs {
            of_cells: gradient(&self.of_cells, of_cells, cell_columns),
            of_positions: gradient(&self.of_positions, of_positions, position_columns),
        }
    }
}

pub(crate) struct AuxiliaryHeads {
    /// It reads the trunk.
    pub of_cells: Dense,
    /// It reads the value head's hidden units.
    pub of_positions: Dense,
}

impl AuxiliaryHeads {
    /// `None` unless the layout has them.
    pub fn new(layout: &Layout, flat: &Tensor) -> Option<AuxiliaryHeads> {
        layout.has_layer(OF_CELLS).then(|| AuxiliaryHeads {
            of_cells: Dense::new(layout, flat, OF_CELLS),
            of_positions: Dense::new(layout, flat, OF_POSITIONS),
        })
    }

    pub fn forward(&self, trunk: &Tensor, value_hidden: &Tensor) -> AuxiliaryOutputs {
        AuxiliaryOutputs {
            of_cells: self.of_cells.forward(trunk),
            of_positions: self.of_positions.forward(value_hidden),
        }
    }
}
