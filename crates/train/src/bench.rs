//! Work for benchmarks. Each function returns a closure that does one batch and says how many
//! positions that was.

use inarow_game::{Position, Symmetry};
use inarow_net::Model;
use inarow_support::Result;
use tch::Kind;

use crate::batch::{Batch, Pick};
use crate::input::{Encoder, Form};
use crate::layout::Layout;
use crate::net::{Net, use_one_thread};
use crate::{Device, Learner, Pool, Precision};

pub type Work<'a> = Box<dyn FnMut() -> Result<usize> + 'a>;

/// Inference on one thread with the planes already encoded, at each batch size and precision worth
/// trying, with a label for each.
pub fn inference(model: &Model, positions: &[Position]) -> Vec<(String, Work<'static>)> {
    use_one_thread();
    let (layout, net) = (Layout::new(model.architecture()), model.architecture().kind);
    let mut kinds = [Precision::F32, Precision::Auto]
        .map(|precision| Device::CPU.kind(net, precision))
        .to_vec();
    kinds.dedup();
    let cases =
        kinds.into_iter().flat_map(|kind| [1, 8, 16, 32, 64, 128, 256].map(|size| (kind, size)));
    let work = cases.map(|(kind, size)| {
        let form = Form { net, kind, device: Device::CPU };
        let encode = |batch: &[Position]| {
            let mut encoder = Encoder::new(batch[0].rules(), form);
            batch.iter().for_each(|position| encoder.push(position));
            (encoder.finish(0), batch.len())
        };
        // A line net's cost depends on the position, so all of them take turns.
        let inputs: Vec<_> = positions.chunks(size).map(encode).collect();
        let (net, mut turn) = (Net::new(&layout, &layout.flatten(model), kind), 0);
        let run: Work = Box::new(move || {
            turn = (turn + 1) % inputs.len();
            drop(tch::no_grad(|| net.forward(&inputs[turn].0)));
            Ok(inputs[turn].1)
        });
        (format!("{}, batch {size}", if kind == Kind::Float { "f32" } else { "bf16" }), run)
    });
    work.collect()
}

/// Training steps on one batch that is already in memory.
pub fn steps_on_one_batch(mut learner: Learner, pool: &Pool) -> Work<'static> {
    let pick = |index| (pool, index % pool.len(), Symmetry::IDENTITY);
    let picks: Vec<Pick> = (0..learner.settings.batch).map(pick).collect();
    let lanes = learner.lanes(&picks).into_iter();
    let mut batches: Vec<_> =
        lanes.map(|lane| Batch::new(learner.rules, lane, learner.form)).collect();
    Box::new(move || {
        Ok(learner.step_on_lanes(batches.iter_mut().collect(), 0.99, |batch| batch)?.samples()
            as usize)
    })
}
