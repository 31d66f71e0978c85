//! A kind of engine, such as `net` or `table`.

use std::sync::Arc;
use std::time::Duration;

use inarow_base::Result;
use inarow_base::spec::Spec;
use inarow_game::Rules;

use crate::blueprint::Blueprint;

/// An option's key, default and meaning.
#[derive(Debug, Clone, Copy)]
pub struct OptionInfo(pub &'static str, pub &'static str, pub &'static str);

type Prepare = dyn Fn(&Spec, Rules) -> Result<Blueprint> + Send + Sync;

/// A kind of engine: its name, its options, and how to make one.
#[derive(Clone)]
pub struct Kind {
    name: &'static str,
    about: &'static str,
    options: Vec<OptionInfo>,
    revision: &'static str,
    prepare: Arc<Prepare>,
}

impl Kind {
    /// `prepare` gets a spec whose keys are all among `options`. It should refuse a game that the
    /// engine cannot play.
    pub fn new(
        name: &'static str,
        about: &'static str,
        options: &[OptionInfo],
        prepare: impl Fn(&Spec, Rules) -> Result<Blueprint> + Send + Sync + 'static,
    ) -> Kind {
        Kind { name, about, options: options.to_vec(), revision: "", prepare: Arc::new(prepare) }
    }

    /// Names the code that plays. Change it whenever the same options come to give other moves:
    /// tournaments and datasets then keep the new games apart from the old.
    pub fn with_revision(self, revision: &'static str) -> Kind {
        Kind { revision, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn about(&self) -> &'static str {
        self.about
    }

    pub fn options(&self) -> &[OptionInfo] {
        &self.options
    }

    pub(crate) fn prepare(&self, spec: &Spec, rules: Rules) -> Result<Blueprint> {
        let mut blueprint = (self.prepare)(spec, rules)?;
        blueprint.revision = self.revision;
        Ok(blueprint)
    }
}

pub(crate) const MS: OptionInfo = OptionInfo("ms", "no limit", "milliseconds a move");

pub(crate) fn move_time(spec: &Spec) -> Result<Option<Duration>> {
    Ok(spec.number(MS.0, 1..=86_400_000)?.map(Duration::from_millis))
}
