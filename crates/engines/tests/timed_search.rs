//! Which defaults a search of `net` takes: the wide ones only under a clock at five in a row.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use inarow_base::{Clock, seed};
use inarow_engines::{Limits, Registry};
use inarow_game::{Position, Rules};

const WIDE: &str = "policy_temperature=2.2,exploration=1.2,first_play=0.13,fours=100";
const NARROW: &str = "policy_temperature=1.5,exploration=1.5,first_play=0.3,fours=50";

/// A clock that moves a millisecond at each look, so that a timed search repeats.
fn timed() -> Limits {
    let looks = AtomicU64::new(0);
    let mut limits = Limits::default();
    limits.move_time = Some(Duration::from_millis(40));
    limits.clock = Clock::new(move || Duration::from_millis(looks.fetch_add(1, Ordering::Relaxed)));
    limits
}

/// The prior and the visits of each root move.
fn root(rules: Rules, options: &str, limits: Limits) -> Vec<(Option<f32>, Option<u32>)> {
    let moves = if rules.gravity() { "44" } else { "h8i9g9" };
    let position = Position::from_notation(rules, moves).unwrap();
    let blueprint = Registry::standard().prepare(&format!("net:prove=0,{options}"), rules).unwrap();
    let analysis = blueprint.build().think(&position, &limits, &mut seed::stream("", &[])).unwrap();
    analysis.candidates.iter().map(|candidate| (candidate.prior, candidate.visits)).collect()
}

#[test]
fn a_timed_search_of_five_in_a_row_is_wide_unless_its_options_say_otherwise() {
    let by_default = root(Rules::GOMOKU, "threads=1", timed());
    assert_eq!(by_default, root(Rules::GOMOKU, WIDE, timed()));
    assert_ne!(by_default, root(Rules::GOMOKU, NARROW, timed()));
}

#[test]
fn a_counted_search_stays_narrow_with_or_without_a_clock() {
    let narrow = root(Rules::GOMOKU, &format!("sims=60,{NARROW}"), Limits::default());
    assert_eq!(root(Rules::GOMOKU, "sims=60", Limits::default()), narrow);
    assert_eq!(root(Rules::GOMOKU, "sims=60", timed()), narrow);
}

#[test]
fn a_timed_search_of_connect_four_stays_narrow() {
    assert_eq!(root(Rules::CONNECT4, "threads=1", timed()), root(Rules::CONNECT4, NARROW, timed()));
}
