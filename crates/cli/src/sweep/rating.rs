//! The checkpoints of all runs, in one fit.

use std::collections::HashSet;
use std::ops::ControlFlow;

use inarow::accuracy;
use inarow_arena::openings::Generator;
use inarow_arena::{Controls, Fixture, Ledger, Match, Rating, Ratings};
use inarow_engines::Blueprint;
use inarow_support::table::TableReader;
use inarow_support::{Error, Result, files};

use super::Plan;
use super::plan::Trial;
use crate::console;

/// Columns of a run's `elo.csv` that a sweep passes on.
pub const COSTS: [&str; 6] =
    ["generation", "seconds", "games", "evaluations", "samples", "policy_error"];
const OPENINGS: usize = 1000;

/// A run's last checkpoint within a share of the budget.
pub struct Point<'a> {
    pub trial: &'a Trial,
    /// From 1 to `points`.
    pub number: usize,
    pub costs: [Option<f64>; 6],
    pub rating: Option<Rating>,
    /// On the game's solved positions, at the rating's search.
    pub search_error: Option<f64>,
    engine: Blueprint,
}

fn points_of<'a>(plan: &Plan, trial: &'a Trial) -> Result<Vec<Point<'a>>> {
    let (config, folder) = (&plan.config, plan.out.join(&trial.place));
    let (mut table, mut rows) = (TableReader::open(&folder.join("elo.csv"), &COSTS)?, Vec::new());
    let columns = table.columns(COSTS);
    while let Some(row) = table.next_row()? {
        let mut costs = [None; 6];
        costs
            .iter_mut()
            .zip(columns)
            .try_for_each(|(cost, column)| row.number(column).map(|number| *cost = number))?;
        rows.push(costs);
    }
    let spent = |costs: &[Option<f64>; 6]| costs[1 + config.unit as usize].unwrap_or(0.0);
    let point = |number: usize| {
        let limit = if number == config.points {
            f64::INFINITY
        } else {
            config.budget * number as f64 / config.points as f64
        };
        let costs = *rows
            .iter()
            .rfind(|costs| spent(costs) <= limit)
            .or(rows.first())
            .ok_or_else(|| Error::in_file(&folder, "has no checkpoint"))?;
        let model = inarow::run::checkpoint_path(&folder, costs[0].unwrap_or(0.0) as u64);
        let checkpoint = model.file_stem().unwrap_or_default().display();
        let text = format!("net:sims={},cache=0", config.rating.sims);
        let engine = inarow::registry().prepare_with(
            &text,
            &[("model", &model.to_string_lossy())],
            trial.config.game,
        )?;
        // With its hash, so that a run that was deleted and made again is a new player.
        let name = format!(
            "{}/{checkpoint}/{:.6}",
            trial.place.trim_start_matches("runs/"),
            engine.fingerprint()
        );
        Ok(Point {
            trial,
            number,
            costs,
            rating: None,
            search_error: None,
            engine: engine.named(&name),
        })
    };
    (1..=config.points).map(point).collect()
}

/// Of every eight pairs, a checkpoint plays one against the table, one against the point before,
/// and six against other runs at its own point, where the differences are to be measured.
fn fixtures<'a>(plan: &Plan, points: &'a [Point], table: &'a Blueprint) -> Vec<Fixture<'a>> {
    let (runs, each) = (plan.trials.len(), plan.config.points);
    let (mut fixtures, mut seen) = (Vec::new(), HashSet::new());
    for (pair, (at, point)) in (0..plan.config.rating.games / 2)
        .flat_map(|pair| points.iter().enumerate().map(move |entry| (pair, entry)))
    {
        let rival = (at / each + 1 + (pair - pair.div_ceil(4)) % (runs - 1).max(1)) % runs * each
            + at % each;
        let opponent = match pair % 8 {
            0 => table,
            4 => &points[rival - usize::from(point.number > 1)].engine,
            _ => &points[rival].engine,
        };
        let opponent = if opponent.name() == point.engine.name() { table } else { opponent };
        let number = 2 * pair + usize::from(point.engine.name() < opponent.name());
        if seen.insert((point.engine.name(), opponent.name(), number)) {
            fixtures.push(Fixture::new(&point.engine, opponent, number));
        }
    }
    fixtures
}

pub fn rate(plan: &Plan) -> Result<Vec<Point<'_>>> {
    let (rules, path) = (plan.trials[0].config.game, plan.out.join("openings.txt"));
    let points: Vec<_> =
        plan.trials.iter().map(|trial| points_of(plan, trial)).collect::<Result<_>>()?;
    let mut points: Vec<_> = points.into_iter().flatten().collect();
    if !path.exists() {
        files::publish(
            &path,
            inarow_data::openings::format(&Generator::new(rules, 0)?.generate(OPENINGS)?, rules),
        )?;
    }
    let (openings, table) =
        (inarow_data::openings::read(&path, rules)?, inarow::registry().prepare("table", rules)?);
    let (mut ledger, mut missing) = (Ledger::open(&plan.out)?, fixtures(plan, &points, &table));
    missing.retain(|fixture| !ledger.has(fixture));
    let bar = console::bar(2 * missing.len() as u64, "rating games");
    Match::new(rules, &openings, &Controls::default(), 0).play(&missing, |pair| {
        bar.inc(2);
        ledger.add(pair).map(|_| ControlFlow::Continue(()))
    })?;
    bar.finish_and_clear();
    let ratings = Ratings::fit(&ledger.results()?, None, false)?;
    files::publish(&plan.out.join("games.csv"), ledger.games_table(rules).csv())?;
    files::publish(&plan.out.join("ratings.csv"), ratings.data_table().csv())?;

    let solved = accuracy::own_sample(rules)?;
    for point in &mut points {
        point.rating = ratings.get(point.engine.name()).cloned();
        if !solved.is_empty() {
            point.search_error = Some(
                accuracy::count_errors(&point.engine, rules, &solved, 0, || ())? as f64
                    / solved.len() as f64,
            );
        }
    }
    Ok(points)
}
