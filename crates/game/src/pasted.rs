//! Moves as players paste them: numbered, joined by dashes, or inside a link.

use crate::notation::is_separator;
use crate::{NotationError, Position, Rules};

const DASHES: [char; 4] = ['-', '–', '—', '→'];
/// Results, and choices under an opening rule, as we and PlayOK note them.
const NO_MOVES: [&str; 10] =
    ["1-0", "0-1", "1/2-1/2", "½-½", "*", "white", "black", "--", "add-two", "offer-ten"];

fn is_no_move(word: &str) -> bool {
    let word = word.to_lowercase();
    let is_declaration = word.strip_prefix("n=").is_some_and(|count| count.parse::<u8>().is_ok());
    NO_MOVES.contains(&word.as_str()) || is_declaration || word.starts_with("offer:")
}

fn link_error(cause: &str) -> NotationError {
    NotationError::Link { cause: cause.to_owned() }
}

/// Whether `text` is a link. People often leave out the `https://`.
pub fn is_link(text: &str) -> bool {
    let host = text.split(['/', '?', '#']).next().unwrap_or_default();
    let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_host = ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
    !text.contains(' ') && (text.contains("://") || (is_host && host != text))
}

fn parameter<'a>(parameters: &'a str, name: &str) -> Option<&'a str> {
    parameters.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

/// A fragment of the form `moves&black&white&size&offset`, of which most sites use the first alone.
fn moves_in_fragment(fragment: &str, rules: Rules) -> Result<&str, NotationError> {
    let mut fields = fragment.trim_start_matches('/').split(['&', '%']);
    let moves = fields.next().unwrap_or_default();
    if fields.by_ref().take(2).any(|stones| !stones.is_empty()) {
        return Err(link_error("sets up stones besides its moves, which cannot be read"));
    }
    match fields.next().and_then(|size| size.parse::<usize>().ok()) {
        Some(size) if [size; 2] != [rules.width(), rules.height()] => {
            Err(link_error(&format!("is for a {size}x{size} board, and not for {rules}")))
        }
        _ => Ok(moves),
    }
}

fn moves_in_link(link: &str, rules: Rules) -> Result<String, NotationError> {
    let link = link.replace("%20", " ").replace("%26", "&").replace("%2B", "+");
    let link = link.replace("%2F", "/");
    let (address, fragment) = link.split_once('#').map_or((&*link, None), |(a, f)| (a, Some(f)));
    let query = address.split_once('?').map_or("", |(_, query)| query);
    let no_moves = || link_error("holds no moves, only a page or a game's number; paste the moves");
    let moves = if let Some(columns) = parameter(query, "pos") {
        columns
    } else if let Some(game) = parameter(query, "g") {
        game.split_once(['+', ' ']).ok_or_else(no_moves)?.1
    } else {
        let fragment = fragment.ok_or_else(no_moves)?;
        let game = parameter(fragment, "game")
            .map(|game| game.replace("%3A", ":").replace("%3D", "=").replace("%2C", ","));
        if let Some(game) = game.filter(|game| game.parse().ok() != Some(rules)) {
            return Err(link_error(&format!("is for {game}, and not for {rules}")));
        }
        parameter(fragment, "moves").map_or_else(|| moves_in_fragment(fragment, rules), Ok)?
    };
    Ok(moves.replace('+', " "))
}

/// `word` without the move number before it. Only the one that is due counts as such, as Connect
/// Four's moves are digits too.
fn without_number<'a>(word: &'a str, last_number: &mut usize) -> &'a str {
    let Some((digits, rest)) = word.split_once(['.', ')']) else { return word };
    match digits.parse::<usize>() {
        Ok(number) if number == *last_number + 1 => *last_number = number,
        Ok(number) if number == *last_number && rest.starts_with("..") => {}
        _ => return word,
    }
    rest.trim_start_matches('.')
}

