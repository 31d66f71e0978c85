//! Proofs of forced wins.
//!
//! ```
//! use inarow_game::{Position, Rules};
//! use inarow_engines::{By, ByWindows, Finding, Prover};
//!
//! let position = Position::from_stones(Rules::GOMOKU, "h8 i8 j9 j10", "a1 a15 o1 o15", None)?;
//! let never_stop = |_| false;
//! let found = Prover::default().prove(&position, By::Threats, &mut ByWindows, &never_stop)?;
//! assert!(matches!(found, Finding::Win(_)));
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```

mod defences;
mod effort;
mod fours;
mod graph;
mod guide;
mod threats;
mod win;

use std::sync::Arc;

use inarow_game::{Cell, Position};

use effort::Effort;
use fours::{Breadth, Fours};
use graph::{Edge, Graph, Listed, Node, Numbers};
use inarow_search::{EvalError, Evaluator};
use threats::Threats;

pub use effort::MOVES_IN_AN_EVALUATION;
pub use guide::ByWindows;
pub use win::Win;

/// What a search by threats first spends on each win by fours that it asks for.
const FIRST_BREADTH: Breadth = Breadth { jumps: 0, moves: 40 };
/// And on one for the position itself.
const AT_THE_ROOT: Breadth = Breadth { moves: 100_000, ..Breadth::UNLIMITED };

/// What every move of the attacker must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// A four: the win is a VCF.
    Fours,
    /// A move that would win by fours if it were ignored: the win is a VCT.
    Threats,
}

#[derive(Debug, Clone)]
pub enum Finding {
    Win(Arc<Win>),
    /// It has been shown that there is no such win.
    None,
    /// The search was stopped, or filled its memory.
    Unknown,
}

impl Finding {
    pub fn win(&self) -> Option<&Arc<Win>> {
        if let Finding::Win(win) = self { Some(win) } else { None }
    }

    /// `win`, `none` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Finding::Win(_) => "win",
            Finding::None => "none",
            Finding::Unknown => "unknown",
        }
    }
}

/// Searches for a forced win of the side to move. What it finds depends on its arguments alone.
#[derive(Clone)]
pub struct Prover {
    fours: Fours,
    moves: u64,
    /// A search by threats gives up once it takes this many.
    pub most_bytes: usize,
}

impl Default for Prover {
    fn default() -> Prover {
        Prover { fours: Fours::default(), moves: 0, most_bytes: 512 << 20 }
    }
}

impl Prover {
    /// The work of the last search, in moves tried.
    pub fn moves(&self) -> u64 {
        self.moves
    }

    /// `guide` says which threats to try first. `must_stop` is asked often, with the moves tried so far.
    pub fn prove(
        &mut self,
        position: &Position,
        by: By,
        guide: &mut dyn Evaluator,
        must_stop: &dyn Fn(u64) -> bool,
    ) -> Result<Finding, EvalError> {
        self.fours.clear();
        let mut effort = Effort::new(must_stop);
        let breadth = if by == By::Fours { Breadth::UNLIMITED } else { AT_THE_ROOT };
        // A long win by fours is found far sooner by the search that is made for it.
        let mut finding = self.by_fours(position, breadth, &mut effort);
        if by == By::Threats && finding.win().is_none() {
            finding = self.by_threats(position, None, guide, &mut effort)?;
        }
        self.moves = effort.moves;
        Ok(finding)
    }

    /// Whether the legal move `first` begins a win by threats.
    pub fn prove_move(
        &mut self,
        position: &Position,
        first: Cell,
        guide: &mut dyn Evaluator,
        must_stop: &dyn Fn(u64) -> bool,
    ) -> Result<Finding, EvalError> {
        self.fours.clear();
        let mut effort = Effort::new(must_stop);
        let finding = self.by_threats(position, Some(first), guide, &mut effort)?;
        self.moves = effort.moves;
        Ok(finding)
    }

    fn by_fours(&mut self, position: &Position, breadth: Breadth, effort: &mut Effort) -> Finding {
        let omissions = self.fours.omissions;
        match self.fours.find(&mut position.clone(), breadth, effort) {
            Some(win) => Finding::Win(win),
            None if self.fours.omissions == omissions => Finding::None,
            None => Finding::Unknown,
        }
    }

    fn by_threats(
        &mut self,
        position: &Position,
        first: Option<Cell>,
        guide: &mut dyn Evaluator,
        effort: &mut Effort,
    ) -> Result<Finding, EvalError> {
        let mut breadth = FIRST_BREADTH;
        while !effort.is_over {
            let mut search = Threats {
                graph: Graph::new(),
                position: position.clone(),
                fours: &mut self.fours,
                breadth,
                guide,
                effort,
                refutations: vec![None; position.rules().cell_count()],
                may_have_missed: false,
            };
            let root = match first {
                None => search.attacker_node(),
                Some(cell) => {
                    let root = search.graph.add(position.hash(), Node::new(Numbers::UNKNOWN, None));
                    search.graph.add_edges(root, vec![Edge::attack(cell, 1.0)], Listed::All);
                    root
                }
            };
            while search.graph.nodes[root].numbers.is_open() {
                if search.effort.is_over || search.graph.bytes() > self.most_bytes {
                    return Ok(Finding::Unknown);
                }
                search.attack(root)?;
            }
            match search.graph.nodes[root].win.clone() {
                Some(win) => return Ok(Finding::Win(win)),
                None if !search.may_have_missed => return Ok(Finding::None),
                // Only a search that overlooks no threat can say that there is no win.
                None => breadth = breadth.wider(),
            }
        }
        Ok(Finding::Unknown)
    }
}
