use std::sync::Arc;

use inarow_base::Result;
use inarow_base::settings::Unused;
use inarow_game::Rules;
use inarow_net::{Architecture, Model};

use crate::own_search::OwnSearch;
use crate::replay::OwnTargets;
use crate::train::models::ModelSource;
use crate::train::settings::Settings;
use crate::train::trainer::Trainer;

/// A run's settings, as far as they concern its net. For a run that goes on, they are the recorded ones.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Start<'a> {
    pub rules: Rules,
    /// For the first weights.
    pub seed: u64,
    /// The `net` section, which a net of your own may ignore.
    pub net: Architecture,
    /// The `train` section.
    pub settings: &'a Settings,
    /// The model that `init` names.
    pub init: Option<&'a Model>,
    /// The one that `init_teacher` names.
    pub teacher: Option<&'a Model>,
    /// If the net is to have a teacher once there is a larger one: the teacher's share in its targets.
    pub teacher_share: Option<f64>,
}

impl<'a> Start<'a> {
    #[doc(hidden)]
    pub fn new(rules: Rules, seed: u64, net: Architecture, settings: &'a Settings) -> Start<'a> {
        Start { rules, seed, net, settings, init: None, teacher: None, teacher_share: None }
    }
}

/// Makes a trainer and the model source that goes with it.
pub trait Backend {
    fn trainer(&self, start: &Start) -> Result<Box<dyn Trainer>>;

    fn models(&self, start: &Start) -> Result<Arc<dyn ModelSource>>;

    /// The settings that it would not honour, by their keys in a run, such as `train.value_weight`
    /// or all of `net`. A run that names one is refused.
    fn unused_settings(&self, _start: &Start) -> Vec<Unused> {
        Vec::new()
    }

    /// A GPU leaves the cores free while it trains, so a new run then overlaps its stages. It also
    /// gets the sizes that suit a GPU.
    fn trains_on_gpu(&self) -> bool {
        false
    }

    /// A new run's `selfplay.batch`, unless the user sets it.
    fn selfplay_batch(&self) -> usize {
        0
    }

    /// What plays the self-play games in place of our search. [`OwnSearch::over`] gives a backend one.
    fn own_search(&self) -> Option<OwnSearch> {
        None
    }

    #[doc(hidden)]
    fn own_targets(&self) -> Option<Arc<dyn OwnTargets>> {
        None
    }
}
