//! What a user says about a dataset's games. The rest is as its folder records, or else the default.

use std::path::{Path, PathBuf};

use inarow_base::settings::within;
use inarow_base::{Error, Result};
use inarow_data::openings;
use inarow_game::Rules;

use crate::selfplay::manifest::Manifest;
use crate::selfplay::recipe::{Recipe, Repeats};

/// The fields of a [`Recipe`] that have been named.
#[doc(hidden)]
pub struct Request {
    pub game: Rules,
    pub seed: Option<u64>,
    pub random_plies: Option<[usize; 2]>,
    pub balance: Option<usize>,
    pub temperature: Option<f32>,
    pub temperature_plies: Option<usize>,
    pub openings: Option<PathBuf>,
    pub batch: Option<usize>,
}

impl Request {
    /// `usual_batch` is asked only for a new dataset that names none.
    pub fn recipe(
        &self,
        folder: &Path,
        usual_batch: impl FnOnce() -> Result<usize>,
    ) -> Result<Recipe> {
        let recorded = Manifest::recorded_recipe(folder)?;
        let is_new = recorded.is_none();
        let mut recipe = recorded.unwrap_or_else(|| Recipe::new(self.game));
        recipe.game = self.game;
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        recipe.random_plies = self.random_plies.unwrap_or(recipe.random_plies);
        recipe.balance = self.balance.unwrap_or(recipe.balance);
        recipe.temperature = self.temperature.unwrap_or(recipe.temperature);
        recipe.temperature_plies = self.temperature_plies.unwrap_or(recipe.temperature_plies);
        if self.random_plies.is_some() {
            // Named lengths are kept to as they are.
            recipe.repeats = Repeats::Refused;
            recipe.openings.clear();
        }
        if let Some(path) = &self.openings {
            recipe.openings = openings::read(path, self.game)?;
        }
        recipe.batch = match self.batch {
            Some(batch) => batch,
            None if is_new => usual_batch()?,
            None => recipe.batch,
        };
        within("temperature", recipe.temperature, 0.0..=100.0).map_err(Error::Usage)?;
        if is_new && self.temperature_plies.is_some() && recipe.temperature == 0.0 {
            return Err(Error::usage("temperature_plies would do nothing: it needs a temperature"));
        }
        Ok(recipe)
    }
}
