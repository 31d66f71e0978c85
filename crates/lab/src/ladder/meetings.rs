//! How the ladder's opponents have fared of late.

use std::collections::HashMap;

use inarow_arena::Pair;

use super::names::rated_in;

/// A pair of games between a checkpoint and an opponent.
struct Meeting {
    generation: u64,
    opponents_half_points: usize,
}

/// By the opponent's name, in the order they were played.
#[derive(Default)]
pub(super) struct Meetings(HashMap<String, Vec<Meeting>>);

impl Meetings {
    pub fn add(&mut self, pair: &Pair) {
        let Some(generation) = rated_in(pair) else { return };
        let opponent = &pair.games[0].names[1];
        let meeting = Meeting { generation, opponents_half_points: pair.half_points(opponent) };
        self.0.entry(opponent.clone()).or_default().push(meeting);
    }

    /// Newest first. Those of `generation` itself are left out, so that a rating which was cut off
    /// goes on with the same plan.
    fn before(&self, opponent: &str, generation: u64) -> impl Iterator<Item = &Meeting> {
        let newest_first = self.0.get(opponent).into_iter().flatten().rev();
        newest_first.filter(move |meeting| (1..generation).contains(&meeting.generation))
    }

    /// The opponent's share of the points in its last `pairs`, once it has played so many.
    pub fn score_in_pairs(&self, opponent: &str, pairs: usize, generation: u64) -> Option<f64> {
        let last: Vec<_> = self.before(opponent, generation).take(pairs).collect();
        let half_points: usize = last.iter().map(|meeting| meeting.opponents_half_points).sum();
        (last.len() == pairs).then(|| half_points as f64 / (4 * pairs) as f64)
    }

    /// The same in the last `generations`, and in one imagined draw, as there may be few games.
    pub fn score_of_late(&self, opponent: &str, generations: u64, generation: u64) -> f64 {
        let mut half_points = 1;
        let mut games = 1;
        let is_recent = |meeting: &&Meeting| meeting.generation + generations >= generation;
        for meeting in self.before(opponent, generation).take_while(is_recent) {
            half_points += meeting.opponents_half_points;
            games += 2;
        }
        half_points as f64 / f64::from(2 * games)
    }
}
