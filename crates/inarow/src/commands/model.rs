use std::path::PathBuf;

use clap::Subcommand;
use inarow_base::Result;
use inarow_base::text::grouped;
use inarow_base::text::table::{Table, text_cell};
use inarow_data::store::files;
use inarow_engines::{NetEvaluator, Searcher, model_named};
use inarow_game::Position;
use inarow_net::{Int8Net, Model, onnx};
use inarow_zero::selfplay::{self, Recipe};
use serde_json::json;

use crate::console::{self, Format};

#[derive(Subcommand)]
pub enum Command {
    /// Show a model's game, shape, cost and origin
    Info {
        /// A model file, a run folder, or a game's name for its shipped model
        model: PathBuf,
        /// How to print it; json includes the whole config
        #[arg(long, value_enum, default_value = "table")]
        format: Format,
    },
    /// Write a page of Markdown with a model's recipe, cost, strength and version
    Card {
        /// A model file, a run folder, or a game's name for its shipped model
        model: PathBuf,
        /// The file to write, which must be new; without it the page is printed
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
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

const GAMES_SAMPLED: u64 = 32;

/// The mean over the positions of some games that the bare policy plays.
fn multiply_adds(model: &Model) -> Result<u64> {
    let rules = model.rules();
    let mut engine = Searcher::new(NetEvaluator(Int8Net::new(model)), Default::default(), 0);
    let cost = model.architecture().cost(rules);
    let mut costs = Vec::new();
    for number in 0..GAMES_SAMPLED {
        let game = selfplay::play(&Recipe::new(rules), &mut engine, number)?;
        let at = |(ply, _)| Position::from_moves(rules, &game.moves[..ply]).ok();
        costs.extend(game.positions().filter_map(at).map(|position| cost.of(&position)));
    }
    Ok(costs.iter().sum::<u64>() / costs.len().max(1) as u64)
}

fn info(model: &Model, hash: &str, format: Format) -> Result<()> {
    let net = model.architecture();
    let cost = net.cost(model.rules());
    let multiply_adds = multiply_adds(model)?;
    if format == Format::Json {
        return console::print_json(&json!({
            "game": model.rules(), "net": net, "parameters": net.parameter_count(), "hash": hash, "notes": model.notes(),
            "multiply_adds": multiply_adds, "cost": cost,
        }));
    }
    let mut table = Table::new(["game".to_owned(), model.rules().to_string()]);
    let planes = if net.threat_planes { "with" } else { "without" };
    table.push(["net".to_owned(), format!("{net}, {planes} threat planes")]);
    table.push(["parameters".to_owned(), grouped(net.parameter_count() as u64)]);
    let mut of_evaluation = format!("{} multiply-adds", grouped(multiply_adds));
    if !cost.is_fixed() {
        let [fixed, cell, line] = [cost.fixed, cost.per_cell, cost.per_line].map(grouped);
        of_evaluation += &format!(" on average: {fixed} + {cell} a cell + {line} a line");
    }
    table.push(["an evaluation".to_owned(), of_evaluation]);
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
            Command::Card { model, out } => {
                let card = super::model_card::card(&model)?;
                let Some(out) = out else { return console::print(&card) };
                files::publish_new(&out, card)?;
                console::print(&format!("Wrote {}\n", out.display()))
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
