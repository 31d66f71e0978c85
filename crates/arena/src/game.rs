//! One refereed game.

use std::time::{Duration, Instant};

use inarow_base::seed::Stream;
use inarow_base::settings::within;
use inarow_base::text::excerpt;
use inarow_base::{Cancel, Result};
use inarow_engines::{Blueprint, Engine, EngineError, Forfeit, Limits};
use inarow_game::{Choice, Opening, Outcome, Player, Seat};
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
    /// Added to a side's `game_ms` after each of its turns.
    pub increment_ms: u64,
    /// A game is drawn once it has this many stones.
    pub max_moves: usize,
}

impl Controls {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        within("sims", self.sims, 0..=1_000_000_000)?;
        within("move_ms", self.move_ms, 0..=86_400_000)?;
        within("increment_ms", self.increment_ms, 0..=86_400_000)?;
        within("game_ms", self.game_ms, 0..=864_000_000)
    }

    /// Says what would do nothing.
    #[doc(hidden)]
    pub fn check_together(&self) -> Result<(), String> {
        match self.increment_ms > 0 && self.game_ms == 0 {
            true => Err("increment_ms would do nothing: it needs game_ms".to_owned()),
            false => Ok(()),
        }
    }

    pub(crate) fn has_clock(&self) -> bool {
        self.move_ms > 0 || self.game_ms > 0
    }

    /// How many of the current rayon pool's threads may play these `engines`, if a clock times any.
    pub(crate) fn threads_for(&self, engines: &[&Blueprint]) -> Result<Option<usize>> {
        Blueprint::games_on_the_clock(engines, self.has_clock(), rayon::current_num_threads())
    }

    fn limits(&self, spent: &Spent, cancel: &Cancel) -> Limits {
        let clock = |ms: u64| (ms > 0).then(|| Duration::from_millis(ms));
        let mut limits = Limits::cancelled_by(cancel);
        limits.simulations = (self.sims > 0).then_some(self.sims);
        limits.nodes = (self.nodes > 0).then_some(self.nodes);
        limits.move_time = clock(self.move_ms);
        limits.game_time = clock(self.game_ms);
        limits.increment = Duration::from_millis(self.increment_ms);
        limits.time_left = spent.time_granted(&limits).map(|time| time.saturating_sub(spent.time));
        limits
    }
}

/// One side's use of its clock.
#[derive(Default, Clone, Copy)]
struct Spent {
    time: Duration,
    turns: u32,
}

