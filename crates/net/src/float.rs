//! The net in plain floats: slow, and written to be read. The other routes are checked against it.

use std::sync::Arc;

use inarow_game::{Cell, DIRECTIONS, Position, Rules};

use crate::sparse::{BOARD, LOWER, UPPER, window_kind};
use crate::{Model, NetKind, Network, Wdl, planes};

#[derive(Clone)]
pub struct FloatNet(Arc<Model>);

/// For each cell, its channels.
type Board = Vec<Vec<f32>>;

impl FloatNet {
    pub fn new(model: &Model) -> FloatNet {
        FloatNet(Arc::new(model.clone()))
    }

    fn linear(&self, layer: &str, input: &[f32]) -> Vec<f32> {
        let (weight, bias) = self.0.layer(layer);
        let dot = |row: &[f32]| row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>();
        weight.chunks(input.len()).zip(bias).map(|(row, bias)| dot(row) + bias).collect()
    }

    fn convolve(&self, layer: &str, rules: Rules, input: &Board) -> Board {
        let output = rules.cells().map(|cell| {
            let (x, y) = rules.xy(cell);
            let taps: [_; 9] = std::array::from_fn(|tap| {
                rules.cell(x + tap as i32 % 3 - 1, y + tap as i32 / 3 - 1)
            });
            let patch = (0..input[0].len()).flat_map(|channel| {
                taps.map(|tap| tap.map_or(0.0, |at| input[at.index()][channel]))
            });
            self.linear(layer, &patch.collect::<Vec<_>>())
        });
        output.collect()
    }

    fn plain_trunk(&self, rules: Rules, input: &Board) -> Board {
        let mut trunk: Board = self.convolve("stem", rules, input).into_iter().map(relu).collect();
        for block in 0..self.0.architecture().blocks {
            let inner = self.convolve(&format!("blocks.{block}.conv1"), rules, &trunk);
            let inner = inner.into_iter().map(relu).collect();
            let change = self.convolve(&format!("blocks.{block}.conv2"), rules, &inner);
            trunk = trunk.iter().zip(&change).map(|(x, change)| relu(plus(x, change))).collect();
        }
        trunk
    }

    /// Cells outside the focus stay at zero.
    fn line_trunk(&self, rules: Rules, input: &Board) -> Board {
        let net = self.0.architecture();
        let lines = lines(rules, input);
        let focus: Vec<_> = (0..input.len()).filter(|&at| input[at][planes::FOCUS] > 0.0).collect();
        let zeros = vec![vec![0.0; net.channels]; input.len()];
        let sum = |board: &Board, cells: &[usize]| {
            cells.iter().fold(zeros[0].clone(), |sum, &at| plus(&sum, &board[at]))
        };
        let mut trunk = zeros.clone();
        focus.iter().for_each(|&at| trunk[at] = relu(self.linear("stem", &input[at])));
        for block in 0..net.blocks {
            let layer =
                |name: &str, input: &[f32]| self.linear(&format!("blocks.{block}.{name}"), input);
            let mut received = zeros.clone();
            for (kind, cells, receivers) in &lines {
                let message = relu(layer(&format!("lines.{kind}"), &sum(&trunk, cells)));
                receivers.iter().for_each(|&at| received[at] = plus(&received[at], &message));
            }
            for &at in &focus {
                trunk[at] = relu(plus(&trunk[at], &layer("mix", &received[at])));
            }
        }
        trunk
    }

    /// The policy's logits by cell, and the value.
    fn heads(&self, trunk: &Board, input: &Board) -> (Vec<f32>, Wdl) {
        let is_plain = self.0.architecture().kind == NetKind::Plain;
        let logit = |(channels, planes): (&Vec<f32>, &Vec<f32>)| {
            let is_computed = is_plain || planes[planes::FOCUS] > 0.0;
            if is_computed { self.linear("policy", channels)[0] } else { 0.0 }
        };
        let policy = trunk.iter().zip(input).map(logit).collect();

        let channels = (0..trunk[0].len()).map(|c| trunk.iter().map(move |cell| cell[c]));
        let sums = channels.clone().map(Iterator::sum::<f32>);
        let pooled: Vec<f32> = if is_plain {
            let maxima = channels.map(|channel| channel.fold(0.0, f32::max));
            sums.map(|sum| sum / trunk.len() as f32).chain(maxima).collect()
        } else {
            sums.collect()
        };
        let out = self.linear("value.out", &relu(self.linear("value.hidden", &pooled)));
        (policy, Wdl::from_logits([out[0], out[1], out[2]]))
    }
}

/// Each line's kind, its cells and those that get its message, from the planes alone.
fn lines(rules: Rules, input: &Board) -> Vec<(usize, Vec<usize>, Vec<usize>)> {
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

impl Network for FloatNet {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        let rules = position.rules();
        let mut cells = vec![[0; planes::COUNT]; rules.cell_count()];
        planes::encode(position, &mut cells);
        let input = cells.iter().map(|cell| cell.map(f32::from).to_vec()).collect();
        let trunk = match self.0.architecture().kind {
            NetKind::Plain => self.plain_trunk(rules, &input),
            NetKind::Lines => self.line_trunk(rules, &input),
        };
        let (policy, wdl) = self.heads(&trunk, &input);
        logits.iter_mut().zip(moves).for_each(|(logit, cell)| *logit = policy[cell.index()]);
        wdl
    }
}
