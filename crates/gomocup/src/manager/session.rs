//! The manager's side of the conversation with one running program.

use std::sync::Arc;
use std::time::{Duration, Instant};

use inarow_engines::{EngineError, Forfeit, Limits};
use inarow_game::{Cell, Position};
use inarow_text::excerpt;

use super::options::Options;
use super::process::{Process, forfeit};
use crate::wire::{self, point_text};

const DEFAULT_MOVE_TIME: Duration = Duration::from_secs(1);
/// With a limit on nodes or depth alone, a move that takes this long, and this much more for each
/// node, counts as a hang.
const HANG: Duration = Duration::from_secs(20);
const HANG_MICROS_PER_NODE: u64 = 20;
/// Some programs complain and then answer all the same, so a complaint is final only after this.
const AFTER_COMPLAINT: Duration = Duration::from_secs(3);
const UNLIMITED_MS: u128 = i32::MAX as u128;

pub(super) struct Session {
    options: Arc<Options>,
    process: Process,
    /// The stones that the program knows of.
    known: Vec<Cell>,
    answers_about: bool,
    /// Whether it drops commands that arrive just after its move.
    needs_sync: bool,
    just_moved: bool,
}

/// The limits as they are sent, and when the program is late.
struct Allowance {
    info: Vec<String>,
    time: Duration,
    is_clock: bool,
}

fn allowance(options: &Options, limits: &Limits) -> Allowance {
    let nodes = options.nodes.or(limits.nodes);
    let depth = options.depth.or(limits.depth);
    let a_move = options.move_time.into_iter().chain(limits.move_time).min();
    let a_move = a_move.map(|time| time.min(limits.longest_time.unwrap_or(time)));
    let is_clock = a_move.is_some() || limits.game_time.is_some();
    let otherwise = match (nodes, depth) {
        (None, None) => DEFAULT_MOVE_TIME,
        _ => {
            HANG + Duration::from_micros(
                HANG_MICROS_PER_NODE.saturating_mul(nodes.unwrap_or(2_000_000)),
            )
        }
    };
    // Never zero, which Rapfi takes for "no limit" and the protocol for "at once".
    let turn = a_move
        .or(limits.game_time)
        .unwrap_or(otherwise.min(limits.longest_time.unwrap_or(otherwise)));
    let mut info = vec![
        format!("timeout_turn {}", turn.as_millis().clamp(1, UNLIMITED_MS)),
        format!("timeout_match {}", limits.game_time.map_or(0, |time| time.as_millis())),
    ];
    info.extend(nodes.map(|nodes| format!("max_node {nodes}")));
    info.extend(depth.map(|depth| format!("max_depth {depth}")));
    Allowance { info, time: limits.time_left.map_or(turn, |left| left.min(turn)), is_clock }
}

impl Session {
    pub fn launch(options: Arc<Options>) -> Result<Session, EngineError> {
        let process = Process::launch(&options)?;
        let needs_sync = options.sync.unwrap_or(false);
        let mut session = Session {
            options,
            process,
            known: Vec::new(),
            answers_about: false,
            needs_sync,
            just_moved: false,
        };
        // Some programs never answer ABOUT, so nothing waits for that.
        session.process.send(&["ABOUT".to_owned(), session.start_command()])?;
        match session.await_ok(session.options.startup)? {
            true => Ok(session),
            false => Err(forfeit(
                Forfeit::Timeout,
                format!("no answer to START within {} ms", session.options.startup.as_millis()),
            )),
        }
    }

    fn start_command(&self) -> String {
        match (self.options.rules.width(), self.options.rules.height()) {
            (width, height) if width == height => format!("START {width}"),
            (width, height) => format!("RECTSTART {width},{height}"),
        }
    }

    /// Starts the next game. A START that meets silence is sent once more, as it may have been dropped.
    pub fn restart(&mut self) -> Result<(), EngineError> {
        self.sync()?;
        self.known.clear();
        for (is_second_try, wait) in
            [(false, Duration::from_millis(500)), (true, self.options.startup)]
        {
            self.process.send(&[self.start_command()])?;
            if self.await_ok(wait)? {
                self.needs_sync |=
                    is_second_try && self.answers_about && self.options.sync.is_none();
                return Ok(());
            }
        }
        Err(forfeit(Forfeit::Timeout, "no answer to START"))
    }

