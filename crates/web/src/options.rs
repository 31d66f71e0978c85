use std::path::PathBuf;
use std::time::Duration;

use inarow_base::Cancel;
use inarow_engines::Registry;
use inarow_game::Rules;

pub struct Options {
    pub registry: Registry,
    pub host: String,
    pub port: u16,
    pub allowed_hosts: Vec<String>,
    pub game: Option<Rules>,
    pub engines: Vec<String>,
    pub run: Option<PathBuf>,
    pub stats: PathBuf,
    /// How many may run at once.
    pub searches: usize,
    pub requests_per_second: u32,
    pub most_rooms: usize,
    pub idle_time: Duration,
    /// Ends the server, and its searches.
    pub cancel: Cancel,
}
