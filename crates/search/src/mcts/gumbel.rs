//! The root of a Gumbel search, from "Policy improvement by planning with Gumbel" (Danihelka and
//! others, 2022). With `g` for noise and `q` for a move's value:
//!
//! 1. Sample `m` moves without replacement, as the top `m` by `g + logit`.
//! 2. Give them equal visits, keep the better half by `g + logit + sigma(q)`, and repeat.
//! 3. Play the best of those that are left.
//! 4. Train on `softmax(logit + sigma(completed q))`, the improved policy.

use rand::Rng;

use super::backup::toward_loss;
use super::settings::Settings;
use super::tree::Node;

/// The paper's `c_visit`. Its `c_scale` is the setting `value_scale`.
const VISIT_OFFSET: f32 = 50.0;

fn logit(child: &Node) -> f32 {
    libm::logf(child.prior.max(1e-30))
}

/// A draw from the standard Gumbel distribution.
fn gumbel(rng: &mut impl Rng) -> f32 {
    let uniform = rng.random::<f32>().max(1e-20);
    -libm::logf(-libm::logf(uniform))
}

/// The prior, improved by the values that the search has found so far.
pub(super) struct ImprovedPolicy {
    /// The paper's `v_mix`: a guess at the value of a move that has had no visit.
    mixed_value: f32,
    /// It grows with the visits, as the values deserve more trust.
    scale: f32,
}

impl ImprovedPolicy {
    pub fn new(root: &Node, children: &[Node], settings: &Settings) -> ImprovedPolicy {
        let mut visits = 0.0;
        let mut most_visits = 0;
        // Of the searched moves: their prior, and their values weighted by it.
        let mut prior = 1e-30;
        let mut weighted_value = 0.0;
        for child in children.iter().filter(|child| child.visits > 0 && !child.is_refuted()) {
            visits += child.visits as f32;
            most_visits = most_visits.max(child.visits);
            prior += child.prior;
            weighted_value += child.prior * -child.value();
        }
        // The evaluator counted on the refuted moves, so the untried ones promise less than it said.
        let refuted = children.iter().filter(|child| child.is_refuted());
        let estimate = toward_loss(root.estimate, refuted.map(|child| child.prior).sum());
        ImprovedPolicy {
            mixed_value: (estimate + visits * weighted_value / prior) / (1.0 + visits),
            scale: (VISIT_OFFSET + most_visits as f32) * settings.value_scale,
        }
    }

    fn completed_value(&self, child: &Node) -> f32 {
        child.move_value().unwrap_or(self.mixed_value)
    }

    /// Turns a value into logits, by way of the range from 0 to 1.
    fn sigma(&self, value: f32) -> f32 {
        self.scale * (value + 1.0) / 2.0
    }

    pub fn logit(&self, child: &Node) -> f32 {
        logit(child) + self.sigma(self.completed_value(child))
    }
}

#[derive(Clone)]
struct Candidate {
    /// Its index among the root's children.
    child: usize,
    /// Drawn once. The same noise in every phase is what makes the winner an improvement.
    noise: f32,
    score: f32,
}

fn sort_best_first(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// Sequential halving: in each phase the moves in the race take turns, and then half of them leave.
#[derive(Clone)]
pub(super) struct Halving {
    /// Best first. The first `in_race` get the visits, and the rest stand in line.
    candidates: Vec<Candidate>,
    in_race: usize,
    phases: u32,
    phases_to_come: u32,
    /// The simulations of this phase.
    done: usize,
    to_do: u32,
}

impl Halving {
    /// Step 1, the Gumbel-top-k trick.
    pub fn new(
        children: &[Node],
        settings: &Settings,
        simulations: u32,
        rng: &mut impl Rng,
    ) -> Halving {
        let candidate = |(child, node)| {
            let noise = settings.noise * gumbel(rng);
            Candidate { child, noise, score: noise + logit(node) }
        };
        let mut candidates: Vec<_> = children.iter().enumerate().map(candidate).collect();
        sort_best_first(&mut candidates);
        let in_race = settings.considered.min(simulations as usize).clamp(1, children.len());
        let phases = in_race.next_power_of_two().ilog2().max(1);
        let mut halving =
            Halving { candidates, in_race, phases, phases_to_come: phases, done: 0, to_do: 0 };
        halving.begin_phase(simulations);
        halving
    }

    /// Step 2: the child to simulate next.
    pub fn next(
        &mut self,
        root: &Node,
        children: &[Node],
        settings: &Settings,
        simulations_left: u32,
    ) -> usize {
        self.replace_refuted(children);
        if self.to_do == 0 {
            self.rank(root, children, settings);
            // The last two go on against each other for as long as there are simulations.
            if self.in_race > 2 {
                self.in_race = self.in_race.div_ceil(2);
            }
            self.begin_phase(simulations_left);
        }
        let turn = self.done % self.in_race;
        self.done += 1;
        self.to_do -= 1;
        self.candidates[turn].child
    }

    /// Step 3: the child to play.
    pub fn winner(mut self, root: &Node, children: &[Node], settings: &Settings) -> usize {
        self.replace_refuted(children);
        self.rank(root, children, settings);
        // One that has only just come in for a refuted move has no more than a guess for it.
        let mut race = self.candidates[..self.in_race].iter().map(|candidate| candidate.child);
        race.find(|&child| children[child].visits > 0).unwrap_or(self.candidates[0].child)
    }

    /// Ends the phase with the round under way, if its share of the time has passed.
    pub fn keep_up_with(&mut self, share_of_time: f64) {
        let end_of_phase = 1.0 - f64::from(self.phases_to_come) / f64::from(self.phases);
        if share_of_time >= end_of_phase {
            self.to_do %= self.in_race as u32;
        }
    }

    /// The phases share the simulations equally, in whole rounds of one visit for each move.
    fn begin_phase(&mut self, simulations_left: u32) {
        let share = simulations_left.div_ceil(self.phases_to_come.max(1));
        let rounds = (share / self.in_race as u32).max(1);
        self.done = 0;
        self.to_do = rounds * self.in_race as u32;
        self.phases_to_come = self.phases_to_come.saturating_sub(1);
    }

    /// Orders the race by `g + logit + sigma(q)`.
    fn rank(&mut self, root: &Node, children: &[Node], settings: &Settings) {
        let improved = ImprovedPolicy::new(root, children, settings);
        let race = &mut self.candidates[..self.in_race];
        for candidate in race.iter_mut() {
            candidate.score = candidate.noise + improved.logit(&children[candidate.child]);
        }
        sort_best_first(race);
    }

    /// A move proven to lose gives its place to the next in line. The paper has no proofs.
    fn replace_refuted(&mut self, children: &[Node]) {
        let is_refuted = |candidate: &Candidate| children[candidate.child].is_refuted();
        let race = &self.candidates[..self.in_race];
        if race.iter().any(is_refuted) && !children.iter().all(Node::is_refuted) {
            self.candidates.retain(|candidate| !is_refuted(candidate));
            self.in_race = self.in_race.min(self.candidates.len());
        }
    }
}
