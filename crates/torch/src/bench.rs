//! Work for benchmarks. Each function returns a closure that does one batch and says how many
//! positions that was.

use inarow_base::Result;
use inarow_game::Position;
use inarow_net::Model;
use inarow_zero::replay::{Encoder, Pick, ReplayBuffer};
use inarow_zero::train::{Precision, Settings, Trainer};
use tch::Kind;

use crate::device::Device;
use crate::layout::Layout;
use crate::learner::Learner;
use crate::stepwise::{StepwiseNet, encoding_for};
use crate::tensors::Input;
use crate::threads::use_one_thread;
use crate::weights;

const BATCH_SIZES: [usize; 7] = [1, 8, 16, 32, 64, 128, 256];

pub type Work<'a> = Box<dyn FnMut() -> Result<usize> + 'a>;

fn inference_in(model: &Model, positions: &[Position], kind: Kind, size: usize) -> Work<'static> {
    let encode = |batch: &[Position]| {
        let mut encoder = Encoder::new(batch[0].rules(), encoding_for(model.architecture().kind));
        batch.iter().for_each(|position| encoder.push(position));
        (Input::new(&encoder.finish(), 0, kind, Device::CPU), batch.len())
    };
    // A line net's cost depends on the position, so all of them take turns.
    let inputs: Vec<_> = positions.chunks(size).map(encode).collect();
    let layout = Layout::new(model.architecture(), false);
    let net = StepwiseNet::new(&layout, &weights::of_model(&layout, model), kind);
    let mut turn = 0;
    Box::new(move || {
        turn = (turn + 1) % inputs.len();
        let (input, positions) = &inputs[turn];
        drop(tch::no_grad(|| net.forward(input)));
        Ok(*positions)
    })
}

/// Inference on one thread with the planes already encoded, at each batch size and precision worth
/// trying, with a label for each.
pub fn inference(model: &Model, positions: &[Position]) -> Vec<(String, Work<'static>)> {
    use_one_thread();
    let mut kinds = vec![Kind::Float, Device::CPU.kind(model.architecture().kind, Precision::Auto)];
    kinds.dedup();
    let mut cases = Vec::new();
    for kind in kinds {
        let precision = if kind == Kind::Float { "f32" } else { "bf16" };
        for size in BATCH_SIZES {
            let label = format!("{precision}, batch {size}");
            cases.push((label, inference_in(model, positions, kind, size)));
        }
    }
    cases
}

/// Training steps on one batch that is already in memory.
pub fn steps_on_one_batch(
    mut learner: Learner,
    settings: &Settings,
    buffer: &ReplayBuffer,
) -> Work<'static> {
    let pick = |index| Pick::as_played(buffer, index % buffer.len());
    let picks: Vec<_> = (0..settings.batch).map(pick).collect();
    let parts = learner.batches(&picks);
    let rate_factor = settings.rate_factor(0.99);
    Box::new(move || {
        learner.step(&parts, rate_factor)?;
        Ok(learner.take_losses()?.samples() as usize)
    })
}
