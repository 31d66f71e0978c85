//! Which of a folder's files are read.

use std::path::{Path, PathBuf};

use inarow_base::Result;
use inarow_base::text::counted;

use super::kind::Source;
use crate::store::files;

const MOST_NAMED: usize = 10;

pub(super) struct Found {
    pub files: Vec<PathBuf>,
    pub passed_over: u64,
}

/// A tournament, a run or a sweep has all its games in this file.
fn is_our_games_file(path: &Path) -> bool {
    let is_ours = |source: Source| source.has_columns(&["first", "second", "pair", "repeat"]);
    path.ends_with("games.csv") && Source::open(path).is_ok_and(is_ours)
}

/// Each of `paths` that is a file, and those below each folder that are `wanted` for what they
/// hold. The others are named in a warning.
pub(super) fn find(paths: &[PathBuf], wanted: impl Fn(&Source) -> bool) -> Result<Found> {
    let all = files::find(paths, &|_| true)?;
    let is_named = |path: &PathBuf| paths.contains(path);
    let ours: Vec<_> =
        all.iter().filter(|path| !is_named(path) && is_our_games_file(path)).collect();
    let is_within = |path: &Path, part: &str| {
        ours.iter().any(|games| path.starts_with(games.with_file_name(part)))
    };
    // The one repeats its games, and the other has a sweep's runs, whose players share their names.
    let is_spare = |path: &PathBuf| is_within(path, "games.sgf") || is_within(path, "runs");
    let considered = all.iter().filter(|path| is_named(path) || !is_spare(path)).cloned();
    // The fault of a file that cannot be opened is for its reader to name.
    let is_read =
        |path: &PathBuf| is_named(path) || Source::open(path).map_or(true, |file| wanted(&file));
    let (files, mut others): (Vec<_>, Vec<_>) = considered.partition(is_read);
    // Our own reports and models are no news.
    others.retain(|path| !is_within(path, ""));
    if !others.is_empty() {
        let names: Vec<_> =
            others.iter().take(MOST_NAMED).map(|path| path.display().to_string()).collect();
        let count = counted(others.len() as u64, "file");
        let more = if others.len() > MOST_NAMED { ", …" } else { "" };
        log::warn!("passed over {count} with no games to read: {}{more}", names.join(", "));
    }
    Ok(Found { files, passed_over: others.len() as u64 })
}
