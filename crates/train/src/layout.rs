//! All weights live in one flat tensor, so that the gradient, the optimiser's step and a checkpoint
//! are each one tensor too.

use std::collections::HashMap;

use inarow_game::Rules;
use inarow_net::sparse::BOARD;
use inarow_net::{Architecture, Model, ModelError, NetKind, TensorSpec, planes};
use inarow_support::seed;
use rand::Rng;
use tch::Tensor;

use crate::net::floats;

/// A cell hears from about this many lines, and a board has about this many cells in focus.
const LINES_OF_A_CELL: f32 = 4.0;
const CELLS_OF_A_BOARD: f32 = 32.0;
/// The gains of a line net's blocks multiply, so in a deeper one each block adds less.
const BLOCKS_AT_FULL_GAIN: usize = 4;
/// A line net gives the cells outside its focus a logit of 0, so those inside start higher.
const FOCUS_LOGIT: f32 = 4.0;

/// Where each tensor lies in the flat one: the hidden layers' weights, the outputs', the biases.
/// A plain net's kernels are stored channels-last, and a line net's matrices transposed.
pub(crate) struct Layout {
    pub architecture: Architecture,
    specs: Vec<TensorSpec>,
    /// Each tensor's place in `specs`, and its offset.
    offsets: HashMap<String, (usize, usize)>,
    /// What each trained number is multiplied by to give the model's. Large inputs are thus scaled
    /// down for the optimiser. They are powers of two, and so fold in exactly.
    factors: Vec<f32>,
}

fn section(spec: &TensorSpec) -> u8 {
    match spec.shape.len() {
        1 => 2,
        _ => u8::from(["policy.weight", "value.out.weight"].contains(&spec.name.as_str())),
    }
}

/// The plane that a weight reads, if it is the stem's. `index` is in the model's order.
fn plane_of(spec: &TensorSpec, index: usize) -> Option<usize> {
    (spec.name == "stem.weight").then(|| index / (spec.shape[2] * spec.shape[3]) % planes::COUNT)
}

fn plane_factor(net: Architecture, plane: usize) -> f32 {
    match planes::NAMES[plane] {
        _ if planes::THREATS.contains(&plane) && !net.threat_planes => 0.0,
        "own_lack_3" | "other_lack_3" => 0.5,
        "own_lack_4" | "other_lack_4" | "depth" => 0.25,
        "empty_windows" => 0.125,
        _ => 1.0,
    }
}

fn tensor_factor(net: Architecture, name: &str) -> f32 {
    let Some(layer) = name.strip_suffix(".weight").filter(|_| net.kind == NetKind::Lines) else {
        return 1.0;
    };
    match layer.split_once(".lines.") {
        Some((_, kind)) if kind.parse() == Ok(BOARD) => 1.0 / LINES_OF_A_CELL / CELLS_OF_A_BOARD,
        Some(_) => 1.0 / LINES_OF_A_CELL,
        None if layer == "value.hidden" => 1.0 / CELLS_OF_A_BOARD,
        None if layer.ends_with(".mix") => {
            1.0 / net.blocks.div_ceil(BLOCKS_AT_FULL_GAIN).next_power_of_two() as f32
        }
        None => 1.0,
    }
}

/// For each place within a tensor's stretch, its index in the model's order.
fn indices(kind: NetKind, spec: &TensorSpec) -> impl Iterator<Item = usize> + use<> {
    let (outputs, inputs) = (spec.shape[0], spec.shape.get(1).copied().unwrap_or(1));
    let taps: usize = spec.shape.iter().skip(2).product();
    (0..spec.size()).map(move |at| match kind {
        NetKind::Lines => at % outputs * inputs + at / outputs,
        _ => (at / (taps * inputs) * inputs + at % inputs) * taps + at / inputs % taps,
    })
}

impl Layout {
    pub fn new(architecture: Architecture) -> Layout {
        let mut specs = architecture.tensors();
        specs.sort_by_key(section);
        let (mut offsets, mut factors) = (HashMap::new(), Vec::new());
        for (place, spec) in specs.iter().enumerate() {
            offsets.insert(spec.name.clone(), (place, factors.len()));
            let whole = tensor_factor(architecture, &spec.name);
            factors.extend(indices(architecture.kind, spec).map(|index| {
                plane_of(spec, index).map_or(whole, |plane| plane_factor(architecture, plane))
            }));
        }
        Layout { architecture, specs, offsets, factors }
    }

