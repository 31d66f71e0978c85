//! A run's folder: what keeps the loop's work, rates it and reports on it.

use inarow_base::settings::Unused;
use inarow_base::{Clock, Result};
use inarow_data::store::Folder;
use inarow_zero::replay::Window;
use inarow_zero::train::{Saved, Trainer};
use inarow_zero::{Checkpoint, Checkpoints, Learned};

use super::models;
use super::output::{Due, Output};
use super::pruning::Pruner;
use super::rater::Rater;
use crate::events::{Reporter, Stage, Summary};
use crate::history::{Generation, History};
use crate::ladder::Standings;
use crate::report::Metrics;

pub(crate) struct RunFolder {
    claim: Folder<Saved<History>>,
    /// The trainer's part of this is as of the newest checkpoint.
    pub saved: Saved<History>,
    /// It shows the seconds of all sittings together.
    pub clock: Clock,
    pub summary: Option<Summary>,
    pub(super) rater: Rater,
    checkpoints: Checkpoints,
    /// Such as `A net of 4 line blocks of 32 channels`.
    net: String,
    unused: Vec<Unused>,
    pruner: Pruner,
    output_due: Due,
}

pub(super) fn window_after(history: &History) -> Window {
    let positions = history.generations().skip(1).map(|generation| generation.played.positions);
    Window::new(&history.record.config.replay, positions)
}

impl RunFolder {
    /// `trainer` has the state that is `saved`.
    pub(super) fn open(
        claim: Folder<Saved<History>>,
        saved: Saved<History>,
        trainer: &dyn Trainer,
        rater: Rater,
        clock: Clock,
        unused: Vec<Unused>,
    ) -> Result<RunFolder> {
        let mut folder = RunFolder {
            claim,
            saved,
            clock,
            summary: None,
            checkpoints: rater.checkpoints.clone(),
            rater,
            net: trainer.describe(),
            unused,
            pruner: Pruner::default(),
            output_due: Due::default(),
        };
        if folder.history().is_empty() {
            folder.commit(trainer, 0, Generation::default())?;
        } else {
            models::mend_newest(&folder.checkpoints, trainer, &mut folder.saved.progress)?;
            // The budget may be new. The clock is left out, as looking at a run costs it nothing.
            folder.claim.save(&folder.saved)?;
        }
        Ok(folder)
    }

    pub fn history(&self) -> &History {
        &self.saved.progress
    }

    pub fn save(&mut self) -> Result<()> {
        self.saved.progress.seconds = self.clock.seconds();
        self.claim.save(&self.saved)
    }

    pub fn add_generation(&mut self, trainer: &dyn Trainer, learned: Learned) -> Result<()> {
        let net_before = std::mem::replace(&mut self.net, trainer.describe());
        let generation = Generation {
            played: learned.games,
            losses: learned.trained.losses,
            window: learned.window,
            rate_factor: learned.trained.rate_factor,
            multiply_adds: learned.trained.multiply_adds,
            grown_net: (self.net != net_before).then(|| self.net.clone()),
            selfplay_seconds: learned.selfplay_seconds,
            train_seconds: learned.trained.seconds,
            ..Generation::default()
        };
        self.commit(trainer, self.history().latest() + 1, generation)
    }

    /// The checkpoint is written first. It counts once the state is saved.
    fn commit(
        &mut self,
        trainer: &dyn Trainer,
        number: u64,
        mut generation: Generation,
    ) -> Result<()> {
        let history = self.history();
        let games = history.total_games() + generation.played.games;
        let notes = models::notes(&history.record, number, games)?;
        models::write_teacher(&self.checkpoints, trainer, &notes)?;
        let hash = self.checkpoints.publish(number, &trainer.checkpoint(&notes)?)?;
        let state = trainer.save()?;
        generation.hash = Some(hash);
        generation.seconds = self.clock.seconds();
        self.saved.progress.push(generation, self.claim.path())?;
        self.saved.trainer = state;
        self.save()
    }

    pub fn rate_and_report(&mut self, reporter: &Reporter) -> Result<()> {
        let history = &mut self.saved.progress;
        let newest = self.checkpoints.load(history.latest())?;
        if !history.newest().is_rated {
            let schedule = history.schedule();
            let by_work =
                schedule.share_of_work(&history.record.config.selfplay, &history.played());
            reporter
                .working(by_work.max(schedule.share_of_time(self.clock.seconds())), Stage::Rating);
            self.rater.rate(&newest, history, &self.clock)?;
        }
        let standings = self.rater.ladder.standings(&history.played())?;
        models::keep_the_best(&self.checkpoints, history, &standings)?;
        models::publish_model(&self.checkpoints, history)?;
        if self.output_due.is_now(history, self.clock.seconds()) {
            self.write_output(&newest, &standings)?;
        }
        self.save()?;

        let history = &self.saved.progress;
        let oldest_in_window = window_after(history).oldest();
        self.pruner.prune(
            &history.record.config,
            &self.checkpoints,
            newest.generation,
            oldest_in_window,
        )?;
        reporter.rated(self.summary.insert(summarise(history, &standings, &self.checkpoints)));
        Ok(())
    }

    /// For a sitting that ends early, so that the files tell of all finished work.
    pub fn report_so_far(&mut self) -> Result<()> {
        models::publish_model(&self.checkpoints, self.history())?;
        let standings = self.rater.ladder.standings(&self.saved.progress.played())?;
        self.write_output(&self.checkpoints.load(self.history().latest())?, &standings)
    }

    fn write_output(&mut self, newest: &Checkpoint, standings: &Standings) -> Result<()> {
        let started = self.clock.seconds();
        let output = Output {
            config: &self.history().record.config,
            unused: &self.unused,
            history: self.history(),
            ladder: &self.rater.ladder,
            standings,
            newest,
            net: &self.net,
        };
        output.write(self.claim.path())?;
        self.output_due = Due::after_writing(started, self.clock.seconds());
        Ok(())
    }
}

fn summarise(history: &History, standings: &Standings, checkpoints: &Checkpoints) -> Summary {
    let generation = history.latest();
    let newest = history.newest();
    let row = newest.metrics(generation);
    let figures = Metrics::FIGURES.iter().filter(|_| generation > 0);
    Summary {
        checkpoint: checkpoints.path(generation),
        metrics: figures.filter_map(|figure| Some((figure.name, figure.of(&row)?))).collect(),
        generation,
        seconds: newest.seconds,
        games: history.total_games(),
        losses: (generation > 0).then_some(newest.losses),
        rating: standings.of(generation).cloned(),
        policy_error: newest.policy_error,
        regression: history.best.and_then(|best| standings.regression_from(best)),
    }
}
