//! Notices a job whose games only repeat themselves.

use std::collections::HashSet;
use std::path::PathBuf;

use inarow_base::{Error, Result};
use inarow_data::{GameRecord, ShardReader};
use inarow_game::Cell;

use crate::selfplay::recipe::{Recipe, Repeats};

/// What repeats itself does so early, so later games are not watched.
const MOST_WATCHED: usize = 10_000;
/// Among fewer games of a larger job, repeats may be chance.
const LEAST_TO_JUDGE: usize = 100;
const MOST_REPEATS: f64 = 0.1;

pub(super) struct Variety<'a> {
    recipe: &'a Recipe,
    different: HashSet<Vec<Cell>>,
    earlier: usize,
    planned: usize,
    played: usize,
    repeats: usize,
}

impl<'a> Variety<'a> {
    /// For `planned` games that join those of the `shards`.
    pub fn new(recipe: &'a Recipe, shards: &[PathBuf], planned: usize) -> Variety<'a> {
        let is_watched = recipe.repeats != Repeats::Allowed && planned > 0;
        // A damaged shard is for `dataset verify` to name.
        let readers = shards.iter().filter_map(|path| ShardReader::open(path).ok());
        let earlier = readers.flat_map(|reader| reader.map_while(Result::ok));
        let earlier = earlier.take(if is_watched { MOST_WATCHED } else { 0 });
        let different: HashSet<_> = earlier.map(|record| record.moves).collect();
        Variety { recipe, earlier: different.len(), different, planned, played: 0, repeats: 0 }
    }

    pub fn check(&mut self, record: &GameRecord) -> Result<()> {
        if self.recipe.repeats == Repeats::Allowed || self.played >= MOST_WATCHED {
            return Ok(());
        }
        self.played += 1;
        self.repeats += usize::from(!self.different.insert(record.moves.clone()));
        let is_repetitive = match self.recipe.is_of_a_tiny_game() {
            // Repeats cannot be helped there, but the games can do more than go round their starts.
            true => self.played == self.planned.min(LEAST_TO_JUDGE) && self.only_goes_round(),
            false => {
                let judged = self.played.max(LEAST_TO_JUDGE).min(self.earlier + self.planned);
                let is_chance = self.repeats == 1 && !self.only_goes_round();
                self.repeats as f64 > MOST_REPEATS * judged as f64 && !is_chance
            }
        };
        if !is_repetitive {
            return Ok(());
        }
        Err(Error::usage(format!(
            "{} of {} games only repeat earlier ones; start from more random stones or more openings, or vary the play with a temperature or the engine's noise",
            self.repeats, self.played
        )))
    }

    /// Whether a few fixed starts have each given one game, again and again.
    fn only_goes_round(&self) -> bool {
        let Recipe { openings, random_plies, .. } = self.recipe;
        let has_fixed_starts = !openings.is_empty() || random_plies[1] == 0;
        has_fixed_starts && self.repeats > 0 && self.different.len() <= openings.len().max(1)
    }
}
