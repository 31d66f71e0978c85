use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

type Condition = dyn Fn() -> bool + Send + Sync + RefUnwindSafe;

/// A request to stop, which long work looks at often. Clones share it, across threads too.
#[derive(Clone, Default)]
pub struct Cancel {
    requested: Arc<AtomicBool>,
    condition: Option<Arc<Condition>>,
}

impl Cancel {
    pub fn new() -> Cancel {
        Cancel::default()
    }

    /// The work ends soon after, with [`Error::Interrupted`].
    pub fn cancel(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        let condition_holds = || self.condition.as_ref().is_some_and(|holds| holds());
        self.requested.load(Ordering::Relaxed) || condition_holds()
    }

    /// [`Error::Interrupted`] once it is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// A handle for a part of the work. It is cancelled with this one, and not the other way round.
    pub fn child(&self) -> Cancel {
        self.or_when(|| false)
    }

    /// A child that is also cancelled while `condition` holds, as past a deadline.
    pub fn or_when(
        &self,
        condition: impl Fn() -> bool + Send + Sync + RefUnwindSafe + 'static,
    ) -> Cancel {
        let parent = self.clone();
        let either = move || parent.is_cancelled() || condition();
        Cancel { requested: Arc::default(), condition: Some(Arc::new(either)) }
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelling_reaches_clones_and_children_but_no_parent() {
        let parent = Cancel::new();
        let [first, second] = [parent.child(), parent.child()];
        first.clone().cancel();
        assert!(first.is_cancelled() && !second.is_cancelled() && !parent.is_cancelled());
        parent.cancel();
        assert!(matches!(second.check(), Err(Error::Interrupted)));
    }
}
