/// How moves are picked for simulation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selection {
    /// PUCT throughout. The policy is the share of visits.
    Puct,
    /// Gumbel sampling with sequential halving at the root (Danihelka and others, 2022), and PUCT
    /// below it. The policy is the prior improved by the values found.
    Gumbel,
    /// UCB1, which ignores the prior.
    Ucb1,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    pub selection: Selection,
    /// The exploration constant of PUCT or UCB1.
    pub exploration: f32,
    /// How far an unvisited move's value lies below its parent's, times the root of the prior
    /// already visited.
    pub first_play_reduction: f32,
    /// The evaluator's logits are divided by this, so that above 1 more moves get a look.
    pub softness: f32,
    /// Below the root, only this many of the likeliest moves are kept until all of them are proven.
    pub children: usize,
    /// PUCT: the share of Dirichlet noise in the root's prior. Gumbel: the scale of its noise.
    pub noise: f32,
    /// The sum of the Dirichlet concentrations over the root's moves.
    pub dirichlet_total: f32,
    /// Gumbel: how many root moves enter sequential halving.
    pub considered: usize,
    /// Gumbel: the weight of values against logits.
    pub value_scale: f32,
    /// Whether wins in one, forced blocks and moves beneath a winning cell skip the evaluator.
    pub tactics: bool,
    /// The node limit of the search for a win by fours at each new leaf; 0 turns it off.
    pub fours: u64,
    /// Whether positions reached by different orders of moves are searched as one. A node's value
    /// is then worked out anew from its children, and is otherwise the mean of its simulations.
    pub graph: bool,
    /// With `graph`: how much less a move counts in its parent's value for lying below the best.
    pub optimism: f32,
    /// Whether a search goes on from the previous one's subtree.
    pub reuse_tree: bool,
    /// A search ends early once its tree takes this many bytes.
    pub tree_bytes: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            selection: Selection::Puct,
            exploration: 1.5,
            first_play_reduction: 0.3,
            softness: 1.0,
            children: 20,
            noise: 0.0,
            dirichlet_total: 10.0,
            considered: 16,
            value_scale: 0.5,
            tactics: true,
            fours: 50,
            graph: true,
            optimism: 0.0,
            reuse_tree: true,
            tree_bytes: 512 << 20,
        }
    }
}
