//! From `model=` to evaluators.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use inarow_base::spec::Spec;
use inarow_base::system::Disk;
use inarow_base::{Error, FileKind, Files, Result, fingerprint};
use inarow_game::{Cell, Position, Rules};
use inarow_net::{FloatNet, Int8Net, Model, Network, Wdl};
use inarow_search::{Batching, EvalError, Evaluator, Evaluators};

use crate::kind::OptionInfo;
use crate::shipped;

const LARGEST_TORCHSCRIPT_MB: u64 = 2048;

pub(crate) const MODEL: OptionInfo =
    OptionInfo("model", "the shipped one", "a model file, a run folder, or a TorchScript .pt file");

/// Opens the bytes of a TorchScript file for a game.
pub type TorchScriptLoader = fn(&[u8], Rules) -> Result<Evaluators>;

/// A network as an `Evaluator`.
#[derive(Clone)]
pub struct NetEvaluator<N>(pub N);

impl<N: Network> Evaluator for NetEvaluator<N> {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        Ok(self.0.evaluate(at, moves, logits).value())
    }

    fn evaluate_with_draw(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<(f32, Option<f32>), EvalError> {
        let wdl @ Wdl([_, draw, _]) = self.0.evaluate(at, moves, logits);
        Ok((wdl.value(), Some(draw)))
    }
}

/// Gives each thread a clone of `network`.
pub fn evaluators_of<N: Network + Clone + Send + Sync + 'static>(network: N) -> Evaluators {
    Arc::new(move || Box::new(NetEvaluator(network.clone())))
}

/// Reads a model file, or the model of a run folder, and its fingerprint.
pub fn read_model(path: &Path) -> Result<(Model, String)> {
    read_model_from(&Disk, path)
}

/// The same, or the shipped model where `path` is no file, but a game's name.
pub fn model_named(path: &Path) -> Result<(Model, String)> {
    let game = path.to_str().and_then(|name| name.parse::<Rules>().ok());
    match (read_model(path), game) {
        (Err(Error::Io { source, .. }), Some(rules)) if source.kind() == ErrorKind::NotFound => {
            shipped::model(rules)
        }
        (read, _) => read,
    }
}

/// Whether `path` is a game's name, which stood for the model of this `fingerprint` in an earlier
/// release. Work that began with that model goes on under the name.
#[doc(hidden)]
pub fn named_formerly(path: &Path, fingerprint: &str) -> bool {
    let game = path.to_str().and_then(|name| name.parse::<Rules>().ok());
    game.is_some_and(|rules| shipped::is_former_model(rules, fingerprint))
}

fn read_model_from(files: &dyn Files, path: &Path) -> Result<(Model, String)> {
    let path = if files.is_folder(path) { &path.join("model.safetensors") } else { path };
    let bytes = files.read(path, Model::LARGEST_FILE_MB)?;
    if FileKind::of(&bytes) == Some(FileKind::PyTorch) {
        let cause = "is a PyTorch file, and this needs an inarow model (.safetensors); a TorchScript module can only be played, as net:model=NAME.pt";
        return Err(Error::in_file(path, cause));
    }
    let model = Model::from_bytes(&bytes).map_err(|cause| Error::in_file(path, cause))?;
    Ok((model, fingerprint(&bytes)))
}

/// A net that a program hands over, with its fingerprint.
#[derive(Clone)]
pub enum GivenNet {
    Model(Arc<Model>, String),
    Evaluators(Evaluators, Batching, Option<String>),
}

pub(crate) enum Weights {
    Ours(Model),
    TorchScript(Arc<[u8]>),
    Unseen(Batching),
}

pub(crate) struct LoadedModel {
    pub evaluators: Evaluators,
    pub fingerprint: Option<String>,
    pub weights: Weights,
}

/// What the host has handed over to open models with.
#[derive(Clone)]
pub(crate) struct Models {
    pub files: Arc<dyn Files>,
    pub torchscript: Option<TorchScriptLoader>,
    pub given: Option<GivenNet>,
}

impl Models {
    /// The model that `model=` and `precision=` name.
    pub fn load(&self, spec: &Spec, rules: Rules) -> Result<LoadedModel> {
        let in_floats = spec.choice("precision", &[("int8", false), ("f32", true)])?;
        let (model, fingerprint) = match (self.given.clone(), spec.text(MODEL.0).map(Path::new)) {
            (Some(GivenNet::Evaluators(evaluators, batching, fingerprint)), _) => {
                let weights = Weights::Unseen(batching);
                return Ok(LoadedModel { evaluators, fingerprint, weights });
            }
            (Some(GivenNet::Model(model, fingerprint)), _) => {
                model.check_plays(rules).map_err(Error::usage)?;
                (Model::clone(&model), fingerprint)
            }
            (None, Some(path)) if is_torchscript(path) => {
                return self.load_torchscript(path, rules);
            }
            (None, Some(path)) => {
                let (model, fingerprint) = read_model_from(self.files.as_ref(), path)?;
                model.check_plays(rules).map_err(|cause| Error::in_file(path, cause))?;
                (model, fingerprint)
            }
            (None, None) => shipped::model(rules)?,
        };
        let evaluators = match in_floats {
            Some(true) => evaluators_of(FloatNet::new(&model)),
            _ => evaluators_of(Int8Net::new(&model)),
        };
        Ok(LoadedModel {
            evaluators,
            fingerprint: Some(fingerprint),
            weights: Weights::Ours(model),
        })
    }

    fn load_torchscript(&self, path: &Path, rules: Rules) -> Result<LoadedModel> {
        let bytes = self.files.read(path, LARGEST_TORCHSCRIPT_MB)?;
        let Some(load) = self.torchscript else {
            let cause = "a TorchScript model needs libtorch, and this build is without it";
            return Err(Error::in_file(path, cause));
        };
        Ok(LoadedModel {
            evaluators: load(&bytes, rules).map_err(|cause| Error::in_file(path, cause))?,
            fingerprint: Some(fingerprint(&bytes)),
            weights: Weights::TorchScript(bytes.into()),
        })
    }
}

fn is_torchscript(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pt"))
}
