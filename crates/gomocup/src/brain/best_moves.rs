//! The answer to Yixin-Board's YXNBEST: several lines, shown again whenever they have been searched longer.

use std::sync::atomic::Ordering;

use inarow_base::Error;
use inarow_engines::{EngineError, Line, best_lines};
use inarow_game::{Cell, Position, Rules};
use inarow_search::Proof;

use super::thinker::{Thinker, say};
use crate::wire::{point_of, point_text, points_text};

/// Each round takes twice as long as the one before. The first is short enough to show at once.
const FIRST_ROUND_SECONDS: f64 = 0.1;
const ROUNDS_WITHOUT_A_CLOCK: i32 = 3;
/// Yixin-Board shows scores, in which this is a win rate of 73%.
pub(super) const SCORE_SCALE: f32 = 200.0;

fn score(line: &Line, win_rate: f32) -> String {
    match line.proof {
        Some(Proof::Win(plies)) => format!("+M{plies}"),
        Some(Proof::Loss(plies)) => format!("-M{plies}"),
        _ => {
            let rate = win_rate.clamp(0.001, 0.999);
            format!("{}", (SCORE_SCALE * (rate / (1.0 - rate)).ln()).round() as i32)
        }
    }
}

/// As Yixin-Board labels the cell. It takes a point's first number for the row.
fn label(rules: Rules, cell: Cell) -> String {
    let [row, column] = point_of(rules, cell);
    format!("{}{}", char::from(b'A' + column as u8), rules.width() as i64 - row)
}

fn describe(rules: Rules, lines: &[Line], round: i32) -> String {
    let mut text = String::new();
    for (place, line) in lines.iter().enumerate() {
        text += &format!("INFO PV {place}\nINFO NUMPV {}\nINFO DEPTH {round}\n", lines.len());
        let mut shown = "?".to_owned();
        if let Some(value) = line.value {
            let win_rate = (value + 1.0) / 2.0;
            shown = score(line, win_rate);
            text += &format!("INFO EVAL {shown}\nINFO WINRATE {win_rate:.4}\n");
        }
        text += &format!("INFO BESTLINE {}\nINFO PV DONE\n", points_text(rules, &line.moves));
        // Its log shows only messages.
        let labels: Vec<_> = line.moves.iter().map(|&cell| label(rules, cell)).collect();
        text +=
            &format!("MESSAGE ({}) {shown} | round {round} | {}\n", place + 1, labels.join(" "));
    }
    text + "MESSAGE REALTIME BEST " + &point_text(rules, lines[0].moves[0])
}

pub(super) fn deepen(
    thinker: Thinker,
    position: &Position,
    count: usize,
) -> Result<Cell, EngineError> {
    let Thinker { engine, mut limits, rng, output } = thinker;
    limits.explain = true;
    let count = count.min(position.legal_moves().count());
    let seconds = limits.share(1.0, position).move_time.map(|time| time.as_secs_f64());
    let doublings = |seconds: f64| (seconds / FIRST_ROUND_SECONDS + 1.0).log2() as i32;
    let rounds = seconds.map_or(ROUNDS_WITHOUT_A_CLOCK, doublings).max(1);
    let is_hurried = || limits.hurry.as_ref().is_some_and(|hurry| hurry.load(Ordering::Relaxed));
    let mut best = None;
    for round in 1..=rounds {
        // A search for the position, and one for each line.
        let share = 2f64.powi(round - 1 - rounds) / (count + 1) as f64;
        let each = limits.share(share, position);
        let analysis = engine.think(position, &each, rng)?;
        let lines = best_lines(engine, position, &analysis, count, &each, rng)?;
        // A round that was cut short knows less than the one before.
        if best.is_none() || !is_hurried() {
            say(output, &describe(position.rules(), &lines, round)).map_err(Error::failed)?;
            best = Some(lines[0].moves[0]);
        }
        if is_hurried() {
            break;
        }
    }
    Ok(best.ok_or_else(|| Error::failed("there was no time for a search"))?)
}
