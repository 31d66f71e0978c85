//! Either kind of net in libtorch. There is no normalisation layer: a batch can be split across
//! threads exactly, and the trained weights are the model.

use std::cell::Cell as Flag;

use inarow_net::NetKind;
use tch::{Kind, Tensor};

use crate::input::Input;
use crate::layout::Layout;
use crate::lines::LineNet;
use crate::plain::PlainNet;

/// Keeps libtorch to the calling thread: the parallelism is ours.
pub(crate) fn use_one_thread() {
    thread_local!(static DONE: Flag<bool> = const { Flag::new(false) });
    if !DONE.replace(true) {
        tch::set_num_threads(1);
    }
}

pub(crate) fn floats(tensor: &Tensor) -> Vec<f32> {
    Vec::try_from(tensor.to_kind(Kind::Float).flatten(0, -1).to_device(tch::Device::Cpu))
        .expect("a flat float tensor")
}

/// The policy logits by cell, and the win, draw and loss logits.
pub(crate) type Outputs = [Tensor; 2];

pub(crate) enum Net {
    Plain(PlainNet),
    Lines(LineNet),
}

impl Net {
    /// It computes in `kind`, but for a plain net's value head, which is f32.
    pub fn new(layout: &Layout, flat: &Tensor, kind: Kind) -> Net {
        let weights = layout.scaled(flat);
        match layout.architecture.kind {
            NetKind::Lines => Net::Lines(LineNet::new(layout, &weights.to_kind(kind))),
            _ => Net::Plain(PlainNet::new(layout, &weights, kind)),
        }
    }

    pub fn forward(&self, input: &Input) -> Outputs {
        match (self, input) {
            (Net::Plain(net), Input::Planes(planes)) => net.forward(planes),
            (Net::Lines(net), Input::Sparse(batch)) => net.forward(batch).0,
            _ => unreachable!("an input is made for its kind of net"),
        }
    }
}

/// The outputs, and the gradient for `flat` of a loss whose `slopes` at the outputs are given.
pub(crate) fn gradient(
    layout: &Layout,
    flat: &Tensor,
    kind: Kind,
    input: &Input,
    slopes: impl Fn(&Outputs) -> Outputs,
) -> (Outputs, Tensor) {
    let Input::Sparse(batch) = input else {
        return gradient_by_autograd(layout, flat, kind, input, slopes);
    };
    let (net, gradient) = (LineNet::new(layout, &layout.scaled(flat)), flat.zeros_like());
    let (outputs, trace) = net.forward(batch);
    net.backward(batch, trace, slopes(&outputs), &mut LineNet::new(layout, &gradient));
    (outputs, layout.scaled(&gradient))
}

fn gradient_by_autograd(
    layout: &Layout,
    flat: &Tensor,
    kind: Kind,
    input: &Input,
    slopes: impl Fn(&Outputs) -> Outputs,
) -> (Outputs, Tensor) {
    let flat = flat.detach().set_requires_grad(true);
    let tracked = Net::new(layout, &flat, kind).forward(input);
    let outputs = tracked.each_ref().map(Tensor::detach);
    let [policy, value] = slopes(&outputs);
    let loss = (&tracked[0] * policy).sum(Kind::Float) + (&tracked[1] * value).sum(Kind::Float);
    (outputs, Tensor::run_backward(&[loss], &[flat], false, false).remove(0))
}

#[cfg(test)]
mod tests {
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position, Rules, Symmetry};
    use inarow_net::Architecture;

    use super::*;
    use crate::batch::Batch;
    use crate::input::Form;
    use crate::{Device, Pool, loss};

    /// The second route takes the loss itself through autograd, and so checks `loss::slopes` too.
    #[test]
    fn the_gradient_of_either_net_is_autograds() {
        let games = [(Rules::CONNECT4, "4444536712"), (Rules::RENJU, "h8i9g7i7i8g8f6e5j9a1")];
        for ((rules, moves), net) in
            games.into_iter().flat_map(|game| [(game, NetKind::Lines), (game, NetKind::Plain)])
        {
            let (end, mut pool) = (Position::from_notation(rules, moves).unwrap(), Pool::default());
            pool.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
            let picks: Vec<_> = (0..pool.len()).map(|at| (&pool, at, Symmetry::IDENTITY)).collect();
            let batch =
                Batch::new(rules, &picks, Form { net, kind: Kind::Float, device: Device::CPU });
            let mut architecture = Architecture::default();
            (architecture.kind, architecture.blocks) = (net, 2);
            let layout = Layout::new(architecture);
            let flat = layout.random(1) + layout.random(2).roll(999, 0) * 0.1;

            let (_, ours) = gradient(&layout, &flat, Kind::Float, &batch.input, |outputs| {
                loss::slopes(outputs, &batch, 2.0)
            });
            let flat = flat.set_requires_grad(true);
            let [logits, wdl] = Net::new(&layout, &flat, Kind::Float).forward(&batch.input);
            let entropy = |logits: Tensor, target: &Tensor| {
                -(logits.log_softmax(1, Kind::Float) * target).sum(Kind::Float)
            };
            let loss: Tensor =
                entropy(logits + &batch.mask, &batch.policy) + entropy(wdl, &batch.wdl) * 2.0;
            let theirs = Tensor::run_backward(&[loss], &[flat], false, false).remove(0);
            assert!(theirs.abs().max().double_value(&[]) > 0.1);
            assert!(ours.allclose(&theirs, 1e-3, 1e-4, false), "{rules}, {net:?}");
        }
    }
}
