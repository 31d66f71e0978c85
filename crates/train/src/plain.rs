//! A plain net in libtorch.

use tch::{Kind, Tensor};

use crate::layout::Layout;
use crate::net::Outputs;

type Layer = (Tensor, Tensor);

pub(crate) struct PlainNet {
    trunk: Vec<Layer>,
    policy: Layer,
    hidden: Layer,
    out: Layer,
}

impl PlainNet {
    pub fn new(layout: &Layout, weights: &Tensor, kind: Kind) -> PlainNet {
        let convolution = |name: &str| {
            let (weight, bias) = layout.layer(weights, name);
            (weight.to_kind(kind).permute([0, 3, 1, 2]), bias.to_kind(kind))
        };
        PlainNet {
            trunk: layout.architecture.convolutions().map(|name| convolution(&name)).collect(),
            policy: convolution("policy"),
            hidden: layout.layer(weights, "value.hidden"),
            out: layout.layer(weights, "value.out"),
        }
    }

    pub fn forward(&self, planes: &Tensor) -> Outputs {
        let convolve = |x: &Tensor, (weight, bias): &Layer, pad: i64| {
            x.conv2d(weight, Some(bias), [1, 1], [pad, pad], [1, 1], 1)
        };
        let mut x = convolve(planes, &self.trunk[0], 1).relu_();
        for block in self.trunk[1..].chunks(2) {
            let inner = convolve(&x, &block[0], 1).relu_();
            x = convolve(&inner, &block[1], 1).g_add_(&x).relu_();
        }
        let policy = convolve(&x, &self.policy, 0).flatten(1, -1).to_kind(Kind::Float);
        let board = &x.size()[2..];
        let mean = x.avg_pool2d(board, board, [0, 0], false, true, None);
        let max = x.max_pool2d(board, board, [0, 0], [1, 1], false);
        let pooled =
            Tensor::cat(&[mean.flatten(1, -1), max.flatten(1, -1)], 1).to_kind(Kind::Float);
        let hidden = pooled.linear(&self.hidden.0, Some(&self.hidden.1)).relu_();
        [policy, hidden.linear(&self.out.0, Some(&self.out.1))]
    }
}
