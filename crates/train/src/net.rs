//! The net in libtorch. All weights live in one flat tensor, so that the gradient, the optimiser's
//! step and a checkpoint are each one tensor too. There is no normalisation layer: a batch can be
//! split across threads exactly, and the trained weights are the model.

use std::cell::Cell as Flag;

use inarow_game::Rules;
use inarow_net::{Architecture, Model, ModelError, TensorSpec, planes};
use inarow_support::seed;

use rand::Rng;
use tch::{Kind, Tensor};

/// Counts of windows run higher the more stones they lack, so training sees them scaled down.
/// These are powers of two, and fold into the stem's weights exactly.
const THREAT_SCALES: [f32; 4] = [1.0, 1.0, 0.5, 0.25];

/// Keeps libtorch to the calling thread: the parallelism is ours.
pub(crate) fn use_one_thread() {
    thread_local!(static DONE: Flag<bool> = const { Flag::new(false) });
    if !DONE.replace(true) {
        tch::set_num_threads(1);
    }
}

pub(crate) fn floats(tensor: &Tensor) -> Vec<f32> {
    Vec::try_from(tensor.to_kind(Kind::Float).flatten(0, -1).to_device(tch::Device::Cpu))
        .expect("a flat float tensor")
}

/// Where each tensor lies in the flat one: the blocks' convolutions, the other weights, the biases.
/// Kernels are stored channels-last.
pub(crate) struct Layout {
    pub architecture: Architecture,
    specs: Vec<TensorSpec>,
    plane_scales: [f32; planes::COUNT],
}

fn section(spec: &TensorSpec) -> u8 {
    match spec.shape.len() {
        1 => 2,
        _ => u8::from(!spec.name.starts_with("blocks")),
    }
}

impl Layout {
    pub fn new(architecture: Architecture) -> Layout {
        let mut specs = architecture.tensors();
        specs.sort_by_key(section);
        let plane_scales = std::array::from_fn(|plane| match planes::THREATS.contains(&plane) {
            true if architecture.threat_planes => THREAT_SCALES[plane % 4],
            true => 0.0,
            false => 1.0,
        });
        Layout { architecture, specs, plane_scales }
    }

    /// The sizes of the three sections.
    pub fn sections(&self) -> [i64; 3] {
        [0, 1, 2]
            .map(|n| self.specs.iter().filter(|s| section(s) == n).map(|s| s.size() as i64).sum())
    }

    /// For each place within a tensor's stretch, its index in the model's order and its factor there.
    fn places<'a>(&'a self, spec: &'a TensorSpec) -> impl Iterator<Item = (usize, f32)> + 'a {
        let (inputs, taps) =
            (spec.shape.get(1).copied().unwrap_or(1), spec.shape.iter().skip(2).product::<usize>());
        let is_stem = spec.name == "stem.weight";
        (0..spec.size()).map(move |at| {
            let (output, tap, input) = (at / (taps * inputs), at / inputs % taps, at % inputs);
            (
                (output * inputs + input) * taps + tap,
                if is_stem { self.plane_scales[input] } else { 1.0 },
            )
        })
    }

    pub fn flatten(&self, model: &Model) -> Tensor {
        let values = self.specs.iter().flat_map(|spec| {
            let tensor = model.tensor(&spec.name);
            self.places(spec)
                .map(|(index, factor)| if factor == 0.0 { 0.0 } else { tensor[index] / factor })
        });
        Tensor::from_slice(&values.collect::<Vec<_>>())
    }

    pub fn to_model(&self, flat: &Tensor, rules: Rules) -> Result<Model, ModelError> {
        let flat = floats(flat);
        Model::from_tensors(rules, self.architecture, |spec| {
            let offset = self
                .specs
                .iter()
                .take_while(|earlier| *earlier != spec)
                .map(TensorSpec::size)
                .sum();
            let mut values = vec![0.0; spec.size()];
            for ((index, factor), value) in self.places(spec).zip(&flat[offset..]) {
                values[index] = value * factor + 0.0;
            }
            Ok(values)
        })
    }

