//! Export to ONNX, opset 13.

mod graph;
mod line_net;

use crate::{Model, NetKind, planes};
use graph::Graph;

fn plain_trunk(graph: &mut Graph, blocks: usize) -> String {
    let convolve = |graph: &mut Graph, name: &str, input: &str| {
        graph.layer("Conv", name, input, &[("pads", &[1; 4])])
    };
    let stem = convolve(graph, "stem", "planes");
    let mut trunk = graph.relu(stem);
    for block in 0..blocks {
        let inner = convolve(graph, &format!("blocks.{block}.conv1"), &trunk);
        let inner = graph.relu(inner);
        let change = convolve(graph, &format!("blocks.{block}.conv2"), &inner);
        let sum = graph.add("Add", &[&trunk, &change], &[]);
        trunk = graph.relu(sum);
    }
    trunk
}

/// A line net's `focus` marks the cells that it computes.
fn heads(graph: &mut Graph, trunk: &str, focus: Option<&str>) {
    let logits = graph.layer("Conv", "policy", trunk, &[]);
    let logits = focus.map_or(logits.clone(), |focus| graph.add("Mul", &[&logits, focus], &[]));
    graph.add("Flatten", &[&logits], &[]);
    graph.finish_as("policy", &["batch", "cells"]);

    let pooled = if focus.is_some() {
        let sums = line_net::board_sum(graph, trunk);
        graph.add("Flatten", &[&sums], &[])
    } else {
        let over_the_board = [("axes", &[2, 3][..]), ("keepdims", &[0])];
        let [mean, max] =
            ["ReduceMean", "ReduceMax"].map(|op| graph.add(op, &[trunk], &over_the_board));
        graph.add("Concat", &[&mean, &max], &[("axis", &[1])])
    };
    let hidden = graph.layer("Gemm", "value.hidden", &pooled, &[("transB", &[1])]);
    let hidden = graph.relu(hidden);
    graph.layer("Gemm", "value.out", &hidden, &[("transB", &[1])]);
    graph.finish_as("wdl", &["batch", "3"]);
}

/// The model in floats. Input `planes`; outputs `policy` and `wdl`, both logits. The batch and the
/// board may have any size.
pub fn export(model: &Model) -> Vec<u8> {
    let net = model.architecture();
    let mut graph =
        Graph::with_input("planes", &["batch", &planes::COUNT.to_string(), "height", "width"]);
    for spec in net.tensors() {
        graph.tensor(&spec.name, &spec.shape, model.tensor(&spec.name));
    }
    match net.kind {
        NetKind::Plain => {
            let trunk = plain_trunk(&mut graph, net.blocks);
            heads(&mut graph, &trunk, None);
        }
        NetKind::Lines => {
            let (trunk, focus) = line_net::trunk(&mut graph, net, model.rules());
            heads(&mut graph, &trunk, Some(&focus));
        }
    }
    graph.into_file(format!("game {}, planes version {}", model.rules(), planes::VERSION))
}
