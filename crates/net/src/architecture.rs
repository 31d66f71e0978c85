use serde::{Deserialize, Serialize};

use crate::planes;

/// The size of a net: a 3x3 stem, residual blocks of two 3x3 convolutions, a 1x1 policy head, and
/// a value head on the mean and maximum of each channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Architecture {
    pub blocks: usize,
    pub channels: usize,
    pub value_hidden: usize,
    /// Whether the net sees the counts of live windows.
    pub threat_planes: bool,
}

impl Default for Architecture {
    fn default() -> Architecture {
        Architecture { blocks: 4, channels: 32, value_hidden: 64, threat_planes: true }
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

    /// The 3x3 convolutions in the order they run, the stem first.
    pub fn convolutions(&self) -> impl Iterator<Item = String> {
        let blocks = (0..self.blocks).flat_map(|b| [1, 2].map(|c| format!("blocks.{b}.conv{c}")));
        std::iter::once("stem".to_owned()).chain(blocks)
    }

    pub fn tensors(&self) -> Vec<TensorSpec> {
        let (channels, hidden) = (self.channels, self.value_hidden);
        let convolutions = self.convolutions().enumerate().map(|(index, name)| {
            (name, vec![channels, if index == 0 { planes::COUNT } else { channels }, 3, 3])
        });
        let heads = [
            ("policy".to_owned(), vec![1, channels, 1, 1]),
            ("value.hidden".to_owned(), vec![hidden, 2 * channels]),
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
