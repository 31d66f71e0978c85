use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use inarow_base::settings::within;
use inarow_base::{Error, Result};
use inarow_server::{Options, Server};

use crate::console;
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    /// The port; 0 takes any free one
    #[arg(long, value_name = "P", default_value_t = 8080)]
    port: u16,
    /// The address to listen on; 0.0.0.0 lets other devices in
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// A host name by which browsers may reach the server, besides addresses and localhost
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Takes each visitor's address from the X-Forwarded-For header that your proxy sets
    #[arg(long)]
    behind_proxy: bool,
    /// The game that the page opens with [default: the run's, or connect4]
    #[arg(long)]
    game: Option<String>,
    /// An engine to offer besides the built-in ones, such as net:model=FILE,name=mine
    #[arg(long)]
    engine: Vec<String>,
    /// A run's folder, to follow its curves and play its checkpoints
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    /// The folder for finished games, with a CSV file for each kind of game
    #[arg(long, value_name = "DIR", default_value = "played")]
    stats: PathBuf,
    /// Requests a second from one address, with bursts of five times that
    #[arg(long, value_name = "N", default_value_t = Options::REQUESTS_PER_SECOND, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// The most rooms at once
    #[arg(long, value_name = "N", default_value_t = Options::MOST_ROOMS, value_parser = clap::value_parser!(u32).range(0..=10_000))]
    rooms: u32,
    /// A room closes after this long without a move
    #[arg(long, value_name = "M", default_value_t = Options::IDLE_MINUTES)]
    idle_minutes: f64,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        within("--idle-minutes", self.idle_minutes, 0.001..=10_000.0).map_err(Error::Usage)?;
        let server = Server::bind(Options {
            registry: ctrl_c::registry(),
            host: self.host,
            port: self.port,
            allowed_hosts: self.allow_host,
            is_behind_a_proxy: self.behind_proxy,
            game: self.game.as_deref().map(str::parse).transpose()?,
            engines: self.engine,
            run: self.run,
            stats: self.stats,
            searches: rayon::current_num_threads(),
            requests_per_second: self.rate,
            most_rooms: self.rooms as usize,
            cancel: CANCEL.clone(),
            idle_time: Duration::from_secs_f64(60.0 * self.idle_minutes),
        })?;
        console::print(&format!("Serving {}\n", server.url()?))?;
        console::note("Ctrl-C stops it.");
        server.run()
    }
}
