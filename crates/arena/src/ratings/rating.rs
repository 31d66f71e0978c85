//! One player's rating.

use inarow_base::text::counted;
use serde::Serialize;

use super::results::Results;
use crate::elo::{Estimate, normal_cdf};

/// Marks a rating that only clean sweeps tie to its anchor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The true rating may be any amount higher.
    Lower,
    Upper,
    /// The sweeps run both ways, through other players.
    Either,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rating {
    pub name: String,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub bound: Option<Bound>,
    /// From 1, the anchor's. Groups never met, so each has its own zero.
    pub group: usize,
    /// The likelihood that it is stronger than the next player of its group.
    pub superiority: Option<f64>,
    pub games: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// Games that repeat earlier ones, and are not in the fit.
    pub repeats: u64,
    /// Those of its losses that were off the board.
    pub forfeits: u64,
}

/// What a fit says of any two players, in nats.
pub(super) trait Leads {
    fn lead(&self, one: usize, other: usize) -> f64;
    fn variance_of_lead(&self, one: usize, other: usize) -> f64;
}

/// The ratings of a group, strongest first.
pub(super) fn ranked(
    results: &Results,
    mut members: Vec<usize>,
    zero: usize,
    fit: &impl Leads,
    bound: impl Fn(usize) -> Option<Bound>,
) -> Vec<Rating> {
    members.sort_by(|&a, &b| fit.lead(b, zero).total_cmp(&fit.lead(a, zero)));
    let difference = |one, other| (fit.lead(one, other), fit.variance_of_lead(one, other));
    let rate = |(rank, &player): (usize, &usize)| {
        let record = &results.players[player];
        let [losses, draws, wins] = record.games;
        let lead = members.get(rank + 1).map(|&next| difference(player, next));
        Rating {
            name: record.name.clone(),
            estimate: Estimate::from_nats(difference(player, zero)),
            bound: bound(player),
            group: 1,
            superiority: lead.map(|(lead, variance)| normal_cdf(lead / variance.sqrt().max(1e-12))),
            games: wins + draws + losses,
            wins,
            draws,
            losses,
            repeats: record.repeats,
            forfeits: record.forfeits,
        }
    };
    members.iter().enumerate().map(rate).collect()
}

impl Bound {
    /// The word used in files.
    pub fn name(self) -> &'static str {
        ["lower", "upper", "either"][self as usize]
    }
}

/// Such as `+12`, and never `-0`.
pub(super) fn signed(elo: f64) -> String {
    format!("{:+.0}", elo.round() + 0.0)
}

impl Estimate {
    /// Such as `+12 to +80`.
    #[doc(hidden)]
    pub fn interval(&self) -> String {
        format!("{} to {}", signed(self.low), signed(self.high))
    }
}

impl Rating {
    /// The share of the points.
    pub fn score(&self) -> f64 {
        (self.wins as f64 + self.draws as f64 / 2.0) / self.games.max(1) as f64
    }

    /// The rating for a reader, with a sign before a bound.
    #[doc(hidden)]
    pub fn shown(&self) -> String {
        let mark = self.bound.map_or("", |bound| ["≥ ", "≤ ", "~ "][bound as usize]);
        format!("{mark}{}", signed(self.estimate.elo))
    }

    /// The 95% interval for a reader. That of a bound is open.
    #[doc(hidden)]
    pub fn interval(&self) -> String {
        match self.bound {
            Some(Bound::Lower) => format!("above {}", signed(self.estimate.low)),
            Some(Bound::Upper) => format!("below {}", signed(self.estimate.high)),
            Some(Bound::Either) => "unbounded".to_owned(),
            None => self.estimate.interval(),
        }
    }

    /// Such as `+12 to +80, 200 games`.
    #[doc(hidden)]
    pub fn evidence(&self) -> String {
        format!("{}, {}", self.interval(), counted(self.games - self.repeats, "game"))
    }

    /// The same gap, from the side of the anchor.
    pub(super) fn reversed(&self) -> Rating {
        let Estimate { elo, low, high } = self.estimate;
        let bound = self.bound.map(|bound| match bound {
            Bound::Lower => Bound::Upper,
            Bound::Upper => Bound::Lower,
            Bound::Either => Bound::Either,
        });
        Rating { estimate: Estimate { elo: -elo, low: -high, high: -low }, bound, ..self.clone() }
    }
}

/// Such as `+46 (+12 to +80, 200 games)`.
impl std::fmt::Display for Rating {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.shown(), self.evidence())
    }
}
