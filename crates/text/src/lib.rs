//! Users' text: decoding what they saved, reading and writing tables, and showing text safely.

mod decode;
mod show;
pub mod table;

pub use decode::{content_lines, decode, decode_declared, decode_file};
pub use show::{excerpt, grouped};
