use inarow_base::{Cancel, Clock};
use inarow_engines::Registry;

/// What a run takes from its surroundings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Host {
    /// The engines that `rating.ladder` may name.
    pub registry: Registry,
    /// For the budget of minutes, and for every time that is reported.
    pub clock: Clock,
    /// Cancels every run that is opened with it. Each also has a handle of its own.
    pub cancel: Cancel,
    /// The machine's, and not the threads in use, so that `--threads` changes no result.
    pub cores: usize,
    /// For a run that starts here, and will train on another machine.
    #[doc(hidden)]
    pub expects_gpu: bool,
}

impl Default for Host {
    fn default() -> Host {
        Host {
            registry: Registry::standard(),
            clock: Clock::default(),
            cancel: Cancel::new(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            expects_gpu: false,
        }
    }
}
