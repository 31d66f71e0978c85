//! Positions that are given by their stones, as in a diagram.

use crate::{Cell, Ending, NotationError, Player, Position, Rules, Shape};

fn fault(cause: String) -> NotationError {
    NotationError::SetUp { cause }
}

impl Player {
    /// `black` or `white`.
    pub fn colour(self) -> &'static str {
        ["black", "white"][self.index()]
    }

    /// Reads a side in any of its usual spellings.
    pub fn parse(text: &str) -> Option<Player> {
        match text.trim().to_lowercase().as_str() {
            "black" | "b" | "x" | "first" | "red" => Some(Player::First),
            "white" | "w" | "o" | "second" | "yellow" => Some(Player::Second),
            _ => None,
        }
    }
}

impl Rules {
    /// A letter and a row, such as `d2`, under gravity too.
    pub fn cell_name(self, cell: Cell) -> String {
        let (x, y) = self.xy(cell);
        format!("{}{}", char::from(b'a' + x as u8), y + 1)
    }

    /// A list of such names. Case, spaces, commas and dashes are ignored.
    fn parse_cells(self, text: &str) -> Result<Vec<Cell>, NotationError> {
        let is_separator = |c: char| c.is_whitespace() || ",;-".contains(c);
        let mut cells = Vec::new();
        let mut rest = text.trim_start_matches(is_separator);
        while let Some(letter) = rest.chars().next() {
            let after_letter = &rest[letter.len_utf8()..];
            let digits = after_letter.bytes().take_while(u8::is_ascii_digit).count();
            let (row, after_row) = after_letter.split_at(digits);
            let x = letter.to_ascii_lowercase() as i32 - 'a' as i32;
            let cell = row.parse::<u8>().ok().and_then(|row| self.cell(x, i32::from(row) - 1));
            cells.push(cell.ok_or_else(|| {
                let typed: String = rest.chars().take(1 + digits.min(10)).collect();
                let last = self.cell_name(Cell::from_index(self.cell_count() - 1));
                fault(format!("{typed:?} is not a cell from a1 to {last}"))
            })?);
            rest = after_row.trim_start_matches(is_separator);
        }
        Ok(cells)
    }
}

fn check_stones(rules: Rules, stones: &[(Cell, Player)]) -> Result<(), NotationError> {
    let mut is_taken = vec![false; rules.cell_count()];
    for &(cell, _) in stones {
        match is_taken.get_mut(cell.index()) {
            None => return Err(fault(format!("cell {} is off the board", cell.index()))),
            Some(true) => return Err(fault(format!("{} is given twice", rules.cell_name(cell)))),
            Some(is_taken) => *is_taken = true,
        }
    }
    let floats =
        |cell: Cell| cell.index().checked_sub(rules.width()).is_some_and(|at| !is_taken[at]);
    match stones.iter().find(|stone| rules.gravity() && floats(stone.0)) {
        Some(stone) => Err(fault(format!("{} has no stone beneath it", rules.cell_name(stone.0)))),
        None => Ok(()),
    }
}

impl Position {
    /// Any number of stones of each side, with either to move. A winning row ends the game.
    pub fn set_up(
        rules: Rules,
        black: &[Cell],
        white: &[Cell],
        to_move: Player,
    ) -> Result<Position, NotationError> {
        let mut stones: Vec<_> = black.iter().map(|&cell| (cell, Player::First)).collect();
        stones.extend(white.iter().map(|&cell| (cell, Player::Second)));
        check_stones(rules, &stones)?;

        let board = Position::of_stones(rules, stones.iter().copied(), to_move, None);
        let is_in_a_row = |&(cell, player): &(Cell, Player)| {
            board.shapes(cell, player).iter().any(|&shape| shape >= Shape::Five)
        };
        let winner = stones.iter().find(|stone| is_in_a_row(stone)).map(|stone| stone.1);
        if stones.iter().any(|stone| Some(!stone.1) == winner && is_in_a_row(stone)) {
            return Err(fault("both sides have a winning row".to_owned()));
        }
        // The winning row is looked for through the last stone.
        stones.sort_by_key(is_in_a_row);
        let ending = winner.map(Ending::Line).or(board.lack_of_moves());
        Ok(Position::of_stones(rules, stones.into_iter(), to_move, ending))
    }

    /// The same from lists such as `h8i9`. With no `to_move`, it is whose turn the counts make it.
    pub fn from_stones(
        rules: Rules,
        black: &str,
        white: &str,
        to_move: Option<Player>,
    ) -> Result<Position, NotationError> {
        let [black, white] = [rules.parse_cells(black)?, rules.parse_cells(white)?];
        let by_counts =
            black.len().checked_sub(white.len()).and_then(|lead| Player::BOTH.get(lead));
        let to_move = to_move.or(by_counts.copied()).ok_or_else(|| {
            let counts = format!("{} black and {} white stones", black.len(), white.len());
            fault(format!("with {counts}, the side to move must be given"))
        })?;
        Position::set_up(rules, &black, &white, to_move)
    }

    /// The start of a game that is written `BLACK/WHITE/SIDE/MOVES` or `MOVES`, and those moves.
    pub(crate) fn start_of(rules: Rules, text: &str) -> Result<(Position, &str), NotationError> {
        let parts: Vec<_> = text.splitn(4, '/').collect();
        let (black, white, side) = match parts[..] {
            [black, white, side, ..] if Player::parse(side).is_some() || !text.contains("1/2") => {
                (black, white, side)
            }
            _ => return Ok((Position::new(rules), text)),
        };
        let to_move = Player::parse(side).ok_or_else(|| {
            let typed: String = side.chars().take(12).collect();
            fault(format!("in BLACK/WHITE/SIDE/MOVES the side is black or white, not {typed:?}"))
        })?;
        Ok((
            Position::from_stones(rules, black, white, Some(to_move))?,
            parts.get(3).unwrap_or(&""),
        ))
    }

    /// `BLACK/WHITE/SIDE/`, or nothing for a game from the empty board.
    pub fn set_up_notation(&self) -> String {
        if !self.is_set_up() {
            return String::new();
        }
        let given = self.stones_set_up();
        let [black, white] = Player::BOTH.map(|side| -> String {
            let stones = self.placed().take(given).filter(|stone| stone.1 == side);
            stones.map(|stone| self.rules().cell_name(stone.0)).collect()
        });
        let first_mover = self.placed().nth(given).map_or(self.mover(), |stone| stone.1);
        format!("{black}/{white}/{}/", first_mover.colour())
    }
}
