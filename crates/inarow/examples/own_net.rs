//! Trains a net of its own in a run, with an extra head that predicts the final board.
//!
//!     cargo run --release --example own_net -- runs/own 8
//!
//! The same command goes on after a stop, and a larger number of generations extends the run.

use inarow::game::Rules;
use inarow::net::planes;
use inarow::run::{Config, Event, Run};
use inarow::train::tch::nn::{self, Module};
use inarow::train::tch::{Kind, Reduction, Tensor};
use inarow::train::{Net, OwnNet, Targets};

const CHANNELS: i64 = 24;

struct MyNet {
    layers: Vec<(nn::Conv2D, nn::BatchNorm)>,
    policy: nn::Conv2D,
    value: nn::Linear,
    final_board: nn::Conv2D,
}

impl MyNet {
    fn new(path: &nn::Path, _: Rules) -> MyNet {
        let padded = nn::ConvConfig { padding: 1, bias: false, ..Default::default() };
        let layer = |name: &str, inputs| {
            let convolution = nn::conv2d(path / name / "conv", inputs, CHANNELS, 3, padded);
            (convolution, nn::batch_norm2d(path / name / "norm", CHANNELS, Default::default()))
        };
        let by_cell = |name| nn::conv2d(path / name, CHANNELS, 1, 1, Default::default());
        MyNet {
            layers: vec![layer("first", planes::COUNT as i64), layer("second", CHANNELS)],
            policy: by_cell("policy"),
            value: nn::linear(path / "value", CHANNELS, 3, Default::default()),
            final_board: by_cell("final_board"),
        }
    }
}

impl Net for MyNet {
    fn forward(&self, planes: &Tensor, is_training: bool) -> Vec<Tensor> {
        let mut trunk = planes.shallow_clone();
        for (convolution, norm) in &self.layers {
            trunk = trunk.apply(convolution).apply_t(norm, is_training).relu();
        }
        let policy = self.policy.forward(&trunk).flatten(1, -1);
        let wdl = self.value.forward(&trunk.mean_dim(&[2, 3][..], false, Kind::Float));
        let final_board = self.final_board.forward(&trunk).flatten(1, -1).tanh();
        vec![policy, wdl, final_board]
    }

    fn loss(&self, outputs: &[Tensor], targets: &Targets) -> Tensor {
        let final_board = outputs[2].mse_loss(&targets.final_board(), Reduction::Mean);
        targets.policy_loss(&outputs[0]) + targets.value_loss(&outputs[1]) + final_board * 0.5
    }
}

fn main() -> inarow::Result<()> {
    let folder = std::env::args().nth(1).unwrap_or("runs/own".to_owned());
    let generations = std::env::args().nth(2).unwrap_or("8".to_owned());
    let budget = ["minutes=0".to_owned(), format!("generations={generations}")];
    let config = Config::load("connect4", &budget)?;

    let mut run = Run::open_with(&config, "own_net", folder.as_ref(), &OwnNet::new(MyNet::new))?;
    run.learn(|event| {
        if let Event::Rated(summary) = event {
            println!("{summary}");
        }
    })?;
    println!("Report: {folder}/report.html");
    Ok(())
}
