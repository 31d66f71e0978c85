//! TorchScript models of any architecture as evaluators.

use std::path::Path;
use std::sync::Arc;

use inarow_game::{Cell, Position, Rules};
use inarow_net::{Wdl, planes};
use inarow_search::{EvalError, Evaluator};
use inarow_support::{Error, Result, text};
use tch::{CModule, IValue, Kind, Tensor};

use crate::net::{floats, use_one_thread};

/// A module that takes float planes `[batch, 32, height, width]` and returns a pair: policy logits
/// with one entry a cell, and either win, draw and loss logits or a single value from -1 to 1.
#[derive(Clone)]
pub struct ScriptNet(Arc<CModule>);

/// libtorch's errors come with pages of stack. The cause is the last line before the C++ part.
fn cause(error: tch::TchError) -> String {
    let message = error.to_string();
    let lines = message.lines().take_while(|line| !line.starts_with("Exception raised from"));
    text::excerpt(lines.filter(|line| !line.trim().is_empty()).last().unwrap_or_default(), 300)
}

impl ScriptNet {
    /// Loads the module and tries it on the empty board.
    pub fn load(path: &Path, rules: Rules) -> Result<ScriptNet> {
        use_one_thread();
        let mut module = CModule::load_on_device(path, tch::Device::Cpu).map_err(|error| {
            Error::in_file(
                path,
                format!(
                    "not a TorchScript module; save one with torch.jit.save ({})",
                    cause(error)
                ),
            )
        })?;
        module.f_set_eval().map_err(|error| Error::in_file(path, cause(error)))?;
        let net = ScriptNet(Arc::new(module));
        net.run(&Position::new(rules))
            .map_err(|cause| Error::in_file(path, format!("cannot play {rules}: {cause}")))?;
        Ok(net)
    }

    fn run(&self, position: &Position) -> Result<(Vec<f32>, f32), String> {
        use_one_thread();
        // The optimiser would change the arithmetic after the first few calls.
        tch::jit::set_graph_executor_optimize(false);
        let rules = position.rules();
        let shape = [1, planes::COUNT as i64, rules.height() as i64, rules.width() as i64];
        let input =
            Tensor::from_slice(&planes::encode_planar(position)).view(shape).to_kind(Kind::Float);
        let outputs =
            match tch::no_grad(|| self.0.forward_is(&[IValue::Tensor(input)])).map_err(cause)? {
                IValue::Tuple(items) | IValue::GenericList(items) => {
                    items.into_iter().filter_map(|item| Tensor::try_from(item).ok()).collect()
                }
                IValue::TensorList(tensors) => tensors,
                _ => Vec::new(),
            };
        let [policy, value] = &outputs[..] else {
            return Err("forward must return two tensors: policy and value".to_owned());
        };
        if policy.numel() != rules.cell_count() {
            return Err(format!(
                "the policy has shape {:?}, and needs {} logits",
                policy.size(),
                rules.cell_count()
            ));
        }
        match floats(value)[..] {
            [value] => Ok((floats(policy), value)),
            [win, draw, loss] => Ok((floats(policy), Wdl::from_logits([win, draw, loss]).value())),
            _ => Err(format!("the value has shape {:?}, and needs 1 or 3 entries", value.size())),
        }
    }
}

impl Evaluator for ScriptNet {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        let (policy, value) = self.run(at)?;
        logits.iter_mut().zip(moves).for_each(|(logit, cell)| *logit = policy[cell.index()]);
        Ok(value)
    }
}
