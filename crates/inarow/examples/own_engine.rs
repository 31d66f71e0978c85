//! Writes an `Engine`, and rates it against the built-in ones.
//!
//!     cargo run --release --example own_engine

use std::ops::ControlFlow;

use inarow::Stream;
use inarow::arena::openings::Generator;
use inarow::arena::{Controls, Fixture, Match, Ratings, Results};
use inarow::engines::{Analysis, Blueprint, Engine, EngineError, Limits};
use inarow::game::{Player, Position, Rules};

/// Plays where the nearly full windows of both sides cross.
struct Crossroads;

impl Engine for Crossroads {
    fn think(
        &mut self,
        position: &Position,
        _: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        // These are the wins, or else the blocks, or else every move that does not lose at once.
        let mut moves = Vec::new();
        position.tactics(&mut moves);
        let worth = |cell, side| {
            position.live_windows(cell, side).iter().fold(0, |sum, &n| 8 * sum + u32::from(n))
        };
        let best = moves
            .into_iter()
            .max_by_key(|&cell| Player::BOTH.map(|side| worth(cell, side)).iter().sum::<u32>());
        Ok(Analysis::new(best.expect("an unfinished game has a move")))
    }
}

fn main() -> inarow::Result<()> {
    let rules = Rules::GOMOKU;
    let mine = Blueprint::new(|| Crossroads).named("crossroads");
    let others =
        [inarow::registry().prepare("table", rules)?, inarow::registry().prepare("rules", rules)?];
    let openings = Generator::new(rules, 0)?.generate(100)?;
    let fixtures: Vec<_> = others
        .iter()
        .flat_map(|other| (0..100).map(|number| Fixture::new(&mine, other, number)))
        .collect();

    let mut pairs = Vec::new();
    Match::new(rules, &openings, &Controls::default(), 0).play(&fixtures, |pair| {
        pairs.push(pair);
        Ok(ControlFlow::Continue(()))
    })?;
    print!("{}", Ratings::fit(&Results::of_pairs(&pairs)?, Some("table"), true)?);
    Ok(())
}