    /// The sizes of the three sections.
    pub fn sections(&self) -> [i64; 3] {
        [0, 1, 2]
            .map(|n| self.specs.iter().filter(|s| section(s) == n).map(|s| s.size() as i64).sum())
    }

    /// The first section as stacks of equal matrices: how many, their rows and their columns.
    pub fn stacks(&self) -> Vec<[i64; 3]> {
        let hidden: Vec<_> = self.specs.iter().filter(|spec| section(spec) == 0).collect();
        let stack = |specs: &[&TensorSpec]| {
            let (outputs, inputs) = (specs[0].shape[0], specs[0].size() / specs[0].shape[0]);
            let shape = match self.architecture.kind {
                NetKind::Lines => [specs.len(), inputs, outputs],
                _ => [specs.len(), outputs, inputs],
            };
            shape.map(|size| size as i64)
        };
        hidden.chunk_by(|a, b| a.shape == b.shape).map(stack).collect()
    }

    /// Turns trained numbers into weights, and the weights' gradient into theirs.
    pub fn scaled(&self, flat: &Tensor) -> Tensor {
        flat * Tensor::from_slice(&self.factors).to_device(flat.device())
    }

    /// Views of `flat` for a layer's weight, as it is stored, and its bias.
    pub fn layer(&self, flat: &Tensor, name: &str) -> (Tensor, Tensor) {
        let view = |part: &str| {
            let (place, offset) = self.offsets[&format!("{name}.{part}")];
            let spec = &self.specs[place];
            let piece = flat.narrow(0, offset as i64, spec.size() as i64);
            match spec.shape.iter().map(|&size| size as i64).collect::<Vec<_>>()[..] {
                [_] => piece,
                [outputs, ..] if self.architecture.kind == NetKind::Lines => {
                    piece.view([-1, outputs])
                }
                [outputs, inputs, rows, columns] => piece.view([outputs, rows, columns, inputs]),
                ref shape => piece.view(shape),
            }
        };
        (view("weight"), view("bias"))
    }

    pub fn flatten(&self, model: &Model) -> Tensor {
        let weights = self.specs.iter().flat_map(|spec| {
            let tensor = model.tensor(&spec.name);
            indices(self.architecture.kind, spec).map(|index| tensor[index])
        });
        let unscaled =
            |(weight, &factor): (f32, &f32)| if factor == 0.0 { 0.0 } else { weight / factor };
        Tensor::from_slice(&weights.zip(&self.factors).map(unscaled).collect::<Vec<_>>())
    }

    pub fn to_model(&self, flat: &Tensor, rules: Rules) -> Result<Model, ModelError> {
        let flat = floats(&self.scaled(flat));
        Model::from_tensors(rules, self.architecture, |spec| {
            let mut values = vec![0.0; spec.size()];
            for (index, value) in
                indices(self.architecture.kind, spec).zip(&flat[self.offsets[&spec.name].1..])
            {
                values[index] = value + 0.0;
            }
            Ok(values)
        })
    }

    /// He's initialisation, with each block and both heads starting small.
    pub fn random(&self, seed: u64) -> Tensor {
        let (mut rng, kind) = (seed::stream("weights", &[seed]), self.architecture.kind);
        let mut values = Vec::new();
        for spec in &self.specs {
            let gain = match spec.name.as_str() {
                name if name.ends_with("bias") => 0.0,
                "policy.weight" | "value.out.weight" => 0.05,
                name if name.contains("conv2") || name.contains("mix") => 0.25,
                name if name.contains("lines") => 0.4,
                _ => 1.0,
            };
            let bound = gain * (6.0 / (spec.size() / spec.shape[0]) as f32).sqrt();
            values.extend(indices(kind, spec).map(|index| match plane_of(spec, index) {
                // A plane that this game never sets then keeps no weight to disturb another game.
                Some(plane) if planes::OPTIONAL.contains(&plane) => 0.0,
                _ if spec.name == "policy.bias" && kind == NetKind::Lines => FOCUS_LOGIT,
                _ => bound * rng.random_range(-1.0..1.0),
            }));
        }
        Tensor::from_slice(&values)
    }
}
