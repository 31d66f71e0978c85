//! The readers of game records as WebAssembly. With their tables of encodings they are large, so the
//! site fetches them only when a file is opened.
#![no_main]

use inarow_page::{Record, read_request};
use wasm_bindgen::prelude::*;

/// Both the question and the answer are JSON.
#[wasm_bindgen]
pub fn open_record(question: &str) -> Result<String, JsError> {
    Ok(read_request::<Record>(question.as_bytes())?.open()?.to_string())
}
