//! The manager's side of the conversation with one running program.
//!
//! Many programs print their move a moment before they listen again, and drop what comes between.
//! ABOUT is safe to repeat, so it is sent until it is answered, and only then the next command.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use inarow_base::text::excerpt;
use inarow_engines::{EngineError, Forfeit, Limits};
use inarow_game::{Cell, Position};

use super::options::Options;
use super::process::{Process, forfeit};
use super::request::{self, Allowance, Question, allowance};
use crate::wire;

/// Some programs complain and then answer all the same, so a complaint is final only after this.
const AFTER_COMPLAINT: Duration = Duration::from_secs(3);
const TIME_FOR_ABOUT: Duration = Duration::from_millis(500);
const TIME_FOR_RESTART: Duration = Duration::from_secs(2);
/// The waits for an answer to ABOUT start at 1 ms and double this often, to 4 s in all.
const ABOUT_TRIES: u32 = 12;
/// After the move of a program that does not answer ABOUT, and of one that has missed a request.
const SHORT_PAUSE: Duration = Duration::from_millis(20);
const LONG_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Session {
    options: Arc<Options>,
    process: Process,
    /// The position after the program's last ordinary move.
    known: Option<Position>,
    /// What it says to ABOUT, even if that is UNKNOWN.
    about: Option<String>,
    moved_at: Option<Instant>,
}

fn is_complaint(line: &str) -> bool {
    ["ERROR", "UNKNOWN"].contains(&wire::split(line).0.as_str())
}

fn is_remark(line: &str) -> bool {
    ["MESSAGE", "DEBUG"].contains(&wire::split(line).0.as_str())
}

fn is_ok(line: &str) -> bool {
    wire::split(line).0 == "OK"
}

/// A point, and whether it is only suggested.
fn point_in(line: &str) -> Option<([i64; 2], bool)> {
    match wire::split(line) {
        (word, rest) if word == "SUGGEST" => Some((wire::numbers(rest)?, true)),
        _ => Some((wire::numbers(line)?, false)),
    }
}

/// The answer to SWAP2BOARD: up to three points, or none for SWAP.
fn swap2_answer_in(line: &str) -> Option<Vec<[i64; 2]>> {
    if line.eq_ignore_ascii_case("SWAP") {
        return Some(Vec::new());
    }
    line.replace(", ", ",").split_whitespace().map(wire::numbers).collect()
}

impl Session {
    pub fn launch(options: Arc<Options>) -> Result<Session, EngineError> {
        let startup = options.startup;
        let start = match (options.rules.width(), options.rules.height()) {
            (width, height) if width == height => format!("START {width}"),
            (width, height) => format!("RECTSTART {width},{height}"),
        };
        let process = Process::launch(&options)?;
        let mut session = Session { options, process, known: None, about: None, moved_at: None };
        session.process.send(&[start])?;
        if session.await_line(startup, false, |line| is_ok(line).then_some(()))?.is_none() {
            let detail = format!("no answer to START within {} ms", startup.as_millis());
            return Err(forfeit(Forfeit::Timeout, detail));
        }
        session.learn_its_about()?;
        Ok(session)
    }

    fn learn_its_about(&mut self) -> Result<(), EngineError> {
        self.process.send(&["ABOUT".to_owned()])?;
        let deadline = Instant::now() + TIME_FOR_ABOUT;
        while let Some(line) = self.process.receive(deadline)? {
            if is_remark(&line) {
                continue;
            }
            // Old programs answer with free text, which may also be the end of a banner.
            let is_certain = line.contains("name=") || is_complaint(&line);
            self.about = Some(line);
            if is_certain {
                break;
            }
        }
        Ok(())
    }

    fn is_about(&mut self, line: &str) -> bool {
        // A program that was still loading answers late.
        let is_late_refusal = self.moved_at.is_none() && wire::split(line).0 == "UNKNOWN";
        if self.about.is_none() && !is_remark(line) && (line.contains("name=") || is_late_refusal) {
            self.about = Some(line.to_owned());
        }
        self.about.as_deref() == Some(line)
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
        let mut complaint = None::<String>;
        while let Some(line) = self.process.receive(deadline)? {
            if let Some(answer) = accept(&line) {
                complaint.iter().for_each(|line| self.show_complaint(line));
                return Ok(Some(answer));
            } else if !self.is_about(&line) && is_complaint(&line) {
                if !patient {
                    deadline = deadline.min(Instant::now() + AFTER_COMPLAINT);
                }
                complaint = Some(line);
            }
        }
        complaint.map_or(Ok(None), |line| Err(forfeit(Forfeit::Refusal, excerpt(&line, 200))))
    }

    fn show_complaint(&self, line: &str) {
        if self.options.habits.is_worth_showing(line) {
            log::warn!("{} said {:?}, and played on", self.options.label, excerpt(line, 200));
        }
    }

