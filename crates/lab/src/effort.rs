//! How hard a checkpoint searches in rating games.

use std::fmt;

use inarow_base::settings::{each_once, within};
use inarow_base::text::counted;

const MOST_EFFORTS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Nets of any size get as many, so this shows what they have learned.
    Simulations(u32),
    /// A slower net gets fewer simulations, so this shows how strongly they play.
    Milliseconds(u32),
}

impl Effort {
    pub const BARE_POLICY: Effort = Effort::Simulations(0);

    /// Those of `rating.ms` and `rating.sims`. The first gives the headline figures.
    pub(crate) fn list(sims: &[u32], ms: &[u32]) -> Vec<Effort> {
        let timed = ms.iter().copied().map(Effort::Milliseconds);
        timed.chain(sims.iter().copied().map(Effort::Simulations)).collect()
    }

    pub fn amount(self) -> u32 {
        let (Effort::Simulations(amount) | Effort::Milliseconds(amount)) = self;
        amount
    }

    pub fn is_timed(self) -> bool {
        matches!(self, Effort::Milliseconds(_))
    }

    pub(crate) fn times(self, factor: u32) -> Effort {
        match self {
            Effort::Simulations(count) => Effort::Simulations(factor * count.max(2)),
            Effort::Milliseconds(time) => Effort::Milliseconds(factor * time),
        }
    }

    /// For an axis.
    pub(crate) fn unit(self) -> &'static str {
        if self.is_timed() { "ms a move" } else { "simulations a move" }
    }

    /// The name of `player` at this effort, in results.
    pub(crate) fn name_of(self, player: &str) -> String {
        format!("{player} at {} {}", self.amount(), if self.is_timed() { "ms" } else { "sims" })
    }

    /// A sentence on what a rating at this effort shows.
    pub(crate) fn meaning(self) -> &'static str {
        match self.is_timed() {
            true => "The ratings are by the clock, so a larger net pays for its size.",
            false => {
                "The ratings are at equal simulations, so a larger net does not pay for its size; rating.ms rates by the clock."
            }
        }
    }
}

/// Such as `32 simulations a move`.
impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Effort::Simulations(count) => {
                write!(f, "{} a move", counted(count.into(), "simulation"))
            }
            Effort::Milliseconds(time) => write!(f, "{time} ms a move"),
        }
    }
}

/// The two lists are one choice: to name only one of them drops the other.
pub(crate) fn keep_named(
    sims: &mut Vec<u32>,
    ms: &mut Vec<u32>,
    is_named: impl Fn(&str) -> bool,
) -> Result<(), String> {
    match (is_named("rating.sims"), is_named("rating.ms")) {
        (true, false) if !sims.is_empty() => ms.clear(),
        (false, true) if !ms.is_empty() => sims.clear(),
        _ => {}
    }
    match sims.is_empty() && ms.is_empty() {
        true => Err("rating.sims and rating.ms are both empty; give one a value".to_owned()),
        false => Ok(()),
    }
}

/// For a list of efforts, of which each must be at least `least`.
pub(crate) fn check_list(amounts: &[u32], least: u32) -> Result<(), String> {
    within("the length of the list", amounts.len(), 0..=MOST_EFFORTS)?;
    amounts.iter().try_for_each(|&amount| within("each", amount, least..=1_000_000))?;
    each_once(amounts)
}
