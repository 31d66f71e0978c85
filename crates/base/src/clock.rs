use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use crate::system;

type Reading = dyn Fn() -> Duration + Send + Sync + RefUnwindSafe;

/// Tells the time since some fixed moment. The default is the system's.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Reading>>);

impl Clock {
    /// A clock of your own, such as one that a test drives. It must never run backwards.
    pub fn new(now: impl Fn() -> Duration + Send + Sync + RefUnwindSafe + 'static) -> Clock {
        Clock(Some(Arc::new(now)))
    }

    pub fn now(&self) -> Duration {
        self.0.as_ref().map_or_else(system::uptime, |now| now())
    }

    /// The time that has passed after an `earlier` reading.
    pub fn since(&self, earlier: Duration) -> Duration {
        self.now().saturating_sub(earlier)
    }

    /// A clock that runs with this one, and shows `reading` now.
    pub fn set_to(&self, reading: Duration) -> Clock {
        let source = self.clone();
        let set_at = self.now();
        Clock::new(move || reading + source.since(set_at))
    }

    pub fn seconds(&self) -> f64 {
        self.now().as_secs_f64()
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Clock(own)" } else { "Clock(system)" })
    }
}
