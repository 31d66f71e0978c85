//! Simultaneous perturbation stochastic approximation (Spall, 1992), with averaged iterates.
//!
//! A step moves all values at once by a random sign each, up for one player and down for another.
//! Whichever does better pulls all the values its way. A value that matters is pulled the same way
//! on average, and for the others the pulls cancel.

use inarow_base::seed;
use rand::Rng;

/// How far the two players of the first step lie from the middle, as a share of each range.
const FIRST_REACH: f64 = 0.2;
/// How far a lead of one point moves each value at first, in the same unit.
const FIRST_GAIN: f64 = 0.02;
/// Both shrink, on this scale of steps. They do not depend on the budget, so that it can grow.
const STEPS_OF_SETTLING: f64 = 125.0;
const REACH_DECAY: f64 = 0.2;
const GAIN_DECAY: f64 = 0.6;

/// So many steps set out from one place, and are played together.
pub const STEPS_OF_A_ROUND: usize = 2;

pub struct Spsa {
    seed: u64,
    /// Each value's place in its range, from 0 to 1: at the start, and after each step.
    path: Vec<Vec<f64>>,
}

fn shrunk(first: f64, decay: f64, step: usize) -> f64 {
    first / libm::pow(1.0 + step as f64 / STEPS_OF_SETTLING, decay)
}

impl Spsa {
    pub fn new(start: Vec<f64>, seed: u64) -> Spsa {
        Spsa { seed, path: vec![start] }
    }

    pub fn steps(&self) -> usize {
        self.path.len() - 1
    }

    pub fn path(&self) -> &[Vec<f64>] {
        &self.path
    }

    /// Where a `step` of the present round sets out from.
    pub fn middle(&self, step: usize) -> &[f64] {
        &self.path[step - step % STEPS_OF_A_ROUND]
    }

    /// Where its upper player lies from there. The lower one lies opposite.
    pub fn offsets(&self, step: usize) -> Vec<f64> {
        let mut rng = seed::stream("spsa", &[self.seed, step as u64]);
        let reach = shrunk(FIRST_REACH, REACH_DECAY, step);
        self.path[0].iter().map(|_| if rng.random() { reach } else { -reach }).collect()
    }

    /// Takes the next step. `lead` is the upper player's, in points, against an even score.
    pub fn learn(&mut self, lead: f64) {
        let step = self.steps();
        let pull = shrunk(FIRST_GAIN, GAIN_DECAY, step) * lead;
        let moved = |(place, offset): (&f64, f64)| (place + pull * offset.signum()).clamp(0.0, 1.0);
        self.path.push(self.path[step].iter().zip(self.offsets(step)).map(moved).collect());
    }

    /// The mean of the path's second half, which has far less noise than its end.
    pub fn best(&self) -> Vec<f64> {
        let late = &self.path[self.path.len() / 2..];
        let mean = |value| late.iter().map(|places| places[value]).sum::<f64>() / late.len() as f64;
        (0..late[0].len()).map(mean).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_a_known_top_through_the_noise_of_games() {
        let elo = |places: &[f64]| {
            let terms = places.iter().zip([(0.7, 600.0), (0.3, 150.0), (0.5, 40.0)]);
            -terms.map(|(place, (top, weight))| weight * (place - top).powi(2)).sum::<f64>()
        };
        for seed in 0..10 {
            let mut rng = seed::stream("test", &[seed]);
            let mut spsa = Spsa::new(vec![0.05, 0.95, 1.0], seed);
            for step in 0..1100 {
                let side = |sign: f64| {
                    let moved = spsa.middle(step).iter().zip(spsa.offsets(step));
                    elo(&Vec::from_iter(
                        moved.map(|(place, by)| (place + sign * by).clamp(0.0, 1.0)),
                    ))
                };
                let chance = 1.0 / (1.0 + 10f64.powf((side(-1.0) - side(1.0)) / 400.0));
                let wins = (0..16).filter(|_| rng.random_bool(chance)).count();
                spsa.learn(wins as f64 - 8.0);
            }
            assert!(elo(&spsa.best()) > -5.0, "{:?}", spsa.best());
        }
    }
}
