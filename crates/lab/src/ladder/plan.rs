//! Who plays whom, and how often.
//!
//! A game tells most between near equals, but the table is the zero and costs next to nothing. So a
//! checkpoint plays the table; a landmark from about halfway back, which ties it to the table when
//! that has fallen far behind; and a rung above itself, so that the scale does not hang on wins alone.

use inarow_arena::Fixture;
use inarow_base::Result;
use inarow_engines::Blueprint;

use super::meetings::Meetings;
use crate::checkpoints::{Checkpoint, Checkpoints, bare_name};
use crate::config::Config;

const CACHE_MB: usize = 2;
/// The rung above the net is a recent landmark with this many times its simulations.
const DEEPER: u32 = 4;
/// A classical rung is played until it takes at most this share of its last pairs.
const RUNG_OUTGROWN: (f64, usize) = (0.3, 8);
/// The same for the table, which then keeps only a few games.
const TABLE_OUTCLASSED: (f64, usize) = (0.01, 100);

/// Two players, and their share of the pairs.
pub(super) struct Pairing {
    player: Blueprint,
    opponent: Blueprint,
    share: f64,
}

pub(super) struct Planner<'a> {
    pub config: &'a Config,
    pub checkpoints: &'a Checkpoints,
    pub meetings: &'a Meetings,
    /// `random`, `table`, then the config's.
    pub rungs: &'a [Blueprint],
    pub newest: &'a Checkpoint,
}

fn against(player: &Blueprint, opponent: &Blueprint, share: f64) -> Pairing {
    Pairing { player: player.clone(), opponent: opponent.clone(), share }
}

impl Planner<'_> {
    fn searching(&self, checkpoint: &Checkpoint) -> Blueprint {
        checkpoint.player(self.config.rating.sims, CACHE_MB)
    }

    fn has_fallen_behind(&self, rung: &Blueprint, (score, pairs): (f64, usize)) -> bool {
        let recent = self.meetings.recent_score(rung.name(), pairs, self.newest.generation);
        recent.is_some_and(|recent| recent <= score)
    }

    /// The games of a checkpoint on the way.
    pub fn of_the_newest(&self) -> Result<Vec<Pairing>> {
        let mut pairings = self.on_the_scale()?;
        let rung = self.rungs[2..].iter().find(|rung| !self.has_fallen_behind(rung, RUNG_OUTGROWN));
        if let Some(rung) = rung.filter(|_| self.newest.generation > 0) {
            pairings.push(against(&self.searching(self.newest), rung, 0.05));
        }
        Ok(pairings)
    }

    /// The games of the last one. The classical rungs are too dear for what they would add.
    pub fn of_the_last(&self) -> Result<Vec<Pairing>> {
        Ok(self.on_the_scale()?.into_iter().chain(self.of_the_parts()?).collect())
    }

    fn on_the_scale(&self) -> Result<Vec<Pairing>> {
        let [random, table] = [&self.rungs[0], &self.rungs[1]];
        let generation = self.newest.generation;
        let player = &self.searching(self.newest);
        if generation == 0 {
            return Ok(vec![against(player, table, 0.7), against(player, random, 0.3)]);
        }
        let halfway = self.checkpoints.landmark_up_to(generation / 2)?;
        let recent = self.checkpoints.landmark_up_to(generation - 1)?;
        let simulations = DEEPER * self.config.rating.sims.max(2);
        let deeper = recent.player(simulations, CACHE_MB);
        let deeper = deeper.clone().named(&format!("{} at {simulations} sims", deeper.name()));

        let is_outclassed = self.has_fallen_behind(table, TABLE_OUTCLASSED);
        let mut pairings = vec![
            against(player, table, if is_outclassed { 0.1 } else { 0.5 }),
            against(player, &self.searching(&halfway), 0.4),
            against(player, &deeper, 0.1),
        ];
        if is_outclassed && recent.generation != halfway.generation {
            pairings.push(against(player, &self.searching(&recent), 0.4));
        }
        Ok(pairings)
    }

    /// The games that tell what the final Elo is made of: the net as it began, and both without search.
    fn of_the_parts(&self) -> Result<Vec<Pairing>> {
        let table = &self.rungs[1];
        let first = self.checkpoints.load(0)?;
        let mut pairings = Vec::new();
        let trained = (self.newest.generation > 0).then_some(self.newest);
        pairings.extend(trained.map(|_| against(&self.searching(&first), table, 0.1)));
        let bare = |checkpoint: &Checkpoint| {
            checkpoint.player(0, 0).named(&bare_name(checkpoint.generation))
        };
        if self.config.rating.sims > 0 {
            pairings.push(against(&bare(&first), table, 0.05));
            pairings.extend(trained.map(|newest| against(&bare(newest), table, 0.2)));
        }
        Ok(pairings)
    }
}

/// `pairs` times its share for each pairing, and at least one, numbered from `first`. They are
/// spread evenly, so that the shares hold wherever the clock ends the list.
pub(super) fn fixtures(
    pairings: &[Pairing],
    pairs: f64,
    first: usize,
) -> Vec<(usize, Fixture<'_>)> {
    let mut timed = Vec::new();
    for Pairing { player, opponent, share } in pairings {
        let count = ((share * pairs).round() as usize).max(1);
        for nth in 0..count {
            let fixture = Fixture::new(player, opponent, first + nth);
            timed.push((nth as f64 / count as f64, first + nth, fixture));
        }
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.into_iter().map(|(_, number, fixture)| (number, fixture)).collect()
}
