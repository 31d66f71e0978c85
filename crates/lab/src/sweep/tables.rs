//! A sweep's tables.

use inarow_arena::Rating;
use inarow_base::text::table::{Table, text_cell};

use super::across_seeds::{Measure, Seeds};
use super::differences;
use super::effects::{Observation, main_effects};
use super::plan::Plan;
use super::rating::Point;
use super::spread::{Mean, signed};
use super::verdict::Comparison;
use crate::effort::Effort;

/// To four decimals at most, and empty where there is no number.
fn figure(value: impl Into<Option<f64>>) -> String {
    let value = value.into().filter(|value| value.is_finite());
    value.map(|value| ((value * 1e4).round() / 1e4 + 0.0).to_string()).unwrap_or_default()
}

/// For the columns `sims` and `ms`.
fn effort_cells(effort: Effort) -> [String; 2] {
    let amount = effort.amount().to_string();
    if effort.is_timed() { [String::new(), amount] } else { [amount, String::new()] }
}

/// The content of `sweep.csv`.
pub fn tidy_table(plan: &Plan, points: &[Point]) -> Table {
    let varied_keys = differences::varied_keys(plan, points);
    let header = "setting,seed,point,generation,seconds,games,evaluations,samples,policy_error,search_error,elo,low,high,bound";
    let mut table =
        Table::new(header.split(',').chain(varied_keys.iter().map(String::as_str)).chain([
            "rating_games",
            "flops",
            "sims",
            "ms",
        ]));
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
        row.push(figure(point.costs.flops.map(f64::round)));
        row.extend(effort_cells(point.effort));
        table.push(row);
    }
    table
}

/// The content of `summary.csv`.
pub fn summary_table(plan: &Plan, all: &[Seeds]) -> Table {
    let mut header =
        ["setting", "point", "seeds", plan.config.unit.name()].map(String::from).to_vec();
    for measure in Measure::ALL {
        header.extend(["", "_low", "_high"].map(|end| format!("{}{end}", measure.column())));
    }
    header.extend(["rating_games", "sims", "ms"].map(String::from));
    let mut table = Table::new(header);
    for seeds in all {
        let mut row = vec![
            text_cell(seeds.setting),
            seeds.number.to_string(),
            seeds.points.len().to_string(),
            figure(seeds.mean_cost(plan)),
        ];
        for spread in Measure::ALL.map(|measure| seeds.spread(measure)) {
            row.extend([spread.mean, spread.low, spread.high].map(figure));
        }
        row.push(seeds.rating_games().to_string());
        row.extend(effort_cells(seeds.effort));
        table.push(row);
    }
    table
}

/// The settings at the whole budget and the first search, best first.
pub fn finalists<'a>(plan: &Plan, all: &'a [Seeds<'a>]) -> Vec<&'a Seeds<'a>> {
    let last = (plan.costs().len(), all[0].effort);
    let mut finalists: Vec<_> =
        all.iter().filter(|seeds| (seeds.number, seeds.effort) == last).collect();
    finalists.sort_by(|a, b| b.spread(Measure::Elo).mean.total_cmp(&a.spread(Measure::Elo).mean));
    finalists
}

pub fn standings(plan: &Plan, finalists: &[&Seeds], measures: &[Measure]) -> Table {
    let unit = plan.config.unit;
    let mut header = vec!["setting".to_owned()];
    header.extend(measures.iter().map(|measure| measure.title(plan)));
    header.extend(["rating games".to_owned(), format!("{} spent", unit.name())]);
    let mut table = Table::new(header);
    for seeds in finalists {
        let mut row = vec![text_cell(seeds.setting)];
        row.extend(measures.iter().map(|&measure| seeds.spread(measure).text(measure.shown())));
        row.extend([seeds.rating_games().to_string(), unit.shown(seeds.mean_cost(plan))]);
        table.push(row);
    }
    table
}

/// Each further value of each key of the grid against its first. One key alone has its comparisons.
pub fn effects<'a>(plan: &'a Plan, finalists: &[&Seeds]) -> Vec<Comparison<'a>> {
    if plan.factors.iter().filter(|values| values.len() > 1).count() < 2 {
        return Vec::new();
    }
    let mut runs = Vec::new();
    for seeds in finalists {
        let levels = &plan.settings[seeds.points[0].trial.setting].levels;
        let run = |(seed, elo)| Observation { levels: [&levels[..], &[seed]].concat(), elo };
        runs.extend(seeds.values(Measure::Elo).into_iter().enumerate().map(run));
    }
    let mut effects = Vec::new();
    for (values, leads) in
        plan.factors.iter().zip(main_effects(&runs, finalists[0].least_scatter()))
    {
        for (value, gap) in values[1..].iter().zip(leads) {
            effects.push(Comparison { setting: &value.name, against: &values[0].name, gap });
        }
    }
    effects
}

/// The content of `comparisons.csv` and `effects.csv`.
pub fn gaps_as_data(comparisons: &[Comparison]) -> Table {
    let mut table = Table::new(["setting", "against", "elo", "low", "high", "los"]);
    for Comparison { setting, against, gap } in comparisons {
        let spread = gap.spread();
        let figures = [spread.mean, spread.low, spread.high, gap.likelihood()].map(figure);
        table.push([text_cell(setting), text_cell(against)].into_iter().chain(figures));
    }
    table
}

pub fn gaps_for_readers(comparisons: &[Comparison]) -> Table {
    let mut table = Table::new(["setting", "against", "lead in Elo", "95% interval", "likelihood"]);
    let likelihood = |gap: &Mean| match gap.likelihood() {
        share if share.is_finite() => format!("{:.1}%", 100.0 * share),
        _ => String::new(),
    };
    for Comparison { setting, against, gap } in comparisons {
        let figures = [signed(gap.value), gap.spread().interval(signed), likelihood(gap)];
        table.push([text_cell(setting), text_cell(against)].into_iter().chain(figures));
    }
    table
}

pub fn opponents_table(opponents: &[Rating]) -> Table {
    let mut table = Table::new(["opponent", "Elo", "95% interval", "games", "its score"]);
    for rating in opponents {
        let score = format!("{:.1}%", 100.0 * rating.score());
        let games = rating.games.to_string();
        table.push([text_cell(&rating.name), rating.shown(), rating.interval(), games, score]);
    }
    table
}
