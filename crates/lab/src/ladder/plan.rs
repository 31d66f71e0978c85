//! Who plays whom, and how often.
//!
//! The table is the zero and costs next to nothing, so games against it tell most for their time,
//! until it hardly scores. Then the games go to landmarks, which are near equals and tied to it. A
//! rung above the net keeps the scale from hanging on wins alone.

use inarow_arena::Fixture;
use inarow_base::{Cancel, Result};
use inarow_engines::Blueprint;
use inarow_zero::{Checkpoint, Checkpoints, is_landmark};

use super::meetings::Meetings;
use super::names::name_at;
use crate::config::Config;
use crate::effort::Effort;
use crate::players::Players;

const CACHE_MB: usize = 2;
/// The rung above the net is a recent landmark with this many times its effort.
const DEEPER: u32 = 4;
/// Of `rating.opponents` together, on top of the other games.
const OPPONENTS_SHARE: f64 = 0.3;
/// Games against a rung are dear.
const RUNG_SHARE: f64 = 0.03;
/// A classical rung is played until it takes at most this share of its last pairs.
const RUNG_OUTGROWN: (f64, usize) = (0.3, 8);
/// The table's share of the games is this many times its share of the points of late, within limits.
const TABLE_GAMES_FOR_POINTS: f64 = 20.0;
const TABLE_SHARES: [f64; 2] = [0.15, 0.85];
const RECENT_GENERATIONS: u64 = 5;

/// Its multiples spread evenly between whole numbers.
const GOLDEN_SECTION: f64 = 0.618_034;

/// Two players, and their share of the pairs.
pub(super) struct Pairing {
    player: Blueprint,
    opponent: Blueprint,
    share: f64,
}

/// The checkpoint to rate, and what surrounds it.
pub(crate) struct Candidate<'a> {
    pub config: &'a Config,
    pub players: &'a Players,
    pub checkpoints: &'a Checkpoints,
    pub checkpoint: &'a Checkpoint,
    /// It ends the games under way.
    pub cancel: &'a Cancel,
}

pub(super) struct Planner<'a> {
    pub candidate: &'a Candidate<'a>,
    pub meetings: &'a Meetings,
    /// `random`, `table`, then the config's.
    pub rungs: &'a [Blueprint],
    pub opponents: &'a [Blueprint],
}

pub(super) fn is_among(engine: &Blueprint, others: &[Blueprint]) -> bool {
    others.iter().any(|other| other.name() == engine.name())
}

fn against(player: &Blueprint, opponent: &Blueprint, share: f64) -> Pairing {
    Pairing { player: player.clone(), opponent: opponent.clone(), share }
}

