//! SGF. Many programs call five in a row Go, with `GM[1]`.

mod parse;
mod write;

use std::path::Path;

use inarow_base::text::{Document, counted, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Outcome, Player, Position, Rules, WinRule};

use super::game::{ForeignGame, Visit};
use super::points::play_point;
use super::rules::{gomoku, names_renju, rules_by_name, settle_rules};
use super::set_up;
use parse::{Parser, Property};

pub use write::{Variation, to_sgf, tree_to_sgf};

const DEFAULT_SIZE: usize = 15;
/// On boards that do not reach it, this point is a pass.
const PASS: (i32, i32) = (19, 19);

/// Which of a game's variations are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lines {
    /// The first, which is the game as it was played.
    Main,
    All,
}

pub(super) fn read(
    document: Document,
    asked: Option<Rules>,
    wanted: Lines,
    visit: Visit,
) -> Result<()> {
    let path = &document.path.clone();
    let mut parser = Parser::new(document.into_reader());
    let mut games = 0;
    let mut left_out = 0;
    let mut has_ratings = false;
    loop {
        match parser.leaf() {
            Ok(Some(leaf)) if leaf.is_main_line || wanted == Lines::All => {
                games += 1;
                let game = Game { path, properties: leaf.properties };
                has_ratings |= game.names() != game.names_as_given();
                let game = game.interpret(asked, leaf.is_main_line);
                visit(game.map(|game| ForeignGame { is_in_a_tree: leaf.is_in_a_tree, ..game }))?;
            }
            Ok(Some(_)) => left_out += 1,
            Ok(None) => break,
            Err(cause) => return Err(Error::at_line(path, parser.line, cause)),
        }
    }
    if has_ratings {
        log::warn!("{}: a number after a name is taken for a rating, and left off", path.display());
    }
    if left_out > 0 {
        let variations = counted(left_out, "variation");
        log::warn!("{}: left out {variations} beside the main line", path.display());
    }
    if games == 0 { Err(Error::in_file(path, "holds no SGF game")) } else { Ok(()) }
}

/// Gomoku Quest puts the day's rating after a name: `north (1500)`.
fn without_rating(name: &str) -> &str {
    let parts = name.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    let is_rating =
        |text: &str| matches!(text.trim_matches(['R', '?']).parse(), Ok(10.0..10_000.0));
    match parts {
        Some((bare, rating)) if is_rating(rating) && !bare.trim().is_empty() => bare.trim(),
        _ => name,
    }
}

/// From 0 at the top left.
fn point(text: &str) -> Option<(i32, i32)> {
    match *text.trim().to_ascii_lowercase().as_bytes() {
        [x @ b'a'..=b'z', y @ b'a'..=b'z'] => Some(((x - b'a').into(), (y - b'a').into())),
        _ => None,
    }
}

/// One point, or the rectangle between two: `cc:dd`.
fn cells(text: &str, rules: Rules) -> Option<Vec<Cell>> {
    let (one, other) = text.split_once(':').unwrap_or((text, text));
    let [(x0, y0), (x1, y1)] = [point(one)?, point(other)?];
    let columns = x0.min(x1)..=x0.max(x1);
    let points = columns.flat_map(|x| (y0.min(y1)..=y0.max(y1)).map(move |y| (x, y)));
    points.map(|(x, y)| rules.cell(x, rules.height() as i32 - 1 - y)).collect()
}

fn result(text: &str) -> Option<(Outcome, &'static str)> {
    let text = text.to_lowercase().replace(' ', "");
    let (winner, how) = text.split_once('+').unwrap_or((&text, ""));
    let outcome = match (winner, how) {
        ("0" | "d" | "draw" | "jigo", _) | (_, "draw" | "jigo") => Outcome::Draw,
        ("b" | "black", _) => Outcome::Win(Player::First),
        ("w" | "white", _) => Outcome::Win(Player::Second),
        _ => return None,
    };
    let reason = match how {
        "t" | "time" => "timeout",
        "f" | "forfeit" => "forfeit",
        _ => "",
    };
    Some((outcome, reason))
}

