//! Which setting is ahead.
//!
//! Runs of one seed share their first weights and their random starts, so two settings are compared
//! by their gaps seed by seed: a paired t-test. A setting wins when it is clear of every other one.
//! Where the best ones are equal, that happens at most one time in twenty, however many there are.

use super::spread::{Mean, signed, t_quantile};

/// The chance with which the seeds that are asked for should show a gap of the present size.
const POWER: f64 = 0.8;
const MOST_SEEDS: usize = 100;

/// A setting's Elo with each seed.
pub struct Entry<'a> {
    pub name: &'a str,
    pub elos: Vec<f64>,
    /// Its runs' Elo is taken to scatter by at least this.
    pub least_scatter: f64,
}

pub struct Comparison<'a> {
    pub setting: &'a str,
    pub against: &'a str,
    pub gap: Mean,
}

impl Comparison<'_> {
    fn is_clear(&self) -> bool {
        self.gap.spread().low > 0.0
    }

    /// In all, if the gap and its scatter stay as they are.
    fn seeds_needed(&self) -> Option<usize> {
        let seeds = self.gap.freedom + 1;
        let scatter = self.gap.error * (seeds as f64).sqrt();
        let suffice = |&seeds: &usize| {
            let quantiles = t_quantile(0.975, seeds - 1) + t_quantile(POWER, seeds - 1);
            quantiles * scatter / (seeds as f64).sqrt() <= self.gap.value
        };
        (seeds + 1..=MOST_SEEDS).find(suffice)
    }
}

/// Every two of the `entries`, which are best first. The leader's come first.
pub fn comparisons<'a>(entries: &[Entry<'a>]) -> Vec<Comparison<'a>> {
    let mut all = Vec::new();
    for (place, better) in entries.iter().enumerate() {
        for worse in &entries[place + 1..] {
            let gaps: Vec<_> = better.elos.iter().zip(&worse.elos).map(|(a, b)| a - b).collect();
            let gap = Mean::of(&gaps, better.least_scatter.hypot(worse.least_scatter));
            all.push(Comparison { setting: better.name, against: worse.name, gap });
        }
    }
    all
}

/// One sentence. `of_leader` has the leader against each other setting, the nearest first.
pub fn sentence(of_leader: &[Comparison], search: &str) -> String {
    let Some(nearest) = of_leader.first() else {
        return format!("There is one setting, rated at {search}, and nothing to compare it with.");
    };
    let lead = |Comparison { against, gap, .. }: &Comparison| match gap.freedom {
        0 => format!("{against:?} by {:.0} Elo", gap.value),
        _ => format!(
            "{against:?} by {:.0} Elo ({}, likelihood {:.1}%)",
            gap.value,
            gap.spread().interval(signed),
            100.0 * gap.likelihood()
        ),
    };
    let leader = nearest.setting;
    let unclear = of_leader.iter().rev().filter(|comparison| !comparison.is_clear());
    let Some(hardest) = unclear.max_by_key(|one| one.seeds_needed().unwrap_or(usize::MAX)) else {
        return format!("{leader:?} is ahead at {search}: it leads {}.", lead(nearest));
    };
    let (rival, advice) = match (hardest.gap.freedom + 1, hardest.seeds_needed()) {
        (1, _) => (nearest, "one seed cannot tell; add at least two more".to_owned()),
        (seeds, Some(needed)) => {
            let more = needed - seeds;
            (
                hardest,
                format!("about {more} more seed{} would tell", if more == 1 { "" } else { "s" }),
            )
        }
        (_, None) => (hardest, format!("even {MOST_SEEDS} seeds would hardly tell them apart")),
    };
    format!("No setting is ahead yet at {search}: {leader:?} leads {}, and {advice}.", lead(rival))
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand_distr::StandardNormal;
    use statrs::statistics::Statistics;

    use super::*;

    /// The Elo of each setting with each seed, around these `truths`, and the verdict on them. A run
    /// scatters by 30, of which 20 come from its 200 rating games.
    fn simulated(truths: &[f64], seeds: usize, number: u64) -> (Vec<Vec<f64>>, String) {
        let mut rng = inarow_base::seed::stream("test", &[number]);
        let mut normal = || rng.sample::<f64, _>(StandardNormal);
        let of_seeds: Vec<_> = (0..seeds).map(|_| 80.0 * normal()).collect();
        let mut runs =
            |truth: &f64| of_seeds.iter().map(|seed| truth + seed + 30.0 * normal()).collect();
        let elos: Vec<Vec<f64>> = truths.iter().map(&mut runs).collect();
        let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
        let entry =
            |(name, elos): (_, &Vec<f64>)| Entry { name, elos: elos.clone(), least_scatter: 10.0 };
        let mut entries: Vec<_> = names.into_iter().zip(&elos).map(entry).collect();
        entries.sort_by(|a, b| b.elos.iter().mean().total_cmp(&a.elos.iter().mean()));
        let verdict = sentence(&comparisons(&entries)[..truths.len() - 1], "8 simulations");
        (elos, verdict)
    }

    #[test]
    fn equal_settings_have_a_winner_one_time_in_twenty_at_most() {
        for (settings, seeds) in [(2, 2), (2, 3), (8, 3)] {
            let verdicts = (0..1000).map(|number| simulated(&vec![0.0; settings], seeds, number).1);
            let winners = verdicts.filter(|verdict| !verdict.starts_with("No setting")).count();
            println!("{winners} winners among {settings} equal settings with {seeds} seeds");
            assert!(winners <= 50, "{winners}");
        }
    }

    #[test]
    fn a_true_gap_is_found_as_often_as_a_paired_t_test_finds_it() {
        // With these seeds, such a test finds each gap about four times in five.
        for (gap, seeds, tabled_t) in [(140.0, 3, 4.3027), (70.0, 5, 2.7764), (42.0, 10, 2.2622)] {
            let mut found = [0, 0];
            for number in 0..300 {
                let (elos, verdict) = simulated(&[gap, 0.0], seeds, number);
                let gaps: Vec<_> = elos[0].iter().zip(&elos[1]).map(|(a, b)| a - b).collect();
                let t = gaps.iter().mean() / (gaps.iter().std_dev() / (seeds as f64).sqrt());
                found[0] += usize::from(verdict.starts_with("\"a\" is ahead"));
                found[1] += usize::from(t > tabled_t);
            }
            assert!(found[0] == found[1] && found[0] > 200, "{found:?}");
        }
    }

    #[test]
    fn the_seeds_that_it_asks_for_are_those_of_a_table_of_power() {
        // A paired test needs 10 pairs for a gap of one standard deviation, and 34 for half of one.
        for (gap, needed) in [(1.0, 10), (0.5, 34)] {
            let gap = Mean { value: gap, error: 1.0 / 3f64.sqrt(), freedom: 2 };
            let verdict = sentence(&[Comparison { setting: "a", against: "b", gap }], "");
            assert!(verdict.contains(&format!("about {} more seeds", needed - 3)), "{verdict}");
        }
    }
}
