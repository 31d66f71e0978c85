//! Gumbel sampling with sequential halving, from "Policy improvement by planning with Gumbel".

use rand::Rng;

use super::Settings;
use super::tree::Node;

/// The paper's `c_visit`.
const VISIT_OFFSET: f32 = 50.0;

fn logit(child: &Node) -> f32 {
    libm::logf(child.prior.max(1e-30))
}

/// The prior's logits, raised by each move's value. Unvisited moves get a mix of the root's own
/// estimate and the values found.
pub(super) fn improved_logits<'a>(
    root: &Node,
    children: &'a [Node],
    settings: &Settings,
) -> impl Fn(&Node) -> f32 + use<'a> {
    let mut visits = 0.0;
    let mut most = 0;
    let mut prior = 1e-30;
    let mut weighted = 0.0;
    for child in children.iter().filter(|child| child.visits > 0 && !child.is_refuted()) {
        visits += child.visits as f32;
        most = most.max(child.visits);
        prior += child.prior;
        weighted -= child.prior * child.value();
    }
    let mixed = (root.estimate + visits * weighted / prior) / (1.0 + visits);
    let scale = (VISIT_OFFSET + most as f32) * settings.value_scale;
    move |child| logit(child) + scale * (child.move_value().unwrap_or(mixed) + 1.0) / 2.0
}

#[derive(Clone, Default)]
pub(super) struct Halving {
    /// Root children with their noise, best first. The first `width` are still in the race.
    ranked: Vec<(usize, f32)>,
    width: usize,
    phases: u32,
    phases_left: u32,
    /// Simulations left in this phase, and whose turn it is.
    quota: u32,
    turn: usize,
}

impl Halving {
    pub fn new(
        children: &[Node],
        settings: &Settings,
        simulations: u32,
        rng: &mut impl Rng,
    ) -> Halving {
        let mut draw = || -settings.noise * libm::logf(-libm::logf(rng.random::<f32>().max(1e-20)));
        let mut keyed: Vec<_> = children
            .iter()
            .enumerate()
            .map(|(index, child)| {
                let noise = draw();
                (noise + logit(child), index, noise)
            })
            .collect();
        keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let width = settings.considered.min(simulations as usize).clamp(1, children.len());
        let phases = width.next_power_of_two().ilog2().max(1);
        let mut halving = Halving {
            ranked: keyed.into_iter().map(|(_, index, noise)| (index, noise)).collect(),
            width,
            phases,
            phases_left: phases,
            ..Halving::default()
        };
        halving.plan(simulations);
        halving
    }

    fn plan(&mut self, simulations_left: u32) {
        let each = simulations_left.div_ceil(self.phases_left.max(1)) / self.width as u32;
        self.quota = each.max(1) * self.width as u32;
        self.turn = 0;
        self.phases_left = self.phases_left.saturating_sub(1);
    }

    /// Ends the phase with the round under way, if its share of the time has passed.
    pub fn keep_up_with(&mut self, share_of_time: f64) {
        let end_of_phase = 1.0 - f64::from(self.phases_left) / f64::from(self.phases);
        if share_of_time >= end_of_phase {
            self.quota %= self.width as u32;
        }
    }

    /// A move proven to lose gives its place to the next in line.
    fn drop_refuted(&mut self, children: &[Node]) {
        if self.ranked[..self.width].iter().any(|&(index, _)| children[index].is_refuted())
            && children.iter().any(|child| !child.is_refuted())
        {
            self.ranked.retain(|&(index, _)| !children[index].is_refuted());
            self.width = self.width.min(self.ranked.len());
        }
    }

    fn rank(&mut self, root: &Node, children: &[Node], settings: &Settings) {
        let improved = improved_logits(root, children, settings);
        let score = |&(index, noise): &(usize, f32)| noise + improved(&children[index]);
        self.ranked[..self.width].sort_by(|a, b| score(b).total_cmp(&score(a)));
    }

    /// The child to simulate next.
    pub fn next(
        &mut self,
        root: &Node,
        children: &[Node],
        settings: &Settings,
        left: u32,
    ) -> usize {
        self.drop_refuted(children);
        if self.quota == 0 {
            self.rank(root, children, settings);
            self.width = self.width.div_ceil(2).max(2).min(self.width);
            self.plan(left);
        }
        self.quota -= 1;
        self.turn += 1;
        self.ranked[(self.turn - 1) % self.width].0
    }

    /// The child to play.
    pub fn winner(mut self, root: &Node, children: &[Node], settings: &Settings) -> usize {
        self.drop_refuted(children);
        self.rank(root, children, settings);
        self.ranked[0].0
    }
}
