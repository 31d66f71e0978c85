//! The training stage: the steps that one generation's games have earned.

use inarow_base::{Cancel, Clock, Result, seed};
use inarow_data::parallel;
use inarow_zero::replay::{Batch, Played, Sampler};
use inarow_zero::train::{Losses, Trainer, batch_threads};

use crate::budget::{Schedule, total};
use crate::config::Config;
use crate::events::{Reporter, Stage};
use crate::pace::Pace;

pub(crate) struct TrainingStage<'a> {
    pub config: &'a Config,
    pub schedule: Schedule,
    /// Every generation from 0 up to the new one.
    pub played: &'a [Played],
    pub clock: &'a Clock,
    pub cancel: &'a Cancel,
    pub pace: &'a Pace,
    pub reporter: &'a Reporter<'a>,
}

pub(crate) struct Trained {
    pub losses: Losses,
    /// At the last step.
    pub rate_factor: f64,
    /// Its description, if it grew before these steps.
    pub grown_net: Option<String>,
}

impl TrainingStage<'_> {
    /// From 0 to 1, by the work done or the time spent, whichever is further.
    fn progress(&self, share_of_work: f64) -> f64 {
        share_of_work.max(self.schedule.share_of_time(self.clock.seconds()))
    }

    pub fn train(&self, trainer: &mut dyn Trainer, window: &Sampler) -> Result<Trained> {
        let Config { game, seed, train: settings, replay, .. } = self.config;
        let generation = self.played.len() - 1;
        let new = self.played[generation];
        let games = total(self.played).games;
        let batch = self.config.batch_after(games);
        let steps = (replay.uses * new.positions as f64 / batch as f64).ceil() as u64;
        let share_before = self.schedule.share_of_work(self.config, &self.played[..generation]);
        let share_after = self.schedule.share_of_work(self.config, self.played);

        let first_net = trainer.describe();
        if let Some(net) = self.config.net_after(games, self.progress(share_before)) {
            trainer.grow(net)?;
        }
        let grown_net = Some(trainer.describe()).filter(|net| *net != first_net);

        let form = trainer.form();
        // Each step has a random stream of its own, so any thread may build its batch at any time.
        let build = |step: u64| {
            let rng = &mut seed::stream("run step", &[*seed, generation as u64, step]);
            Batch::parts(*game, &window.draw(*game, batch, rng), form)
        };
        let mut rate_factor = 0.0;
        parallel::ahead(0..steps, batch_threads(), build, |batches| -> Result<()> {
            for (step, parts) in batches.enumerate() {
                self.cancel.check()?;
                if step > 0 && self.pace.seconds_left() <= 0.0 {
                    break;
                }
                let by_work =
                    share_before + (share_after - share_before) * step as f64 / steps as f64;
                let progress = self.progress(by_work);
                rate_factor = settings.rate_factor(progress);
                trainer.step(&parts, rate_factor)?;
                self.pace.note_trained(new.games as f64 / steps as f64);
                self.reporter.working(progress, Stage::Training);
            }
            Ok(())
        })?;
        Ok(Trained { losses: trainer.take_losses()?, rate_factor, grown_net })
    }
}
