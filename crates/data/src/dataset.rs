use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::store::files;
use inarow_base::{Cancel, Error, Result};
use inarow_game::Rules;

use crate::{GameRecord, SHARD_SUFFIX, ShardReader};

/// The shards under some paths. They must all hold one game.
pub struct Dataset {
    shards: Vec<PathBuf>,
    /// The game, and the shard that first showed it.
    first: OnceLock<(Rules, PathBuf)>,
    cancel: Cancel,
}

impl Dataset {
    /// Finds the shards, and reads none yet.
    pub fn open(paths: &[PathBuf]) -> Result<Dataset> {
        let is_shard = |name: &str| name.ends_with(SHARD_SUFFIX);
        for path in paths {
            if path.is_file() && !is_shard(&path.to_string_lossy()) {
                crate::shard::check_kind(path)?;
            }
            if files::find(std::slice::from_ref(path), &is_shard)?.is_empty() {
                return Err(Error::in_file(path, format!("holds no shards (*{SHARD_SUFFIX})")));
            }
        }
        let shards = files::find(paths, &is_shard)?;
        Ok(Dataset { shards, first: OnceLock::new(), cancel: Cancel::new() })
    }

    /// Reading then ends before the next shard.
    pub fn cancelled_by(self, cancel: &Cancel) -> Dataset {
        Dataset { cancel: cancel.clone(), ..self }
    }

    pub fn shards(&self) -> &[PathBuf] {
        &self.shards
    }

    /// Known once a game has been read.
    pub fn rules(&self) -> Option<Rules> {
        self.first.get().map(|first| first.0)
    }

    /// Reads the first game, for its rules.
    pub fn first_rules(&self) -> Result<Rules> {
        let first = self.shards.first().map(|shard| ShardReader::open(shard)).transpose()?;
        let game = first.and_then(|mut reader| reader.next());
        Ok(game.ok_or_else(|| Error::usage("the dataset holds no games"))??.rules)
    }

    /// Streams one shard. Damage is an `Error::Input`; a second kind of game is `Error::Failed`.
    pub fn read_shard(
        &self,
        shard: &Path,
        mut visit: impl FnMut(GameRecord) -> Result<()>,
    ) -> Result<()> {
        self.cancel.check()?;
        let mut reader = ShardReader::open(shard)?;
        while let Some(record) = reader.next().transpose()? {
            let (rules, first) = self.first.get_or_init(|| (record.rules, shard.to_owned()));
            if record.rules != *rules {
                return Err(Error::failed(format!(
                    "mixed games: {}, line {} holds {}, but {} holds {rules}",
                    shard.display(),
                    reader.line(),
                    record.rules,
                    first.display()
                )));
            }
            visit(record)?;
        }
        Ok(())
    }

    /// Streams every game, in the order of the shards' names.
    pub fn for_each(&self, mut visit: impl FnMut(GameRecord) -> Result<()>) -> Result<()> {
        self.shards.iter().try_for_each(|shard| self.read_shard(shard, &mut visit))
    }
}
