use inarow_game::{Cell, Position, Rules};

use crate::{EvalError, Evaluator};

/// The value and the chance of a draw, which is NaN if there is none.
const BEFORE_LOGITS: usize = 2;

/// Evaluations, remembered exactly in a fixed amount of memory.
pub struct Cache {
    bytes: usize,
    rules: Option<Rules>,
    keys: Vec<u64>,
    /// For each slot, those two and then the logits.
    answers: Vec<f32>,
    stride: usize,
}

impl Cache {
    /// With no bytes it remembers nothing.
    pub fn new(bytes: usize) -> Cache {
        Cache { bytes, rules: None, keys: vec![], answers: vec![], stride: 0 }
    }

    fn prepare(&mut self, rules: Rules) {
        self.rules = Some(rules);
        let most_moves = if rules.gravity() { rules.width() } else { rules.cell_count() };
        self.stride = BEFORE_LOGITS + most_moves;
        let slots = self.bytes / (size_of::<u64>() + self.stride * size_of::<f32>());
        self.keys = vec![0; slots];
        self.answers = vec![0.0; slots * self.stride];
    }

    /// What identifies a question, and where its answer belongs.
    #[inline]
    pub fn key(&mut self, position: &Position, moves: &[Cell]) -> u64 {
        if self.rules != Some(position.rules()) {
            self.prepare(position.rules());
        }
        // The moves are part of the question. The lowest bit tells a key from an empty slot.
        let (fours, rest) = moves.as_chunks::<4>();
        let joined = |cells: &[Cell]| {
            cells.iter().fold(0, |all, cell| all << 16 | (cell.index() as u64 + 1))
        };
        let mix =
            |sum: u64, word: u64| (sum.rotate_left(29) ^ word).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let asked = fours.iter().map(|four| joined(four)).fold(mix(0, joined(rest)), mix);
        position.hash() ^ asked | 1
    }

    #[inline]
    fn slot(&self, key: u64) -> usize {
        ((u128::from(key) * self.keys.len() as u128) >> 64) as usize
    }

    /// The value, the chance of a draw, and the logits of so many moves.
    #[inline]
    pub fn get(&self, key: u64, moves: usize) -> Option<(f32, Option<f32>, &[f32])> {
        let slot = self.slot(key);
        let is_known = self.keys.get(slot) == Some(&key);
        let answer =
            is_known.then(|| &self.answers[slot * self.stride..][..BEFORE_LOGITS + moves])?;
        Some((answer[0], Some(answer[1]).filter(|draw| !draw.is_nan()), &answer[BEFORE_LOGITS..]))
    }

    #[inline]
    pub fn put(&mut self, key: u64, value: f32, draw: Option<f32>, logits: &[f32]) {
        let slot = self.slot(key);
        let Some(stored_key) = self.keys.get_mut(slot) else { return };
        *stored_key = key;
        let answer = &mut self.answers[slot * self.stride..][..BEFORE_LOGITS + logits.len()];
        answer[0] = value;
        answer[1] = draw.unwrap_or(f32::NAN);
        answer[BEFORE_LOGITS..].copy_from_slice(logits);
    }
}

/// Remembers a deterministic evaluator's answers exactly, in a fixed amount of memory.
pub struct Cached<E> {
    inner: E,
    cache: Cache,
    misses: u64,
}

impl<E> Cached<E> {
    /// No bytes means no cache.
    pub fn new(inner: E, bytes: usize) -> Cached<E> {
        Cached { inner, cache: Cache::new(bytes), misses: 0 }
    }

    /// How often the inner evaluator has been asked.
    pub fn misses(&self) -> u64 {
        self.misses
    }
}

impl<E: Evaluator> Evaluator for Cached<E> {
    fn evaluate(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        Ok(self.evaluate_with_draw(position, moves, logits)?.0)
    }

    fn evaluate_with_draw(
        &mut self,
        position: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        let key = self.cache.key(position, moves);
        if let Some((value, draw, known)) = self.cache.get(key, moves.len()) {
            logits.copy_from_slice(known);
            return Ok((value, draw));
        }
        self.misses += 1;
        let (value, draw) = self.inner.evaluate_with_draw(position, moves, logits)?;
        self.cache.put(key, value, draw, logits);
        Ok((value, draw))
    }
}
