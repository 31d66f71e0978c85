//! A stretch of the loop, from when it starts until the clock or the budget ends it.

use std::ops::ControlFlow;

use inarow_base::Result;
use inarow_zero::train::Trainer;
use inarow_zero::{Keeper, Learned, Loop};

use super::folder::RunFolder;
use super::pace::Pace;
use crate::events::Reporter;

struct Sitting<'a> {
    folder: &'a mut RunFolder,
    pace: &'a Pace<'a>,
    reporter: &'a Reporter<'a>,
}

impl Keeper for Sitting<'_> {
    fn save_checkpoint(&mut self, trainer: &dyn Trainer, learned: Learned) -> Result<()> {
        if self.pace.is_out_of_time() {
            self.folder.saved.progress.note_that_time_ran_out();
        }
        self.folder.add_generation(trainer, learned)
    }

    fn review(&mut self) -> Result<ControlFlow<()>> {
        self.folder.rate_and_report(self.reporter)?;
        let history = self.folder.history();
        self.pace.learn_from(history, self.folder.rater.games());
        Ok(if history.is_finished() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}

pub(crate) fn pace_of<'a>(folder: &RunFolder, reporter: &'a Reporter) -> Pace<'a> {
    Pace::new(folder.history(), folder.rater.games(), &folder.clock, reporter)
}

/// It ends with the budget, or once training has caught up with a generation that the clock cut short.
pub(super) fn sit(learning: &mut Loop, folder: &mut RunFolder, reporter: &Reporter) -> Result<()> {
    let pace = &pace_of(folder, reporter);
    learning.run(pace, &mut Sitting { folder, pace, reporter })?;
    let history = &mut folder.saved.progress;
    if !history.is_finished() && pace.is_out_of_time() {
        history.note_that_time_ran_out();
        // Its checkpoint has turned out to be the last.
        history.newest_mut().is_rated = false;
        folder.rate_and_report(reporter)?;
    }
    Ok(())
}
