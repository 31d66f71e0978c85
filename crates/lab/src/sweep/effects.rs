//! What each key of a grid does, on average over all the others.
//!
//! In a whole grid and in a fraction of one, every value of a factor meets every value of another
//! equally often. So a value's effect is the mean of its runs, and what all the effects together
//! leave unexplained gives the interval. That works with a single seed too.

use statrs::statistics::Statistics;

use super::spread::Mean;

/// One run.
pub struct Observation {
    /// For each factor, the place of its value. The seed counts as a factor.
    pub levels: Vec<usize>,
    pub elo: f64,
}

/// For each factor, the lead of each of its further values over its first.
pub fn main_effects(runs: &[Observation], least_scatter: f64) -> Vec<Vec<Mean>> {
    let overall = runs.iter().map(|run| run.elo).mean();
    let means_of = |factor: usize| -> Vec<f64> {
        let values = runs.iter().map(|run| run.levels[factor] + 1).max().unwrap_or(0);
        let with = |level| runs.iter().filter(move |run| run.levels[factor] == level);
        (0..values).map(|level| with(level).map(|run| run.elo).mean()).collect()
    };
    let means: Vec<_> = (0..runs[0].levels.len()).map(means_of).collect();

    let unexplained = |run: &Observation| {
        let effects = means.iter().zip(&run.levels).map(|(means, &level)| means[level] - overall);
        run.elo - overall - effects.sum::<f64>()
    };
    let fitted: usize = 1 + means.iter().map(|means| means.len() - 1).sum::<usize>();
    let freedom = runs.len().saturating_sub(fitted);
    let squares: f64 = runs.iter().map(|run| unexplained(run).powi(2)).sum();
    let scatter = (squares / freedom as f64).sqrt().max(least_scatter);

    let leads = |means: &Vec<f64>| {
        let runs_of_a_value = (runs.len() / means.len()) as f64;
        let error = scatter * (2.0 / runs_of_a_value).sqrt();
        means[1..].iter().map(|mean| Mean { value: mean - means[0], error, freedom }).collect()
    };
    means.iter().map(leads).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_factor_beside_the_seeds_is_a_paired_t_test() {
        let elos = [[10.0, 31.0], [50.0, 58.0], [-20.0, 15.0]];
        let run = |seed: usize, value: usize| Observation {
            levels: vec![value, seed],
            elo: elos[seed][value],
        };
        let runs: Vec<_> = (0..6).map(|number| run(number / 2, number % 2)).collect();
        let [effect, paired] = [main_effects(&runs, 0.0)[0][0], Mean::of(&[21.0, 8.0, 35.0], 0.0)];
        assert!((effect.value - paired.value).abs() + (effect.error - paired.error).abs() < 1e-9);
        assert_eq!(effect.freedom, paired.freedom);
    }

    #[test]
    fn half_a_grid_gives_the_effects_that_were_put_in() {
        let levels =
            |run: usize| vec![run & 1, run >> 1 & 1, run >> 2, run.count_ones() as usize % 2];
        let elo = |levels: &[usize]| {
            levels.iter().zip([40, 0, 7, 90]).map(|(at, worth)| at * worth).sum::<usize>()
        };
        let run = |run| Observation { elo: elo(&levels(run)) as f64, levels: levels(run) };
        let effects = main_effects(&Vec::from_iter((0..8).map(run)), 1.0);
        assert_eq!(
            Vec::from_iter(effects.iter().map(|of| of[0].value.round())),
            [40.0, 0.0, 7.0, 90.0]
        );
    }
}
