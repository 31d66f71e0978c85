//! The net in plain floats: slow, and written to be read. The other routes are checked against it.

use std::sync::Arc;

use inarow_game::{Cell, Position, Rules};

use crate::{Model, Network, Wdl, planes};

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
}

fn relu(values: Vec<f32>) -> Vec<f32> {
    values.into_iter().map(|x| x.max(0.0)).collect()
}

impl Network for FloatNet {
    fn evaluate(&mut self, position: &Position, moves: &[Cell], logits: &mut [f32]) -> Wdl {
        let (rules, net) = (position.rules(), self.0.architecture());
        let mut cells = vec![[0; planes::COUNT]; rules.cell_count()];
        planes::encode(position, &mut cells);
        let input = cells.iter().map(|cell| cell.map(f32::from).to_vec()).collect();
        let mut trunk: Board = self.convolve("stem", rules, &input).into_iter().map(relu).collect();
        for block in 0..net.blocks {
            let inner = self.convolve(&format!("blocks.{block}.conv1"), rules, &trunk);
            let inner = inner.into_iter().map(relu).collect();
            let change = self.convolve(&format!("blocks.{block}.conv2"), rules, &inner);
            for (x, change) in trunk.iter_mut().flatten().zip(change.iter().flatten()) {
                *x = (*x + change).max(0.0);
            }
        }
        for (logit, cell) in logits.iter_mut().zip(moves) {
            *logit = self.linear("policy", &trunk[cell.index()])[0];
        }
        let channel = |c: usize| trunk.iter().map(move |cell| cell[c]);
        let means = (0..net.channels).map(|c| channel(c).sum::<f32>() / trunk.len() as f32);
        let maxima = (0..net.channels).map(|c| channel(c).fold(0.0, f32::max));
        let hidden = relu(self.linear("value.hidden", &means.chain(maxima).collect::<Vec<_>>()));
        let out = self.linear("value.out", &hidden);
        Wdl::from_logits([out[0], out[1], out[2]])
    }
}
