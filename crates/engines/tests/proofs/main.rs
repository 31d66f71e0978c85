//! The prover and the quicker searches for forced wins, against a naive checker.

mod board;
mod checker;

use inarow_base::seed::{self, Stream};
use inarow_engines::{
    By, Finding, GuidedProver, Limits, Mark, Registry, Review, best_lines, starts,
};
use inarow_game::{Cell, Outcome, Player, Position, Rules};
use inarow_search::{ForcedWins, Proof};
use rand::seq::IteratorRandom;

use board::Board;

fn within_nodes(nodes: u64) -> Limits {
    let mut limits = Limits::default();
    limits.nodes = Some(nodes);
    limits
}

fn position(game: &str, moves: &str) -> Position {
    Position::from_notation(game.parse().unwrap(), moves).unwrap()
}

/// Any win that it finds is checked, with its main line.
fn prove(prover: &mut GuidedProver, position: &Position, by: By, nodes: u64) -> Finding {
    let finding = prover.prove(position, by, &within_nodes(nodes)).unwrap();
    if let Some(win) = finding.win() {
        assert!(checker::is_sound(position, win, by), "a false proof of {position:?}");
        let mut end = position.clone();
        win.main_line(position).into_iter().for_each(|cell| end.play(cell).unwrap());
        assert_eq!(end.outcome(), Some(Outcome::Win(position.mover())), "{end:?}");
    }
    finding
}

/// Every position of games in which the table now and then moves at random.
fn positions_from_games(rules: Rules, count: usize) -> Vec<Position> {
    let rng = &mut seed::stream("proofs", &[]);
    let mut table = Registry::standard().prepare("table", rules).unwrap().build();
    let mut positions = Vec::new();
    while positions.len() < count {
        let mut game = starts::random(rules, 6, rng);
        while !game.is_over() {
            positions.push(game.clone());
            let analysis = table.think(&game, &Limits::default(), rng).unwrap();
            game.play_unchecked(analysis.sample(2.0, rng));
        }
    }
    positions.truncate(count);
    positions
}

/// Crowded, so that a search of every move is quick.
fn nearly_full(rules: Rules, empty_cells: usize, rng: &mut Stream) -> Position {
    loop {
        let mut position = Position::new(rules);
        let is_quiet = |position: &Position, cell: Cell| {
            position.live_windows(cell, position.mover())[..2] == [0, 0]
        };
        while let Some(cell) =
            position.legal_moves().filter(|&cell| is_quiet(&position, cell)).choose(rng)
        {
            position.play_unchecked(cell);
            if position.ply() + empty_cells == rules.cell_count() && !position.is_over() {
                return position;
            }
        }
    }
}

fn check_games(positions_of_each: usize) {
    for game in ["renju", "gomoku", "gomoku:rule=standard", "caro", "gomoku:rule=caro6", "connect4"]
    {
        let rules = game.parse().unwrap();
        let mut prover = GuidedProver::new(rules);
        let mut wins = 0;
        for position in positions_from_games(rules, positions_of_each) {
            prove(&mut prover, &position, By::Fours, 3000);
            wins += usize::from(prove(&mut prover, &position, By::Threats, 3000).win().is_some());
        }
        assert!(wins > positions_of_each / 50, "{game}: {wins}");
    }
}

#[test]
fn no_proof_in_games_is_false() {
    check_games(150);
}

#[test]
#[ignore = "takes a minute"]
fn no_proof_in_twelve_thousand_positions_is_false() {
    check_games(2000);
}

#[test]
fn wins_and_their_absence_match_a_search_of_every_move() {
    let rng = &mut seed::stream("crowded", &[]);
    for game in
        ["renju:size=7", "gomoku:size=7", "caro:size=7", "gomoku:size=7,rule=caro6", "connect4"]
    {
        let rules = game.parse().unwrap();
        let mut prover = GuidedProver::new(rules);
        let mut counts = [0; 2];
        for by in [By::Fours, By::Threats].repeat(25) {
            let position = nearly_full(rules, if rules.gravity() { 24 } else { 17 }, rng);
            let has_a_win = checker::has_a_win(&position, by);
            let found = prove(&mut prover, &position, by, u64::MAX);
            assert_eq!(found.name(), if has_a_win { "win" } else { "none" }, "{by:?} {position:?}");
            counts[usize::from(has_a_win)] += 1;
        }
        assert!(counts[0] > 0 && counts[1] > 0, "{game}: {counts:?}");
    }
}

/// In Caro a four can have two answers, and two winning cells can have one.
#[test]
fn what_the_engines_take_for_a_win_in_caro_is_one() {
    for game in ["caro", "gomoku:rule=caro6"] {
        let rules = game.parse().unwrap();
        let mut prover = GuidedProver::new(rules);
        let mut engines = ["alphabeta:depth=3,threats=0", "table:level=medium"]
            .map(|text| Registry::standard().prepare(text, rules).unwrap().build());
        let mut claims = 0;
        let rng = &mut seed::stream("clusters", &[]);
        let clusters: Vec<_> = (0..100).map(|_| starts::random(rules, 20, rng)).collect();
        for mut position in positions_from_games(rules, 100).into_iter().chain(clusters) {
            let by_fours = ForcedWins::default().by_fours(&mut position, 5000).is_some();
            let by_threats = ForcedWins::default().by_threats(&mut position, 5000).is_some();
            let by_scores = engines.iter_mut().any(|engine| {
                let analysis =
                    engine.think(&position, &Limits::default(), &mut seed::stream("", &[]));
                let analysis = analysis.unwrap();
                analysis.depth.is_some()
                    && analysis.candidates[0]
                        .score
                        .is_some_and(|score| (999_000.0..1e6).contains(&score))
            });
            assert_eq!(
                by_fours,
                prove(&mut prover, &position, By::Fours, u64::MAX).win().is_some(),
                "{position:?}"
            );
            if !by_fours && (by_threats || by_scores) {
                assert!(
                    prove(&mut prover, &position, By::Threats, 1_000_000).win().is_some(),
                    "{position:?}"
                );
                claims += 1;
            }
        }
        assert!(claims > 2, "{game}: {claims}");
    }
}

