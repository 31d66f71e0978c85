use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use inarow_base::seed;
use inarow_game::Rules;
use inarow_net::Cost;
use rand::Rng;
use tch::{Tensor, nn};

use crate::device::Device;
use crate::loss::Targets;
use crate::threads::use_one_thread;

/// A policy/value net of your own.
pub trait Net: Send + 'static {
    /// From float planes `[batch, 32, height, width]` to a policy logit for each cell; then either
    /// the logits of a win, a draw and a loss, or one value from -1 to 1; and then any further heads.
    fn forward(&self, planes: &Tensor, is_training: bool) -> Vec<Tensor>;

    /// The number to minimise, as a mean over the batch.
    fn loss(&self, outputs: &[Tensor], targets: &Targets) -> Tensor;

    /// Of one position. By default every convolution is taken to run once on each cell, and every
    /// other matrix once. Give the number if your net does otherwise, as attention or a stride does.
    fn multiply_adds(&self) -> Option<u64> {
        None
    }
}

pub(super) type Build = dyn Fn(&nn::Path, Rules) -> Box<dyn Net> + Send + Sync;

/// libtorch draws first weights and dropout masks from one generator for the whole process. So
/// whoever may draw takes it in turn, and seeds it.
pub(super) fn with_generator<T>(numbers: &[u64], draw: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    tch::manual_seed(seed::stream("libtorch", numbers).random_range(0..i64::MAX));
    draw()
}

/// A net, and its variables by name.
pub(super) struct Built {
    pub net: Box<dyn Net>,
    pub variables: BTreeMap<String, Tensor>,
    pub seed: u64,
    pub cost: Cost,
}

#[derive(Clone)]
pub(super) struct Builder {
    pub build: Arc<Build>,
    pub rules: Rules,
    pub seed: u64,
}

impl Builder {
    pub fn build(&self, device: Device) -> Built {
        use_one_thread();
        let store = nn::VarStore::new(device.0);
        let net = with_generator(&[self.seed], || (self.build)(&store.root(), self.rules));
        let variables: BTreeMap<_, _> = store.variables().into_iter().collect();
        let of_variable = |variable: &Tensor| match variable.dim() {
            0 | 1 => 0,
            2 => variable.numel() as u64,
            _ => (variable.numel() * self.rules.cell_count()) as u64,
        };
        let by_shapes = || variables.values().map(of_variable).sum();
        let cost = Cost::fixed(net.multiply_adds().unwrap_or_else(by_shapes));
        Built { net, variables, seed: self.seed, cost }
    }
}
