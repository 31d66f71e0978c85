//! Which positions go into a batch, and how each is turned.

use inarow_base::seed::Stream;
use inarow_base::{Error, Result};
use inarow_game::{Position, Rules, Symmetry};
use rand::Rng;
use rand::distr::weighted::WeightedIndex;
use rand::seq::IndexedRandom;

use crate::replay::buffer::ReplayBuffer;

/// A position of a buffer, and how to turn it.
#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub(crate) buffer: &'a ReplayBuffer,
    pub(crate) index: usize,
    pub(crate) symmetry: Symmetry,
}

impl<'a> Pick<'a> {
    pub fn as_played(buffer: &'a ReplayBuffer, index: usize) -> Pick<'a> {
        Pick { buffer, index, symmetry: Symmetry::IDENTITY }
    }

    /// Those of its search.
    pub(crate) fn evaluations(&self) -> u32 {
        self.buffer.sample(self.index).row.evaluations
    }

    /// As it was played, after up to `plies` further moves that do not end the game.
    pub(crate) fn position_after(&self, rules: Rules, plies: usize) -> Position {
        let sample = self.buffer.sample(self.index);
        let ply = (usize::from(sample.row.ply) + plies).min(sample.game.len() - 1);
        let mut position = Position::new(rules);
        sample.game[..ply].iter().for_each(|&cell| position.play_unchecked(cell));
        position
    }
}

/// Data augmentation: a mirror image of a position teaches as much as the position.
pub fn with_random_symmetries<'a>(
    rules: Rules,
    mut picks: Vec<Pick<'a>>,
    rng: &mut Stream,
) -> Vec<Pick<'a>> {
    for pick in &mut picks {
        pick.symmetry = rules.symmetries().choose(rng).copied().unwrap_or(Symmetry::IDENTITY);
    }
    picks
}

/// Draws positions from several buffers, with replacement.
pub struct Sampler<'a> {
    buffers: Vec<&'a ReplayBuffer>,
    /// For each buffer, the positions in it and in those before it.
    ends: Vec<u64>,
    positions: u64,
    settled_weight: f64,
    /// Where a user has given the positions different weights.
    by_weight: Option<WeightedIndex<f64>>,
}

impl<'a> Sampler<'a> {
    /// A position that is forced or long proven is drawn `settled_weight` times as often.
    pub fn new(buffers: Vec<&'a ReplayBuffer>, settled_weight: f64) -> Result<Sampler<'a>> {
        let mut ends = Vec::new();
        let mut positions = 0;
        for buffer in &buffers {
            positions += buffer.len() as u64;
            ends.push(positions);
        }
        if positions == 0 {
            return Err(Error::failed("there are no positions to train on"));
        }
        // They are counted from each buffer's end.
        let weights = || buffers.iter().flat_map(|buffer| buffer.weights.iter().rev());
        let first = weights().next();
        let are_alike = weights().all(|weight| Some(weight) == first && *weight > 0.0);
        let by_weight = (!are_alike).then(|| WeightedIndex::new(weights().copied().map(f64::from)));
        let no_weight = |_| Error::usage("the targets give every position a weight of 0");
        let by_weight = by_weight.transpose().map_err(no_weight)?;
        Ok(Sampler { buffers, ends, positions, settled_weight, by_weight })
    }

    pub fn positions(&self) -> u64 {
        self.positions
    }

    fn draw_one(&self, rng: &mut Stream) -> Pick<'a> {
        loop {
            let drawn = match &self.by_weight {
                Some(by_weight) => rng.sample(by_weight) as u64,
                None => rng.random_range(0..self.positions),
            };
            let which = self.ends.partition_point(|&end| end <= drawn);
            let buffer = self.buffers[which];
            let index = (self.ends[which] - 1 - drawn) as usize;
            if !buffer.is_settled(index) || rng.random_bool(self.settled_weight) {
                return Pick::as_played(buffer, index);
            }
        }
    }

    /// `count` positions, each with a random symmetry.
    pub fn draw(&self, rules: Rules, count: usize, rng: &mut Stream) -> Vec<Pick<'a>> {
        let picks = (0..count).map(|_| self.draw_one(rng)).collect();
        with_random_symmetries(rules, picks, rng)
    }
}
