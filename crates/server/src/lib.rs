//! The play and analysis server. `inarow-page` has the answers about games.

mod api;
mod connections;
mod guard;
mod lock;
mod options;
mod refusal;
mod rooms;
mod run;
mod socket;
mod state;
mod stats;

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use inarow_base::{Error, Result};
use inarow_game::Rules;
use inarow_page::{Menu, NetFiles};
use tokio::sync::Semaphore;

use lock::locked;
use state::State;

pub use options::Options;

const HEADER_TIME: Duration = Duration::from_secs(30);
const WAITING_SEARCHES: usize = 16;
/// Besides two for each room.
const SPARE_SOCKETS: usize = 100;

pub struct Server {
    listener: TcpListener,
    state: Arc<State>,
}

impl Server {
    /// Checks the engines and the run, and takes the port.
    pub fn bind(options: Options) -> Result<Server> {
        let open_run = |folder| run::RunFolder::open(folder, &options.registry);
        let run = options.run.as_deref().map(open_run).transpose()?.map(Arc::new);
        let checkpoints = run.clone().map(|run| run as Arc<dyn NetFiles>);
        let game = options.game.or(run.as_ref().map(|run| run.game));
        let state = State {
            game: game.unwrap_or(Rules::CONNECT4),
            guard: Arc::new(guard::Guard::new(&options)),
            rooms: Mutex::new(rooms::Rooms::new(options.most_rooms, options.idle_time)),
            stats: stats::Stats::new(options.stats),
            running: Arc::new(Semaphore::new(options.searches)),
            admitted: Arc::new(Semaphore::new(options.searches + WAITING_SEARCHES)),
            sockets: Arc::new(Semaphore::new(2 * options.most_rooms + SPARE_SOCKETS)),
            menu: Menu::new(options.registry, &options.engines, game, checkpoints)?,
            run,
            cancel: options.cancel,
        };
        let listener =
            TcpListener::bind((options.host.as_str(), options.port)).map_err(|cause| {
                Error::failed(format!(
                    "cannot listen on {} at port {} ({cause}); choose another --port or --host",
                    options.host, options.port
                ))
            })?;
        Ok(Server { listener, state: Arc::new(state) })
    }

    pub fn url(&self) -> Result<String> {
        Ok(format!("http://{}/", self.listener.local_addr().map_err(Error::failed)?))
    }

    /// Serves until it is cancelled. Sockets share one thread, and searches get their own.
    pub fn run(self) -> Result<()> {
        let Server { listener, state } = self;
        let app = api::routes(state.clone());
        let housekeeping = async {
            while !state.cancel.is_cancelled() {
                tokio::time::sleep(Duration::from_millis(200)).await;
                locked(&state.rooms).expire();
                state.guard.forget_quiet_addresses();
            }
        };
        let serving = async {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?;
            tokio::select! {
                () = connections::serve(listener, app, HEADER_TIME, connections::most()) => {}
                () = housekeeping => {}
            }
            Ok(())
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.and_then(|runtime| runtime.block_on(serving)).map_err(Error::failed)
    }
}
