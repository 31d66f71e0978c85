//! Shards: JSON Lines in a zstd frame with a checksum.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::store::files::Draft;
use inarow_base::{Error, FileKind, IoContext, Result};

use crate::GameRecord;

pub const SHARD_SUFFIX: &str = ".jsonl.zst";
/// How many games inarow puts in a shard; the most that a kill can cost.
pub const GAMES_PER_SHARD: usize = 256;

const LONGEST_LINE_MB: u64 = 4;
/// A frame may ask for a window of at most 2 to this power: 128 MB.
const LARGEST_WINDOW_LOG: u32 = 27;

/// A shard in the making. Nobody sees it until `publish`.
pub struct ShardWriter {
    path: PathBuf,
    encoder: zstd::Encoder<'static, Draft>,
}

impl ShardWriter {
    pub fn create(path: &Path) -> Result<ShardWriter> {
        let mut encoder = zstd::Encoder::new(Draft::create(path)?, 3).writing(path)?;
        encoder.include_checksum(true).writing(path)?;
        encoder.window_log(18).writing(path)?;
        Ok(ShardWriter { path: path.to_owned(), encoder })
    }

    pub fn push(&mut self, record: &GameRecord) -> Result<()> {
        let mut line = record.to_json();
        line.push(b'\n');
        self.encoder.write_all(&line).writing(&self.path)
    }

    pub fn publish(self) -> Result<()> {
        self.encoder.finish().writing(&self.path)?.publish()
    }

    /// Publishes it under another name in the same folder.
    #[doc(hidden)]
    pub fn publish_as(self, path: &Path) -> Result<()> {
        self.encoder.finish().writing(path)?.publish_as(path)
    }
}

/// Numbers games, and shares them out among the shards of a new folder.
pub struct ShardSeries<'a> {
    folder: &'a Path,
    open: Option<ShardWriter>,
    games: u64,
}

impl ShardSeries<'_> {
    pub fn new(folder: &Path) -> ShardSeries<'_> {
        ShardSeries { folder, open: None, games: 0 }
    }

    pub fn push(&mut self, mut record: GameRecord) -> Result<()> {
        if self.games.is_multiple_of(GAMES_PER_SHARD as u64) {
            self.open.take().map_or(Ok(()), ShardWriter::publish)?;
            let name = format!("games-{:09}{SHARD_SUFFIX}", self.games);
            self.open = Some(ShardWriter::create(&self.folder.join(name))?);
        }
        record.number = self.games;
        self.games += 1;
        self.open.as_mut().map_or(Ok(()), |shard| shard.push(&record))
    }

    /// Returns how many games there were, which must be some.
    pub fn finish(self) -> Result<u64> {
        self.open.ok_or_else(|| Error::failed("found no games"))?.publish()?;
        Ok(self.games)
    }
}

/// Refuses a file that is plainly something else than a shard.
pub(crate) fn check_kind(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    let file = File::open(path).reading(path)?;
    file.take(FileKind::TELLING_BYTES as u64).read_to_end(&mut start).reading(path)?;
    let (kind, advice) = match FileKind::of(&start) {
        None if !path.to_string_lossy().ends_with(SHARD_SUFFIX) => {
            return Err(Error::in_file(path, format!("it is not a shard (*{SHARD_SUFFIX})")));
        }
        None | Some(FileKind::Zstd) => return Ok(()),
        Some(kind @ FileKind::NumPy) => (kind, "; give the dataset that it was exported from"),
        Some(kind @ FileKind::Text) => (kind, "; `inarow dataset import` makes shards of records"),
        Some(kind) => (kind, ""),
    };
    Err(Error::in_file(path, format!("it is {kind}, and not a shard (*{SHARD_SUFFIX}){advice}")))
}

/// The games of a shard, each replayed and checked. The checksum is known good only at the end.
pub struct ShardReader {
    path: PathBuf,
    lines: BufReader<zstd::Decoder<'static, BufReader<File>>>,
    buffer: Vec<u8>,
    line: u64,
    games: u64,
    failed: bool,
}

impl ShardReader {
    pub fn open(path: &Path) -> Result<ShardReader> {
        let file = File::open(path).reading(path)?;
        if file.metadata().reading(path)?.len() == 0 {
            return Err(Error::in_file(path, "the shard is empty"));
        }
        check_kind(path)?;
        let mut decoder = zstd::Decoder::new(file).reading(path)?;
        decoder.window_log_max(LARGEST_WINDOW_LOG).reading(path)?;
        let lines = BufReader::new(decoder);
        Ok(ShardReader {
            path: path.to_owned(),
            lines,
            buffer: Vec::new(),
            line: 0,
            games: 0,
            failed: false,
        })
    }

    /// The line of the game that was returned last.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Passes over games without parsing them.
    #[doc(hidden)]
    pub fn skip_games(&mut self, games: usize) -> Result<()> {
        (0..games).try_for_each(|_| self.advance().map(drop))
    }

    /// Loads the next line that is not blank; false at the end.
    fn advance(&mut self) -> Result<bool> {
        let limit = LONGEST_LINE_MB << 20;
        let mut room = limit;
        loop {
            self.buffer.clear();
            self.line += 1;
            let read = self.lines.by_ref().take(room).read_until(b'\n', &mut self.buffer);
            let fault = |cause: String| Err(Error::at_line(&self.path, self.line, cause));
            match read {
                Err(error) => return fault(format!("the shard is damaged or cut off ({error})")),
                // Blank lines count towards the limit, so that a flood of them ends too.
                Ok(length) if length as u64 == room => {
                    return fault(format!(
                        "the line is longer than the limit of {LONGEST_LINE_MB} MB"
                    ));
                }
                Ok(0) if self.games == 0 => {
                    return Err(Error::in_file(&self.path, "the shard is empty"));
                }
                Ok(0) => return Ok(false),
                Ok(length) if self.buffer.trim_ascii().is_empty() => room -= length as u64,
                Ok(_) => {
                    self.games += 1;
                    return Ok(true);
                }
            }
        }
    }

    fn read_game(&mut self) -> Result<Option<GameRecord>> {
        let game = self.advance()?.then(|| GameRecord::from_json(&self.buffer));
        game.transpose().map_err(|cause| Error::at_line(&self.path, self.line, cause))
    }
}

/// Ends after the first error.
impl Iterator for ShardReader {
    type Item = Result<GameRecord>;

    fn next(&mut self) -> Option<Result<GameRecord>> {
        let item = if self.failed { None } else { self.read_game().transpose() };
        self.failed = !matches!(item, Some(Ok(_)));
        item
    }
}
