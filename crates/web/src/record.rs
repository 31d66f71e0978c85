//! A file that the user opens in the page.

use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use inarow_base::{Error, Result};
use inarow_data::records::{ForeignGame, Source};
use inarow_game::Rules;
use inarow_text::{counted, excerpt};
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// The page sends the first 8 MB of a file, which take a third more as Base64.
pub const LARGEST_BODY: usize = 11 << 20;
const MOST_GAMES: usize = 500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// For a file that does not say.
    game: Rules,
    name: String,
    /// The file's bytes, or else its text.
    base64: Option<String>,
    #[serde(default)]
    text: String,
}

/// The games that were read, and the first fault.
#[derive(Default)]
struct Reading {
    games: Vec<ForeignGame>,
    fault: Option<Error>,
}

impl Reading {
    fn take(&mut self, game: Result<ForeignGame>) -> Result<()> {
        match game {
            Ok(game) => self.games.push(game),
            Err(fault) => _ = self.fault.get_or_insert(fault),
        }
        if self.games.len() < MOST_GAMES { Ok(()) } else { Err(Error::Interrupted) }
    }

    fn of(read: impl FnOnce(&mut Reading) -> Result<()>) -> Reading {
        let mut reading = Reading::default();
        match read(&mut reading) {
            Ok(()) | Err(Error::Interrupted) => {}
            Err(fault) => _ = reading.fault.get_or_insert(fault),
        }
        reading
    }
}

fn label(number: usize, game: &ForeignGame) -> String {
    let mut parts = Vec::new();
    let [first, second] = game.names.each_ref().map(|name| excerpt(name, 30));
    parts.extend((!first.is_empty() || !second.is_empty()).then(|| format!("{first} – {second}")));
    parts.push(counted(game.moves.len() as u64, "move"));
    parts.extend(game.outcome.map(|outcome| outcome.to_string()));
    format!("{number}. {}", parts.join(", "))
}

impl Record {
    /// Its first game, and if there are more, the list of all.
    pub fn open(self) -> Result<Json> {
        let bytes = match &self.base64 {
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(Error::usage)?,
            None => self.text.into_bytes(),
        };
        let source = || Source::new(Cursor::new(bytes.clone()), Path::new(&self.name));
        let mut reading = Reading::of(|into| source()?.read(None, |game| into.take(game)));
        if reading.games.is_empty() {
            let as_shown =
                Reading::of(|into| source()?.read_each_position(self.game, |game| into.take(game)));
            if !as_shown.games.is_empty() {
                reading = as_shown;
            }
        }
        let Some(first) = reading.games.first() else {
            return Err(reading.fault.map_or(Error::usage("the file holds no game"), Error::usage));
        };
        let moves = ForeignGame::notation;
        let listed = (1..).zip(&reading.games).map(|(number, game)| {
            json!({ "game": game.rules, "moves": moves(game), "label": label(number, game) })
        });
        let note = match &reading.fault {
            _ if reading.games.len() == MOST_GAMES => {
                Some(format!("These are its first {MOST_GAMES} games."))
            }
            fault => fault.as_ref().map(|fault| format!("Not all of it could be read: {fault}")),
        };
        let mut answer = json!({ "game": first.rules, "moves": moves(first) });
        if reading.games.len() > 1 {
            answer["games"] = listed.collect();
        }
        if let Some(note) = note {
            answer["note"] = note.into();
        }
        Ok(answer)
    }
}
