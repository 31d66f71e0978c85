//! A run's model files: its checkpoints, the copies `model` and `best`, and any `teacher`.

use inarow_base::settings::to_toml;
use inarow_base::{Result, fingerprint};
use inarow_data::store::files;
use inarow_zero::Checkpoints;
use inarow_zero::train::{Notes, Trainer};

use crate::config::Config;
use crate::history::History;
use crate::ladder::Standings;
use crate::record::RunRecord;

/// They hold nothing that differs between machines or sittings.
pub(super) fn notes(record: &RunRecord, generation: u64, games: u64) -> Result<Notes> {
    let (init, init_teacher) = (record.init_hash.clone(), record.teacher_hash.clone());
    let mut config = Config { init, init_teacher, ..record.config.lasting() };
    config.selfplay.openings = record.openings_hash.clone();
    Ok(Notes::from([
        ("command".to_owned(), record.command.clone()),
        ("config".to_owned(), to_toml(&config)?),
        ("generation".to_owned(), generation.to_string()),
        ("games".to_owned(), games.to_string()),
        ("program".to_owned(), record.programs.join(", ")),
    ]))
}

pub(super) fn write_teacher(
    checkpoints: &Checkpoints,
    trainer: &dyn Trainer,
    notes: &Notes,
) -> Result<()> {
    let publish = |bytes| files::publish(&checkpoints.path_named("teacher"), bytes);
    trainer.teacher(notes)?.map_or(Ok(()), publish)
}

/// Writes the teacher again from the restored `trainer`, and the newest checkpoint too if it is
/// missing or damaged.
pub(super) fn mend_newest(
    checkpoints: &Checkpoints,
    trainer: &dyn Trainer,
    history: &mut History,
) -> Result<()> {
    let newest = history.latest();
    let notes = notes(&history.record, newest, history.total_games())?;
    write_teacher(checkpoints, trainer, &notes)?;
    // Without a hash, only its copy can vouch for it.
    let is_sound = |bytes: &Vec<u8>| {
        let copy = || checkpoints.read_copy(&checkpoints.path_named("model"), newest);
        history.newest().hash.is_some() || copy().is_ok_and(|copy| copy == *bytes)
    };
    let hash = match checkpoints.bytes(newest).ok().filter(is_sound) {
        Some(bytes) => fingerprint(&bytes),
        None => checkpoints.publish(newest, &trainer.checkpoint(&notes)?)?,
    };
    history.newest_mut().hash = Some(hash);
    Ok(())
}

/// The best checkpoint may live on in its copy alone.
fn best_copy(checkpoints: &Checkpoints, history: &History) -> Option<Vec<u8>> {
    checkpoints.read_copy(&checkpoints.path_named("best"), history.best?).ok()
}

/// The content of `model`.
pub(super) fn model_bytes(checkpoints: &Checkpoints, history: &History) -> Result<Vec<u8>> {
    let best = history.has_regressed.then(|| best_copy(checkpoints, history)).flatten();
    best.map_or_else(|| checkpoints.bytes(history.model()), Ok)
}

pub(super) fn publish_model(checkpoints: &Checkpoints, history: &History) -> Result<()> {
    files::publish(&checkpoints.path_named("model"), model_bytes(checkpoints, history)?)
}

/// Decides which checkpoint is the best, and whether the newest is clearly worse.
pub(super) fn keep_the_best(
    checkpoints: &Checkpoints,
    history: &mut History,
    standings: &Standings,
) -> Result<()> {
    let copied = history.best.filter(|_| best_copy(checkpoints, history).is_some());
    let is_at_hand = |generation| Some(generation) == copied || checkpoints.has(generation);
    history.best = standings.best(is_at_hand).or(copied);
    if let Some(best) = history.best.filter(|&best| Some(best) != copied) {
        files::publish(&checkpoints.path_named("best"), checkpoints.bytes(best)?)?;
    }
    history.has_regressed = history.best.and_then(|best| standings.regression_from(best)).is_some();
    Ok(())
}
