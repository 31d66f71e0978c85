//! A line net's forward and backward pass for training, written by hand for speed. A test holds it
//! to the design under autograd. docs/line-net.md has a figure.
//!
//! Autograd would undo each sum over lines by sorting its indices, where the same sum with rows and
//! members swapped is several times as fast.

use inarow_net::design::Reads;
use inarow_net::sparse::LINE_KINDS;
use tch::{Kind, Tensor};

use crate::layout::{Dense, Layout};
use crate::tensors::LineInput;

impl Dense {
    fn forward(&self, input: &Tensor) -> Tensor {
        self.bias.addmm(input, &self.weight.tr())
    }

    /// For a layer that holds gradients in place of weights: adds those of one use.
    fn accumulate(&mut self, input: &Tensor, at_output: &Tensor) {
        let _ = self.weight.tr().addmm_(&input.tr(), at_output);
        self.bias += at_output.sum_dim_intlist(0, false, at_output.kind());
    }
}

/// Takes `gradient` back through the ReLU that gave `output`, in place.
fn relu_backward(gradient: Tensor, output: &Tensor) -> Tensor {
    let _ = output.threshold_backward_grad_input(&gradient, &gradient, 0.0);
    gradient
}

struct Block {
    /// One for each kind of line.
    lines: Vec<Dense>,
    mix: Dense,
}

struct BlockTrace {
    input: Tensor,
    line_sums: Tensor,
    messages: Tensor,
    received: Tensor,
}

impl Block {
    fn forward(&self, cells: Tensor, batch: &LineInput) -> (Tensor, BlockTrace) {
        let line_sums = batch.senders.gather(&cells);
        let mut messages = line_sums.empty_like();
        for (kind, rows) in batch.kinds() {
            rows(&messages).copy_(&self.lines[kind].bias);
            let _ = rows(&messages).addmm_(&rows(&line_sums), &self.lines[kind].weight.tr());
        }
        let received = batch.receivers.scatter(&messages.relu_());
        let output = (&cells + &self.mix.bias).addmm_(&received, &self.mix.weight.tr()).relu_();
        (output, BlockTrace { input: cells, line_sums, messages, received })
    }

    /// From the gradient before this block's last ReLU to that before the ReLU that gave its input.
    fn backward(
        &self,
        at_output: Tensor,
        batch: &LineInput,
        trace: BlockTrace,
        gradients: &mut Block,
    ) -> Tensor {
        gradients.mix.accumulate(&trace.received, &at_output);
        // Gradients take the place of values that are done with, while those are still in the cache.
        let at_received = at_output.mm_out(&trace.received, &self.mix.weight);
        let at_messages = relu_backward(batch.receivers.gather(&at_received), &trace.messages);
        for (kind, rows) in batch.kinds() {
            gradients.lines[kind].accumulate(&rows(&trace.line_sums), &rows(&at_messages));
            let _ = rows(&at_messages).mm_out(&rows(&trace.line_sums), &self.lines[kind].weight);
        }
        let at_line_sums = trace.line_sums;
        // The residual connection passes the gradient on as it is.
        let mut at_input = at_output;
        at_input += batch.senders.scatter(&at_line_sums);
        relu_backward(at_input, &trace.input)
    }
}

struct LineNet {
    stem: Dense,
    blocks: Vec<Block>,
    summary: Dense,
    heads: Vec<(Reads, Dense)>,
}

/// What the backward pass needs of the forward pass.
struct Trace {
    blocks: Vec<BlockTrace>,
    trunk: Tensor,
    pooled: Tensor,
    summary: Tensor,
}

impl LineNet {
    /// Its layers are views of `flat`.
    fn new(layout: &Layout, flat: &Tensor) -> LineNet {
        let dense = |name: &str| layout.dense(flat, name);
        let block = |block: usize| Block {
            lines: (0..LINE_KINDS)
                .map(|kind| dense(&format!("blocks.{block}.lines.{kind}")))
                .collect(),
            mix: dense(&format!("blocks.{block}.mix")),
        };
        let heads = layout.design.heads.iter().map(|head| (head.reads, dense(&head.layer.name)));
        LineNet {
            stem: dense("stem"),
            blocks: (0..layout.architecture.blocks).map(block).collect(),
            summary: dense("value.hidden"),
            heads: heads.collect(),
        }
    }

