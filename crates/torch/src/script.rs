//! TorchScript models of any architecture as evaluators.

use std::sync::Arc;

use inarow_base::text::excerpt;
use inarow_base::{Error, Result};
use inarow_game::{Position, Rules};
use inarow_search::Evaluators;
use inarow_zero::replay::{Encoder, Encoding, Input};
use inarow_zero::train::{Answers, BatchNet, OneAtATime, SteadyRows, torchscript};
use tch::{CModule, IValue, Tensor};

use crate::device::Device;
use crate::outputs::answers_to;
use crate::threads::use_one_thread;

/// How far a position's answers in a batch may lie from those that it gets alone.
const ROUNDING: f32 = 0.02;

/// A module that takes float planes `[batch, 32, height, width]`. It returns policy logits with one
/// entry a cell; either win, draw and loss logits or one value from -1 to 1; and whatever else it likes.
#[derive(Clone)]
pub struct ScriptNet {
    module: Arc<CModule>,
    rules: Rules,
    device: Device,
    encoding: Encoding,
}

/// libtorch's errors come with pages of stack. The cause is the last line before the C++ part.
fn cause(error: tch::TchError) -> Error {
    let message = error.to_string();
    let lines = message.lines().take_while(|line| !line.starts_with("Exception raised from"));
    let last = lines.filter(|line| !line.trim().is_empty()).last();
    Error::failed(excerpt(last.unwrap_or_default(), 300))
}

/// The tensors that `forward` returned, up to the first output that is none.
fn tensors_of(returned: IValue) -> Vec<Tensor> {
    match returned {
        IValue::Tuple(items) | IValue::GenericList(items) => {
            items.into_iter().map_while(|item| Tensor::try_from(item).ok()).collect()
        }
        IValue::TensorList(tensors) => tensors,
        _ => Vec::new(),
    }
}

impl ScriptNet {
    /// Loads the bytes of a `.pt` file, and tries the module on the empty board.
    pub fn load(bytes: &[u8], rules: Rules, device: Device) -> Result<ScriptNet> {
        use_one_thread();
        let refusal = |cause: Error| {
            Error::failed(format!(
                "not a TorchScript module; save one with torch.jit.save ({cause})"
            ))
        };
        let bytes = torchscript::for_device(bytes, &device.to_string());
        let bytes = bytes.map_err(|cause| refusal(Error::failed(cause)))?;
        let module = CModule::load_data_on_device(&mut &bytes[..], device.0);
        let mut module = module.map_err(|error| refusal(cause(error)))?;
        module.f_set_eval().map_err(cause)?;
        let net = ScriptNet { module: Arc::new(module), rules, device, encoding: Encoding::Planes };
        net.try_on(&[Position::new(rules)])
            .map_err(|cause| Error::failed(format!("cannot play {rules}: {cause}")))?;
        Ok(net)
    }

    /// For one position at a time, on the CPU.
    pub fn evaluators(bytes: &[u8], rules: Rules) -> Result<Evaluators> {
        let net = ScriptNet::load(bytes, rules, Device::CPU)?;
        Ok(Arc::new(move || Box::new(OneAtATime(net.clone()))))
    }

    fn try_on(&self, positions: &[Position]) -> Result<Answers> {
        let mut encoder = Encoder::new(self.rules, self.encoding);
        positions.iter().for_each(|position| encoder.push(position));
        Answers::ask(&mut self.clone(), encoder)
    }

    /// Refuses a module that fails on a batch or mixes its rows, as one traced on a single position may.
    pub fn check_takes_batches(&self) -> Result<()> {
        self.check_takes_batches_as(self.encoding)
    }

    fn check_takes_batches_as(&self, encoding: Encoding) -> Result<()> {
        let refusal = |cause: &dyn std::fmt::Display| {
            Error::failed(format!("the module takes one position at a time, and no batch: {cause}"))
        };
        let mut positions = vec![Position::new(self.rules)];
        for nth in 0..2 {
            let mut next = positions[nth].clone();
            next.play_unchecked(positions[nth].legal_moves().next().unwrap_or_default());
            positions.push(next);
        }
        let batched = ScriptNet { encoding, ..self.clone() };
        let together = batched.try_on(&positions).map_err(|cause| refusal(&cause))?;
        for (row, position) in positions.into_iter().enumerate() {
            let alone = self.try_on(&[position])?;
            let logits = together.logits.row(row).into_iter().zip(alone.logits.row(0));
            let mut pairs = logits.chain([(&together.values[row], &alone.values[0])]);
            if pairs.any(|(one, other)| (one - other).abs() > ROUNDING * (1.0 + other.abs())) {
                return Err(refusal(&"its answers for a position depend on the others"));
            }
        }
        Ok(())
    }

    /// Those that `threads` threads of self-play share. All use the one module.
    pub fn shared(&self, batch: usize, threads: usize) -> Result<Vec<Box<dyn BatchNet>>> {
        let mut encoding = self.encoding;
        if batch > 1 || self.device.is_gpu() {
            self.check_takes_batches()?;
            // Convolutions are faster with the channels last, but a module that calls `view` fails.
            if self.check_takes_batches_as(Encoding::PlanesChannelsLast).is_ok() {
                encoding = Encoding::PlanesChannelsLast;
            }
        }
        let net = ScriptNet { encoding, ..self.clone() };
        let make = |_| Box::new(SteadyRows::new(net.clone(), batch, self.device.is_gpu())) as _;
        Ok((0..self.device.parts(threads)).map(make).collect())
    }
}

impl BatchNet for ScriptNet {
    fn encoding(&self) -> Encoding {
        self.encoding
    }

    fn forward(&mut self, input: &Input) -> Result<Answers> {
        // The optimiser would change the arithmetic after the first few calls.
        tch::jit::set_graph_executor_optimize(false);
        answers_to(input, self.device, |planes| {
            self.module.forward_is(&[IValue::Tensor(planes)]).map(tensors_of).map_err(cause)
        })
    }
}
