//! The heads of the built-in nets: from the trunk's channels to the outputs, and back.

use tch::{Kind, Tensor};

use crate::auxiliary::{AuxiliaryHeads, AuxiliaryOutputs};
use crate::dense::{Dense, relu_backward};
use crate::layout::Layout;
use crate::tensors::LineInput;

/// What the heads give, or the gradient at it. Each has a row for each position.
pub(crate) struct Outputs {
    /// Logits by cell.
    pub policy: Tensor,
    /// The logits of a win, a draw and a loss.
    pub wdl: Tensor,
    pub auxiliary: Option<AuxiliaryOutputs>,
}

impl Outputs {
    pub fn policy_and_wdl(&self) -> [&Tensor; 2] {
        [&self.policy, &self.wdl]
    }

    pub fn map(&self, change: impl Fn(&Tensor) -> Tensor) -> Outputs {
        Outputs {
            policy: change(&self.policy),
            wdl: change(&self.wdl),
            auxiliary: self.auxiliary.as_ref().map(|outputs| outputs.map(&change)),
        }
    }
}

pub(crate) struct Heads {
    policy: Dense,
    value_hidden: Dense,
    value_out: Dense,
    auxiliary: Option<AuxiliaryHeads>,
}

/// What a line net's backward pass needs of the forward pass.
pub(crate) struct HeadsTrace {
    pooled: Tensor,
    hidden: Tensor,
}

impl Heads {
    pub fn new(layout: &Layout, flat: &Tensor) -> Heads {
        Heads {
            policy: Dense::new(layout, flat, "policy"),
            value_hidden: Dense::new(layout, flat, "value.hidden"),
            value_out: Dense::new(layout, flat, "value.out"),
            auxiliary: AuxiliaryHeads::new(layout, flat),
        }
    }

    /// For a plain net, whose weights are by output. The value head is f32 whatever the trunk is.
    pub fn on_planes(&self, trunk: &Tensor) -> Outputs {
        let weight = self.policy.weight.to_kind(trunk.kind()).permute([0, 3, 1, 2]);
        let bias = self.policy.bias.to_kind(trunk.kind());
        let policy = trunk.conv2d(&weight, Some(&bias), [1, 1], [0, 0], [1, 1], 1);
        let policy = policy.flatten(1, -1).to_kind(Kind::Float);

        let board = &trunk.size()[2..];
        let mean = trunk.avg_pool2d(board, board, [0, 0], false, true, None);
        let max = trunk.max_pool2d(board, board, [0, 0], [1, 1], false);
        let pooled =
            Tensor::cat(&[mean.flatten(1, -1), max.flatten(1, -1)], 1).to_kind(Kind::Float);
        let linear = |input: &Tensor, layer: &Dense| input.linear(&layer.weight, Some(&layer.bias));
        let hidden = linear(&pooled, &self.value_hidden).relu_();
        Outputs { policy, wdl: linear(&hidden, &self.value_out), auxiliary: None }
    }

    /// For a line net, whose trunk has a row for each cell in focus.
    pub fn on_lines(&self, trunk: &Tensor, input: &LineInput) -> (Outputs, HeadsTrace) {
        let in_focus = trunk.mv(&self.policy.weight.view([-1])) + &self.policy.bias;
        let zeros = in_focus.new_zeros(input.shape, (trunk.kind(), trunk.device()));
        let without_padding = in_focus.narrow(0, 0, input.places.size()[0]);
        let policy = zeros.put(&input.places, &without_padding, false);

        let pooled = input.boards.gather(trunk);
        let hidden = self.value_hidden.forward(&pooled).relu_();
        let wdl = self.value_out.forward(&hidden);
        let auxiliary = self.auxiliary.as_ref().map(|heads| heads.forward(trunk, &hidden));
        (Outputs { policy, wdl, auxiliary }, HeadsTrace { pooled, hidden })
    }

    /// The gradient at a line net's trunk. Those of the heads' own layers are added to `gradients`.
    pub fn backward(
        &self,
        trunk: &Tensor,
        input: &LineInput,
        trace: &HeadsTrace,
        at_outputs: &Outputs,
        gradients: &mut Heads,
    ) -> Tensor {
        let mut auxiliary = self
            .auxiliary
            .as_ref()
            .zip(at_outputs.auxiliary.as_ref())
            .zip(gradients.auxiliary.as_mut());

        gradients.value_out.accumulate(&trace.hidden, &at_outputs.wdl);
        let mut at_hidden = self.value_out.backward(&at_outputs.wdl);
        if let Some(((heads, at_outputs), gradients)) = &mut auxiliary {
            gradients.of_positions.accumulate(&trace.hidden, &at_outputs.of_positions);
            at_hidden += heads.of_positions.backward(&at_outputs.of_positions);
        }
        let at_hidden = relu_backward(at_hidden, &trace.hidden);
        gradients.value_hidden.accumulate(&trace.pooled, &at_hidden);
        let mut at_trunk = input.boards.scatter(&self.value_hidden.backward(&at_hidden));
        if let Some(((heads, at_outputs), gradients)) = auxiliary {
            gradients.of_cells.accumulate(trunk, &at_outputs.of_cells);
            let _ = at_trunk.addmm_(&at_outputs.of_cells, &heads.of_cells.weight.tr());
        }

        let padding = trunk.size()[0] - input.places.size()[0];
        let at_logits = at_outputs.policy.take(&input.places).constant_pad_nd([0, padding]);
        let at_logits = at_logits.view([-1, 1]);
        gradients.policy.accumulate(trunk, &at_logits);
        at_trunk.addmm_(&at_logits, &self.policy.weight.tr())
    }
}
