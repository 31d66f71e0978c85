//! The model file: safetensors, with one JSON document under the metadata key `inarow`.

use std::collections::{BTreeMap, HashMap};

use inarow_base::FileKind;
use inarow_game::Rules;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::{Architecture, TensorSpec, planes};

const FORMAT_VERSION: u64 = 1;
/// One key only: safetensors writes several in an order that changes from run to run.
const METADATA_KEY: &str = "inarow";
const MODULE_ADVICE: &str = "it holds the weights of a PyTorch module, without its code. Play the run's model.pt, or load them into the module with inarow.nn.load_weights";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    #[error("not a whole safetensors file; it may be cut off ({0})")]
    Damaged(String),
    #[error("it is {0}, and not a model")]
    WrongKind(FileKind),
    #[error("not an inarow model: {0}")]
    Foreign(String),
    #[error("{what} version {found} is newer than this inarow reads ({known}); upgrade inarow")]
    Newer { what: &'static str, found: u64, known: u64 },
    #[error("the net's shape is out of range: {0}")]
    Shape(String),
    #[error("tensor {name} {cause}")]
    Tensor { name: String, cause: String },
    #[error("the model is for {trained}, and cannot play {asked}: k and gravity must match")]
    OtherGame { trained: Rules, asked: Rules },
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    version: u64,
    planes: u64,
    game: Rules,
    /// What `game` implies, for readers that do not know its name.
    #[serde(skip_deserializing)]
    k: usize,
    #[serde(skip_deserializing)]
    gravity: bool,
    net: Architecture,
    #[serde(default)]
    notes: BTreeMap<String, String>,
}

/// A net's weights in 32-bit floats, and what they were trained for.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    rules: Rules,
    architecture: Architecture,
    tensors: BTreeMap<String, Vec<f32>>,
    notes: BTreeMap<String, String>,
}

impl Model {
    /// The largest file worth reading, in megabytes: the largest net fits.
    pub const LARGEST_FILE_MB: u64 = 256;

    /// The metadata key of a file that is no model, but the weights of a module from Python.
    #[doc(hidden)]
    pub const MODULE_KEY: &str = "inarow-module";

    /// Builds a model from each tensor's values, in row-major order.
    pub fn from_tensors(
        rules: Rules,
        architecture: Architecture,
        mut values: impl FnMut(&TensorSpec) -> Result<Vec<f32>, String>,
    ) -> Result<Model, ModelError> {
        architecture.check().map_err(ModelError::Shape)?;
        let mut tensors = BTreeMap::new();
        for spec in architecture.tensors() {
            let checked = values(&spec).and_then(|values| match values {
                _ if values.len() != spec.size() => Err(format!("needs {} values", spec.size())),
                _ if !values.iter().all(|x| x.is_finite()) => Err("is not finite".to_owned()),
                _ => Ok(values),
            });
            let values =
                checked.map_err(|cause| ModelError::Tensor { name: spec.name.clone(), cause })?;
            tensors.insert(spec.name, values);
        }
        Ok(Model { rules, architecture, tensors, notes: BTreeMap::new() })
    }

    /// Builds a model value by value.
    pub fn from_fn(
        rules: Rules,
        architecture: Architecture,
        mut value: impl FnMut(&TensorSpec, usize) -> f32,
    ) -> Result<Model, ModelError> {
        Model::from_tensors(rules, architecture, |spec| {
            Ok((0..spec.size()).map(|index| value(spec, index)).collect())
        })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Model, ModelError> {
        let damaged = |error: safetensors::SafeTensorError| match FileKind::of(bytes) {
            None | Some(FileKind::Safetensors) => ModelError::Damaged(error.to_string()),
            Some(other) => ModelError::WrongKind(other),
        };
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let entry = |key| header.metadata().as_ref().and_then(|entries| entries.get(key));
        let cause = match entry(Model::MODULE_KEY) {
            Some(_) => MODULE_ADVICE,
            None => "it has no inarow metadata",
        };
        let text = entry(METADATA_KEY).ok_or_else(|| ModelError::Foreign(cause.into()))?;
        let foreign = |error: serde_json::Error| ModelError::Foreign(error.to_string());
        let json: serde_json::Value = serde_json::from_str(text).map_err(foreign)?;
        for (what, key, known) in
            [("format", "version", FORMAT_VERSION), ("planes", "planes", planes::VERSION)]
        {
            if let Some(found) = json[key].as_u64().filter(|&found| found > known) {
                return Err(ModelError::Newer { what, found, known });
            }
        }
        let metadata: Metadata = serde_json::from_value(json).map_err(foreign)?;
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let model = Model::from_tensors(metadata.game, metadata.net, |spec| {
            let view = file.tensor(&spec.name).map_err(|_| "is missing")?;
            if view.dtype() != Dtype::F32 || view.shape() != spec.shape {
                return Err(format!("should be F32 of shape {:?}", spec.shape));
            }
            Ok(view.data().as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect())
        })?;
        Ok(Model { notes: metadata.notes, ..model })
    }

    /// The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let metadata = Metadata {
            version: FORMAT_VERSION,
            planes: planes::VERSION,
            game: self.rules,
            k: self.rules.k(),
            gravity: self.rules.gravity(),
            net: self.architecture,
            notes: self.notes.clone(),
        };
        let json = serde_json::to_string(&metadata).expect("metadata is plain data");
        let specs = self.architecture.tensors();
        let data: Vec<_> = specs.iter().map(|spec| self.tensor_bytes(&spec.name)).collect();
        let views = specs.iter().zip(&data).map(|(spec, bytes)| {
            let view = TensorView::new(Dtype::F32, spec.shape.clone(), bytes);
            (&spec.name, view.expect("sizes are checked when a model is built"))
        });
        safetensors::serialize(views, Some(HashMap::from([(METADATA_KEY.to_owned(), json)])))
            .expect("the views are valid")
    }

    /// The game it was trained on.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// The values of one of `Architecture::tensors`; none for any other name.
    pub fn tensor(&self, name: &str) -> &[f32] {
        self.tensors.get(name).map_or(&[], Vec::as_slice)
    }

    fn tensor_bytes(&self, name: &str) -> Vec<u8> {
        self.tensor(name).iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    /// A layer's weight and bias.
    pub(crate) fn layer(&self, name: &str) -> (&[f32], &[f32]) {
        (self.tensor(&format!("{name}.weight")), self.tensor(&format!("{name}.bias")))
    }

    /// Free text about its origin, such as `command`.
    pub fn notes(&self) -> &BTreeMap<String, String> {
        &self.notes
    }

    pub fn set_note(&mut self, key: &str, text: impl ToString) {
        self.notes.insert(key.to_owned(), text.to_string());
    }

    /// A model plays any board size and win rule with its own k and gravity.
    pub fn check_plays(&self, asked: Rules) -> Result<(), ModelError> {
        match (self.rules.k(), self.rules.gravity()) == (asked.k(), asked.gravity()) {
            true => Ok(()),
            false => Err(ModelError::OtherGame { trained: self.rules, asked }),
        }
    }
}
