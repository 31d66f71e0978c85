use std::fs::File;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use inarow_base::{Cancel, Error, IoContext, Result};
use inarow_game::{Position, Rules};
use inarow_store::{files, read};
use inarow_text::{decode_declared, excerpt};

use super::{ForeignGame, csv, piskvork, sgf};
use crate::{GAMES_PER_SHARD, GameRecord, SHARD_SUFFIX, ShardWriter};

const LARGEST_RECORD_MB: u64 = 256;
const ENDINGS: [&str; 5] = [".csv", ".tsv", ".psq", ".rec", ".sgf"];

/// Hands each game of a file, or its fault, to `visit`. The format goes by the file's ending, and
/// is CSV for any unknown one. `asked` is the game, for files that do not say.
pub fn read_file(
    path: &Path,
    asked: Option<Rules>,
    mut visit: impl FnMut(Result<ForeignGame>) -> Result<()>,
) -> Result<()> {
    match ending(path).as_str() {
        "psq" | "rec" => read_text(path, &read::text(path, LARGEST_RECORD_MB)?, asked, visit),
        "sgf" => read_text(
            path,
            &decode_declared(&read::bytes(path, LARGEST_RECORD_MB)?, declared_encoding),
            asked,
            visit,
        ),
        _ => csv::read(File::open(path).reading(path)?, path, asked, &mut visit),
    }
}

/// The same for a file's text. `path` only gives its name.
pub fn read_text(
    path: &Path,
    text: &str,
    asked: Option<Rules>,
    mut visit: impl FnMut(Result<ForeignGame>) -> Result<()>,
) -> Result<()> {
    match ending(path).as_str() {
        "psq" => visit(piskvork::read_psq(path, text, asked)),
        "rec" => visit(piskvork::read_rec(path, text, asked)),
        "sgf" => sgf::read(path, text, asked, &mut visit),
        _ => csv::read(Cursor::new(text.to_owned()), path, asked, &mut visit),
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The value of an SGF file's `CA`.
fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let at = bytes.windows(3).position(|window| window == b"CA[")?;
    bytes[at + 3..].split(|&byte| byte == b']').next()
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Imported {
    pub games: u64,
    pub skipped: u64,
    pub rules: Option<Rules>,
}

fn to_record(game: ForeignGame, path: &Path, first: Option<Rules>) -> Result<GameRecord> {
    let fault = |cause: String| Error::at_line(path, game.line, cause);
    if let Some(first) = first.filter(|&first| first != game.rules) {
        return Err(fault(format!(
            "mixed games: this is {}, and earlier ones are {first}",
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
    let sources = files::find(paths, &|name| ENDINGS.iter().any(|ending| name.ends_with(ending)))?;
    files::publish_folder(out, |folder| {
        let mut done = Imported::default();
        let mut shard = None::<ShardWriter>;
        for path in &sources {
            let mut refused = false;
            let read = read_file(path, asked, |game| {
                cancel.check()?;
                let mut record = match game.and_then(|game| to_record(game, path, done.rules)) {
                    Ok(record) => record,
                    Err(fault) => {
                        done.skipped += 1;
                        return on_fault(fault).inspect_err(|_| refused = true);
                    }
                };
                if done.games % GAMES_PER_SHARD as u64 == 0 {
                    shard.take().map_or(Ok(()), ShardWriter::publish)?;
                    shard = Some(ShardWriter::create(
                        &folder.join(format!("games-{:09}{SHARD_SUFFIX}", done.games)),
                    )?);
                }
                (record.number, done.rules) = (done.games, Some(record.rules));
                done.games += 1;
                shard.as_mut().map_or(Ok(()), |shard| shard.push(&record))
            });
            match read {
                Err(fault @ Error::Input { .. }) if !refused => {
                    done.skipped += 1;
                    on_fault(fault)?;
                }
                other => other?,
            }
        }
        shard.ok_or_else(|| Error::failed("found no games to import"))?.publish()?;
        Ok(done)
    })
}