    fn forward(&self, batch: &LineInput) -> (Vec<Tensor>, Trace) {
        let mut trunk = self.stem.forward(&batch.planes).relu_();
        let mut blocks = Vec::new();
        for block in &self.blocks {
            let (output, trace) = block.forward(trunk, batch);
            trunk = output;
            blocks.push(trace);
        }
        let pooled = batch.boards.gather(&trunk);
        let summary = self.summary.forward(&pooled).relu_();
        // The policy has one output, for which a product with a vector is faster.
        let (_, policy) = &self.heads[0];
        let mut outputs = vec![batch.on_boards(&(trunk.mv(&policy.weight.get(0)) + &policy.bias))];
        outputs.extend(self.heads[1..].iter().map(|(reads, head)| match reads {
            Reads::Trunk => head.forward(&trunk),
            Reads::Summary => head.forward(&summary),
        }));
        (outputs, Trace { blocks, trunk, pooled, summary })
    }

    /// Adds each layer's gradient to the same layer of `gradients`.
    fn backward(
        &self,
        batch: &LineInput,
        trace: Trace,
        mut at_outputs: Vec<Tensor>,
        gradients: &mut LineNet,
    ) {
        at_outputs[0] = batch.in_rows(&at_outputs[0]);
        let heads_of = |input| (0..self.heads.len()).filter(move |&at| self.heads[at].0 == input);

        let mut at_summary = trace.summary.zeros_like();
        for head in heads_of(Reads::Summary) {
            gradients.heads[head].1.accumulate(&trace.summary, &at_outputs[head]);
            at_summary += at_outputs[head].mm(&self.heads[head].1.weight);
        }
        let at_summary = relu_backward(at_summary, &trace.summary);
        gradients.summary.accumulate(&trace.pooled, &at_summary);

        let mut at_trunk = batch.boards.scatter(&at_summary.mm(&self.summary.weight));
        for head in heads_of(Reads::Trunk).rev() {
            gradients.heads[head].1.accumulate(&trace.trunk, &at_outputs[head]);
            let _ = at_trunk.addmm_(&at_outputs[head], &self.heads[head].1.weight);
        }
        let mut gradient = relu_backward(at_trunk, &trace.trunk);
        let blocks = self.blocks.iter().zip(&mut gradients.blocks).zip(trace.blocks);
        for ((block, gradients), trace) in blocks.rev() {
            gradient = block.backward(gradient, batch, trace, gradients);
        }
        gradients.stem.accumulate(&batch.planes, &gradient);
    }
}

/// What `stepwise::backpropagate` gives.
pub(crate) fn backpropagate(
    layout: &Layout,
    weights: &Tensor,
    kind: Kind,
    batch: &LineInput,
    at_outputs: impl Fn(&[Tensor]) -> Vec<Tensor>,
) -> (Vec<Tensor>, Tensor) {
    let weights = weights.to_kind(kind);
    let net = LineNet::new(layout, &weights);
    let (outputs, trace) = net.forward(batch);
    let gradient = weights.zeros_like();
    let at_outputs = at_outputs(&outputs).iter().map(|at| at.to_kind(kind)).collect();
    net.backward(batch, trace, at_outputs, &mut LineNet::new(layout, &gradient));
    (outputs, gradient.to_kind(Kind::Float))
}

