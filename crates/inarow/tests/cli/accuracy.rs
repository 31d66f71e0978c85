//! `inarow accuracy`, and what `analyze` shows of a net.

use crate::{Sandbox, column, json_of, numbers};

#[test]
fn rows_plies_and_the_report_tell_of_the_same_errors() {
    let sandbox = Sandbox::new();
    let exam = "accuracy --game connect4 --engine net:sims=0 --format csv";
    let errors =
        numbers(&sandbox.run(&format!("{exam} --rows rows.csv --report page.html")), "errors")[0];
    let rows = sandbox.text("rows.csv");
    assert!(rows.starts_with("moves,move,is_error,value,") && errors > 0.0);
    assert_eq!(numbers(&rows, "is_error").iter().sum::<f64>(), errors);
    let by_ply = sandbox.run(&format!("{exam} --by ply"));
    assert_eq!(numbers(&by_ply, "ply"), Vec::from_iter((10..=25).map(f64::from)));
    assert_eq!(numbers(&by_ply, "errors").iter().sum::<f64>(), errors);

    let wrong = column(&rows, "is_error").iter().position(|&cell| cell == "1").unwrap();
    let [moves, chosen] = ["moves", "move"].map(|name| column(&rows, name)[wrong]);
    let scores = sandbox.run(&format!("solve --game connect4 --moves '{moves}'"));
    let [best, own] = ["score", &format!("c{chosen}")].map(|name| numbers(&scores, name)[0] as i32);
    assert!(
        own.signum() < best.signum() && f64::from(best.signum()) == numbers(&rows, "result")[wrong]
    );

    let page = sandbox.text("page.html");
    assert!(page.contains("Calibration") && page.contains("The worst positions"));
    sandbox.refuses(&format!("{exam} --rows rows.csv"), 1, "exists");
}

#[test]
fn at_five_in_a_row_a_forced_win_must_be_kept() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "list.txt",
        "h8a1i8a15j8o1\nh8i8\nh8i9j7/a1o1a15o15/black/\n".replace("h8i9j7/", "h8i8j8/"),
    );
    let wins = sandbox.run("solve --game gomoku --positions list.txt");
    assert_eq!(column(&wins, "moves").len(), 2);
    assert!(
        column(&wins, "wins")
            .iter()
            .all(|wins| wins.contains("g8") && wins.contains("k8") && !wins.contains("a2"))
    );
    sandbox.write("wins.csv", wins);
    for (engine, errors) in [("table", 0.0), ("random", 2.0)] {
        let rates = sandbox.run(&format!(
            "accuracy list.txt wins.csv --game gomoku --engine {engine} --format csv"
        ));
        assert_eq!(
            (&numbers(&rates, "positions")[..2], &numbers(&rates, "errors")[..2]),
            (&[2.0; 2][..], &[errors; 2][..])
        );
    }
    sandbox.write("bad.csv", "moves,wins\nh8,h8\n");
    sandbox.refuses("accuracy bad.csv --game gomoku", 1, "line 2: \"h8\" is no legal move");

    let missed = |engine| {
        numbers(
            &sandbox.run(&format!("accuracy --game gomoku --engine {engine} --format csv")),
            "errors",
        )[0]
    };
    assert!(missed("net:sims=0") < missed("table") && missed("table") < missed("random"));
}

#[test]
fn analyze_gives_the_searchs_policy_and_the_nets_own_prior() {
    let sandbox = Sandbox::new();
    let analysis =
        |engine| {
            json_of(&sandbox.run(&format!(
                "analyze --game connect4 --moves 4453 --engine {engine} --format json"
            )))
        };
    let bare = analysis("net:sims=0");
    for engine in ["net:sims=50", "net:sims=50,noise=0.5,policy_temperature=5", "hybrid:top=2"] {
        for candidate in analysis(engine)["candidates"].as_array().unwrap() {
            let own = bare["policy"][candidate["move"].as_str().unwrap()].as_f64().unwrap_or(0.0);
            assert_eq!(candidate["prior"], own, "{engine}");
        }
    }

    sandbox.write("start.txt", "4453\n");
    sandbox.run(
        "selfplay --game connect4 --engine net:sims=50 --openings start.txt --games 1 --out game",
    );
    let stored = &json_of(&sandbox.games("game")[0])["policy"][0];
    let shown = analysis("net:sims=50");
    for (shown, stored) in
        shown["policy"].as_object().unwrap().values().zip(stored.as_array().unwrap())
    {
        assert!((shown.as_f64().unwrap() - stored.as_f64().unwrap()).abs() < 0.001);
    }
}
