//! The loop.

use std::ops::ControlFlow;

use inarow_base::{Cancel, Result};

use crate::checkpoints::Checkpoints;
use crate::generation::{NewGames, SelfPlayStage, read_back};
use crate::method::Method;
use crate::overlap::Feed;
use crate::pacer::Pacer;
use crate::replay::{Played, Sampler, Window};
use crate::steps::{self, Trained};
use crate::train::Trainer;

pub struct Loop {
    pub method: Method,
    pub trainer: Box<dyn Trainer>,
    pub checkpoints: Checkpoints,
    pub window: Window,
    /// The games of every generation that has been trained on, from generation 0, which has none.
    pub played: Vec<Played>,
    pub cancel: Cancel,
}

impl Loop {
    /// Generation after generation, until the pacer allows no more games or the keeper says stop.
    pub fn run(&mut self, pacer: &dyn Pacer, keeper: &mut dyn Keeper) -> Result<()> {
        let stage = SelfPlayStage::new(&self.method, &self.checkpoints, &self.played, pacer);
        std::thread::scope(|scope| {
            let mut self_play = Feed::start(scope, stage, &self.cancel)?;
            while let Some(games) = self_play.next_generation()? {
                let learned = self.learn_from(games, pacer)?;
                keeper.save_checkpoint(self.trainer.as_ref(), learned)?;
                self_play.announce_checkpoint();
                if keeper.review()?.is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Slides the replay window over one more generation, and trains on the window.
    pub fn learn_from(&mut self, new: NewGames, pacer: &dyn Pacer) -> Result<Learned> {
        let Loop { method, trainer, checkpoints, window, played, cancel } = self;
        let games = new.games.played;
        played.push(games);
        window.push(new.games);
        let from_disk = |generation| read_back(method, checkpoints, &played[..=generation], cancel);
        let positions = Sampler::new(window.buffers(from_disk)?, method.train.settled)?;
        let trained = steps::train(trainer.as_mut(), &positions, method, played, pacer, cancel)?;
        Ok(Learned { games, selfplay_seconds: new.seconds, window: positions.positions(), trained })
    }
}

/// What one generation did.
pub struct Learned {
    pub games: Played,
    pub selfplay_seconds: f64,
    /// The positions in the replay window.
    pub window: u64,
    pub trained: Trained,
}

/// Keeps what the loop makes, so that it can go on after a kill, and reports on it.
pub trait Keeper {
    /// Publishes the trainer's net as the next of the loop's checkpoints.
    fn save_checkpoint(&mut self, trainer: &dyn Trainer, learned: Learned) -> Result<()>;

    /// Looks at that checkpoint, while self-play may already go on.
    fn review(&mut self) -> Result<ControlFlow<()>>;
}
