//! Elo ratings by maximum likelihood.

mod curve;
mod files;
mod fit;
mod likelihood;
mod model;
mod rating;
mod results;
mod sandwich;
mod table;

use inarow_base::spec::SpecError;
use inarow_base::{Error, Result};
use serde::Serialize;

use crate::elo::{ELO_PER_NAT, Estimate};
use model::Model;
use rating::ranked;

pub use rating::{Bound, Rating};
pub use results::Results;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ratings {
    /// By group, strongest first.
    pub players: Vec<Rating>,
    /// The player that fixes the scale of each group.
    pub anchors: Vec<String>,
    /// The other players whose ratings were given.
    pub further_anchors: Vec<String>,
    /// `None` when it was not asked for, or the games cannot tell it apart from strength.
    pub advantage: Option<Estimate>,
    /// The fit of the games that ended on the board, if any other did not.
    pub without_forfeits: Option<Box<Ratings>>,
}

impl Ratings {
    /// The farthest from 0 that a user may say a rating is.
    #[doc(hidden)]
    pub const LARGEST_ANCHOR: f64 = 10_000.0;

    /// Without an `anchor`, zero is `table` if it played, and otherwise the first player named.
    pub fn fit(results: &Results, anchor: Option<&str>, with_advantage: bool) -> Result<Ratings> {
        Ratings::fit_anchored(results, anchor.map(|name| (name, 0.0)).as_slice(), with_advantage)
    }

    /// The same with any number of players whose Elo is known, and is taken as exact.
    pub fn fit_anchored(
        results: &Results,
        anchors: &[(&str, f64)],
        with_advantage: bool,
    ) -> Result<Ratings> {
        if results.players.is_empty() {
            return Ok(Ratings::default());
        }
        let with_advantage = with_advantage && !results.lacks_colours;
        let names: Vec<_> = results.names().collect();
        let mut known = Vec::new();
        for &(name, elo) in anchors {
            let player = results.number_of(name);
            let player = player.ok_or_else(|| SpecError::unknown("anchor", name, &names))?;
            if known.iter().any(|&(earlier, _)| earlier == player) {
                return Err(Error::usage(format!("the anchor {name:?} is given twice")));
            }
            known.push((player, elo / ELO_PER_NAT));
        }
        if known.is_empty() {
            known.push((results.number_of("table").unwrap_or(0), 0.0));
        }
        let mut ratings = Ratings::of_all_games(results, &known, with_advantage)?;
        if let Some(played_out) = &results.without_forfeits {
            let anchors = known.iter().map(|&(player, nats)| (names[player], nats * ELO_PER_NAT));
            let anchors: Vec<_> =
                anchors.filter(|(name, _)| played_out.number_of(name).is_some()).collect();
            let fit = Ratings::fit_anchored(played_out, &anchors, with_advantage)?;
            ratings.without_forfeits = Some(Box::new(fit));
        }
        Ok(ratings)
    }

    fn of_all_games(
        results: &Results,
        known: &[(usize, f64)],
        with_advantage: bool,
    ) -> Result<Ratings> {
        let model = Model::new(results, known, with_advantage)
            .ok_or_else(|| Error::failed("the ratings do not converge"))?;
        let everyone = 0..results.players.len();
        let name_of = |player: usize| results.players[player].name.clone();
        let leads_another_group =
            |&player: &usize| model.group[player] == player && model.group[known[0].0] != player;
        let other_zeros = everyone.clone().filter(leads_another_group).map(|player| (player, 0.0));

        let mut ratings = Ratings::default();
        for (group, (zero, level)) in (1..).zip([known[0]].into_iter().chain(other_zeros)) {
            let members =
                everyone.clone().filter(|&player| model.group[player] == model.group[zero]);
            let bound = |player| model.bound(player, zero);
            for rating in ranked(results, members.collect(), zero, &model, bound) {
                let estimate = rating.estimate.raised_by(level * ELO_PER_NAT);
                ratings.players.push(Rating { group, estimate, ..rating });
            }
            ratings.anchors.push(name_of(zero));
        }
        ratings.further_anchors = known[1..].iter().map(|&(player, _)| name_of(player)).collect();
        ratings.advantage = model.advantage().map(Estimate::from_nats);
        Ok(ratings)
    }

    pub fn get(&self, name: &str) -> Option<&Rating> {
        self.players.iter().find(|player| player.name == name)
    }

    /// Whether this player's rating was given, and not fitted.
    pub fn is_anchor(&self, name: &str) -> bool {
        self.anchors.iter().chain(&self.further_anchors).any(|anchor| anchor == name)
    }

    /// By how much `one` leads `other`, if the table shows that gap: when either of them is at 0.
    #[doc(hidden)]
    pub fn lead(&self, one: &str, other: &str) -> Option<Rating> {
        let [one, other] = [self.get(one)?, self.get(other)?];
        let is_zero = |player: &Rating| self.is_anchor(&player.name) && player.estimate.elo == 0.0;
        match one.group == other.group {
            true if is_zero(other) => Some(one.clone()),
            true if is_zero(one) => Some(other.reversed()),
            _ => None,
        }
    }
}
