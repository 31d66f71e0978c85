use std::path::PathBuf;

use clap::Subcommand;
use inarow_base::Result;
use inarow_base::text::grouped;
use inarow_base::text::table::{Table, text_cell};
use inarow_data::store::files;
use inarow_engines::model_named;
use inarow_net::{Model, onnx};
use serde_json::json;

use crate::console::{self, Format};

#[derive(Subcommand)]
pub enum Command {
    /// Show a model's game, shape and origin
    Info {
        /// A model file, a run folder, or a game's name for its shipped model
        model: PathBuf,
        /// How to print it; json includes the whole config
        #[arg(long, value_enum, default_value = "table")]
        format: Format,
    },
    /// Write a model as ONNX, for any batch size
    Export {
        /// A model file, a run folder, or a game's name for its shipped model
        model: PathBuf,
        /// The file to write, which must be new; the ending .safetensors makes a plain copy
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

fn info(model: &Model, hash: &str, format: Format) -> Result<()> {
    let net = model.architecture();
    if format == Format::Json {
        return console::print_json(&json!({
            "game": model.rules(), "net": net, "parameters": net.parameter_count(), "hash": hash, "notes": model.notes(),
        }));
    }
    let mut table = Table::new(["game".to_owned(), model.rules().to_string()]);
    let planes = if net.threat_planes { "with" } else { "without" };
    table.push(["net".to_owned(), format!("{net}, {planes} threat planes")]);
    table.push(["parameters".to_owned(), grouped(net.parameter_count() as u64)]);
    table.push(["hash".to_owned(), hash.to_owned()]);
    model
        .notes()
        .iter()
        .filter(|(_, text)| !text.contains('\n'))
        .for_each(|(key, text)| table.push([text_cell(key), text_cell(text)]));
    console::print_table(&table, format)
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Command::Info { model, format } => {
                model_named(&model).and_then(|(model, hash)| info(&model, &hash, format))
            }
            Command::Export { model, out } => {
                let model = model_named(&model)?.0;
                let is_copy = out
                    .extension()
                    .is_some_and(|ending| ending.eq_ignore_ascii_case("safetensors"));
                files::publish_new(
                    &out,
                    if is_copy { model.to_bytes() } else { onnx::export(&model) },
                )?;
                console::print(&format!("Wrote {}\n", out.display()))
            }
        }
    }
}
