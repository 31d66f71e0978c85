//! A sweep's tables and its report.

use std::path::Path;

use inarow_arena::Rating;
use inarow_base::Result;
use inarow_base::settings::to_toml;
use inarow_base::text::counted;
use inarow_base::text::table::{Table, text_cell};
use inarow_data::store::files;

use super::across_seeds::{Measure, Seeds, across_seeds};
use super::differences;
use super::effects::{Observation, main_effects};
use super::figures::Figures;
use super::plan::Plan;
use super::rating::Point;
use super::spread::{Mean, signed};
use super::verdict::{self, Comparison, Entry};
use crate::effort::Effort;
use crate::report::{Chart, Page};
use crate::spacing::Spacing;

pub const REPORT: &str = "report.html";
/// Written last, so that it tells which plan the other files are for.
const RESOLVED: &str = "config.toml";
/// How far a point's cost may lie from its plan, as a share of the budget, or with log spacing of itself.
const TOLERANCE: f64 = 0.05;

/// What a sweep has found.
#[non_exhaustive]
pub struct Conclusion {
    /// One sentence: which setting is ahead, or that none is yet.
    pub verdict: String,
    /// The settings at the whole budget, best first.
    pub standings: Table,
    /// What each key of a grid does, if it has several.
    pub effects: Option<Table>,
}

impl Conclusion {
    pub fn terminal(&self) -> String {
        let effects = self.effects.as_ref().map(|effects| format!("\n{}", effects.terminal()));
        format!("{}\n\n{}{}", self.verdict, self.standings.terminal(), effects.unwrap_or_default())
    }
}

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
fn tidy_table(plan: &Plan, points: &[Point]) -> Table {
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
fn summary_table(plan: &Plan, all: &[Seeds]) -> Table {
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
fn finalists<'a>(plan: &Plan, all: &'a [Seeds<'a>]) -> Vec<&'a Seeds<'a>> {
    let last = (plan.costs().len(), all[0].effort);
    let mut finalists: Vec<_> =
        all.iter().filter(|seeds| (seeds.number, seeds.effort) == last).collect();
    finalists.sort_by(|a, b| b.spread(Measure::Elo).mean.total_cmp(&a.spread(Measure::Elo).mean));
    finalists
}

fn standings(plan: &Plan, finalists: &[&Seeds], measures: &[Measure]) -> Table {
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
fn effects<'a>(plan: &'a Plan, finalists: &[&Seeds]) -> Vec<Comparison<'a>> {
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
fn gaps_as_data(comparisons: &[Comparison]) -> Table {
    let mut table = Table::new(["setting", "against", "elo", "low", "high", "los"]);
    for Comparison { setting, against, gap } in comparisons {
        let spread = gap.spread();
        let figures = [spread.mean, spread.low, spread.high, gap.likelihood()].map(figure);
        table.push([text_cell(setting), text_cell(against)].into_iter().chain(figures));
    }
    table
}

fn gaps_for_readers(comparisons: &[Comparison]) -> Table {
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

fn opponents_table(opponents: &[Rating]) -> Table {
    let mut table = Table::new(["opponent", "Elo", "95% interval", "games", "its score"]);
    for rating in opponents {
        let score = format!("{:.1}%", 100.0 * rating.score());
        let games = rating.games.to_string();
        table.push([text_cell(&rating.name), rating.shown(), rating.interval(), games, score]);
    }
    table
}

/// Says so if the runs did not spend alike, or one has not trained.
fn unequal_cost(plan: &Plan, points: &[Point]) -> Option<String> {
    let (config, costs) = (&plan.config, plan.costs());
    let planned = |point: &Point| costs[point.number - 1];
    let miss = |point: &Point| {
        let scale = if config.spacing == Spacing::Log { planned(point) } else { config.budget };
        (config.unit.of(&point.costs) - planned(point)).abs() / scale
    };
    let worst = points.iter().max_by(|a, b| miss(a).total_cmp(&miss(b)))?;
    (miss(worst) > TOLERANCE).then(|| {
        format!(
            "The costs are not equal: at point {}, {} had spent {} {} where {} were planned. sweep.csv has every cost, and a larger budget evens them out.",
            worst.number,
            worst.trial.place,
            config.unit.shown(config.unit.of(&worst.costs)),
            config.unit.name(),
            config.unit.shown(planned(worst))
        )
    })
}

struct Report<'a> {
    plan: &'a Plan,
    points: &'a [Point<'a>],
    conclusion: &'a Conclusion,
    of_leader: &'a [Comparison<'a>],
    opponents: &'a [Rating],
    charts: Vec<Chart>,
}

