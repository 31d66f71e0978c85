//! Settings: each is declared once, with its default, range and help, and then set in layers.

mod changes;
mod declare;
mod entries;
mod layers;
mod options;
mod values;

pub use changes::{Change, changes};
pub use declare::{
    Any, Custom, Declaration, Flat, Multiples, Nested, Rule, Section, Unlisted, within,
};
pub use entries::{Entry, LARGEST_TOML_MB, entries, key_of};
pub use layers::Layers;
pub use options::with_options;
pub use values::{leaves, to_json, to_toml, with_leaves};
