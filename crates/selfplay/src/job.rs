//! Fills a folder with shards, and takes up where it stopped.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use inarow_data::{GAMES_PER_SHARD, GameRecord, SHARD_SUFFIX, ShardWriter, openings};
use inarow_engines::{Blueprint, Engine, NetSearch};
use inarow_search::BatchEvaluator;
use inarow_support::config::{VersionedFile, check_unchanged};
use inarow_support::files::{self, Lock};
use inarow_support::{Error, Result, parallel};
use serde::{Deserialize, Serialize};

use crate::{Recipe, batched, play};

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

    /// The parts that the dataset in `folder` was begun in, or `count` of them for a new one.
    #[doc(hidden)]
    pub fn all_of(folder: &Path, count: u64) -> Result<Vec<Part>> {
        let count = manifest_file(folder)
            .load::<Manifest>()?
            .map_or(count, |stored| stored.parts)
            .clamp(1, MOST_PARTS);
        Ok((0..count).map(|index| Part { index, count }).collect())
    }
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

fn manifest_file(folder: &Path) -> VersionedFile {
    VersionedFile { path: folder.join(MANIFEST), format: "inarow-selfplay", version: 1 }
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
        if recipe.batch > 0 && engine.net_search().is_none() {
            return Err(Error::usage(
                "batched self-play needs the engine net with a safetensors model and sims above 0, and without ms=, book= or temperature=",
            ));
        }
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
            let file = manifest_file(folder);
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

    /// Begins the dataset in `parts` parts if it is new, and lists those that lack games.
    #[doc(hidden)]
    pub fn unfinished_parts(
        recipe: &Recipe,
        engine: &Blueprint,
        games: u64,
        parts: u64,
        folder: &Path,
    ) -> Result<Vec<u64>> {
        let mut unfinished = Vec::new();
        for part in Part::all_of(folder, parts)? {
            unfinished.extend(
                (Job::open(recipe, engine, games, part, folder)?.games_left() > 0)
                    .then_some(part.index),
            );
        }
        Ok(unfinished)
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
        for range in published.into_iter().chain(std::iter::once(places..places)) {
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
    pub fn run(&self, after_game: impl FnMut() -> ControlFlow<()> + Send) -> Result<()> {
        let places = Places::new(self)?;
        let work = |engine: &mut Box<dyn Engine>, item| {
            play(self.recipe, engine.as_mut(), places.number(item))
        };
        parallel::in_order(
            places.count,
            || self.engine.build(),
            work,
            self.sink(&places, after_game),
        )
    }

    /// The same with `Recipe::batch` games in flight on each thread, which has one of `evaluators`.
    pub fn run_batched<E: BatchEvaluator>(
        &self,
        evaluators: impl Fn(&NetSearch) -> E + Sync,
        after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let search = self.engine.net_search().filter(|_| self.recipe.batch > 0);
        let (search, places) =
            (search.ok_or_else(|| Error::usage("the recipe has no batch"))?, Places::new(self)?);
        parallel::with_workers(
            places.count,
            |queue| {
                batched::work(self.recipe, search, &mut evaluators(search), queue, |item| {
                    places.number(item)
                })
            },
            self.sink(&places, after_game),
        )
    }

    /// Writes the games, which come in order, into their shards.
    fn sink(
        &self,
        places: &Places,
        mut after_game: impl FnMut() -> ControlFlow<()> + Send,
    ) -> impl FnMut(usize, GameRecord) -> Result<ControlFlow<()>> + Send {
        let path = |first: u64, end: u64| {
            self.folder.join(format!("{}{first:09}-{end:09}{SHARD_SUFFIX}", self.prefix()))
        };
        let mut open = None::<ShardWriter>;
        move |item, mut record| {
            (record.engine, record.model) =
                (self.engine.description().to_owned(), self.engine.fingerprint());
            let (range, place) = places.locate(item);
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
        }
    }
}

/// Numbers a job's missing games from 0.
struct Places<'a> {
    part: Part,
    missing: &'a [Range<u64>],
    /// For each missing shard, the games of those before it.
    before: Vec<u64>,
    count: usize,
}

impl<'a> Places<'a> {
    fn new(job: &'a Job) -> Result<Places<'a>> {
        let before = job
            .missing
            .iter()
            .scan(0, |sum, range| Some(std::mem::replace(sum, *sum + range.end - range.start)));
        let count = usize::try_from(job.games_left()).map_err(Error::failed)?;
        Ok(Places { part: job.part, missing: &job.missing, before: before.collect(), count })
    }

    /// Its shard, and its place within the part.
    fn locate(&self, item: usize) -> (&'a Range<u64>, u64) {
        let shard = self.before.partition_point(|&sum| sum <= item as u64) - 1;
        (&self.missing[shard], self.missing[shard].start + item as u64 - self.before[shard])
    }

    fn number(&self, item: usize) -> u64 {
        self.locate(item).1 * self.part.count + self.part.index
    }
}
