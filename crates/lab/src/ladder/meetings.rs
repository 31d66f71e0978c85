//! How the ladder's opponents have fared of late.

use std::collections::HashMap;

use inarow_arena::Pair;

use super::standings::rated_in;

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

    /// The opponent's share of the points in its last `pairs`, once it has played so many. Those of
    /// `generation` are left out, so that a rating which was cut off goes on with the same plan.
    pub fn recent_score(&self, opponent: &str, pairs: usize, generation: u64) -> Option<f64> {
        let newest_first = self.0.get(opponent)?.iter().rev();
        let earlier = newest_first.filter(|meeting| (1..generation).contains(&meeting.generation));
        let half_points: Vec<_> =
            earlier.take(pairs).map(|meeting| meeting.opponents_half_points).collect();
        let score = half_points.iter().sum::<usize>() as f64 / (4 * pairs) as f64;
        (half_points.len() == pairs).then_some(score)
    }
}
