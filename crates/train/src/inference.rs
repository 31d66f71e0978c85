//! A model evaluated by libtorch.

use inarow_game::{Cell, Position};
use inarow_net::{Model, NetKind, Network, Wdl};
use inarow_search::{BatchEvaluator, EvalError};
use tch::Kind;

use crate::input::{Encoder, Form};
use crate::layout::Layout;
use crate::net::{Net, floats, use_one_thread};
use crate::{Device, Precision};

pub struct TorchNet {
    net: Net,
    form: Form,
    batch: usize,
}

impl TorchNet {
    /// On the CPU, for one position at a time.
    pub fn new(model: &Model) -> TorchNet {
        TorchNet::batched(model, Device::CPU, 1)
    }

    /// A plain net computes in bf16 on a GPU. Its smaller batches are filled up to `batch`, as libtorch
    /// picks its kernels, and so its rounding, by the size. A line net's rows cannot be held in place
    /// like that, so on the CPU it computes in f64, whose rounding does not reach the f32 result.
    pub fn batched(model: &Model, device: Device, batch: usize) -> TorchNet {
        let layout = Layout::new(model.architecture());
        let kind = match (model.architecture().kind, device.is_gpu()) {
            (net, true) => device.kind(net, Precision::Auto),
            (NetKind::Lines, false) => Kind::Double,
            (_, false) => Kind::Float,
        };
        TorchNet {
            net: Net::new(&layout, &layout.flatten(model).to_device(device.0), kind),
            form: Form { net: model.architecture().kind, kind, device },
            batch,
        }
    }

    fn forward(&self, leaves: &[(&Position, &[Cell])]) -> Vec<(Wdl, Vec<f32>)> {
        use_one_thread();
        let Some(rules) = leaves.first().map(|leaf| leaf.0.rules()) else { return Vec::new() };
        let mut encoder = Encoder::new(rules, self.form);
        leaves.iter().for_each(|leaf| encoder.push(leaf.0));
        let [policy, wdl] = self.net.forward(&encoder.finish(self.batch)).each_ref().map(floats);
        let rows = leaves.iter().zip(policy.chunks(rules.cell_count())).zip(wdl.as_chunks().0);
        rows.map(|((leaf, policy), &wdl)| {
            (Wdl::from_logits(wdl), leaf.1.iter().map(|cell| policy[cell.index()]).collect())
        })
        .collect()
    }
}

impl Network for TorchNet {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        let (wdl, own) = self.forward(&[(position, moves)]).swap_remove(0);
        logits.copy_from_slice(&own);
        wdl
    }
}

impl BatchEvaluator for TorchNet {
    fn evaluate_all(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<(f32, Vec<f32>)>, EvalError> {
        Ok(self.forward(leaves).into_iter().map(|(wdl, logits)| (wdl.value(), logits)).collect())
    }
}
