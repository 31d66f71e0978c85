//! Cross-entropy of the policy, of win, draw and loss, and of the auxiliary targets.

use inarow_zero::replay::{Auxiliary, Batch};
use inarow_zero::train::{Losses, Settings};
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::layout::Layout;
use crate::tensors::{floats, tensor};

/// Added to the logit of an illegal move.
const MASKED: f32 = -1e4;

/// A [`Batch`]'s targets as tensors on the net's device, with a row for each position.
pub struct Targets<'a> {
    batch: &'a Batch,
    device: Device,
    mask: Tensor,
    /// The search's probabilities, by cell.
    pub policy: Tensor,
    /// The chances of a win, a draw and a loss.
    pub wdl: Tensor,
}

fn cross_entropy_sum(logits: &Tensor, target: &Tensor) -> Tensor {
    -(logits.log_softmax(1, Kind::Float) * target).sum(Kind::Float)
}

/// Of `cross_entropy_sum`, at the logits. A stored policy is rounded, so it may not add up to 1.
fn cross_entropy_gradient(logits: &Tensor, target: &Tensor) -> Tensor {
    logits.softmax(1, Kind::Float) * target.sum_dim_intlist(1, true, Kind::Float) - target
}

impl<'a> Targets<'a> {
    pub(crate) fn new(batch: &'a Batch, device: Device) -> Targets<'a> {
        let mask = batch.legal.mapv(|is_legal| if is_legal { 0.0 } else { MASKED });
        Targets {
            batch,
            device,
            mask: tensor(mask.view(), device),
            policy: tensor(batch.policy.view(), device),
            wdl: tensor(batch.wdl.view(), device),
        }
    }

    /// By cell, when the game ended: 1 for a stone of the side to move, -1 for the other's, else 0.
    pub fn final_board(&self) -> Tensor {
        tensor(self.batch.final_board.view(), self.device).to_kind(Kind::Float)
    }

    /// The moves of both sides until the game ended.
    pub fn plies_left(&self) -> Tensor {
        tensor(self.batch.plies_left.view(), self.device).to_kind(Kind::Float)
    }

    /// The cell of the opponent's next move, or -1 where the game ended before it.
    pub fn reply(&self) -> Tensor {
        tensor(self.batch.reply.view(), self.device)
    }

    fn legal_logits(&self, logits: &Tensor) -> Tensor {
        logits.reshape_as(&self.mask) + &self.mask
    }

    /// The mean cross-entropy of the policy, over the legal moves.
    pub fn policy_loss(&self, logits: &Tensor) -> Tensor {
        cross_entropy_sum(&self.legal_logits(logits), &self.policy) / self.batch.len() as f64
    }

    /// For three logits a position, their mean cross-entropy. For one value, its mean squared error.
    pub fn value_loss(&self, value: &Tensor) -> Tensor {
        self.value_loss_sum(value) / self.batch.len() as f64
    }

    fn value_loss_sum(&self, value: &Tensor) -> Tensor {
        if value.numel() != self.batch.len() {
            return cross_entropy_sum(&value.reshape_as(&self.wdl), &self.wdl);
        }
        let target = self.wdl.select(1, 0) - self.wdl.select(1, 2);
        (value.reshape_as(&target) - target).square().sum(Kind::Float)
    }

    /// The batch, with its policy and its value moved this `share` of the way to a teacher's logits.
    pub(crate) fn taught(&self, policy: &Tensor, wdl: &Tensor, share: f64) -> Batch {
        let mut batch = self.batch.clone();
        for (array, target, logits) in [
            (&mut batch.policy, &self.policy, &self.legal_logits(policy)),
            (&mut batch.wdl, &self.wdl, wdl),
        ] {
            let mixed = floats(&target.lerp(&logits.softmax(1, Kind::Float), share));
            array.as_slice_mut().expect("a batch is written row by row").copy_from_slice(&mixed);
        }
        // These would only take room in a small net, as a teacher's answers say more.
        let columns = batch.auxiliary.iter_mut().flat_map(|targets| &mut targets.columns);
        columns.for_each(|column| column.weight = 0.0);
        batch
    }

    /// The gradient of the summed loss at the logits of each head.
    pub(crate) fn gradient(
        &self,
        layout: &Layout,
        outputs: &[Tensor],
        settings: &Settings,
    ) -> Vec<Tensor> {
        let heads = layout.design.heads.iter().zip(outputs);
        let gradients = heads.map(|(head, logits)| match head.name {
            "policy" => cross_entropy_gradient(&self.legal_logits(logits), &self.policy),
            "wdl" => cross_entropy_gradient(logits, &self.wdl) * settings.value_weight,
            name => {
                let targets = self.batch.auxiliary.iter().find(|targets| targets.head == name);
                let targets = targets.expect("every other head has auxiliary targets");
                self.auxiliary_gradient(logits, targets, settings.auxiliary_weight as f32)
            }
        });
        gradients.collect()
    }

    /// Of the summed binary cross-entropies, times `weight`.
    fn auxiliary_gradient(&self, logits: &Tensor, targets: &Auxiliary, weight: f32) -> Tensor {
        let usual: Vec<_> = targets.columns.iter().map(|column| column.usual_logit).collect();
        let weights: Vec<_> = targets.columns.iter().map(|column| column.weight * weight).collect();
        let rows = targets.chances.nrows() as i64;
        let idle_rows = logits.size()[0] - rows;
        let logits = logits.narrow(0, 0, rows).to_kind(Kind::Float) + self.device.tensor(&usual);
        let errors = logits.sigmoid() - tensor(targets.chances.view(), self.device);
        (errors * self.device.tensor(&weights)).constant_pad_nd([0, 0, 0, idle_rows])
    }

    pub(crate) fn loss_sums(&self, logits: &Tensor, value: &Tensor) -> LossSums {
        let logits = self.legal_logits(logits);
        let weight_of_top_move = self.policy.gather(1, &logits.argmax(1, true), false);
        let agreements = weight_of_top_move.ge_tensor(&self.policy.amax(1, true)).sum(Kind::Float);
        let policy = cross_entropy_sum(&logits, &self.policy);
        let sums = Tensor::stack(&[policy, self.value_loss_sum(value), agreements], 0);
        LossSums { samples: self.batch.len() as u64, sums: Some(sums.to_kind(Kind::Double)) }
    }
}

/// Losses that stay on their device until they are read, as reading waits for the device.
#[derive(Default)]
pub struct LossSums {
    pub(crate) samples: u64,
    /// Of the policy, the value, the agreements, and perhaps a loss of your own.
    sums: Option<Tensor>,
}

impl LossSums {
    pub(crate) fn with_own(self, mean: &Tensor) -> LossSums {
        let own = mean.detach().to_kind(Kind::Double).view([1]) * self.samples as f64;
        LossSums { sums: self.sums.map(|sums| Tensor::cat(&[sums, own], 0)), ..self }
    }

    pub(crate) fn add(&mut self, other: LossSums) {
        self.samples += other.samples;
        self.sums = self.sums.take().into_iter().chain(other.sums).reduce(|sum, more| sum + more);
    }

    pub(crate) fn total(parts: impl IntoIterator<Item = LossSums>) -> LossSums {
        let mut total = LossSums::default();
        parts.into_iter().for_each(|part| total.add(part));
        total
    }

    pub(crate) fn read(&self) -> Losses {
        let Some(sums) = &self.sums else { return Losses::default() };
        let sums = Vec::<f64>::try_from(sums.to_device(tch::Device::Cpu)).expect("a flat tensor");
        let losses = Losses::from_sums(self.samples, sums[0], sums[1], sums[2]);
        sums.get(3).map_or(losses, |&own| losses.with_own(own))
    }
}
