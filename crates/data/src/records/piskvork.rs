//! Piskvork's `.psq`, as it and the Gomocup judge write it, and the older `.rec`.

use std::path::Path;

use inarow_base::{Error, IoContext, Result};
use inarow_game::{Outcome, Player, Position, Rules};
use inarow_text::excerpt;

use super::{ForeignGame, name_of_rules, play_point, point_of, rules_by_name, settle_rules};

const REC_SIZE: usize = 20;

type Line<'a> = (u64, &'a str);

fn lines(text: &str) -> Vec<Line<'_>> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).collect()
}

/// `x,y` or `x,y,ms`. The judge's last line, such as `1,Renju`, only starts like one.
fn point(line: &str) -> Option<(i32, i32)> {
    let numbers: Vec<i64> =
        line.split([',', ';']).map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [x, y] | [x, y, _] => Some((i16::try_from(x).ok()?.into(), i16::try_from(y).ok()?.into())),
        _ => None,
    }
}

/// Piskvork can append moves that were taken back, so any after the end are dropped.
fn replay(path: &Path, rules: Rules, moves: &[Line], origin: i32) -> Result<Position> {
    let mut position = Position::new(rules);
    for &(line, text) in moves {
        let (x, y) =
            point(text).ok_or_else(|| Error::at_line(path, line, "expected a move: x,y,ms"))?;
        if !position.is_over() {
            play_point(&mut position, x - origin, y - origin)
                .map_err(|cause| Error::at_line(path, line, cause))?;
        }
    }
    Ok(position)
}

pub(super) fn read_psq(path: &Path, text: &str, asked: Option<Rules>) -> Result<ForeignGame> {
    let lines = lines(text);
    let header = lines.iter().take(5).enumerate().find_map(|(at, (_, line))| {
        let fields: Vec<_> = line.split([',', ';']).collect();
        let (width, height) = fields[0].split_whitespace().nth(1)?.split_once(['x', 'X'])?;
        let second_started = fields.get(2).is_some_and(|field| field.trim() == "1");
        Some((at, (width.parse().ok()?, height.parse().ok()?), second_started))
    });
    let Some((at, size, second_started)) = header else {
        return Err(Error::at_line(
            path,
            1,
            "expected a header such as \"Piskvorky 20x20, 11:11, 0\"",
        ));
    };
    let body = &lines[at + 1..];
    let (moves, trailer) =
        body.split_at(body.iter().take_while(|line| point(line.1).is_some()).count());
    if trailer.iter().any(|line| point(line.1).is_some()) {
        return Err(Error::at_line(path, trailer[0].0, "expected a move: x,y,ms"));
    }
    let league = trailer.get(3).and_then(|line| line.1.split_once(','));
    let rules = (league.map_or(Ok(None), |(_, name)| rules_by_name(name, size)))
        .and_then(|stated| settle_rules(size, stated, asked))
        .map_err(|cause| Error::in_file(path, cause))?;
    let end = replay(path, rules, moves, 1)?;
    let mut names = match trailer {
        [first, second, _, ..] => [first.1.to_owned(), second.1.to_owned()],
        _ => Default::default(),
    };
    if second_started && league.is_none() {
        names.reverse();
    }
    // The judge's code for a win counts from the end of an opening of unknown length, so only the
    // file's name, which ends in the winning colour, tells who won a game that has no five.
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let stated = match (
        league.map(|(code, _)| code.trim()),
        stem.rsplitn(4, '_').collect::<Vec<_>>().as_slice(),
    ) {
        (Some("0"), _) => Some(Outcome::Draw),
        (Some(_), ["1", _, _, _]) => Some(Outcome::Win(Player::First)),
        (Some(_), ["2", _, _, _]) => Some(Outcome::Win(Player::Second)),
        _ => None,
    };
    Ok(ForeignGame::new(&end, stated, names))
}

pub(super) fn read_rec(path: &Path, text: &str, asked: Option<Rules>) -> Result<ForeignGame> {
    let lines = lines(text);
    let (head, body) =
        lines.split_at(lines.iter().take_while(|line| point(line.1).is_none()).count());
    let moves =
        &body[..body.iter().rposition(|line| point(line.1).is_some()).map_or(0, |last| last + 1)];
    let rules = asked.map_or_else(|| settle_rules((REC_SIZE, REC_SIZE), None, None), Ok);
    let end = replay(path, rules.map_err(|cause| Error::in_file(path, cause))?, moves, 0)?;
    let names = match head {
        [.., first, second] => [first.1.to_owned(), second.1.to_owned()],
        _ => Default::default(),
    };
    Ok(ForeignGame::new(&end, None, names))
}

/// Writes `game` into `folder` as the Gomocup judge would, with the winning colour ending its name.
pub fn write_psq(folder: &Path, number: u64, game: &ForeignGame) -> Result<()> {
    let code = |first: Player| match game.outcome {
        Some(Outcome::Win(winner)) => 1 + u8::from(winner != first),
        _ => 0,
    };
    let mut lines =
        vec![format!("Piskvorky {}x{}, 11:11, 0", game.rules.width(), game.rules.height())];
    lines.extend(
        game.moves
            .iter()
            .map(|&cell| point_of(game.rules, cell))
            .map(|(x, y)| format!("{},{},0", x + 1, y + 1)),
    );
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
