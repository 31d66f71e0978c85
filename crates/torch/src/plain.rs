//! A plain net in libtorch.

use tch::{Kind, Tensor};

use crate::heads::{Heads, Outputs};
use crate::layout::Layout;

/// A 3x3 convolution.
struct Convolution {
    weight: Tensor,
    bias: Tensor,
}

impl Convolution {
    fn forward(&self, input: &Tensor) -> Tensor {
        input.conv2d(&self.weight, Some(&self.bias), [1, 1], [1, 1], [1, 1], 1)
    }
}

pub(crate) struct PlainNet {
    stem: Convolution,
    blocks: Vec<[Convolution; 2]>,
    heads: Heads,
}

impl PlainNet {
    /// The trunk computes in `kind`.
    pub fn new(layout: &Layout, weights: &Tensor, kind: Kind) -> PlainNet {
        let convolution = |name: &str| {
            let (weight, bias) = layout.layer(weights, name);
            Convolution {
                weight: weight.to_kind(kind).permute([0, 3, 1, 2]),
                bias: bias.to_kind(kind),
            }
        };
        let block = |block| [1, 2].map(|nth| convolution(&format!("blocks.{block}.conv{nth}")));
        PlainNet {
            stem: convolution("stem"),
            blocks: (0..layout.architecture.blocks).map(block).collect(),
            heads: Heads::new(layout, weights),
        }
    }

    pub fn forward(&self, planes: &Tensor) -> Outputs {
        let mut trunk = self.stem.forward(planes).relu_();
        for [first, second] in &self.blocks {
            let inner = first.forward(&trunk).relu_();
            trunk = second.forward(&inner).g_add_(&trunk).relu_();
        }
        self.heads.on_planes(&trunk)
    }
}
