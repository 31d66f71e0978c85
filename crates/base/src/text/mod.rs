//! Users' text: decoding what they saved, reading and writing tables, and showing text safely.

mod decode;
mod document;
mod names;
mod show;
pub mod table;

pub use decode::{Text, content_lines, decode_file};
pub use document::Document;
pub use names::plain_name;
pub use show::{counted, excerpt, grouped};
