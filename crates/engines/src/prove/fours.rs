//! Wins by continuous fours (VCF), depth first.
//!
//! Most fours of a win build on the one before. A four that does not is a *jump*. Allowing few
//! jumps at first finds a win without trying every order of the fours that lie about.

use std::cmp::Reverse;
use std::sync::Arc;

use inarow_game::{Cell, Outcome, Position};

use super::effort::Effort;
use super::win::Win;

const REMEMBERED: usize = 1 << 17;
/// No line has this many.
const ALL_JUMPS: u8 = u8::MAX;

/// What a search may try before it gives up.
#[derive(Clone, Copy)]
pub(super) struct Breadth {
    pub jumps: u8,
    pub moves: u64,
}

impl Breadth {
    pub const UNLIMITED: Breadth = Breadth { jumps: ALL_JUMPS - 1, moves: u64::MAX };

    pub fn wider(self) -> Breadth {
        let jumps = self.jumps.saturating_mul(2).saturating_add(2);
        Breadth { jumps: jumps.min(Breadth::UNLIMITED.jumps), moves: self.moves.saturating_mul(20) }
    }
}

#[derive(Clone, Default)]
pub(super) struct Fours {
    /// Keys of positions that were searched in vain. The lowest byte is with how many jumps.
    failures: Vec<u64>,
    salt: u64,
    /// A stack of the candidate moves of every level.
    candidates: Vec<Cell>,
    last_move: u64,
    /// How often a search has left a move untried.
    pub omissions: u64,
}

fn are_on_one_window(position: &Position, one: Cell, other: Cell) -> bool {
    let rules = position.rules();
    let ((x0, y0), (x1, y1)) = (rules.xy(one), rules.xy(other));
    let (dx, dy) = ((x0 - x1).abs(), (y0 - y1).abs());
    dx.max(dy) < rules.k() as i32 && (dx == 0 || dy == 0 || dx == dy)
}

/// With the defender to move: whether it has lost, or could strike back at once. `None` if neither.
pub(super) fn is_settled_for_the_attacker(position: &Position) -> Option<bool> {
    let defender = position.mover();
    match position.outcome() {
        Some(outcome) => Some(outcome == Outcome::Win(!defender)),
        None => position.can_win_at_once(defender).then_some(false),
    }
}

/// The replies that stop the four of the side that has just moved, if it has one.
pub(super) fn blocks_of_a_four(position: &Position) -> Option<Vec<Cell>> {
    let mut blocks = Vec::new();
    position.add_blocks(&mut blocks);
    position.can_win_at_once(!position.mover()).then_some(blocks)
}

/// Whether a win by fours that was found elsewhere works here too.
pub(super) fn still_wins(win: &Win, position: &mut Position, effort: &mut Effort) -> bool {
    if position.is_over() {
        return false;
    } else if position.can_win_at_once(position.mover()) {
        return true;
    } else if !position.is_legal(win.cell()) {
        return false;
    }
    effort.spend(1);
    position.play_unchecked(win.cell());
    let wins = is_settled_for_the_attacker(position).unwrap_or_else(|| {
        let Some(blocks) = blocks_of_a_four(position) else { return false };
        blocks.into_iter().all(|block| {
            position.play_unchecked(block);
            let fails = win.after(block).is_some_and(|rest| still_wins(rest, position, effort));
            position.undo();
            fails
        })
    });
    position.undo();
    wins
}

impl Fours {
    /// Forgets every position.
    pub fn clear(&mut self) {
        self.failures.resize(REMEMBERED, 0);
        self.salt = self.salt.wrapping_add(0x9E37_79B9_7F4A_7C15);
    }

    /// For the side to move. Finding none proves that there is none only if `omissions` stays.
    pub fn find(
        &mut self,
        position: &mut Position,
        breadth: Breadth,
        effort: &mut Effort,
    ) -> Option<Arc<Win>> {
        if position.is_over() {
            return None;
        }
        let before = self.omissions;
        self.last_move = effort.moves.saturating_add(breadth.moves);
        for jumps in 0..=breadth.jumps {
            self.omissions = before;
            let win = self.attack(position, None, jumps, effort);
            if win.is_some() {
                self.omissions = before;
            }
            if self.omissions == before || self.is_exhausted(effort) {
                return win;
            }
        }
        None
    }

    fn is_exhausted(&self, effort: &Effort) -> bool {
        effort.is_over || effort.moves >= self.last_move
    }

    /// Pushes the moves that may be fours, the likeliest first. True if the defender forces them.
    fn push_candidates(&mut self, position: &Position) -> bool {
        let attacker = position.mover();
        let base = self.candidates.len();
        let is_forced = position.can_win_at_once(!attacker);
        if is_forced {
            position.add_blocks(&mut self.candidates);
        } else if position.rules().gravity() {
            self.candidates.extend(position.open_cells());
        } else {
            self.candidates.extend(position.open_cells_lacking(attacker, 2));
        }
        self.candidates[base..].sort_by_key(|&cell| {
            let windows = position.live_windows(cell, attacker);
            Reverse((windows[1], windows[2]))
        });
        is_forced
    }

    fn attack(
        &mut self,
        position: &mut Position,
        previous: Option<Cell>,
        jumps: u8,
        effort: &mut Effort,
    ) -> Option<Arc<Win>> {
        let attacker = position.mover();
        if let Some(cell) = position.winning_moves(attacker).next() {
            return Some(Win::at_once(cell));
        }
        let slot = position.hash() as usize % REMEMBERED;
        let key = (position.hash() ^ self.salt) & !0xff;
        let tried = self.failures[slot] as u8;
        if self.failures[slot] & !0xff == key && tried >= jumps {
            self.omissions += u64::from(tried != ALL_JUMPS);
            return None;
        }

        let omissions = self.omissions;
        let base = self.candidates.len();
        let is_forced = self.push_candidates(position);
        let win = (base..self.candidates.len()).find_map(|index| {
            let cell = self.candidates[index];
            let is_jump = !is_forced
                && previous.is_some_and(|previous| !are_on_one_window(position, previous, cell));
            if (is_jump && jumps == 0) || self.is_exhausted(effort) {
                self.omissions += 1;
                return None;
            } else if position.is_foul(cell, attacker) {
                return None;
            }
            effort.spend(1);
            position.play_unchecked(cell);
            let defences = self.defend(position, cell, jumps - u8::from(is_jump), effort);
            position.undo();
            Some(Win::new(cell, defences?, None))
        });
        self.candidates.truncate(base);
        if win.is_none() && !self.is_exhausted(effort) {
            let tried = if self.omissions == omissions { ALL_JUMPS } else { jumps };
            self.failures[slot] = key | u64::from(tried);
        }
        win
    }

    /// The win after each block of `four`, if all of them lose.
    fn defend(
        &mut self,
        position: &mut Position,
        four: Cell,
        jumps: u8,
        effort: &mut Effort,
    ) -> Option<Vec<(Cell, Arc<Win>)>> {
        if let Some(has_won) = is_settled_for_the_attacker(position) {
            return has_won.then(Vec::new);
        }
        let blocks = blocks_of_a_four(position)?;
        let answer = |block| {
            position.play_unchecked(block);
            let win = match position.is_over() {
                true => None,
                false => self.attack(position, Some(four), jumps, effort),
            };
            position.undo();
            Some((block, win?))
        };
        blocks.into_iter().map(answer).collect()
    }
}
