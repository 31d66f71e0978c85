//! Wins by an unbroken series of threats.
//!
//! The search may miss a win but never claims a false one: each line is played out on the real
//! position, so counter-fours, fouls, exact fives and gravity count as the rules say.

use inarow_game::{Cell, DIRECTIONS, Outcome, Player, Position, Shape};
use rustc_hash::FxHashMap;

/// The most threes that one winning line may hold.
const MOST_THREES: u32 = 6;
const REMEMBERED: usize = 1 << 10;

/// Searches for forced wins for the side to move. The answer depends on the position and the node
/// limit alone.
#[derive(Clone, Default)]
pub struct ForcedWins {
    nodes: u64,
    limit: u64,
    tries_idle_fours: bool,
    /// The winning line so far, last move first.
    line: Vec<Cell>,
    /// A stack of the candidate moves of every level.
    candidates: Vec<Cell>,
    /// Hashes of positions without a win by fours, salted anew for each search.
    no_fours_win: Vec<u64>,
    salt: u64,
    /// For each position, the most threes with which it was searched in vain.
    no_win: FxHashMap<u64, u32>,
}

impl ForcedWins {
    /// The moves tried by the last search.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// A win by continuous fours: both sides' moves, to the end of the game.
    pub fn by_fours(&mut self, position: &mut Position, node_limit: u64) -> Option<&[Cell]> {
        self.start(node_limit);
        let won = !position.is_over() && self.fours(position);
        self.finish(won)
    }

    /// The same without *idle* fours, which leave no further four to make. Few wins need one, and
    /// trying them in every order takes most of the time.
    pub(crate) fn by_active_fours(
        &mut self,
        position: &mut Position,
        node_limit: u64,
    ) -> Option<&[Cell]> {
        self.start(node_limit);
        // Under gravity any stone opens a cell, and under Renju any four may force a foul.
        let rules = position.rules();
        self.tries_idle_fours = rules.gravity() || rules.has_fouls(!position.mover());
        let won = !position.is_over() && self.fours(position);
        self.finish(won)
    }

    /// A win by threes and fours. The line follows the defence that lasts longest.
    pub fn by_threats(&mut self, position: &mut Position, node_limit: u64) -> Option<&[Cell]> {
        self.start(node_limit);
        self.no_win.clear();
        let won =
            !position.is_over() && (0..=MOST_THREES).any(|threes| self.attack(position, threes));
        self.finish(won)
    }

    fn start(&mut self, node_limit: u64) {
        self.nodes = 0;
        self.limit = node_limit;
        self.tries_idle_fours = true;
        self.no_fours_win.resize(REMEMBERED, 0);
        self.salt = self.salt.wrapping_add(0x9E37_79B9_7F4A_7C15);
    }

    fn finish(&mut self, won: bool) -> Option<&[Cell]> {
        self.line.reverse();
        won.then_some(&self.line)
    }

    fn exhausted(&self) -> bool {
        self.nodes >= self.limit
    }

    fn fours(&mut self, position: &mut Position) -> bool {
        let attacker = position.mover();
        if let Some(win) = position.winning_moves(attacker).next() {
            self.line.clear();
            self.line.push(win);
            return true;
        }
        let slot = position.hash() as usize % REMEMBERED;
        let key = position.hash() ^ self.salt;
        if self.no_fours_win[slot] == key {
            return false;
        }
        let base = self.candidates.len();
        if position.can_win_at_once(!attacker) {
            position.add_blocks(&mut self.candidates);
        } else if position.rules().gravity() {
            self.candidates.extend(position.open_cells().filter(|&c| may_make_four(position, c)));
        } else {
            let fours = position.open_cells_lacking(attacker, 2);
            self.candidates
                .extend(fours.filter(|&c| self.tries_idle_fours || !is_idle_four(position, c)));
        }
        // Moves in many nearly full windows win soonest.
        self.candidates[base..].sort_by_key(|&cell| {
            let windows = position.live_windows(cell, attacker);
            std::cmp::Reverse((windows[1], windows[2]))
        });
        let won = (base..self.candidates.len()).any(|index| {
            let cell = self.candidates[index];
            self.try_move(position, cell, |search, position| {
                search.answer_four(position, Self::fours).unwrap_or(false)
            })
        });
        self.candidates.truncate(base);
        if !won && !self.exhausted() {
            self.no_fours_win[slot] = key;
        }
        won
    }

