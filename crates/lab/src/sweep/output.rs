//! A sweep's tables, figures and report.

use std::path::Path;

use crate::report::{Chart, Page, Series};
use inarow_base::Result;
use inarow_base::settings::to_toml;
use inarow_base::text::table::{Table, text_cell};
use inarow_data::store::files;

use super::differences;
use super::plan::Plan;
use super::rating::Point;
use super::spread::Spread;

pub const REPORT: &str = "report.html";
/// Written last, so that it tells which plan the other files are for.
const RESOLVED: &str = "config.toml";
/// Of the budget: how far a point's cost may lie from its share.
const TOLERANCE: f64 = 0.05;

struct Measure {
    column: &'static str,
    title: &'static str,
    decimals: usize,
    of: fn(&Point) -> Option<f64>,
}

const ELO: Measure = Measure {
    column: "elo",
    title: "Elo above the table",
    decimals: 0,
    of: |point| Some(point.rating.as_ref()?.estimate.elo),
};

const MEASURES: [Measure; 3] = [
    ELO,
    Measure {
        column: "policy_error_percent",
        title: "Bare policy's errors, %",
        decimals: 2,
        of: |point| Some(100.0 * point.policy_error?),
    },
    Measure {
        column: "search_error_percent",
        title: "Errors with search, %",
        decimals: 2,
        of: |point| Some(100.0 * point.search_error?),
    },
];

/// To four decimals at most, and empty where there is no number.
fn figure(value: impl Into<Option<f64>>) -> String {
    let value = value.into().filter(|value| value.is_finite());
    value.map(|value| ((value * 1e4).round() / 1e4 + 0.0).to_string()).unwrap_or_default()
}

/// One setting at one point, across the seeds.
struct Seeds<'a> {
    setting: &'a str,
    number: usize,
    points: Vec<&'a Point<'a>>,
}

impl Seeds<'_> {
    fn spread(&self, of: impl Fn(&Point) -> Option<f64>) -> Spread {
        Spread::of(&self.points.iter().filter_map(|point| of(point)).collect::<Vec<_>>())
    }

    fn rating_games(&self) -> u64 {
        self.points.iter().filter_map(|point| Some(point.rating.as_ref()?.games)).sum()
    }

    /// Across the seeds. A lone seed has only the interval of its own games.
    fn measured(&self, measure: &Measure) -> Spread {
        let spread = self.spread(measure.of);
        match &self.points[..] {
            [Point { rating: Some(rating), .. }] if measure.column == ELO.column => {
                Spread { half_width: rating.estimate.high - rating.estimate.elo, ..spread }
            }
            _ => spread,
        }
    }

    fn mean_cost(&self, plan: &Plan) -> f64 {
        self.spread(|point| Some(plan.config.unit.of(&point.costs))).mean
    }
}

fn across_seeds<'a>(plan: &'a Plan, points: &'a [Point]) -> Vec<Seeds<'a>> {
    let mut all = Vec::new();
    for (place, setting) in plan.settings.iter().enumerate() {
        for number in 1..=plan.config.points {
            let is_theirs = |point: &&Point| point.trial.setting == place && point.number == number;
            all.push(Seeds {
                setting: &setting.name,
                number,
                points: points.iter().filter(is_theirs).collect(),
            });
        }
    }
    all
}

/// The content of `sweep.csv`.
fn tidy_table(plan: &Plan, points: &[Point]) -> Table {
    let varied_keys = differences::varied_keys(plan, points);
    let header = "setting,seed,point,generation,seconds,games,evaluations,samples,policy_error,search_error,elo,low,high,bound";
    let mut table = Table::new(
        header.split(',').chain(varied_keys.iter().map(String::as_str)).chain(["rating_games"]),
    );
    for point in points {
        let rating = point.rating.as_ref();
        let estimate = rating.map(|rating| rating.estimate);
        let mut row = vec![
            text_cell(&plan.settings[point.trial.setting].name),
            point.config.seed.to_string(),
            point.number.to_string(),
            point.costs.generation.to_string(),
            figure((point.costs.seconds * 100.0).round() / 100.0),
            point.costs.games.to_string(),
            point.costs.evaluations.to_string(),
            point.costs.samples.to_string(),
            figure(point.policy_error),
            figure(point.search_error),
            figure(estimate.map(|estimate| estimate.elo)),
            figure(estimate.map(|estimate| estimate.low)),
            figure(estimate.map(|estimate| estimate.high)),
            rating.and_then(|rating| rating.bound).map_or("", |bound| bound.name()).to_owned(),
        ];
        row.extend(differences::values_of(&point.config, &varied_keys));
        row.push(rating.map_or(0, |rating| rating.games).to_string());
        table.push(row);
    }
    table
}

/// The content of `summary.csv`.
fn summary_table(plan: &Plan, all: &[Seeds]) -> Table {
    let mut header =
        ["setting", "point", "seeds", plan.config.unit.name()].map(String::from).to_vec();
    for Measure { column, .. } in MEASURES {
        header.extend(["", "_low", "_high"].map(|end| format!("{column}{end}")));
    }
    header.push("rating_games".to_owned());
    let mut table = Table::new(header);
    for seeds in all {
        let mut row = vec![
            text_cell(seeds.setting),
            seeds.number.to_string(),
            seeds.points.len().to_string(),
            figure(seeds.mean_cost(plan)),
        ];
        for spread in MEASURES.map(|measure| seeds.measured(&measure)) {
            row.extend([spread.mean, spread.low(), spread.high()].map(figure));
        }
        row.push(seeds.rating_games().to_string());
        table.push(row);
    }
    table
}

