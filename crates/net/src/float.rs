//! The net in plain floats: slow, and written to be read. The other routes are checked against it.

use std::sync::Arc;

use inarow_game::{Cell, DIRECTIONS, Position, Rules};

use crate::design::{Design, Head, Layer, Reads, Step};
use crate::sparse::{BOARD, LOWER, UPPER, window_kind};
use crate::{Model, NetKind, Network, Wdl, planes};

#[derive(Clone)]
pub struct FloatNet(Arc<(Model, Design)>);

/// A row of channels for each cell, or once they are pooled, one row.
type Rows = Vec<Vec<f32>>;

impl FloatNet {
    pub fn new(model: &Model) -> FloatNet {
        FloatNet(Arc::new((model.clone(), model.architecture().design())))
    }
}

/// A model at work on one position.
struct Pass<'a> {
    model: &'a Model,
    rules: Rules,
    planes: &'a Rows,
}

impl Pass<'_> {
    fn run(&self, steps: &[Step], input: &Rows) -> Rows {
        steps.iter().fold(input.clone(), |rows, step| match step {
            Step::Dense(layer) => self.dense(layer, &rows),
            Step::Lines(layers) => self.pass_messages(layers, &rows),
            Step::Relu => rows.into_iter().map(relu).collect(),
            Step::Add(steps) => {
                let changes = self.run(steps, &rows);
                rows.iter().zip(changes).map(|(row, change)| plus(row, &change)).collect()
            }
            Step::Sum => vec![sum(rows.iter())],
            Step::MeanAndMax => {
                let means = sum(rows.iter()).into_iter().map(|sum| sum / rows.len() as f32);
                let maximum = |channel| rows.iter().map(|row| row[channel]).fold(0.0, f32::max);
                vec![means.chain((0..rows[0].len()).map(maximum)).collect()]
            }
        })
    }

    fn linear(&self, layer: &Layer, input: &[f32]) -> Vec<f32> {
        let (weight, bias) = self.model.layer(&layer.name);
        let dot = |row: &[f32]| row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>();
        weight.chunks(input.len()).zip(bias).map(|(row, bias)| dot(row) + bias).collect()
    }

    fn dense(&self, layer: &Layer, rows: &Rows) -> Rows {
        let Some(side) = layer.side() else { return vec![self.linear(layer, &rows[0])] };
        let is_plain = self.model.architecture().kind == NetKind::Plain;
        let at_cell = |cell: Cell| match is_plain || self.planes[cell.index()][planes::FOCUS] > 0.0
        {
            true => self.linear(layer, &self.patch(rows, cell, side as i32)),
            false => vec![0.0; layer.shape[0]],
        };
        self.rules.cells().map(at_cell).collect()
    }

    /// The square of cells around `centre`, by channel, row and column. Off the board is zero.
    fn patch(&self, rows: &Rows, centre: Cell, side: i32) -> Vec<f32> {
        let (x, y) = self.rules.xy(centre);
        let cell_at = |tap| self.rules.cell(x + tap % side - side / 2, y + tap / side - side / 2);
        let taps: Vec<_> = (0..side * side).map(cell_at).collect();
        let of_channel =
            |channel| taps.iter().map(move |tap| tap.map_or(0.0, |at| rows[at.index()][channel]));
        (0..rows[0].len()).flat_map(of_channel).collect()
    }

    fn pass_messages(&self, layers: &[Layer], rows: &Rows) -> Rows {
        let mut received = vec![vec![0.0; layers[0].shape[0]]; rows.len()];
        for (kind, senders, receivers) in lines(self.rules, self.planes) {
            let gathered = sum(senders.iter().map(|&at| &rows[at]));
            let message = relu(self.linear(&layers[kind], &gathered));
            receivers.iter().for_each(|&at| received[at] = plus(&received[at], &message));
        }
        received
    }
}

/// Each line's kind, its cells and those that get its message, from the planes alone.
fn lines(rules: Rules, input: &Rows) -> Vec<(usize, Vec<usize>, Vec<usize>)> {
    let board: Vec<_> = (0..input.len()).collect();
    let mut lines = vec![(BOARD, board.clone(), board)];
    for start in rules.cells() {
        let (x, y) = rules.xy(start);
        let run = |(dx, dy): (i32, i32), length: usize| -> Option<Vec<usize>> {
            (0..length as i32)
                .map(|i| rules.cell(x + i * dx, y + i * dy).map(Cell::index))
                .collect()
        };
        for window in DIRECTIONS.into_iter().filter_map(|direction| run(direction, rules.k())) {
            let [own, other] = [planes::OWN_STONES, planes::OTHER_STONES]
                .map(|plane| window.iter().filter(|&&at| input[at][plane] > 0.0).count());
            lines.extend(
                window_kind(rules.k(), own, other).map(|kind| (kind, window.clone(), window)),
            );
        }
        if rules.gravity()
            && input[start.index()][planes::FOCUS] > 0.0
            && let Some(&[lower, upper]) = run((0, 1), 2).as_deref()
        {
            lines.extend([(UPPER, vec![upper], vec![lower]), (LOWER, vec![lower], vec![upper])]);
        }
    }
    lines
}

fn relu(values: Vec<f32>) -> Vec<f32> {
    values.into_iter().map(|x| x.max(0.0)).collect()
}

fn plus(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn sum<'a>(rows: impl Iterator<Item = &'a Vec<f32>>) -> Vec<f32> {
    rows.cloned().reduce(|sum, row| plus(&sum, &row)).unwrap_or_default()
}

impl Network for FloatNet {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        let rules = position.rules();
        let mut cells = vec![[0; planes::COUNT]; rules.cell_count()];
        planes::encode(position, &mut cells);
        let planes = cells.iter().map(|cell| cell.map(f32::from).to_vec()).collect();
        let (model, design) = &*self.0;
        let pass = Pass { model, rules, planes: &planes };
        let trunk = pass.run(&design.trunk, &planes);
        let summary = pass.run(&design.summary, &trunk);
        let outputs = |head: &Head| match head.reads {
            Reads::Trunk => pass.dense(&head.layer, &trunk).concat(),
            Reads::Summary => pass.dense(&head.layer, &summary).concat(),
        };
        let (policy, wdl) = (outputs(&design.heads[0]), outputs(&design.heads[1]));
        logits.iter_mut().zip(moves).for_each(|(logit, cell)| *logit = policy[cell.index()]);
        Wdl::from_logits([wdl[0], wdl[1], wdl[2]])
    }
}
