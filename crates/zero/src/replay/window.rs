//! The replay window: the newest generations, from which training draws.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use inarow_base::Result;
use inarow_base::settings::settings;

use crate::replay::buffer::ReplayBuffer;
use crate::replay::generation::Games;

settings! {
    pub struct Settings {
        /// Training samples for each new position.
        pub uses: f64 = 1.5, 0.01..=1000.0;
        /// The window holds at least this many of the newest generations.
        pub generations: usize = 2, 1..=100_000;
        /// It holds this share of all positions so far besides.
        pub share: f64 = 0.04, 0.0..=1.0;
        /// The window's cap, which bounds memory.
        pub most_positions: u64 = 2_000_000, 1..=1_000_000_000;
    }
}

pub struct Window {
    settings: Settings,
    /// For each generation from 0, the positions of it and of those before it.
    totals: Vec<u64>,
    oldest: usize,
    loaded: BTreeMap<usize, Games>,
}

impl Window {
    /// The window after generations 1, 2 and so on have had these numbers of `positions`.
    pub fn new(settings: &Settings, positions: impl IntoIterator<Item = u64>) -> Window {
        let settings = settings.clone();
        let mut window = Window { settings, totals: vec![0], oldest: 1, loaded: BTreeMap::new() };
        positions.into_iter().for_each(|positions| window.slide(positions));
        window
    }

    /// It never moves back, so the shards before this generation are never needed again.
    pub fn oldest(&self) -> u64 {
        self.oldest as u64
    }

    fn newest(&self) -> usize {
        self.totals.len() - 1
    }

    /// The positions of the generations after `generation`.
    fn positions_after(&self, generation: usize) -> u64 {
        self.totals[self.newest()] - self.totals[generation]
    }

    fn wanted_positions(&self) -> u64 {
        let recent = self.positions_after(self.newest().saturating_sub(self.settings.generations));
        let share_of_all = (self.settings.share * self.positions_after(0) as f64) as u64;
        (recent + share_of_all).min(self.settings.most_positions)
    }

    fn slide(&mut self, new_positions: u64) {
        self.totals.push(self.positions_after(0) + new_positions);
        let wanted = self.wanted_positions();
        // A generation stays while half of it fits.
        while self.oldest < self.newest() {
            let own = self.totals[self.oldest] - self.totals[self.oldest - 1];
            if self.positions_after(self.oldest) + own / 2 <= wanted {
                break;
            }
            self.loaded.remove(&self.oldest);
            self.oldest += 1;
        }
    }

    /// Adds the next generation, and drops those that leave.
    pub fn push(&mut self, games: Games) {
        self.slide(games.played.positions);
        self.loaded.insert(self.newest(), games);
    }

    /// The positions, oldest first. `load` reads any generation that is not in memory.
    pub fn buffers(&mut self, load: impl Fn(usize) -> Result<Games>) -> Result<Vec<&ReplayBuffer>> {
        for generation in self.oldest..=self.newest() {
            if let Entry::Vacant(entry) = self.loaded.entry(generation) {
                entry.insert(load(generation)?);
            }
        }
        Ok(self.loaded.values().flat_map(|games| &games.buffers).collect())
    }
}

#[cfg(test)]
mod tests {
    use inarow_base::seed;
    use rand::Rng;

    use super::*;

    /// Walks back from the newest generation, as the rule is stated.
    fn naive_reach(settings: &Settings, positions: &[u64]) -> usize {
        let recent: u64 = positions.iter().rev().take(settings.generations).sum();
        let share_of_all = (settings.share * positions.iter().sum::<u64>() as f64) as u64;
        let wanted = (recent + share_of_all).min(settings.most_positions);
        let mut oldest = positions.len() - 1;
        while oldest > 1
            && positions[oldest..].iter().sum::<u64>() + positions[oldest - 1] / 2 <= wanted
        {
            oldest -= 1;
        }
        oldest
    }

    #[test]
    fn sliding_matches_the_rule_and_never_moves_back() {
        let mut rng = seed::stream("window", &[]);
        for _ in 0..50 {
            let settings = Settings {
                generations: rng.random_range(1..4),
                share: rng.random_range(0.0..0.6),
                most_positions: rng.random_range(1..900),
                ..Settings::default()
            };
            let mut positions = vec![0];
            let mut expected = 1;
            for _ in 0..40 {
                positions.push(rng.random_range(1..200));
                expected = naive_reach(&settings, &positions).max(expected);
                assert_eq!(Window::new(&settings, positions[1..].to_vec()).oldest, expected);
            }
        }
    }
}
