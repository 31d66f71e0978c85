//! Brings back the units of a line net that have stopped firing, and so can no longer learn.

use inarow_net::NetKind;
use tch::Kind;

use crate::layout::Layout;
use crate::optimizer::State;

/// A unit is idle when its momentum is below this share of its layer's mean.
const IDLE_SHARE: f64 = 0.03;
/// With no weights and this bias a unit always fires, too faintly to change an answer.
const FRESH_BIAS: f64 = 0.01;

pub(crate) fn revive(state: &mut State, layout: &Layout) {
    if layout.architecture.kind != NetKind::Lines {
        return;
    }
    let lines = layout.architecture.convolutions().filter(|name| name.contains(".lines."));
    for name in lines.chain(["value.hidden".to_owned()]) {
        let (momentum, _) = layout.layer(&state.momentum, &name);
        let pull = momentum.abs().sum_dim_intlist(0, false, Kind::Float);
        let idle = pull.lt_tensor(&(pull.mean(Kind::Float) * IDLE_SHARE));
        let (mut weight, mut bias) = layout.layer(&state.weights, &name);
        let _ = (weight.masked_fill_(&idle, 0.0), bias.masked_fill_(&idle, FRESH_BIAS));
    }
}

#[cfg(test)]
mod tests {
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position, Rules};
    use inarow_net::Architecture;
    use inarow_support::seed;

    use crate::{Learner, Pool, Settings};

    #[test]
    fn a_unit_that_never_fires_learns_again_only_when_revived() {
        let end = Position::from_notation(Rules::CONNECT4, "4444536712").unwrap();
        let mut pool = Pool::default();
        pool.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.3);
        let pull_after = |revive_steps| {
            let settings = Settings { revive_steps, batch: 8, ..Settings::default() };
            let mut learner =
                Learner::new(Rules::CONNECT4, Architecture::default(), &settings, 1).unwrap();
            let (_, bias) = learner.layout.layer(&learner.state.weights, "blocks.1.lines.2");
            let _ = bias.get(5).fill_(-1000.0);
            let mut rng = seed::stream("test", &[]);
            for _ in 0..4 {
                learner.step_on_sample(&[&pool], 0.0, &mut rng).unwrap();
            }
            let (momentum, _) = learner.layout.layer(&learner.state.momentum, "blocks.1.lines.2");
            momentum.select(1, 5).abs().max().double_value(&[])
        };
        assert_eq!(pull_after(0), 0.0);
        assert!(pull_after(3) > 0.0);
    }
}
