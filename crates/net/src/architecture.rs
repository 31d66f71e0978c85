use serde::{Deserialize, Serialize};

use crate::planes;
use crate::sparse::LINE_KINDS;

/// How a net's blocks carry news from cell to cell. docs/formats.md has the formulas.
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

/// The shape of a net: a stem, residual blocks, a policy logit for each cell, and a value head on
/// the pooled channels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Architecture {
    pub kind: NetKind,
    pub blocks: usize,
    pub channels: usize,
    pub value_hidden: usize,
    /// Whether the net sees the counts of windows and shapes.
    pub threat_planes: bool,
}

impl Default for Architecture {
    fn default() -> Architecture {
        Architecture {
            kind: NetKind::Lines,
            blocks: 4,
            channels: 32,
            value_hidden: 64,
            threat_planes: true,
        }
    }
}

/// A weight tensor, named and shaped as PyTorch would have it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorSpec {
    pub name: String,
    pub shape: Vec<usize>,
}

impl TensorSpec {
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Architecture {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        let in_sixteens =
            |size: usize, most| (16..=most).contains(&size) && size.is_multiple_of(16);
        if !(1..=40).contains(&self.blocks) {
            Err("blocks must be from 1 to 40".into())
        } else if !in_sixteens(self.channels, 256) {
            Err("channels must be a multiple of 16, from 16 to 256".into())
        } else if !in_sixteens(self.value_hidden, 1024) {
            Err("value_hidden must be a multiple of 16, from 16 to 1024".into())
        } else {
            Ok(())
        }
    }

    /// The convolutions before the heads in the order they run, the stem first.
    #[doc(hidden)]
    pub fn convolutions(&self) -> impl Iterator<Item = String> {
        let layers: Vec<_> = match self.kind {
            NetKind::Plain => vec!["conv1".to_owned(), "conv2".to_owned()],
            NetKind::Lines => (0..LINE_KINDS)
                .map(|kind| format!("lines.{kind}"))
                .chain(["mix".to_owned()])
                .collect(),
        };
        let blocks = (0..self.blocks).flat_map(move |block| {
            layers.clone().into_iter().map(move |layer| format!("blocks.{block}.{layer}"))
        });
        std::iter::once("stem".to_owned()).chain(blocks)
    }

    pub fn tensors(&self) -> Vec<TensorSpec> {
        let (channels, hidden) = (self.channels, self.value_hidden);
        let (side, pooled) = match self.kind {
            NetKind::Plain => (3, 2 * channels),
            NetKind::Lines => (1, channels),
        };
        let convolutions = self.convolutions().map(|name| {
            let inputs = if name == "stem" { planes::COUNT } else { channels };
            (name, vec![channels, inputs, side, side])
        });
        let heads = [
            ("policy".to_owned(), vec![1, channels, 1, 1]),
            ("value.hidden".to_owned(), vec![hidden, pooled]),
            ("value.out".to_owned(), vec![3, hidden]),
        ];
        let with_bias = |(layer, shape): (String, Vec<usize>)| {
            let bias = TensorSpec { name: format!("{layer}.bias"), shape: vec![shape[0]] };
            [TensorSpec { name: format!("{layer}.weight"), shape }, bias]
        };
        convolutions.chain(heads).flat_map(with_bias).collect()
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
