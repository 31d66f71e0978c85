//! Lists with one position a line: moves in any pasted form, offsets from the centre
//! (`0,0, 1,-1`), a grid, or moves and then a score, as in Pascal Pons's test sets.

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules, is_link};

use super::game::{ForeignGame, Visit};
use super::grid;

fn is_padding(c: char) -> bool {
    c.is_whitespace() || ",;\"".contains(c)
}

/// Without its comment, and without what a spreadsheet adds around a lone cell.
fn content(line: &str) -> &str {
    let line = line.trim_matches(is_padding);
    let first_word = line.split(' ').next().unwrap_or_default();
    let text = if is_link(first_word) { first_word } else { line.split('#').next().unwrap_or("") };
    text.trim_matches(is_padding)
}

fn contents(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(content).filter(|line| !line.is_empty())
}

/// Moves hold no word of several letters, except for columns on a wide board under gravity.
fn has_words(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphabetic());
    let is_word = |word: &str| word.chars().count() >= 3 && !["white", "black"].contains(&word);
    !is_link(line) && words.any(is_word)
}

fn could_be_moves(line: &str) -> bool {
    let is_letter_columns = line.bytes().all(|byte| matches!(byte, b'a'..=b'v'));
    let has_odd_marks = line.contains(|c: char| c.is_control() && c != '\t' || "{<[=".contains(c));
    let has_digits = line.contains(|c: char| c.is_ascii_digit());
    is_link(line) || is_letter_columns || (has_digits && !has_words(line) && !has_odd_marks)
}

/// Whether `head` begins as a list does, perhaps after a title.
pub(super) fn begins(head: &str) -> bool {
    let mut lines = contents(head).take(2);
    lines.any(|line| could_be_moves(line) || grid::is_grid(line) || begins_with_cells(line))
}

/// As `h8i9 favourite` does.
fn begins_with_cells(line: &str) -> bool {
    let first_word = line.split(is_padding).next().unwrap_or_default();
    Position::from_notation(Rules::GOMOKU, first_word).is_ok_and(|start| start.ply() > 1)
}

/// A title has words, and no moves. Under gravity a short number among its words is none.
fn is_title(line: &str, rules: Rules) -> bool {
    let plies = |word| position(word, rules).map_or(0, |position| position.ply());
    let fewest = |place| if rules.gravity() && place > 0 { 3 } else { 1 };
    let words = line.split(|c| is_padding(c) || c == ':');
    let has_cells = words.enumerate().any(|(place, word)| plies(word) >= fewest(place));
    let has_offsets = line.split(' ').next().is_some_and(|word| plies(word) > 0);
    let has_moves = has_cells || has_offsets;
    has_words(line) && !has_moves && !grid::is_grid(line)
}

fn split_score(line: &str) -> Option<(&str, i32)> {
    let fields: Vec<_> = line.split(is_padding).filter(|field| !field.is_empty()).collect();
    let [moves, score] = fields[..] else { return None };
    let is_columns = moves.bytes().all(|byte| byte.is_ascii_digit());
    Some((moves, score.replace('−', "-").parse().ok()?)).filter(|_| is_columns)
}

/// A score from 1 to 7 looks like one more move, so the whole list decides. Nobody writes moves
/// as several without a gap and then one apart.
fn has_scores(head: &str, rules: Rules) -> bool {
    let is_clear = |(moves, score): (&str, i32)| {
        let is_possible = score.unsigned_abs() as usize <= rules.cell_count() / 2;
        is_possible && (moves.len() > 2 || score <= 0)
    };
    rules.gravity() && contents(head).filter_map(split_score).any(is_clear)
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
    let [width, height] = [rules.width(), rules.height()].map(|side| side as i32);
    let cells = (1..).zip(pairs).map(|(place, &[x, y])| {
        let cell = rules.cell(i32::from(x) + width / 2, height - 1 - (i32::from(y) + height / 2));
        cell.ok_or_else(|| format!("move {place} ({x},{y}) is off the {width}x{height} board; is the list for another size?"))
    });
    cells.collect()
}

/// One position, as a line of a list or a cell of a table has it.
pub(super) fn position(text: &str, rules: Rules) -> Result<Position, String> {
    if grid::is_grid_of(text, rules) {
        return grid::position(text, rules, None);
    }
    let is_offsets = !rules.gravity() && !text.is_empty() && !text.contains(char::is_alphabetic);
    let position = match is_offsets {
        true => Position::from_moves(rules, &offsets(text, rules)?),
        false => Position::from_pasted(rules, text),
    };
    position.map_err(|error| error.to_string())
}

fn game_of(text: &str, rules: Rules, has_scores: bool) -> Result<ForeignGame, String> {
    let (moves, score) = match split_score(text).filter(|_| has_scores) {
        Some((moves, score)) => (moves, Some(score)),
        None if has_scores && text.contains(is_padding) => {
            return Err("other lines are moves and then a score, but this one is not".to_owned());
        }
        None => (text, None),
    };
    let game = ForeignGame::of_moves(&position(moves, rules)?);
    Ok(ForeignGame { score, ..game })
}

pub(super) fn read(document: Document, asked: Option<Rules>, visit: Visit) -> Result<()> {
    let path = document.path.clone();
    let rules = asked.ok_or_else(|| {
        Error::in_file(&path, "a list of moves does not say which game it is; give --game")
    })?;
    let has_scores = has_scores(document.head(), rules);
    let mut is_first = true;
    for line in document.into_lines() {
        let (line, text) = line?;
        let text = content(&text);
        if text.is_empty() {
            continue;
        }
        let is_first = std::mem::take(&mut is_first);
        match game_of(text, rules, has_scores) {
            Ok(game) => visit(Ok(ForeignGame { line, ..game }))?,
            Err(_) if is_first && is_title(text, rules) => {
                let cause = format!("{:?} is passed over as a title", excerpt(text, 60));
                log::warn!("{}", Error::at_line(&path, line, cause));
            }
            Err(cause) => visit(Err(Error::at_line(&path, line, cause)))?,
        }
    }
    Ok(())
}
