//! A proof of a forced win: a move for the attacker, and an answer to every defence.

use std::sync::Arc;

use inarow_game::{Cell, Position};

use inarow_search::Proof;

/// The attacker's move, and how the win goes on. Lines that meet again share their rest.
///
/// Wherever the attacker can complete a row it does, and the proof says no more. So after a four
/// only its blocks are listed.
#[derive(Debug)]
pub struct Win {
    cell: Cell,
    defences: Vec<(Cell, Arc<Win>)>,
    threat: Option<Arc<Win>>,
    plies: u16,
}

impl Win {
    pub(super) fn at_once(cell: Cell) -> Arc<Win> {
        Arc::new(Win { cell, defences: Vec::new(), threat: None, plies: 1 })
    }

    pub(super) fn new(
        cell: Cell,
        defences: Vec<(Cell, Arc<Win>)>,
        threat: Option<Arc<Win>>,
    ) -> Arc<Win> {
        let answers = defences.iter().map(|defence| &defence.1).chain(&threat);
        let plies = 2 + answers.map(|win| win.plies).max().unwrap_or(1);
        Arc::new(Win { cell, defences, threat, plies })
    }

    /// The attacker's move.
    pub fn cell(&self) -> Cell {
        self.cell
    }

    /// The replies that need an answer of their own, each with that answer.
    pub fn defences(&self) -> &[(Cell, Arc<Win>)] {
        &self.defences
    }

    /// The win by fours that answers every other reply. A four needs none.
    pub fn threat(&self) -> Option<&Arc<Win>> {
        self.threat.as_ref()
    }

    /// `None` where the attacker then completes a row.
    pub fn after(&self, reply: Cell) -> Option<&Arc<Win>> {
        let listed = self.defences.iter().find(|defence| defence.0 == reply);
        listed.map(|defence| &defence.1).or(self.threat())
    }

    pub fn proof(&self) -> Proof {
        Proof::Win(self.plies)
    }

    /// The moves of both sides in its longest line.
    pub fn plies(&self) -> u16 {
        self.plies
    }

    /// The defence that lasts longest, not counting fours that only put the end off.
    pub fn best_defence(&self, after_the_move: &Position) -> Option<Cell> {
        let position = after_the_move;
        let defender = position.mover();
        let listed = self.defences.iter().filter(|defence| position.is_legal(defence.0));
        let is_quiet = |cell| position.live_windows(cell, defender)[1] == 0;
        let longest = listed.rev().max_by_key(|(cell, win)| (is_quiet(*cell), win.plies));
        // A four that cannot be stopped is blocked all the same, even by a foul.
        let hopeless = || position.winning_moves(!defender).chain(position.legal_moves()).next();
        longest.map(|defence| defence.0).or_else(hopeless).filter(|_| !position.is_over())
    }

    /// Both sides' moves from `position`, for which it was found, to the end of the game.
    pub fn main_line(&self, position: &Position) -> Vec<Cell> {
        let mut end = position.clone();
        let mut rest = Some(self);
        loop {
            let winning = end.winning_moves(end.mover()).next();
            let Some(attack) = winning.or(rest.map(Win::cell)) else { break };
            if end.play(attack).is_err() {
                break;
            }
            let Some(reply) = rest.and_then(|win| win.best_defence(&end)) else { break };
            if end.play(reply).is_err() {
                break;
            }
            rest = rest.and_then(|win| win.after(reply)).map(Arc::as_ref);
        }
        end.moves()[position.ply()..].to_vec()
    }
}
