//! Work for benchmarks. Each function returns a closure that does one batch and says how many
//! positions that was.

use inarow_game::{Rules, Symmetry};
use inarow_net::Model;
use inarow_support::Result;
use tch::Kind;

use crate::batch::{Batch, Pick};
use crate::device::has_fast_bf16;
use crate::input::Form;
use crate::layout::Layout;
use crate::net::{Net, use_one_thread};
use crate::{Device, Learner, Pool};

pub type Work<'a> = Box<dyn FnMut() -> Result<usize> + 'a>;

fn first_picks(pool: &Pool, count: usize) -> Vec<Pick<'_>> {
    (0..count).map(|index| (pool, index % pool.len(), Symmetry::IDENTITY)).collect()
}

/// Inference on one thread with the planes already encoded, at each batch size and precision worth
/// trying, with a label for each.
pub fn inference(model: &Model, rules: Rules, pool: &Pool) -> Vec<(String, Work<'static>)> {
    use_one_thread();
    let layout = Layout::new(model.architecture());
    let kinds = [Some((Kind::Float, "f32")), has_fast_bf16().then_some((Kind::BFloat16, "bf16"))];
    let cases = kinds
        .into_iter()
        .flatten()
        .flat_map(|kind| [1, 8, 16, 32, 64, 128, 256].map(|size| (kind, size)));
    let work = cases.map(|((kind, name), size)| {
        let net = Net::new(&layout, &layout.flatten(model), kind);
let form = Form { net: model.architecture().kind, kind, device: Device::CPU };
let input = Batch::new(rules, &first_picks(pool, size), form).input;
        let run: Work = Box::new(move || {
            drop(tch::no_grad(|| net.forward(&input)));
            Ok(size)
        });
        (format!("{name}, batch {size}"), run)
    });
    work.collect()
}

/// Training steps on one batch that is already in memory.
pub fn steps_on_one_batch(mut learner: Learner, pool: &Pool) -> Work<'static> {
    let picks = first_picks(pool, learner.settings.batch);
    let lanes = learner.lanes(&picks).into_iter();
let mut batches: Vec<_> = lanes.map(|lane| Batch::new(learner.rules, lane, learner.form)).collect();
Box::new(move || Ok(learner.step_on_lanes(batches.iter_mut().collect(), 0.99, |batch| batch)?.samples() as usize))
}
