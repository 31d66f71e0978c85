//! Training positions with their targets, as tensors.

use inarow_game::{Position, Rules, Symmetry};
use tch::Tensor;

use crate::Pool;
use crate::input::{Encoder, Form, Input};

/// Added to the logit of an illegal move.
const MASKED: f32 = -1e4;

/// A position of a pool, and how to turn it.
pub(crate) type Pick<'a> = (&'a Pool, usize, Symmetry);

pub(crate) struct Batch {
    pub input: Input,
    pub mask: Tensor,
    pub policy: Tensor,
    pub wdl: Tensor,
}

impl Batch {
    pub fn new(rules: Rules, picks: &[Pick], form: Form) -> Batch {
        let cells = rules.cell_count();
        let (mut encoder, mut wdl) = (Encoder::new(rules, form), Vec::new());
        let mut mask = vec![MASKED; picks.len() * cells];
        let mut policy = vec![0.0f32; mask.len()];
        let empty = Position::new(rules);
        for (row, &(pool, index, symmetry)) in picks.iter().enumerate() {
            let (sample, mut position) = (pool.sample(index), empty.clone());
            sample
                .moves
                .iter()
                .for_each(|&cell| position.play_unchecked(symmetry.apply(rules, cell)));
            encoder.push(&position);
            position.legal_moves().for_each(|cell| mask[row * cells + cell.index()] = 0.0);
            for &(cell, probability) in sample.policy {
                policy[row * cells + symmetry.apply(rules, cell).index()] = probability;
            }
            wdl.extend(sample.wdl);
        }
        let [mask, policy, wdl] = [mask, policy, wdl]
            .map(|values| form.device.tensor(&values).view([picks.len() as i64, -1]));
        Batch { input: encoder.finish(0), mask, policy, wdl }
    }
}
