//! The pairs played so far, kept in a file that only grows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use inarow_base::text::table::{Table, text_cell};
use inarow_base::{Error, IoContext, Result};
use inarow_data::records::{self, ForeignGame};
use inarow_data::store::check_version;
use inarow_game::{Position, Rules};
use serde::{Deserialize, Serialize};

use crate::pair::Pair;
use crate::{Fixture, Game, Pentanomial, Results};

const FILE_NAME: &str = "played.jsonl";
const FORMAT_VERSION: u64 = 1;
const LONGEST_LINE: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u64,
    #[serde(flatten)]
    pair: Pair,
}

fn slot(mut names: [&str; 2], number: usize) -> (String, usize) {
    names.sort_unstable();
    (names.join("\n"), number)
}

/// The caller must hold its folder's lock.
pub struct Ledger {
    path: PathBuf,
    file: Option<File>,
    /// The bytes of the file that are whole lines.
    length: u64,
    pairs: Vec<Pair>,
    slots: HashSet<(String, usize)>,
    contents: HashSet<String>,
}

impl Ledger {
    /// Reads the ledger in `folder`. A last line that a kill cut short is left out.
    pub fn open(folder: &Path) -> Result<Ledger> {
        let path = folder.join(FILE_NAME);
        let mut ledger = Ledger {
            path: path.clone(),
            file: None,
            length: 0,
            pairs: Vec::new(),
            slots: HashSet::new(),
            contents: HashSet::new(),
        };
        if !path.exists() {
            return Ok(ledger);
        }
        let mut reader = BufReader::new(File::open(&path).reading(&path)?);
        for number in 1.. {
            let mut bytes = Vec::new();
            let read =
                reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).reading(&path)?
                    as u64;
            if !bytes.ends_with(b"\n") && read < LONGEST_LINE {
                break;
            }
            let fault = |cause: String| Error::at_line(&path, number, cause);
            let damaged = |error| fault(format!("damaged: {error}"));
            let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
            check_version(json["version"].as_u64().unwrap_or(0), FORMAT_VERSION).map_err(fault)?;
            ledger.remember(serde_json::from_value::<Line>(json).map_err(damaged)?.pair);
            ledger.length += read;
        }
        Ok(ledger)
    }

    fn remember(&mut self, mut pair: Pair) -> &Pair {
        let mut games = pair
            .games
            .each_ref()
            .map(|game| format!("{}\n{} {}\n", game.names[0], game.moves, game.outcome));
        games.sort();
        pair.repeat = !self.contents.insert(inarow_base::fingerprint(games.concat().as_bytes()));
        self.slots.insert(slot(pair.games[0].names.each_ref().map(String::as_str), pair.number));
        self.pairs.push(pair);
        &self.pairs[self.pairs.len() - 1]
    }

    /// Writes a pair down, and returns it with `repeat` set.
    pub fn add(&mut self, pair: Pair) -> Result<&Pair> {
        let line = Line { version: FORMAT_VERSION, pair };
        let text = serde_json::to_string(&line).map_err(Error::failed)? + "\n";
        let mut file = match self.file.take() {
            Some(file) => file,
            None => {
                let open = |append| {
                    File::options().create(true).write(true).append(append).open(&self.path)
                };
                open(false)
                    .and_then(|file| file.set_len(self.length))
                    .and_then(|()| open(true))
                    .writing(&self.path)?
            }
        };
        file.write_all(text.as_bytes()).writing(&self.path)?;
        self.file = Some(file);
        self.length += text.len() as u64;
        Ok(self.remember(line.pair))
    }

    pub fn has(&self, fixture: &Fixture) -> bool {
        self.slots.contains(&slot(fixture.engines.map(|engine| engine.name()), fixture.number))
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
        let is_negotiated = self.pairs.iter().any(|pair| pair.games[0].opener.is_some());
        let usual = "first,second,result,reason,moves,start,pair,repeat,game,detail".split(',');
        let mut table =
            Table::new(usual.chain(["opener", "opening"].into_iter().filter(|_| is_negotiated)));
        for pair in &self.pairs {
            for game in &pair.games {
                let choices =
                    game.opener.iter().flat_map(|opener| [text_cell(opener), game.opening.clone()]);
                let usual = [
                    text_cell(&game.names[0]),
                    text_cell(&game.names[1]),
                    game.outcome.to_string(),
                    text_cell(&game.reason),
                    game.moves.clone(),
                    game.start.to_string(),
                    pair.number.to_string(),
                    u8::from(pair.repeat).to_string(),
                    rules.to_string(),
                    text_cell(&game.detail),
                ];
                table.push(usual.into_iter().chain(choices));
            }
        }
        table
    }
}
