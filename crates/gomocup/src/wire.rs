//! What both ends share: lines, points and rule numbers.

use std::collections::VecDeque;

use inarow_game::{Cell, Rules, WinRule};

/// Longer lines are cut.
const LONGEST_LINE: usize = 4096;

/// Splits bytes at CR, LF or both, and drops blank lines.
#[derive(Default)]
pub(crate) struct Lines {
    partial: Vec<u8>,
    whole: VecDeque<String>,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == b'\r' || byte == b'\n' {
                let line = String::from_utf8_lossy(&self.partial);
                let line =
                    line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0');
                self.whole.extend((!line.is_empty()).then(|| line.to_owned()));
                self.partial.clear();
            } else if self.partial.len() < LONGEST_LINE {
                self.partial.push(byte);
            }
        }
    }

    pub fn pop(&mut self) -> Option<String> {
        self.whole.pop_front()
    }
}

/// A line's first word in capitals, and the rest.
pub(crate) fn split(line: &str) -> (String, &str) {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (word.to_ascii_uppercase(), rest.trim())
}

/// Exactly `N` whole numbers between commas.
pub(crate) fn numbers<const N: usize>(text: &str) -> Option<[i64; N]> {
    let parsed: Vec<i64> =
        text.splitn(N, ',').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    parsed.try_into().ok()
}

/// The protocol counts rows from the top.
pub(crate) fn cell_at(rules: Rules, [x, y]: [i64; 2]) -> Option<Cell> {
    rules.cell(x.try_into().ok()?, rules.height() as i32 - 1 - i32::from(u8::try_from(y).ok()?))
}

pub(crate) fn point_of(rules: Rules, cell: Cell) -> [i64; 2] {
    let (x, y) = rules.xy(cell);
    [x.into(), rules.height() as i64 - 1 - i64::from(y)]
}

pub(crate) fn point_text(rules: Rules, cell: Cell) -> String {
    let [x, y] = point_of(rules, cell);
    format!("{x},{y}")
}

pub(crate) fn points_text(rules: Rules, cells: &[Cell]) -> String {
    cells.iter().map(|&cell| point_text(rules, cell)).collect::<Vec<_>>().join(" ")
}

pub(crate) fn rule_number(rule: WinRule) -> u8 {
    match rule {
        WinRule::Standard => 1,
        WinRule::Renju => 4,
        WinRule::Caro6 => 8,
        WinRule::Caro => 9,
        _ => 0,
    }
}

/// To Yixin-Board 2 is Renju. To everyone else it is the bit of a continuous game.
pub(crate) fn rule_of(number: i64, is_yixin_board: bool) -> Result<WinRule, String> {
    match number {
        0 => Ok(WinRule::Freestyle),
        1 => Ok(WinRule::Standard),
        2 if is_yixin_board => Ok(WinRule::Renju),
        4 | 5 => Ok(WinRule::Renju),
        8 => Ok(WinRule::Caro6),
        9 => Ok(WinRule::Caro),
        2 | 3 | 6 | 7 | 10 | 11 => {
            Err(format!("rule {number} is a continuous game, which is not supported"))
        }
        _ => Err(format!("rule {number} is not supported")),
    }
}