    /// Reads until `accept` takes a line. Everything else is chatter, except that silence after a
    /// complaint is a refusal. `patient` waits out the whole time even then.
    fn await_line<T>(
        &mut self,
        time: Duration,
        patient: bool,
        accept: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, EngineError> {
        let mut deadline = Instant::now() + time;
        let mut complaint = None;
        while let Some(line) = self.process.receive(deadline)? {
            if let Some(answer) = accept(&line) {
                return Ok(Some(answer));
            } else if ["ERROR", "UNKNOWN"].contains(&wire::split(&line).0.as_str()) {
                deadline =
                    if patient { deadline } else { deadline.min(Instant::now() + AFTER_COMPLAINT) };
                complaint = Some(line);
            } else if is_about(&line) {
                self.answers_about = true;
                self.needs_sync |=
                    self.options.sync.is_none() && line.to_lowercase().contains("rapfi");
            }
        }
        complaint.map_or(Ok(None), |line| Err(forfeit(Forfeit::Refusal, excerpt(&line, 200))))
    }

    fn await_ok(&mut self, time: Duration) -> Result<bool, EngineError> {
        Ok(self
            .await_line(time, false, |line| (wire::split(line).0 == "OK").then_some(()))?
            .is_some())
    }

    /// Rapfi ignores commands until a moment after it has printed its move. ABOUT is safe to
    /// repeat, and an answer to it shows that the moment has passed.
    fn sync(&mut self) -> Result<(), EngineError> {
        if !(std::mem::take(&mut self.just_moved) && self.needs_sync && self.answers_about) {
            return Ok(());
        }
        // Answers to earlier repeats came before the move, so any answer now is a fresh one.
        for doubling in 0..12 {
            self.process.send(&["ABOUT".to_owned()])?;
            if self
                .await_line(Duration::from_millis(1 << doubling), true, |line| {
                    is_about(line).then_some(())
                })?
                .is_some()
            {
                return Ok(());
            }
        }
        Err(forfeit(Forfeit::Timeout, "no answer to ABOUT after its move"))
    }

    /// Whether `position` is the start of a game, or one move on from the program's own.
    pub fn can_follow(&self, position: &Position) -> bool {
        self.known.is_empty()
            || position.moves().split_last().is_some_and(|(_, before)| before == self.known)
    }

    fn request(&self, position: &Position, limits: &Limits, limit_info: &[String]) -> Vec<String> {
        let rules = self.options.rules;
        let mut lines = Vec::new();
        if self.known.is_empty() {
            let fixed =
                [format!("rule {}", wire::rule_number(rules.win_rule())), "game_type 1".to_owned()];
            lines.extend(
                fixed
                    .iter()
                    .chain(limit_info)
                    .chain(&self.options.info)
                    .map(|info| format!("INFO {info}")),
            );
        }
        if self.known.is_empty() || limits.time_left.is_some() {
            lines.push(format!(
                "INFO time_left {}",
                limits.time_left.map_or(UNLIMITED_MS, |left| left.as_millis())
            ));
        }
        match position.moves() {
            [] => lines.push("BEGIN".to_owned()),
            [.., last] if !self.known.is_empty() => {
                lines.push(format!("TURN {}", point_text(rules, *last)))
            }
            moves => {
                let owner = |ply: usize| 1 + (moves.len() - ply) % 2;
                lines.push("BOARD".to_owned());
                lines.extend(
                    moves
                        .iter()
                        .enumerate()
                        .map(|(ply, &cell)| format!("{},{}", point_text(rules, cell), owner(ply))),
                );
                lines.push("DONE".to_owned());
            }
        }
        lines
    }

    /// Gets a move on an empty cell. `can_follow` must hold.
    pub fn ask(&mut self, position: &Position, limits: &Limits) -> Result<Cell, EngineError> {
        self.sync()?;
        let Allowance { info, time, is_clock } = allowance(&self.options, limits);
        self.process.send(&self.request(position, limits, &info))?;
        let started = Instant::now();
        let allowed = time + self.options.margin;
        let [x, y] = loop {
            let answer =
                self.await_line(allowed.saturating_sub(started.elapsed()), is_clock, |line| {
                    match wire::split(line) {
                        (word, rest) if word == "SUGGEST" => Some((wire::numbers(rest)?, true)),
                        _ => Some((wire::numbers(line)?, false)),
                    }
                })?;
            match answer {
                Some(([x, y], true)) => self.process.send(&[format!("PLAY {x},{y}")])?,
                Some((point, false)) => break point,
                None => {
                    return Err(forfeit(
                        Forfeit::Timeout,
                        format!(
                            "no move within {} ms and a margin of {} ms",
                            time.as_millis(),
                            self.options.margin.as_millis()
                        ),
                    ));
                }
            }
        };
        let illegal = |cause| forfeit(Forfeit::IllegalMove, format!("{x},{y} {cause}"));
        let cell =
            wire::cell_at(self.options.rules, [x, y]).ok_or_else(|| illegal("is off the board"))?;
        if position.stone(cell).is_some() {
            return Err(illegal("is taken"));
        }
        self.known = [position.moves(), &[cell]].concat();
        self.just_moved = true;
        Ok(cell)
    }

    pub fn end(self) {
        self.process.end();
    }
}

fn is_about(line: &str) -> bool {
    line.contains("name=") && !["MESSAGE", "DEBUG"].contains(&wire::split(line).0.as_str())
}
