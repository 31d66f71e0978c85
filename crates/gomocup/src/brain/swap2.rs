//! The answer to SWAP2BOARD.

use inarow_base::Error;
use inarow_engines::EngineError;
use inarow_game::{Cell, Choice, Opening, OpeningRule, Player, Position};

use super::thinker::Thinker;

/// One answer may take a choice of colour and then stones, each with this share of the time.
const SHARE_OF_A_STEP: f64 = 0.45;

pub(super) fn opening_at(position: &Position) -> Result<Opening, String> {
    let mut choices: Vec<_> = position.moves().iter().copied().map(Choice::Stone).collect();
    match choices.len() {
        0 | 3 => {}
        5 => choices.insert(3, Choice::AddTwo),
        other => return Err(format!("SWAP2BOARD takes 0, 3 or 5 stones, not {other}")),
    }
    let mut opening =
        Opening::new(position.rules(), OpeningRule::Swap2).map_err(|error| error.to_string())?;
    choices
        .into_iter()
        .try_for_each(|choice| opening.choose(choice))
        .map_err(|error| error.to_string())?;
    Ok(opening)
}

/// The stones that we add: none if we take Black.
pub(super) fn answer(thinker: Thinker, mut opening: Opening) -> Result<Vec<Cell>, EngineError> {
    let Thinker { engine, limits, rng, .. } = thinker;
    let before = opening.position().ply();
    let limits = limits.share(if before == 0 { 1.0 } else { SHARE_OF_A_STEP }, opening.position());
    let seat = opening.seat_to_act();
    while opening.task().is_some() && opening.seat_to_act() == seat {
        for choice in engine.decide(&opening, &limits, rng)?.choices {
            opening.choose(choice).map_err(Error::failed)?;
        }
    }
    let mut cells = opening.position().moves()[before..].to_vec();
    if opening.task().is_none() && opening.colour_of(seat) == Player::Second {
        cells.push(engine.think(opening.position(), &limits, rng)?.best);
    }
    Ok(cells)
}
