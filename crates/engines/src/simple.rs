//! The two weakest players.

use inarow_base::seed::Stream;
use inarow_base::settings::Unused;
use inarow_game::{Cell, Opening, Position, Shape};
use rand::seq::{IteratorRandom, SliceRandom};

use crate::error::game_over;
use crate::{
    Analysis, Blueprint, Candidate, Decision, Engine, EngineError, Kind, Limits, negotiation,
};

pub(crate) fn random_kind() -> Kind {
    Kind::new("random", "any legal move", &[], |_, _| {
        let unused = Unused::all(&["choices"], "random chooses at random anyway");
        Ok(Blueprint::new(|| Random).with_unused(unused))
    })
}

pub(crate) fn rules_kind() -> Kind {
    let about = "wins, blocks, stops a double threat in the making, else takes the centre";
    Kind::new("rules", about, &[], |_, rules| {
        Ok(Blueprint::new(move || RulesOfThumb { empty: Position::new(rules) }))
    })
}

struct Random;

impl Engine for Random {
    fn think(
        &mut self,
        at: &Position,
        _: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let moves: Vec<_> = at.legal_moves().collect();
        let best = *moves.iter().choose(rng).ok_or_else(game_over)?;
        Ok(Analysis { nodes: 1, ..Analysis::new(best) })
    }

    fn decide(
        &mut self,
        opening: &Opening,
        _: &Limits,
        rng: &mut Stream,
    ) -> Result<Decision, EngineError> {
        negotiation::at_random(opening, rng)
    }
}

struct RulesOfThumb {
    empty: Position,
}

impl RulesOfThumb {
    /// Below 1000. The most windows run through the centre, then on small boards the corners.
    fn placement(&self, cell: Cell) -> i32 {
        let rules = self.empty.rules();
        let (x, y) = rules.xy(cell);
        let off_centre = |at: i32, size: usize| (2 * at + 1 - size as i32).abs();
        if rules.gravity() {
            return 50 - off_centre(x, rules.width());
        }
        let windows: u8 = self.empty.live_windows(cell, self.empty.mover()).iter().sum();
        50 * i32::from(windows) + 50 - off_centre(x, rules.width()) - off_centre(y, rules.height())
    }
}

/// How soon an opposing stone on `cell` would make more threats than can be stopped.
fn danger(position: &Position, cell: Cell) -> i32 {
    let shapes = position.shapes(cell, !position.mover());
    let count = |least: Shape| shapes.iter().filter(|&&shape| shape >= least).count();
    match (count(Shape::OpenFour), count(Shape::Four), count(Shape::OpenThree)) {
        (1.., _, _) | (_, 2.., _) => 3,
        // With k = 3 every lone stone would be a three.
        _ if position.rules().k() == 3 => 0,
        (_, 1, 2..) => 2,
        (_, _, 2..) => 1,
        _ => 0,
    }
}

impl Engine for RulesOfThumb {
    fn think(
        &mut self,
        at: &Position,
        _: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let mut moves = Vec::new();
        let tactic = at.tactics(&mut moves);
        if moves.is_empty() {
            return Err(game_over());
        }
        moves.shuffle(rng);
        let score = |cell| 1000 * danger(at, cell) + self.placement(cell);
        moves.sort_by_cached_key(|&cell| -score(cell));
        let candidates = moves.into_iter().map(|cell| Candidate::scored(cell, score(cell)));
        Ok(Analysis::from_candidates(candidates.collect()).with_tactic(tactic))
    }
}
