//! Which game a file holds, from what it says and what the user asks.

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
    let text = text.to_lowercase();
    text.split(|c: char| !c.is_alphabetic()).any(|word| RENJU_OPENING_RULES.contains(&word))
}

/// The game that a league's or a rule set's name stands for, on a board of `size`.
pub(super) fn rules_by_name(name: &str, size: (usize, usize)) -> Result<Option<Rules>, String> {
    let name = name.trim().to_lowercase();
    let names_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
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
        _ if names_any(&["renju"]) || names_renju(&name) => WinRule::Renju,
        _ if names_any(&["standard"]) => WinRule::Standard,
        _ if names_any(&["freestyle", "fastgame"]) => WinRule::Freestyle,
        // Tournaments play Swap2 with exactly five.
        _ if names_any(&["swap2", "swap 2", "exact"]) => WinRule::Standard,
        _ => return Ok(None),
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
