//! The report of a training run.

use inarow_arena::{Game, Ratings};
use inarow_game::{Cell, Player, Position, Rules};
use inarow_support::table::Table;
use inarow_support::text::grouped;
use maud::html;

use crate::{Chart, Page, Series, board, page, viewer};

/// A position, and the net's policy and value there.
pub type Judgement = (Position, Vec<(Cell, f32)>, f32);

pub struct RunReport<'a> {
    pub rules: Rules,
    /// Says how far the run has come.
    pub status: &'a str,
    /// The contents of `elo.csv` and `metrics.csv`.
    pub elo: &'a Table,
    pub metrics: &'a Table,
    pub ratings: &'a Ratings,
    /// The classical players among `ratings`.
    pub rungs: &'a [String],
    pub rating_sims: u32,
    pub judgements: &'a [Judgement],
    pub games: &'a [&'a Game],
    pub config: &'a str,
}

/// Not a number where a cell is empty.
fn column(table: &Table, name: &str) -> Vec<f64> {
    let at = table.header().iter().position(|known| known == name);
    table
        .rows()
        .iter()
        .map(|row| at.and_then(|at| row[at].parse().ok()).unwrap_or(f64::NAN))
        .collect()
}

fn over_time(table: &Table, name: &str, label: &str, factor: f64) -> Series {
    Series::new(
        label,
        column(table, "seconds").into_iter().zip(column(table, name)).map(|(x, y)| (x, factor * y)),
    )
}

impl RunReport<'_> {
    fn latest(&self, name: &str) -> Option<f64> {
        column(self.elo, name).into_iter().rfind(|value| value.is_finite())
    }

    fn tiles(&self) -> Vec<(String, String)> {
        let tile = |name: &str, label: &str, show: fn(f64) -> String| {
            Some((show(self.latest(name)?), label.to_owned()))
        };
        let tiles = [
            tile("elo", "Elo above the table", |elo| format!("{elo:+.0}")),
            tile("score", "score against the table", |score| format!("{:.0}%", 100.0 * score)),
            tile("policy_error", "bare policy's error rate", |rate| {
                format!("{:.1}%", 100.0 * rate)
            }),
            tile("games", "self-play games", |games| grouped(games as u64)),
            tile("seconds", "of wall time", |seconds| {
                format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
            }),
        ];
        tiles.into_iter().flatten().collect()
    }

    fn strength(&self) -> Vec<Chart> {
        let [seconds, low, high] = ["seconds", "low", "high"].map(|name| column(self.elo, name));
        let band = (0..seconds.len()).map(|row| (seconds[row], low[row], high[row]));
        let mut elo = Chart::new("Elo, with its 95% interval", "seconds")
            .line(over_time(self.elo, "elo", "Elo", 1.0).with_band(band));
        // A rung that rests on a sweep has no place to be drawn at, and random lies far below all.
        for rung in self
            .rungs
            .iter()
            .filter_map(|name| self.ratings.get(name))
            .filter(|rung| rung.bound.is_none() && rung.name != "random")
        {
            elo = elo.level(&rung.name, rung.estimate.elo);
        }
        let (name, title) = match self.latest("policy_error") {
            Some(_) => ("policy_error", "Bare policy's errors on solved positions, %"),
            None => ("score", "Score against the table, %"),
        };
        vec![
            elo,
            Chart::new(title, "seconds")
                .line(over_time(self.elo, name, title, 100.0))
                .including_zero(),
        ]
    }

    pub fn html(&self) -> String {
        let mut page = Page::new(&format!("Learning {}", self.rules), self.status);
        page.tiles(&self.tiles());
        let method = format!(
            "Every checkpoint plays at {} simulations a move, from even openings with both colours. All games go into one fit, with the table at 0.",
            self.rating_sims
        );
        page.charts("Strength", &self.strength(), &method);

        let line = |name, label, factor| over_time(self.metrics, name, label, factor);
        let chart = |title| Chart::new(title, "seconds");
        let training = [
            chart("Loss, nats").line(line("policy_loss", "policy", 1.0)).line(line(
                "value_loss",
                "value",
                1.0,
            )),
            (chart("Speed, a second").line(line(
                "evaluations_per_second",
                "self-play evaluations",
                1.0,
            )))
            .line(line("samples_per_second", "training samples", 1.0))
            .including_zero(),
            chart("Mean game length, moves")
                .line(line("game_length", "length", 1.0))
                .including_zero(),
            (chart("Self-play results, %").line(line(
                "first_player_share",
                "first player's score",
                100.0,
            )))
            .line(line("draw_share", "draws", 100.0))
            .including_zero(),
        ];
        page.charts(
            "Training and self-play",
            &training,
            "Losses are on ever harder games, so they need not fall while the net improves.",
        );

        let sides = if self.rules.gravity() { ["Red", "Yellow"] } else { ["Black", "White"] };
        page.section("What the net sees", html! {
            .grid.boards { @for (position, policy, value) in self.judgements { figure {
                (board::heat_map(position, policy))
                figcaption { (sides[usize::from(position.mover() == Player::Second)]) " to move, value " (format!("{value:+.2}")) }
            } } }
            p.note { "The latest model's policy in percent, without any search." }
        });
        page.section(
            "Games of the latest checkpoint",
            viewer::viewer(self.rules, self.games.iter().copied()),
        );
        page.section(
            "The ladder",
            html! { (page::table(&self.ratings.standings())) (page::notes(&self.ratings.notes())) },
        );
        page.section(
            "Settings",
            html! { details { summary { "config.toml" } pre { (self.config) } } },
        );
        page.html()
    }
}
