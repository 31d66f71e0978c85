//! What a run counts, and the ways in which it rates.

use tempfile::tempdir;

use crate::stand_in::MULTIPLY_ADDS;
use crate::{column, open, text, try_open};

#[test]
fn flops_are_those_of_every_evaluation_and_sample_and_meet_their_milestones() {
    let folder = tempdir().unwrap();
    let settings = "total_flops=8e7 milestones=3 spacing=log selfplay.balance=1 rating.games=0";
    open(settings, folder.path()).learn(|_| ()).unwrap();
    let numbers = |name| -> Vec<f64> {
        column(folder.path(), "elo.csv", name).iter().map(|cell| cell.parse().unwrap()).collect()
    };
    let [flops, evaluations, samples] = ["flops", "evaluations", "samples"].map(numbers);
    for row in 0..flops.len() {
        let by_hand = 2.0 * MULTIPLY_ADDS as f64 * (evaluations[row] + 3.0 * samples[row]);
        assert_eq!(flops[row], by_hand);
    }
    for milestone in [2e7, 4e7, 8e7] {
        assert!(flops.iter().any(|spent| (spent / milestone - 1.0).abs() < 0.05), "{flops:?}");
    }
}

#[test]
fn a_report_says_how_it_was_rated_and_shows_each_search_and_opponent() {
    let folder = tempdir().unwrap();
    let settings = "generations=4 rating.games=4 rating.sims=[4,2,9] rating.opponents=rules";
    open(settings, folder.path()).learn(|_| ()).unwrap();
    let report = text(folder.path(), "report.html");
    for shown in [
        "at equal simulations",
        "generation 2, 9 simulations",
        "by training and by search",
        ">rules<",
    ] {
        assert!(report.contains(shown), "{shown}");
    }

    let folder = tempdir().unwrap();
    open("generations=1 rating.ms=1", folder.path()).learn(|_| ()).unwrap();
    assert!(text(folder.path(), "report.html").contains("plays at 1 ms a move"));
    let refusal = try_open("generations=1 rating.ms=1 selfplay.lag=1", &folder.path().join("new"));
    let namesake =
        try_open("generations=1 rating.opponents=rules:name=table", &folder.path().join("new"));
    assert!(namesake.err().unwrap().to_string().contains("two engines are named"));
    assert!(refusal.err().unwrap().to_string().contains("needs selfplay.lag=0"));
}

#[test]
fn in_a_long_run_the_further_searches_are_rated_against_the_last_checkpoint_itself() {
    let folder = tempdir().unwrap();
    let settings =
        "generations=160 selfplay.games=1 selfplay.sims=1 rating.sims=[0,2] rating.games=1";
    open(settings, folder.path()).learn(|_| ()).unwrap();
    let report = text(folder.path(), "report.html");
    assert!(report.contains("generation 160, 2 simulations") && !report.contains("gen-0160 to"));
}
