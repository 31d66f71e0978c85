//! Either kind of built-in net. There is no normalisation layer: a batch can be split across
//! threads exactly, and the trained weights are the model.

use inarow_net::NetKind;
use inarow_zero::replay::Encoding;
use tch::{Kind, Tensor};

use crate::heads::Outputs;
use crate::layout::Layout;
use crate::line_net::LineNet;
use crate::plain::PlainNet;
use crate::tensors::Input;

pub(crate) fn encoding_for(net: NetKind) -> Encoding {
    if net == NetKind::Lines { Encoding::Lines } else { Encoding::PlanesChannelsLast }
}

pub(crate) enum BuiltInNet {
    Plain(PlainNet),
    Lines(LineNet),
}

impl BuiltInNet {
    /// It computes in `kind`, but for a plain net's value head, which is f32.
    pub fn new(layout: &Layout, weights: &Tensor, kind: Kind) -> BuiltInNet {
        match layout.architecture.kind {
            NetKind::Lines => BuiltInNet::Lines(LineNet::new(layout, &weights.to_kind(kind))),
            _ => BuiltInNet::Plain(PlainNet::new(layout, weights, kind)),
        }
    }

    pub fn forward(&self, input: &Input) -> Outputs {
        match (self, input) {
            (BuiltInNet::Plain(net), Input::Planes(planes)) => net.forward(planes),
            (BuiltInNet::Lines(net), Input::Lines(batch)) => net.forward(batch).0,
            _ => unreachable!("an input is made for its kind of net"),
        }
    }
}

/// The outputs, and the gradient for `weights` of a loss whose gradient at the outputs is given.
pub(crate) fn backpropagate(
    layout: &Layout,
    weights: &Tensor,
    kind: Kind,
    input: &Input,
    at_outputs: impl Fn(&Outputs) -> Outputs,
) -> (Outputs, Tensor) {
    let Input::Lines(batch) = input else {
        return by_autograd(layout, weights, kind, input, at_outputs);
    };
    let weights = weights.to_kind(kind);
    let net = LineNet::new(layout, &weights);
    let (outputs, trace) = net.forward(batch);
    let gradient = weights.zeros_like();
    let at_outputs = at_outputs(&outputs).map(|gradient| gradient.to_kind(kind));
    net.backward(batch, trace, &at_outputs, &mut LineNet::new(layout, &gradient));
    (outputs, gradient.to_kind(Kind::Float))
}

fn by_autograd(
    layout: &Layout,
    weights: &Tensor,
    kind: Kind,
    input: &Input,
    at_outputs: impl Fn(&Outputs) -> Outputs,
) -> (Outputs, Tensor) {
    let weights = weights.detach().set_requires_grad(true);
    let tracked = BuiltInNet::new(layout, &weights, kind).forward(input);
    let outputs = tracked.map(Tensor::detach);
    // A stand-in for the loss, with the same gradient at the outputs.
    let gradients = at_outputs(&outputs);
    let terms = tracked.policy_and_wdl().into_iter().zip(gradients.policy_and_wdl());
    let loss: Tensor = terms.map(|(output, gradient)| (output * gradient).sum(Kind::Float)).sum();
    (outputs, Tensor::run_backward(&[loss], &[weights], false, false).remove(0))
}

