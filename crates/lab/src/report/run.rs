//! The report of a training run.

use inarow_arena::{Game, Rating, Ratings};
use inarow_base::text::table::Table;
use inarow_base::text::{counted, grouped};
use inarow_game::{Cell, Position, Rules};
use inarow_zero::replay::Played;
use maud::{Markup, html};

use crate::accuracy;
use crate::effort::Effort;
use crate::report::rows::{Ingredient, Metrics, Strength};
use crate::report::{Chart, Page, Series, board, page, viewer};

const WIDEST_INTERVAL_OF_A_LEVEL: f64 = 150.0;
/// A player with a wider interval has had too few games to stand among the others.
const WIDEST_INTERVAL_OF_A_PLACE: f64 = 500.0;

/// A position, and the net's policy and value there.
pub type Judgement = (Position, Vec<(Cell, f32)>, f32);

pub struct RunReport<'a> {
    pub rules: Rules,
    /// Says how far the run has come.
    pub status: &'a str,
    pub warning: Option<String>,
    pub strength: &'a [Strength],
    pub ingredients: &'a [Ingredient],
    pub metrics: &'a [Metrics],
    pub ratings: &'a Ratings,
    /// The classical players among `ratings`.
    pub rungs: &'a [String],
    pub effort: Effort,
    pub judgements: &'a [Judgement],
    pub games: &'a [&'a Game],
    pub config: &'a str,
}

