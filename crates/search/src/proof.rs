/// A result that is certain, for the side to move. The number bounds the plies to the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Win(u16),
    Draw,
    Loss(u16),
}

impl Proof {
    /// 1, 0 or -1.
    pub fn value(self) -> f32 {
        match self {
            Proof::Win(_) => 1.0,
            Proof::Draw => 0.0,
            Proof::Loss(_) => -1.0,
        }
    }

    /// 1 or 0.
    pub fn draw_chance(self) -> f32 {
        f32::from(self == Proof::Draw)
    }

    /// The same result for the side that moved into the position.
    pub fn one_ply_earlier(self) -> Proof {
        match self {
            Proof::Win(plies) => Proof::Loss(plies + 1),
            Proof::Draw => Proof::Draw,
            Proof::Loss(plies) => Proof::Win(plies + 1),
        }
    }

    /// Higher is better: quick wins, slow wins, draws, slow losses, quick losses.
    pub(crate) fn rank(self) -> i32 {
        match self {
            Proof::Win(plies) => 100_000 - i32::from(plies),
            Proof::Draw => 0,
            Proof::Loss(plies) => i32::from(plies) - 100_000,
        }
    }
}

/// Counts in plies.
impl std::fmt::Display for Proof {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Proof::Win(plies) => write!(f, "win in {plies}"),
            Proof::Draw => f.write_str("draw"),
            Proof::Loss(plies) => write!(f, "loss in {plies}"),
        }
    }
}
