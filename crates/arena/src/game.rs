//! One refereed game.

use std::time::{Duration, Instant};

use inarow_base::seed::Stream;
use inarow_base::{Cancel, Result};
use inarow_engines::{Engine, EngineError, Forfeit, Limits};
use inarow_game::{Outcome, Player, Position};
use inarow_settings::within;
use inarow_text::excerpt;
use serde::{Deserialize, Serialize};

const MOVE_LIMIT: &str = "move-limit";

/// What every engine of a match is allowed. Zero means no limit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Controls {
    /// Simulations and nodes a move, for engines that do not set their own.
    pub sims: u32,
    pub nodes: u64,
    pub move_ms: u64,
    pub game_ms: u64,
    /// A game is drawn once it has this many stones.
    pub max_moves: usize,
}

impl Controls {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        within("sims", self.sims, 0..=1_000_000_000)?;
        within("move_ms", self.move_ms, 0..=86_400_000)?;
        within("game_ms", self.game_ms, 0..=864_000_000)
    }

    fn limits(&self, used: Duration, cancel: &Cancel) -> Limits {
        let clock = |ms: u64| (ms > 0).then(|| Duration::from_millis(ms));
        let mut limits = Limits::cancelled_by(cancel);
        limits.simulations = (self.sims > 0).then_some(self.sims);
        limits.nodes = (self.nodes > 0).then_some(self.nodes);
        limits.move_time = clock(self.move_ms);
        limits.game_time = clock(self.game_ms);
        limits.time_left = limits.game_time.map(|time| time.saturating_sub(used));
        limits
    }
}

/// A finished game. Arrays hold the first player's entry, then the second's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Game {
    pub names: [String; 2],
    #[serde(rename = "result")]
    pub outcome: Outcome,
    pub reason: String,
    /// What went wrong, after a forfeit.
    pub detail: String,
    /// From the empty board, as they are typed.
    pub moves: String,
    pub opening: String,
    /// Stones in the opening, and at the end.
    pub start: usize,
    pub length: usize,
    pub microseconds: [u64; 2],
}

impl Game {
    /// Who lost off the board, if anyone did.
    pub fn forfeiter(&self) -> Option<Player> {
        match self.outcome {
            Outcome::Win(winner) if Forfeit::ALL.iter().any(|kind| kind.name() == self.reason) => {
                Some(!winner)
            }
            _ => None,
        }
    }

    /// The moves that `player` chose.
    pub fn moves_by(&self, player: Player) -> usize {
        (self.start..self.length).filter(|&ply| Player::at_ply(ply) == player).count()
    }
}

/// Asks for one move and plays it.
fn take_turn(
    engine: &mut dyn Engine,
    position: &mut Position,
    limits: &Limits,
    used: &mut Duration,
    rng: &mut Stream,
) -> Result<(), EngineError> {
    let started = Instant::now();
    let answer = engine.think(position, limits, rng);
    let uncharged = answer.as_ref().map_or(Duration::ZERO, |analysis| analysis.uncharged);
    let took = started.elapsed().saturating_sub(uncharged);
    let before = *used;
    *used += took;
    let cell = answer?.best;
    let margin = Duration::from_millis(engine.time_margin_ms());
    let over_a_move = limits.move_time.is_some_and(|time| took > time + margin);
    if over_a_move || limits.game_time.is_some_and(|time| *used > time + margin) {
        let detail = format!(
            "took {} ms, after {} ms on earlier moves",
            took.as_millis(),
            before.as_millis()
        );
        return Err(EngineError::Forfeit { kind: Forfeit::Timeout, detail });
    }
    position.play(cell).map_err(|cause| EngineError::Forfeit {
        kind: Forfeit::IllegalMove,
        detail: format!("move {} is illegal: {cause}", position.ply() + 1),
    })
}

pub(crate) fn play(
    mut engines: [&mut dyn Engine; 2],
    names: [String; 2],
    mut position: Position,
    controls: &Controls,
    cancel: &Cancel,
    rng: &mut Stream,
) -> Result<Game> {
    let start = position.ply();
    let opening = position.notation();
    let mut used = [Duration::ZERO; 2];
    let mut fault = Player::BOTH
        .into_iter()
        .find_map(|side| Some((side, engines[side.index()].new_game().err()?)));
    while fault.is_none()
        && !position.is_over()
        && (controls.max_moves == 0 || position.ply() < controls.max_moves)
    {
        cancel.check()?;
        let side = position.mover();
        let used = &mut used[side.index()];
        let limits = controls.limits(*used, cancel);
        let turn = take_turn(engines[side.index()], &mut position, &limits, used, rng);
        fault = turn.err().map(|error| (side, error));
    }
    // An engine that our own interruption cut short has not lost.
    cancel.check()?;
    let (outcome, reason, detail) = match (fault, position.ending()) {
        (Some((side, EngineError::Forfeit { kind, detail })), _) => {
            (Outcome::Win(!side), kind.name(), excerpt(&detail, 300))
        }
        (Some((_, fatal)), _) => return Err(fatal.into()),
        (None, Some(ending)) => (ending.outcome(), ending.name(), String::new()),
        (None, None) => (Outcome::Draw, MOVE_LIMIT, String::new()),
    };
    Ok(Game {
        names,
        outcome,
        reason: reason.to_owned(),
        detail,
        moves: position.notation(),
        opening,
        start,
        length: position.ply(),
        microseconds: used.map(|time| time.as_micros() as u64),
    })
}
