use inarow_base::settings::{Any, Multiples, Section, settings};
use serde::{Deserialize, Serialize};

use crate::layer::{Layer, Role, TensorSpec};
use crate::planes;
use crate::sparse::LINE_KINDS;

/// How a net's blocks pass messages from cell to cell. docs/formats.md has the formulas.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NetKind {
    /// 3x3 convolutions over the whole board.
    Plain,
    /// Separable: sums along the windows that can still be filled, between 1x1 convolutions. Only
    /// the empty cells in focus are computed.
    Lines,
}

settings! {
    /// The shape of a net: a stem, residual blocks, a policy logit for each cell, and a value head
    /// on the pooled channels.
    #[derive(Copy, Eq)]
    #[non_exhaustive]
    pub struct Architecture {
        /// `lines`, which works along the windows, or `plain` 3x3 convolutions.
        pub kind: NetKind = NetKind::Lines, Any;
        /// Residual blocks.
        pub blocks: usize = 4, 1..=40;
        /// The numbers that the net keeps for each cell.
        pub channels: usize = 32, Multiples { of: 16, most: 256 };
        /// Units in the value head.
        pub value_hidden: usize = 64, Multiples { of: 16, most: 1024 };
        /// Whether the net sees the counts of windows and shapes.
        pub threat_planes: bool = true, Any;
    }
}

impl Architecture {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        Section::check(self)
    }

    /// Every layer in the order they run: the stem, the blocks and the heads.
    #[doc(hidden)]
    pub fn layers(&self) -> Vec<Layer> {
        [self.trunk(), self.heads()].concat()
    }

    fn trunk(&self) -> Vec<Layer> {
        let side = if self.kind == NetKind::Plain { 3 } else { 1 };
        let convolution = |name: String, role, inputs| {
            Layer::new(&name, role, &[self.channels, inputs, side, side])
        };
        let mut of_a_block = Vec::new();
        if self.kind == NetKind::Plain {
            of_a_block.push(("conv1".to_owned(), Role::BlockInner));
            of_a_block.push(("conv2".to_owned(), Role::BlockOutput));
        } else {
            let lines = (0..LINE_KINDS).map(|kind| (format!("lines.{kind}"), Role::Line(kind)));
            of_a_block.extend(lines);
            of_a_block.push(("mix".to_owned(), Role::BlockOutput));
        }
        let mut layers = vec![convolution("stem".to_owned(), Role::Stem, planes::COUNT)];
        for block in 0..self.blocks {
            for (name, role) in &of_a_block {
                layers.push(convolution(format!("blocks.{block}.{name}"), *role, self.channels));
            }
        }
        layers
    }

    /// A layer listed here is stored, initialised and optimised. Each back end computes it in its
    /// own `heads`.
    fn heads(&self) -> Vec<Layer> {
        // A plain net pools by the mean and by the maximum, and a line net by the sum.
        let pooled = if self.kind == NetKind::Plain { 2 * self.channels } else { self.channels };
        vec![
            Layer::new("policy", Role::HeadOutput, &[1, self.channels, 1, 1]),
            Layer::new("value.hidden", Role::HeadHidden, &[self.value_hidden, pooled]),
            Layer::new("value.out", Role::HeadOutput, &[3, self.value_hidden]),
        ]
    }

    /// The names of the layers before the heads, in the order they run.
    #[doc(hidden)]
    pub fn convolutions(&self) -> impl Iterator<Item = String> + use<> {
        self.trunk().into_iter().map(|layer| layer.name)
    }

    pub fn tensors(&self) -> Vec<TensorSpec> {
        self.layers().iter().flat_map(|layer| [layer.weight(), layer.bias()]).collect()
    }

    pub fn parameter_count(&self) -> usize {
        self.tensors().iter().map(TensorSpec::size).sum()
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.kind == NetKind::Lines { "line" } else { "plain" };
        write!(f, "{} {kind} blocks of {} channels", self.blocks, self.channels)
    }
}
