use inarow_game::{Cell, Position, Rules};

use crate::{EvalError, Evaluator};

/// Remembers a deterministic evaluator's answers exactly, in a fixed amount of memory.
pub struct Cached<E> {
    inner: E,
    bytes: usize,
    rules: Option<Rules>,
    keys: Vec<u64>,
    /// For each slot, the value and then the logits.
    answers: Vec<f32>,
    stride: usize,
    misses: u64,
}

impl<E> Cached<E> {
    /// No bytes means no cache.
    pub fn new(inner: E, bytes: usize) -> Cached<E> {
        Cached { inner, bytes, rules: None, keys: vec![], answers: vec![], stride: 0, misses: 0 }
    }

    /// How often the inner evaluator has been asked.
    pub fn misses(&self) -> u64 {
        self.misses
    }

    fn prepare(&mut self, rules: Rules) {
        self.rules = Some(rules);
        self.stride = 1 + if rules.gravity() { rules.width() } else { rules.cell_count() };
        let slots = self.bytes / (size_of::<u64>() + self.stride * size_of::<f32>());
        self.keys = vec![0; slots];
        self.answers = vec![0.0; slots * self.stride];
    }
}

impl<E: Evaluator> Evaluator for Cached<E> {
    fn evaluate(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        if self.rules != Some(position.rules()) {
            self.prepare(position.rules());
        }
        if self.keys.is_empty() {
            self.misses += 1;
            return self.inner.evaluate(position, moves, logits);
        }
        // The moves are part of the question. The lowest bit tells a key from an empty slot.
        let asked = moves
            .iter()
            .fold(0u64, |sum, cell| sum.wrapping_mul(1021).wrapping_add(cell.index() as u64 + 1));
        let key = position.hash() ^ asked.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
        let slot = ((u128::from(key) * self.keys.len() as u128) >> 64) as usize;
        let answer = &mut self.answers[slot * self.stride..][..=moves.len()];
        if self.keys[slot] != key {
            self.misses += 1;
            self.keys[slot] = 0;
            answer[0] = self.inner.evaluate(position, moves, &mut answer[1..])?;
            self.keys[slot] = key;
        }
        logits.copy_from_slice(&answer[1..]);
        Ok(answer[0])
    }
}
