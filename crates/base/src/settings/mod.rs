//! Settings: each is declared once, with its default, range and help, and then set in layers.

mod changes;
mod declare;
mod entries;
mod layers;
mod named;
mod options;
mod unused;
mod values;

#[doc(inline)]
pub use crate::declare_settings as settings;
pub use changes::{Change, changes, refuse_changes};
pub use declare::{
    Any, Custom, Declaration, Flat, Multiples, Nested, Rule, Section, Unlisted, each_once, within,
};
pub use entries::{Entry, LARGEST_TOML_MB, entries, key_of};
pub use layers::Layers;
pub use named::Named;
pub use options::with_options;
pub use unused::{Unused, config_text, refuse_unused};
pub use values::{leaves, one_or_many, to_json, to_toml, with_leaves};
