//! Which game a file holds, from what it says and what the user asks.

use inarow_base::text::excerpt;
use inarow_game::{Rules, WinRule};

/// Each of these opening rules is played in Renju alone.
const RENJU_OPENING_RULES: [&str; 10] = [
    "rif",
    "sakata",
    "yamaguchi",
    "tarannikov",
    "jonsson",
    "soosyrv",
    "soosõrv",
    "soosorv",
    "taraguchi",
    "renju",
];

/// Renju in Chinese, Japanese, Korean and Russian, and "with forbidden moves" in Chinese.
const RENJU_ABROAD: [&str; 6] = ["连珠", "連珠", "렌주", "рэндзю", "рендзю", "有禁"];
/// These name five in a row, and no rule of it.
const ANY_RULE: [&str; 6] = ["", "gomoku", "five in a row", "五子棋", "五目並べ", "오목"];

/// The game of a file that gives its board size and perhaps its rule, where the user may have
/// `asked` for one. Without either, it is freestyle Gomoku.
pub(super) fn settle_rules(
    size: (usize, usize),
    stated: Option<Rules>,
    asked: Option<Rules>,
) -> Result<Rules, String> {
    match (asked, stated) {
        (Some(asked), _) if (asked.width(), asked.height()) != size => {
            Err(format!("the board is {}x{}, which is not that of {asked}", size.0, size.1))
        }
        (Some(asked), Some(stated)) if asked != stated => {
            Err(format!("the file says {stated}, not {asked}"))
        }
        (Some(rules), _) | (_, Some(rules)) => Ok(rules),
        (None, None) => gomoku(size, WinRule::Freestyle),
    }
}

pub(super) fn gomoku((width, height): (usize, usize), rule: WinRule) -> Result<Rules, String> {
    Rules::new(width, height, 5, false, rule).map_err(|error| error.to_string())
}

pub(super) fn names_renju(text: &str) -> bool {
    has_any_word(&text.to_lowercase(), &RENJU_OPENING_RULES)
}

/// Whether one of `words` stands in `text` with no further letter on either side, and is not denied.
fn has_any_word(text: &str, words: &[&str]) -> bool {
    let is_meant = |(at, word): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let word_before = before.rsplit([' ', '-', '_', '(']).nth(1).unwrap_or_default();
        !before.ends_with(char::is_alphabetic)
            && !after.starts_with(char::is_alphabetic)
            && !["no", "non", "not"].contains(&word_before)
    };
    words.iter().any(|word| text.match_indices(word).any(is_meant))
}

/// The game that a league's or a rule set's name stands for, on a board of `size`. A name that is
/// not known is refused, unless the user has `asked` for a game.
pub(super) fn rules_by_name(
    given: &str,
    size: (usize, usize),
    asked: Option<Rules>,
) -> Result<Option<Rules>, String> {
    let name = given.trim().to_lowercase();
    let names_any = |words: &[&str]| has_any_word(&name, words);
    // Some of these languages put no gap between words.
    let names_abroad = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if let Some(rules) =
        name.parse::<Rules>().ok().filter(|r| (r.width(), r.height()) == size && name != "gomoku")
    {
        return Ok(Some(rules));
    }
    let rule = match name.as_str() {
        "4" => WinRule::Renju,
        "1" => WinRule::Standard,
        "0" => WinRule::Freestyle,
        "8" => WinRule::Caro6,
        "9" => WinRule::Caro,
        _ if names_any(&["caro6", "caro 6"]) => WinRule::Caro6,
        _ if names_any(&["caro"]) => WinRule::Caro,
        _ if names_abroad(&["无禁", "無禁"]) => WinRule::Freestyle,
        _ if names_any(&RENJU_OPENING_RULES) || names_abroad(&RENJU_ABROAD) => WinRule::Renju,
        _ if names_any(&["standard"]) => WinRule::Standard,
        _ if names_any(&["freestyle", "fastgame"]) => WinRule::Freestyle,
        // Tournaments play Swap2 with exactly five.
        _ if names_any(&["swap2", "swap 2", "exact", "exactly"]) => WinRule::Standard,
        _ if asked.is_some() || ANY_RULE.contains(&name.as_str()) => return Ok(None),
        _ => {
            let name = excerpt(given.trim(), 40);
            return Err(format!(
                "{name:?} is no known rule of k in a row; if it is one, give --game"
            ));
        }
    };
    gomoku(size, rule).map(Some)
}

/// A name that `rules_by_name` reads back, and other programs too where they know the game.
pub(super) fn name_of_rules(rules: Rules) -> String {
    match (rules.k(), rules.gravity(), rules.win_rule()) {
        (5, false, WinRule::Renju) => "Renju".to_owned(),
        (5, false, WinRule::Standard) => "Standard".to_owned(),
        (5, false, WinRule::Caro) => "Caro".to_owned(),
        (5, false, WinRule::Caro6) => "Caro6".to_owned(),
        (5, false, _) => "Freestyle".to_owned(),
        _ => rules.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_named_by_whole_words() {
        let rule =
            |name| rules_by_name(name, (15, 15), None).map(|rules| rules.unwrap().win_rule());
        for (name, expected) in [
            ("Freestyle15_1", WinRule::Freestyle),
            ("Gomoku (Standard2)", WinRule::Standard),
            ("Freestyle (no forbidden moves)", WinRule::Freestyle),
            ("exactly five", WinRule::Standard),
            ("Soosyrv-8", WinRule::Renju),
            ("Carolina Renju Open", WinRule::Renju),
            ("连珠规则", WinRule::Renju),
        ] {
            assert_eq!(rule(name), Ok(expected), "{name}");
        }
        for name in ["Carolina", "nonstandard", "non-standard", "inexact", "no renju"] {
            assert!(rule(name).is_err(), "{name}");
        }
    }
}
