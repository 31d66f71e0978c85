//! Opening lists: any file of positions, none of which is decided yet.

use std::io::Cursor;
use std::path::Path;

use inarow_base::text::counted;
use inarow_base::text::table::moves_cell;
use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules, Tactic};

use crate::records::Source;

/// The name that stands for the 26 named Renju openings.
pub const RENJU_SET: &str = "renju26";

/// Reads a file, or `RENJU_SET`.
pub fn read(path: &Path, rules: Rules) -> Result<Vec<Vec<Cell>>> {
    if path == Path::new(RENJU_SET) && !path.exists() {
        return parse(include_str!("../../../data/openings/renju26.txt"), path, rules);
    }
    read_from(Source::open(path)?, path, rules)
}

/// `path` names the text in errors.
pub fn parse(list: &str, path: &Path, rules: Rules) -> Result<Vec<Vec<Cell>>> {
    read_from(Source::new(Cursor::new(list.to_owned()), path)?, path, rules)
}

fn how_decided(position: &Position) -> Option<&'static str> {
    match position.tactics(&mut Vec::new()) {
        _ if position.is_over() => Some("the game is over"),
        Tactic::Win => Some("the side to move wins at once"),
        Tactic::Lost => Some("the side to move loses at once"),
        Tactic::Open => None,
    }
}

fn read_from(source: Source, path: &Path, rules: Rules) -> Result<Vec<Vec<Cell>>> {
    let mut decided = 0;
    let mut openings = Vec::new();
    source.read_positions(rules, |game| {
        match how_decided(&Position::from_moves(rules, &game.moves).map_err(Error::failed)?) {
            None => openings.push(game.moves),
            // A tree of analysis carries some of its lines on to the win.
            Some(_) if game.is_in_a_tree => decided += 1,
            Some(how) => {
                let cause = format!("the opening is already decided: {how}");
                return Err(Error::at_line(path, game.line, cause));
            }
        }
        Ok(())
    })?;
    if decided > 0 {
        log::warn!("{}: left out {}", path.display(), counted(decided, "decided line"));
    }
    match openings.is_empty() {
        true => Err(Error::in_file(path, "holds no openings")),
        false => Ok(openings),
    }
}

/// A list that `parse` reads back. The empty board is written as a header and an empty cell.
pub fn format(openings: &[Vec<Cell>], rules: Rules) -> String {
    let lines = openings.iter().map(|moves| rules.notation(moves) + "\n");
    if openings.iter().any(Vec::is_empty) { numbered(lines) } else { lines.collect() }
}

/// The same as a CSV, for other programs too.
pub fn format_as_csv(openings: &[Vec<Cell>], rules: Rules) -> String {
    let rows = openings.iter().map(|moves| moves_cell(&rules.notation(moves)) + "\n");
    match openings.iter().any(Vec::is_empty) {
        true => numbered(rows),
        false => format!("moves\n{}", rows.collect::<String>()),
    }
}

fn numbered(lines: impl Iterator<Item = String>) -> String {
    let rows: String = (1..).zip(lines).map(|(number, line)| format!("{number},{line}")).collect();
    format!("number,moves\n{rows}")
}
