//! Opening lists: one opening a line, as moves (`h8i9`) or as offsets from the centre (`0,0, 1,-1`).

use std::path::Path;

use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules, Tactic};
use inarow_store::read;
use inarow_text::content_lines;
use inarow_text::table::TableReader;

/// The name that stands for the 26 named Renju openings.
pub const RENJU_SET: &str = "renju26";
const LARGEST_LIST_MB: u64 = 64;

/// Reads a list, a CSV with a `moves` column, or `RENJU_SET`.
pub fn read(path: &Path, rules: Rules) -> Result<Vec<Vec<Cell>>> {
    if path == Path::new(RENJU_SET) && !path.exists() {
        return parse(include_str!("../../../data/openings/renju26.txt"), path, rules);
    }
    parse(&read::text(path, LARGEST_LIST_MB)?, path, rules)
}

/// `path` names the text in errors.
pub fn parse(list: &str, path: &Path, rules: Rules) -> Result<Vec<Vec<Cell>>> {
    let mut openings = Vec::new();
    let mut add = |line: u64, text: &str| {
        let opening = parse_line(text, rules).map_err(|cause| Error::at_line(path, line, cause))?;
        openings.push(opening);
        Ok::<(), Error>(())
    };
    if let Ok(mut table) = TableReader::new(std::io::Cursor::new(list.to_owned()), path, &["moves"])
    {
        let [moves] = table.columns(["moves"]);
        while let Some(row) = table.next_row()? {
            add(row.line(), &row.moves(moves)?)?;
        }
    } else {
        let lines = content_lines(list).map(|(line, text)| (line, text.trim_matches(is_padding)));
        for (place, (line, text)) in lines.filter(|(_, text)| !text.is_empty()).enumerate() {
            if !(place == 0 && is_title(text)) {
                add(line, text)?;
            }
        }
    }
    match openings.is_empty() {
        true => Err(Error::in_file(path, "holds no openings")),
        false => Ok(openings),
    }
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || ",;\"".contains(c)
}

/// A list of moves never holds four letters in a row, except for columns on a wide board; and
/// those hold no spaces.
fn is_title(text: &str) -> bool {
    text.contains(' ')
        && text.split(|c: char| !c.is_alphabetic()).any(|word| word.chars().count() >= 4)
}

fn parse_line(text: &str, rules: Rules) -> Result<Vec<Cell>, String> {
    let is_offsets =
        !rules.gravity() && text.starts_with(|c: char| c.is_ascii_digit() || "+-−".contains(c));
    let position = match is_offsets {
        true => Position::from_moves(rules, &offsets(text, rules)?),
        false => Position::from_notation(rules, text),
    };
    let position = position.map_err(|error| error.to_string())?;
    match position.tactics(&mut Vec::new()) {
        _ if position.is_over() => Err("the opening is already decided: the game is over".into()),
        Tactic::Win => Err("the opening is already decided: the side to move wins at once".into()),
        Tactic::Lost => {
            Err("the opening is already decided: the side to move loses at once".into())
        }
        Tactic::Open => Ok(position.moves().to_vec()),
    }
}

/// Offsets count from the middle, with y running down.
fn offsets(text: &str, rules: Rules) -> Result<Vec<Cell>, String> {
    let words = text.split(is_padding).filter(|word| !word.is_empty());
    let numbers = words.map(|word| {
        word.replace('−', "-").parse::<i16>().map_err(|_| format!("{word:?} is not an offset"))
    });
    let numbers: Vec<_> = numbers.collect::<Result<_, _>>()?;
    let (pairs, []) = numbers.as_chunks::<2>() else {
        return Err(format!("offsets come in pairs, but there are {} numbers", numbers.len()));
    };
    let (width, height) = (rules.width() as i32, rules.height() as i32);
    let cells = (1..).zip(pairs).map(|(place, &[x, y])| {
        let cell = rules.cell(i32::from(x) + width / 2, height - 1 - (i32::from(y) + height / 2));
        cell.ok_or_else(|| format!("move {place} ({x},{y}) is off the {width}x{height} board; is the list for another size?"))
    });
    cells.collect()
}

/// A list that `parse` reads back. The empty board is written as a header and an empty cell.
pub fn format(openings: &[Vec<Cell>], rules: Rules) -> String {
    let lines = openings.iter().map(|moves| rules.notation(moves));
    match openings.iter().any(Vec::is_empty) {
        true => (1..)
            .zip(lines)
            .fold("number,moves\n".to_owned(), |all, (n, line)| all + &format!("{n},{line}\n")),
        false => lines.map(|line| line + "\n").collect(),
    }
}