/// The settings at the whole budget, best first.
fn standings(plan: &Plan, all: &[Seeds], measures: &[Measure]) -> Table {
    let mut last: Vec<_> = all.iter().filter(|seeds| seeds.number == plan.config.points).collect();
    last.sort_by(|a, b| b.spread(ELO.of).mean.total_cmp(&a.spread(ELO.of).mean));
    let spent = &format!("{} spent", plan.config.unit.name())[..];
    let titles = measures.iter().map(|measure| measure.title);
    let mut table =
        Table::new(["setting"].into_iter().chain(titles).chain(["rating games", spent]));
    for seeds in last {
        let shown = |measure @ &Measure { decimals, .. }: &Measure| match seeds.measured(measure) {
            Spread { mean, half_width } if half_width.is_finite() => {
                format!("{mean:.decimals$} ± {half_width:.decimals$}")
            }
            Spread { mean, .. } => format!("{mean:.decimals$}"),
        };
        let mut row = vec![text_cell(seeds.setting)];
        row.extend(measures.iter().map(shown));
        row.push(seeds.rating_games().to_string());
        row.push(((seeds.mean_cost(plan) * 10.0).round() / 10.0).to_string());
        table.push(row);
    }
    table
}

fn chart(plan: &Plan, all: &[Seeds], measure: &Measure) -> Chart {
    let mut chart = Chart::new(measure.title, plan.config.unit.name());
    for of_setting in all.chunks(plan.config.points) {
        let curve = of_setting.iter().map(|seeds| (seeds.mean_cost(plan), seeds.measured(measure)));
        let line = curve.clone().map(|(cost, spread)| (cost, spread.mean));
        let band = curve.map(|(cost, spread)| (cost, spread.low(), spread.high()));
        chart = chart.line(Series::new(of_setting[0].setting, line).with_band(band));
    }
    chart
}

/// Says so if the runs did not spend alike, or one has not trained.
fn unequal_cost(plan: &Plan, points: &[Point]) -> Option<String> {
    let config = &plan.config;
    let share = |point: &Point| config.budget * point.number as f64 / config.points as f64;
    let miss = |point: &Point| (config.unit.of(&point.costs) - share(point)).abs();
    let worst = points.iter().max_by(|a, b| miss(a).total_cmp(&miss(b)))?;
    (miss(worst) > TOLERANCE * config.budget).then(|| {
        format!(
            "The costs are not equal: at point {}, {} had spent {} {} where {} were planned. sweep.csv has every cost, and a larger budget evens them out.",
            worst.number,
            worst.trial.place,
            figure((config.unit.of(&worst.costs) * 10.0).round() / 10.0),
            config.unit.name(),
            figure(share(worst))
        )
    })
}

fn report(plan: &Plan, points: &[Point], standings: &Table, charts: &[Chart]) -> String {
    let config = &plan.config;
    let about = format!(
        "{} settings with {} seeds each, at {} {} a run.",
        plan.settings.len(),
        config.seeds.len(),
        config.budget,
        config.unit.name()
    );
    let mut page = Page::new(&format!("Sweep: {}", plan.game()), &about);
    if points.iter().filter_map(|point| point.rating.as_ref()).any(|rating| rating.bound.is_some())
    {
        page.warning("Some ratings are tied to the table only by clean sweeps, so their distance from it is a bound. sweep.csv marks them.");
    }
    unequal_cost(plan, points).iter().for_each(|warning| page.warning(warning));
    let spread = match config.seeds.len() {
        1 => {
            "With one seed, the 95% interval is that of the rating games, and says nothing of another seed."
        }
        _ => "The mean across seeds, with the half-width of its 95% interval by Student's t.",
    };
    page.table("At the whole budget", standings, spread);
    if plan.settings.len() > 1 {
        let note = "Every key whose value differs between the runs, whether the sweep's file names it or not.";
        page.table("How the settings differ", &differences::table(plan, points), note);
    }
    let method = format!(
        "Each point is a run's checkpoint at that share of the budget. All play at {} simulations a move, from even openings with both colours, and go into one fit with the table at 0. Bands are 95% intervals across seeds.",
        config.rating.sims
    );
    page.charts("Learning curves", charts, &method);
    page.code("The sweep's file", &plan.text);
    page.html()
}

fn resolved(plan: &Plan) -> Result<String> {
    let runs: String = plan.trials.iter().map(|trial| format!("# {}\n", trial.place)).collect();
    Ok(runs + &to_toml(&plan.config)?)
}

pub fn is_current(plan: &Plan, folder: &Path) -> Result<bool> {
    Ok(std::fs::read_to_string(folder.join(RESOLVED)).ok() == Some(resolved(plan)?))
}

/// Returns the standings.
pub fn publish(plan: &Plan, points: &[Point], folder: &Path) -> Result<Table> {
    let write = |name: &str, text: String| files::publish(&folder.join(name), text);
    let all = across_seeds(plan, points);
    write("sweep.csv", tidy_table(plan, points).csv())?;
    write("summary.csv", summary_table(plan, &all).csv())?;

    // Only some games have solved positions.
    let is_known = |measure: &Measure| points.iter().any(|point| (measure.of)(point).is_some());
    let measures: Vec<_> = MEASURES.into_iter().filter(is_known).collect();
    let charts: Vec<_> = measures.iter().map(|measure| chart(plan, &all, measure)).collect();
    for (measure, chart) in measures.iter().zip(&charts) {
        write(&format!("{}.svg", measure.column.trim_end_matches("_percent")), chart.svg())?;
    }
    let standings = standings(plan, &all, &measures);
    write(REPORT, report(plan, points, &standings, &charts))?;
    write(RESOLVED, resolved(plan)?)?;
    unequal_cost(plan, points).iter().for_each(|warning| log::warn!("{warning}"));
    Ok(standings)
}