/// A move as the file has it.
struct Move<'a> {
    /// `None` for whoever is to move.
    player: Option<Player>,
    text: &'a str,
    line: u64,
}

impl Move<'_> {
    /// Little Golem writes it as a last move.
    fn is_resignation(&self) -> bool {
        self.text.trim().eq_ignore_ascii_case("resign")
    }
}

struct Game<'a> {
    path: &'a Path,
    properties: &'a [Property],
}

impl Game<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|p| p.name == name).map(|p| p.value.trim())
    }

    /// Also returns whether they are assumed.
    fn rules(&self, asked: Option<Rules>) -> Result<(Rules, bool), String> {
        let size = match self.get("SZ").map(|size| size.split_once(':').unwrap_or((size, size))) {
            None => {
                asked.map_or((DEFAULT_SIZE, DEFAULT_SIZE), |rules| (rules.width(), rules.height()))
            }
            Some((width, height)) => (width.trim().parse().ok().zip(height.trim().parse().ok()))
                .ok_or_else(|| format!("SZ[{}] is not a board size", excerpt(width, 20)))?,
        };
        let stated = self.get("RU").map_or(Ok(None), |name| rules_by_name(name, size, asked))?;
        if stated.or(asked).is_some() {
            return Ok((settle_rules(size, stated, asked)?, false));
        }
        // A game's name is free text, so it counts only where nothing else tells.
        if self.get("GN").is_some_and(names_renju) {
            return Ok((gomoku(size, WinRule::Renju)?, false));
        }
        match self.sign_of_another_game() {
            Some(sign) => Err(format!("{sign}; if this is k in a row all the same, give --game")),
            None => Ok((settle_rules(size, None, None)?, true)),
        }
    }

    fn sign_of_another_game(&self) -> Option<&'static str> {
        let has_points = |text: &str| text.contains(|digit| matches!(digit, '1'..='9'));
        let margin = self.get("RE").and_then(|result| result.split_once('+')).map(|parts| parts.1);
        if self.get("KM").is_some_and(has_points) {
            Some("a game with a komi is one of Go")
        } else if margin.is_some_and(|margin| has_points(margin) && margin.contains('.')) {
            Some("a game that is won by points is one of Go")
        } else if self.get("GM").is_some_and(|number| !["", "1", "4"].contains(&number)) {
            Some("GM names another game")
        } else {
            None
        }
    }

    fn names_as_given(&self) -> [&str; 2] {
        ["PB", "PW"].map(|name| self.get(name).unwrap_or_default())
    }

    fn names(&self) -> [String; 2] {
        let given = self.names_as_given();
        let bare = given.map(without_rating);
        // Only we write `TE`, and a number in an engine's name is no rating.
        let are_ratings = self.get("TE").is_none() && bare[0] != bare[1];
        if are_ratings { bare } else { given }.map(String::from)
    }

    /// The position of the set-up stones: as moves if some order reaches it, and else as a diagram.
    fn start(&self, rules: Rules, first_move: Option<&Move>) -> Result<Position, String> {
        let mut stones = [Vec::new(), Vec::new()];
        let mut to_move = None;
        let mut has_moved = false;
        for Property { name, value, .. } in self.properties {
            match name.as_str() {
                "B" | "W" | "QPR" => has_moved = true,
                "PL" if !has_moved => {
                    let side = Player::parse(&value.replace('1', "b").replace('2', "w"));
                    to_move =
                        Some(side.ok_or_else(|| format!("PL[{}] is no side", excerpt(value, 20)))?);
                }
                "AB" | "AW" | "AE" if value.trim().is_empty() => {}
                "AB" | "AW" | "AE" if has_moved => {
                    return Err("stones are set up or removed in the middle of the game".to_owned());
                }
                "AB" | "AW" | "AE" => {
                    let off_board =
                        || format!("{name}[{}] is not on the board", excerpt(value, 20));
                    let cells = cells(value, rules).ok_or_else(off_board)?;
                    stones.iter_mut().for_each(|side| side.retain(|cell| !cells.contains(cell)));
                    if name != "AE" {
                        stones[usize::from(name == "AW")].extend(cells);
                    }
                }
                _ => {}
            }
        }
        let [black, white] = &stones;
        let by_counts =
            black.len().checked_sub(white.len()).and_then(|lead| Player::BOTH.get(lead));
        // On the empty board, a first move by White is a fault and not a diagram.
        let is_diagram = !(black.is_empty() && white.is_empty());
        let by_move =
            first_move.and_then(|first| first.player).filter(|_| is_diagram || to_move.is_some());
        let to_move = by_move.or(to_move).or(by_counts.copied()).ok_or_else(|| {
            let counts = format!("{} black and {} white stones", black.len(), white.len());
            format!("the set-up has {counts}, so PL[B] or PL[W] must say who moves")
        })?;
        let diagram = Position::set_up(rules, black, white, to_move).map_err(|e| e.to_string())?;
        Ok(set_up::as_moves(&diagram).unwrap_or(diagram))
    }

    /// Also returns how many of them are marked as the opening.
    fn moves(&self) -> (Vec<Move<'_>>, usize) {
        let mut moves = Vec::new();
        let mut opening = 0;
        for Property { name, value, line } in self.properties {
            let by = |player, text| Move { player, text, line: *line };
            match name.as_str() {
                "B" => moves.push(by(Some(Player::First), value)),
                "W" => moves.push(by(Some(Player::Second), value)),
                // Gomoku Quest's opening: three stones, and White's after the swap.
                "QPR" | "QSLW" | "QSLB" => {
                    moves.extend(value.split(',').map(|text| by(None, text)))
                }
                "C" if value == "opening move" => opening = moves.len(),
                _ => {}
            }
        }
        (moves, opening)
    }

    fn play(&self, position: &mut Position, moves: &[Move]) -> Result<()> {
        let rules = position.rules();
        let reaches_the_pass = rules.cell(PASS.0, PASS.1).is_some();
        let is_pass = |one: &Move| {
            one.text.trim().is_empty() || (!reaches_the_pass && point(one.text) == Some(PASS))
        };
        // Closing passes stand for a loss on time or an agreed draw.
        let is_stone = |one: &Move| !is_pass(one) && !one.is_resignation();
        let stones = moves.iter().rposition(is_stone).map_or(0, |last| last + 1);
        for one in &moves[..stones] {
            let place = position.ply() + 1;
            let played = match point(one.text) {
                _ if is_pass(one) => {
                    Err(format!("move {place} is a pass, which these games do not have"))
                }
                None => Err(format!("move {place} ({:?}) is not a point", excerpt(one.text, 20))),
                Some(_) if one.player == Some(!position.mover()) => {
                    Err(format!("move {place} is out of turn: colours must alternate, Black first"))
                }
                Some((x, y)) => play_point(position, x, y),
            };
            played.map_err(|cause| Error::at_line(self.path, one.line, cause))?;
        }
        Ok(())
    }

    fn interpret(&self, asked: Option<Rules>, is_main_line: bool) -> Result<ForeignGame> {
        let line = self.properties.first().map_or(1, |property| property.line);
        let fault = |cause: String| Error::at_line(self.path, line, cause);
        let (moves, opening) = self.moves();
        let (rules, is_rule_assumed) = self.rules(asked).map_err(fault)?;
        let mut position = self.start(rules, moves.first()).map_err(fault)?;
        let set_up = position.ply() - position.stones_set_up();
        self.play(&mut position, &moves)?;

        let resigned =
            moves.last().filter(|last| last.is_resignation()).and_then(|last| last.player);
        let by_resignation = resigned.map(|loser| (Outcome::Win(!loser), ""));
        let (stated, how) = self.get("RE").and_then(result).or(by_resignation).unzip();
        // The result is that of the main line alone.
        let stated = stated.filter(|_| is_main_line);
        let game = ForeignGame::checked(&position, stated, self.names()).map_err(fault)?;
        let game = game.ended_by(self.get("TE").or(how).unwrap_or_default(), &position);
        let start = (set_up + opening).min(game.moves.len());
        let opening = excerpt(self.get("ON").unwrap_or_default(), 1000);
        Ok(ForeignGame { start, opening, is_rule_assumed, line, ..game })
    }
}
