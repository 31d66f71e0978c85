//! The two built-in nets, each said once.

use inarow_base::settings::{Any, Multiples, Section, settings};
use serde::{Deserialize, Serialize};

use crate::design::{Design, Head, Layer, Reads, Role, Step, TensorSpec};
use crate::planes;
use crate::sparse::{BOARD, LINE_KINDS};

/// Blocks and heads start small, so that a new net is close to knowing nothing.
const LINE_GAIN: f32 = 0.4;
const BLOCK_OUTPUT_GAIN: f32 = 0.25;
const HEAD_GAIN: f32 = 0.05;
/// A line net gives the cells outside its focus a logit of 0, so those inside start higher.
const FOCUS_LOGIT: f32 = 4.0;
/// A cell gets messages from about this many lines, and a board has about this many cells in focus.
const LINES_OF_A_CELL: f32 = 4.0;
const CELLS_OF_A_BOARD: f32 = 32.0;
/// The gains of a line net's blocks multiply, so in a deeper one each block adds less.
const BLOCKS_AT_FULL_GAIN: usize = 4;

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

    #[doc(hidden)]
    pub fn design(&self) -> Design {
        let mut trunk = vec![Step::Dense(self.stem()), Step::Relu];
        for block in 0..self.blocks {
            let steps = match self.kind {
                NetKind::Plain => self.plain_block(&format!("blocks.{block}")),
                NetKind::Lines => self.line_block(&format!("blocks.{block}")),
            };
            trunk.extend([Step::Add(steps), Step::Relu]);
        }
        Design { trunk, summary: self.summary(), heads: self.heads() }
    }

    fn stem(&self) -> Layer {
        let side = if self.kind == NetKind::Plain { 3 } else { 1 };
        let shape = [self.channels, planes::COUNT, side, side];
        let mut stem = Layer::new("stem", Role::Hidden, &shape, 1.0, 1.0);
        // A plane that this game never sets then keeps no weight to disturb another game.
        stem.gains[planes::OPTIONAL].fill(0.0);
        for (factor, plane) in stem.factors.iter_mut().zip(planes::NAMES) {
            *factor = match plane {
                "own_lack_3" | "other_lack_3" => 0.5,
                "own_lack_4" | "other_lack_4" | "depth" => 0.25,
                "empty_windows" => 0.125,
                _ => 1.0,
            };
        }
        if !self.threat_planes {
            stem.factors[planes::THREATS].fill(0.0);
        }
        stem
    }

    fn plain_block(&self, block: &str) -> Vec<Step> {
        let shape = [self.channels, self.channels, 3, 3];
        let convolution = |name, role, gain| {
            Step::Dense(Layer::new(&format!("{block}.{name}"), role, &shape, gain, 1.0))
        };
        vec![
            convolution("conv1", Role::Hidden, 1.0),
            Step::Relu,
            convolution("conv2", Role::BlockOutput, BLOCK_OUTPUT_GAIN),
        ]
    }

    fn line_block(&self, block: &str) -> Vec<Step> {
        let shape = [self.channels, self.channels, 1, 1];
        let line = |kind| {
            let name = format!("{block}.lines.{kind}");
            let cells = if kind == BOARD { CELLS_OF_A_BOARD } else { 1.0 };
            let factor = 1.0 / (LINES_OF_A_CELL * cells);
            Layer { revives: true, ..Layer::new(&name, Role::Hidden, &shape, LINE_GAIN, factor) }
        };
        let name = format!("{block}.mix");
        let factor = 1.0 / self.blocks.div_ceil(BLOCKS_AT_FULL_GAIN).next_power_of_two() as f32;
        let mix = Layer::new(&name, Role::BlockOutput, &shape, BLOCK_OUTPUT_GAIN, factor);
        vec![Step::Lines((0..LINE_KINDS).map(line).collect()), Step::Dense(mix)]
    }

    fn summary(&self) -> Vec<Step> {
        let (pool, inputs, factor) = match self.kind {
            NetKind::Plain => (Step::MeanAndMax, 2 * self.channels, 1.0),
            NetKind::Lines => (Step::Sum, self.channels, 1.0 / CELLS_OF_A_BOARD),
        };
        let shape = [self.value_hidden, inputs];
        let mut hidden = Layer::new("value.hidden", Role::Summary, &shape, 1.0, factor);
        hidden.revives = self.kind == NetKind::Lines;
        vec![pool, Step::Dense(hidden), Step::Relu]
    }

    fn head(&self, name: &'static str, layer: &str, reads: Reads, outputs: usize) -> Head {
        let shape = match reads {
            Reads::Trunk => vec![outputs, self.channels, 1, 1],
            Reads::Summary => vec![outputs, self.value_hidden],
        };
        Head { name, reads, layer: Layer::new(layer, Role::Head, &shape, HEAD_GAIN, 1.0) }
    }

    /// Those that a model file holds.
    fn heads(&self) -> Vec<Head> {
        let mut policy = self.head("policy", "policy", Reads::Trunk, 1);
        if self.kind == NetKind::Lines {
            policy.layer.first_bias = FOCUS_LOGIT;
        }
        vec![policy, self.head("wdl", "value.out", Reads::Summary, 3)]
    }

    /// They shape a line net's trunk while it trains, and no model file has them. Each learns the
    /// auxiliary targets of its name.
    #[doc(hidden)]
    pub fn auxiliary_heads(&self) -> Vec<Head> {
        match self.kind {
            NetKind::Plain => Vec::new(),
            NetKind::Lines => vec![
                self.head("cells", "auxiliary.cells", Reads::Trunk, 8),
                self.head("positions", "auxiliary.positions", Reads::Summary, 4),
            ],
        }
    }

    pub fn tensors(&self) -> Vec<TensorSpec> {
        self.design().layers().into_iter().flat_map(Layer::tensors).collect()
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
