//! A setting that a user names is honoured or refused.

use inarow_lab::Config;
use tempfile::tempdir;

use crate::{column, text, try_open};

/// Other settings that it needs, and then a value for it. `net` and most of `train` are up to the
/// backend, whose own tests try them.
const HONOURED: [(&str, &str); 48] = [
    ("", "game=mnk:width=6,height=5,k=4"),
    ("", "seed=1"),
    ("", "minutes=1e-4"),
    ("", "generations=2"),
    ("", "total_games=9"),
    ("", "total_evaluations=300"),
    ("total_games=18", "milestones=9"),
    ("", "total_flops=1e6"),
    ("total_games=18 milestones=4", "spacing=log"),
    ("", "selfplay.games=7"),
    ("", "selfplay.growth=2"),
    ("selfplay.growth=2", "selfplay.most_games=7"),
    ("", "selfplay.random_plies=[2,3]"),
    ("selfplay.random_plies=[2,3]", "selfplay.balance=1"),
    ("selfplay.random_plies=[2,3] game=gomoku:size=9", "selfplay.middle=1"),
    ("game=gomoku:size=9", "selfplay.prove=0"),
    ("", "selfplay.draw_chance=0.5"),
    ("game=renju", "selfplay.openings=renju26"),
    ("", "selfplay.earlier_share=1"),
    ("selfplay.games=20", "selfplay.opponent=rules"),
    ("selfplay.opponent=rules", "selfplay.opponent_share=1"),
    ("", "selfplay.resign=0.5"),
    ("", "selfplay.temperature=9"),
    ("selfplay.temperature=9", "selfplay.temperature_plies=1"),
    ("", "selfplay.lag=1"),
    ("", "selfplay.sims=9"),
    ("", "selfplay.search=puct"),
    ("", "selfplay.noise=0.1"),
    ("", "selfplay.considered=2"),
    ("selfplay.sims=30", "selfplay.value_scale=0"),
    ("", "selfplay.policy_temperature=4"),
    ("selfplay.sims=30", "selfplay.exploration=0.01"),
    ("", "selfplay.tactics=false"),
    ("", "selfplay.fours=0"),
    ("selfplay.sims=30", "selfplay.graph=false"),
    ("selfplay.sims=30", "selfplay.optimism=0"),
    ("selfplay.sims=30", "selfplay.reuse=false"),
    ("selfplay.sims=30", "selfplay.first_play=0"),
    ("selfplay.sims=30", "selfplay.children=1"),
    ("selfplay.search=puct", "selfplay.dirichlet=0.1"),
    ("", "replay.uses=4"),
    ("", "replay.generations=1"),
    ("", "replay.share=1"),
    ("", "replay.most_positions=1"),
    ("", "grow.sims=[[1,9]]"),
    ("", "grow.considered=[[1,9]]"),
    ("", "grow.batch=[[1,32]]"),
    ("", "train.decay_from=0"),
];

const RATED: [&str; 5] = [
    "rating.sims=2",
    "rating.ms=1",
    "rating.opponents=rules",
    "rating.games=9",
    "rating.ladder=[\"rules\"]",
];

/// What makes a setting idle, and then that setting.
const REFUSED: [(&str, &str); 29] = [
    ("", "milestones=2"),
    ("total_games=9", "spacing=log"),
    ("rating.games=0", "rating.ms=3"),
    ("rating.games=0", "rating.opponents=rules"),
    ("", "init_games=5"),
    ("", "init_teacher=gomoku"),
    ("game=gomoku:size=6 init=gomoku", "net.blocks=2"),
    ("", "selfplay.most_games=7"),
    ("selfplay.games=700", "selfplay.growth=2"),
    ("selfplay.random_plies=[0,0]", "selfplay.balance=2"),
    ("selfplay.random_plies=[0,0]", "selfplay.middle=1"),
    ("game=connect4", "selfplay.prove=1"),
    ("game=renju selfplay.openings=renju26", "selfplay.balance=2"),
    ("", "selfplay.opponent_share=0.5"),
    ("selfplay.earlier_share=0.5", "selfplay.batch=8"),
    ("selfplay.search=puct", "grow.considered=[[1,9]]"),
    ("net.blocks=1 net.channels=16", "grow.student=false"),
    ("total_games=9", "grow.student=false"),
    ("grow.student=false", "grow.teacher_share=1"),
    ("", "selfplay.temperature_plies=1"),
    ("selfplay.search=puct", "selfplay.considered=3"),
    ("", "selfplay.dirichlet=1"),
    ("selfplay.tactics=false", "selfplay.fours=1"),
    ("train.optimizer=adamw", "train.muon_rate=0.1"),
    ("", "grow.sims=[[1,2]]"),
    ("total_games=9", "grow.batch=[[9,32]]"),
    ("grow.until=0", "grow.blocks=[[1,9]]"),
    ("net.blocks=1 net.channels=16", "grow.until=0.7"),
    ("rating.games=0", "rating.sims=3"),
];

