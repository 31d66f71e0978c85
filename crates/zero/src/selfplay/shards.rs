//! The shards that one part of a dataset still lacks.
//!
//! A game has three numbers: its `number` in the dataset, its `place` in the part, and its `item`
//! among the missing games.

use std::ops::Range;
use std::path::{Path, PathBuf};

use inarow_base::Result;
use inarow_data::store::files;
use inarow_data::{GAMES_PER_SHARD, GameRecord, SHARD_SUFFIX, ShardWriter};

use crate::selfplay::part::Part;

struct Shard {
    places: Range<u64>,
    first_item: u64,
}

pub(crate) struct Shards {
    folder: PathBuf,
    part: Part,
    missing: Vec<Shard>,
    /// Of all parts.
    pub published: Vec<PathBuf>,
}

pub(super) fn shards_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::list(folder)?;
    paths.retain(|path| path.to_string_lossy().ends_with(SHARD_SUFFIX));
    Ok(paths)
}

fn name_prefix(part: Part) -> String {
    format!("part{}-", part.index)
}

/// The places that a shard of `part` holds, by its name.
fn places_in(path: &Path, part: Part) -> Option<Range<u64>> {
    let name = path.file_name()?.to_str()?.strip_suffix(SHARD_SUFFIX)?;
    let (first, end) = name.strip_prefix(&name_prefix(part))?.split_once('-')?;
    Some(first.parse().ok()?..end.parse().ok()?)
}

impl Shards {
    /// What `folder` lacks of the part's first `places` games.
    pub fn missing(folder: &Path, part: Part, places: u64) -> Result<Shards> {
        let published = shards_in(folder)?;
        let mut own: Vec<_> = published.iter().filter_map(|path| places_in(path, part)).collect();
        own.sort_by_key(|range| range.start);
        let mut shards = Shards { folder: folder.to_owned(), part, missing: Vec::new(), published };
        let mut next = 0;
        for range in own {
            shards.add_gap(next..range.start.min(places));
            next = next.max(range.end);
        }
        shards.add_gap(next..places);
        Ok(shards)
    }

    fn add_gap(&mut self, gap: Range<u64>) {
        for start in gap.clone().step_by(GAMES_PER_SHARD) {
            let end = gap.end.min(start + GAMES_PER_SHARD as u64);
            self.missing.push(Shard { places: start..end, first_item: self.games() });
        }
    }

    pub fn games(&self) -> u64 {
        let last = self.missing.last();
        last.map_or(0, |shard| shard.first_item + shard.places.end - shard.places.start)
    }

    /// An item's shard, and its place.
    fn locate(&self, item: usize) -> (&Shard, u64) {
        let item = item as u64;
        let shard =
            &self.missing[self.missing.partition_point(|shard| shard.first_item <= item) - 1];
        (shard, shard.places.start + item - shard.first_item)
    }

    pub fn game_number(&self, item: usize) -> u64 {
        let (_, place) = self.locate(item);
        place * self.part.count + self.part.index
    }

    fn path_of(&self, places: &Range<u64>) -> PathBuf {
        let prefix = name_prefix(self.part);
        self.folder.join(format!("{prefix}{:09}-{:09}{SHARD_SUFFIX}", places.start, places.end))
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { shards: self, open: None }
    }
}

/// Takes the missing games in order. Dropping it drops the unfinished shard.
pub(crate) struct Writer<'a> {
    shards: &'a Shards,
    /// With the places that it holds so far.
    open: Option<(ShardWriter, Range<u64>)>,
}

impl Writer<'_> {
    pub fn push(&mut self, item: usize, record: &GameRecord) -> Result<()> {
        let (shard, place) = self.shards.locate(item);
        let mut file = match self.open.take() {
            Some((file, _)) => file,
            None => ShardWriter::create(&self.shards.path_of(&shard.places))?,
        };
        file.push(record)?;
        self.open = Some((file, shard.places.start..place + 1));
        if place + 1 == shard.places.end { self.publish() } else { Ok(()) }
    }

    /// Publishes the open shard, named for the games that it holds.
    pub fn publish(&mut self) -> Result<()> {
        let Some((file, places)) = self.open.take() else { return Ok(()) };
        file.publish_as(&self.shards.path_of(&places))
    }
}