impl Report<'_> {
    fn html(&self) -> String {
        let Report { plan, points, conclusion, .. } = self;
        let config = &plan.config;
        let effort = config.rating.efforts()[0];
        let about = format!(
            "{} with {} each, at {} {} a run. {}",
            counted(plan.settings.len() as u64, "setting"),
            counted(config.seeds.len() as u64, "seed"),
            config.unit.shown(config.budget),
            config.unit.name(),
            effort.meaning()
        );
        let mut page = Page::new(&format!("Sweep: {}", plan.game()), &about);
        page.verdict(&conclusion.verdict);
        if points
            .iter()
            .filter_map(|point| point.rating.as_ref())
            .any(|rating| rating.bound.is_some())
        {
            page.warning("Some ratings are tied to the table only by clean sweeps, so their distance from it is a bound. sweep.csv marks them.");
        }
        unequal_cost(plan, points).iter().for_each(|warning| page.warning(warning));
        if !self.of_leader.is_empty() {
            let note = "The gaps are taken seed by seed, so they can be clear where the intervals below overlap. The likelihood is that of a true gap above zero. comparisons.csv has every two settings.";
            page.table("The leader against the others", &gaps_for_readers(self.of_leader), note);
        }
        if let Some(effects) = &conclusion.effects {
            let note = "Each value against its key's first, on average over all the other keys and the seeds.";
            page.table("Main effects", effects, note);
        }
        let spread = match config.seeds.len() {
            1 => {
                "With one seed, the 95% interval is that of the rating games or the positions, and says nothing of another seed."
            }
            _ => "The mean across seeds, with its 95% interval. The table is at 0 Elo.",
        };
        page.table("At the whole budget", &conclusion.standings, spread);
        if !self.opponents.is_empty() {
            let note = "Each played with the limits of its own text, against the checkpoints of every point.";
            page.table("Opponents", &opponents_table(self.opponents), note);
        }
        let method = "Each point is a run's checkpoint at that cost. All play from even openings with both colours, and go into one fit with the table at 0. Bands are 95% intervals across seeds.";
        page.charts("Learning curves", &self.charts, method);
        if plan.settings.len() > 1 {
            let note = "Every key whose value differs between the runs, whether the sweep's file names it or not.";
            page.table("How the settings differ", &differences::table(plan, points), note);
        }
        page.code("The sweep's file", &plan.text);
        page.html()
    }
}

fn resolved(plan: &Plan) -> Result<String> {
    let runs: String = plan.trials.iter().map(|trial| format!("# {}\n", trial.place)).collect();
    Ok(runs + &to_toml(&plan.config)?)
}

pub fn is_current(plan: &Plan, folder: &Path) -> Result<bool> {
    Ok(std::fs::read_to_string(folder.join(RESOLVED)).ok() == Some(resolved(plan)?))
}

pub fn publish(
    plan: &Plan,
    points: &[Point],
    opponents: &[Rating],
    folder: &Path,
) -> Result<Conclusion> {
    // A file that this plan has no use for would still tell of an earlier one.
    let write = |name: &str, text: Option<String>| match text {
        Some(text) => files::publish(&folder.join(name), text),
        None => files::remove(&folder.join(name)),
    };
    let all = across_seeds(plan, points);
    write("sweep.csv", Some(tidy_table(plan, points).csv()))?;
    write("summary.csv", Some(summary_table(plan, &all).csv()))?;

    let finalists = finalists(plan, &all);
    let entries = finalists.iter().map(|seeds| Entry {
        name: seeds.setting,
        elos: seeds.values(Measure::Elo),
        least_scatter: seeds.least_scatter(),
    });
    let comparisons = verdict::comparisons(&Vec::from_iter(entries));
    let effects = Some(effects(plan, &finalists)).filter(|effects| !effects.is_empty());
    write("comparisons.csv", Some(gaps_as_data(&comparisons).csv()))?;
    write("effects.csv", effects.as_ref().map(|effects| gaps_as_data(effects).csv()))?;

    // Only some games have solved positions.
    let is_known = |measure: &Measure| points.iter().any(|point| measure.of(point).is_some());
    let figures = Figures { plan, all: &all, opponents };
    let learning = |measure| is_known(&measure).then(|| figures.learning(measure));
    let has_several_searches = plan.config.rating.efforts().len() > 1;
    let charts = [
        ("elo.svg", learning(Measure::Elo)),
        ("trade.svg", has_several_searches.then(|| figures.trade(finalists[0].setting))),
        ("search.svg", figures.search()),
        ("policy_error.svg", learning(Measure::PolicyError)),
        ("search_error.svg", learning(Measure::SearchError)),
    ];
    charts.iter().try_for_each(|(name, chart)| write(name, chart.as_ref().map(Chart::svg)))?;

    let of_leader = &comparisons[..finalists.len() - 1];
    let measures: Vec<_> = Measure::ALL.into_iter().filter(is_known).collect();
    let conclusion = Conclusion {
        verdict: verdict::sentence(of_leader, &all[0].effort.to_string()),
        standings: standings(plan, &finalists, &measures),
        effects: effects.as_deref().map(gaps_for_readers),
    };
    let charts = charts.into_iter().filter_map(|(_, chart)| chart).collect();
    let report = Report { plan, points, conclusion: &conclusion, of_leader, opponents, charts };
    write(REPORT, Some(report.html()))?;
    write(RESOLVED, Some(resolved(plan)?))?;
    unequal_cost(plan, points).iter().for_each(|warning| log::warn!("{warning}"));
    Ok(conclusion)
}
