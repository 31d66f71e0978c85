//! MCTS as an engine, over any evaluator.

use std::sync::Once;
use std::time::Duration;

use inarow_base::Result;
use inarow_base::seed::{self, Stream};
use inarow_base::spec::Spec;
use inarow_game::{Opening, Position};
use inarow_search::{Evaluator, Mcts, Proof, Rollouts, SearchResult, Selection, Settings};
use rand::SeedableRng;

use crate::error::game_over;
use crate::kind::{MS, move_time};
use crate::limits::Deadline;
use crate::negotiation::{self, Insight};
use crate::policy::bare_policy;
use crate::proving::Finisher;
use crate::{
    Analysis, Blueprint, Candidate, Decision, Engine, EngineError, Kind, Limits, OptionInfo,
};

const DEFAULT_SIMULATIONS: u32 = 400;
const MOST_SIMULATIONS: u32 = 1_000_000_000;
/// Simulations between looks at the clock.
const CLOCK_INTERVAL: u32 = 8;
/// Up to so many it looks after each, or a slow net would overstep a short allowance by far.
const CLOSELY_WATCHED: u32 = 128;

pub(crate) const TREE: OptionInfo =
    OptionInfo("tree", "512", "megabytes for the search tree; a search ends when they are full");

pub(crate) fn tree_bytes(spec: &Spec) -> Result<usize> {
    // Nodes are numbered in 32 bits.
    let megabytes: Option<u64> = spec.number(TREE.0, 1..=100_000)?;
    let bytes = megabytes.map(|megabytes| usize::try_from(megabytes << 20).unwrap_or(usize::MAX));
    Ok(bytes.unwrap_or(Settings::default().tree_bytes))
}

fn warn_of_full_tree(simulations: u32) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        log::warn!(
            "a search ended after {} simulations, as its tree had filled its memory; the engine's tree= gives it more megabytes",
            inarow_base::text::grouped(simulations.into())
        );
    });
}

/// Plays by MCTS over `E`. With no simulations it plays `E`'s bare policy.
pub struct Searcher<E> {
    /// One for each thread of the search.
    evaluators: Vec<E>,
    mcts: Mcts,
    /// What the tree may take, unless a move's limits say otherwise.
    tree_bytes: usize,
    effort: Effort,
    finisher: Finisher,
}

/// An engine's own limits, and its temperature.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Effort {
    pub simulations: Option<u32>,
    time: Option<Duration>,
    pub temperature: f32,
    /// The share of the effort that goes to proving wins by threats.
    pub proving: f64,
}

impl Effort {
    pub fn simulations(count: u32) -> Effort {
        Effort { simulations: Some(count), ..Effort::default() }
    }

    pub fn time(time: Duration) -> Effort {
        Effort { time: Some(time), ..Effort::default() }
    }

    /// The simulations of a search that only counts them, and plays its best move.
    pub fn fixed_simulations(&self) -> Option<u32> {
        Some(self.simulations.unwrap_or(DEFAULT_SIMULATIONS))
            .filter(|&count| count > 0 && self.time.is_none() && self.temperature == 0.0)
    }

    pub fn from_spec(spec: &Spec) -> Result<Effort> {
        Ok(Effort {
            simulations: spec.number("sims", 0..=MOST_SIMULATIONS)?,
            time: move_time(spec)?,
            temperature: spec.number("temperature", 0.0..=100.0)?.unwrap_or(0.0),
            proving: 0.0,
        })
    }
}

impl<E: Evaluator + Send> Searcher<E> {
    pub fn new(evaluator: E, settings: Settings, simulations: u32) -> Searcher<E> {
        Searcher::with_effort(vec![evaluator], settings, Effort::simulations(simulations))
    }

    pub(crate) fn with_effort(
        evaluators: Vec<E>,
        settings: Settings,
        effort: Effort,
    ) -> Searcher<E> {
        let finisher = Finisher::with_share(effort.proving);
        let tree_bytes = settings.tree_bytes;
        Searcher { evaluators, mcts: Mcts::new(settings), tree_bytes, effort, finisher }
    }

