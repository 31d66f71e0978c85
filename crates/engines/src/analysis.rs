//! What an engine answers.

use std::time::Duration;

use inarow_base::seed::Stream;
use inarow_game::{Cell, Choice, Rules, Tactic};
use inarow_search::Proof;
use rand::seq::IndexedRandom;
use serde_json::{Value as Json, json};

/// An engine's answer under an opening rule.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Decision {
    /// At least one, in order.
    pub choices: Vec<Choice>,
    /// As in [`Analysis`].
    pub uncharged: Duration,
}

impl Decision {
    pub fn new(choices: Vec<Choice>) -> Decision {
        Decision { choices, uncharged: Duration::ZERO }
    }
}

/// A move that an engine weighed.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Candidate {
    pub cell: Cell,
    /// In the engine's own unit; higher is better.
    pub score: Option<f64>,
    /// The net's probability for it. Only when the limits ask to `explain` or for a value is it sure
    /// to be the net's own, without the search's temperature and noise.
    pub prior: Option<f32>,
    pub visits: Option<u32>,
    pub proof: Option<Proof>,
}

impl Candidate {
    pub fn scored(cell: Cell, score: impl Into<f64>) -> Candidate {
        Candidate { cell, score: Some(score.into()), ..Candidate::default() }
    }
}

/// An engine's move and whatever else it knows. Values are for the side to move.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Analysis {
    pub best: Cell,
    /// From -1 to 1.
    pub value: Option<f32>,
    /// The chance of a draw. A `proof` overrules it.
    pub draw: Option<f32>,
    pub proof: Option<Proof>,
    /// The search's probabilities, to train on; empty for an engine that has none.
    pub policy: Vec<(Cell, f32)>,
    /// Best first.
    pub candidates: Vec<Candidate>,
    pub line: Vec<Cell>,
    pub depth: Option<u32>,
    pub simulations: Option<u32>,
    pub nodes: u64,
    /// Positions put to a net, whether or not a cache answered.
    pub evaluations: u64,
    /// Whether the search ended early, as its tree had reached the memory that it may take.
    pub ran_out_of_memory: bool,
    /// What it took to get an outside program ready to listen. No clock charges it.
    pub uncharged: Duration,
}

/// To four decimals, and never a negative zero.
pub(crate) fn rounded(value: impl Into<f64>) -> f64 {
    (value.into() * 1e4).round() / 1e4 + 0.0
}

impl Analysis {
    /// A bare move.
    pub fn new(best: Cell) -> Analysis {
        Analysis { best, line: vec![best], ..Analysis::default() }
    }

    /// The first of `candidates`, which must be sorted and not empty.
    pub(crate) fn from_candidates(candidates: Vec<Candidate>) -> Analysis {
        let best = Analysis::new(candidates[0].cell);
        Analysis { nodes: candidates.len() as u64, candidates, ..best }
    }

    /// By its proof, or else as it estimates.
    pub fn draw_chance(&self) -> Option<f32> {
        self.proof.map(Proof::draw_chance).or(self.draw)
    }

    /// Gives each candidate its probability in the net's `policy` over all legal moves.
    pub(crate) fn show_priors(&mut self, policy: &[(Cell, f32)]) {
        for candidate in &mut self.candidates {
            let entry = policy.iter().find(|entry| entry.0 == candidate.cell);
            candidate.prior = entry.map(|entry| entry.1);
        }
    }

    /// Adds what `Position::tactics` proved.
    pub(crate) fn with_tactic(self, tactic: Tactic) -> Analysis {
        let proof = match tactic {
            Tactic::Win => Proof::Win(1),
            Tactic::Lost => Proof::Loss(2),
            Tactic::Open => return self,
        };
        Analysis { proof: Some(proof), value: Some(proof.value()), ..self }
    }

    /// Makes the first move of a proven `line` the best one.
    #[doc(hidden)]
    pub fn with_win(mut self, line: Vec<Cell>, proof: Proof) -> Analysis {
        let best = line[0];
        let known = self.candidates.iter().position(|candidate| candidate.cell == best);
        let mut first = known.map_or(Candidate::scored(best, 1.0), |at| self.candidates.remove(at));
        first.proof = Some(proof);
        if first.visits.is_some() {
            first.score = Some(1.0);
        }
        self.candidates.insert(0, first);
        Analysis {
            best,
            line,
            proof: Some(proof),
            value: Some(1.0),
            policy: vec![(best, 1.0)],
            ..self
        }
    }

    /// With its `top` candidates, as `analyze` prints it.
    #[doc(hidden)]
    pub fn to_json(&self, rules: Rules, top: usize) -> Json {
        let candidates = self.candidates.iter().take(top).map(|candidate| {
            json!({
                "move": rules.move_name(candidate.cell),
                "score": candidate.score.map(rounded),
                "prior": candidate.prior.map(rounded),
                "visits": candidate.visits,
                "proof": candidate.proof.as_ref().map(Proof::to_string),
            })
        });
        let shares = self.policy.iter().map(|&(cell, share)| (cell, rounded(share)));
        let shares = shares.filter(|&(_, share)| share > 0.0);
        json!({
            "move": rules.move_name(self.best),
            "value": self.value.map(rounded),
            "draw": self.draw_chance().map(rounded),
            "policy": Json::from_iter(shares.map(|(cell, share)| (rules.move_name(cell), share))),
            "proof": self.proof.as_ref().map(Proof::to_string),
            "line": self.line.iter().map(|&cell| rules.move_name(cell)).collect::<Vec<_>>(),
            "candidates": candidates.collect::<Vec<_>>(),
            "depth": self.depth,
            "simulations": self.simulations,
            "nodes": self.nodes,
        })
    }

    /// A move drawn in proportion to `policy^(1 / temperature)`. Without a policy, each candidate
    /// counts 1/e of the one before it. At temperature 0, or with a proof, it is `best`.
    pub fn sample(&self, temperature: f32, rng: &mut Stream) -> Cell {
        if temperature <= 0.0 || self.proof.is_some() {
            return self.best;
        }
        let by_rank = (0u16..).zip(&self.candidates).map(|(rank, c)| (c.cell, -f32::from(rank)));
        let logits: Vec<_> = match self.policy.is_empty() {
            true => by_rank.collect(),
            false => self.policy.iter().map(|&(cell, p)| (cell, libm::logf(p))).collect(),
        };
        let top = logits.iter().fold(f32::MIN, |top, entry| top.max(entry.1));
        let drawn = logits.choose_weighted(rng, |entry| libm::expf((entry.1 - top) / temperature));
        drawn.map_or(self.best, |entry| entry.0)
    }
}
