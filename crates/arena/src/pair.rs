use inarow_game::Player;
use serde::{Deserialize, Serialize};

use crate::game::Game;

/// One opening, played with both colours. Under an opening rule, one game begun by each engine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pair {
    /// Its place among the pairs of these two engines, from 0.
    pub number: usize,
    pub games: [Game; 2],
    /// Whether the same engines played the same two games in an earlier pair.
    #[serde(skip)]
    pub repeat: bool,
}

impl Pair {
    /// From 0 to 4, for the engine of this name.
    pub fn half_points(&self, name: &str) -> usize {
        let side = |game: &Game| Player::BOTH[usize::from(game.names[0] != name)];
        self.games.iter().map(|game| (2.0 * game.outcome.points_for(side(game))) as usize).sum()
    }

    pub(crate) fn is_between(&self, one: &str, other: &str) -> bool {
        let [first, second] = &self.games[0].names;
        (first == one && second == other) || (first == other && second == one)
    }
}
