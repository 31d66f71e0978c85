//! A sweep's tables, figures and report.

use inarow_report::{Chart, Page, Series};
use inarow_support::config::to_toml;
use inarow_support::table::{Table, text_cell};
use inarow_support::{Result, files};

use super::rating::{COSTS, Point};
use super::{Plan, REPORT};

/// Written last, so that it tells which plan the other files are for.
const RESOLVED: &str = "config.toml";

struct Measure {
    column: &'static str,
    title: &'static str,
    of: fn(&Point) -> Option<f64>,
}

const MEASURES: [Measure; 3] = [
    Measure {
        column: "elo",
        title: "Elo above the table",
        of: |point| Some(point.rating.as_ref()?.estimate.elo),
    },
    Measure {
        column: "policy_error_percent",
        title: "Bare policy's errors, %",
        of: |point| Some(100.0 * point.costs[5]?),
    },
    Measure {
        column: "search_error_percent",
        title: "Errors with search, %",
        of: |point| Some(100.0 * point.search_error?),
    },
];

/// Student's t for a 95% interval. Past five degrees of freedom, Fisher's series is good to 0.003.
fn student(freedom: usize) -> f64 {
    let n = freedom as f64;
    let series = 1.959_964 + 2.372_272 / n + 2.822_499 / (n * n) + 2.555_85 / (n * n * n);
    [f64::NAN, 12.706, 4.303, 3.182, 2.776, 2.571].get(freedom).copied().unwrap_or(series)
}

/// The mean with its 95% interval. Not a number where there are too few values.
fn spread(values: &[f64]) -> [f64; 3] {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let reach = student(values.len().saturating_sub(1)) * (variance / count).sqrt();
    [mean, mean - reach, mean + reach]
}

fn figure(value: impl Into<Option<f64>>) -> String {
    value
        .into()
        .filter(|value| value.is_finite())
        .map(|value| ((value * 1e4).round() / 1e4 + 0.0).to_string())
        .unwrap_or_default()
}

/// One setting at one point, across the seeds.
struct Summary {
    setting: usize,
    number: usize,
    cost: f64,
    measures: [[f64; 3]; 3],
}

fn summaries(plan: &Plan, points: &[Point]) -> Vec<Summary> {
    let summary = |setting: usize, number: usize| {
        let across = |of: &dyn Fn(&Point) -> Option<f64>| {
            spread(
                &points
                    .iter()
                    .filter(|point| (point.trial.setting, point.number) == (setting, number))
                    .filter_map(of)
                    .collect::<Vec<_>>(),
            )
        };
        let cost = across(&|point| point.costs[1 + plan.config.unit as usize])[0];
        Summary {
            setting,
            number,
            cost,
            measures: MEASURES.each_ref().map(|measure| across(&measure.of)),
        }
    };
    (0..plan.settings.len())
        .flat_map(|setting| (1..=plan.config.points).map(move |number| summary(setting, number)))
        .collect()
}

fn tidy_table(plan: &Plan, points: &[Point]) -> Table {
    let mut keys: Vec<_> = plan
        .settings
        .iter()
        .flat_map(|setting| &setting.changes)
        .map(|change| change.0.as_str())
        .collect();
    keys.sort_unstable();
    keys.dedup();
    let mut table = Table::new(
        [
            &["setting", "seed", "point"][..],
            &COSTS,
            &["search_error", "elo", "low", "high", "bound"],
            &keys,
        ]
        .concat(),
    );
    for point in points {
        let mut row = vec![
            text_cell(&plan.settings[point.trial.setting].name),
            point.trial.config.seed.to_string(),
            point.number.to_string(),
        ];
        row.extend(point.costs.into_iter().chain([point.search_error]).map(figure));
        let rating = point.rating.as_ref();
        row.extend(
            rating
                .map_or([f64::NAN; 3], |rating| {
                    [rating.estimate.elo, rating.estimate.low, rating.estimate.high]
                })
                .map(figure),
        );
        row.push(
            rating.and_then(|rating| rating.bound).map_or("", |bound| bound.name()).to_owned(),
        );
        let config = serde_json::to_value(&point.trial.config).unwrap_or_default();
        let values =
            keys.iter().map(|key| key.split('.').fold(&config, |section, name| &section[name]));
        row.extend(values.map(|value| value.as_str().map_or_else(|| value.to_string(), text_cell)));
        table.push(row);
    }
    table
}

fn summary_table(plan: &Plan, summaries: &[Summary]) -> Table {
    let columns = MEASURES
        .iter()
        .flat_map(|measure| ["", "_low", "_high"].map(|end| format!("{}{end}", measure.column)));
    let mut table = Table::new(
        ["setting", "point", "seeds", plan.config.unit.name()]
            .map(String::from)
            .into_iter()
            .chain(columns),
    );
    for summary in summaries {
        let counts = [summary.number as f64, plan.config.seeds.len() as f64, summary.cost];
        let figures = counts.into_iter().chain(summary.measures.into_iter().flatten()).map(figure);
        table.push([text_cell(&plan.settings[summary.setting].name)].into_iter().chain(figures));
    }
    table
}