    /// Plays the attacker's `cell` and asks `defence_fails` about the result.
    fn try_move(
        &mut self,
        position: &mut Position,
        cell: Cell,
        defence_fails: impl FnOnce(&mut Self, &mut Position) -> bool,
    ) -> bool {
        let attacker = position.mover();
        if self.exhausted() || position.is_foul(cell, attacker) {
            return false;
        }
        self.nodes += 1;
        position.play_unchecked(cell);
        let won = match position.outcome() {
            Some(outcome) => {
                self.line.clear();
                outcome == Outcome::Win(attacker)
            }
            None => !position.can_win_at_once(!attacker) && defence_fails(self, position),
        };
        position.undo();
        if won {
            self.line.push(cell);
        }
        won
    }

    /// With the defender to move and unable to win: whether blocking the attacker's four fails.
    /// `None` when there is no four.
    fn answer_four(
        &mut self,
        position: &mut Position,
        go_on: impl Fn(&mut Self, &mut Position) -> bool,
    ) -> Option<bool> {
        let defender = position.mover();
        let gap = position.winning_moves(!defender).next()?;
        if position.is_foul(gap, defender) {
            self.line.clear();
            self.line.push(gap);
            return Some(true);
        }
        let fails = |search: &mut Self, position: &mut Position, block| {
            position.play_unchecked(block);
            let won = !position.is_over() && go_on(search, position);
            position.undo();
            if won {
                search.line.push(block);
            }
            won
        };
        let mut blocks = Vec::new();
        if position.rules().is_caro() {
            position.add_blocks(&mut blocks);
        }
        if blocks.is_empty() {
            return Some(fails(self, position, gap));
        }
        let mut longest = Vec::new();
        for block in blocks {
            if !fails(self, position, block) {
                return Some(false);
            }
            if self.line.len() > longest.len() {
                longest.clone_from(&self.line);
            }
        }
        self.line = longest;
        Some(true)
    }

    fn attack(&mut self, position: &mut Position, threes: u32) -> bool {
        if self.fours(position) {
            return true;
        }
        if threes == 0 || self.no_win.get(&position.hash()).is_some_and(|&tried| tried >= threes) {
            return false;
        }
        let attacker = position.mover();
        let mut moves: Vec<_> = position.winning_moves(!attacker).collect();
        if moves.is_empty() {
            let rated = position.open_cells().map(|cell| (threat_strength(position, cell), cell));
            let mut rated: Vec<_> = rated.filter(|&(strength, _)| strength > 0).collect();
            rated.sort_by_key(|&(strength, _)| std::cmp::Reverse(strength));
            moves.extend(rated.into_iter().map(|(_, cell)| cell));
        }
        let won = moves.into_iter().any(|cell| {
            self.try_move(position, cell, |search, position| {
                let after_block = |search: &mut Self, at: &mut Position| search.attack(at, threes);
                let blocked = search.answer_four(position, after_block);
                blocked.unwrap_or_else(|| search.answer_three(position, threes - 1))
            })
        });
        if !won {
            self.no_win.insert(position.hash(), threes);
        }
        won
    }

    /// With the defender to move and no four on the board: whether every defence fails.
    fn answer_three(&mut self, position: &mut Position, threes: u32) -> bool {
        let mut longest: Vec<Cell> = Vec::new();
        for cell in defences(position) {
            self.nodes += 1;
            position.play_unchecked(cell);
            let lost = !position.is_over() && !self.exhausted() && self.attack(position, threes);
            position.undo();
            if !lost {
                return false;
            }
            if self.line.len() >= longest.len() {
                longest = [&self.line[..], &[cell]].concat();
            }
        }
        self.line = longest;
        !self.line.is_empty()
    }
}