    /// The most simulations and time for a move.
    fn budget(&self, at: &Position, limits: &Limits) -> (u32, Option<Duration>) {
        let allowance = limits.allowance(self.effort.time, at);
        let by_nodes = limits.nodes.map(|nodes| nodes.min(MOST_SIMULATIONS.into()) as u32);
        let unlimited = if allowance.is_some() { MOST_SIMULATIONS } else { DEFAULT_SIMULATIONS };
        let own = self.effort.simulations.or(limits.simulations).or(by_nodes).unwrap_or(unlimited);
        (limits.ceiling.unwrap_or(own), allowance)
    }

    fn insight(&self, at: &Position, limits: &Limits, has_policy: bool) -> Insight {
        let (simulations, time) = self.budget(at, limits);
        Insight { simulations, time, has_policy }
    }

    fn search(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let (budget, allowance) = self.budget(at, limits);
        let deadline = limits.deadline(allowance);
        if budget == 0 {
            return Ok(bare_policy(&mut self.evaluators[0], at)?);
        }
        let win =
            self.finisher.find_win(at, &mut self.evaluators[0], (budget, allowance), limits)?;
        let mut analysis = match &win {
            Some(win) if !limits.explain => Analysis::new(win.cell()),
            _ => self.grow_tree(at, (budget, allowance), &deadline, limits, rng)?,
        };
        limits.cancel.check()?;
        if let Some(win) = win {
            analysis.simulations.get_or_insert(0);
            return Ok(analysis.with_win(win.main_line(at), win.proof()));
        }
        let is_decided = matches!(analysis.proof, Some(Proof::Win(_) | Proof::Loss(_)));
        if is_decided && limits.searches_forced_moves() && limits.ceiling.is_none() {
            self.finisher.complete(at, &mut analysis.line)?;
        }
        Ok(analysis)
    }

    fn grow_tree(
        &mut self,
        at: &Position,
        (budget, allowance): (u32, Option<Duration>),
        deadline: &Deadline,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        // The arena doubles as it grows, and is copied when the root moves.
        let share_of_memory = |bytes| usize::try_from(bytes / 8).unwrap_or(usize::MAX);
        let settings = self.mcts.settings_mut();
        settings.tree_bytes = limits.memory_bytes.map_or(self.tree_bytes, share_of_memory);
        settings.searches_forced_moves = limits.searches_forced_moves();
        self.mcts.begin(at, budget);
        if let [evaluator] = &mut self.evaluators[..] {
            // Under a clock for the whole game, time that cannot change the move is kept for later.
            let to_save = allowance.filter(|&time| Some(time) == limits.share_of_clock(at));
            let started = limits.clock.now();
            let mut done = 0u32;
            while self.mcts.simulate(evaluator, rng)? {
                done += 1;
                let is_watched = allowance.is_some() && done < CLOSELY_WATCHED;
                if !is_watched && !done.is_multiple_of(CLOCK_INTERVAL) {
                    continue;
                }
                let share_of_time = deadline.share_passed();
                self.mcts.note_share_of_time(share_of_time);
                let is_settled = |time| {
                    cannot_be_overtaken(self.mcts.lead(), done, limits.clock.since(started), time)
                };
                if share_of_time >= 1.0 || to_save.is_some_and(is_settled) {
                    break;
                }
            }
        } else {
            let share_of_time = || deadline.share_passed();
            self.mcts.simulate_on_threads_for(&mut self.evaluators, rng, share_of_time)?;
        }
        limits.cancel.check()?;
        let result = self.mcts.result().ok_or_else(game_over)?;
        if result.ran_out_of_memory {
            warn_of_full_tree(result.simulations);
        }
        Ok(result.into())
    }
}

/// Whether `lead` is more than the simulations that fit the rest of `allowance`, at the rate so far.
fn cannot_be_overtaken(lead: u32, done: u32, spent: Duration, allowance: Duration) -> bool {
    f64::from(lead) * spent.as_secs_f64()
        > f64::from(done) * allowance.saturating_sub(spent).as_secs_f64()
}

