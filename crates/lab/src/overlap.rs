//! Self-play beside training.
//!
//! With a lag of 1, generation n + 1 is played by checkpoint n - 1 while checkpoint n trains. The
//! two stages meet only here: games go one way, and word of each new checkpoint goes the other.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;

use inarow_base::{Cancel, Result};

use crate::selfplay::{NewGames, SelfPlayStage};

/// Where training gets its games.
pub(crate) enum Feed<'a> {
    /// Each generation is played when it is asked for.
    InTurn(Box<SelfPlayStage<'a>>),
    /// Other threads play ahead.
    Ahead { games: Receiver<Result<NewGames>>, checkpoints: Sender<u64>, cancel: Cancel },
}

fn play_ahead(
    mut stage: SelfPlayStage,
    mut newest: u64,
    checkpoints: &Receiver<u64>,
    games: &Sender<Result<NewGames>>,
) {
    // A channel fails once the other side has ended.
    loop {
        while newest < stage.next_player() {
            let Ok(generation) = checkpoints.recv() else { return };
            newest = generation;
        }
        let Some(played) = stage.play_next().transpose() else { return };
        let has_failed = played.is_err();
        if games.send(played).is_err() || has_failed {
            return;
        }
    }
}

impl<'a> Feed<'a> {
    /// `newest` is the newest checkpoint.
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        mut stage: SelfPlayStage<'a>,
        newest: u64,
    ) -> Result<Feed<'a>>
    where
        'a: 'scope,
    {
        if stage.config.selfplay.lag == 0 {
            return Ok(Feed::InTurn(Box::new(stage)));
        }
        // Self-play holds every thread of its pool, so it gets a pool as large as training's. The
        // system then shares out the cores, and either stage has them all while the other waits.
        let pool = inarow_data::parallel::pool(rayon::current_num_threads())?;
        let (game_sender, games) = mpsc::channel();
        let (checkpoints, checkpoint_receiver) = mpsc::channel();
        let cancel = stage.cancel.child();
        stage.cancel = cancel.clone();
        scope.spawn(move || {
            pool.install(move || play_ahead(stage, newest, &checkpoint_receiver, &game_sender));
        });
        Ok(Feed::Ahead { games, checkpoints, cancel })
    }

    /// `None` when the budget allows no more games.
    pub fn next_generation(&mut self) -> Result<Option<NewGames>> {
        match self {
            Feed::InTurn(stage) => stage.play_next(),
            Feed::Ahead { games, .. } => games.recv().ok().transpose(),
        }
    }

    pub fn announce_checkpoint(&self, generation: u64) {
        if let Feed::Ahead { checkpoints, .. } = self {
            // Self-play may have played its last generation already.
            let _ = checkpoints.send(generation);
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
