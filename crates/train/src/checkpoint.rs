//! The optimiser's tensors and the caller's own progress in one file, so that they change together.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use inarow_support::config::check_version;
use inarow_support::{Error, Result, files};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};
use tch::Tensor;

use crate::Learner;
use crate::net::floats;

const FORMAT_VERSION: u64 = 1;
const METADATA_KEY: &str = "inarow-checkpoint";
const NAMES: [&str; 4] = ["weights", "momentum", "variance", "average"];
const LARGEST_MB: u64 = 1024;

/// A saved state of training.
pub struct Checkpoint {
    path: PathBuf,
    tensors: Vec<Vec<u8>>,
    metadata: Json,
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(path, format!("the checkpoint is damaged ({cause})"))
}

fn checksum(tensors: &[Vec<u8>]) -> u32 {
    tensors.iter().fold(0, |sum, bytes| crc32c::crc32c_append(sum, bytes))
}

impl Checkpoint {
    pub fn save(path: &Path, learner: &Learner, progress: &impl Serialize) -> Result<()> {
        let state = &learner.state;
        let tensors =
            [&state.weights, &state.momentum, &state.variance, &state.average].map(|tensor| {
                floats(tensor).into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>()
            });
        let metadata = json!({
            "version": FORMAT_VERSION,
            "steps": state.steps,
            "crc32c": checksum(&tensors),
            "progress": progress,
        });
        let views = NAMES.iter().zip(&tensors).map(|(name, bytes)| {
            TensorView::new(Dtype::F32, vec![bytes.len() / 4], bytes).map(|view| (name, view))
        });
        let views: Vec<_> = views.collect::<Result<_, _>>().map_err(Error::failed)?;
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), metadata.to_string())]);
        files::publish(path, safetensors::serialize(views, Some(metadata)).map_err(Error::failed)?)
    }

    /// `None` when there is no such file.
    pub fn load(path: &Path) -> Result<Option<Checkpoint>> {
        if !path.exists() {
            return Ok(None);
        }
        let bytes = files::read(path, LARGEST_MB)?;
        let (_, header) = SafeTensors::read_metadata(&bytes).map_err(|e| damaged(path, e))?;
        let text = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let metadata: Json =
            serde_json::from_str(text.map_or("", String::as_str)).map_err(|e| damaged(path, e))?;
        check_version(metadata["version"].as_u64().unwrap_or(0), FORMAT_VERSION)
            .map_err(|cause| Error::in_file(path, cause))?;
        let file = SafeTensors::deserialize(&bytes).map_err(|e| damaged(path, e))?;
        let tensors = NAMES.iter().map(|name| file.tensor(name).map(|view| view.data().to_vec()));
        let tensors: Vec<_> = tensors.collect::<Result<_, _>>().map_err(|e| damaged(path, e))?;
        if metadata["crc32c"] != checksum(&tensors) {
            return Err(damaged(path, "its checksum is wrong"));
        }
        Ok(Some(Checkpoint { path: path.to_owned(), tensors, metadata }))
    }

    pub fn progress<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.metadata["progress"]).map_err(|error| damaged(&self.path, error))
    }

    /// Puts the saved state into a learner of the same architecture.
    pub fn restore(&self, learner: &mut Learner) -> Result<()> {
        let state = &mut learner.state;
        for (target, bytes) in state.tensors_mut().into_iter().zip(&self.tensors) {
            if bytes.len() != 4 * target.numel() {
                return Err(damaged(&self.path, "it is for a net of another size"));
            }
            let values: Vec<_> =
                bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
            *target = Tensor::from_slice(&values).to_device(target.device());
        }
        state.steps =
            self.metadata["steps"].as_u64().ok_or_else(|| damaged(&self.path, "no step count"))?;
        Ok(())
    }
}
