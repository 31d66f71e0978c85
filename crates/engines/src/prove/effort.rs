//! Counting the work of a proof, and asking when to stop.

/// An evaluation by a net takes about as long as this many moves of a search by fours.
pub const MOVES_IN_AN_EVALUATION: u64 = 50;
const MOVES_BETWEEN_QUESTIONS: u64 = 128;

pub(super) struct Effort<'a> {
    pub moves: u64,
    next_question: u64,
    pub is_over: bool,
    must_stop: &'a dyn Fn(u64) -> bool,
}

impl<'a> Effort<'a> {
    pub fn new(must_stop: &'a dyn Fn(u64) -> bool) -> Effort<'a> {
        Effort { moves: 0, next_question: MOVES_BETWEEN_QUESTIONS, is_over: false, must_stop }
    }

    pub fn spend(&mut self, moves: u64) {
        self.moves += moves;
        if self.moves >= self.next_question {
            self.next_question = self.moves + MOVES_BETWEEN_QUESTIONS;
            self.is_over |= (self.must_stop)(self.moves);
        }
    }
}
