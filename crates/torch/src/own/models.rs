use std::collections::HashMap;
use std::sync::Arc;

use inarow_base::{Error, Result};
use inarow_data::store::check_version;
use inarow_net::Cost;
use inarow_search::Evaluators;
use inarow_zero::replay::Input;
use inarow_zero::train::{Answers, BatchNet, ModelSource, OneAtATime, SteadyRows};
use safetensors::SafeTensors;
use tch::Tensor;

use super::builder::{Builder, Built, Net};
use crate::device::Device;
use crate::outputs::answers_to;

pub(super) const CHECKPOINT_KEY: &str = "inarow-own-net";
pub(super) const CHECKPOINT_VERSION: u64 = 1;

type Weights = HashMap<String, Vec<f32>>;

fn read_weights(checkpoint: &[u8]) -> Result<Weights> {
    let (_, header) = SafeTensors::read_metadata(checkpoint).map_err(Error::failed)?;
    let about = header.metadata().as_ref().and_then(|entries| entries.get(CHECKPOINT_KEY));
    let about = about.ok_or_else(|| Error::failed("not a checkpoint of a net of your own"))?;
    let about: serde_json::Value = serde_json::from_str(about).map_err(Error::failed)?;
    check_version(about["version"].as_u64().unwrap_or(0), CHECKPOINT_VERSION)
        .map_err(Error::Failed)?;
    let file = SafeTensors::deserialize(checkpoint).map_err(Error::failed)?;
    let values =
        |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    Ok(file.iter().map(|(name, view)| (name.to_owned(), values(view.data()))).collect())
}

/// A net with a checkpoint's weights.
struct Player {
    net: Box<dyn Net>,
    device: Device,
}

impl Player {
    fn new(builder: &Builder, weights: &Weights, device: Device) -> Result<Player> {
        let Built { net, variables, .. } = builder.build(device);
        for (name, variable) in variables {
            let values = weights.get(&name).filter(|values| values.len() == variable.numel());
            let values =
                values.ok_or_else(|| Error::failed(format!("its {name} is not this net's")))?;
            variable.detach().copy_(&Tensor::from_slice(values).view_as(&variable));
        }
        Ok(Player { net, device })
    }
}

impl BatchNet for Player {
    fn forward(&mut self, input: &Input) -> Result<Answers> {
        answers_to(input, self.device, |planes| Ok(self.net.forward(&planes, false)))
    }
}

pub(super) struct OwnModels {
    pub builder: Builder,
    pub device: Device,
    pub cost: Cost,
}

impl ModelSource for OwnModels {
    fn evaluators(&self, checkpoint: &[u8]) -> Result<Evaluators> {
        let weights = read_weights(checkpoint)?;
        let builder = self.builder.clone();
        let build = move || Player::new(&builder, &weights, Device::CPU);
        build()?;
        Ok(Arc::new(move || Box::new(OneAtATime(build().expect("these weights have fitted once")))))
    }

    fn cost(&self, _: &[u8]) -> Result<Option<Cost>> {
        Ok(Some(self.cost))
    }

    fn batch_nets(
        &self,
        checkpoint: &[u8],
        batch: usize,
        threads: usize,
    ) -> Result<Vec<Box<dyn BatchNet>>> {
        let weights = read_weights(checkpoint)?;
        let build = |_| {
            let player = Player::new(&self.builder, &weights, self.device)?;
            Ok(Box::new(SteadyRows::new(player, batch, self.device.is_gpu())) as _)
        };
        (0..self.device.parts(threads)).map(build).collect()
    }
}
