//! What grows as a run goes on. A small net and short searches learn fastest at first, and larger
//! ones go further in the end, so each budget passes through the sizes that suit it.

use std::collections::BTreeSet;

use inarow_base::settings::{Custom, settings, within};
use inarow_net::Architecture;

use super::Config;

/// From this share of the budget on, a larger net would not have time to repay its cost.
const LAST_GROWTH: f64 = 0.5;

/// Pairs of the self-play games so far, and the value from then on.
type Steps = Vec<[u64; 2]>;

settings! {
    pub(crate) struct Growth {
        /// Steps for `net.blocks`, each as `[games, value]`. Naming that setting turns them off.
        pub blocks: Steps = Vec::new(), Custom(|steps: &Steps| check("blocks", steps, 1, 40));
        /// The same for `net.channels`.
        pub channels: Steps = Vec::new(), Custom(|steps: &Steps| check("channels", steps, 16, 256));
        /// The same for `selfplay.sims`.
        pub sims: Steps = Vec::new(), Custom(|steps: &Steps| check("sims", steps, 1, 1_000_000));
        /// The same for `train.batch`.
        pub batch: Steps = Vec::new(), Custom(|steps: &Steps| check("batch", steps, 1, 16_384));
    }
}

fn check(key: &str, steps: &Steps, unit: u64, most: u64) -> Result<(), String> {
    if !steps.is_sorted_by(|earlier, later| earlier[0] < later[0] && earlier[1] < later[1]) {
        return Err(format!("each step of grow.{key} needs more games and a larger value"));
    }
    for &[_, value] in steps {
        within(&format!("each value of grow.{key}"), value, unit..=most)?;
        if !value.is_multiple_of(unit) {
            return Err(format!("each value of grow.{key} must be a multiple of {unit}"));
        }
    }
    Ok(())
}

/// Nothing shrinks, so a step below the `first` value is passed over.
fn value_after(games: u64, steps: &Steps, first: usize) -> usize {
    let reached = steps.iter().filter(|&&[from, _]| from <= games);
    reached.map(|&[_, value]| value as usize).fold(first, usize::max)
}

impl Growth {
    /// Drops a preset's steps for the settings that the user has `chosen`.
    pub(super) fn obey(&mut self, chosen: &BTreeSet<String>, has_init: bool) {
        for (steps, key, setting, is_shape) in [
            (&mut self.blocks, "grow.blocks", "net.blocks", true),
            (&mut self.channels, "grow.channels", "net.channels", true),
            (&mut self.sims, "grow.sims", "selfplay.sims", false),
            (&mut self.batch, "grow.batch", "train.batch", false),
        ] {
            let is_fixed = chosen.contains(setting) || (is_shape && has_init);
            if is_fixed && !chosen.contains(key) {
                steps.clear();
            }
        }
    }
}

impl Config {
    /// The least net to train after so many games, if it may still grow at `progress`, from 0 to 1.
    pub(crate) fn net_after(&self, games: u64, progress: f64) -> Option<Architecture> {
        let mut net = self.net;
        net.blocks = value_after(games, &self.grow.blocks, net.blocks);
        net.channels = value_after(games, &self.grow.channels, net.channels);
        (progress < LAST_GROWTH).then_some(net)
    }

    pub(crate) fn sims_after(&self, games: u64) -> u32 {
        value_after(games, &self.grow.sims, self.selfplay.sims as usize) as u32
    }

    pub(crate) fn batch_after(&self, games: u64) -> usize {
        value_after(games, &self.grow.batch, self.train.batch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Machine;

    fn load(overrides: &[&str]) -> inarow_base::Result<Config> {
        let overrides: Vec<_> = overrides.iter().map(ToString::to_string).collect();
        Config::load("gomoku", &overrides)?.on(Machine::TWO_CORES)
    }

    fn at_the_end(overrides: &[&str]) -> (usize, usize, u32) {
        let config = load(overrides).unwrap();
        let net = config.net_after(u64::MAX, 0.0).unwrap();
        (net.blocks, net.channels, config.sims_after(u64::MAX))
    }

    #[test]
    fn what_the_user_names_does_not_grow() {
        let first = load(&[]).unwrap();
        let (blocks, channels, sims) = at_the_end(&[]);
        assert!(blocks > first.net.blocks && channels > 32 && sims > 12);
        assert_eq!(at_the_end(&["net.channels=32"]), (blocks, 32, sims));
        assert_eq!(at_the_end(&["selfplay.sims=12"]), (blocks, channels, 12));
        assert_eq!(at_the_end(&["init=gomoku"]), (first.net.blocks, first.net.channels, sims));
        assert_eq!(at_the_end(&["net.blocks=2", "grow.blocks=[[5,3]]"]), (3, channels, sims));
        assert_eq!(first.net_after(u64::MAX, 0.9), None);
    }

    #[test]
    fn bad_steps_are_refused_by_name() {
        for step in ["grow.channels=[[5,40]]", "grow.sims=[[9,20],[5,30]]", "grow.blocks=[[1,99]]"]
        {
            let key = step.split('=').next().unwrap();
            assert!(load(&[step]).unwrap_err().to_string().contains(key));
        }
    }
}
