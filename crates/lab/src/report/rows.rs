//! A run's figures, generation by generation. Its tables and its charts are all made from these.

use inarow_arena::{Pentanomial, Rating};
use inarow_base::text::table::{Figure, Table, number_cell};
use inarow_zero::replay::Played;
use inarow_zero::train::Losses;

use crate::effort::Effort;

/// What a run had spent when a checkpoint was ready.
#[derive(Debug, Clone, Copy, Default)]
pub struct Costs {
    pub generation: u64,
    pub seconds: f64,
    pub games: u64,
    pub evaluations: u64,
    pub samples: u64,
    /// Of self-play and training, if they were all counted.
    pub flops: Option<f64>,
}

/// A row of `elo.csv`.
#[derive(Debug, Clone)]
pub struct Strength {
    pub costs: Costs,
    /// With its neighbours informing it, and from its own games alone.
    pub rating: Option<Rating>,
    pub plain_rating: Option<Rating>,
    pub score_against_table: Option<f64>,
    pub policy_error: Option<f64>,
}

/// The Elo, the ends of its interval, and its bound.
fn rating_cells(rating: Option<&Rating>) -> [String; 4] {
    let estimate = rating.map(|rating| rating.estimate);
    [
        number_cell(estimate.map(|estimate| estimate.elo), 1),
        number_cell(estimate.map(|estimate| estimate.low), 1),
        number_cell(estimate.map(|estimate| estimate.high), 1),
        rating.and_then(|rating| rating.bound).map_or("", |bound| bound.name()).to_owned(),
    ]
}

impl Strength {
    pub fn table(rows: &[Strength]) -> Table {
        let header = "generation,seconds,games,evaluations,samples,elo,low,high,bound,score,rating_games,\
                      policy_error,plain_elo,plain_low,plain_high,plain_bound,flops";
        let mut table = Table::new(header.split(','));
        for Strength { costs, rating, plain_rating, score_against_table, policy_error } in rows {
            let mut row = vec![costs.generation.to_string(), number_cell(Some(costs.seconds), 2)];
            row.extend([costs.games, costs.evaluations, costs.samples].map(|n| n.to_string()));
            row.extend(rating_cells(rating.as_ref()));
            row.push(number_cell(*score_against_table, 4));
            row.push(rating.as_ref().map_or(0, |rating| rating.games).to_string());
            row.push(number_cell(*policy_error, 4));
            row.extend(rating_cells(plain_rating.as_ref()));
            row.push(number_cell(costs.flops, 0));
            table.push(row);
        }
        table
    }
}

/// A net at some search, in the table that tells what learning and search each bring.
#[derive(Debug, Clone)]
pub struct Ingredient {
    pub net: String,
    pub effort: Effort,
    pub rating: Rating,
    pub against_table: Pentanomial,
}

impl Ingredient {
    pub(crate) fn table(rows: &[Ingredient]) -> Table {
        let mut table =
            Table::new(["player", "Elo", "95% interval", "games", "score against the table"]);
        for Ingredient { net, effort, rating, against_table } in rows {
            let player = match *effort {
                Effort::BARE_POLICY => format!("{net}, bare policy"),
                _ => format!("{net}, {effort}"),
            };
            let score = match 2 * against_table.pairs() {
                0 => String::new(),
                games => format!("{:.1}% of {games}", 100.0 * against_table.score()),
            };
            let games = rating.games - rating.repeats;
            table.push([player, rating.shown(), rating.interval(), games.to_string(), score]);
        }
        table
    }
}

/// A row of `metrics.csv`: one generation's self-play and training.
#[derive(Debug, Clone)]
pub struct Metrics {
    pub generation: u64,
    pub seconds: f64,
    pub played: Played,
    pub losses: Losses,
    pub window: u64,
    pub rate_factor: f64,
    pub training_multiply_adds: f64,
    pub selfplay_seconds: f64,
    pub train_seconds: f64,
    pub rating_seconds: f64,
}

fn if_counted(count: f64) -> f64 {
    if count > 0.0 { count } else { f64::NAN }
}

impl Metrics {
    pub const FIGURES: [Figure<Metrics>; 23] = [
        Figure::new("generation", 0, |row| row.generation as f64),
        Figure::new("seconds", 2, |row| row.seconds),
        Figure::new("games", 0, |row| row.played.games as f64),
        Figure::new("positions", 0, |row| row.played.positions as f64),
        Figure::new("game_length", 2, Metrics::game_length),
        Figure::new("first_player_share", 4, Metrics::first_player_share),
        Figure::new("draw_share", 4, Metrics::draw_share),
        Figure::new("policy_loss", 5, |row| row.losses.policy()),
        Figure::new("value_loss", 5, |row| row.losses.value()),
        Figure::new("agreement", 4, |row| row.losses.agreement()),
        Figure::new("window", 0, |row| row.window as f64),
        Figure::new("rate_factor", 4, |row| row.rate_factor),
        Figure::new("games_per_second", 1, |row| row.played.games as f64 / row.selfplay_seconds),
        Figure::new("evaluations_per_second", 0, Metrics::evaluations_per_second),
        Figure::new("samples_per_second", 0, Metrics::samples_per_second),
        Figure::new("selfplay_seconds", 3, |row| row.selfplay_seconds),
        Figure::new("train_seconds", 3, |row| row.train_seconds),
        Figure::new("rating_seconds", 3, |row| row.rating_seconds),
        Figure::new("own_loss", 5, |row| row.losses.own().unwrap_or(f64::NAN)),
        Figure::new("selfplay_multiply_adds", 0, |row| if_counted(row.played.multiply_adds)),
        Figure::new("train_multiply_adds", 0, |row| if_counted(row.training_multiply_adds)),
        Figure::new("tested_resignations", 0, |row| {
            if_counted(row.played.tested_resignations as f64)
        }),
        Figure::new("false_resignation_share", 4, Metrics::false_resignation_share),
    ];

    pub(crate) fn game_length(&self) -> f64 {
        self.played.moves as f64 / self.played.games as f64
    }

    pub(crate) fn first_player_share(&self) -> f64 {
        (self.played.first_wins as f64 + self.played.draws as f64 / 2.0) / self.played.games as f64
    }

    pub(crate) fn draw_share(&self) -> f64 {
        self.played.draws as f64 / self.played.games as f64
    }

    fn false_resignation_share(&self) -> f64 {
        self.played.false_resignations as f64 / self.played.tested_resignations as f64
    }

    pub(crate) fn evaluations_per_second(&self) -> f64 {
        self.played.evaluations as f64 / self.selfplay_seconds
    }

    pub(crate) fn samples_per_second(&self) -> f64 {
        self.losses.samples() as f64 / self.train_seconds
    }
}
