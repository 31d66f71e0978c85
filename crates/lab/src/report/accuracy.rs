//! The report of where an engine errs.

use inarow_base::text::grouped;
use inarow_game::Position;
use maud::{Markup, html};

use crate::accuracy::{Answer, Answers, Grouping, Tally, name_of_errors};
use crate::report::{Chart, Page, Series, board};

const WORST_SHOWN: usize = 12;
const LEAST_IN_A_POINT: usize = 30;
const VALUE_BINS: usize = 10;

/// How far its value lies from the result.
fn miss(answer: &Answer) -> f32 {
    answer.value.map_or(0.0, |value| (value - answer.result as f32).abs())
}

/// For each range of values that the engine gave: their mean, the mean result, and how many there were.
fn by_value(answers: &Answers) -> Vec<[f64; 3]> {
    let mut bins = [[0.0; 3]; VALUE_BINS];
    for answer in answers.all() {
        let Some(value) = answer.value.map(f64::from) else { continue };
        let bin = (((value + 1.0) / 2.0 * VALUE_BINS as f64) as usize).min(VALUE_BINS - 1);
        let [values, results, count] = &mut bins[bin];
        *values += value;
        *results += f64::from(answer.result);
        *count += 1.0;
    }
    let filled = bins.into_iter().filter(|&[_, _, count]| count > 0.0);
    filled.map(|[values, results, count]| [values / count, results / count, count]).collect()
}

fn errors_by_ply(answers: &Answers) -> Series {
    let mut sorted: Vec<_> = answers.all().collect();
    sorted.sort_by_key(|answer| answer.ply);
    let mut groups = Vec::<Vec<&Answer>>::new();
    let mut left = sorted.len();
    for of_ply in sorted.chunk_by(|one, other| one.ply == other.ply) {
        match groups.last_mut() {
            Some(group) if group.len().min(left) < LEAST_IN_A_POINT => group.extend(of_ply),
            _ => groups.push(of_ply.to_vec()),
        }
        left -= of_ply.len();
    }
    let point = |group: Vec<&Answer>| {
        let plies: usize = group.iter().map(|answer| answer.ply).sum();
        (plies as f64 / group.len() as f64, Tally::of(group).percent())
    };
    Series::new("errors", groups.into_iter().map(point))
}

fn value_section(page: &mut Page, answers: &Answers) {
    let bins = by_value(answers);
    let counts = Series::new("positions", bins.iter().map(|&[value, _, count]| (value, count)));
    let counts = Chart::new("Positions", "the engine's value").line(counts).including_zero();
    if bins.is_empty() {
        return;
    } else if answers.all().all(|answer| answer.result == 1) {
        let note =
            "Every position is won for the side to move, so a value that sees the win is near 1.";
        return page.charts("The value", &[counts], note);
    }
    let calibration = Chart::new("Calibration: the mean true result", "the engine's value")
        .line(Series::new("measured", bins.iter().map(|&[value, result, _]| (value, result))))
        .line(Series::new("ideal", [(-1.0, -1.0), (1.0, 1.0)]));
    let note = "The positions are grouped by the engine's value, in steps of 0.2. A curve that is steeper than the ideal shows a value that is too cautious, and a flatter one a value that is too sure. The results are those of perfect play.";
    page.charts("The value", &[calibration, counts], note);
}

fn figure(answers: &Answers, answer: &Answer) -> Option<Markup> {
    let rules = answers.rules;
    let position = Position::from_notation(rules, &answer.position).ok()?;
    let mover = rules.side_names()[position.mover().index()];
    let result = ["lost", "drawn", "won"][(answer.result + 1) as usize];
    let verdict = if answer.is_error { "an error" } else { "which is right" };
    Some(html! { figure {
        (board::with_answer(&position, answer.chosen, &answer.correct))
        figcaption {
            (mover) " to move, and it is " (result) ". It plays " (rules.move_name(answer.chosen)) ", " (verdict)
            @if let Some(value) = answer.value { ", with a value of " (format!("{value:+.2}")) }
            "." p { code { (answer.position) } }
        }
    } })
}

/// `engine` is its name.
pub fn accuracy_report(answers: &Answers, engine: &str) -> String {
    let errors = name_of_errors(answers.rules);
    let mut page = Page::new(&format!("Accuracy at {}", answers.rules), engine);
    let all = Tally::of(answers.all());
    page.tiles(&[
        (format!("{:.2}%", all.percent()), format!("{errors}, over all positions")),
        (grouped(all.errors as u64), errors.to_owned()),
        (grouped(all.positions as u64), "positions".to_owned()),
    ]);
    page.table("By file", &answers.rates(Grouping::File), "");

    let by_ply = Chart::new("Errors, %", "stones on the board").line(errors_by_ply(answers));
    let note =
        format!("Neighbouring plies are joined until a point has {LEAST_IN_A_POINT} positions.");
    page.charts("By ply", &[by_ply.including_zero()], &note);
    value_section(&mut page, answers);

    let mut worst: Vec<_> =
        answers.all().filter(|answer| answer.is_error || miss(answer) > 0.5).collect();
    worst.sort_by(|a, b| b.is_error.cmp(&a.is_error).then(miss(b).total_cmp(&miss(a))));
    if !worst.is_empty() {
        page.section("The worst positions", html! {
            .grid.boards { @for figure in worst.iter().take(WORST_SHOWN).filter_map(|answer| figure(answers, answer)) { (figure) } }
            p.note { "Errors come first, by how far the value lies from the result. A ring marks the chosen move, and a dot a move that is known to be right." }
        });
    }
    page.html()
}
