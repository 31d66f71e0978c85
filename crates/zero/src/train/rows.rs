//! Batches whose answers do not depend on which positions came together.
//!
//! A matrix library picks its kernels, and so its rounding, by the size of a batch. Some, such as
//! OpenBLAS with AVX-512, also round a row by its place. So a net is probed, and is given its
//! positions only in rows that round alike.

use inarow_base::{Error, Result};
use ndarray::{Array3, Array4, ArrayView3};

use crate::replay::{Encoding, Input};
use crate::train::models::{Answers, BatchNet};

/// One board may happen to round alike in two rows that differ.
const PROBES: usize = 6;
/// Kernels work on blocks of rows, whose sizes divide this.
const BLOCK: usize = 24;
const MOST_TIMES_THE_BATCH: usize = 4;

/// A GPU's batches vary. They are filled up to few sizes, as each new one is slow.
pub fn rows_on_a_gpu(positions: usize) -> usize {
    positions.next_multiple_of((positions.next_power_of_two() / 4).max(32))
}

/// A size of batch, and those of its rows that may hold positions.
#[derive(Clone)]
struct Seating {
    rows: usize,
    usable: Vec<usize>,
}

impl Seating {
    fn all(rows: usize) -> Seating {
        Seating { rows, usable: (0..rows).collect() }
    }
}

/// A net that reads planes, with its batches filled up to sizes that round alike.
#[derive(Clone)]
pub struct SteadyRows<N> {
    net: N,
    batch: usize,
    is_on_gpu: bool,
    /// From small to large. They are found at the first use.
    seatings: Vec<Seating>,
}

impl<N: BatchNet> SteadyRows<N> {
    /// `batch` is the usual number of positions. A GPU is not probed.
    pub fn new(net: N, batch: usize, is_on_gpu: bool) -> SteadyRows<N> {
        SteadyRows { net, batch: batch.max(1), is_on_gpu, seatings: Vec::new() }
    }

    /// The answers for `boards`. The rows left over hold copies of the first.
    fn run(&mut self, boards: &[ArrayView3<u8>], seating: &Seating) -> Result<Answers> {
        let (planes, height, width) = boards[0].dim();
        let mut filled = match self.encoding() {
            Encoding::PlanesChannelsLast => {
                Array4::zeros((seating.rows, height, width, planes)).permuted_axes([0, 3, 1, 2])
            }
            _ => Array4::zeros((seating.rows, planes, height, width)),
        };
        let used = &seating.usable[..boards.len()];
        for (row, mut board) in filled.outer_iter_mut().enumerate() {
            board.assign(&boards[used.binary_search(&row).unwrap_or(0)]);
        }
        let all = self.net.forward(&Input::Planes(filled))?;
        all.check_shape(seating.rows, height * width)?;
        Ok(all.select(used))
    }

    /// For each of `rows`, the bits of its answers to all the probes.
    fn probe(&mut self, like: ArrayView3<u8>, rows: usize) -> Result<Vec<Vec<u32>>> {
        let mut bits = vec![Vec::new(); rows];
        for probe in 0..PROBES {
            let mark =
                |(plane, y, x)| u8::from((7 * plane + 3 * y + x * x + probe) % (probe + 3) == 0);
            let board = Array3::from_shape_fn(like.dim(), mark);
            let answers = self.run(&vec![board.view(); rows], &Seating::all(rows))?;
            for (row, bits) in bits.iter_mut().enumerate() {
                bits.extend(answers.logits.row(row).iter().map(|logit| logit.to_bits()));
                bits.push(answers.values[row].to_bits());
            }
        }
        Ok(bits)
    }

    /// The smallest size with `batch` rows that round alike, and before it each power of two whose
    /// rows all round as those do. A net that has no such size gets plain batches.
    fn find_seatings(&mut self, like: ArrayView3<u8>) -> Result<Vec<Seating>> {
        let batch = self.batch;
        let larger = (batch + 1..=MOST_TIMES_THE_BATCH * batch).filter(|rows| rows % BLOCK == 0);
        for rows in std::iter::once(batch).chain(larger).filter(|&rows| rows > 1) {
            let bits = self.probe(like, rows)?;
            let usable: Vec<_> = (0..rows).filter(|&row| bits[row] == bits[0]).collect();
            if usable.len() < batch {
                continue;
            }
            let mut seatings = Vec::new();
            for fewer in (0..).map(|power| 1 << power).take_while(|&fewer| fewer < batch) {
                if self.probe(like, fewer)?.iter().all(|of_row| *of_row == bits[0]) {
                    seatings.push(Seating::all(fewer));
                }
            }
            seatings.push(Seating { rows, usable });
            return Ok(seatings);
        }
        Ok(vec![Seating::all(batch)])
    }
}

impl<N: BatchNet> BatchNet for SteadyRows<N> {
    fn encoding(&self) -> Encoding {
        self.net.encoding()
    }

    fn forward(&mut self, input: &Input) -> Result<Answers> {
        let planes = input.planes().ok_or_else(|| Error::failed("this net reads planes"))?;
        let boards: Vec<_> = planes.outer_iter().collect();
        let mut answers = Answers::none(planes.dim().2 * planes.dim().3);
        let Some(&first) = boards.first() else { return Ok(answers) };
        if self.is_on_gpu {
            let rows = rows_on_a_gpu(boards.len());
            return self.run(&boards, &Seating::all(rows));
        }
        if self.seatings.is_empty() {
            self.seatings = self.find_seatings(first)?;
        }
        for part in boards.chunks(self.batch) {
            let seating = self.seatings.iter().find(|seating| seating.usable.len() >= part.len());
            let seating = seating.expect("the last one holds a whole batch").clone();
            answers.append(&self.run(part, &seating)?);
        }
        Ok(answers)
    }
}

#[cfg(test)]
mod tests {
    use inarow_game::{Position, Rules};
    use ndarray::{Array2, s};

    use super::*;
    use crate::replay::Encoder;

    /// Its value tells the stones. It is a little more in every third row, and in a batch of two.
    struct Uneven;

    impl BatchNet for Uneven {
        fn forward(&mut self, input: &Input) -> Result<Answers> {
            let planes = input.planes().unwrap();
            let value = |row: usize| {
                let error = if row % 3 == 2 || input.positions() == 2 { 0.01 } else { 0.0 };
                f32::from(planes.slice(s![row, 1..3, .., ..]).sum()) / 4.0 + error
            };
            let values = (0..input.positions()).map(value).collect();
            Ok(Answers::new(Array2::zeros((input.positions(), 9)), values))
        }
    }

    #[test]
    fn no_position_gets_a_row_that_rounds_otherwise() {
        let mut net = SteadyRows::new(Uneven, 8, false);
        for count in 0..20 {
            let games = ["", "a1", "a1a2", "a1a2a3"].into_iter().cycle().take(count);
            let mut encoder = Encoder::new(Rules::TICTACTOE, Encoding::Planes);
            for moves in games.clone() {
                encoder.push(&Position::from_notation(Rules::TICTACTOE, moves).unwrap());
            }
            let exact: Vec<_> = games.map(|moves| moves.len() as f32 / 8.0).collect();
            assert_eq!(Answers::ask(&mut net, encoder).unwrap().values.to_vec(), exact);
        }
    }
}
