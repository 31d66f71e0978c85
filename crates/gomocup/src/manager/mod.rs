//! An outside program as an `Engine`.

mod habits;
mod options;
mod pipes;
mod process;
mod request;
mod session;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use inarow_base::Cancel;
use inarow_base::seed::Stream;
use inarow_engines::{Analysis, Blueprint, Decision, Engine, EngineError, Forfeit, Kind, Limits};
use inarow_game::{Cell, Choice, Opening, OpeningRule, Player, Position};

use options::Options;
use request::Question;
use session::Session;

/// The `gomocup` engine, for `Registry::with`. `cancel` ends any wait for a program, even between moves.
pub fn kind(cancel: Cancel) -> Kind {
    let about = "an outside program that speaks the Gomocup protocol";
    Kind::new("gomocup", about, options::LISTED, move |spec, rules| {
        let options = Arc::new(Options::read(spec, rules, cancel.clone())?);
        let fingerprint = options.fingerprint()?;
        let Options { margin, startup, sync, .. } = *options;
        let [margin, startup] = [margin, startup].map(|time| time.as_millis());
        let build = move || Outside { options: options.clone(), session: None, promised: None };
        Ok(Blueprint::new(build)
            .with_fingerprint(fingerprint)
            .negotiating_only(&[OpeningRule::Swap2])
            .resolved_as(format!("gomocup:margin={margin},startup={startup},sync={sync}"))
            .watching_a_clock())
    })
}

/// A session that fails is dropped, which kills its program; the next game starts another.
struct Outside {
    options: Arc<Options>,
    session: Option<Session>,
    /// The move with which it took White under Swap2, after the position of this hash.
    promised: Option<(u64, Cell)>,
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

    /// Also returns the time that is not to be charged.
    fn ask(
        &mut self,
        question: Question,
        position: &Position,
        limits: &Limits,
    ) -> Result<(Vec<Cell>, Duration), EngineError> {
        let started = Instant::now();
        // A new process has made no move yet, so it misses nothing, and this repeats only once.
        loop {
            let mut session = match self.session.take_if(|session| session.can_follow(position)) {
                Some(session) => session,
                None => self.fresh_game()?,
            };
            if let Some((cells, took)) = session.ask(question, position, limits)? {
                self.session = Some(session);
                return Ok((cells, started.elapsed().saturating_sub(took)));
            }
            if !self.options.habits.needs_long_pause.swap(true, Relaxed) {
                log::warn!(
                    "{} missed a request just after its move, so it is started again, and gets a longer pause",
                    self.options.label
                );
            }
        }
    }

    /// The protocol lists the stones without owners. Rapfi refuses those, and answers as to an empty board.
    fn ask_swap2(
        &mut self,
        position: &Position,
        limits: &Limits,
    ) -> Result<(Vec<Cell>, Duration), EngineError> {
        let started = Instant::now();
        let with_owners = self.options.habits.needs_owners_in_swap2.load(Relaxed);
        let answer = self.ask(Question::Swap2 { with_owners }, position, limits);
        let is_misread = match &answer {
            Ok((cells, _)) => cells.len() == 3,
            Err(error) => matches!(error, EngineError::Forfeit { kind: Forfeit::Refusal, .. }),
        };
        if with_owners || position.ply() == 0 || !is_misread {
            return answer;
        }
        let wasted = started.elapsed();
        let (cells, uncharged) =
            self.ask(Question::Swap2 { with_owners: true }, position, limits)?;
        if !self.options.habits.needs_owners_in_swap2.swap(true, Relaxed) {
            log::warn!(
                "{} reads SWAP2BOARD only with the stones' owners, so it gets them",
                self.options.label
            );
        }
        Ok((cells, wasted + uncharged))
    }
}

impl Engine for Outside {
    fn new_game(&mut self) -> Result<(), EngineError> {
        self.promised = None;
        self.session = Some(self.fresh_game()?);
        Ok(())
    }

    fn think(
        &mut self,
        position: &Position,
        limits: &Limits,
        _: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        if let Some((_, cell)) =
            self.promised.take().filter(|promised| promised.0 == position.hash())
        {
            return Ok(Analysis::new(cell));
        }
        let (cells, uncharged) = self.ask(Question::Move, position, limits)?;
        let mut analysis = Analysis::new(cells[0]);
        analysis.uncharged = uncharged;
        Ok(analysis)
    }

    fn decide(
        &mut self,
        opening: &Opening,
        limits: &Limits,
        _: &mut Stream,
    ) -> Result<Decision, EngineError> {
        let position = opening.position();
        let (cells, uncharged) = self.ask_swap2(position, limits)?;
        let stones = cells.iter().copied().map(Choice::Stone);
        let mut decision = Decision::new(match (position.ply(), &cells[..]) {
            (0, [_, _, _]) => stones.collect(),
            (3, [_, _]) => std::iter::once(Choice::AddTwo).chain(stones).collect(),
            (3 | 5, []) => vec![Choice::Take(Player::First)],
            (3 | 5, &[cell]) => {
                self.promised = Some((position.hash(), cell));
                vec![Choice::Take(Player::Second)]
            }
            (stones, _) => {
                let detail = format!(
                    "it answered a SWAP2BOARD of {stones} stones with {} moves",
                    cells.len()
                );
                return Err(process::forfeit(Forfeit::IllegalMove, detail));
            }
        });
        decision.uncharged = uncharged;
        Ok(decision)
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
