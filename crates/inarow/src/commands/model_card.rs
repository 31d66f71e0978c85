//! `inarow model card`: a page of Markdown that says how a model was made, and how strong it is.

use std::ops::ControlFlow;
use std::path::Path;

use inarow_arena::openings::Generator;
use inarow_arena::{Controls, Fixture, Match, Ratings, Results};
use inarow_base::text::grouped;
use inarow_base::text::table::{Table, markdown_text};
use inarow_base::{Result, VERSION};
use inarow_engines::{DEFAULT_CACHE_MB, FixedSearch, evaluators_of, model_named, net_engine};
use inarow_lab::Provenance;
use inarow_net::{Int8Net, Model};

use crate::ctrl_c::{self, CANCEL};

/// A model that no run has rated plays so many pairs of games against `table`, at so many simulations.
const PAIRS: usize = 200;
const SIMULATIONS: u32 = 16;
const UNKNOWN: &str = "not recorded";

fn strength_in_a_match(model: &Model) -> Result<String> {
    let rules = model.rules();
    let search = FixedSearch { settings: Default::default(), simulations: SIMULATIONS };
    let net = net_engine(evaluators_of(Int8Net::new(model)), search, DEFAULT_CACHE_MB);
    let table = ctrl_c::registry().prepare("table", rules)?;
    let openings = Generator::new(rules, 0)?.cancelled_by(&CANCEL).generate(PAIRS)?;
    let fixtures: Vec<_> = (0..PAIRS).map(|number| Fixture::new(&net, &table, number)).collect();
    let mut pairs = Vec::new();
    Match::new(rules, &openings, &Controls::default(), 0).cancelled_by(&CANCEL).play(
        &fixtures,
        |pair| {
            pairs.push(pair);
            Ok(ControlFlow::Continue(()))
        },
    )?;
    let ratings = Ratings::fit(&Results::of_pairs(&pairs)?, Some("table"), true)?;
    let rating = ratings.get(net.name()).expect("it has played");
    Ok(format!("{} at {SIMULATIONS} simulations: {}", rating.shown(), rating.evidence()))
}

fn strength_in_its_run(run: &Provenance) -> Option<String> {
    let cell = |name| run.strength.get(name);
    let (elo, effort, games) = (cell("elo")?, &run.effort, cell("rating_games")?);
    Some(match cell("bound").map(String::as_str) {
        None => {
            format!("{elo} at {effort}: {} to {}, from {games} games", cell("low")?, cell("high")?)
        }
        Some("lower") => format!("at least {elo} at {effort}, from {games} games"),
        Some("upper") => format!("at most {elo} at {effort}, from {games} games"),
        Some(_) => return None,
    })
}

fn section<const N: usize>(title: &str, rows: [(&str, Option<String>); N]) -> String {
    let mut table = Table::new(["", "value"]);
    for (name, value) in rows {
        table.push([name.to_owned(), value.unwrap_or_else(|| UNKNOWN.to_owned())]);
    }
    format!("\n## {title}\n\n{}", table.markdown())
}

/// As a block of code, which nothing in it can end.
fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
}

pub fn card(path: &Path) -> Result<String> {
    let run = Provenance::of(path)?;
    // A run's net may be a user's own, which is none of our models.
    let (model, hash) = match (model_named(path), &run) {
        (Ok((model, hash)), _) => (Some(model), hash),
        (Err(_), Some(run)) => (None, run.hash.clone()),
        (Err(error), None) => return Err(error),
    };
    let (run, model) = (run.as_ref(), model.as_ref());
    let note = |key: &str| model?.notes().get(key).cloned();
    let game =
        model.map(Model::rules).or(run.map(|run| run.game)).expect("there is one or the other");
    let net = model.map_or("a user's own".to_owned(), |model| {
        let net = model.architecture();
        format!("{net}, with {} parameters", grouped(net.parameter_count() as u64))
    });
    let strength = match (run.and_then(strength_in_its_run), model) {
        (None, Some(model)) => Some(strength_in_a_match(model)?),
        (rated, _) => rated,
    };
    let costs = run.map(|run| run.costs);
    let games = costs.map(|costs| costs.games).or_else(|| note("games")?.parse().ok());
    let command = run.map(|run| run.command.clone()).or_else(|| note("command"));
    let config = run.map(|run| run.config.clone()).or_else(|| note("config"));

    let mut card = format!("# A model of {}\n", markdown_text(&game.to_string()));
    card += &section(
        "Version",
        [
            ("net", Some(net)),
            ("hash of the file", Some(hash)),
            (
                "generation",
                costs.map(|it| it.generation.to_string()).or_else(|| note("generation")),
            ),
            (
                "trained by inarow",
                run.map(|run| run.programs.join(", ")).or_else(|| note("program")),
            ),
            ("this card by inarow", Some(VERSION.to_owned())),
        ],
    );
    card += &section("Strength", [("Elo above the weight table, with its 95% interval", strength)]);
    card += &section(
        "Cost",
        [
            ("self-play games", games.map(grouped)),
            ("evaluations in self-play", costs.map(|costs| grouped(costs.evaluations))),
            ("training samples", costs.map(|costs| grouped(costs.samples))),
            (
                "floating-point operations",
                costs.and_then(|it| it.flops).map(|it| format!("{it:.2e}")),
            ),
            ("minutes, with rating", costs.map(|costs| format!("{:.1}", costs.seconds / 60.0))),
        ],
    );
    card +=
        "\nThe cost leaves out that of any model which the settings name as `init`.\n\n## Recipe\n";
    for (title, text) in [("command", command), ("settings", config)] {
        card += &match text.filter(|text| !text.is_empty()) {
            Some(text) => format!("\nIts {title}:\n\n{}", indented(&text)),
            None => format!("\nIts {title}: {UNKNOWN}.\n"),
        };
    }
    Ok(card)
}
