//! A built-in net's model, evaluated by libtorch.

use inarow_base::Result;
use inarow_game::{Cell, Position};
use inarow_net::{Model, NetKind, Network, Wdl};
use inarow_search::{BatchEvaluator, EvalError, Evaluation};
use inarow_zero::replay::{self as replay, Encoder, Encoding};
use inarow_zero::train::{Answers, BatchNet, Precision};
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::layout::Layout;
use crate::stepwise::{StepwiseNet, encoding_for};
use crate::tensors::{Input, floats, padded_rows};
use crate::threads::use_one_thread;
use crate::{outputs, weights};

pub struct TorchNet {
    net: StepwiseNet,
    encoding: Encoding,
    kind: Kind,
    device: Device,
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
        TorchNet::with_precision(model, device, batch, Precision::Auto)
    }

    /// The same with a plain net's precision named. `Auto` is f32 on any CPU, so that the games do
    /// not depend on which one it is.
    pub fn with_precision(
        model: &Model,
        device: Device,
        batch: usize,
        precision: Precision,
    ) -> TorchNet {
        use_one_thread();
        let net = model.architecture().kind;
        let kind = match (net, precision) {
            (NetKind::Lines, _) if device.is_gpu() => Kind::Float,
            _ if device.is_gpu() => device.kind(net, precision),
            (NetKind::Lines, _) => Kind::Double,
            (_, Precision::Bf16) => Kind::BFloat16,
            _ => Kind::Float,
        };
        let layout = Layout::new(model.architecture(), false);
        let weights = weights::of_model(&layout, model);
        let net = StepwiseNet::new(&layout, &weights.to_device(device.0), kind);
        let encoding = encoding_for(model.architecture().kind);
        TorchNet { net, encoding, kind, device, batch: batch.max(1) }
    }

    /// Those that `threads` threads of self-play share.
    pub fn shared(
        model: &Model,
        device: Device,
        batch: usize,
        precision: Precision,
        threads: usize,
    ) -> Vec<Box<dyn BatchNet>> {
        let make = |_| Box::new(TorchNet::with_precision(model, device, batch, precision)) as _;
        (0..device.parts(threads)).map(make).collect()
    }

    fn outputs(&self, input: &replay::Input) -> Vec<Tensor> {
        use_one_thread();
        let rows = padded_rows(input.positions(), self.batch, self.device);
        self.net.forward(&Input::new(input, rows, self.kind, self.device))
    }

    fn encode<'a>(&self, first: &Position, all: impl IntoIterator<Item = &'a Position>) -> Encoder {
        let mut encoder = Encoder::new(first.rules(), self.encoding);
        all.into_iter().for_each(|position| encoder.push(position));
        encoder
    }
}

impl BatchNet for TorchNet {
    fn encoding(&self) -> Encoding {
        self.encoding
    }

    fn forward(&mut self, input: &replay::Input) -> Result<Answers> {
        let outputs = self.outputs(input);
        let [rows, cells] = [0, 1].map(|axis| outputs[0].size()[axis] as usize);
        outputs::answers(&outputs, input.positions(), rows, cells)
    }
}

impl Network for TorchNet {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        let outputs = self.outputs(&self.encode(position, [position]).finish());
        let (policy, wdl) = (floats(&outputs[0]), floats(&outputs[1]));
        logits.iter_mut().zip(moves).for_each(|(logit, cell)| *logit = policy[cell.index()]);
        Wdl::from_logits([wdl[0], wdl[1], wdl[2]])
    }
}

impl BatchEvaluator for TorchNet {
    fn evaluate_all(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<(f32, Vec<f32>)>, EvalError> {
        let evaluations = self.evaluate_all_with_draws(leaves)?;
        Ok(evaluations.into_iter().map(|one| (one.value, one.logits)).collect())
    }

    fn evaluate_all_with_draws(
        &mut self,
        leaves: &[(&Position, &[Cell])],
    ) -> Result<Vec<Evaluation>, EvalError> {
        let Some((first, _)) = leaves.first() else { return Ok(Vec::new()) };
        let encoder = self.encode(first, leaves.iter().map(|&(position, _)| position));
        Ok(Answers::ask(self, encoder)?.for_leaves(0, leaves))
    }
}
