//! An outside program as an `Engine`.

mod habits;
mod options;
mod pipes;
mod process;
mod request;
mod session;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use inarow_base::Cancel;
use inarow_base::seed::Stream;
use inarow_engines::{Analysis, Blueprint, Engine, EngineError, Kind, Limits};
use inarow_game::Position;

use options::Options;
use session::{Answer, Session};

/// The `gomocup` engine, for `Registry::with`. `cancel` ends any wait for a program, even between moves.
pub fn kind(cancel: Cancel) -> Kind {
    Kind::new(
        "gomocup",
        "an outside program that speaks the Gomocup protocol",
        options::LISTED,
        move |spec, rules| {
            let options = Arc::new(Options::read(spec, rules, cancel.clone())?);
            let fingerprint = options.fingerprint()?;
            Ok(Blueprint::new(move || Outside { options: options.clone(), session: None })
                .with_fingerprint(fingerprint)
                .needing_a_core())
        },
    )
}

/// A session that fails is dropped, which kills its program; the next game starts another.
struct Outside {
    options: Arc<Options>,
    session: Option<Session>,
}

impl Outside {
    fn fresh_game(&mut self) -> Result<Session, EngineError> {
        if let Some(mut session) = self.session.take() {
            // Whatever is wrong with the old process, the new game is not to blame.
            if session.restart().unwrap_or(false) {
                return Ok(session);
            }
            session.end();
        }
        Session::launch(self.options.clone())
    }
}

impl Engine for Outside {
    fn new_game(&mut self) -> Result<(), EngineError> {
        self.session = Some(self.fresh_game()?);
        Ok(())
    }

    fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let started = Instant::now();
        // A new process has made no move yet, so it misses nothing, and this repeats only once.
        loop {
            let mut session = match self.session.take_if(|session| session.can_follow(position)) {
                Some(session) => session,
                None => self.fresh_game()?,
            };
            if let Answer::Move { cell, took } = session.ask(position, limits)? {
                self.session = Some(session);
                let mut analysis = Analysis::new(cell);
                analysis.uncharged = started.elapsed().saturating_sub(took);
                return Ok(analysis);
            }
            if !self.options.habits.needs_long_pause.swap(true, Relaxed) {
                log::warn!(
                    "{} missed a request just after its move, so it is started again, and gets a longer pause",
                    self.options.label
                );
            }
        }
    }

    fn holds_a_process(&self) -> bool {
        self.session.is_some()
    }

    fn time_margin_ms(&self) -> u64 {
        self.options.margin.as_millis() as u64
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        self.session.take().into_iter().for_each(Session::end);
    }
}
