//! A line net in libtorch, on one row for each cell in focus and each line of the whole batch.
//! docs/line-net.md has a figure.
//!
//! The backward pass is written out. Autograd would undo each sum over lines by sorting its
//! indices, where the same sum with rows and members swapped is several times as fast.

use inarow_net::sparse::LINE_KINDS;
use tch::Tensor;

use crate::dense::{Dense, relu_backward};
use crate::heads::{Heads, HeadsTrace, Outputs};
use crate::layout::Layout;
use crate::tensors::LineInput;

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
            let _ = rows(&messages).addmm_(&rows(&line_sums), &self.lines[kind].weight);
        }
        let received = batch.receivers.scatter(&messages.relu_());
        let output = (&cells + &self.mix.bias).addmm_(&received, &self.mix.weight).relu_();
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
        let at_received = at_output.mm_out(&trace.received, &self.mix.weight.tr());
        let at_messages = relu_backward(batch.receivers.gather(&at_received), &trace.messages);
        for (kind, rows) in batch.kinds() {
            gradients.lines[kind].accumulate(&rows(&trace.line_sums), &rows(&at_messages));
            let _ =
                rows(&at_messages).mm_out(&rows(&trace.line_sums), &self.lines[kind].weight.tr());
        }
        let at_line_sums = trace.line_sums;
        // The residual connection passes the gradient on as it is.
        let mut at_input = at_output;
        at_input += batch.senders.scatter(&at_line_sums);
        relu_backward(at_input, &trace.input)
    }
}

pub(crate) struct LineNet {
    stem: Dense,
    blocks: Vec<Block>,
    heads: Heads,
}

/// What the backward pass needs of the forward pass.
pub(crate) struct Trace {
    blocks: Vec<BlockTrace>,
    trunk: Tensor,
    heads: HeadsTrace,
}

impl LineNet {
    /// Its layers are views of `flat`.
    pub fn new(layout: &Layout, flat: &Tensor) -> LineNet {
        let dense = |name: String| Dense::new(layout, flat, &name);
        let block = |block: usize| Block {
            lines: (0..LINE_KINDS)
                .map(|kind| dense(format!("blocks.{block}.lines.{kind}")))
                .collect(),
            mix: dense(format!("blocks.{block}.mix")),
        };
        LineNet {
            stem: Dense::new(layout, flat, "stem"),
            blocks: (0..layout.architecture.blocks).map(block).collect(),
            heads: Heads::new(layout, flat),
        }
    }

    pub fn forward(&self, batch: &LineInput) -> (Outputs, Trace) {
        let mut trunk = self.stem.forward(&batch.planes).relu_();
        let mut blocks = Vec::new();
        for block in &self.blocks {
            let (output, trace) = block.forward(trunk, batch);
            trunk = output;
            blocks.push(trace);
        }
        let (outputs, heads) = self.heads.on_lines(&trunk, batch);
        (outputs, Trace { blocks, trunk, heads })
    }

    /// Adds each layer's gradient to the same layer of `gradients`.
    pub fn backward(
        &self,
        batch: &LineInput,
        trace: Trace,
        at_outputs: &Outputs,
        gradients: &mut LineNet,
    ) {
        let at_trunk = self.heads.backward(
            &trace.trunk,
            batch,
            &trace.heads,
            at_outputs,
            &mut gradients.heads,
        );
        let mut gradient = relu_backward(at_trunk, &trace.trunk);
        let blocks = self.blocks.iter().zip(&mut gradients.blocks).zip(trace.blocks);
        for ((block, gradients), trace) in blocks.rev() {
            gradient = block.backward(gradient, batch, trace, gradients);
        }
        gradients.stem.accumulate(&batch.planes, &gradient);
    }
}
