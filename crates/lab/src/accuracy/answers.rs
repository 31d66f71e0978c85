//! What an engine answered, and tables of that.

use std::collections::BTreeMap;

use inarow_base::text::table::{Table, moves_cell, number_cell, text_cell};
use inarow_game::{Cell, Rules};

pub struct Answer {
    /// As it is typed.
    pub position: String,
    pub ply: usize,
    pub chosen: Cell,
    pub is_error: bool,
    /// The engine's, and then the true one: 1, 0 or -1. Both are for the side to move.
    pub value: Option<f32>,
    pub result: i32,
    /// The right moves, as far as they are known.
    pub correct: Vec<Cell>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    File,
    Ply,
}

pub struct Answers {
    pub rules: Rules,
    /// Each with its file's name.
    pub(super) sets: Vec<(String, Vec<Answer>)>,
}

/// Some answers, counted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub positions: usize,
    pub errors: usize,
}

impl Tally {
    pub fn of<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> Tally {
        let mut tally = Tally::default();
        answers.into_iter().for_each(|answer| tally.add(answer));
        tally
    }

    fn add(&mut self, answer: &Answer) {
        self.positions += 1;
        self.errors += usize::from(answer.is_error);
    }

    pub fn percent(self) -> f64 {
        100.0 * self.errors as f64 / self.positions as f64
    }

    fn row(self, name: String, percent: f64) -> [String; 4] {
        [name, self.positions.to_string(), self.errors.to_string(), format!("{percent:.2}")]
    }
}

impl Answers {
    pub fn all(&self) -> impl Iterator<Item = &Answer> {
        self.sets.iter().flat_map(|(_, answers)| answers)
    }

    fn by_ply(&self) -> BTreeMap<usize, Tally> {
        let mut tallies = BTreeMap::<usize, Tally>::new();
        self.all().for_each(|answer| tallies.entry(answer.ply).or_default().add(answer));
        tallies
    }

    /// By file, a last row has the mean of the files' rates.
    pub fn rates(&self, grouping: Grouping) -> Table {
        let group = if grouping == Grouping::Ply { "ply" } else { "file" };
        let mut table = Table::new([group, "positions", "errors", "error_percent"]);
        if grouping == Grouping::Ply {
            for (ply, tally) in self.by_ply() {
                table.push(tally.row(ply.to_string(), tally.percent()));
            }
            return table;
        }
        let mut mean = 0.0;
        for (name, answers) in &self.sets {
            let tally = Tally::of(answers);
            table.push(tally.row(text_cell(name), tally.percent()));
            mean += tally.percent() / self.sets.len() as f64;
        }
        table.push(Tally::of(self.all()).row("mean".to_owned(), mean));
        table
    }

    /// One for each position.
    pub fn rows(&self) -> Table {
        let mut table = Table::new(["moves", "move", "is_error", "value", "result", "ply", "file"]);
        for (name, answers) in &self.sets {
            for answer in answers {
                table.push([
                    moves_cell(&answer.position),
                    self.rules.move_name(answer.chosen),
                    u8::from(answer.is_error).to_string(),
                    number_cell(answer.value.map(f64::from), 4),
                    answer.result.to_string(),
                    answer.ply.to_string(),
                    text_cell(name),
                ]);
            }
        }
        table
    }
}
