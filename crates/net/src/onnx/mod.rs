//! Export to ONNX, opset 13.

mod graph;
mod lines;

use crate::{Model, NetKind, planes};
use graph::Graph;

/// Returns the policy, a board of one channel, and what the value head reads.
fn plain(graph: &mut Graph, blocks: usize) -> (String, String) {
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
    let [mean, max] = ["ReduceMean", "ReduceMax"]
        .map(|op| graph.add(op, &[&trunk], &[("axes", &[2, 3]), ("keepdims", &[0])]));
    (
        graph.layer("Conv", "policy", &trunk, &[]),
        graph.add("Concat", &[&mean, &max], &[("axis", &[1])]),
    )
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
    let (policy, pooled) = match net.kind {
        NetKind::Plain => plain(&mut graph, net.blocks),
        NetKind::Lines => lines::trunk(&mut graph, net, model.rules()),
    };
    graph.add("Flatten", &[&policy], &[]);
    graph.finish_as("policy", &["batch", "cells"]);

    let hidden = graph.layer("Gemm", "value.hidden", &pooled, &[("transB", &[1])]);
    let hidden = graph.relu(hidden);
    graph.layer("Gemm", "value.out", &hidden, &[("transB", &[1])]);
    graph.finish_as("wdl", &["batch", "3"]);
    graph.into_file(format!("game {}, planes version {}", model.rules(), planes::VERSION))
}
