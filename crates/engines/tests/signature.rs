//! The search signature: one number from fixed searches. A change that is not meant to alter any
//! search must leave it alone, and every CPU path must give it. Each kind of engine has such a number
//! too, which is its revision. Every setting is named here, so that a new default moves neither.

use std::sync::Arc;

use inarow_base::{fingerprint, seed};
use inarow_engines::{
    Analysis, Engine, GivenNet, Limits, NetEvaluator, Registry, Searcher, starts,
};
use inarow_game::{Opening, OpeningRule, Rules};
use inarow_net::{Architecture, CpuPath, Int8Net, Model, NetKind};
use inarow_search::{Selection, Settings};
use rand::Rng;

const SIGNATURE: &str = "7c253fcc38aa27ae";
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
    let mut plain = Settings::default();
    plain.selection = Selection::Puct;
    plain.considered = 16;
    plain.value_scale = 0.5;
    plain.policy_temperature = 1.0;
    plain.exploration = 1.5;
    plain.tactics = true;
    plain.fours = 50;
    plain.graph = true;
    plain.reuse_tree = true;
    plain.first_play_reduction = 0.3;
    plain.children = 20;
    plain.dirichlet_total = 10.0;
    let mut puct = plain.clone();
    puct.noise = 0.25;
    puct.optimism = 8.0;
    let mut gumbel = plain;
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

const SEARCH: &str = "policy_temperature=1.5,exploration=1.5,tactics=true,fours=50,graph=true,\
    optimism=8,reuse=true,first_play=0.3,children=20";

/// Stored work holds the revisions that these give, so they stay as they are.
fn players_of(kind: &str, rules: Rules) -> Vec<String> {
    let options = match kind {
        "table" => vec!["level=easy,defence=1".into(), "level=hard,defence=1.4,phase=6".into()],
        "alphabeta" if rules.gravity() => vec![String::new()],
        "alphabeta" => vec!["depth=2".into(), "nodes=500".into()],
        "uct" if rules.gravity() => vec!["exploration=0.7,tactics=true".into()],
        "uct" => vec!["sims=20,exploration=0.7,tactics=false".into()],
        "hybrid" => vec!["top=5".into()],
        "perfect" if rules != Rules::TICTACTOE => vec![],
        "net" if rules.gravity() => vec![format!("search=puct,noise=0,prove=0,{SEARCH}")],
        "net" => vec![
            "sims=0,temperature=1".into(),
            format!("sims=100,search=puct,noise=0.25,dirichlet=10,prove=0.05,{SEARCH}"),
            format!("sims=16,search=gumbel,noise=1,considered=6,value_scale=1.5,{SEARCH}"),
        ],
        _ => vec!["lapses=0".into(), "lapses=0.5".into()],
    };
    options.iter().map(|options: &String| format!("{kind}:{options}")).collect()
}

fn negotiate(engine: &mut dyn Engine, rules: Rules) -> String {
    let mut opening = Opening::new(rules, OpeningRule::Swap2).unwrap();
    let mut rng = seed::stream("signature", &[]);
    engine.new_game().unwrap();
    while opening.task().is_some() {
        for choice in engine.decide(&opening, &Limits::default(), &mut rng).unwrap().choices {
            opening.choose(choice).unwrap();
        }
    }
    opening.words()
}

fn revision_of(kind: &str) -> String {
    let small: Rules = "gomoku:size=9".parse().unwrap();
    let mut bytes = Vec::new();
    for rules in [Rules::TICTACTOE, Rules::CONNECT4, small, Rules::RENJU] {
        let model = Arc::new(seeded_model(rules, NetKind::Lines));
        let registry = Registry::standard().with_net(GivenNet::Model(model, String::new()));
        for text in players_of(kind, rules) {
            let mut engine = registry.prepare(&text, rules).unwrap().build();
            let bits = (0..8).flat_map(|number| play(engine.as_mut(), rules, number));
            bytes.extend(bits.flat_map(u32::to_le_bytes));
            if rules == small {
                bytes.extend(negotiate(engine.as_mut(), rules).bytes());
            }
        }
    }
    fingerprint(&bytes)[..8].to_owned()
}

#[test]
fn a_kinds_revision_is_the_signature_of_its_moves() {
    let registry = Registry::standard();
    let mut outdated = Vec::new();
    for kind in registry.kinds().iter().map(|kind| kind.name()) {
        let revision = revision_of(kind);
        if registry.prepare(kind, Rules::TICTACTOE).unwrap().revision() != revision {
            outdated.push(format!("{kind} {revision}"));
        }
    }
    assert!(outdated.is_empty(), "these play otherwise; update src/revisions.rs: {outdated:?}");
}
