//! Iterative deepening over the shape score, after a search for forced wins.

mod search;

use std::sync::Arc;
use std::time::Duration;

use inarow_base::seed::Stream;
use inarow_base::spec::Spec;
use inarow_base::{Files, Result};
use inarow_game::{Cell, Opening, Position, Rules, Tactic};
use inarow_search::{ForcedWins, Proof};
use rand::seq::SliceRandom;

use crate::error::game_over;
use crate::kind::{MS, move_time};
use crate::negotiation::{self, Insight};
use crate::ranking::Table;
use crate::shape_board::{ShapeBoard, value_of};
use crate::weights::{UNIT, UserWeights, Weights};
use crate::{
    Analysis, Blueprint, Candidate, Decision, Engine, EngineError, Kind, Limits, OptionInfo,
};
use search::{DECIDED, Entry, Search, Stopped, WON};

const DEFAULT_DEPTH: u32 = 4;
const DEEPEST: u32 = 100;
/// They take about as long.
const NODES_IN_A_SIMULATION: u64 = 20;
const ROOT_WIDTH: usize = 20;
const TABLE_ENTRIES: usize = 1 << 17;

pub(crate) fn kind(files: Arc<dyn Files>) -> Kind {
    let options = [
        OptionInfo("depth", "4 without another limit", "plies, not counting forced replies"),
        OptionInfo("nodes", "no limit", "nodes a move"),
        MS,
        OptionInfo(
            "threats",
            "by the other limits",
            "nodes for the search for wins by threes and fours",
        ),
        OptionInfo("weights", "shipped", "a TOML file of weights for the evaluation"),
    ];
    Kind::new("alphabeta", "alpha-beta search over a shape score", &options, move |spec, rules| {
        prepare(spec, rules, UserWeights::read(spec, files.as_ref())?.as_ref())
    })
}

#[derive(Clone)]
struct Options {
    depth: Option<u32>,
    nodes: Option<u64>,
    time: Option<Duration>,
    threats: Option<u64>,
    ordering: Table,
    evaluation: Arc<Weights>,
}

fn prepare(spec: &Spec, rules: Rules, file: Option<&UserWeights>) -> Result<Blueprint> {
    let options = Options {
        depth: spec.number("depth", 1..=DEEPEST)?,
        nodes: spec.number("nodes", 1..=1_000_000_000_000)?,
        time: move_time(spec)?,
        threats: spec.number("threats", 0..=10_000_000)?,
        ordering: Table::new(rules, None)?,
        evaluation: Weights::evaluation(file)?,
    };
    let blueprint = Blueprint::new(move || AlphaBeta {
        options: options.clone(),
        table: vec![Entry::default(); TABLE_ENTRIES],
        searches: 0,
        forced_wins: ForcedWins::default(),
    });
    Ok(blueprint.with_fingerprint(file.map(UserWeights::fingerprint)))
}

struct AlphaBeta {
    options: Options,
    table: Vec<Entry>,
    searches: u64,
    forced_wins: ForcedWins,
}

/// A score as users see it: wins and losses count down from a million.
fn shown(score: i64) -> f64 {
    match score.abs() > DECIDED {
        true => (score.signum() * (1_000_000 - (WON - score.abs()))) as f64,
        false => score as f64 / UNIT,
    }
}

impl AlphaBeta {
    fn forced_win(&mut self, position: &Position, nodes: u64) -> Option<Analysis> {
        let line = self.forced_wins.by_threats(&mut position.clone(), nodes)?.to_vec();
        let proof = Some(Proof::Win(line.len() as u16 | 1));
        let score = shown(WON - (position.ply() + line.len()) as i64);
        let candidates = vec![Candidate { proof, ..Candidate::scored(line[0], score) }];
        let depth = Some(line.len() as u32);
        let nodes = self.forced_wins.nodes();
        Some(Analysis {
            proof,
            value: Some(1.0),
            line,
            depth,
            nodes,
            ..Analysis::from_candidates(candidates)
        })
    }
}

/// Searches every root move to `depth`, and moves each new best to the front at once, so that an
/// unfinished pass still counts. Unless `exact`, the other moves' scores are upper bounds.
fn search_root(
    search: &mut Search,
    moves: &mut [(Cell, i64)],
    depth: u8,
    exact: bool,
) -> Result<(), Stopped> {
    let mut best = -WON;
    for place in 0..moves.len() {
        let score =
            search.after(moves[place].0, depth - 1, if exact { -WON } else { best }, WON)?;
        moves[place].1 = score;
        if score > best {
            best = score;
            moves[..=place].rotate_right(1);
        }
    }
    if exact {
        moves.sort_by_key(|&(_, score)| -score);
    }
    Ok(())
}

