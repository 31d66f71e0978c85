//! Games under tags such as `[Result "1-0"]`: PlayOK's text, and PGN.

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player, Position, Rules, WinRule};

use super::game::{ForeignGame, Visit};
use super::rules::{gomoku, settle_rules};

const LONGEST_GAME: usize = 1 << 20;
const NO_STONES: [&str; 3] = ["white", "black", "--"];
/// In old Renju games, the two fifth moves on offer stand here, before the chosen one.
const OFFERS: std::ops::Range<usize> = 4..6;

/// Its name, its value, and what follows it.
fn tag(text: &str) -> Option<(&str, String, &str)> {
    let (name, rest) = text.strip_prefix('[')?.split_once('"')?;
    let (value, rest) = rest.split_once("\"]")?;
    let value = value.replace("\\\"", "\"").replace("\\\\", "\\");
    name.trim().chars().all(char::is_alphanumeric).then_some((name.trim(), value, rest.trim()))
}

pub(super) fn is_tag(line: &str) -> bool {
    tag(line).is_some()
}

/// The two formats mean opposite things by `1-0`, so this must not be a guess.
pub(super) fn is_playok(head: &str) -> bool {
    head.lines().filter_map(|line| tag(line.trim())).any(|(name, value, _)| {
        let site = value.to_lowercase();
        let is_their_site = name == "Site" && (site.contains("playok") || site.contains("kurnik"));
        is_their_site || (name == "GameType" && ["60", "61"].iter().any(|n| value.starts_with(n)))
    })
}

#[derive(Default)]
pub(super) struct Tagged {
    pub line: u64,
    tags: Vec<(String, String)>,
    pub moves: String,
    length: usize,
}

impl Tagged {
    fn find(&self, name: &str) -> Option<&str> {
        let found = self.tags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim())
    }

    /// Empty when it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }

    /// As it is written, with `1-0` as a win for `Player::First`. `None` for an unfinished game.
    pub fn result(&self) -> Result<Option<Outcome>, String> {
        match self.find("Result") {
            None => Err("the game has no Result tag".to_owned()),
            Some("*") => Ok(None),
            Some(text) => Outcome::parse(text).map(Some).ok_or_else(|| {
                format!("unknown result {:?}; write 1-0, 0-1 or 1/2-1/2", excerpt(text, 40))
            }),
        }
    }
}

pub(super) fn for_each(
    document: Document,
    mut visit: impl FnMut(Tagged) -> Result<()>,
) -> Result<()> {
    let path = document.path.clone();
    let mut game = Tagged::default();
    for line in document.into_lines() {
        let (line, text) = line?;
        let mut rest = text.as_str();
        while let Some((name, value, after)) = tag(rest) {
            // Blank lines and moves may both be missing between games.
            if !game.moves.is_empty() || game.find(name).is_some() {
                visit(std::mem::take(&mut game))?;
            }
            if game.tags.is_empty() {
                game.line = line;
            } else if game.tags.len() == 100 {
                return Err(Error::at_line(&path, line, "more tags than the limit of 100"));
            }
            game.tags.push((name.to_owned(), value));
            rest = after;
        }
        if rest.starts_with('[') && !rest.starts_with("[%") {
            return Err(Error::at_line(&path, line, "expected a tag such as [Result \"1-0\"]"));
        } else if !game.tags.is_empty() && !rest.is_empty() {
            game.moves = game.moves + rest + " ";
        }
        game.length += text.len();
        if game.length > LONGEST_GAME {
            return Err(Error::at_line(&path, line, "a game is longer than the limit of 1 MB"));
        }
    }
    if game.tags.is_empty() { Ok(()) } else { visit(game) }
}

pub(super) fn reversed(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Win(winner) => Outcome::Win(!winner),
        Outcome::Draw => Outcome::Draw,
    }
}

/// Each stone or marker, and the seat whose turn it took.
fn tokens(moves: &str) -> impl Iterator<Item = (Player, &str)> {
    let words = moves.split_whitespace().filter_map(|word| word.rsplit('.').next());
    let is_token = |word: &&str| !["", "*"].contains(word) && Outcome::parse(word).is_none();
    words.filter(is_token).enumerate().map(|(place, token)| (Player::at_ply(place), token))
}

/// Whether the first seat has White, if no stone follows the choice of colours.
fn swap_by_last_choice(moves: &str) -> Option<bool> {
    match tokens(moves).filter(|(_, token)| *token != "--").last()? {
        (seat, "white") => Some(seat == Player::First),
        (seat, "black") => Some(seat == Player::Second),
        _ => None,
    }
}

fn playok_game(game: &Tagged, asked: Option<Rules>) -> Result<ForeignGame, String> {
    let side = game.get("GameType").split(',').nth(1).and_then(|side| side.trim().parse().ok());
    let size = (side.unwrap_or(15), side.unwrap_or(15));
    let moves = game.moves.to_lowercase();
    let mut stones: Vec<_> =
        tokens(&moves).filter(|(_, token)| !NO_STONES.contains(token)).collect();
    let is_offered = |chosen: &(_, &str)| stones[OFFERS].iter().any(|offer| offer.1 == chosen.1);
    let is_renju = stones.get(OFFERS.end).is_some_and(is_offered);
    if is_renju {
        stones.drain(OFFERS);
        // The fifth stone is Black's, but it is White who chooses it.
        stones[OFFERS.start].0 = !stones[OFFERS.start].0;
    }
    let usual = gomoku(size, if is_renju { WinRule::Renju } else { WinRule::Standard })?;
    let rules = settle_rules(size, None, asked.or(Some(usual)))?;
    let cells: Vec<_> = stones.iter().map(|&(_, cell)| cell).collect();
    let end = Position::from_notation(rules, &cells.join(" ")).map_err(|e| e.to_string())?;

    // The tags and the result are by seat. Whoever placed the last stone had its colour, unless
    // the game ended with the choice of colours.
    let mut names = ["Black", "White"].map(|seat| game.get(seat).to_owned());
    let mut result = game.result()?;
    let by_last_stone = stones.last().map(|&(seat, _)| seat == end.mover());
    if swap_by_last_choice(&moves).or(by_last_stone) == Some(true) {
        names.reverse();
        result = result.map(reversed);
    }
    ForeignGame::checked(&end, result, names)
}

pub(super) fn read_playok(document: Document, asked: Option<Rules>, visit: Visit) -> Result<()> {
    let path = document.path.clone();
    for_each(document, |game| {
        let line = game.line;
        let game = playok_game(&game, asked).map(|game| ForeignGame { line, ..game });
        visit(game.map_err(|cause| Error::at_line(&path, line, cause)))
    })
}
