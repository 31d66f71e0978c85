//! Opening books: CSV rows of `moves,move,weight`, matched up to symmetry and move order.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::Path;

use inarow_base::seed::Stream;
use inarow_base::text::table::{Table, TableReader, moves_cell};
use inarow_base::{Error, Files, Result};
use inarow_game::{Cell, Outcome, Position, Rules};
use rand::seq::IndexedRandom;

use crate::{Analysis, Candidate, shipped};

const LARGEST_BOOK_MB: u64 = 64;

pub(crate) struct Book {
    /// For each canonical position, its moves in that orientation with their weights.
    moves: HashMap<u64, Vec<(Cell, f64)>>,
    pub fingerprint: String,
}

impl Book {
    /// Reads a file, or the shipped book.
    pub fn load(source: &str, rules: Rules, files: &dyn Files) -> Result<Book> {
        let path = Path::new(source);
        let bytes = match source {
            "shipped" => shipped::book(rules)?.to_vec(),
            _ => files.read(path, LARGEST_BOOK_MB)?,
        };
        let fingerprint = inarow_base::fingerprint(&bytes);
        let mut reader = TableReader::new(Cursor::new(bytes), path, &["moves", "move"])?;
        let [moves, reply, weight] = reader.columns(["moves", "move", "weight"]);
        let (mut book, mut lines) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        while let Some(row) = reader.next_row()? {
            let mut position =
                Position::from_pasted(rules, row.moves(moves)?).map_err(|e| row.error(e))?;
            let (key, symmetry) = position.canonical_hash();
            let typed = row.moves(reply)?;
            let ply = position.ply();
            let cell = position.parse_move(typed).map_err(|cause| row.error(cause))?;
            let is_foul =
                position.stone(cell).is_none() && position.is_foul(cell, position.mover());
            position.play_notation(typed).map_err(|cause| row.error(cause))?;
            let weight = row.number(weight)?.unwrap_or(1.0);
            if is_foul {
                return Err(row.error(format!("move {} ({typed}) is a foul", ply + 1)));
            } else if !(0.0..=1e12).contains(&weight) {
                return Err(row.error("a weight must be from 0 to 1e12"));
            } else if let Some(line) = lines.insert((key, position.canonical_hash().0), row.line())
            {
                return Err(row.error(format!("repeats the position and move of line {line}")));
            }
            book.entry(key).or_default().push((symmetry.apply(rules, cell), weight));
        }
        if book.is_empty() {
            return Err(Error::in_file(path, "holds no moves"));
        }
        book.values_mut().for_each(|moves| moves.sort_by(|a, b| b.1.total_cmp(&a.1)));
        Ok(Book { moves: book, fingerprint })
    }

    /// A move drawn by weight, while the position is in the book.
    pub fn draw(&self, position: &Position, rng: &mut Stream) -> Option<Analysis> {
        let (key, symmetry) = position.canonical_hash();
        let turned_back =
            |&(cell, weight)| (symmetry.inverse().apply(position.rules(), cell), weight);
        let moves: Vec<_> = self.moves.get(&key)?.iter().map(turned_back).collect();
        let &(best, _) = moves.choose_weighted(rng, |entry| entry.1).ok()?;
        let candidates =
            moves.iter().map(|&(cell, weight)| Candidate::scored(cell, weight)).collect();
        Some(Analysis { candidates, depth: Some(0), ..Analysis::new(best) })
    }
}

struct Tally {
    /// One way to reach the position, and then the move.
    moves: Vec<Cell>,
    games: u64,
    points: f64,
}

/// Counts the moves of games, to write a book from.
pub struct BookBuilder {
    position: Position,
    plies: usize,
    tallies: HashMap<(u64, u64), Tally>,
}

impl BookBuilder {
    /// Counts the first `plies` moves of each game.
    pub fn new(rules: Rules, plies: usize) -> BookBuilder {
        BookBuilder { position: Position::new(rules), plies, tallies: HashMap::new() }
    }

    /// The first `given` moves were not the players' choice, and are not counted.
    pub fn add_game(&mut self, moves: &[Cell], given: usize, outcome: Outcome) {
        self.position.rewind(0);
        for (ply, &cell) in moves.iter().enumerate().take(self.plies) {
            let before = self.position.canonical_hash().0;
            let mover = self.position.mover();
            if !self.position.is_legal(cell) {
                return;
            }
            self.position.play_unchecked(cell);
            if ply >= given {
                let entry = self.tallies.entry((before, self.position.canonical_hash().0));
                let tally = entry.or_insert_with(|| Tally {
                    moves: moves[..=ply].to_vec(),
                    games: 0,
                    points: 0.0,
                });
                tally.games += 1;
                tally.points += outcome.points_for(mover);
            }
        }
    }

    /// The moves played in at least `least_games` games, each weighted by the points it won.
    pub fn finish(self, least_games: u64) -> Table {
        let rules = self.position.rules();
        let mut kept: Vec<_> = self
            .tallies
            .into_values()
            .filter(|t| t.games >= least_games && t.points > 0.0)
            .collect();
        kept.sort_by(|a, b| (a.moves.len(), &a.moves).cmp(&(b.moves.len(), &b.moves)));
        let mut table = Table::new(["moves", "move", "weight", "games"]);
        for Tally { moves, games, points } in kept {
            let (before, reply) = moves.split_at(moves.len() - 1);
            table.push([
                moves_cell(&rules.notation(before)),
                rules.notation(reply),
                points.to_string(),
                games.to_string(),
            ]);
        }
        table
    }
}
