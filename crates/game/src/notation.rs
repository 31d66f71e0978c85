//! Moves and boards as text: `h8i9` with `a1` at the bottom left, or columns under gravity.

use std::fmt;

use crate::{Cell, IllegalMove, NotationError, Player, Position, Rules};

const WIDEST_WITH_DIGITS: usize = 9;

impl Rules {
    /// The label of column `x`: a digit under gravity on up to nine columns, otherwise a letter.
    pub fn column_name(self, x: usize) -> char {
        let digits = self.gravity() && self.width() <= WIDEST_WITH_DIGITS;
        char::from(if digits { b'1' } else { b'a' } + x as u8)
    }

    /// A move as it is typed.
    pub fn move_name(self, cell: Cell) -> String {
        let (x, y) = self.xy(cell);
        let column = self.column_name(x as usize);
        if self.gravity() { column.into() } else { format!("{column}{}", y + 1) }
    }

    /// A list of moves as it is typed.
    pub fn notation(self, moves: &[Cell]) -> String {
        moves.iter().map(|&cell| self.move_name(cell)).collect()
    }

    fn move_hint(self) -> String {
        let first = self.column_name(0);
        let last = self.column_name(self.width() - 1);
        match self.gravity() {
            true => format!("a column from {first} to {last}"),
            false => format!("a cell from a1 to {last}{}", self.height()),
        }
    }
}

pub(crate) fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;".contains(c)
}

impl Position {
    /// Moves from the empty board, or from a set-up: `BLACK/WHITE/SIDE/MOVES`, as in `h8i9/h9/white/`.
    pub fn from_notation(rules: Rules, text: &str) -> Result<Position, NotationError> {
        let (mut position, moves) = Position::start_of(rules, text)?;
        position.play_notation(moves)?;
        Ok(position)
    }

    pub fn from_moves(rules: Rules, moves: &[Cell]) -> Result<Position, NotationError> {
        let mut position = Position::new(rules);
        for &cell in moves {
            position.play(cell).map_err(|cause| NotationError::Illegal {
                place: position.ply() + 1,
                text: match cause {
                    IllegalMove::OffBoard => format!("cell {}", cell.index()),
                    _ => rules.move_name(cell),
                },
                cause,
            })?;
        }
        Ok(position)
    }

    /// Plays a list of moves, up to its first fault. Case, spaces and commas are ignored.
    pub fn play_notation(&mut self, text: &str) -> Result<(), NotationError> {
        let mut rest = text.trim_start_matches(is_separator);
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            if !self.rules().gravity() {
                length += rest[length..].bytes().take_while(u8::is_ascii_digit).count();
            }
            let cell = self.parse_move(&rest[..length])?;
            self.play(cell).map_err(|cause| self.illegal(&rest[..length], cause))?;
            rest = rest[length..].trim_start_matches(is_separator);
        }
        Ok(())
    }

    /// The cell that one move names here. It may be taken.
    pub fn parse_move(&self, text: &str) -> Result<Cell, NotationError> {
        let rules = self.rules();
        let malformed = || self.malformed(text, rules.move_hint());
        let mut chars = text.trim().chars();
        let first = chars.next().ok_or_else(malformed)?.to_ascii_lowercase();
        let x =
            (0..rules.width()).find(|&x| rules.column_name(x) == first).ok_or_else(malformed)?;
        if !rules.gravity() {
            let row: u8 = chars.as_str().parse().map_err(|_| malformed())?;
            rules.cell(x as i32, i32::from(row) - 1).ok_or_else(malformed)
        } else if chars.next().is_some() {
            Err(malformed())
        } else {
            self.landing(x).ok_or_else(|| self.illegal(text, IllegalMove::ColumnFull))
        }
    }

    fn place_of_next_move(&self) -> usize {
        self.ply() - self.stones_set_up() + 1
    }

    pub(crate) fn malformed(&self, text: &str, expected: String) -> NotationError {
        let text = text.chars().take(12).collect();
        NotationError::Malformed { place: self.place_of_next_move(), text, expected }
    }

    fn illegal(&self, text: &str, cause: IllegalMove) -> NotationError {
        NotationError::Illegal { place: self.place_of_next_move(), text: text.to_owned(), cause }
    }

    /// The moves so far as they are typed, after any set-up.
    pub fn notation(&self) -> String {
        self.set_up_notation() + &self.rules().notation(&self.moves()[self.stones_set_up()..])
    }
}

/// The board: `X` moves first, the last move is in brackets and `!` is a forbidden point.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = self.rules();
        for y in (0..rules.height() as i32).rev() {
            let mut row = if rules.gravity() { "  ".to_owned() } else { format!("{:2}", y + 1) };
            let mut gap = ' ';
            for cell in (0..).map_while(|x| rules.cell(x, y)) {
                let is_last = self.moves()[self.stones_set_up()..].last() == Some(&cell);
                row.push(if is_last { '[' } else { gap });
                row.push(match self.stone(cell) {
                    Some(Player::First) => 'X',
                    Some(Player::Second) => 'O',
                    None if self.is_foul(cell, self.mover()) => '!',
                    None => '.',
                });
                gap = if is_last { ']' } else { ' ' };
            }
            row.push(gap);
            writeln!(f, "{}", row.trim_end())?;
        }
        f.write_str("  ")?;
        (0..rules.width()).try_for_each(|x| write!(f, " {}", rules.column_name(x)))
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Position({} {:?})", self.rules(), self.notation())
    }
}
