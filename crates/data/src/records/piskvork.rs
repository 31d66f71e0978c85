//! Piskvork's `.psq`, as it and the Gomocup judge write it, and the older `.rec`.

use std::path::Path;

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, IoContext, Result};
use inarow_game::{Outcome, Player, Position, Rules};

use super::game::ForeignGame;
use super::points::{Point, Replay, point_of};
use super::rules::{name_of_rules, rules_by_name};

const REC_SIZE: usize = 20;
/// Piskvork's codes for a game that the side to move lost off the board.
const FORFEIT_CODES: [(&str, &str); 2] = [("15", "timeout"), ("-2", "forfeit")];

type Line = (u64, String);

/// `x,y` or `x,y,ms`. The judge's last line, such as `1,Renju`, only starts like one.
fn point(line: &str) -> Option<(i32, i32)> {
    let numbers: Vec<i64> =
        line.split([',', ';']).map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [x, y] | [x, y, _] => Some((i16::try_from(x).ok()?.into(), i16::try_from(y).ok()?.into())),
        _ => None,
    }
}

fn points(path: &Path, moves: &[Line], origin: i32) -> Result<Vec<Point>> {
    let read = |&(line, ref text): &Line| {
        let (x, y) =
            point(text).ok_or_else(|| Error::at_line(path, line, "expected a move: x,y,ms"))?;
        Ok(Point { line, x: x - origin, y: y - origin })
    };
    moves.iter().map(read).collect()
}

/// The board's size, and whether the second player started.
fn header(line: &str) -> Option<((usize, usize), bool)> {
    let fields: Vec<_> = line.split([',', ';']).collect();
    let (width, height) = fields[0].split_whitespace().nth(1)?.split_once(['x', 'X'])?;
    let second_started = fields.get(2).is_some_and(|field| field.trim() == "1");
    Some(((width.parse().ok()?, height.parse().ok()?), second_started))
}

/// The judge names a file `round_player_player_colour`, with the winner's colour last.
fn winner_in_name(path: &Path) -> Option<Player> {
    let stem = path.file_stem()?.to_str()?;
    let numbers = stem.rsplit('_').take(4).map(|number| number.parse().ok());
    match numbers.collect::<Option<Vec<u64>>>()?[..] {
        [1, _, _, _] => Some(Player::First),
        [2, _, _, _] => Some(Player::Second),
        _ => None,
    }
}

/// What follows the moves of a game from a tournament.
struct Trailer<'a> {
    names: [&'a str; 2],
    piskvork_code: &'a str,
    /// The judge's code and its league.
    judged: Option<(&'a str, &'a str)>,
}

impl Trailer<'_> {
    fn of(lines: &[Line]) -> Option<Trailer<'_>> {
        let [first, second, code, rest @ ..] = lines else { return None };
        let judged = rest.first().and_then(|line| line.1.split_once([',', ';']));
        Some(Trailer { names: [&first.1, &second.1], piskvork_code: &code.1, judged })
    }

    /// The result and its reason, where the board has not ended the game. The judge's code for a
    /// win counts from the end of an opening of unknown length, so it does not name the winner.
    fn verdict(&self, path: &Path, end: &Position) -> Option<(Outcome, &'static str)> {
        let forfeit = Outcome::Win(!end.mover());
        match (self.judged.map(|(code, _)| code.trim()), winner_in_name(path)) {
            (Some("0"), _) => Some((Outcome::Draw, "recorded")),
            (Some(_), Some(winner)) => Some((Outcome::Win(winner), "recorded")),
            (Some("1" | "2"), None) => Some((forfeit, "forfeit")),
            _ => {
                let known = FORFEIT_CODES.iter().find(|(code, _)| *code == self.piskvork_code);
                known.map(|&(_, reason)| (forfeit, reason))
            }
        }
    }
}

