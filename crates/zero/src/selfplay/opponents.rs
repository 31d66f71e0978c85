//! Games in which the learner has only one side.

use inarow_base::seed;
use inarow_engines::Blueprint;
use inarow_game::Player;
use rand::Rng;

use crate::selfplay::recipe::Recipe;

/// Each with its share of the games. The rest are self-play.
#[derive(Default)]
pub(crate) struct Opponents {
    pub engines: Vec<Blueprint>,
    shares: Vec<f64>,
}

impl Opponents {
    pub fn add(&mut self, engine: Blueprint, share: f64) {
        self.engines.push(engine);
        self.shares.push(share);
    }

    /// Which of them plays in game `number`, if one does, and its side.
    pub fn of_game(&self, recipe: &Recipe, number: u64) -> Option<(usize, Player)> {
        let mut rng = seed::stream("opponent", &[recipe.seed, recipe.generation, number]);
        let mut lot: f64 = rng.random();
        let which = self.shares.iter().position(|share| {
            lot -= share;
            lot < 0.0
        })?;
        Some((which, if rng.random() { Player::First } else { Player::Second }))
    }
}
