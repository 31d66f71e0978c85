//! Fills a folder with shards, and takes up where it stopped.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use inarow_data::{GAMES_PER_SHARD, SHARD_SUFFIX, ShardWriter, openings};
use inarow_engines::Blueprint;
use inarow_support::config::{VersionedFile, check_unchanged};
use inarow_support::files::{self, Lock};
use inarow_support::{Error, Result, parallel};
use serde::{Deserialize, Serialize};

use crate::{Recipe, play};

const MANIFEST: &str = "selfplay.json";
const MOST_PARTS: u64 = 1_000_000;

/// Part `I/N` of a job: the games whose number leaves `I` when divided by `N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Part {
    index: u64,
    count: u64,
}

impl Part {
    pub const WHOLE: Part = Part { index: 0, count: 1 };
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Part, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            Some((index, count)) if index < count && count <= MOST_PARTS => {
                Ok(Part { index, count })
            }
            _ => Err(format!("expected I/N, with I from 0 to N-1 and N at most {MOST_PARTS}")),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    engine: String,
    model: String,
    #[serde(flatten)]
    recipe: Recipe,
    openings: String,
    parts: u64,
}

/// A claim on one part of a dataset, held until it is dropped.
pub struct Job<'a> {
    recipe: &'a Recipe,
    engine: &'a Blueprint,
    folder: PathBuf,
    part: Part,
    /// The shards still to write, as ranges of places within the part.
    missing: Vec<Range<u64>>,
    _lock: Lock,
}

impl<'a> Job<'a> {
    /// Claims `part` of a dataset of `games` games. A folder made in another way is refused.
    pub fn open(
        recipe: &'a Recipe,
        engine: &'a Blueprint,
        games: u64,
        part: Part,
        folder: &Path,
    ) -> Result<Job<'a>> {
        files::check_owned(folder, MANIFEST, "a self-play dataset")?;
        let listed = openings::format(&recipe.openings, recipe.game);
        let manifest = Manifest {
            engine: engine.description().to_owned(),
            model: engine.fingerprint(),
            recipe: recipe.clone(),
            openings: if listed.is_empty() {
                listed
            } else {
                files::fingerprint(listed.as_bytes())
            },
            parts: part.count,
        };
        {
            let _parts_take_turns = Lock::wait(&folder.join(".lock"), folder)?;
            let file = VersionedFile {
                path: folder.join(MANIFEST),
                format: "inarow-selfplay",
                version: 1,
            };
            match file.load()? {
                Some(stored) => check_unchanged(folder, &stored, &manifest)?,
                None => file.store(&manifest)?,
            }
        }
        let _lock = Lock::take(&folder.join(format!(".lock-{}", part.index)), folder)?;
        let mut job =
            Job { recipe, engine, folder: folder.to_owned(), part, missing: Vec::new(), _lock };
        job.missing = job.find_missing(games.saturating_sub(part.index).div_ceil(part.count))?;
        Ok(job)
    }

    fn prefix(&self) -> String {
        format!("part{}-", self.part.index)
    }

    fn find_missing(&self, places: u64) -> Result<Vec<Range<u64>>> {
        let published = files::list(&self.folder)?.into_iter().filter_map(|path| {
            let name = path.file_name()?.to_str()?.strip_suffix(SHARD_SUFFIX)?;
            let (first, end) = name.strip_prefix(&self.prefix())?.split_once('-')?;
            Some(first.parse().ok()?..end.parse().ok()?)
        });
        let mut published: Vec<Range<u64>> = published.collect();
        published.sort_by_key(|range| range.start);
        let (mut missing, mut next) = (Vec::new(), 0);
        for range in published.into_iter().chain([places..places]) {
            let end = range.start.min(places);
            let starts = (next..end).step_by(GAMES_PER_SHARD);
            missing.extend(starts.map(|start| start..end.min(start + GAMES_PER_SHARD as u64)));
            next = next.max(range.end);
        }
        Ok(missing)
    }

    pub fn games_left(&self) -> u64 {
        self.missing.iter().map(|range| range.end - range.start).sum()
    }

    /// Plays the missing games on the current rayon pool. `after_game` may break to end early,
    /// and what has been played is then published.
    pub fn run(&self, mut after_game: impl FnMut() -> ControlFlow<()> + Send) -> Result<()> {
        let before: Vec<u64> = (self.missing.iter())
            .scan(0, |sum, range| Some(std::mem::replace(sum, *sum + range.end - range.start)))
            .collect();
        let locate = |item: usize| {
            let shard = before.partition_point(|&sum| sum <= item as u64) - 1;
            (&self.missing[shard], self.missing[shard].start + item as u64 - before[shard])
        };
        let path = |first: u64, end: u64| {
            self.folder.join(format!("{}{first:09}-{end:09}{SHARD_SUFFIX}", self.prefix()))
        };
        let mut open = None::<ShardWriter>;
        parallel::in_order(
            usize::try_from(self.games_left()).map_err(Error::failed)?,
            || self.engine.build(),
            |engine, item| {
                let number = locate(item).1 * self.part.count + self.part.index;
                let mut record = play(self.recipe, engine.as_mut(), number)?;
                (record.engine, record.model) =
                    (self.engine.description().to_owned(), self.engine.fingerprint());
                Ok(record)
            },
            |item, record| {
                let (range, place) = locate(item);
                let mut shard = open
                    .take()
                    .map_or_else(|| ShardWriter::create(&path(range.start, range.end)), Ok)?;
                shard.push(&record)?;
                let flow = after_game();
                match place + 1 == range.end || flow.is_break() {
                    true => shard.publish_as(&path(range.start, place + 1))?,
                    false => open = Some(shard),
                }
                Ok(flow)
            },
        )
    }
}
