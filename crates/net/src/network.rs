use inarow_game::{Cell, Position};

/// The chances of a win, a draw and a loss for the side to move.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wdl(pub [f32; 3]);

impl Wdl {
    pub fn from_logits(logits: [f32; 3]) -> Wdl {
        let top = logits[0].max(logits[1]).max(logits[2]);
        let weights = logits.map(|logit| libm::expf(logit - top));
        let sum = weights[0] + weights[1] + weights[2];
        Wdl(weights.map(|weight| weight / sum))
    }

    /// Win less loss, from -1 to 1.
    pub fn value(self) -> f32 {
        self.0[0] - self.0[2]
    }
}

/// A model ready to run on any board size.
pub trait Network {
    /// Writes one policy logit for each of `moves`.
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl;
}
