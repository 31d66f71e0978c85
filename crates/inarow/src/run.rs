//! The learning loop: self-play, training and rating, generation after generation, in a folder.
//!
//! ```no_run
//! use inarow::run::{Config, Event, Run};
//!
//! let config = Config::load("connect4", &["net.blocks=2".into()])?.with_budget(None, Some(10))?;
//! let mut run = Run::open(&config, "my experiment", "runs/mine".as_ref())?;
//! run.learn(|event| {
//!     if let Event::Rated(summary) = event {
//!         println!("{} games, policy error {:?}", summary.games, summary.policy_error);
//!     }
//! })?;
//! # Ok::<(), inarow::Error>(())
//! ```
//!
//! Any [`Engine`](crate::engines::Engine) can be the teacher in place of our search:
//!
//! ```no_run
//! use inarow::engines::Searcher;
//! use inarow::run::{Config, OwnSearch, Run};
//! use inarow::train::{BuiltIn, Device};
//!
//! let search = OwnSearch::new("plain PUCT", |net| Searcher::new(net, Default::default(), 32));
//! let backend = search.over(BuiltIn(Device::CPU));
//! let config = Config::load("connect4", &[])?;
//! Run::open_with(&config, "my search", "runs/puct".as_ref(), &backend)?.learn(|_| ())?;
//! # Ok::<(), inarow::Error>(())
//! ```

use std::path::{Path, PathBuf};

use inarow_base::{Cancel, Result};
use inarow_engines::Blueprint;
pub use inarow_lab::{Config, Event, Host, Regression, Stage, Summary};
use inarow_torch::{BuiltIn, Device};
use inarow_zero::train::Backend;
pub use inarow_zero::{OwnSearch, SearchNet};

use crate::registry::registry;

/// A claim on a run's folder.
pub struct Run(inarow_lab::Run);

impl Run {
    /// Starts a run of the built-in net in `folder`, or takes up the one that is there. `command`
    /// goes into its models.
    pub fn open(config: &Config, command: &str, folder: &Path) -> Result<Run> {
        Run::open_with(config, command, folder, &BuiltIn(Device::CPU))
    }

    /// The same with another trainer and model source, such as an [`OwnNet`](crate::train::OwnNet).
    pub fn open_with(
        config: &Config,
        command: &str,
        folder: &Path,
        backend: &dyn Backend,
    ) -> Result<Run> {
        let mut host = Host::default();
        host.registry = registry();
        Run::open_on(config, command, folder, backend, &host)
    }

    /// The same with your own engines, clock or count of cores.
    pub fn open_on(
        config: &Config,
        command: &str,
        folder: &Path,
        backend: &dyn Backend,
        host: &Host,
    ) -> Result<Run> {
        inarow_lab::Run::open(config, command, folder, backend, host).map(Run)
    }

    /// Works on the current rayon pool until the budget is spent. With a lag, self-play gets a
    /// second pool of the same size.
    pub fn learn(&mut self, listener: impl Fn(Event) + Sync) -> Result<()> {
        self.0.learn(listener)
    }

    /// Stops this run alone, from any thread. To go on afterwards, open it again.
    pub fn cancel_handle(&self) -> Cancel {
        self.0.cancel_handle()
    }

    /// The settings in force: the recorded ones for a run that goes on.
    pub fn config(&self) -> &Config {
        self.0.config()
    }

    /// The number of the newest checkpoint.
    pub fn generation(&self) -> u64 {
        self.0.generation()
    }

    /// Whether the budget is spent.
    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// What `learn` reported last.
    pub fn summary(&self) -> Option<&Summary> {
        self.0.summary()
    }

    /// The file of the newest checkpoint, or of the best one if the newest is clearly worse.
    pub fn model_path(&self) -> PathBuf {
        self.0.model_path()
    }

    /// The file of the best rated checkpoint, once one has been rated.
    pub fn best_model_path(&self) -> Option<PathBuf> {
        self.0.best_model_path()
    }

    /// That model as an engine, which plays as `net:sims=N` does.
    pub fn engine(&self, simulations: u32) -> Result<Blueprint> {
        self.0.engine(simulations)
    }
}
