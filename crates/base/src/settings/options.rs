//! Declared settings as the options of an engine, such as `net:noise=0.25`.

use crate::spec::{Spec, SpecError};
use serde_json::Value as Json;

use crate::settings::declare::Section;
use crate::settings::values::{leaves, with_leaves};

/// The option `key`, read as the type of its `default`.
fn read(spec: &Spec, key: &str, default: &Json) -> Result<Option<Json>, SpecError> {
    let Some(text) = spec.text(key) else { return Ok(None) };
    let must_be =
        |what: &str| SpecError::new(format!("{}: {key} must be {what}, not {text:?}", spec.name()));
    let value = match default {
        Json::Bool(_) => spec.flag(key)?.into(),
        Json::Number(number) if number.is_f64() => {
            let number = text.parse().ok().and_then(serde_json::Number::from_f64);
            number.ok_or_else(|| must_be("a number"))?.into()
        }
        Json::Number(_) => text.parse::<u64>().map_err(|_| must_be("a whole number"))?.into(),
        _ => text.to_lowercase().into(),
    };
    Ok(Some(value))
}

/// `defaults`, changed by those of the spec's options that are its keys.
pub fn with_options<S: Section>(defaults: S, spec: &Spec) -> Result<S, SpecError> {
    let mut settings = defaults;
    for (key, default) in leaves(&settings) {
        let Some(value) = read(spec, &key, &default)? else { continue };
        let fault = |cause: String| SpecError::new(format!("{}: {cause}", spec.name()));
        settings = with_leaves(&settings, [(key.clone(), value)])
            .map_err(|cause| fault(format!("{key}: {cause}")))?;
        let typed = spec.text(&key).unwrap_or_default();
        settings.check().map_err(|cause| fault(format!("{cause}, not {typed:?}")))?;
    }
    Ok(settings)
}