/// All that a run has done, without what merely names its settings.
fn work_of(settings: &str) -> Option<Vec<String>> {
    let folder = tempdir().unwrap();
    try_open(&format!("generations=3 {settings}"), folder.path()).unwrap().learn(|_| ()).ok()?;
    let mut work = vec![text(folder.path(), "model.txt"), text(folder.path(), "games.csv")];
    work.extend(column(folder.path(), "elo.csv", "evaluations"));
    work.extend(column(folder.path(), "metrics.csv", "rate_factor"));
    work.extend(column(folder.path(), "metrics.csv", "window"));
    Some(work)
}

#[test]
fn every_setting_of_the_loop_changes_the_run() {
    let rated = RATED.map(|setting| ("rating.games=20", setting));
    for (needed, setting) in HONOURED.into_iter().chain(rated) {
        assert!(work_of(needed) != work_of(&format!("{needed} {setting}")), "{setting}");
    }
    let is_tried = |key: &str| {
        let mut tried = HONOURED.iter().chain(&rated).map(|(_, setting)| setting.split('=').next());
        tried.any(|tried| tried == Some(key))
    };
    let tried_elsewhere = [
        "init",
        "net.",
        "train.",
        "grow.blocks",
        "grow.channels",
        "grow.until",
        "grow.student",
        "grow.teacher_share",
        "selfplay.batch",
        "keep.",
    ];
    for row in Config::default().table().rows() {
        let key = &row[0];
        assert!(
            is_tried(key) || tried_elsewhere.iter().any(|start| key.starts_with(start)),
            "{key}"
        );
    }
}

#[test]
fn one_that_would_do_nothing_is_refused_before_the_folder_is_made() {
    for (cause, setting) in REFUSED {
        let folder = tempdir().unwrap();
        let out = folder.path().join("run");
        let refusal = try_open(&format!("generations=1 {cause} {setting}"), &out).err();
        let refusal = refusal.unwrap_or_else(|| panic!("{setting} is taken")).to_string();
        let key = setting.split('=').next().unwrap();
        assert!(refusal.contains(&format!("{key} would do nothing")) && !out.exists(), "{refusal}");
    }
}

#[test]
fn what_the_user_names_does_not_grow() {
    let growth_with = |settings: &str| {
        let folder = tempdir().unwrap();
        let run = try_open(&format!("generations=1 {settings}"), folder.path()).unwrap();
        let grow = &serde_json::to_value(run.config()).unwrap()["grow"];
        let steps = |key: &str| grow[key].as_array().unwrap().len();
        (steps("blocks"), steps("channels"), grow["until"].as_f64().unwrap())
    };
    assert_eq!(growth_with(""), (2, 2, 0.5));
    assert_eq!(growth_with("net.channels=32"), (2, 0, 0.5));
    assert_eq!(growth_with("game=gomoku:size=6 init=gomoku"), (0, 0, 0.5));
    assert_eq!(growth_with("net.blocks=2 grow.blocks=[[5,3]]"), (1, 2, 1.0));
}

#[test]
fn bad_steps_are_refused_by_name() {
    for step in ["grow.channels=[[5,40]]", "grow.sims=[[9,20],[5,30]]", "grow.blocks=[[1,99]]"] {
        let key = step.split('=').next().unwrap();
        assert!(crate::load(step).unwrap_err().to_string().contains(key));
    }
}
