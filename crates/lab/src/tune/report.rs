//! What a tuning has found, as a table of its path and as a page.

use inarow_arena::{Bound, Estimate, Rating, Ratings};
use inarow_base::Result;
use inarow_base::spec::Spec;
use inarow_base::text::table::{Table, number_cell, text_cell};
use inarow_base::text::{counted, grouped};
use serde::Serialize;

use super::games::{GAMES_OF_A_STEP, START, TUNED, Tuning};
use crate::report::{Chart, Page, Series};

pub const FILE: &str = "report.html";

#[derive(Serialize)]
#[non_exhaustive]
pub struct Tuned {
    /// Its text, with the best values.
    pub engine: String,
    /// Its lead over the engine as it was given, in the match.
    #[serde(flatten)]
    pub lead: Option<Estimate>,
    /// That in one sentence.
    pub verdict: String,
    #[serde(skip)]
    pub values: Table,
}

fn verdict(tuned: &Rating) -> String {
    let finding = match (tuned.estimate, tuned.bound) {
        (Estimate { low, .. }, None | Some(Bound::Lower)) if low > 0.0 => "are stronger than",
        (Estimate { high, .. }, None | Some(Bound::Upper)) if high < 0.0 => "are weaker than",
        _ => "have not been shown to differ from",
    };
    format!(
        "On fresh openings, the tuned values {finding} the first ones: {} Elo ({}).",
        tuned.shown(),
        tuned.evidence()
    )
}

fn values_table(tuning: &Tuning) -> Table {
    let mut table = Table::new(["option", "low", "high", START, TUNED]);
    // The match plays the engine as it was given, even where that lies outside a range.
    let start = tuning.start.resolved().parse::<Spec>().ok();
    for (parameter, best) in tuning.subject.parameters.iter().zip(tuning.best_values()) {
        let [low, high, best] =
            [parameter.low, parameter.high, best].map(|value| parameter.text_of(value));
        let given = start.as_ref().and_then(|spec| spec.text(&parameter.name)).unwrap_or("unset");
        table.push([text_cell(&parameter.name), low, high, given.to_owned(), best]);
    }
    table
}

/// The games so far, and the values: at the start, and after each step.
fn path(tuning: &Tuning) -> Vec<(usize, Vec<f64>)> {
    let values = tuning.spsa.path().iter().map(|places| tuning.subject.values_at(places));
    (0..).step_by(GAMES_OF_A_STEP).zip(values).collect()
}

fn path_table(tuning: &Tuning) -> Table {
    let names = tuning.subject.parameters.iter().map(|parameter| text_cell(&parameter.name));
    let mut table = Table::new(["games".to_owned()].into_iter().chain(names));
    for (games, values) in path(tuning) {
        let values = values.into_iter().map(|value| number_cell(Some(value), 6));
        table.push([games.to_string()].into_iter().chain(values));
    }
    table
}

fn charts(tuning: &Tuning) -> Vec<Chart> {
    let (path, best) = (path(tuning), tuning.best_values());
    let mut charts = Vec::new();
    for (place, parameter) in tuning.subject.parameters.iter().enumerate() {
        let points = path.iter().map(|(games, values)| (*games as f64, values[place]));
        let title = format!("{}, tuned to {}", parameter.name, parameter.text_of(best[place]));
        let chart = Chart::new(&title, "games").line(Series::new(&title, points));
        charts.push(chart.level("", best[place]));
    }
    charts
}

/// `ratings` are those of the match, once that has ended.
pub fn publish(tuning: &Tuning, ratings: Option<&Ratings>) -> Result<Tuned> {
    let rating = ratings.and_then(|ratings| ratings.get(TUNED));
    let tuned = Tuned {
        engine: tuning.subject.text_with(&tuning.best_values()),
        lead: rating.map(|rating| rating.estimate),
        verdict: rating
            .map_or("Not finished: these values have not been tested.".to_owned(), verdict),
        values: values_table(tuning),
    };
    let engines = &tuning.manifest.engines;
    let about = format!(
        "{} of {}, against {}.",
        counted((tuning.spsa.steps() * GAMES_OF_A_STEP) as u64, "game"),
        engines[0].engine,
        engines.get(1).map_or("itself", |opponent| &opponent.engine)
    );
    let mut page = Page::new(&format!("Tuning: {}", tuning.manifest.terms.game), &about);
    page.verdict(&tuned.verdict);
    page.code("The tuned engine", &tuned.engine);
    page.table(
        "Values",
        &tuned.values,
        "A tuned value is the mean of the second half of its path.",
    );
    let note = "A path that wanders without settling belongs to an option that matters little. One that clings to a bound wants a wider range, and one that still climbs wants more games.";
    page.charts("Paths", &charts(tuning), note);
    if let Some(ratings) = ratings {
        let note = format!(
            "{} games for each pairing, from openings that the tuning never saw. {}/report.html has them all.",
            grouped(2 * tuning.pairs_of_the_match() as u64),
            tuning.folder_of_the_match()
        );
        page.table("The match", &ratings.standings(), &note);
    }
    tuning.folder.publish("path.csv", path_table(tuning).csv())?;
    tuning.folder.publish(FILE, page.html())?;
    Ok(tuned)
}
