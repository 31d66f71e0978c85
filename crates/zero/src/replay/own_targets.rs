//! Targets and weights that a user's code makes of each game.

use inarow_base::Result;
use inarow_data::GameRecord;
use ndarray::{Array1, Array2};

pub trait OwnTargets: Send + Sync {
    fn of_game(&self, record: &GameRecord) -> Result<GameTargets>;
}

/// With a row for each move after the game's start. Every game has the same columns.
pub struct GameTargets {
    pub numbers: Array2<f32>,
    /// How often each position is drawn, against the others. None is negative.
    pub weights: Option<Array1<f32>>,
}
