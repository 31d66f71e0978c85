//! Which rows of a batch a user's net may be given positions in.
//!
//! Some matrix libraries, such as OpenBLAS with AVX-512, round a row by its place in the batch. An
//! answer must not depend on which games happened to be beside it, so only rows that round alike are used.

use inarow_base::{Error, Result};
use inarow_zero::replay::Input;
use inarow_zero::train::Answers;
use ndarray::{Array4, ArrayView4, Axis};
use tch::{Kind, Tensor};

use crate::device::Device;
use crate::outputs::answers;
use crate::tensors::{padded_rows, planes};
use crate::threads::use_one_thread;

/// One board may happen to round alike in two rows that differ.
const PROBES: usize = 6;
/// Kernels work on blocks of rows, whose sizes divide this.
const BLOCK: usize = 24;
const MOST_TIMES_THE_BATCH: usize = 4;

type Forward<'a> = &'a dyn Fn(Tensor) -> Result<Vec<Tensor>>;

#[derive(Clone)]
struct Layout {
    rows: usize,
    usable: Vec<usize>,
}

/// Gives a net its positions in batches of one size.
#[derive(Clone)]
pub(crate) struct Rows {
    batch: usize,
    device: Device,
    layout: Option<Layout>,
}

impl Rows {
    pub fn new(batch: usize, device: Device) -> Rows {
        Rows { batch, device, layout: None }
    }

    fn run(&self, array: ArrayView4<u8>, rows: usize, forward: Forward) -> Result<Answers> {
        let (positions, _, height, width) = array.dim();
        let outputs = tch::no_grad(|| forward(planes(array, rows, Kind::Float, self.device)))?;
        answers(&outputs, positions, rows, height * width)
    }

    /// Those of `rows` that answer as the first does, with one board in all.
    fn rows_alike(
        &self,
        like: ArrayView4<u8>,
        rows: usize,
        forward: Forward,
    ) -> Result<Vec<usize>> {
        let (_, count, height, width) = like.dim();
        let mut alike = Vec::from_iter(0..rows);
        for probe in 0..PROBES {
            let mark =
                |(_, plane, y, x)| u8::from((7 * plane + 3 * y + x * x + probe) % (probe + 3) == 0);
            let boards = Array4::from_shape_fn((rows, count, height, width), mark);
            let Answers { logits, values, .. } = self.run(boards.view(), rows, forward)?;
            alike.retain(|&row| logits.row(row) == logits.row(0) && values[row] == values[0]);
        }
        Ok(alike)
    }

    /// The smallest batch with enough such rows. A net that has none gets the plain one.
    fn find_layout(&self, like: ArrayView4<u8>, forward: Forward) -> Result<Layout> {
        let larger = ((self.batch + 1).next_multiple_of(BLOCK)..=MOST_TIMES_THE_BATCH * self.batch)
            .step_by(BLOCK);
        for rows in std::iter::once(self.batch).chain(larger) {
            let usable = self.rows_alike(like, rows, forward)?;
            if usable.len() >= self.batch {
                return Ok(Layout { rows, usable });
            }
        }
        Ok(Layout { rows: self.batch, usable: Vec::from_iter(0..self.batch) })
    }

    pub fn answer(&mut self, input: &Input, forward: Forward) -> Result<Answers> {
        use_one_thread();
        let array = input.planes().ok_or_else(|| Error::failed("this net reads planes"))?;
        let positions = array.dim().0;
        let is_probed = !self.device.is_gpu() && self.batch > 1;
        if is_probed && self.layout.is_none() {
            self.layout = Some(self.find_layout(array, forward)?);
        }
        let spread = self
            .layout
            .as_ref()
            .filter(|layout| layout.rows > self.batch && positions <= self.batch);
        let Some(Layout { rows, usable }) = spread else {
            return self.run(
                array,
                padded_rows(positions, self.batch, self.device).max(positions),
                forward,
            );
        };
        let used = &usable[..positions];
        let sources: Vec<_> = (0..*rows).map(|row| used.binary_search(&row).unwrap_or(0)).collect();
        let all =
            self.run(array.select(Axis(0), &sources).as_standard_layout().view(), *rows, forward)?;
        Ok(Answers::new(all.logits.select(Axis(0), used), all.values.select(Axis(0), used)))
    }
}

#[cfg(test)]
mod tests {
    use inarow_game::{Position, Rules};
    use inarow_zero::replay::{Encoder, Encoding};
    use inarow_zero::train::BatchNet;

    use super::*;

    /// Its value is the stones, and a little more in every third row.
    struct Uneven(Rows);

    impl BatchNet for Uneven {
        fn forward(&mut self, input: &Input) -> Result<Answers> {
            self.0.answer(input, &|planes| {
                let rows = planes.size()[0];
                let error =
                    Tensor::arange(rows, (Kind::Int64, tch::Device::Cpu)).remainder(3).eq(2) * 0.01;
                let stones = planes.narrow(1, 1, 2).sum_dim_intlist(
                    [1, 2, 3].as_slice(),
                    false,
                    Kind::Float,
                );
                Ok(vec![planes.select(1, 0), stones + error])
            })
        }
    }

    #[test]
    fn no_position_gets_a_row_that_rounds_otherwise() {
        let mut encoder = Encoder::new(Rules::TICTACTOE, Encoding::Planes);
        for moves in ["", "a1", "a1a2", "a1a2a3"].repeat(2) {
            encoder.push(&Position::from_notation(Rules::TICTACTOE, moves).unwrap());
        }
        let answers = Answers::ask(&mut Uneven(Rows::new(8, Device::CPU)), encoder).unwrap();
        assert_eq!(answers.values.to_vec(), [0.0, 1.0, 2.0, 3.0].repeat(2));
    }
}
