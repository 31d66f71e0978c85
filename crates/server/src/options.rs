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
    /// Whether a visitor's address is the last of `X-Forwarded-For`.
    pub is_behind_a_proxy: bool,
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

impl Options {
    pub const REQUESTS_PER_SECOND: u32 = 100;
    pub const MOST_ROOMS: u32 = 400;
    pub const IDLE_MINUTES: f64 = 30.0;

    /// For this machine alone, on any free port.
    pub fn new(registry: Registry, cancel: &Cancel) -> Options {
        Options {
            registry,
            host: "127.0.0.1".to_owned(),
            port: 0,
            allowed_hosts: Vec::new(),
            is_behind_a_proxy: false,
            game: None,
            engines: Vec::new(),
            run: None,
            stats: "played".into(),
            searches: std::thread::available_parallelism().map_or(1, usize::from),
            requests_per_second: Options::REQUESTS_PER_SECOND,
            most_rooms: Options::MOST_ROOMS as usize,
            idle_time: Duration::from_secs_f64(60.0 * Options::IDLE_MINUTES),
            cancel: cancel.clone(),
        }
    }
}
