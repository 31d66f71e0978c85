//! The lines that ask a program for a move.

use std::time::Duration;

use inarow_engines::Limits;
use inarow_game::{Cell, Player, Position};

use super::options::Options;
use crate::wire::{self, point_text};

const DEFAULT_MOVE_TIME: Duration = Duration::from_secs(1);
/// With a limit on nodes or depth alone, a move that takes this long, and this much more for each
/// node, counts as a hang.
const HANG: Duration = Duration::from_secs(20);
const HANG_MICROS_PER_NODE: u64 = 20;
const UNLIMITED_MS: u128 = i32::MAX as u128;

/// What a program is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    Move,
    Swap2 { with_owners: bool },
}

/// The limits as they are sent, and when the program is late.
pub(super) struct Allowance {
    info: Vec<String>,
    pub time: Duration,
    pub is_clock: bool,
}

pub(super) fn allowance(options: &Options, limits: &Limits) -> Allowance {
    let nodes = options.nodes.or(limits.nodes);
    let depth = options.depth.or(limits.depth);
    let a_move = options.move_time.into_iter().chain(limits.move_time).min();
    let cut_short = |time: Duration| time.min(limits.longest_time.unwrap_or(time));
    let is_clock = a_move.is_some() || limits.game_time.is_some();
    let for_nodes = HANG_MICROS_PER_NODE.saturating_mul(nodes.unwrap_or(2_000_000));
    let otherwise = match (nodes, depth) {
        (None, None) => DEFAULT_MOVE_TIME,
        _ => HANG + Duration::from_micros(for_nodes),
    };
    // With increments, more may be left than the game began with.
    let whole_clock = limits.game_time.map(|time| time.max(limits.time_left.unwrap_or(time)));
    // Never zero, which Rapfi takes for "no limit" and the protocol for "at once".
    let turn = a_move.map(cut_short).or(whole_clock).unwrap_or(cut_short(otherwise));
    let mut info = vec![
        format!("timeout_turn {}", turn.as_millis().clamp(1, UNLIMITED_MS)),
        format!("timeout_match {}", limits.game_time.map_or(0, |time| time.as_millis())),
    ];
    if !limits.increment.is_zero() {
        info.push(format!("time_increment {}", limits.increment.as_millis()));
    }
    info.extend(nodes.map(|nodes| format!("max_node {nodes}")));
    info.extend(depth.map(|depth| format!("max_depth {depth}")));
    Allowance { info, time: limits.time_left.map_or(turn, |left| left.min(turn)), is_clock }
}

fn time_left(limits: &Limits) -> String {
    format!("INFO time_left {}", limits.time_left.map_or(UNLIMITED_MS, |left| left.as_millis()))
}

fn info(options: &Options, limits: &Limits) -> Vec<String> {
    let fixed =
        [format!("rule {}", wire::rule_number(options.rules.win_rule())), "game_type 1".to_owned()];
    let info = [&fixed[..], &allowance(options, limits).info, &options.info].concat();
    info.iter().map(|info| format!("INFO {info}")).chain([time_left(limits)]).collect()
}

/// Programs take the first stone for Black's, and expect the colours to alternate while they can.
fn in_playing_order(position: &Position) -> Vec<(Cell, Player)> {
    let mut stones: Vec<_> = position.placed().collect();
    let mut counts = [0; 2];
    stones[..position.stones_set_up()].sort_by_cached_key(|&(_, player)| {
        counts[player.index()] += 1;
        (counts[player.index()], player)
    });
    stones
}

fn stones_with_owners(position: &Position) -> impl Iterator<Item = String> {
    in_playing_order(position).into_iter().map(|(cell, player)| {
        let owner = if player == position.mover() { 1 } else { 2 };
        format!("{},{owner}", point_text(position.rules(), cell))
    })
}

/// The limits and the whole board: under Swap2, and for a program that has made no ordinary move yet.
pub(super) fn whole(
    question: Question,
    options: &Options,
    position: &Position,
    limits: &Limits,
) -> Vec<String> {
    let mut lines = info(options, limits);
    match question {
        Question::Move if position.ply() == 0 => return [lines, vec!["BEGIN".into()]].concat(),
        Question::Move => lines.push("BOARD".to_owned()),
        Question::Swap2 { .. } => lines.push("SWAP2BOARD".to_owned()),
    }
    if let Question::Swap2 { with_owners: false } = question {
        lines.extend(position.moves().iter().map(|&cell| point_text(options.rules, cell)));
    } else {
        lines.extend(stones_with_owners(position));
    }
    lines.push("DONE".to_owned());
    lines
}

/// For a program that knows all but the last move.
pub(super) fn next(position: &Position, limits: &Limits) -> Vec<String> {
    let clock = limits.time_left.map(|_| time_left(limits));
    let last_move = position.moves().last();
    let turn = last_move.map(|&cell| format!("TURN {}", point_text(position.rules(), cell)));
    clock.into_iter().chain(turn).collect()
}