impl Position {
    /// Like [`Position::from_notation`], and also for `1. h8 i9 2. j7`, `H8-I9`, a link that holds
    /// the moves, and under gravity cells such as `d1 d2`.
    pub fn from_pasted(rules: Rules, text: &str) -> Result<Position, NotationError> {
        let text = text.trim();
        let moves = if is_link(text) { moves_in_link(text, rules)? } else { text.to_owned() };
        let (mut position, moves) = Position::start_of(rules, &moves)?;
        let mut last_number = 0;
        for word in moves.split(is_separator) {
            let word = without_number(word, &mut last_number);
            if is_no_move(word) {
                continue;
            }
            // After `4453`, a `-5` is a score and no move.
            let is_negative = word.starts_with('-') && word[1..].parse::<u32>().is_ok();
            for part in word.split(|c| DASHES.contains(&c) && !is_negative) {
                position.play_pasted(part)?;
            }
        }
        Ok(position)
    }

    fn play_pasted(&mut self, word: &str) -> Result<(), NotationError> {
        let names_cells = word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.ends_with(|c: char| c.is_ascii_digit());
        if !(self.rules().gravity() && names_cells) {
            return self.play_notation(word);
        }
        let mut rest = word;
        while let Some(letter) = rest.chars().next() {
            let after_letter = &rest[letter.len_utf8()..];
            let after_row = after_letter.trim_start_matches(|c: char| c.is_ascii_digit());
            self.drop_into(&rest[..rest.len() - after_row.len()])?;
            rest = after_row;
        }
        Ok(())
    }

    /// Plays a cell such as `d2`, which must be where a stone in its column lands.
    fn drop_into(&mut self, name: &str) -> Result<(), NotationError> {
        let rules = self.rules();
        let landings = (0..rules.width()).filter_map(|x| self.landing(x));
        let open: Vec<_> = landings.map(|cell| (cell, rules.cell_name(cell))).collect();
        match open.iter().find(|(_, known)| known.eq_ignore_ascii_case(name)) {
            Some(&(cell, _)) => self.play_notation(&rules.move_name(cell)),
            None => {
                let names: Vec<_> = open.into_iter().map(|(_, name)| name).collect();
                let expected = format!("a cell where a stone lands: {}", names.join(" "));
                Err(self.malformed(name, expected))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(rules: Rules, text: &str) -> Result<String, String> {
        Position::from_pasted(rules, text).map(|at| at.notation()).map_err(|e| e.to_string())
    }

    #[test]
    fn every_habit_gives_the_same_moves() {
        for text in [
            "1.H8 2.I9 3.J7",
            "1) h8, i9 2) j7 1-0",
            "1. h8 1... i9 2. j7",
            "h8 - i9 – j7",
            "1. h8 i9 2. j7 white 3. --",
            "h8 i9 n=2 white offer:g8 offer:j7 j7",
            "gomocalc.com/#/h8i9j7",
            "https://a1.example/renju.html#H8I9J7%%%15%0",
            "https://www.playok.com/p/?g=gm+h8i9j7#2",
            "http://localhost:8080/#game=gomoku&moves=h8i9j7",
        ] {
            assert_eq!(read(Rules::GOMOKU, text).as_deref(), Ok("h8i9j7"), "{text}");
        }
        for text in ["1. 4 4 2. 3", "4-4-3", "D1d2 c1", "1.d1 d2 2.c1", "c4.example/en/?pos=443"] {
            assert_eq!(read(Rules::CONNECT4, text).as_deref(), Ok("443"), "{text}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for (rules, text, cause) in [
            (Rules::CONNECT4, "4453.", "not a move"),
            (Rules::CONNECT4, "4453 -5", "not a move"),
            (Rules::CONNECT4, "d1 d3", "where a stone lands"),
            (Rules::GOMOKU, "1. h8 i9 3. j7", "not a move"),
            (Rules::GOMOKU, "https://www.playok.com/p/?g=gm123", "only a page"),
            (Rules::GOMOKU, "https://a1.example/game/h8", "only a page"),
            (Rules::GOMOKU, "https://a.example/#H8&I9&J7&15&0", "sets up stones"),
            (Rules::GOMOKU, "https://a.example/#H8&&&13&0", "13x13"),
            (Rules::GOMOKU, "http://a.example/#game=renju&moves=h8", "is for renju"),
        ] {
            assert!(read(rules, text).unwrap_err().contains(cause), "{text}");
        }
    }
}
