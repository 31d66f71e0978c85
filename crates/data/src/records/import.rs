//! Making a dataset from other programs' records.

use std::path::{Path, PathBuf};

use crate::store::files;
use inarow_base::text::excerpt;
use inarow_base::{Cancel, Error, Result};
use inarow_game::{Position, Rules};

use super::game::ForeignGame;
use super::kind::{Kind, Source, read_file};
use crate::{GameRecord, ShardSeries};

const ENDINGS: [&str; 8] = [".csv", ".tsv", ".psq", ".rec", ".sgf", ".rif", ".sav", ".pos"];
/// A folder's files with these endings may be anything, and count only if they hold games.
const LOOSE_ENDINGS: [&str; 3] = [".txt", ".xml", ".pgn"];

fn record_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let has_any =
        |name: &str, endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let mut found =
        files::find(paths, &|name| has_any(name, &ENDINGS) || has_any(name, &LOOSE_ENDINGS))?;
    found.retain(|path| {
        let holds_games = |source: Source| [Kind::PlayOk, Kind::RenjuNet].contains(&source.kind());
        let is_loose = has_any(&path.to_string_lossy().to_lowercase(), &LOOSE_ENDINGS);
        paths.contains(path) || !is_loose || Source::open(path).map_or(true, holds_games)
    });
    Ok(found)
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Imported {
    pub games: u64,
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
    let sources = record_files(paths)?;
    files::publish_folder(out, |folder| {
        let mut done = Imported::default();
        let mut shards = ShardSeries::new(folder);
        for path in &sources {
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
