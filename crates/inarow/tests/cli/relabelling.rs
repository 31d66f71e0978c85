//! `inarow dataset relabel`.

use inarow::data::{Dataset, GameRecord};
use inarow::engines::Solver;
use inarow::game::{Position, Rules};

use crate::Sandbox;

fn records(sandbox: &Sandbox, folder: &str) -> Vec<GameRecord> {
    let mut records = Vec::new();
    let dataset = Dataset::open(&[sandbox.path(folder)]).unwrap();
    let keep = |record| {
        records.push(record);
        Ok(())
    };
    dataset.for_each(keep).unwrap();
    records
}

#[test]
fn the_engine_that_played_gives_the_labels_that_it_gave() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game connect4 --engine net:sims=12 --games 6 --out played");
    sandbox.run("dataset relabel played --engine net:sims=12 --out again");
    for (played, again) in records(&sandbox, "played").iter().zip(records(&sandbox, "again")) {
        assert_eq!((&played.searches, played.evaluations), (&again.searches, again.evaluations));
        assert!(played.searches.iter().all(|search| search.draw.is_some()));
        assert_eq!((played.labeller.as_str(), again.labeller.as_str()), ("", "net:sims=12"));
    }
}

#[test]
fn with_the_solver_all_correct_moves_share_the_policy_and_a_draw_is_a_draw() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game tictactoe --engine random --games 30 --out played");
    sandbox.run("dataset relabel played --engine perfect --out exact");
    let mut solver = Solver::new(Rules::TICTACTOE).unwrap();
    for record in records(&sandbox, "exact") {
        for (ply, search) in record.positions() {
            let position = Position::from_moves(record.rules, &record.moves[..ply]).unwrap();
            let scores = solver.move_scores(&position).unwrap();
            let result = scores.iter().map(|entry| entry.1.signum()).max().unwrap();
            let correct: Vec<_> =
                scores.iter().filter(|entry| entry.1.signum() == result).collect();
            assert!(
                search.policy.iter().map(|entry| entry.0).eq(correct.iter().map(|entry| entry.0))
            );
            assert!(
                search
                    .policy
                    .iter()
                    .all(|entry| (entry.1 * correct.len() as f32 - 1.0).abs() < 0.001)
            );
            assert_eq!(
                (search.value, search.draw),
                (Some(result as f32), Some(f32::from(result == 0)))
            );
        }
    }
}

#[test]
fn more_games_are_added_and_other_games_or_engines_are_refused() {
    let sandbox = Sandbox::new();
    let play = "selfplay --game connect4 --engine table --out played --games";
    let relabel = "dataset relabel played --engine uct:sims=5 --out played/labels";
    sandbox.run(&format!("{play} 4"));
    sandbox.run(relabel);
    sandbox.run(&format!("{play} 7"));
    assert!(sandbox.run(relabel).starts_with("Labelled 3 games"));
    assert_eq!(records(&sandbox, "played/labels").len(), 7);
    sandbox.refuses(&relabel.replace("=5", "=6"), 1, "sims was 5, now 6");
    sandbox.run("selfplay --game connect4 --engine rules --games 4 --out other");
    sandbox.refuses(&relabel.replace("played ", "other "), 1, "made from other games");
    sandbox.run("selfplay --game tictactoe --engine table --games 2 --out wrong");
    sandbox.refuses(&relabel.replace("played ", "played wrong "), 1, "mixed games");
    assert!(sandbox.run(relabel).starts_with("Labelled 0 games"));
    sandbox.refuses("dataset relabel other --engine table --out other", 1, "holds other files");
}

#[cfg(feature = "torch")]
#[test]
fn training_learns_the_new_values_unless_it_is_told_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "selfplay --game tictactoe --engine random --random-plies 0-1 --games 300 --out played",
    );
    sandbox.run("dataset relabel played --engine perfect --out exact");
    let draw_after = |name: &str, more: &str| {
        let train = "train --data exact --blocks 1 --channels 16 --batch 32 --epochs 3";
        sandbox.run(&format!("{train} --out {name}.safetensors {more}"));
        let engine = format!("net:model={name}.safetensors,sims=0");
        let answer = sandbox
            .run(&format!("analyze --game tictactoe --engine {engine} --moves b2 --format json"));
        crate::json_of(&answer)["draw"].as_f64().unwrap()
    };
    assert!(draw_after("labels", "") > 0.8);
    assert!(draw_after("results", "--set train.value_mix=0") < 0.3);
    sandbox.refuses(
        "train --data played --out x.safetensors --set relabelled_mix=0.5",
        2,
        "would do nothing",
    );
}
