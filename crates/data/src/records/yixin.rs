//! Yixin-Board's `.sav`, and the binary `.pos` that it shares with RenLib. Both hold moves alone.

use std::io::Read;
use std::path::Path;

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, IoContext, Result};
use inarow_game::Rules;

use super::game::ForeignGame;
use super::points::{Point, Replay};

const POS_SIDE: u8 = 15;

/// Some programs save lists of moves, as text, under the same ending.
pub(super) fn is_binary(start: &[u8]) -> bool {
    let is_moves = |text: &str| {
        let is_printable = !text.contains(|c: char| c.is_control() && !c.is_whitespace());
        is_printable && super::list::begins(text) && text.contains(char::is_numeric)
    };
    !start.is_empty() && !str::from_utf8(start).is_ok_and(is_moves)
}

pub(super) fn read_pos(
    source: impl Read,
    path: &Path,
    asked: Option<Rules>,
) -> Result<ForeignGame> {
    let mut bytes = Vec::new();
    source.take(1 << 10).read_to_end(&mut bytes).reading(path)?;
    let (&count, moves) = bytes.split_first().unwrap_or((&0, &[]));
    if usize::from(count) != moves.len() {
        let cause = format!("a .pos file of {count} moves has {} bytes", usize::from(count) + 1);
        return Err(Error::in_file(path, cause));
    }
    let point =
        |&byte: &u8| Point { line: 1, x: (byte % POS_SIDE).into(), y: (byte / POS_SIDE).into() };
    let points: Vec<_> = moves.iter().map(point).collect();
    let size = (POS_SIDE.into(), POS_SIDE.into());
    let replay = Replay { path, points: &points, size, may_end_early: false };
    Ok(ForeignGame::of_moves(&replay.to_the_end(None, asked)?))
}

pub(super) fn read_sav(document: Document, asked: Option<Rules>) -> Result<ForeignGame> {
    let path = &document.path.clone();
    let mut numbers = Vec::new();
    for (line, text) in document.into_few_lines()? {
        for word in text.split_whitespace() {
            let not_a_number =
                |_| Error::at_line(path, line, format!("{:?} is not a number", excerpt(word, 20)));
            numbers.push((line, word.parse::<i16>().map_err(not_a_number)?));
        }
    }
    let [(_, height), (_, width), (line, count), ref moves @ ..] = numbers[..] else {
        return Err(Error::in_file(
            path,
            "a .sav file begins with its size twice, and a count of moves",
        ));
    };
    if moves.len() as i32 != 2 * i32::from(count) {
        let cause = format!("{count} moves are announced, but {} numbers follow", moves.len());
        return Err(Error::at_line(path, line, cause));
    }
    let point = |&[(line, row), (_, column)]: &[(u64, i16); 2]| Point {
        line,
        x: column.into(),
        y: row.into(),
    };
    let points: Vec<_> = moves.as_chunks().0.iter().map(point).collect();
    let size = (width.max(0) as usize, height.max(0) as usize);
    let replay = Replay { path, points: &points, size, may_end_early: false };
    Ok(ForeignGame::of_moves(&replay.to_the_end(None, asked)?))
}