pub(super) fn read_psq(document: Document, asked: Option<Rules>) -> Result<ForeignGame> {
    let path = &document.path.clone();
    let lines = document.into_few_lines()?;
    let found =
        lines.iter().take(5).enumerate().find_map(|(at, line)| Some((at, header(&line.1)?)));
    let Some((at, (size, second_started))) = found else {
        let cause = "expected a header such as \"Piskvorky 20x20, 11:11, 0\"";
        return Err(Error::at_line(path, 1, cause));
    };
    let body = &lines[at + 1..];
    let (moves, rest) =
        body.split_at(body.iter().take_while(|line| point(&line.1).is_some()).count());
    if rest.iter().any(|line| point(&line.1).is_some()) {
        return Err(Error::at_line(path, rest[0].0, "expected a move: x,y,ms"));
    }
    let trailer = Trailer::of(rest);
    let league = trailer.as_ref().and_then(|trailer| trailer.judged).map(|(_, league)| league);
    let stated = league.map_or(Ok(None), |name| rules_by_name(name, size, asked));
    let stated = stated.map_err(|cause| Error::in_file(path, cause))?;

    let mut points = points(path, moves, 1)?;
    // A tournament writes down a move onto a taken point, which loses.
    let is_taken = |last: &Point, before: &[Point]| {
        before.iter().any(|earlier| (earlier.x, earlier.y) == (last.x, last.y))
    };
    let ends_on_a_stone =
        trailer.is_some() && points.split_last().is_some_and(|(last, rest)| is_taken(last, rest));
    points.truncate(points.len() - usize::from(ends_on_a_stone));
    let replay = Replay { path, points: &points, size, may_end_early: true };
    let end = replay.to_the_end(stated, asked)?;

    let Some(trailer) = trailer else {
        return Ok(ForeignGame::of_moves(&end));
    };
    let mut names = trailer.names.map(String::from);
    if second_started && league.is_none() {
        names.reverse();
    }
    let verdict = match ends_on_a_stone {
        true => Some((Outcome::Win(!end.mover()), "illegal-move")),
        false => trailer.verdict(path, &end),
    };
    // The board must bear out a winner that the judge put into the name.
    let named = winner_in_name(path).filter(|_| league.is_some()).map(Outcome::Win);
    let outcome = if end.is_over() { named } else { verdict.map(|(outcome, _)| outcome) };
    let game = ForeignGame::checked(&end, outcome, names);
    let game = game.map_err(|cause| Error::in_file(path, cause))?;
    let game = ForeignGame { is_rule_assumed: stated.or(asked).is_none(), ..game };
    Ok(game.ended_by(verdict.map_or("", |(_, reason)| reason), &end))
}

pub(super) fn read_rec(document: Document, asked: Option<Rules>) -> Result<ForeignGame> {
    let path = &document.path.clone();
    let lines = document.into_few_lines()?;
    let is_move = |line: &Line| point(&line.1).is_some();
    let (head, body) = lines.split_at(lines.iter().take_while(|line| !is_move(line)).count());
    let Some(last) = body.iter().rposition(is_move) else {
        return Err(Error::in_file(path, "holds no moves, which a .rec file has as x,y,ms"));
    };
    let points = points(path, &body[..=last], 0)?;
    let size = asked.map_or((REC_SIZE, REC_SIZE), |rules| (rules.width(), rules.height()));
    let replay = Replay { path, points: &points, size, may_end_early: true };
    let end = replay.to_the_end(None, asked)?;
    let names = match head {
        [.., first, second] => [first.1.clone(), second.1.clone()],
        _ => Default::default(),
    };
    Ok(ForeignGame { is_rule_assumed: asked.is_none(), ..ForeignGame::new(&end, None, names) })
}

/// Writes `game` into `folder` as the Gomocup judge would, with the winning colour ending its name.
pub fn write_psq(folder: &Path, number: u64, game: &ForeignGame) -> Result<()> {
    let code = |first: Player| match game.outcome {
        Some(Outcome::Win(winner)) => 1 + u8::from(winner != first),
        _ => 0,
    };
    let mut lines =
        vec![format!("Piskvorky {}x{}, 11:11, 0", game.rules.width(), game.rules.height())];
    for &cell in &game.moves {
        let (x, y) = point_of(game.rules, cell);
        lines.push(format!("{},{},0", x + 1, y + 1));
    }
    lines.extend(game.names.iter().map(|name| match excerpt(name, 300) {
        // A name must not read as a move, nor vanish as a blank line.
        name if name.trim().is_empty() || point(&name).is_some() => format!("({name})"),
        name => name,
    }));
    lines.push("-1".to_owned());
    lines.push(format!("{},{}", code(Player::at_ply(game.start)), name_of_rules(game.rules)));
    let path = folder.join(format!("{number:06}_0_1_{}.psq", code(Player::First)));
    std::fs::write(&path, lines.join("\r\n") + "\r\n").writing(&path)
}
