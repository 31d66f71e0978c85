//! How the server says no.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use inarow_base::Error;
use inarow_base::text::excerpt;
use serde_json::json;

pub struct Refusal(pub StatusCode, pub String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, axum::Json(json!({ "error": excerpt(&self.1, 700) }))).into_response()
    }
}

impl From<Error> for Refusal {
    fn from(mut error: Error) -> Refusal {
        match &mut error {
            Error::Usage(_) => return Refusal(StatusCode::BAD_REQUEST, error.to_string()),
            // The server is stopping, so the page should ask again.
            Error::Interrupted => {
                return Refusal(StatusCode::SERVICE_UNAVAILABLE, "The server is stopping.".into());
            }
            // A browser has no need to know where the server's files lie.
            Error::Input { path, .. } | Error::Io { path, .. } => {
                *path = path.file_name().unwrap_or_default().into();
            }
            _ => {}
        }
        Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}
