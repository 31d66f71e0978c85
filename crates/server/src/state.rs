//! What all requests share.

use std::sync::{Arc, Mutex};

use inarow_base::Cancel;
use inarow_game::Rules;
use inarow_page::Menu;
use tokio::sync::Semaphore;

use crate::{guard, rooms, run, stats};

pub struct State {
    pub game: Rules,
    pub menu: Menu,
    pub run: Option<Arc<run::RunFolder>>,
    /// Ends the server, and its searches.
    pub cancel: Cancel,
    pub guard: Arc<guard::Guard>,
    pub rooms: Mutex<rooms::Rooms>,
    pub stats: stats::Stats,
    /// Work that is running, and that is running or waiting.
    pub running: Arc<Semaphore>,
    pub admitted: Arc<Semaphore>,
    pub sockets: Arc<Semaphore>,
}
