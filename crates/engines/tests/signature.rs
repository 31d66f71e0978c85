//! The search signature: one number from fixed searches. A change that is not meant to alter any
//! search must leave it alone, and every CPU path must give it.

use inarow_base::{fingerprint, seed};
use inarow_engines::{Analysis, Engine, Limits, NetEvaluator, Searcher, starts};
use inarow_game::Rules;
use inarow_net::{Architecture, CpuPath, Int8Net, Model, NetKind};
use inarow_search::{Selection, Settings};
use rand::Rng;

const SIGNATURE: &str = "a13051bdb8d8e037";
const MOVES_OF_A_GAME: usize = 4;
const SIMULATIONS: u32 = 60;

/// Seeded weights, so that a new shipped model does not move the signature.
fn seeded_model(rules: Rules, kind: NetKind) -> Model {
    let mut architecture = Architecture::default();
    architecture.kind = kind;
    architecture.blocks = 1;
    let mut rng = seed::stream("signature weights", &[]);
    Model::from_fn(rules, architecture, |_, _| rng.random_range(-0.04..0.04)).unwrap()
}

fn searches() -> [Settings; 2] {
    let mut puct = Settings::default();
    puct.noise = 0.25;
    puct.optimism = 8.0;
    let mut gumbel = Settings::default();
    gumbel.selection = Selection::Gumbel;
    gumbel.noise = 1.0;
    gumbel.graph = false;
    [puct, gumbel]
}

fn bits_of(analysis: &Analysis) -> Vec<u32> {
    let mut bits = vec![analysis.best.index() as u32, analysis.evaluations as u32];
    bits.extend(analysis.value.map(f32::to_bits));
    for (cell, probability) in &analysis.policy {
        bits.extend([cell.index() as u32, probability.to_bits()]);
    }
    bits
}

/// Several moves in a row, so that the tree is reused.
fn play(engine: &mut dyn Engine, rules: Rules, number: u64) -> Vec<u32> {
    let mut rng = seed::stream("signature", &[number]);
    let mut position = starts::random(rules, 4 * number as usize, &mut rng);
    let mut bits = Vec::new();
    engine.new_game().unwrap();
    for _ in 0..MOVES_OF_A_GAME {
        if position.is_over() {
            break;
        }
        let analysis = engine.think(&position, &Limits::default(), &mut rng).unwrap();
        position.play(analysis.best).unwrap();
        bits.extend(bits_of(&analysis));
    }
    bits
}

fn signature(path: CpuPath) -> String {
    let mut bytes = Vec::new();
    for rules in [Rules::TICTACTOE, Rules::CONNECT4, Rules::GOMOKU, Rules::RENJU] {
        for kind in [NetKind::Lines, NetKind::Plain] {
            let net = Int8Net::with_path(&seeded_model(rules, kind), path);
            for settings in searches() {
                let mut engine = Searcher::new(NetEvaluator(net.clone()), settings, SIMULATIONS);
                let bits = (0..4).flat_map(|number| play(&mut engine, rules, number));
                bytes.extend(bits.flat_map(u32::to_le_bytes));
            }
        }
    }
    fingerprint(&bytes)
}

#[test]
fn every_cpu_path_gives_the_signature() {
    for path in CpuPath::available() {
        assert_eq!(signature(path), SIGNATURE, "on {path}");
    }
}
