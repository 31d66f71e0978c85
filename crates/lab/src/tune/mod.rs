//! Finds the best values of an engine's numeric options by games, and then tests them in a match.
//!
//! The path of the values follows from the results in the ledger, so nothing else need be saved.

mod games;
mod manifest;
mod parameter;
mod report;
mod request;
mod spsa;
mod subject;

use std::path::PathBuf;

use inarow_base::{Cancel, Result};

pub use games::Tuning;
pub use parameter::Parameter;
pub use report::Tuned;
pub use request::Request;

impl Tuning {
    /// Works on the current rayon pool. `after_games` gets each number of games that are done,
    /// those of earlier sittings too.
    pub fn run(&mut self, cancel: &Cancel, after_games: impl Fn(u64) + Sync) -> Result<Tuned> {
        let [of_steps, of_match] = self.openings(cancel)?;
        let mut climbed = Ok(());
        while climbed.is_ok() && self.spsa.steps() < self.steps() {
            climbed = self.play_round(&of_steps, cancel, &after_games);
        }
        let ratings = climbed.and_then(|()| self.play_match(&of_match, cancel, &after_games));
        // Whatever ends the play, the path so far gets its report.
        let tuned = report::publish(self, ratings.as_ref().ok())?;
        ratings.map(|_| tuned)
    }

    pub fn report_path(&self) -> PathBuf {
        self.folder.path().join(report::FILE)
    }
}