impl Spent {
    /// The game's time, with the increments of the turns so far.
    fn time_granted(&self, limits: &Limits) -> Option<Duration> {
        limits.game_time.map(|time| time + limits.increment * self.turns)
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
    /// Its moves, or under an opening rule the choices.
    pub opening: String,
    /// Under an opening rule, the name of who began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opener: Option<String>,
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

    /// The colour that whoever began ended with.
    pub fn colour_of_opener(&self) -> Player {
        Player::BOTH[usize::from(self.opener.as_ref() == Some(&self.names[1]))]
    }

    /// The moves that `player` chose.
    pub fn moves_by(&self, player: Player) -> usize {
        (self.start..self.length).filter(|&ply| Player::at_ply(ply) == player).count()
    }
}

/// Asks for one move, or for what an opening rule wants next. Also returns the time not to be charged.
fn ask(
    engine: &mut dyn Engine,
    game: &Opening,
    limits: &Limits,
    rng: &mut Stream,
) -> Result<(Vec<Choice>, Duration), EngineError> {
    if game.task().is_some() {
        let decision = engine.decide(game, limits, rng)?;
        return Ok((decision.choices, decision.uncharged));
    }
    let analysis = engine.think(game.position(), limits, rng)?;
    Ok((vec![Choice::Stone(analysis.best)], analysis.uncharged))
}

fn take_turn(
    engine: &mut dyn Engine,
    game: &mut Opening,
    limits: &Limits,
    spent: &mut Spent,
    rng: &mut Stream,
) -> Result<(), EngineError> {
    let started = Instant::now();
    let answer = ask(engine, game, limits, rng);
    let uncharged = answer.as_ref().map_or(Duration::ZERO, |answer| answer.1);
    let took = started.elapsed().saturating_sub(uncharged);
    let before = *spent;
    spent.time += took;
    spent.turns += 1;
    let (choices, _) = answer?;
    let margin = Duration::from_millis(engine.time_margin_ms());
    let over_a_move = limits.move_time.is_some_and(|time| took > time + margin);
    if over_a_move || before.time_granted(limits).is_some_and(|time| spent.time > time + margin) {
        let detail = format!(
            "took {} ms, after {} ms on earlier moves",
            took.as_millis(),
            before.time.as_millis()
        );
        return Err(EngineError::Forfeit { kind: Forfeit::Timeout, detail });
    }
    make(&choices, game)
        .map_err(|detail| EngineError::Forfeit { kind: Forfeit::IllegalMove, detail })
}

fn make(choices: &[Choice], game: &mut Opening) -> Result<(), String> {
    let seat = game.seat_to_act();
    if choices.is_empty() {
        return Err(format!("it chose nothing, and was to {}", game.request()));
    }
    for &choice in choices {
        let what = match game.task() {
            _ if game.seat_to_act() != seat => {
                return Err("it chose for its opponent too".to_owned());
            }
            Some(_) => format!("choice {}", game.history().len() + 1),
            None => format!("move {}", game.position().ply() + 1),
        };
        game.choose(choice).map_err(|cause| format!("{what} is illegal: {cause}"))?;
    }
    Ok(())
}

/// `engines` and `names` are the opener's and the responder's, and so are the clocks.
pub(crate) fn play(
    mut engines: [&mut dyn Engine; 2],
    names: [String; 2],
    mut game: Opening,
    controls: &Controls,
    cancel: &Cancel,
    rng: &mut Stream,
) -> Result<Game> {
    let mut start = game.position().ply();
    let given = game.position().notation();
    let mut spent = [Spent::default(); 2];
    let mut fault = Seat::BOTH
        .into_iter()
        .find_map(|seat| Some((seat, engines[seat.index()].new_game().err()?)));
    while fault.is_none()
        && !game.position().is_over()
        && (controls.max_moves == 0 || game.position().ply() < controls.max_moves)
    {
        cancel.check()?;
        let seat = game.seat_to_act();
        let is_negotiating = game.task().is_some();
        let spent = &mut spent[seat.index()];
        let limits = controls.limits(spent, cancel);
        let turn = take_turn(engines[seat.index()], &mut game, &limits, spent, rng);
        fault = turn.err().map(|error| (seat, error));
        if is_negotiating {
            start = game.position().ply();
        }
    }
    // An engine that our own interruption cut short has not lost.
    cancel.check()?;
    let position = game.position();
    let (outcome, reason, detail) = match (fault, position.ending()) {
        (Some((seat, EngineError::Forfeit { kind, detail })), _) => {
            (Outcome::Win(game.colour_of(!seat)), kind.name(), excerpt(&detail, 300))
        }
        (Some((_, fatal)), _) => return Err(fatal.into()),
        (None, Some(ending)) => (ending.outcome(), ending.name(), String::new()),
        (None, None) => (Outcome::Draw, MOVE_LIMIT, String::new()),
    };
    let seats = Player::BOTH.map(|colour| game.seat_of(colour).index());
    Ok(Game {
        names: seats.map(|seat| names[seat].clone()),
        outcome,
        reason: reason.to_owned(),
        detail,
        moves: position.notation(),
        opening: if game.rule().is_some() { game.words() } else { given },
        opener: game.rule().map(|_| names[Seat::Opener.index()].clone()),
        start,
        length: position.ply(),
        microseconds: seats.map(|seat| spent[seat].time.as_micros() as u64),
    })
}