impl RunReport<'_> {
    /// Of the newest checkpoint that has this figure.
    fn latest(&self, figure: fn(&Strength) -> Option<f64>) -> Option<f64> {
        self.strength.iter().rev().find_map(figure)
    }

    fn is_rated(&self) -> bool {
        !self.ratings.players.is_empty()
    }

    fn tiles(&self) -> Vec<(String, String)> {
        let mut tiles = Vec::new();
        let mut add = |figure: String, label: &str| tiles.push((figure, label.to_owned()));
        if let Some(rating) = self.strength.iter().rev().find_map(|row| row.rating.as_ref()) {
            add(
                rating.shown(),
                &format!("Elo above the table at {}: {}", self.effort, rating.evidence()),
            );
        }
        if let Some(score) = self.latest(|row| row.score_against_table) {
            add(format!("{:.0}%", 100.0 * score), "score against the table");
        }
        if let Some(rate) = self.latest(|row| row.policy_error) {
            add(
                format!("{:.1}%", 100.0 * rate),
                &format!("bare policy's {}", accuracy::name_of_errors(self.rules)),
            );
        }
        let played: Played = self.metrics.iter().map(|row| row.played).sum();
        if played.tested_resignations > 0 {
            let share = played.false_resignations as f64 / played.tested_resignations as f64;
            let tested = grouped(played.tested_resignations);
            add(
                format!("{:.1}%", 100.0 * share),
                &format!("false resignations, of {tested} played out"),
            );
        }
        if let Some(Strength { costs, .. }) = self.strength.last() {
            let seconds = costs.seconds as u64;
            add(grouped(costs.games), "self-play games");
            add(format!("{}:{:02}", seconds / 60, seconds % 60), "until this checkpoint");
        }
        tiles
    }

    fn strength_over_time(&self, label: &str, figure: impl Fn(&Strength) -> Option<f64>) -> Series {
        Series::new(
            label,
            self.strength.iter().filter_map(|row| Some((row.costs.seconds, figure(row)?))),
        )
    }

    fn training_charts(&self) -> [Chart; 4] {
        let line = |label, figure: fn(&Metrics) -> f64| {
            Series::new(label, self.metrics.iter().map(|row| (row.seconds, figure(row))))
        };
        let chart = |title| Chart::new(title, "seconds");
        let mut losses = chart("Loss, nats")
            .line(line("policy", |row| row.losses.policy()))
            .line(line("value", |row| row.losses.value()));
        if self.metrics.iter().any(|row| row.losses.own().is_some()) {
            losses = losses.line(line("your own loss", |row| row.losses.own().unwrap_or(f64::NAN)));
        }
        let speed = chart("Speed, a second")
            .line(line("self-play evaluations", Metrics::evaluations_per_second))
            .line(line("training samples", Metrics::samples_per_second));
        let length = chart("Mean game length, moves").line(line("length", Metrics::game_length));
        let results = chart("Self-play results, %")
            .line(line("first player's score", |row| 100.0 * row.first_player_share()))
            .line(line("draws", |row| 100.0 * row.draw_share()));
        [losses, speed.including_zero(), length.including_zero(), results.including_zero()]
    }

    fn strength_charts(&self) -> Vec<Chart> {
        let band = self.strength.iter().filter_map(|row| {
            let estimate = row.rating.as_ref()?.estimate;
            Some((row.costs.seconds, estimate.low, estimate.high))
        });
        let elo_of = |row: &Strength| Some(row.rating.as_ref()?.estimate.elo);
        let mut elo =
            Chart::new(&format!("Elo at {}, with its 95% interval", self.effort), "seconds")
                .line(self.strength_over_time("Elo", elo_of).with_band(band));
        // A rung that rests on a sweep has no place to be drawn at, and random lies far below all.
        let is_placed = |rung: &&Rating| rung.bound.is_none() && rung.name != "random";
        for rung in self.rungs.iter().filter_map(|name| self.ratings.get(name)).filter(is_placed) {
            // The ladder's table has the others, whose few games place them only roughly.
            if rung.estimate.high - rung.estimate.low < WIDEST_INTERVAL_OF_A_LEVEL {
                elo = elo.level(&rung.name, rung.estimate.elo);
            }
        }
        let has_solved_positions = self.latest(|row| row.policy_error).is_some();
        let of_errors = format!("Bare policy's {}, %", accuracy::name_of_errors(self.rules));
        let (title, share): (_, fn(&Strength) -> Option<f64>) = match has_solved_positions {
            true => (of_errors.as_str(), |row| row.policy_error),
            false => ("Score against the table, %", |row| row.score_against_table),
        };
        let percent = self.strength_over_time(title, |row| Some(100.0 * share(row)?));
        let mut charts = Vec::from_iter(self.is_rated().then_some(elo));
        if self.is_rated() || has_solved_positions {
            charts.push(Chart::new(title, "seconds").line(percent).including_zero());
        }
        charts.extend(self.search_chart());
        charts
    }

    /// Elo against the effort, with a line for each net that was rated at several.
    fn search_chart(&self) -> Option<Chart> {
        let is_on_the_axis = |row: &&Ingredient| {
            row.effort.is_timed() == self.effort.is_timed() && row.effort.amount() > 0
        };
        let rows: Vec<_> = self.ingredients.iter().filter(is_on_the_axis).collect();
        let line = |rows: &[&Ingredient]| {
            let estimates =
                rows.iter().map(|row| (row.effort.amount().into(), row.rating.estimate));
            let band = estimates.clone().map(|(x, estimate)| (x, estimate.low, estimate.high));
            Series::new(&rows[0].net, estimates.map(|(x, estimate)| (x, estimate.elo)))
                .with_band(band)
        };
        let nets = rows.chunk_by(|one, other| one.net == other.net).filter(|rows| rows.len() > 1);
        let lines: Vec<_> = nets.map(line).collect();
        let chart = Chart::new("Elo, by training and by search", self.effort.unit()).logarithmic();
        (!lines.is_empty()).then(|| lines.into_iter().fold(chart, Chart::line))
    }

    fn method(&self) -> String {
        if !self.is_rated() {
            return "No rating games have been played, so there is no Elo.".to_owned();
        }
        let games: u64 = self.ratings.players.iter().map(|player| player.games).sum();
        format!(
            "Every checkpoint plays at {}, from even openings with both colours. {} All {} go into one fit, with the table at 0, in which neighbouring checkpoints inform each other. elo.csv also rates each on its own. {}",
            self.effort,
            self.effort.meaning(),
            counted(games / 2, "game"),
            self.ratings.draw_note().unwrap_or_default()
        )
    }

    /// Those whose strength is known come first.
    fn ladder(&self) -> Markup {
        let is_known = |player: &&Rating| {
            let width = player.estimate.high - player.estimate.low;
            player.bound.is_none() && width <= WIDEST_INTERVAL_OF_A_PLACE
        };
        let (known, rough): (Vec<_>, Vec<_>) = self.ratings.players.iter().partition(is_known);
        let table_of = |players: &[&Rating]| {
            let mut table = Table::new(["name", "Elo", "95% interval", "games", "score"]);
            for player in players {
                let (games, score) = (grouped(player.games), 100.0 * player.score());
                let interval = self.ratings.interval_of(player);
                table.push([
                    player.name.clone(),
                    player.shown(),
                    interval,
                    games,
                    format!("{score:.1}%"),
                ]);
            }
            page::table(&table)
        };
        html! { .whole {
            (table_of(&known))
            @if !rough.is_empty() {
                h3 { "Placed only roughly" }
                (table_of(&rough))
                p.note { "These have had few games, or have won or lost them all. A figure marked ≥, ≤ or ~ is only a bound." }
            }
        } }
    }

    pub fn html(&self) -> String {
        let mut page = Page::new(&format!("Learning {}", self.rules), self.status);
        self.warning.iter().for_each(|warning| page.warning(warning));
        page.tiles(&self.tiles());
        page.charts("Strength", &self.strength_charts(), &self.method());
        if !self.ingredients.is_empty() {
            page.table(
                "What the Elo is made of",
                &Ingredient::table(self.ingredients),
                "The search takes wins, blocks threats and follows runs of fours whatever the net knows, so even an untrained net scores with it. The bare policy is the net alone.",
            );
        }

        page.charts(
            "Training and self-play",
            &self.training_charts(),
            "Losses are on ever harder games, so they need not fall while the net improves.",
        );

        page.section("What the net sees", html! {
            .grid.boards { @for (position, policy, value) in self.judgements { figure {
                (board::heat_map(position, policy))
                figcaption { (self.rules.side_names()[position.mover().index()]) " to move, value " (format!("{value:+.2}")) }
            } } }
            p.note { "The latest model's policy in percent, without any search." }
        });
        if self.is_rated() {
            let games = viewer::viewer(self.rules, self.games.iter().copied());
            page.section("Games of the latest checkpoint", games);
            page.section("The ladder", self.ladder());
        }
        page.section(
            "Settings",
            html! { details { summary { "config.toml" } pre { (self.config) } } },
        );
        page.html()
    }
}
