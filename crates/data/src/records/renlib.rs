//! RenLib's `.lib`: a tree of moves on 15x15. Each line from the root to a leaf counts as a game.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use inarow_base::{Error, IoContext, Result};
use inarow_game::{Position, Rules};

use super::game::{ForeignGame, Visit};
use super::points::play_point;
use super::rules::settle_rules;

const SIGNATURE: &[u8] = b"\xffRenLib\xff";
const HEADER_BYTES: usize = 20;
/// The oldest files have no header, and begin with this move.
const CENTRE: u8 = 0x78;
const DEEPEST_NESTING: usize = 1000;

const HAS_SIBLING: u8 = 0x80;
const IS_LEAF: u8 = 0x40;
const HAS_OLD_COMMENT: u8 = 0x20;
const HAS_COMMENT: u8 = 0x08;
const IS_NO_MOVE: u8 = 0x02;
const HAS_MORE_FLAGS: u8 = 0x01;
/// In the second of the further flag bytes.
const HAS_LABEL: u8 = 0x01;

pub(super) fn begins(start: &[u8], is_named_lib: bool) -> bool {
    start.starts_with(SIGNATURE) || (is_named_lib && start.first() == Some(&CENTRE))
}

fn pair(source: &mut impl Read) -> io::Result<[u8; 2]> {
    let mut bytes = [0; 2];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn skip_text(source: &mut impl Read, is_end: fn(&u8) -> bool) -> io::Result<()> {
    while !pair(source)?.iter().any(is_end) {}
    Ok(())
}

/// Its move and its flags.
fn node(source: &mut impl Read) -> io::Result<[u8; 2]> {
    let [point, flags] = pair(source)?;
    let more_flags = if flags & HAS_MORE_FLAGS != 0 { pair(source)?[1] } else { 0 };
    if flags & HAS_COMMENT != 0 {
        skip_text(source, |&byte| byte == 0)?;
    } else if flags & HAS_OLD_COMMENT != 0 {
        skip_text(source, |&byte| byte >= 0x80)?;
    }
    if more_flags & HAS_LABEL != 0 {
        skip_text(source, |&byte| byte == 0)?;
    }
    Ok([point, flags])
}

fn game_of(points: &[u8], rules: Rules) -> Result<ForeignGame, String> {
    let mut position = Position::new(rules);
    for &point in points {
        let place = position.ply() + 1;
        let index = point.checked_sub(1).map(i32::from);
        let index =
            index.ok_or(format!("move {place} is a pass, which these games do not have"))?;
        play_point(&mut position, index % 16, index / 16)?;
    }
    Ok(ForeignGame::of_moves(&position))
}

pub(super) fn read(
    source: impl Read,
    path: &Path,
    asked: Option<Rules>,
    visit: Visit,
) -> Result<()> {
    let fault = |cause: &str| Error::in_file(path, cause);
    let cut_short = |_| fault("the file ends in the middle of its tree");
    let rules = settle_rules((15, 15), None, asked.or(Some(Rules::RENJU)));
    let rules = rules.map_err(|cause| fault(&cause))?;
    let mut source = BufReader::new(source);
    if source.fill_buf().reading(path)?.first() != Some(&CENTRE) {
        source.read_exact(&mut [0; HEADER_BYTES]).map_err(cut_short)?;
    }
    let mut points = Vec::new();
    // The lengths at which lines that are still to come branch off.
    let mut branches = Vec::new();
    let mut is_root = true;
    let mut line = 0;
    loop {
        let [point, flags] = node(&mut source).map_err(cut_short)?;
        branches.extend((flags & HAS_SIBLING != 0).then_some(points.len()));
        let is_empty_root = std::mem::take(&mut is_root) && point == 0;
        points.extend((!is_empty_root && flags & IS_NO_MOVE == 0).then_some(point));
        if branches.len().max(points.len()) > DEEPEST_NESTING {
            return Err(fault(&format!("the tree is deeper than the limit of {DEEPEST_NESTING}")));
        }
        // A file of a single line may end without marking its leaf.
        let is_at_the_end = source.fill_buf().reading(path)?.is_empty();
        if flags & IS_LEAF == 0 && !is_at_the_end {
            continue;
        }
        line += 1;
        let game =
            game_of(&points, rules).map(|game| ForeignGame { line, is_in_a_tree: true, ..game });
        visit(game.map_err(|cause| Error::at_line(path, line, cause)))?;
        match branches.pop() {
            Some(length) => points.truncate(length),
            None if is_at_the_end => return Ok(()),
            None => return Err(fault("the file goes on after the end of its tree")),
        }
    }
}
