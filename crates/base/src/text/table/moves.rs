//! Connect Four's moves are digits, so other programs take a list of them for a number.

/// A float holds this many digits for sure.
const EXACT_DIGITS: usize = 15;

/// `moves` with spaces between its digits, so that no program takes it for a number.
pub fn moves_cell(moves: &str) -> String {
    if !moves.bytes().all(|byte| byte.is_ascii_digit()) {
        return moves.to_owned();
    }
    moves.chars().flat_map(|column| [' ', column]).skip(1).collect()
}

pub(super) enum Moves<'a> {
    AsWritten,
    /// The digits of a short list that has come back as a float, such as `4453.0`.
    Recovered(&'a str),
    /// Digits are lost, as in `4.4E+20` and `44500000000000000`.
    Rounded,
}

impl Moves<'_> {
    pub fn of(cell: &str) -> Moves<'_> {
        let is_digit = |c: char| c.is_ascii_digit();
        if !cell.starts_with(is_digit) || !cell.chars().all(|c| is_digit(c) || ".,eE+".contains(c))
        {
            return Moves::AsWritten;
        }
        // No column is named 0, so the zeros of a long list stand for lost digits.
        let is_padded = cell.len() > EXACT_DIGITS && cell.contains('0') && !cell.contains(',');
        match cell.strip_suffix(".0").filter(|whole| whole.chars().all(is_digit)) {
            Some(digits) if digits.len() <= EXACT_DIGITS => Moves::Recovered(digits),
            _ if is_padded || cell.contains('+') => Moves::Rounded,
            _ => Moves::AsWritten,
        }
    }
}
