//! How the games of a dataset begin, and what keeps them from repeating.

use inarow_game::{Cell, Rules};
use serde::{Deserialize, Serialize};

/// A game draws its start from at least this many times as many as there are games before it.
const STARTS_FOR_A_GAME: f64 = 50.0;
/// Without gravity, a random stone lands on one of about this many cells near the others.
const CELLS_NEARBY: usize = 20;
/// With fewer random starts than this, a dataset must repeat itself.
const STARTS_OF_A_TINY_GAME: f64 = 1e6;

/// What is done about games that are the same, move for move. Most engines play one game from one start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Repeats {
    /// Later games take only the longer of `random_plies`, as the short starts are soon used up.
    /// If the games repeat all the same, they are refused.
    Avoided,
    /// A job ends with an error once a tenth of its games repeat.
    Refused,
    /// For a run, whose net changes from one generation to the next.
    Allowed,
}

/// Everything besides the engine that decides the games.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    pub game: Rules,
    pub seed: u64,
    pub generation: u64,
    /// The least and most random stones to start from, when there are no openings.
    pub random_plies: [usize; 2],
    /// How many random starts are tried, to keep the one that the engine finds most even.
    pub balance: usize,
    /// Without gravity, the share of the random starts that lie in the middle of the board.
    pub middle: f64,
    /// What the prover may spend on finding a win that was missed, as a share of the game's evaluations.
    pub prove: f64,
    /// A game ends once both sides' searches give a draw more than this chance.
    pub draw_chance: f64,
    /// A side resigns once its search expects less than this share of the points.
    pub resign: f64,
    pub temperature: f32,
    /// For how many moves after the start the temperature holds.
    pub temperature_plies: usize,
    /// Games in flight on each thread, their leaves evaluated together; 0 plays one at a time.
    pub batch: usize,
    pub repeats: Repeats,
    /// Game `n` starts from opening `n`, round and round.
    #[serde(skip)]
    pub openings: Vec<Vec<Cell>>,
}

impl Recipe {
    /// Random starts that suit the board, and no temperature.
    pub fn new(game: Rules) -> Recipe {
        let random_plies = match game.gravity() || game.cell_count() < 36 {
            true => [0, (game.cell_count() / 4).min(10)],
            false => [1, 6],
        };
        Recipe {
            game,
            seed: 0,
            generation: 0,
            random_plies,
            balance: 1,
            middle: 0.0,
            prove: 0.0,
            draw_chance: 1.0,
            resign: 0.0,
            temperature: 0.0,
            temperature_plies: 1000,
            batch: 0,
            repeats: Repeats::Avoided,
            openings: Vec::new(),
        }
    }

    /// About how many random starts have so many stones.
    fn starts_of(&self, plies: usize) -> f64 {
        let cells = self.game.cell_count();
        let choices = |ply: usize| match ply {
            _ if self.game.gravity() => self.game.width(),
            0 => cells,
            _ => CELLS_NEARBY.min(cells.saturating_sub(ply)),
        };
        (0..plies).map(|ply| choices(ply) as f64).product()
    }

    /// The least and most random stones of game `number`.
    pub(super) fn plies_of(&self, number: u64) -> [usize; 2] {
        let [least, most] = self.random_plies;
        let most = most.max(least);
        // Tic-tac-toe has too few starts of any length to spare the short ones.
        if self.repeats != Repeats::Avoided || self.game.cell_count() < 12 {
            return [least, most];
        }
        let needed = STARTS_FOR_A_GAME * self.balance as f64 * number as f64;
        let enough = (least..most).find(|&plies| self.starts_of(plies) >= needed);
        [enough.unwrap_or(most), most]
    }

    pub(super) fn is_of_a_tiny_game(&self) -> bool {
        let [_, most] = Recipe::new(self.game).random_plies;
        self.starts_of(most) < STARTS_OF_A_TINY_GAME
    }
}
