//! The engine of a dataset, as its folder records it.

use std::path::Path;

use inarow_base::{Error, Result};
use inarow_engines::{Blueprint, Entrant};
use inarow_game::Rules;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Roster {
    /// Its name is what the games call it.
    #[serde(flatten)]
    player: Entrant,
    /// Those that worked here, before a release changed the engine.
    former: Vec<Entrant>,
}

impl Roster {
    pub fn of(engine: &Blueprint) -> Roster {
        Roster { player: Entrant::of(engine), former: Vec::new() }
    }

    /// The recorded engine. If a release has changed it, its further games get a name of their own.
    pub fn go_on(&mut self, engine: &Blueprint, rules: Rules, folder: &Path) -> Result<Blueprint> {
        let place = folder.display();
        let (today, has_changed) =
            self.player.go_on(engine, rules).map_err(|cause| {
                Error::failed(format!(
                    "{place} was made with another engine ({cause}); repeat that, or choose another folder"
                ))
            })?;
        if !has_changed {
            self.player.hash = today.fingerprint();
            return Ok(today);
        }
        self.former.push(self.player.clone());
        self.player = Entrant::of(&today);
        self.player.name = format!("{} ({})", today.description(), self.former.len() + 1);
        log::warn!(
            "the engine of {place} has changed by a release's new search, model or book; further games are those of {:?}",
            self.player.name
        );
        Ok(today.named(&self.player.name))
    }
}
