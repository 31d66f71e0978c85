//! A line net as convolutions over the whole board. Fixed kernels sum along the windows, and masks
//! leave out what the sparse routes never compute.

use inarow_game::{DIRECTIONS, Rules};

use super::graph::Graph;
use crate::sparse::{BOARD, LOWER, UPPER, window_kind};
use crate::{Architecture, planes};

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

fn masked(graph: &mut Graph, input: String, mask: &str) -> String {
    let positive = graph.relu(input);
    graph.add("Mul", &[&positive, mask], &[])
}

/// The residual stream is never negative, so its L1 norm is its sum.
pub(super) fn board_sum(graph: &mut Graph, trunk: &str) -> String {
    graph.add("ReduceL1", &[trunk], &[("axes", &[2, 3])])
}

fn sum(graph: &mut Graph, terms: &[String]) -> String {
    graph.add("Sum", &terms.iter().map(String::as_str).collect::<Vec<_>>(), &[])
}

/// Returns the trunk, and the mask of the cells in focus.
pub(super) fn trunk(graph: &mut Graph, net: Architecture, rules: Rules) -> (String, String) {
    let pick: [f32; planes::COUNT] = std::array::from_fn(|plane| f32::from(plane == planes::FOCUS));
    let pick = graph.constant(&[1, planes::COUNT, 1, 1], &pick);
    let focus = graph.add("Conv", &["planes", &pick], &[]);
    let directions = DIRECTIONS.map(|direction| windows(graph, net.channels, rules.k(), direction));
    let (groups, pads) = ([net.channels as i64], [rules.k() as i64 - 1; 4]);
    let along = [("group", &groups[..]), ("pads", &pads[..])];
    let shifts = [(UPPER, [0.0, 0.0, 1.0]), (LOWER, [1.0, 0.0, 0.0])]
        .into_iter()
        .filter(|_| rules.gravity());
    let shifts: Vec<_> = shifts
        .map(|(kind, taps)| {
            (kind, graph.constant(&[net.channels, 1, 3, 1], &taps.repeat(net.channels)))
        })
        .collect();

    let stem = graph.layer("Conv", "stem", "planes", &[]);
    let mut trunk = masked(graph, stem, &focus);
    for block in 0..net.blocks {
        let layer = |graph: &mut Graph, name: &str, input: &str| {
            graph.layer("Conv", &format!("blocks.{block}.{name}"), input, &[])
        };
        let message = |graph: &mut Graph, kind: usize, input: &str, mask: &str| {
            let output = layer(graph, &format!("lines.{kind}"), input);
            masked(graph, output, mask)
        };
        let board = board_sum(graph, &trunk);
        let mut received = vec![message(graph, BOARD, &board, &focus)];
        for Windows { kernel, masks } in &directions {
            let sums = graph.add("Conv", &[&trunk, kernel], &along);
            let sent: Vec<_> =
                masks.iter().map(|(kind, mask)| message(graph, *kind, &sums, mask)).collect();
            let sent = sum(graph, &sent);
            received.push(graph.add("ConvTranspose", &[&sent, kernel], &along));
        }
        for (kind, kernel) in &shifts {
            let sent = message(graph, *kind, &trunk, &focus);
            received.push(graph.add(
                "Conv",
                &[&sent, kernel],
                &[("group", &groups), ("pads", &[1, 0, 1, 0])],
            ));
        }
        let received = sum(graph, &received);
        let change = layer(graph, "mix", &received);
        let changed = sum(graph, &[trunk, change]);
        trunk = masked(graph, changed, &focus);
    }
    (trunk, focus)
}
