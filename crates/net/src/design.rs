//! A net as data: its steps, its layers and its heads.
//!
//! `Architecture::design` writes one out. The float net, ONNX, libtorch and Python each read it step
//! by step. The int8 kernel and the line net's training step are written by hand, and tests hold
//! them to it.

use serde::Serialize;

/// A weight tensor, named and shaped as PyTorch would have it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorSpec {
    pub name: String,
    pub shape: Vec<usize>,
}

impl TensorSpec {
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Design {
    /// From each cell's planes to its channels.
    pub trunk: Vec<Step>,
    /// From the trunk to one row of units for the whole position.
    pub summary: Vec<Step>,
    /// The first is the policy, and the second the logits of a win, a draw and a loss.
    pub heads: Vec<Head>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "step", content = "of", rename_all = "snake_case")]
pub enum Step {
    /// On cells it is a convolution, which in a line net leaves zeros outside the focus.
    Dense(Layer),
    /// Gather, message, scatter. Each line sums its cells, the layer of its kind and a ReLU turn
    /// that into a message, and each cell sums the messages that it gets.
    Lines(Vec<Layer>),
    Relu,
    /// A residual connection: what these steps give is added to their input.
    Add(Vec<Step>),
    /// Pools each channel over the board.
    Sum,
    /// Pools the channels over the board twice: first their means, then their maxima.
    MeanAndMax,
}

#[derive(Debug, Clone, Serialize)]
pub struct Head {
    pub name: &'static str,
    pub reads: Reads,
    pub layer: Layer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reads {
    /// The head has outputs for each cell.
    Trunk,
    /// It has outputs for each position.
    Summary,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Role {
    Hidden,
    /// What a block adds to its input.
    BlockOutput,
    /// It reads the pooled channels.
    Summary,
    Head,
}

#[derive(Debug, Clone, Serialize)]
pub struct Layer {
    pub name: String,
    pub role: Role,
    /// Of its weight: outputs, inputs, and for a convolution the kernel's rows and columns.
    pub shape: Vec<usize>,
    /// For each input, the size of its first weights as a share of He's initialisation.
    pub gains: Vec<f32>,
    pub first_bias: f32,
    /// For each input: a weight is its trained number times this. Where inputs are large, as sums
    /// over many cells are, the factor is small, so that one learning rate suits all layers. Factors
    /// are powers of two, and so fold into a model exactly.
    pub factors: Vec<f32>,
    /// Whether training gives a fresh start to its units that no longer fire, and so cannot learn.
    pub revives: bool,
}

impl Layer {
    /// A unit is idle when its weights' recent gradients are below this share of its layer's mean.
    pub const IDLE_SHARE: f64 = 0.03;
    /// With no weights and this bias a revived unit always fires, too faintly to change an answer.
    pub const FRESH_BIAS: f64 = 0.01;

    pub(crate) fn new(name: &str, role: Role, shape: &[usize], gain: f32, factor: f32) -> Layer {
        Layer {
            name: name.to_owned(),
            role,
            shape: shape.to_vec(),
            gains: vec![gain; shape[1]],
            first_bias: 0.0,
            factors: vec![factor; shape[1]],
            revives: false,
        }
    }

    /// The rows and columns of a convolution's kernel. A layer on whole positions has none.
    pub fn side(&self) -> Option<usize> {
        self.shape.get(2).copied()
    }

    pub(crate) fn tensors(&self) -> [TensorSpec; 2] {
        [
            TensorSpec { name: format!("{}.weight", self.name), shape: self.shape.clone() },
            TensorSpec { name: format!("{}.bias", self.name), shape: vec![self.shape[0]] },
        ]
    }
}

/// In the order that they run.
pub(crate) fn layers_of<'a>(steps: &'a [Step]) -> Vec<&'a Layer> {
    let of_step = |step: &'a Step| match step {
        Step::Dense(layer) => vec![layer],
        Step::Lines(layers) => layers.iter().collect(),
        Step::Add(steps) => layers_of(steps),
        Step::Relu | Step::Sum | Step::MeanAndMax => Vec::new(),
    };
    steps.iter().flat_map(of_step).collect()
}

impl Design {
    /// In the order of a trainer's saved state: the trunk, the policy, the summary, the other heads.
    pub fn layers(&self) -> Vec<&Layer> {
        let mut heads = self.heads.iter().map(|head| &head.layer);
        let mut layers = layers_of(&self.trunk);
        layers.extend(heads.next());
        layers.extend(layers_of(&self.summary));
        layers.extend(heads);
        layers
    }
}