#[test]
fn the_checker_knows_fouls_and_refuses_a_false_proof() {
    let known = include_str!("../../../game/tests/forbidden.jsonl");
    for line in known.lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let position = position("renju", case["moves"].as_str().unwrap());
        let mut board = Board::of(&position);
        for cell in position.open_cells() {
            let is_legal = board.is_legal(Rules::RENJU.xy(cell), board::BLACK);
            assert_eq!(is_legal, !position.is_foul(cell, Player::First), "{position:?}");
        }
    }
    let won = position("gomoku", "h8i8j9j10/a1a15o1o15/black/");
    let finding = prove(&mut GuidedProver::new(won.rules()), &won, By::Threats, 100_000);
    let win = finding.win().unwrap();
    assert!(!checker::is_sound(&won, win, By::Fours));
    assert!(!checker::is_sound(&position("gomoku", "h8i8j9j10/a1a2a3/black/"), win, By::Threats));
}

#[test]
fn white_wins_by_forcing_a_foul() {
    // White's four must be blocked on h8, where Black would have two threes.
    let diagram = position("renju", "f8g8h9h10c3/d4e5f6/white/");
    let found = prove(&mut GuidedProver::new(Rules::RENJU), &diagram, By::Fours, 1000);
    assert_eq!(Rules::RENJU.notation(&found.win().unwrap().main_line(&diagram)), "g7h8");
}

#[test]
fn the_net_plays_every_win_that_it_has_proven_to_the_end() {
    let rng = &mut seed::stream("follow", &[]);
    let mut prover = GuidedProver::new(Rules::GOMOKU);
    let mut net = Registry::standard().prepare("net:prove=0.1", Rules::GOMOKU).unwrap().build();
    let mut followed = 0;
    for mut game in positions_from_games(Rules::GOMOKU, 100) {
        let attacker = game.mover();
        if prove(&mut prover, &game, By::Threats, 1000).win().is_none() {
            continue;
        }
        net.new_game().unwrap();
        while !game.is_over() {
            let analysis = net.think(&game, &Limits::default(), rng).unwrap();
            assert!(
                game.mover() != attacker || matches!(analysis.proof, Some(Proof::Win(_))),
                "{game:?}"
            );
            game.play(analysis.best).unwrap();
        }
        assert_eq!(game.outcome(), Some(Outcome::Win(attacker)));
        followed += 1;
    }
    assert!(followed > 10);
}

#[test]
fn each_of_several_lines_has_the_value_of_its_own_move() {
    let rng = &mut seed::stream("lines", &[]);
    let at = position("tictactoe", "a1a2");
    let mut engine = Registry::standard().prepare("net:sims=5000", at.rules()).unwrap().build();
    let analysis = engine.think(&at, &Limits::default(), rng).unwrap();
    let lines = best_lines(engine.as_mut(), &at, &analysis, 9, &Limits::default(), rng).unwrap();
    let exact = inarow_engines::Solver::new(at.rules()).unwrap().move_scores(&at).unwrap();
    assert_eq!(lines.len(), exact.len());
    assert!(lines.is_sorted_by(|a, b| a.value >= b.value));
    for (cell, score) in exact {
        let line = lines.iter().find(|line| line.moves[0] == cell).unwrap();
        assert!((line.value.unwrap() - score.signum() as f32).abs() < 1e-3, "{line:?}");
    }
}

#[test]
fn a_review_finds_the_allowed_and_the_missed_win() {
    let end = position("connect4", "4 4 5 5 1 3");
    let mut engine = Registry::standard().prepare("net", end.rules()).unwrap().build();
    let rng = &mut seed::stream("review", &[]);
    let review = Review::of(&end, 0, engine.as_mut(), &within_nodes(4000), rng, || ()).unwrap();
    let [allowed, missed] = [&review.moves[3], &review.moves[4]];
    assert_eq!([allowed.mark, missed.mark], [Some(Mark::AllowedWin), Some(Mark::MissedWin)]);
    assert_eq!((allowed.chance, allowed.forced_win.len(), missed.better.len()), (1.0, 3, 3));
    assert!(["3", "6"].contains(&end.rules().move_name(allowed.better[0]).as_str()));
}

/// `INAROW_PROOF_NODES` allows each more than the usual effort.
#[test]
#[ignore = "needs INAROW_REFERENCE_DATA"]
fn composed_problems_are_proven_soundly() {
    let folder = std::env::var("INAROW_REFERENCE_DATA").unwrap();
    let nodes = std::env::var("INAROW_PROOF_NODES").map_or(100_000, |nodes| nodes.parse().unwrap());
    let mut prover = GuidedProver::new(Rules::RENJU);
    for (file, by, least) in [
        ("fours", By::Fours, 295),
        ("three-moves", By::Threats, 280),
        ("threats", By::Threats, 170),
    ] {
        let text = std::fs::read_to_string(format!("{folder}/puzzles/{file}.csv")).unwrap();
        let is_proven = |row: &&str| {
            let diagram = position("renju", &format!("{}/", row.replace(',', "/")));
            prove(&mut prover, &diagram, by, nodes).win().is_some()
        };
        let proven = text.lines().skip(1).filter(is_proven).count();
        println!("{file}: {proven} proven and checked");
        assert!(proven >= least, "{file}: {proven}");
    }
}
