//! `state.safetensors`: a trainer's state and the work's progress in one file, so that they change
//! together.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use inarow_base::{Error, Result, migrate};
use inarow_data::store::{Record, check_version, files, read};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::train::trainer::TrainerState;

const METADATA_KEY: &str = "inarow-checkpoint";
/// The tensor that holds `TrainerState::bytes`, if there are any.
const BYTES_TENSOR: &str = "bytes";
const LARGEST_MB: u64 = 1024;

/// How far a run or a training has come.
pub trait Progress: Serialize + DeserializeOwned {
    /// For messages, such as `a run`.
    const FOLDER_KIND: &str;
    const FORMAT: &str;
    const FORMAT_VERSION: u64;

    /// What must stay the same for the work to go on.
    fn identity(&self) -> impl Serialize;
}

pub struct Saved<P> {
    pub trainer: TrainerState,
    pub progress: P,
}

#[derive(Serialize, Deserialize)]
struct Metadata<P> {
    version: u64,
    steps: u64,
    /// Of the tensors' bytes, in the order of their names here.
    crc32c: u32,
    tensors: Vec<String>,
    progress: P,
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::in_file(path, format!("the checkpoint is damaged ({cause})"))
}

fn read_metadata<P: Progress>(path: &Path, bytes: &[u8]) -> Result<Metadata<P>> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(|cause| damaged(path, cause))?;
    let text = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
    let text = text.ok_or_else(|| damaged(path, "it has no metadata"))?;
    let mut json: Json = serde_json::from_str(text).map_err(|cause| damaged(path, cause))?;
    let version = json["version"].as_u64().unwrap_or(0);
    check_version(version, P::FORMAT_VERSION).map_err(|cause| Error::in_file(path, cause))?;
    migrate::record(P::FORMAT, version, &mut json);
    serde_json::from_value(json).map_err(|cause| damaged(path, cause))
}

impl<P: Progress> Record for Saved<P> {
    const FILE_NAME: &str = "state.safetensors";
    const FOLDER_KIND: &str = P::FOLDER_KIND;

    fn read(path: &Path) -> Result<Saved<P>> {
        let bytes = read::bytes(path, LARGEST_MB)?;
        let metadata = read_metadata(path, &bytes)?;
        let file = SafeTensors::deserialize(&bytes).map_err(|cause| damaged(path, cause))?;
        let mut checksum = 0;
        let mut trainer = TrainerState::new(metadata.steps, Vec::new());
        for name in metadata.tensors {
            let view = file.tensor(&name).map_err(|cause| damaged(path, cause))?;
            checksum = crc32c::crc32c_append(checksum, view.data());
            if view.dtype() == Dtype::U8 {
                trainer.bytes = view.data().to_vec();
                continue;
            }
            let words = view.data().as_chunks().0;
            trainer.tensors.push((name, words.iter().copied().map(f32::from_le_bytes).collect()));
        }
        if checksum != metadata.crc32c {
            return Err(damaged(path, "its checksum is wrong"));
        }
        Ok(Saved { trainer, progress: metadata.progress })
    }

    fn write(&self, path: &Path) -> Result<()> {
        let TrainerState { steps, tensors, bytes: own_bytes } = &self.trainer;
        let bytes_of = |values: &[f32]| values.iter().flat_map(|x| x.to_le_bytes()).collect();
        let data: Vec<Vec<u8>> = tensors.iter().map(|(_, values)| bytes_of(values)).collect();
        let mut views = Vec::new();
        for ((name, values), bytes) in tensors.iter().zip(&data) {
            let view = TensorView::new(Dtype::F32, vec![values.len()], bytes);
            views.push((name.as_str(), view.map_err(Error::failed)?));
        }
        if !own_bytes.is_empty() {
            let view = TensorView::new(Dtype::U8, vec![own_bytes.len()], own_bytes);
            views.push((BYTES_TENSOR, view.map_err(Error::failed)?));
        }
        let metadata = Metadata {
            version: P::FORMAT_VERSION,
            steps: *steps,
            crc32c: views.iter().fold(0, |sum, (_, view)| crc32c::crc32c_append(sum, view.data())),
            tensors: views.iter().map(|(name, _)| (*name).to_owned()).collect(),
            progress: &self.progress,
        };
        let text = serde_json::to_string(&metadata).map_err(Error::failed)?;
        let header = HashMap::from([(METADATA_KEY.to_owned(), text)]);
        let bytes = safetensors::serialize(views, Some(header)).map_err(Error::failed)?;
        if bytes.len() as u64 > LARGEST_MB << 20 {
            return Err(Error::in_file(path, format!("would pass the limit of {LARGEST_MB} MB")));
        }
        files::publish(path, bytes)
    }

    fn identity(&self) -> impl Serialize {
        self.progress.identity()
    }
}
