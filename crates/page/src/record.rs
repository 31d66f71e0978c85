//! A file that the user opens in the page.

use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use inarow_base::text::{counted, excerpt};
use inarow_base::{Error, Result};
use inarow_data::records::{ForeignGame, KINDS, Kind, Source};
use inarow_game::Rules;
use serde::Deserialize;
use serde_json::{Value as Json, json};

const MOST_GAMES: usize = 500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// For a file that does not say.
    game: Rules,
    name: String,
    /// The file comes as one of these.
    base64: Option<String>,
    #[serde(default)]
    text: String,
}

/// The games that were read, and the first fault.
#[derive(Default)]
struct Reading {
    games: Vec<ForeignGame>,
    fault: Option<Error>,
    faults: usize,
}

impl Reading {
    fn take(&mut self, game: Result<ForeignGame>) -> Result<()> {
        match game {
            // An empty board is what some readers make of a file that is not theirs.
            Ok(game) if game.notation().is_empty() => {}
            Ok(game) => self.games.push(game),
            Err(fault) => {
                self.fault.get_or_insert(fault);
                self.faults += 1;
            }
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

/// What the page takes to open it, and what a review of it is to know.
fn described(game: &ForeignGame) -> Json {
    let mut described = json!({ "game": game.rules, "moves": game.notation() });
    if game.start > 0 {
        described["start"] = game.start.into();
    }
    if game.outcome.is_some() || game.names.iter().any(|name| !name.is_empty()) {
        described["summary"] = game.summary().into();
    }
    described
}

impl Record {
    fn read(&self, bytes: &[u8]) -> Reading {
        let source = || Source::new(Cursor::new(bytes.to_vec()), Path::new(&self.name));
        let kind = source().map_or(Kind::Unknown, |source| source.kind());
        if kind == Kind::Unknown {
            return Reading::default();
        }
        let as_stated = Reading::of(|into| source()?.read(None, |game| into.take(game)));
        if !as_stated.games.is_empty() {
            return as_stated;
        }
        let mut as_shown =
            Reading::of(|into| source()?.read_each_position(self.game, |game| into.take(game)));
        // Any file of numbers has a few lines that could be moves.
        if kind == Kind::List && as_shown.faults >= as_shown.games.len() {
            as_shown.games.clear();
        }
        if as_shown.games.is_empty() && kind != Kind::List { as_stated } else { as_shown }
    }

    /// Its first game, and if there are more, the list of all.
    pub fn open(self) -> Result<Json> {
        let not_base64 = |_| Error::usage("base64 must be the file's bytes in Base64");
        let reading = match &self.base64 {
            Some(encoded) => self.read(&BASE64_STANDARD.decode(encoded).map_err(not_base64)?),
            None => self.read(self.text.as_bytes()),
        };
        let Some(first) = reading.games.first() else {
            let name = excerpt(&self.name, 60);
            let detail = reading.fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
            return Err(Error::usage(format!(
                "No game was found in {name}. These kinds of file can be opened: {KINDS}.{detail}"
            )));
        };
        let listed = (1..).zip(&reading.games).map(|(number, game)| {
            let mut entry = described(game);
            entry["label"] = label(number, game).into();
            entry
        });
        let note = match &reading.fault {
            _ if reading.games.len() == MOST_GAMES => {
                Some(format!("These are its first {MOST_GAMES} games."))
            }
            fault => fault.as_ref().map(|fault| format!("Not all of it could be read: {fault}")),
        };
        let mut answer = described(first);
        if reading.games.len() > 1 {
            answer["games"] = listed.collect();
        }
        if let Some(note) = note {
            answer["note"] = note.into();
        }
        Ok(answer)
    }
}
