//! Export to ONNX, opset 13.

mod graph;
mod line_net;

use crate::design::{Layer, Reads, Step};
use crate::{Model, NetKind, planes};
use graph::Graph;
use line_net::Lines;

/// Cells are boards of channels. Each method adds nodes, and returns the name of their result.
struct Export {
    graph: Graph,
    /// Of a line net.
    lines: Option<Lines>,
}

impl Export {
    fn run(&mut self, steps: &[Step], input: &str) -> String {
        steps.iter().fold(input.to_owned(), |x, step| self.step(step, &x))
    }

    fn step(&mut self, step: &Step, x: &str) -> String {
        let over_the_board = [("axes", &[2, 3][..]), ("keepdims", &[0])];
        match step {
            Step::Dense(layer) => self.dense(layer, x),
            Step::Lines(layers) => {
                let lines = self.lines.as_ref().expect("only a line net has this step");
                lines.pass_messages(&mut self.graph, layers, x)
            }
            Step::Relu => self.graph.add("Relu", &[x], &[]),
            Step::Add(steps) => {
                let change = self.run(steps, x);
                self.graph.add("Add", &[x, &change], &[])
            }
            // The trunk is never negative, so its L1 norm is its sum.
            Step::Sum => self.graph.add("ReduceL1", &[x], &over_the_board),
            Step::MeanAndMax => {
                let mean = self.graph.add("ReduceMean", &[x], &over_the_board);
                let max = self.graph.add("ReduceMax", &[x], &over_the_board);
                self.graph.add("Concat", &[&mean, &max], &[("axis", &[1])])
            }
        }
    }

    fn dense(&mut self, layer: &Layer, x: &str) -> String {
        let Some(side) = layer.side() else {
            return self.graph.layer("Gemm", &layer.name, x, &[("transB", &[1])]);
        };
        let output = self.graph.layer("Conv", &layer.name, x, &[("pads", &[side as i64 / 2; 4])]);
        match &self.lines {
            Some(lines) => self.graph.add("Mul", &[&output, &lines.focus], &[]),
            None => output,
        }
    }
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
    let is_line_net = net.kind == NetKind::Lines;
    let lines = is_line_net.then(|| Lines::new(&mut graph, net.channels, model.rules()));
    let mut export = Export { graph, lines };
    let design = net.design();
    let trunk = export.run(&design.trunk, "planes");
    let summary = export.run(&design.summary, &trunk);
    for head in &design.heads {
        let (input, columns) = match head.reads {
            Reads::Trunk => (&trunk, "cells".to_owned()),
            Reads::Summary => (&summary, head.layer.shape[0].to_string()),
        };
        let logits = export.dense(&head.layer, input);
        export.graph.add("Flatten", &[&logits], &[]);
        export.graph.finish_as(head.name, &["batch", &columns]);
    }
    export.graph.into_file(format!("game {}, planes version {}", model.rules(), planes::VERSION))
}
