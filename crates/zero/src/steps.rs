//! Training: the steps that one generation's games have earned.

use inarow_base::{Cancel, Result, seed};
use inarow_data::parallel;

use crate::compute;
use crate::method::Method;
use crate::pacer::Pacer;
use crate::replay::{Batch, Played, Sampler};
use crate::train::{Losses, Trainer, batch_threads};

pub struct Trained {
    pub losses: Losses,
    /// At the last step.
    pub rate_factor: f64,
    /// 0 where the net's cost is not known.
    pub multiply_adds: f64,
    pub seconds: f64,
}

/// `played` has every generation from 0 up to the new one.
pub(crate) fn train(
    trainer: &mut dyn Trainer,
    window: &Sampler,
    method: &Method,
    played: &[Played],
    pacer: &dyn Pacer,
    cancel: &Cancel,
) -> Result<Trained> {
    let started = pacer.seconds();
    let generation = played.len() - 1;
    let new = played[generation];
    let games = Played::total(played).games;
    let batch = method.batch_after(games);
    let steps = method.steps_for(new.positions, batch);
    let work_before = pacer.share_of_work(&played[..generation]);
    let work_after = pacer.share_of_work(played);

    if pacer.progress(work_before) < method.grow.until {
        trainer.grow(method.net_after(games))?;
    }

    let form = trainer.form();
    // Each step has a random stream of its own, so any thread may draw its batch at any time.
    let draw_batch = |step: u64| {
        let rng = &mut seed::stream("run step", &[method.seed, generation as u64, step]);
        Batch::parts(method.game, &window.draw(method.game, batch, rng), form)
    };
    let mut rate_factor = 0.0;
    parallel::ahead(0..steps, batch_threads(), draw_batch, |batches| -> Result<()> {
        for (step, parts) in batches.enumerate() {
            cancel.check()?;
            let work = work_before + (work_after - work_before) * step as f64 / steps as f64;
            let progress = pacer.progress(work);
            rate_factor = method.rate_factor(progress, games);
            trainer.step(&parts, rate_factor)?;
            if pacer.note_trained(new.games as f64 / steps as f64, progress).is_break() {
                break;
            }
        }
        Ok(())
    })?;
    let losses = trainer.take_losses()?;
    let of_samples = |cost| compute::of_training(cost, method, window, losses.samples());
    let multiply_adds = trainer.cost().map_or(0.0, of_samples);
    Ok(Trained { losses, rate_factor, multiply_adds, seconds: pacer.seconds() - started })
}
