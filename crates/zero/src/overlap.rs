//! Self-play beside training.
//!
//! With a lag of 1, generation n + 1 is played by checkpoint n - 1 while checkpoint n trains. The
//! two stages meet only here: games go one way, and word of each new checkpoint goes the other.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;

use inarow_base::{Cancel, Result};

use crate::generation::{NewGames, SelfPlayStage};

/// Where training gets its games.
pub(crate) enum Feed<'a> {
    /// Each generation is played when it is asked for.
    InTurn { stage: Box<SelfPlayStage<'a>>, cancel: Cancel },
    /// Other threads play ahead.
    Ahead { games: Receiver<Result<NewGames>>, checkpoints: Sender<()>, cancel: Cancel },
}

/// The first `lag + 1` generations have their players already. Each later one waits for a new checkpoint.
fn play_ahead(
    mut stage: SelfPlayStage,
    cancel: &Cancel,
    checkpoints: &Receiver<()>,
    games: &Sender<Result<NewGames>>,
) {
    // A channel fails once the other side has ended.
    for ahead in 0.. {
        if ahead > stage.method.selfplay.lag && checkpoints.recv().is_err() {
            return;
        }
        let Some(played) = stage.play_next(cancel).transpose() else { return };
        let has_failed = played.is_err();
        if games.send(played).is_err() || has_failed {
            return;
        }
    }
}

impl<'a> Feed<'a> {
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        stage: SelfPlayStage<'a>,
        cancel: &Cancel,
    ) -> Result<Feed<'a>>
    where
        'a: 'scope,
    {
        let cancel = cancel.child();
        if stage.method.selfplay.lag == 0 {
            return Ok(Feed::InTurn { stage: Box::new(stage), cancel });
        }
        // Self-play holds every thread of its pool, so it gets a pool as large as training's. The
        // system then shares out the cores, and either stage has them all while the other waits.
        let pool = inarow_data::parallel::pool(rayon::current_num_threads())?;
        let (game_sender, games) = mpsc::channel();
        let (checkpoints, news) = mpsc::channel();
        let feed = Feed::Ahead { games, checkpoints, cancel: cancel.clone() };
        scope.spawn(move || pool.install(move || play_ahead(stage, &cancel, &news, &game_sender)));
        Ok(feed)
    }

    /// `None` when the budget allows no more games.
    pub fn next_generation(&mut self) -> Result<Option<NewGames>> {
        match self {
            Feed::InTurn { stage, cancel } => stage.play_next(cancel),
            Feed::Ahead { games, .. } => games.recv().ok().transpose(),
        }
    }

    pub fn announce_checkpoint(&self) {
        if let Feed::Ahead { checkpoints, .. } = self {
            // Self-play may have played its last generation already.
            let _ = checkpoints.send(());
        }
    }
}

impl Drop for Feed<'_> {
    fn drop(&mut self) {
        if let Feed::Ahead { cancel, .. } = self {
            cancel.cancel();
        }
    }
}
