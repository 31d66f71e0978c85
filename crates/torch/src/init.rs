//! The first weights: He's initialisation, with each block and each head starting small.

use inarow_base::seed;
use inarow_net::{NetKind, Role, planes};
use rand::Rng;
use tch::Tensor;

use crate::layout::{Layout, Section, Slot};
use crate::scaling::plane_of;

/// A line net gives the cells outside its focus a logit of 0, so those inside start higher.
const FOCUS_LOGIT: f32 = 4.0;

fn gain(slot: &Slot) -> f32 {
    match slot.role {
        _ if slot.section == Section::Biases => 0.0,
        Role::HeadOutput => 0.05,
        Role::BlockOutput => 0.25,
        Role::Line(_) => 0.4,
        Role::Stem | Role::BlockInner | Role::HeadHidden => 1.0,
    }
}

pub(crate) fn random(layout: &Layout, seed: u64) -> Tensor {
    let mut rng = seed::stream("weights", &[seed]);
    let mut values = Vec::new();
    for slot in &layout.slots {
        if slot.spec.name == "policy.bias" && layout.architecture.kind == NetKind::Lines {
            values.push(FOCUS_LOGIT);
            continue;
        }
        let bound = gain(slot) * (6.0 / slot.fan_in() as f32).sqrt();
        values.extend(slot.model_indices().map(|index| match plane_of(slot, index) {
            // A plane that this game never sets then keeps no weight to disturb another game.
            Some(plane) if planes::OPTIONAL.contains(&plane) => 0.0,
            _ => bound * rng.random_range(-1.0..1.0),
        }));
    }
    Tensor::from_slice(&values)
}
