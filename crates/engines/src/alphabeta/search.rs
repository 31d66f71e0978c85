//! Principal variation search with a transposition table.

use inarow_game::{Cell, Outcome, Player, Tactic};
use inarow_search::ForcedWins;

use crate::limits::Deadline;
use crate::shape_board::ShapeBoard;
use crate::weights::Weights;

/// Scores are thousandths of the evaluation's unit. A win is this, less the stones on the board.
pub(super) const WON: i64 = 1 << 60;
pub(super) const DECIDED: i64 = WON - 1000;
/// Moves searched below the root.
const WIDTH: usize = 12;
const LEAF_FOURS: u64 = 24;

#[derive(Clone, Copy, Default, PartialEq)]
enum Bound {
    #[default]
    Upper,
    Lower,
    Exact,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    key: u64,
    score: i64,
    best: Cell,
    depth: u8,
    bound: Bound,
}

pub(super) struct Search<'a> {
    pub board: ShapeBoard,
    pub ordering: &'a Weights,
    pub table: &'a mut [Entry],
    /// Mixed into the table's keys, so that a new search needs no clearing.
    pub salt: u64,
    pub forced_wins: &'a mut ForcedWins,
    pub nodes: u64,
    pub node_limit: u64,
    pub deadline: Deadline,
    pub calls: u64,
}

/// The limits ran out.
pub(super) struct Stopped;

impl Search<'_> {
    fn slot(&self) -> (usize, u64) {
        let hash = self.board.position.hash();
        (hash as usize % self.table.len(), hash ^ self.salt)
    }

    fn probe(&self) -> Option<Entry> {
        let (slot, key) = self.slot();
        Some(self.table[slot]).filter(|entry| entry.key == key)
    }

    /// Cuts `moves` to the `most` likeliest, best first.
    pub fn order(&self, moves: &mut Vec<Cell>, most: usize) {
        let board = &self.board;
        let position = &self.board.position;
        let mover = position.mover();
        // In Caro a stone beyond a window's end can help too.
        if board.has_open_four_move(!mover) && !position.rules().is_caro() {
            let helps = |&cell: &Cell| {
                [mover, !mover].iter().any(|&p| position.live_windows(cell, p)[1] > 0)
            };
            if moves.iter().any(helps) {
                moves.retain(helps);
            }
        }
        let score = |cell| {
            self.ordering.of_mix(board.mix(cell, mover))[0]
                + self.ordering.of_mix(board.mix(cell, !mover))[1]
        };
        let mut scored: Vec<_> = moves.iter().map(|&cell| (-score(cell), cell)).collect();
        if most < scored.len() {
            scored.select_nth_unstable(most);
            scored.truncate(most);
        }
        scored.sort_unstable();
        moves.clear();
        moves.extend(scored.into_iter().map(|(_, cell)| cell));
    }

    /// The value of `cell` for the side that plays it.
    pub fn after(&mut self, cell: Cell, depth: u8, alpha: i64, beta: i64) -> Result<i64, Stopped> {
        self.board.play(cell);
        let value = self.value(depth, -beta, -alpha);
        self.board.undo();
        Ok(-value?)
    }

    fn value(&mut self, depth: u8, mut alpha: i64, beta: i64) -> Result<i64, Stopped> {
        self.nodes += 1;
        self.calls += 1;
        if self.nodes > self.node_limit || (self.calls.is_multiple_of(64) && self.deadline.passed())
        {
            return Err(Stopped);
        }
        let position = &self.board.position;
        let won = WON - position.ply() as i64;
        match position.outcome() {
            Some(Outcome::Draw) => return Ok(0),
            Some(_) => return Ok(-won),
            None => {}
        }
        let mut moves = Vec::new();
        let is_sharp = Player::BOTH.iter().any(|&p| position.can_win_at_once(p));
        if depth > 0 || is_sharp || position.rules().gravity() {
            match position.tactics(&mut moves) {
                Tactic::Win => return Ok(won - 1),
                Tactic::Lost => return Ok(2 - won),
                // A forced reply costs no depth.
                Tactic::Open if moves.len() == 1 => {
                    return self.after(moves[0], depth, alpha, beta);
                }
                // So do the two answers to a four in Caro.
                Tactic::Open if is_sharp => {
                    for cell in moves {
                        let score = self.after(cell, depth, alpha, beta)?;
                        alpha = alpha.max(score);
                        if alpha >= beta {
                            break;
                        }
                    }
                    return Ok(alpha);
                }
                Tactic::Open => {}
            }
        }
        if self.board.can_make_open_four() {
            return Ok(won - 3);
        }
        if depth == 0 {
            return Ok(self.leaf(beta, won));
        }
        let known = self.probe();
        if let Some(entry) = known.filter(|entry| entry.depth >= depth) {
            match entry.bound {
                Bound::Lower if entry.score < beta => {}
                Bound::Upper if entry.score > alpha => {}
                _ => return Ok(entry.score),
            }
        }
        self.order(&mut moves, WIDTH);
        if let Some(place) =
            known.and_then(|entry| moves.iter().position(|&cell| cell == entry.best))
        {
            moves[..=place].rotate_right(1);
        }
        let (slot, key) = self.slot();
        let mut entry = Entry { key, score: -WON, best: moves[0], depth, bound: Bound::Upper };
        for (place, &cell) in moves.iter().enumerate() {
            let mut score = alpha + 1;
            if place > 0 {
                // Late moves must first show promise in a shallower search.
                let reduction = u8::from(place >= 4 && depth >= 4) * 2;
                score = self.after(cell, depth - 1 - reduction, alpha, alpha + 1)?;
            }
            if score > alpha {
                score = self.after(cell, depth - 1, alpha, beta)?;
            }
            if score > entry.score {
                entry.score = score;
                entry.best = cell;
            }
            if score > alpha {
                alpha = score;
                entry.bound = if score >= beta { Bound::Lower } else { Bound::Exact };
            }
            if alpha >= beta {
                break;
            }
        }
        self.table[slot] = entry;
        Ok(entry.score)
    }

    fn leaf(&mut self, beta: i64, won: i64) -> i64 {
        let balance = self.board.evaluate();
        if balance >= beta {
            return balance;
        }
        let plies =
            self.forced_wins.by_fours(&mut self.board.position, LEAF_FOURS).map(<[Cell]>::len);
        self.nodes += self.forced_wins.nodes();
        plies.map_or(balance, |plies| won - plies as i64)
    }

    /// The expected moves from `first` on, read from the table.
    pub fn line(&mut self, first: Cell, most: usize) -> Vec<Cell> {
        let mut line = vec![first];
        self.board.play(first);
        while let Some(entry) =
            self.probe().filter(|e| line.len() < most && self.board.position.is_legal(e.best))
        {
            line.push(entry.best);
            self.board.play(entry.best);
        }
        line.iter().for_each(|_| self.board.undo());
        line
    }
}
