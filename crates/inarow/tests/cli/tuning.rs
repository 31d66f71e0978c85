//! `inarow tune`.

use crate::{Sandbox, column, json_of};

const TUNE: &str = "tune --game connect4 --engine table:lapses=0.8 --param lapses=0..1";

#[test]
fn it_mends_a_spoilt_option_against_itself_or_another_and_shows_that_on_fresh_openings() {
    let sandbox = Sandbox::new();
    for (against, out) in [("", "self"), ("--against table", "other")] {
        let tuned = json_of(
            &sandbox.run(&format!("{TUNE} {against} --games 2000 --out {out} --format json")),
        );
        let lapses: f64 =
            tuned["engine"].as_str().unwrap()["table:lapses=".len()..].parse().unwrap();
        assert!(lapses < 0.15 && tuned["low"].as_f64().unwrap() > 0.0, "{tuned}");

        let opening = |line: &str| json_of(line)["games"][0]["opening"].to_string();
        let [of_steps, of_match] = ["", "match-2000/"].map(|folder| {
            Vec::from_iter(
                sandbox.text(&format!("{out}/{folder}played.jsonl")).lines().map(opening),
            )
        });
        assert!(of_match.iter().all(|opening| !of_steps.contains(opening)));
        assert!((996..=1000).contains(&(of_steps.len() + of_match.len())));
        assert!(sandbox.text(&format!("{out}/report.html")).contains("<polyline"));
    }
}

#[test]
fn more_games_go_on_along_the_same_path_and_other_terms_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TUNE} --games 60 --seed 3 --out grown"));
    sandbox.run(&format!("{TUNE} --games 200 --out grown"));
    sandbox.run(&format!("{TUNE} --games 200 --seed 3 --out whole"));
    assert_eq!(sandbox.text("grown/path.csv"), sandbox.text("whole/path.csv"));
    assert_eq!(column(&sandbox.text("grown/path.csv"), "games").last(), Some(&"176"));
    sandbox.refuses(&format!("{TUNE} --out grown --seed 4"), 1, "seed was 3, now 4");
    sandbox.refuses(&format!("{} --out grown", TUNE.replace("0.8", "0.7")), 1, "lapses was 0.8");
}

#[test]
fn whole_options_stay_whole_and_what_cannot_be_tuned_is_refused() {
    let sandbox = Sandbox::new();
    let tune = "tune --game tictactoe --engine net:sims=4 --games 20 --out t --format json --param";
    for (parameter, cause) in [
        ("exploration", "expected NAME=LOW..HIGH"),
        ("explore=1..2", "unknown net option"),
        ("exploration=-1..2", "exploration"),
        ("considered=2..9", "would do nothing"),
        ("cache=1..9", "changes no move"),
        ("fours=1..9 FOURS=1..9", "given twice"),
    ] {
        sandbox.refuses(&format!("{tune} {parameter}"), 2, cause);
    }
    assert!(!sandbox.path("t").exists());
    sandbox.run(&format!("{tune} exploration=1..3 children=2..9"));
    let parameters = &json_of(&sandbox.text("t/tune.json"))["parameters"];
    assert_eq!([&parameters[0]["is_whole"], &parameters[1]["is_whole"]], [false, true]);
}
