//! `charsets.rs` for a JavaScript host, which has those tables already. They would be a quarter of
//! the download.

use std::io::{self, Cursor, Read};

use wasm_bindgen::prelude::*;

use crate::text::decode::Declaration;

#[wasm_bindgen]
extern "C" {
    type TextDecoder;

    #[wasm_bindgen(constructor, catch)]
    fn new(label: &str) -> Result<TextDecoder, JsValue>;

    #[wasm_bindgen(method)]
    fn decode(this: &TextDecoder, bytes: &[u8]) -> String;

    #[wasm_bindgen(js_namespace = ["String", "prototype", "normalize"], js_name = call)]
    pub(crate) fn with_composed_accents(text: &str) -> String;
}

pub(crate) fn as_utf8(
    mut source: impl Read + Send,
    declaration: Declaration,
) -> io::Result<impl Read + Send> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let label = match bytes[..] {
        [0xff, 0xfe, ..] => "utf-16le",
        [0xfe, 0xff, ..] => "utf-16be",
        _ if str::from_utf8(&bytes).is_ok() => "utf-8",
        _ => declaration(&bytes).and_then(|label| str::from_utf8(label).ok()).unwrap_or("latin1"),
    };
    // A file that names an unknown encoding is read as UTF-8.
    let text = match TextDecoder::new(label) {
        Ok(decoder) => decoder.decode(&bytes),
        Err(_) => String::from_utf8_lossy(&bytes).into_owned(),
    };
    Ok(Cursor::new(text))
}
