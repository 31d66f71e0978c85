//! A file that the user opens in the page.

use std::io::Cursor;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use inarow_base::text::{counted, excerpt};
use inarow_base::{Error, Result};
use inarow_data::records::{ForeignGame, Kind, Source};
use inarow_game::Rules;
use serde_json::{Value as Json, json};

use crate::fields::{Fields, FromJson, Malformed};

const MOST_GAMES: usize = 500;
const KINDS: &str = "SGF, Piskvork's .psq and .rec, RenjuNet's XML, RenLib's .lib, Yixin's .sav and .pos, PlayOK's text, a list with moves on each line, and a table with a moves column";

pub struct Record {
    /// For a file that does not say.
    game: Rules,
    name: String,
    bytes: Vec<u8>,
}

impl FromJson for Record {
    fn from_json(json: &Json) -> Result<Record, Malformed> {
        let fields = Fields::of(json, &["game", "name", "base64", "text"])?;
        let decode = |value: &Json| BASE64_STANDARD.decode(value.as_str()?).ok();
        let bytes = match fields.optional("base64", "the file's bytes in Base64", decode)? {
            Some(bytes) => bytes,
            None => fields.optional_text::<String>("text")?.unwrap_or_default().into_bytes(),
        };
        Ok(Record { game: fields.text("game")?, name: fields.text("name")?, bytes })
    }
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

impl Record {
    fn source(&self) -> Result<Source> {
        Source::new(Cursor::new(self.bytes.clone()), Path::new(&self.name))
    }

    fn read(&self) -> Reading {
        let kind = self.source().map_or(Kind::Unknown, |source| source.kind());
        if kind == Kind::Unknown {
            return Reading::default();
        }
        let as_stated = Reading::of(|into| self.source()?.read(None, |game| into.take(game)));
        if !as_stated.games.is_empty() {
            return as_stated;
        }
        let mut as_shown = Reading::of(|into| {
            self.source()?.read_each_position(self.game, |game| into.take(game))
        });
        // Any file of numbers has a few lines that could be moves.
        if kind == Kind::List && as_shown.faults >= as_shown.games.len() {
            as_shown.games.clear();
        }
        if as_shown.games.is_empty() && kind != Kind::List { as_stated } else { as_shown }
    }

    /// Its first game, and if there are more, the list of all.
    pub fn open(self) -> Result<Json> {
        let reading = self.read();
        let Some(first) = reading.games.first() else {
            let name = excerpt(&self.name, 60);
            let detail = reading.fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
            return Err(Error::usage(format!(
                "No game was found in {name}. These kinds of file can be opened: {KINDS}.{detail}"
            )));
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
