//! An outside program as an `Engine`.

mod options;
mod pipes;
mod process;
mod session;

use std::sync::Arc;

use inarow_base::Cancel;
use inarow_base::seed::Stream;
use inarow_engines::{Analysis, Blueprint, Engine, EngineError, Kind, Limits};
use inarow_game::Position;

use options::Options;
use session::Session;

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
                .with_fingerprint(fingerprint))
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
        let reused =
            self.session.take().and_then(|mut session| session.restart().ok().map(|()| session));
        reused.map_or_else(|| Session::launch(self.options.clone()), Ok)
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
        let mut session = match self.session.take_if(|session| session.can_follow(position)) {
            Some(session) => session,
            None => self.fresh_game()?,
        };
        let cell = session.ask(position, limits)?;
        self.session = Some(session);
        Ok(Analysis::new(cell))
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
