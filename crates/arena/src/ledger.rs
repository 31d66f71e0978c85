//! The pairs played so far, kept in a file to which each is added.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use inarow_base::text::table::Table;
use inarow_base::{Error, IoContext, Result};
use inarow_data::records::{self, ForeignGame};
use inarow_data::store::{check_version, files};
use inarow_game::{Position, Rules};
use serde::{Deserialize, Serialize};

use crate::pair::{Pair, content_of};
use crate::{Fixture, Game, Pentanomial, Results, games_file};

const FILE_NAME: &str = "played.jsonl";
const FORMAT_VERSION: u64 = 1;
const LONGEST_LINE: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u64,
    #[serde(flatten)]
    pair: Pair,
}

/// The two names, and the number.
type Slot = (String, usize);

fn slot(names: [&str; 2], number: usize) -> Slot {
    let mut names = names.map(str::trim);
    names.sort_unstable();
    (names.join("\n"), number)
}

fn slot_of(pair: &Pair) -> Slot {
    slot(pair.games[0].names.each_ref().map(String::as_str), pair.number)
}

fn line_of(pair: &Pair) -> Result<String> {
    let line = Line { version: FORMAT_VERSION, pair: pair.clone() };
    Ok(serde_json::to_string(&line).map_err(Error::failed)? + "\n")
}

/// The caller must hold its folder's lock.
#[derive(Default)]
pub struct Ledger {
    path: PathBuf,
    file: Option<File>,
    /// The bytes of the file that are whole lines.
    length: u64,
    pairs: Vec<Pair>,
    slots: HashSet<Slot>,
    contents: HashSet<String>,
}

impl Ledger {
    /// Reads the ledger in `folder`. A last line that a kill cut short is left out. Pairs that it has
    /// lost are taken back from `games.csv`, which is about to be written from it.
    pub fn open(folder: &Path) -> Result<Ledger> {
        let mut ledger = Ledger { path: folder.join(FILE_NAME), ..Ledger::default() };
        if ledger.path.exists() {
            ledger.read()?;
        }
        match games_file::read(folder) {
            Ok(published) => ledger.take_back(published)?,
            // It is damaged itself, but can hold nothing that the ledger lacks.
            Err(_) if games_file::rows(folder) <= 2 * ledger.pairs.len() => {}
            Err(damage) => return Err(damage),
        }
        Ok(ledger)
    }

    /// Whether any game has been played in `folder`. This needs no lock.
    pub fn is_begun(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists() || games_file::rows(folder) > 0
    }

    fn read(&mut self) -> Result<()> {
        let path = &self.path.clone();
        let mut reader = BufReader::new(File::open(path).reading(path)?);
        for number in 1.. {
            let mut bytes = Vec::new();
            reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).reading(path)?;
            let length = bytes.len() as u64;
            if !bytes.ends_with(b"\n") && length < LONGEST_LINE {
                break;
            }
            let fault = |cause: String| Error::at_line(path, number, cause);
            let damaged = |error| fault(format!("damaged: {error}"));
            let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
            check_version(json["version"].as_u64().unwrap_or(0), FORMAT_VERSION).map_err(fault)?;
            self.remember(serde_json::from_value::<Line>(json).map_err(damaged)?.pair);
            self.length += length;
        }
        Ok(())
    }

    /// Puts each of the `published` pairs that it lacks back in its place.
    fn take_back(&mut self, published: Vec<Pair>) -> Result<()> {
        let is_lost = |(_, pair): &(usize, Pair)| !self.slots.contains(&slot_of(pair));
        let lost: Vec<_> = published.into_iter().enumerate().filter(is_lost).collect();
        if lost.is_empty() {
            return Ok(());
        }
        log::warn!(
            "{} lacked {} games, which were taken back from games.csv without their times",
            self.path.display(),
            2 * lost.len()
        );
        let mut pairs = std::mem::take(&mut self.pairs);
        for (place, pair) in lost {
            pairs.insert(place.min(pairs.len()), pair);
        }
        self.write_anew(pairs)
    }

    /// Gives the games of `old` to `new`.
    pub(crate) fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        // Or else its games under the old name would look lost.
        files::remove(&self.path.with_file_name(games_file::NAME))?;
        let mut pairs = std::mem::take(&mut self.pairs);
        for game in pairs.iter_mut().flat_map(|pair| &mut pair.games) {
            let names = game.names.iter_mut().chain(&mut game.opener);
            names.filter(|name| *name == old).for_each(|name| *name = new.to_owned());
        }
        self.write_anew(pairs)
    }

    fn write_anew(&mut self, pairs: Vec<Pair>) -> Result<()> {
        let text = pairs.iter().map(line_of).collect::<Result<String>>()?;
        files::publish(&self.path, &text)?;
        *self = Ledger { path: self.path.clone(), length: text.len() as u64, ..Ledger::default() };
        for pair in pairs {
            self.remember(pair);
        }
        Ok(())
    }

    fn remember(&mut self, mut pair: Pair) -> &Pair {
        let describe = |game: &Game| (game.names.join("\n"), game.moves.clone(), game.outcome);
        pair.repeat = !self.contents.insert(content_of(pair.games.iter().map(describe)));
        self.slots.insert(slot_of(&pair));
        self.pairs.push(pair);
        &self.pairs[self.pairs.len() - 1]
    }

    /// Writes a pair down, and returns it with `repeat` set.
    pub fn add(&mut self, pair: Pair) -> Result<&Pair> {
        let text = line_of(&pair)?;
        let mut file = match self.file.take() {
            Some(file) => file,
            None => {
                let open = |append| {
                    File::options().create(true).write(true).append(append).open(&self.path)
                };
                open(false).and_then(|file| file.set_len(self.length)).writing(&self.path)?;
                open(true).writing(&self.path)?
            }
        };
        file.write_all(text.as_bytes()).writing(&self.path)?;
        self.file = Some(file);
        self.length += text.len() as u64;
        Ok(self.remember(pair))
    }

    pub fn has(&self, fixture: &Fixture) -> bool {
        self.slots.contains(&slot(fixture.names(), fixture.number))
    }

    pub(crate) fn has_played(&self, name: &str) -> bool {
        self.pairs.iter().any(|pair| pair.games[0].names.iter().any(|player| player == name))
    }

    /// In the order they were played.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The pairs between two engines from the view of `one`, without repeats.
    pub fn head_to_head(&self, one: &str, other: &str) -> Pentanomial {
        let mut counts = Pentanomial::default();
        let fresh = self.pairs.iter().filter(|pair| !pair.repeat && pair.is_between(one, other));
        fresh.for_each(|pair| counts.add(pair.half_points(one)));
        counts
    }

    pub fn results(&self) -> Result<Results> {
        Results::of_pairs(&self.pairs)
    }

    /// Every game, as one SGF collection.
    pub fn sgf(&self, rules: Rules) -> Result<String> {
        let record = |game: &Game| {
            let end = Position::from_notation(rules, &game.moves)
                .map_err(|cause| Error::in_file(&self.path, cause))?;
            let mut foreign = ForeignGame::new(&end, Some(game.outcome), game.names.clone());
            foreign.start = game.start;
            foreign.reason = game.reason.clone();
            if let Some(opener) = &game.opener {
                foreign.opening = format!("{opener} began: {}", game.opening);
            }
            Ok(records::to_sgf(&foreign))
        };
        self.pairs.iter().flat_map(|pair| &pair.games).map(record).collect()
    }

    /// The content of `games.csv`. It holds no times, so it repeats when the games do.
    pub fn games_table(&self, rules: Rules) -> Table {
        games_file::table(&self.pairs, rules)
    }
}