/// The settings at the whole budget, best first.
fn standings(plan: &Plan, summaries: &[Summary]) -> Table {
    let mut last: Vec<_> =
        summaries.iter().filter(|summary| summary.number == plan.config.points).collect();
    last.sort_by(|a, b| b.measures[0][0].total_cmp(&a.measures[0][0]));
    let known: Vec<_> =
        (0..MEASURES.len()).filter(|&at| last[0].measures[at][0].is_finite()).collect();
    let mut table =
        Table::new(["setting"].into_iter().chain(known.iter().map(|&at| MEASURES[at].title)));
    for summary in last {
        let shown =
            known.iter().map(|&at| match (summary.measures[at], if at == 0 { 0 } else { 2 }) {
                ([mean, _, high], decimals) if high.is_finite() => {
                    format!("{mean:.decimals$} ± {:.decimals$}", high - mean)
                }
                ([mean, ..], decimals) => format!("{mean:.decimals$}"),
            });
        table.push([text_cell(&plan.settings[summary.setting].name)].into_iter().chain(shown));
    }
    table
}

fn chart(plan: &Plan, summaries: &[Summary], measure: usize) -> Chart {
    summaries.chunks(plan.config.points).fold(
        Chart::new(MEASURES[measure].title, plan.config.unit.name()),
        |chart, own| {
            let line = Series::new(
                &plan.settings[own[0].setting].name,
                own.iter().map(|summary| (summary.cost, summary.measures[measure][0])),
            );
            chart.line(line.with_band(own.iter().map(|summary| {
                (summary.cost, summary.measures[measure][1], summary.measures[measure][2])
            })))
        },
    )
}

fn resolved(plan: &Plan) -> Result<String> {
    let runs: String = plan.trials.iter().map(|trial| format!("# {}\n", trial.place)).collect();
    Ok(runs + &to_toml(&plan.config)?)
}

pub fn is_current(plan: &Plan) -> Result<bool> {
    Ok(std::fs::read_to_string(plan.out.join(RESOLVED)).ok() == Some(resolved(plan)?))
}

/// Returns the standings.
pub fn publish(plan: &Plan, points: &[Point]) -> Result<Table> {
    let (config, summaries) = (&plan.config, summaries(plan, points));
    let write = |name: &str, text: String| files::publish(&plan.out.join(name), text);
    write("sweep.csv", tidy_table(plan, points).csv())?;
    write("summary.csv", summary_table(plan, &summaries).csv())?;
    let mut charts = Vec::new();
    for at in (0..MEASURES.len()).filter(|&at| summaries[0].measures[at][0].is_finite()) {
        let chart = chart(plan, &summaries, at);
        write(&format!("{}.svg", MEASURES[at].column.trim_end_matches("_percent")), chart.svg())?;
        charts.push(chart);
    }
    let about = format!(
        "{} settings with {} seeds each, at {} {} a run.",
        plan.settings.len(),
        config.seeds.len(),
        config.budget,
        config.unit.name()
    );
    let (mut page, standings) = (
        Page::new(&format!("Sweep: {}", plan.trials[0].config.game), &about),
        standings(plan, &summaries),
    );
    if points.iter().any(|point| point.rating.as_ref().is_some_and(|rating| rating.bound.is_some()))
    {
        page.warning("Some ratings are tied to the table only by clean sweeps, so their distance from it is a bound. sweep.csv marks them.");
    }
    page.table(
        "At the whole budget",
        &standings,
        "The mean across seeds, with the half-width of its 95% interval by Student's t.",
    );
    let method = format!(
        "Each point is a run's last checkpoint within that share of the budget. All play at {} simulations a move, from even openings with both colours, and go into one fit with the table at 0. Bands are 95% intervals across seeds.",
        config.rating.sims
    );
    page.charts("Learning curves", &charts, &method);
    page.code("The sweep's file", &plan.text);
    write(REPORT, page.html())?;
    write(RESOLVED, resolved(plan)?).map(|()| standings)
}

#[cfg(test)]
mod tests {
    #[test]
    fn intervals_match_a_table_of_students_t() {
        for (freedom, tabled) in [(6, 2.447), (10, 2.228), (30, 2.042), (99, 1.984)] {
            assert!((super::student(freedom) - tabled).abs() < 0.003);
        }
        let [mean, low, _] = super::spread(&[1.0, 2.0, 3.0]);
        assert!(mean == 2.0 && (low + 0.484).abs() < 0.001 && super::spread(&[1.0])[1].is_nan());
    }
}
