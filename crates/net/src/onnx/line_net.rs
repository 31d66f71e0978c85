//! A line net as convolutions over the whole board. Fixed kernels sum along the windows, and masks
//! leave out what the sparse routes never compute.

use inarow_game::{DIRECTIONS, Rules};

use super::graph::Graph;
use crate::design::Layer;
use crate::planes;
use crate::sparse::{BOARD, LOWER, UPPER, window_kind};

/// A window's own stones, opposing stones and cells on the board, as the digits of one number.
const DIGITS: [(usize, f32); 3] =
    [(planes::OWN_STONES, 1.0), (planes::OTHER_STONES, 32.0), (0, 1024.0)];

/// The windows of one direction.
struct Windows {
    /// A kernel for each channel.
    kernel: String,
    /// For each kind, 1 at its windows.
    masks: Vec<(usize, String)>,
}

fn windows(graph: &mut Graph, channels: usize, k: usize, (dx, dy): (i32, i32)) -> Windows {
    let mut line = vec![0.0; k * k];
    for i in 0..k {
        let y = if dy < 0 { k - 1 - i } else { i * dy as usize };
        line[y * k + i * dx as usize] = 1.0;
    }
    let mut reader = vec![vec![0.0; k * k]; planes::COUNT];
    for (plane, digit) in DIGITS {
        reader[plane] = line.iter().map(|tap| tap * digit).collect();
    }
    let reader = graph.constant(&[1, planes::COUNT, k, k], &reader.concat());
    let code = graph.add("Conv", &["planes", &reader], &[("pads", &[k as i64 - 1; 4])]);
    let contents = (0..k).map(|own| (own, 0)).chain((1..k).map(|other| (0, other)));
    let masks = contents.filter_map(|(own, other)| {
        let kind = window_kind(k, own, other)?;
        let wanted =
            [own, other, k].iter().zip(DIGITS).map(|(&count, digit)| count as f32 * digit.1).sum();
        let wanted = graph.constant(&[], &[wanted]);
        let is_kind = graph.add("Equal", &[&code, &wanted], &[]);
        Some((kind, graph.add("Cast", &[&is_kind], &[("to", &[1])])))
    });
    Windows {
        masks: masks.collect(),
        kernel: graph.constant(&[channels, 1, k, k], &line.repeat(channels)),
    }
}

fn sum(graph: &mut Graph, terms: &[String]) -> String {
    graph.add("Sum", &terms.iter().map(String::as_str).collect::<Vec<_>>(), &[])
}

/// The masks and kernels that all blocks share.
pub(super) struct Lines {
    /// 1 at the cells in focus.
    pub focus: String,
    directions: [Windows; 4],
    /// Under gravity: a kind of line, and the kernel that moves its message to the next cell.
    shifts: Vec<(usize, String)>,
    channels: i64,
    k: i64,
}

impl Lines {
    pub fn new(graph: &mut Graph, channels: usize, rules: Rules) -> Lines {
        let pick: [f32; planes::COUNT] = std::array::from_fn(|at| f32::from(at == planes::FOCUS));
        let pick = graph.constant(&[1, planes::COUNT, 1, 1], &pick);
        let mut shifts = Vec::new();
        if rules.gravity() {
            for (kind, taps) in [(UPPER, [0.0, 0.0, 1.0]), (LOWER, [1.0, 0.0, 0.0])] {
                shifts.push((kind, graph.constant(&[channels, 1, 3, 1], &taps.repeat(channels))));
            }
        }
        Lines {
            focus: graph.add("Conv", &["planes", &pick], &[]),
            directions: DIRECTIONS.map(|direction| windows(graph, channels, rules.k(), direction)),
            shifts,
            channels: channels as i64,
            k: rules.k() as i64,
        }
    }

    pub fn pass_messages(&self, graph: &mut Graph, layers: &[Layer], cells: &str) -> String {
        let message = |graph: &mut Graph, kind: usize, sums: &str, mask: &str| {
            let output = graph.layer("Conv", &layers[kind].name, sums, &[]);
            let positive = graph.add("Relu", &[&output], &[]);
            graph.add("Mul", &[&positive, mask], &[])
        };
        // The trunk is never negative, so its L1 norm is its sum.
        let board = graph.add("ReduceL1", &[cells], &[("axes", &[2, 3])]);
        let mut received = vec![message(graph, BOARD, &board, &self.focus)];
        let by_channel = ("group", &[self.channels][..]);
        let along = [by_channel, ("pads", &[self.k - 1; 4])];
        for Windows { kernel, masks } in &self.directions {
            let sums = graph.add("Conv", &[cells, kernel], &along);
            let sent: Vec<_> =
                masks.iter().map(|(kind, mask)| message(graph, *kind, &sums, mask)).collect();
            let sent = sum(graph, &sent);
            received.push(graph.add("ConvTranspose", &[&sent, kernel], &along));
        }
        let upright = [by_channel, ("pads", &[1, 0, 1, 0])];
        for (kind, kernel) in &self.shifts {
            let sent = message(graph, *kind, cells, &self.focus);
            received.push(graph.add("Conv", &[&sent, kernel], &upright));
        }
        sum(graph, &received)
    }
}
