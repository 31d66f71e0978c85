//! What grows as a run goes on. A small net and short searches learn fastest at first, and larger
//! ones go further in the end, so each budget passes through the sizes that suit it.

use inarow_base::settings::{Any, Custom, settings, within};

/// Pairs of the self-play games so far, and the value from then on.
type Steps = Vec<[u64; 2]>;

settings! {
    pub struct Growth {
        /// Steps for `net.blocks`, each as `[games, value]`. Naming that setting turns them off.
        pub blocks: Steps = vec![[12_000, 6], [80_000, 8]], steps_of("blocks", 1, 40);
        /// The same for `net.channels`.
        pub channels: Steps = vec![[12_000, 48], [200_000, 64]], steps_of("channels", 16, 256);
        /// The same for `selfplay.sims`.
        pub sims: Steps = vec![[4000, 8], [12_000, 12], [50_000, 18], [200_000, 24]], steps_of("sims", 1, 1_000_000);
        /// The same for `selfplay.considered`.
        pub considered: Steps = vec![[4000, 4], [50_000, 6]], steps_of("considered", 1, 1000);
        /// The same for `train.batch`.
        pub batch: Steps = Vec::new(), steps_of("batch", 1, 16_384);
        /// From this share of a schedule on, the net does not grow, as it would not have time to
        /// repay its cost. Naming `grow.blocks` or `grow.channels` makes it 1.
        pub until: f64 = 0.5, 0.0..=1.0;
        /// Whether the first net stays on as the student of the grown one, and is the one that plays.
        pub student: bool = true, Any;
        /// The share of the teacher's answers in the student's targets. The rest are the search's.
        pub teacher_share: f64 = 0.9, 0.0..=1.0;
    }
}

fn steps_of(key: &str, unit: u64, most: u64) -> Custom<impl Fn(&Steps) -> Result<(), String>> {
    Custom(move |steps: &Steps| check(key, steps, unit, most))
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
pub(crate) fn value_after(games: u64, steps: &Steps, first: usize) -> usize {
    let reached = steps.iter().filter(|&&[from, _]| from <= games);
    reached.map(|&[_, value]| value as usize).fold(first, usize::max)
}