impl Planner<'_> {
    fn searching(&self, checkpoint: &Checkpoint) -> Blueprint {
        self.playing_at(checkpoint, self.effort())
    }

    fn playing_at(&self, checkpoint: &Checkpoint, effort: Effort) -> Blueprint {
        let cache_mb = if effort == Effort::BARE_POLICY { 0 } else { CACHE_MB };
        let player = self.candidate.players.checkpoint(checkpoint, effort, cache_mb);
        player.clone().named(&name_at(player.name(), effort, self.effort()))
    }

    fn effort(&self) -> Effort {
        self.candidate.config.rating.effort()
    }

    fn newest(&self) -> &Checkpoint {
        self.candidate.checkpoint
    }

    /// The last one up to `generation` that the run still has.
    fn landmark_up_to(&self, generation: u64) -> Result<Checkpoint> {
        let checkpoints = self.candidate.checkpoints;
        let is_there = |&number: &u64| is_landmark(number) && checkpoints.has(number);
        checkpoints.load((1..=generation).rev().find(is_there).unwrap_or(0))
    }

    fn is_outgrown(&self, rung: &Blueprint) -> bool {
        let (score, pairs) = RUNG_OUTGROWN;
        let recent = self.meetings.score_in_pairs(rung.name(), pairs, self.newest().generation);
        recent.is_some_and(|recent| recent <= score)
    }

    /// The games of a checkpoint on the way.
    pub fn of_the_newest(&self) -> Result<Vec<Pairing>> {
        let mut pairings = self.on_the_scale()?;
        let rung = self.rungs[2..]
            .iter()
            .find(|rung| !self.is_outgrown(rung) && !is_among(rung, self.opponents));
        if let Some(rung) = rung.filter(|_| self.newest().generation > 0) {
            pairings.push(against(&self.searching(self.newest()), rung, RUNG_SHARE));
        }
        Ok(pairings)
    }

    /// The games of the last one. The classical rungs are too dear for what they would add.
    pub fn of_the_last(&self) -> Result<Vec<Pairing>> {
        let all = [self.on_the_scale()?, self.of_the_parts()?, self.of_further_efforts()?];
        Ok(all.into_iter().flatten().collect())
    }

    fn on_the_scale(&self) -> Result<Vec<Pairing>> {
        let [random, table] = [&self.rungs[0], &self.rungs[1]];
        let generation = self.newest().generation;
        let player = &self.searching(self.newest());
        if generation == 0 {
            return Ok(vec![against(player, table, 0.7), against(player, random, 0.3)]);
        }
        let halfway = self.landmark_up_to(generation / 2)?;
        let recent = self.landmark_up_to(generation - 1)?;
        let deeper = self.playing_at(&recent, self.effort().times(DEEPER));

        let score = self.meetings.score_of_late(table.name(), RECENT_GENERATIONS, generation);
        let of_table = (TABLE_GAMES_FOR_POINTS * score).clamp(TABLE_SHARES[0], TABLE_SHARES[1]);
        let mut landmarks = vec![&halfway];
        if of_table < 0.5 && recent.generation != halfway.generation {
            landmarks.push(&recent);
        }
        let of_each = (1.0 - of_table - RUNG_SHARE) / landmarks.len() as f64;
        let mut pairings = vec![against(player, table, of_table)];
        // Results come in order, so among games that share batches a long one holds up all the rest.
        if Blueprint::games_at_once([player]).is_none() {
            pairings.push(against(player, &deeper, RUNG_SHARE));
        }
        pairings.extend(landmarks.iter().map(|one| against(player, &self.searching(one), of_each)));
        let of_each = OPPONENTS_SHARE / self.opponents.len() as f64;
        pairings.extend(self.opponents.iter().map(|opponent| against(player, opponent, of_each)));
        Ok(pairings)
    }

    /// The games that tell what the final Elo is made of: the net as it began, and both without search.
    fn of_the_parts(&self) -> Result<Vec<Pairing>> {
        let table = &self.rungs[1];
        let first = self.landmark_up_to(0)?;
        let mut pairings = Vec::new();
        let trained = (self.newest().generation > 0).then_some(self.newest());
        pairings.extend(trained.map(|_| against(&self.searching(&first), table, 0.1)));
        let bare = |checkpoint: &Checkpoint| self.playing_at(checkpoint, Effort::BARE_POLICY);
        if self.effort() != Effort::BARE_POLICY {
            pairings.push(against(&bare(&first), table, 0.1));
            pairings.extend(trained.map(|newest| against(&bare(newest), table, 0.2)));
        }
        Ok(pairings)
    }

    /// The games that tell what more search is worth beside more training: the last net and two
    /// earlier ones at each further effort, against the last at the usual one.
    fn of_further_efforts(&self) -> Result<Vec<Pairing>> {
        let generation = self.newest().generation;
        let mut pairings = Vec::new();
        for &effort in &self.candidate.config.rating.efforts()[1..] {
            let earlier =
                [self.landmark_up_to(generation / 4)?, self.landmark_up_to(generation / 2)?];
            let mut nets: Vec<_> = earlier.iter().chain([self.newest()]).collect();
            nets.dedup_by_key(|net| net.generation);
            let last = self.searching(self.newest());
            pairings
                .extend(nets.iter().map(|net| against(&self.playing_at(net, effort), &last, 0.2)));
        }
        Ok(pairings)
    }
}

/// About `pairs` times its share for each pairing, numbered from `first`. They are spread evenly,
/// so that the shares hold wherever the clock ends the list.
pub(super) fn fixtures(
    pairings: &[Pairing],
    pairs: f64,
    first: usize,
    generation: u64,
) -> Vec<(usize, Fixture<'_>)> {
    // A rung that is due a third of a pair gets a whole one in every third generation.
    let rounding = (generation as f64 * GOLDEN_SECTION).fract();
    let mut timed = Vec::new();
    for Pairing { player, opponent, share } in pairings {
        let count = match *share <= RUNG_SHARE {
            true => (share * pairs + rounding) as usize,
            false => ((share * pairs).round() as usize).max(1),
        };
        for nth in 0..count {
            let fixture = Fixture::new(player, opponent, first + nth);
            timed.push((nth as f64 / count as f64, first + nth, fixture));
        }
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.into_iter().map(|(_, number, fixture)| (number, fixture)).collect()
}
