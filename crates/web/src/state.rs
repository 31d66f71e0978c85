//! What all requests share.

use std::sync::{Arc, Mutex};

use inarow_game::Rules;
use tokio::sync::Semaphore;

use crate::{guard, menu, rooms, stats};

pub struct State {
    pub game: Rules,
    pub menu: menu::Menu,
    pub guard: Arc<guard::Guard>,
    pub rooms: Mutex<rooms::Rooms>,
    pub stats: stats::Stats,
    /// Work that is running, and that is running or waiting.
    pub running: Arc<Semaphore>,
    pub admitted: Arc<Semaphore>,
    pub sockets: Arc<Semaphore>,
}
