//! What every trainer of a teacher and its student agrees on.

use inarow_net::{Architecture, Cost, Model};

use crate::train::settings::Settings;

/// Among the notes of a student's model: its teacher's shape, as JSON.
pub const TEACHER_NOTE: &str = "teacher";

/// A teacher's value is free of the results' noise, so its student can weigh it this much more.
const VALUE_FACTOR: f64 = 4.0;
/// The top of that setting's range.
const MOST_VALUE_WEIGHT: f64 = 100.0;

/// The shape of the net that taught `model`, if one did.
pub fn teacher_of(model: &Model) -> Option<Architecture> {
    let net: Architecture = serde_json::from_str(model.notes().get(TEACHER_NOTE)?).ok()?;
    net.check().ok().map(|()| net)
}

/// Nothing, for a model that has no teacher.
pub fn cost_of_teacher(model: &Model) -> Cost {
    teacher_of(model).map(|net| net.cost(model.rules())).unwrap_or_default()
}

pub fn settings_of_student(of_teacher: &Settings) -> Settings {
    let mut settings = of_teacher.clone();
    settings.value_weight = (VALUE_FACTOR * settings.value_weight).min(MOST_VALUE_WEIGHT);
    settings
}