    /// He's initialisation, with each block and both heads starting small.
    pub fn random(&self, seed: u64) -> Tensor {
        let mut rng = seed::stream("weights", &[seed]);
        let mut values = Vec::new();
        for spec in &self.specs {
            let gain = match spec.name.as_str() {
                name if name.ends_with("bias") => 0.0,
                "policy.weight" | "value.out.weight" => 0.05,
                name if name.contains("conv2") => 0.25,
                _ => 1.0,
            };
            let bound = gain * (6.0 / (spec.size() / spec.shape[0]) as f32).sqrt();
            values.extend((0..spec.size()).map(|at| {
                // A plane that this game never sets then keeps no weight to disturb another game.
                let optional =
                    spec.name == "stem.weight" && planes::OPTIONAL.contains(&(at % planes::COUNT));
                if optional { 0.0 } else { bound * rng.random_range(-1.0..1.0) }
            }));
        }
        Tensor::from_slice(&values)
    }

    /// Cuts `flat` into layers. The trunk computes in `kind`, and the value head always in f32.
    pub fn unpack(&self, flat: &Tensor, kind: Kind) -> Layers {
        let sizes: Vec<_> = self.specs.iter().map(|spec| spec.size() as i64).collect();
        let pieces = flat.split_with_sizes(&sizes, 0);
        let piece = |name: String| {
            let at =
                self.specs.iter().position(|spec| spec.name == name).expect("a tensor of this net");
            match self.specs[at].shape.iter().map(|&size| size as i64).collect::<Vec<_>>()[..] {
                [outputs, inputs, rows, columns] => {
                    pieces[at].view([outputs, rows, columns, inputs])
                }
                ref shape => pieces[at].view(shape),
            }
        };
        let layer = |name: &str| (piece(format!("{name}.weight")), piece(format!("{name}.bias")));
        let convolution = |name: &str| {
            let (weight, bias) = layer(name);
            let scales = || Tensor::from_slice(&self.plane_scales).to_device(flat.device());
            let weight = if name == "stem" { weight * scales() } else { weight };
            (weight.to_kind(kind).permute([0, 3, 1, 2]), bias.to_kind(kind))
        };
        Layers {
            trunk: self.architecture.convolutions().map(|name| convolution(&name)).collect(),
            policy: convolution("policy"),
            hidden: layer("value.hidden"),
            out: layer("value.out"),
        }
    }
}

type Layer = (Tensor, Tensor);

pub(crate) struct Layers {
    trunk: Vec<Layer>,
    policy: Layer,
    hidden: Layer,
    out: Layer,
}

impl Layers {
    /// The policy logits by cell, and the win, draw and loss logits; both f32.
    pub fn forward(&self, planes: &Tensor) -> (Tensor, Tensor) {
        let convolve = |x: &Tensor, (weight, bias): &Layer, pad: i64| {
            x.conv2d(weight, Some(bias), [1, 1], [pad, pad], [1, 1], 1)
        };
        let mut x = convolve(planes, &self.trunk[0], 1).relu_();
        for block in self.trunk[1..].chunks(2) {
            let inner = convolve(&x, &block[0], 1).relu_();
            x = convolve(&inner, &block[1], 1).g_add_(&x).relu_();
        }
        let policy = convolve(&x, &self.policy, 0).flatten(1, -1).to_kind(Kind::Float);
        let board = &x.size()[2..];
        let mean = x.avg_pool2d(board, board, [0, 0], false, true, None);
        let max = x.max_pool2d(board, board, [0, 0], [1, 1], false);
        let pooled =
            Tensor::cat(&[mean.flatten(1, -1), max.flatten(1, -1)], 1).to_kind(Kind::Float);
        let hidden = pooled.linear(&self.hidden.0, Some(&self.hidden.1)).relu_();
        (policy, hidden.linear(&self.out.0, Some(&self.out.1)))
    }
}