    /// Sends ABOUT, and says whether the answer came within `time`, and before any move.
    fn answers_about(&mut self, time: Duration) -> Result<bool, EngineError> {
        self.process.send(&["ABOUT".to_owned()])?;
        let deadline = Instant::now() + time;
        while let Some(line) = self.process.receive(deadline)? {
            if self.is_about(&line) {
                return Ok(true);
            } else if point_in(&line).is_some() {
                break;
            } else if is_complaint(&line) {
                self.show_complaint(&line);
            }
        }
        Ok(false)
    }

    fn wait_until_it_listens(&mut self) -> Result<(), EngineError> {
        let Some(moved_at) = self.moved_at.filter(|_| self.options.sync) else { return Ok(()) };
        if self.options.habits.needs_long_pause.load(Relaxed) {
            std::thread::sleep(LONG_PAUSE.saturating_sub(moved_at.elapsed()));
        }
        if self.about.is_none() {
            return self.answers_about(SHORT_PAUSE.saturating_sub(moved_at.elapsed())).map(drop);
        }
        // Answers to earlier repeats came before the move, so any answer now is a fresh one.
        for doubling in 0..ABOUT_TRIES {
            if self.answers_about(Duration::from_millis(1 << doubling))? {
                return Ok(());
            }
        }
        self.about = None;
        Ok(())
    }

    /// Clears the board for the next game. False if that takes a new process.
    pub fn restart(&mut self) -> Result<bool, EngineError> {
        if self.moved_at.is_none() {
            return Ok(true);
        } else if self.options.habits.lacks_restart.load(Relaxed) {
            return Ok(false);
        }
        self.wait_until_it_listens()?;
        self.process.send(&["RESTART".to_owned()])?;
        let deadline = Instant::now() + TIME_FOR_RESTART;
        while let Some(line) = self.process.receive(deadline)? {
            if is_ok(&line) {
                self.known = None;
                self.moved_at = None;
                return Ok(true);
            } else if is_complaint(&line) {
                break;
            }
        }
        self.options.habits.lacks_restart.store(true, Relaxed);
        Ok(false)
    }

    /// Whether `position` is the start of a game, or one move on from the program's own.
    pub fn can_follow(&self, position: &Position) -> bool {
        let is_one_move_on =
            |known| position.moves_since(known).is_some_and(|later| later.len() == 1);
        self.known.as_ref().is_none_or(is_one_move_on)
    }

    fn await_points(
        &mut self,
        question: Question,
        allowance: &Allowance,
    ) -> Result<Option<Vec<[i64; 2]>>, EngineError> {
        let time = allowance.time + self.options.margin;
        if question != Question::Move {
            return self.await_line(time, allowance.is_clock, swap2_answer_in);
        }
        let deadline = Instant::now() + time;
        loop {
            let time = deadline.saturating_duration_since(Instant::now());
            match self.await_line(time, allowance.is_clock, point_in)? {
                Some(([x, y], true)) => self.process.send(&[format!("PLAY {x},{y}")])?,
                other => return Ok(other.map(|(point, _)| vec![point])),
            }
        }
    }

    /// After silence: a program that is thinking or hangs does not answer ABOUT. Of one that never
    /// does, nothing can be told.
    fn may_be_idle(&mut self) -> Result<bool, EngineError> {
        Ok(self.about.is_none() || self.answers_about(TIME_FOR_ABOUT)?)
    }

    /// Asks for empty cells, of which none stand for SWAP, and times the answer. `can_follow` must hold.
    /// `None` if the request came soon after the program's last move, and seems not to have been heard.
    pub fn ask(
        &mut self,
        question: Question,
        position: &Position,
        limits: &Limits,
    ) -> Result<Option<(Vec<Cell>, Duration)>, EngineError> {
        self.wait_until_it_listens()?;
        let is_soon =
            self.options.sync && self.moved_at.is_some_and(|at| at.elapsed() < LONG_PAUSE);
        let request = match (question, &self.known) {
            (Question::Move, Some(_)) => request::next(position, limits),
            _ => request::whole(question, &self.options, position, limits),
        };
        let allowance = allowance(&self.options, limits);
        let asked_at = Instant::now();
        self.process.send(&request)?;
        let Some(points) = self.await_points(question, &allowance)? else {
            if is_soon && self.may_be_idle()? {
                return Ok(None);
            }
            let [time, margin] = [allowance.time, self.options.margin].map(|time| time.as_millis());
            let detail = format!("no move within {time} ms and a margin of {margin} ms");
            return Err(forfeit(Forfeit::Timeout, detail));
        };
        let took = asked_at.elapsed();
        let empty_cell = |[x, y]: [i64; 2]| {
            let illegal = |cause| forfeit(Forfeit::IllegalMove, format!("{x},{y} {cause}"));
            let cell = wire::cell_at(self.options.rules, [x, y])
                .ok_or_else(|| illegal("is off the board"))?;
            if position.stone(cell).is_some() { Err(illegal("is taken")) } else { Ok(cell) }
        };
        let cells = points.into_iter().map(empty_cell).collect::<Result<Vec<_>, _>>()?;
        if question == Question::Move {
            self.known.insert(position.clone()).play_unchecked(cells[0]);
        }
        self.moved_at = Some(Instant::now());
        Ok(Some((cells, took)))
    }

    pub fn end(self) {
        self.process.end();
    }
}