#[cfg(test)]
mod tests {
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position, Rules};
    use inarow_net::Architecture;
    use inarow_zero::replay::{Batch, Column, Pick, ReplayBuffer};
    use inarow_zero::train::Settings;
    use ndarray::Array2;
    use tch::Reduction;

    use super::*;
    use crate::tensors::tensor;
    use crate::{Device, Targets, init, scaling};

    fn settings() -> Settings {
        let mut settings = Settings::default();
        settings.value_weight = 2.0;
        settings.auxiliary_weight = 0.5;
        settings
    }

    fn auxiliary_loss(logits: &Tensor, targets: &Array2<f32>, columns: &[Column]) -> Tensor {
        let targets = tensor(targets.view(), Device::CPU);
        let of_column = |(at, column): (i64, &Column)| {
            let chances = (logits.select(1, at) + f64::from(column.usual_logit)).sigmoid();
            let targets = targets.select(1, at);
            chances.binary_cross_entropy(&targets, None::<Tensor>, Reduction::Sum)
                * f64::from(column.weight)
        };
        (0..).zip(columns).map(of_column).sum()
    }

    /// The second route takes the loss itself through autograd, and so checks its gradient too.
    #[test]
    fn the_gradient_of_either_net_is_autograds() {
        let games = [(Rules::CONNECT4, "4444536712"), (Rules::RENJU, "h8i9g7i7i8g8f6e5j9a1")];
        for ((rules, moves), net) in
            games.into_iter().flat_map(|game| [(game, NetKind::Lines), (game, NetKind::Plain)])
        {
            let end = Position::from_notation(rules, moves).unwrap();
            let mut buffer = ReplayBuffer::default();
            buffer.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
            let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(&buffer, at)).collect();
            let batch = Batch::new(rules, &picks, encoding_for(net));
            let input = Input::new(&batch.input, 0, Kind::Float, Device::CPU);
            let targets = Targets::new(&batch, Device::CPU);
            let mut architecture = Architecture::default();
            architecture.kind = net;
            architecture.blocks = 2;
            let layout = Layout::for_training(architecture, &settings());
            let factors = scaling::factors(&layout);
            let flat = init::random(&layout, 1) + init::random(&layout, 2).roll(999, 0) * 0.1;

            let (_, ours) =
                backpropagate(&layout, &(&flat * &factors), Kind::Float, &input, |outputs| {
                    targets.gradient(outputs, &settings())
                });
            let flat = flat.set_requires_grad(true);
            let outputs =
                BuiltInNet::new(&layout, &(&flat * &factors), Kind::Float).forward(&input);
            let mean =
                targets.policy_loss(&outputs.policy) + targets.value_loss(&outputs.wdl) * 2.0;
            let mut loss = mean * batch.len() as f64;
            assert_eq!(outputs.auxiliary.is_some(), net == NetKind::Lines);
            if let (Some(logits), Some(of)) = (&outputs.auxiliary, &batch.auxiliary) {
                loss += auxiliary_loss(&logits.of_cells, &of.of_cells, &of.cell_columns) * 0.5;
                loss +=
                    auxiliary_loss(&logits.of_positions, &of.of_positions, &of.position_columns)
                        * 0.5;
            }
            let theirs = Tensor::run_backward(&[loss], &[flat], false, false).remove(0);
            assert!(theirs.abs().max().double_value(&[]) > 0.1);
            assert!((ours * factors).allclose(&theirs, 1e-3, 1e-4, false), "{rules}, {net:?}");
        }
    }

    #[test]
    fn idle_rows_change_no_gradient_and_bf16_changes_it_little() {
        let end = Position::from_notation(Rules::CONNECT4, "4444536712").unwrap();
        let mut buffer = ReplayBuffer::default();
        buffer.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
        let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(&buffer, at)).collect();
        let layout = Layout::for_training(Architecture::default(), &settings());
        let weights = init::random(&layout, 1) * scaling::factors(&layout);
        let gradient = |encoding, kind| {
            let batch = Batch::new(Rules::CONNECT4, &picks, encoding);
            let input = Input::new(&batch.input, 0, kind, Device::CPU);
            let targets = Targets::new(&batch, Device::CPU);
            backpropagate(&layout, &weights, kind, &input, |at| targets.gradient(at, &settings())).1
        };
        let exact = gradient(Encoding::Lines, Kind::Float);
        let error = |kind| {
            let difference = gradient(Encoding::PaddedLines, kind) - &exact;
            (difference.norm() / exact.norm()).double_value(&[])
        };
        assert!(error(Kind::Float) < 1e-4);
        assert!(error(Kind::BFloat16) < 0.15);
    }
}