impl Engine for AlphaBeta {
    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let allowance = limits.allowance(self.options.time, at);
        let deadline = limits.deadline(allowance);
        let ceiling = limits.ceiling.map(|ceiling| NODES_IN_A_SIMULATION * u64::from(ceiling));
        let nodes = ceiling.or(self.options.nodes).or(limits.nodes);
        let unlimited =
            if nodes.is_none() && allowance.is_none() { DEFAULT_DEPTH } else { DEEPEST };
        let deepest = self.options.depth.or(limits.depth).unwrap_or(unlimited).clamp(1, DEEPEST);
        // About a fifth of the effort goes to forced wins.
        let by_time = allowance.map(|time| time.as_micros() as u64 / 15);
        let shares = [Some(30 << deepest.min(13)), nodes.map(|nodes| nodes / 5), by_time];
        let threats = self.options.threats.or(shares.into_iter().flatten().min()).unwrap_or(0);
        if let Some(win) = self.forced_win(at, threats) {
            return Ok(win);
        }

        self.searches += 1;
        let mut search = Search {
            board: ShapeBoard::new(at, self.options.evaluation.clone()),
            ordering: &self.options.ordering.weights,
            table: &mut self.table,
            salt: self.searches.wrapping_mul(0x9E37_79B9_7F4A_7C15),
            nodes: self.forced_wins.nodes(),
            forced_wins: &mut self.forced_wins,
            node_limit: nodes.unwrap_or(u64::MAX),
            deadline,
            calls: 0,
        };
        let mut cells = Vec::new();
        let tactic = at.tactics(&mut cells);
        if cells.is_empty() {
            return Err(game_over());
        }
        if at.ply() == 0 {
            cells =
                self.options.ordering.rank(at, 7, 0).1.into_iter().map(|entry| entry.0).collect();
        }
        search.order(&mut cells, ROOT_WIDTH);
        cells.shuffle(rng);
        cells.sort_by(|&a, &b| {
            self.options.ordering.score(at, b).total_cmp(&self.options.ordering.score(at, a))
        });
        let mut moves: Vec<_> = cells.iter().map(|&cell| (cell, search.board.evaluate())).collect();
        let mut reached = 0;
        let empty_cells = (at.rules().cell_count() - at.ply()) as u32;
        while reached < deepest.min(empty_cells) {
            let before = moves.clone();
            let finished =
                search_root(&mut search, &mut moves, reached as u8 + 1, limits.explain).is_ok();
            reached += u32::from(finished);
            // When every move loses, the last one not seen to lose is the best try.
            if moves[0].1 < -DECIDED && reached > 1 && !limits.explain {
                moves = [&[(before[0].0, moves[0].1)], &before[1..]].concat();
            }
            let is_forced = moves.len() == 1 && !limits.searches_forced_moves();
            if !finished || is_forced || tactic != Tactic::Open || moves[0].1.abs() > DECIDED {
                break;
            }
        }
        limits.cancel.check()?;
        let candidates = moves.iter().map(|&(cell, score)| Candidate::scored(cell, shown(score)));
        let analysis = Analysis {
            value: Some(value_of(moves[0].1)),
            line: search.line(moves[0].0, reached as usize),
            depth: Some(reached),
            nodes: search.nodes,
            ..Analysis::from_candidates(candidates.collect())
        };
        Ok(analysis.with_tactic(tactic))
    }

    fn decide(
        &mut self,
        opening: &Opening,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Decision, EngineError> {
        let time = limits.allowance(self.options.time, opening.position());
        let nodes = self.options.nodes.or(limits.nodes);
        let simulations = match (nodes, time) {
            (Some(nodes), _) => u32::try_from(nodes / NODES_IN_A_SIMULATION).unwrap_or(u32::MAX),
            (None, Some(_)) => u32::MAX,
            (None, None) => 8 << self.options.depth.unwrap_or(DEFAULT_DEPTH).min(12),
        };
        let insight = Insight { simulations, time, has_policy: false };
        negotiation::decide(self, insight, opening, limits, rng)
    }

    fn static_evaluation(&mut self, position: &Position) -> Option<f32> {
        Some(value_of(ShapeBoard::new(position, self.options.evaluation.clone()).evaluate()))
    }
}