fn may_make_four(position: &Position, cell: Cell) -> bool {
    let mover = position.mover();
    position.live_windows(cell, mover)[1] > 0 || position.is_beneath_win(cell, mover)
}

/// Whether the four on `cell` can be blocked, and makes not even a closed three in another direction.
fn is_idle_four(position: &Position, cell: Cell) -> bool {
    let [.., closed_threes, open_threes, fours, open_fours, _] =
        position.prospects(cell).shape_counts(position.mover());
    open_fours == 0 && closed_threes + open_threes + fours < 2
}

/// Above zero for a four or an open three, and higher the more else the move makes.
fn threat_strength(position: &Position, cell: Cell) -> u32 {
    let windows = position.live_windows(cell, position.mover());
    let has_three = || position.shapes(cell, position.mover()).contains(&Shape::OpenThree);
    match may_make_four(position, cell) || (windows[2] >= 2 && has_three()) {
        true => 1 + 2 * u32::from(windows[1]) + 4 * u32::from(windows[2]) + u32::from(windows[3]),
        false => 0,
    }
}

/// Moves that cover every defence for the side to move, the likeliest first. None at all where
/// there is plainly no threat.
fn defences(position: &Position) -> Vec<Cell> {
    let defender = position.mover();
    let attacker = !defender;
    let mut moves: Vec<_> = position.legal_moves().collect();
    // Under gravity any move can change what is playable, so all are tried.
    if !position.rules().gravity() && !keep_defences_of_a_three(position, &mut moves) {
        return Vec::new();
    }
    moves.sort_by_key(|&cell| {
        let (own, other) =
            (position.live_windows(cell, defender), position.live_windows(cell, attacker));
        std::cmp::Reverse((other[1], own[1], other[2] + own[2]))
    });
    moves
}

/// Whether the opponent could make an open four next, in a game without gravity. If so, `moves` loses
/// those that plainly let it, but keeps at least one.
pub(crate) fn keep_defences_of_a_three(position: &Position, moves: &mut Vec<Cell>) -> bool {
    let rules = position.rules();
    let defender = position.mover();
    let attacker = !defender;
    let Some((point, direction)) = open_four_point(position, attacker) else { return false };
    // A stone anywhere may turn that point into a foul.
    if rules.has_fouls(attacker) {
        return true;
    }
    let reach = rules.k() as i32 - i32::from(!rules.is_caro());
    let ((x, y), (dx, dy)) = (rules.xy(point), DIRECTIONS[direction]);
    let is_on_its_line =
        |cell| (-reach..=reach).any(|i| rules.cell(x + i * dx, y + i * dy) == Some(cell));
    let is_a_defence = |&cell: &Cell| {
        let makes_a_four = position.live_windows(cell, defender)[1] > 0;
        // In Caro a stone beyond a window's end can spoil it too.
        let may_spoil = rules.is_caro() || position.live_windows(cell, attacker)[1] > 0;
        makes_a_four || (may_spoil && is_on_its_line(cell))
    };
    let spare = moves.first().copied();
    moves.retain(is_a_defence);
    moves.extend(spare.filter(|_| moves.is_empty()));
    true
}

/// A cell where `player` could make an open four, with that four's direction.
fn open_four_point(position: &Position, player: Player) -> Option<(Cell, usize)> {
    let cells = position.open_cells_lacking(player, 2);
    cells.filter(|&cell| position.live_windows(cell, player)[1] >= 2).find_map(|cell| {
        let shapes = position.shapes(cell, player);
        Some((cell, shapes.iter().position(|&shape| shape == Shape::OpenFour)?))
    })
}
