//! What can be set in a search. A setting declared here is at once an option of the `net` engine,
//! and a key of a run's `selfplay` section. The defaults are what `net` plays with, counted or timed.

use inarow_base::settings::{Any, Unlisted, Unused, settings};
use serde::{Deserialize, Serialize};

/// How moves are picked for simulation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Selection {
    /// PUCT throughout. The policy is the share of visits.
    Puct,
    /// Gumbel sampling with sequential halving at the root (Danihelka and others, 2022), and PUCT
    /// below it. The policy is the prior improved by the values found.
    Gumbel,
    /// UCB1, which ignores the prior.
    #[serde(skip)]
    Ucb1,
}

settings! {
    #[non_exhaustive]
    pub struct Settings {
        /// `puct`, or `gumbel` for sequential halving at the root.
        pub selection as "search": Selection = Selection::Puct, Any;
        /// PUCT: the share of Dirichlet noise in the root's prior. Gumbel: the scale of its noise.
        pub noise: f32 = 0.0, 0.0..=1.0;
        /// Gumbel: how many root moves enter sequential halving.
        pub considered: usize = 16, 2..=1000;
        /// Gumbel: the weight of values against logits.
        pub value_scale: f32 = 0.5, 0.0..=100.0;
        /// The prior's softness: the net's logits are divided by it, so above 1 more moves get a look.
        pub policy_temperature: f32 = 2.0, 0.1..=10.0;
        /// The exploration constant of PUCT or UCB1.
        pub exploration: f32 = 0.42, 0.0..=100.0;
        /// Whether the rules settle wins in one, forced blocks, and moves that plainly lose.
        pub tactics: bool = true, Any;
        /// With `tactics`: the nodes spent at each new leaf on a win by fours; 0 turns that off.
        pub fours: u64 = 100, 0..=1_000_000;
        /// Whether transpositions are searched as one node, whose value is then worked out from
        /// its children in place of the mean of its simulations.
        pub graph: bool = true, Any;
        /// With `graph`: how much less a move counts in its parent's value for lying below the best.
        pub optimism: f32 = 25.0, 0.0..=1000.0;
        /// Whether a search goes on from the previous one's subtree.
        pub reuse_tree as "reuse": bool = true, Any;
        /// First-play urgency: an unvisited move's value lies this far below its parent's, times
        /// the root of the prior already visited.
        pub first_play_reduction as "first_play": f32 = 0.04, 0.0..=10.0;
        /// Below the root, only this many of the likeliest moves are kept until all are proven.
        pub children: usize = 20, 1..=1000;
        /// The sum of the Dirichlet concentrations over the root's moves.
        pub dirichlet_total as "dirichlet": f32 = 10.0, 0.01..=1000.0;
        /// A search ends early once its tree takes this many bytes.
        #[serde(skip)]
        pub tree_bytes: usize = 512 << 20, Unlisted;
        /// Whether a root with one move gets the whole search, for the sake of its value.
        #[serde(skip)]
        pub searches_forced_moves: bool = false, Unlisted;
    }
}

impl Settings {
    /// The settings that the others leave without effect.
    pub fn unused(&self) -> Vec<Unused> {
        let is_gumbel = self.selection == Selection::Gumbel;
        let has_dirichlet_noise = !is_gumbel && self.noise > 0.0;
        [
            Unused::unless(is_gumbel, &["considered", "value_scale"], "it needs search=gumbel"),
            Unused::unless(has_dirichlet_noise, &["dirichlet"], "it needs search=puct and noise"),
            Unused::unless(self.tactics, &["fours"], "it needs tactics"),
            Unused::unless(self.graph, &["optimism"], "it needs graph"),
        ]
        .concat()
    }
}
