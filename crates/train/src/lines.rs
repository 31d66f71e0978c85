//! A line net in libtorch, on one row for each cell in focus and each line of the whole batch.
//!
//! The backward pass is written out. Autograd would undo each sum over lines by sorting its
//! indices, where the same sum with rows and members swapped is several times as fast.

use inarow_net::sparse::LINE_KINDS;
use tch::{Kind, Tensor};

use crate::input::SparseBatch;
use crate::layout::Layout;
use crate::net::Outputs;

/// A 1x1 convolution. The weight is by input, then output.
struct Dense {
    weight: Tensor,
    bias: Tensor,
}

impl Dense {
    fn of(&self, input: &Tensor) -> Tensor {
        self.bias.addmm(input, &self.weight)
    }

    /// For a layer that holds gradients: adds those of one use.
    fn learn(&mut self, input: &Tensor, slope: &Tensor) {
        let _ = self.weight.addmm_(&input.tr(), slope);
        self.bias += slope.sum_dim_intlist(0, false, Kind::Float);
    }

    /// The slope at the input, given that at the output.
    fn back(&self, slope: &Tensor) -> Tensor {
        slope.mm(&self.weight.tr())
    }
}

/// Takes `slope` back through the ReLU that gave `output`.
fn through_relu(slope: Tensor, output: &Tensor) -> Tensor {
    let _ = output.threshold_backward_grad_input(&slope, &slope, 0.0);
    slope
}

struct Block {
    lines: Vec<Dense>,
    mix: Dense,
}

pub(crate) struct LineNet {
    stem: Dense,
    blocks: Vec<Block>,
    policy: Dense,
    hidden: Dense,
    out: Dense,
}

struct BlockTrace {
    input: Tensor,
    sums: Tensor,
    news: Tensor,
    heard: Tensor,
}

/// What the backward pass needs of the forward pass.
pub(crate) struct Trace {
    blocks: Vec<BlockTrace>,
    trunk: Tensor,
    pooled: Tensor,
    hidden: Tensor,
}

impl LineNet {
    /// Its layers are views of `flat`.
    pub fn new(layout: &Layout, flat: &Tensor) -> LineNet {
        let dense = |name: &str| {
            let (weight, bias) = layout.layer(flat, name);
            Dense { weight, bias }
        };
        let layers: Vec<_> = layout.architecture.convolutions().collect();
        let block = |names: &[String]| Block {
            lines: names[..LINE_KINDS].iter().map(|name| dense(name)).collect(),
            mix: dense(&names[LINE_KINDS]),
        };
        LineNet {
            stem: dense("stem"),
            blocks: layers[1..].chunks(LINE_KINDS + 1).map(block).collect(),
            policy: dense("policy"),
            hidden: dense("value.hidden"),
            out: dense("value.out"),
        }
    }

    pub fn forward(&self, batch: &SparseBatch) -> (Outputs, Trace) {
        let (mut trunk, mut blocks) = (self.stem.of(&batch.planes).relu_(), Vec::new());
        for block in &self.blocks {
            let sums = batch.speakers.by_set.sums(&trunk);
            let mut news = sums.empty_like();
            for (kind, rows) in batch.kinds() {
                rows(&news).copy_(&block.lines[kind].bias);
                let _ = rows(&news).addmm_(&rows(&sums), &block.lines[kind].weight);
            }
            let heard = batch.hearers.by_cell.sums(&news.relu_());
            let output = (&trunk + &block.mix.bias).addmm_(&heard, &block.mix.weight).relu_();
            let input = std::mem::replace(&mut trunk, output);
            blocks.push(BlockTrace { input, sums, news, heard });
        }
        let in_focus = trunk.mv(&self.policy.weight.view([-1])) + &self.policy.bias;
        let policy = in_focus.new_zeros(batch.shape, (trunk.kind(), trunk.device())).put(
            &batch.places,
            &in_focus,
            false,
        );
        let pooled = batch.boards.by_set.sums(&trunk);
        let hidden = self.hidden.of(&pooled).relu_();
        ([policy, self.out.of(&hidden)], Trace { blocks, trunk, pooled, hidden })
    }

    /// Adds each layer's gradient to the same layer of `gradients`.
    pub fn backward(
        &self,
        batch: &SparseBatch,
        trace: Trace,
        [policy, value]: Outputs,
        gradients: &mut LineNet,
    ) {
        gradients.out.learn(&trace.hidden, &value);
        let hidden = through_relu(self.out.back(&value), &trace.hidden);
        gradients.hidden.learn(&trace.pooled, &hidden);
        let policy = policy.take(&batch.places).view([-1, 1]);
        gradients.policy.learn(&trace.trunk, &policy);
        let mut slope = batch.boards.by_cell.sums(&self.hidden.back(&hidden));
        slope = through_relu(slope.addmm_(&policy, &self.policy.weight.tr()), &trace.trunk);

        let blocks = self.blocks.iter().zip(&mut gradients.blocks).zip(trace.blocks);
        for ((block, gradient), trace) in blocks.rev() {
            gradient.mix.learn(&trace.heard, &slope);
            // Slopes take the place of values that are done with, while those are still in the cache.
            let heard = slope.mm_out(&trace.heard, &block.mix.weight.tr());
            let news = through_relu(batch.hearers.by_set.sums(&heard), &trace.news);
            for (kind, rows) in batch.kinds() {
                gradient.lines[kind].learn(&rows(&trace.sums), &rows(&news));
                let _ = rows(&news).mm_out(&rows(&trace.sums), &block.lines[kind].weight.tr());
            }
            slope += batch.speakers.by_cell.sums(&trace.sums);
            slope = through_relu(slope, &trace.input);
        }
        gradients.stem.learn(&batch.planes, &slope);
    }
}
