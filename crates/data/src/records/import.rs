//! Making a dataset from other programs' records.

use std::path::{Path, PathBuf};

use crate::store::files;
use inarow_base::text::excerpt;
use inarow_base::{Cancel, Error, Result};
use inarow_game::{Position, Rules};

use super::folders;
use super::game::ForeignGame;
use super::kind::{Kind, Source, read_file};
use crate::{GameRecord, ShardSeries};

/// A list may be any numbers, and a tree of analysis has no results.
fn holds_games(source: &Source) -> bool {
    match source.kind() {
        Kind::Table => source.has_columns(&["moves"]) || source.has_columns(&["to_move"]),
        kind => ![Kind::Unknown, Kind::List, Kind::Pgn, Kind::RenLib].contains(&kind),
    }
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Imported {
    pub games: u64,
    /// Games and files.
    pub skipped: u64,
    pub rules: Option<Rules>,
}

fn to_record(game: ForeignGame, path: &Path, first: Option<Rules>) -> Result<GameRecord> {
    let game = game.from_the_empty_board(path)?;
    let fault = |cause: String| Error::at_line(path, game.line, cause);
    if let Some(first) = first.filter(|&first| first != game.rules) {
        return Err(fault(format!(
            "mixed games: this is {}, and earlier ones are {first}; of a RenjuNet file, --game picks one rule",
            game.rules
        )));
    }
    let outcome = game.outcome.ok_or_else(|| {
        fault(format!("the game has no result: as {} it is unfinished after {} moves, and the file names no winner", game.rules, game.moves.len()))
    })?;
    let end =
        Position::from_moves(game.rules, &game.moves).map_err(|error| fault(error.to_string()))?;
    let mut record = GameRecord::from_moves(&end, game.start, outcome, &game.reason);
    record.engine = match game.names.map(|name| excerpt(&name, 300)) {
        [first, second] if first != second => format!("{first} vs {second}"),
        [name, _] if name.is_empty() => "import".to_owned(),
        [name, _] => name,
    };
    // What is written must read back.
    GameRecord::from_json(&record.to_json()).map_err(|cause| Error::at_line(path, game.line, cause))
}

/// Makes the dataset `out` from record files and folders of them, whole or not at all.
/// `on_fault` gets each game or file that cannot be read: `Ok` skips it, and `Err` ends the import.
pub fn import(
    paths: &[PathBuf],
    asked: Option<Rules>,
    out: &Path,
    cancel: &Cancel,
    mut on_fault: impl FnMut(Error) -> Result<()>,
) -> Result<Imported> {
    let sources = folders::find(paths, holds_games)?;
    files::publish_folder(out, |folder| {
        let mut done = Imported { skipped: sources.passed_over, ..Imported::default() };
        let mut shards = ShardSeries::new(folder);
        for path in &sources.files {
            let mut refused = false;
            let read = read_file(path, asked, |game| {
                cancel.check()?;
                let record = match game.and_then(|game| to_record(game, path, done.rules)) {
                    Ok(record) => record,
                    Err(fault) => {
                        done.skipped += 1;
                        return on_fault(fault).inspect_err(|_| refused = true);
                    }
                };
                done.rules = Some(record.rules);
                shards.push(record)
            });
            match read {
                Err(fault @ Error::Input { .. }) if !refused => {
                    done.skipped += 1;
                    on_fault(fault)?;
                }
                other => other?,
            }
        }
        done.games = shards.finish()?;
        Ok(done)
    })
}
