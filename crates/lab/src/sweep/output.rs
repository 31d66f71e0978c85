//! A sweep's conclusion, its report, and the writing of its files.

use std::path::Path;

use inarow_arena::Rating;
use inarow_base::Result;
use inarow_base::settings::to_toml;
use inarow_base::text::counted;
use inarow_base::text::table::Table;
use inarow_data::store::files;

use super::across_seeds::{Measure, across_seeds};
use super::differences;
use super::figures::Figures;
use super::plan::Plan;
use super::rating::Point;
use super::tables::{
    effects, finalists, gaps_as_data, gaps_for_readers, opponents_table, standings, summary_table,
    tidy_table,
};
use super::verdict::{self, Comparison, Entry};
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