#[cfg(test)]
mod tests {
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position, Rules};
    use inarow_net::{Architecture, NetKind};
    use inarow_zero::replay::{Batch, Encoding, Pick, ReplayBuffer};
    use inarow_zero::train::Settings;
    use tch::Reduction;

    use super::*;
    use crate::stepwise::{self, StepwiseNet, encoding_for};
    use crate::tensors::{Input, tensor};
    use crate::{Device, Targets, weights};

    const GAMES: [(Rules, &str); 2] =
        [(Rules::CONNECT4, "4444536712"), (Rules::RENJU, "h8i9g7i7i8g8f6e5j9a1")];

    fn batch_of((rules, moves): (Rules, &str), encoding: Encoding) -> Batch {
        let end = Position::from_notation(rules, moves).unwrap();
        let mut buffer = ReplayBuffer::default();
        buffer.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
        let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(&buffer, at)).collect();
        Batch::new(rules, &picks, encoding)
    }

    /// As training computes it.
    fn gradient(layout: &Layout, weights: &Tensor, batch: &Batch, kind: Kind) -> Tensor {
        let mut settings = Settings::default();
        (settings.value_weight, settings.auxiliary_weight) = (2.0, 0.5);
        let targets = Targets::new(batch, Device::CPU);
        let at_outputs = |outputs: &[Tensor]| targets.gradient(layout, outputs, &settings);
        match Input::new(&batch.input, 0, kind, Device::CPU) {
            Input::Lines(lines) => backpropagate(layout, weights, kind, &lines, at_outputs).1,
            planes => stepwise::backpropagate(layout, weights, kind, &planes, at_outputs).1,
        }
    }

    /// The summed loss itself, from the design, for autograd.
    fn loss(layout: &Layout, weights: &Tensor, batch: &Batch) -> Tensor {
        let input = Input::new(&batch.input, 0, Kind::Float, Device::CPU);
        let outputs = StepwiseNet::new(layout, weights, Kind::Float).forward(&input);
        let targets = Targets::new(batch, Device::CPU);
        let mean = targets.policy_loss(&outputs[0]) + targets.value_loss(&outputs[1]) * 2.0;
        let mut loss = mean * batch.len() as f64;
        assert_eq!(outputs.len(), 2 + batch.auxiliary.len());
        for (logits, auxiliary) in outputs[2..].iter().zip(&batch.auxiliary) {
            for (at, column) in auxiliary.columns.iter().enumerate() {
                let chances = (logits.select(1, at as i64) + column.usual_logit as f64).sigmoid();
                let wanted = tensor(auxiliary.chances.column(at), Device::CPU);
                let sum = chances.binary_cross_entropy(&wanted, None::<Tensor>, Reduction::Sum);
                loss += sum * 0.5 * f64::from(column.weight);
            }
        }
        loss
    }

    #[test]
    fn the_gradient_of_either_net_is_autograds() {
        for kind in [NetKind::Lines, NetKind::Plain] {
            let mut net = Architecture::default();
            (net.kind, net.blocks) = (kind, 2);
            let layout = Layout::new(net, true);
            let factors = weights::factors(&layout);
            for batch in GAMES.map(|game| batch_of(game, encoding_for(kind))) {
                let noise = weights::random(&layout, 2).roll(999, 0) * 0.1;
                let numbers = weights::random(&layout, 1) + noise;
                let ours = gradient(&layout, &(&numbers * &factors), &batch, Kind::Float);
                let numbers = numbers.set_requires_grad(true);
                let loss = loss(&layout, &(&numbers * &factors), &batch);
                let theirs = Tensor::run_backward(&[loss], &[numbers], false, false).remove(0);
                assert!(theirs.abs().max().double_value(&[]) > 0.1);
                assert!((ours * &factors).allclose(&theirs, 1e-3, 1e-4, false), "{kind:?}");
            }
        }
    }

    #[test]
    fn idle_rows_change_no_gradient_and_bf16_changes_it_little() {
        let layout = Layout::new(Architecture::default(), true);
        let weights = weights::random(&layout, 1) * weights::factors(&layout);
        let exact = gradient(&layout, &weights, &batch_of(GAMES[0], Encoding::Lines), Kind::Float);
        let padded = batch_of(GAMES[0], Encoding::PaddedLines);
        let error = |kind| {
            let difference = gradient(&layout, &weights, &padded, kind) - &exact;
            (difference.norm() / exact.norm()).double_value(&[])
        };
        assert!(error(Kind::Float) < 1e-4);
        assert!(error(Kind::BFloat16) < 0.15);
    }
}
