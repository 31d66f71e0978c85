//! Reads a request's JSON, and says what is wrong with it.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("The request is malformed: it must be a JSON object ({0}).")]
    Json(#[from] serde_json::Error),
    #[error("The request is malformed: {0}.")]
    Fields(#[from] serde_path_to_error::Error<serde_json::Error>),
}

impl From<Malformed> for inarow_base::Error {
    fn from(fault: Malformed) -> inarow_base::Error {
        inarow_base::Error::usage(fault)
    }
}

/// A field that is `null` counts as left out.
pub fn read_request<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Malformed> {
    let mut fields: Map<String, Json> = serde_json::from_slice(bytes)?;
    fields.retain(|_, value| !value.is_null());
    Ok(serde_path_to_error::deserialize(Json::Object(fields))?)
}
