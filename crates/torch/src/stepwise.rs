//! Any built-in net in libtorch, step by step from its design. There is no normalisation layer: a
//! batch can be split across threads exactly, and the trained weights are the model.

use std::cell::LazyCell;
use std::collections::HashMap;

use inarow_net::NetKind;
use inarow_net::design::{Design, Layer, Reads, Step};
use inarow_zero::replay::Encoding;
use tch::{Kind, Tensor};

use crate::layout::{Dense, Layout};
use crate::tensors::Input;

pub(crate) fn encoding_for(net: NetKind) -> Encoding {
    if net == NetKind::Lines { Encoding::Lines } else { Encoding::PlanesChannelsLast }
}

pub(crate) struct StepwiseNet {
    design: Design,
    layers: HashMap<String, Dense>,
}

impl StepwiseNet {
    /// It computes in `kind`, but for a plain net's summary and value, which are f32.
    pub fn new(layout: &Layout, weights: &Tensor, kind: Kind) -> StepwiseNet {
        let is_plain = layout.architecture.kind == NetKind::Plain;
        let of_layer = |layer: &Layer| {
            let kind = if is_plain && layer.side().is_none() { Kind::Float } else { kind };
            let Dense { weight, bias } = layout.dense(weights, &layer.name);
            (layer.name.clone(), Dense { weight: weight.to_kind(kind), bias: bias.to_kind(kind) })
        };
        let layers = layout.design.layers().into_iter().map(of_layer).collect();
        StepwiseNet { design: layout.design.clone(), layers }
    }

    fn dense(&self, layer: &Layer, x: &Tensor) -> Tensor {
        let Dense { weight, bias } = &self.layers[&layer.name];
        match weight.size()[..] {
            [_, _, side, _] => x.conv2d(weight, Some(bias), [1, 1], [side / 2; 2], [1, 1], 1),
            _ => x.linear(weight, Some(bias)),
        }
    }

    /// A plain net's cells are boards of channels. A line net has a row for each cell in focus.
    fn run(&self, steps: &[Step], first: &Tensor, input: &Input) -> Tensor {
        steps.iter().fold(first.shallow_clone(), |mut x, step| match (step, input) {
            (Step::Dense(layer), _) => self.dense(layer, &x),
            // It follows a step that has made a tensor of its own, so it may work in place.
            (Step::Relu, _) => x.relu_(),
            (Step::Add(steps), _) => self.run(steps, &x, input).g_add_(&x),
            (Step::Lines(layers), Input::Lines(lines)) => {
                let sums = lines.senders.gather(&x).split_with_sizes(lines.lines_of_kinds, 0);
                let messages = layers.iter().zip(&sums).map(|(layer, sum)| self.dense(layer, sum));
                lines.receivers.scatter(&Tensor::cat(&messages.collect::<Vec<_>>(), 0).relu_())
            }
            (Step::Sum, Input::Lines(lines)) => lines.boards.gather(&x),
            (Step::MeanAndMax, Input::Planes(_)) => {
                let board = &x.size()[2..];
                let mean = x.avg_pool2d(board, board, [0, 0], false, true, None);
                let max = x.max_pool2d(board, board, [0, 0], [1, 1], false);
                Tensor::cat(&[mean.flatten(1, -1), max.flatten(1, -1)], 1).to_kind(Kind::Float)
            }
            _ => unreachable!("an input is made for its kind of net"),
        })
    }

    /// The logits of each head. The policy has a row for each position.
    pub fn forward(&self, input: &Input) -> Vec<Tensor> {
        let trunk = self.run(&self.design.trunk, input.planes(), input);
        let summary = LazyCell::new(|| self.run(&self.design.summary, &trunk, input));
        let outputs = self.design.heads.iter().map(|head| match head.reads {
            Reads::Trunk => self.dense(&head.layer, &trunk),
            Reads::Summary => self.dense(&head.layer, &summary),
        });
        let mut outputs: Vec<_> = outputs.collect();
        outputs[0] = match input {
            Input::Planes(_) => outputs[0].flatten(1, -1).to_kind(Kind::Float),
            Input::Lines(lines) => lines.on_boards(&outputs[0]),
        };
        outputs
    }
}

/// The outputs, and the gradient for `weights` of a loss whose gradient at the outputs is given.
pub(crate) fn backpropagate(
    layout: &Layout,
    weights: &Tensor,
    kind: Kind,
    input: &Input,
    at_outputs: impl Fn(&[Tensor]) -> Vec<Tensor>,
) -> (Vec<Tensor>, Tensor) {
    let weights = weights.detach().set_requires_grad(true);
    let tracked = StepwiseNet::new(layout, &weights, kind).forward(input);
    let outputs: Vec<_> = tracked.iter().map(Tensor::detach).collect();
    // A stand-in for the loss, with the same gradient at the outputs.
    let terms = tracked.iter().zip(at_outputs(&outputs));
    let loss: Tensor = terms.map(|(output, gradient)| (output * gradient).sum(Kind::Float)).sum();
    (outputs, Tensor::run_backward(&[loss], &[weights], false, false).remove(0))
}