impl From<SearchResult> for Analysis {
    fn from(result: SearchResult) -> Analysis {
        let mut moves = result.moves;
        moves.sort_by_key(|m| {
            std::cmp::Reverse((m.cell == result.best, m.visits, m.prior.to_bits()))
        });
        let candidates = moves.iter().map(|stats| Candidate {
            cell: stats.cell,
            score: stats.value.map(f64::from),
            prior: Some(stats.prior),
            visits: Some(stats.visits),
            proof: stats.proof,
        });
        Analysis {
            best: result.best,
            value: Some(result.value),
            draw: result.draw,
            proof: result.proof,
            policy: moves.iter().map(|stats| (stats.cell, stats.policy)).collect(),
            candidates: candidates.collect(),
            line: result.line,
            depth: None,
            simulations: Some(result.simulations),
            nodes: u64::from(result.simulations) + 1,
            evaluations: result.evaluations.into(),
            ran_out_of_memory: result.ran_out_of_memory,
            uncharged: Duration::ZERO,
        }
    }
}

impl<E: Evaluator + Send> Engine for Searcher<E> {
    fn new_game(&mut self) -> Result<(), EngineError> {
        self.mcts.clear();
        self.finisher.forget();
        Ok(())
    }

    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        if at.is_over() {
            return Err(game_over());
        }
        let mut analysis = self.search(at, limits, rng)?;
        if limits.searches_forced_moves() && limits.ceiling.is_none() {
            analysis.show_priors(&bare_policy(&mut self.evaluators[0], at)?.policy);
        }
        let drawn = analysis.sample(self.effort.temperature, rng);
        if drawn != analysis.best {
            analysis.best = drawn;
            analysis.line = vec![drawn];
        }
        Ok(analysis)
    }

    fn decide(
        &mut self,
        opening: &Opening,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Decision, EngineError> {
        let insight = self.insight(opening.position(), limits, true);
        negotiation::decide(self, insight, opening, limits, rng)
    }

    fn static_evaluation(&mut self, position: &Position) -> Option<f32> {
        let first = position.legal_moves().next()?;
        self.evaluators[0].evaluate(position, &[first], &mut [0.0]).ok()
    }
}

pub(crate) fn uct_kind() -> Kind {
    let options = [
        OptionInfo("sims", "400 without a clock", "playouts a move"),
        MS,
        OptionInfo("exploration", "0.7", "UCB1's constant, for results from 0 to 1"),
        OptionInfo(
            "tactics",
            "true",
            "take wins and forced blocks inside the tree without playouts",
        ),
        TREE,
    ];
    Kind::new("uct", "UCB1 tree search with random playouts", &options, |spec, _| {
        spec.number("sims", 1..=MOST_SIMULATIONS)?;
        let effort = Effort::from_spec(spec)?;
        let mut settings = Settings::default();
        settings.selection = Selection::Ucb1;
        settings.children = usize::MAX;
        settings.policy_temperature = 1.0;
        settings.fours = 0;
        settings.graph = false;
        settings.tree_bytes = tree_bytes(spec)?;
        settings.exploration = spec.number("exploration", 0.0..=100.0)?.unwrap_or(0.7);
        settings.tactics = spec.flag("tactics")?.unwrap_or(true);
        let Settings { exploration, tactics, tree_bytes, .. } = settings;
        let tree = tree_bytes >> 20;
        let rollouts = || vec![Rollouts(seed::stream("uct", &[]))];
        let build = move || Uct(Searcher::with_effort(rollouts(), settings.clone(), effort));
        Ok(Blueprint::new(build)
            .resolved_as(format!("uct:exploration={exploration},tactics={tactics},tree={tree}")))
    })
}

struct Uct(Searcher<Rollouts<Stream>>);

impl Engine for Uct {
    fn new_game(&mut self) -> Result<(), EngineError> {
        self.0.new_game()
    }

    fn think(
        &mut self,
        at: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        self.0.evaluators[0] = Rollouts(Stream::from_rng(rng));
        let mut analysis = self.0.think(at, limits, rng)?;
        analysis.candidates.iter_mut().for_each(|candidate| candidate.prior = None);
        Ok(Analysis { evaluations: 0, ..analysis })
    }

    fn decide(
        &mut self,
        opening: &Opening,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Decision, EngineError> {
        let insight = self.0.insight(opening.position(), limits, false);
        negotiation::decide(self, insight, opening, limits, rng)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_stops_early_only_when_the_rest_could_not_close_the_lead() {
        let [spent, allowance] = [75, 100].map(Duration::from_millis);
        assert!(cannot_be_overtaken(101, 300, spent, allowance));
        assert!(!cannot_be_overtaken(99, 300, spent, allowance));
    }
}
