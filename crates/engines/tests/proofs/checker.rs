//! Replays every defence against a proof, and searches without any shortcut for what has none.

use std::collections::{HashMap, HashSet};

use inarow_engines::{By, Win};
use inarow_game::{Cell, Position, Rules, WinRule};

use crate::board::{Board, Point, other};

/// The points where the attacker, and the defender, would win at once.
type Wins = [Vec<Point>; 2];

pub struct Checker {
    rules: Rules,
    attacker: u8,
    /// Boards after an attack whose every defence has been replayed.
    replayed: HashSet<Vec<u8>>,
    searched: HashMap<(Vec<u8>, bool), bool>,
}

impl Checker {
    fn new(position: &Position) -> Checker {
        let attacker = position.mover().index() as u8 + 1;
        Checker {
            rules: position.rules(),
            attacker,
            replayed: HashSet::new(),
            searched: HashMap::new(),
        }
    }

    fn all_wins(&self, board: &Board) -> Wins {
        let of =
            |side| board.open_points().into_iter().filter(|&at| board.wins(at, side)).collect();
        [self.attacker, other(self.attacker)].map(of)
    }

    /// A new winning point can only lie on a line through the `last` stone, whose owner it serves.
    fn wins_after(&self, board: &Board, before: &Wins, last: Point, by_attacker: bool) -> Wins {
        if board.gravity {
            return self.all_wins(board);
        }
        let sides = [self.attacker, other(self.attacker)];
        let mut wins = [0, 1].map(|at| {
            Vec::from_iter(before[at].iter().copied().filter(|&point| board.wins(point, sides[at])))
        });
        let owner = usize::from(!by_attacker);
        wins[owner].extend(
            board.open_points_around(last).filter(|&point| board.wins(point, sides[owner])),
        );
        wins
    }

    fn cell(&self, (x, y): Point) -> Cell {
        self.rules.cell(x, y).unwrap()
    }

    fn attack_wins(&mut self, board: &mut Board, wins: &Wins, win: Option<&Win>, by: By) -> bool {
        let Some(win) = win.filter(|_| wins[0].is_empty()) else { return !wins[0].is_empty() };
        let point = self.rules.xy(win.cell());
        board.is_legal(point, self.attacker)
            && board.with(point, self.attacker, |board| {
                let wins = self.wins_after(board, wins, point, true);
                wins[1].is_empty() && self.every_defence_fails(board, &wins, win, by)
            })
    }

    fn every_defence_fails(&mut self, board: &mut Board, wins: &Wins, win: &Win, by: By) -> bool {
        let defender = other(self.attacker);
        let is_caro = matches!(board.rule, WinRule::Caro | WinRule::Caro6);
        let mut replies = match wins[0].first() {
            // Any other reply leaves that point to the attacker.
            Some(&gap) if is_caro => board.open_points_around(gap).collect(),
            Some(&gap) => vec![gap],
            None => board.open_points(),
        };
        let is_board_full = replies.is_empty();
        replies.retain(|&point| board.is_legal(point, defender));
        if wins[0].is_empty() && !replies.is_empty() {
            let threat = win.threat().map(|threat| &**threat);
            if by == By::Fours || !self.attack_wins(board, wins, threat, By::Fours) {
                return false;
            } else if !self.replayed.insert(board.cells.clone()) {
                return true;
            }
        }
        !is_board_full
            && replies.into_iter().all(|point| {
                let rest = win.after(self.cell(point)).map(|rest| &**rest);
                board.with(point, defender, |board| {
                    let wins = self.wins_after(board, wins, point, false);
                    self.attack_wins(board, &wins, rest, by)
                })
            })
    }

    fn search(&mut self, board: &mut Board, by: By) -> bool {
        let key = (board.cells.clone(), by == By::Fours);
        if let Some(&known) = self.searched.get(&key) {
            return known;
        }
        let attacker = self.attacker;
        let has_won = !self.all_wins(board)[0].is_empty()
            || board.open_points().into_iter().any(|point| {
                board.is_legal(point, attacker)
                    && board.with(point, attacker, |board| self.no_defence_holds(board, by))
            });
        self.searched.insert(key, has_won);
        has_won
    }

    fn no_defence_holds(&mut self, board: &mut Board, by: By) -> bool {
        let defender = other(self.attacker);
        let [own, opposing] = self.all_wins(board);
        let open = board.open_points();
        let replies: Vec<_> =
            open.iter().copied().filter(|&at| board.is_legal(at, defender)).collect();
        if replies.is_empty() || !opposing.is_empty() {
            return replies.is_empty() && !open.is_empty();
        }
        let is_forcing = !own.is_empty() || (by == By::Threats && self.search(board, By::Fours));
        is_forcing
            && replies
                .into_iter()
                .all(|point| board.with(point, defender, |board| self.search(board, by)))
    }
}

/// Whether `win` beats every defence, with moves that are all what `by` asks for.
pub fn is_sound(position: &Position, win: &Win, by: By) -> bool {
    let mut checker = Checker::new(position);
    let mut board = Board::of(position);
    let wins = checker.all_wins(&board);
    checker.attack_wins(&mut board, &wins, Some(win), by)
}

/// By trying every move of both sides.
pub fn has_a_win(position: &Position, by: By) -> bool {
    Checker::new(position).search(&mut Board::of(position), by)
}
