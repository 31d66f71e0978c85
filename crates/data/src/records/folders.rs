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

/// A folder of ours has all its games in this file. The others repeat them, or hold none.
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
    let is_beside_ours = |path: &PathBuf| {
        ours.iter().any(|&games| {
            games != path && games.parent().is_some_and(|folder| path.starts_with(folder))
        })
    };
    let considered = all.iter().filter(|path| is_named(path) || !is_beside_ours(path)).cloned();
    // The fault of a file that cannot be opened is for its reader to name.
    let is_read =
        |path: &PathBuf| is_named(path) || Source::open(path).map_or(true, |file| wanted(&file));
    let (files, others): (Vec<_>, Vec<_>) = considered.partition(is_read);
    if !others.is_empty() {
        let names: Vec<_> =
            others.iter().take(MOST_NAMED).map(|path| path.display().to_string()).collect();
        let count = counted(others.len() as u64, "file");
        let more = if others.len() > MOST_NAMED { ", …" } else { "" };
        log::warn!("passed over {count} with no games to read: {}{more}", names.join(", "));
    }
    Ok(Found { files, passed_over: others.len() as u64 })
}
