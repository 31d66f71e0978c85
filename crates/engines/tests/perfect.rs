use std::collections::HashMap;

use inarow_base::seed;
use inarow_data::store::read;
use inarow_engines::{Engine, Limits, Registry, Solver, starts};
use inarow_game::{Outcome, Player, Position, Rules};

/// Plain negamax over the rules, in the solver's unit.
fn naive(position: &mut Position, known: &mut HashMap<u64, i32>) -> i32 {
    let empty = (position.rules().cell_count() - position.ply()) as i32;
    if let Some(outcome) = position.outcome() {
        return outcome.value_for(position.mover()) as i32 * ((empty + 2) / 2);
    } else if let Some(&score) = known.get(&position.hash()) {
        return score;
    }
    let scores = position.legal_moves().collect::<Vec<_>>().into_iter().map(|cell| {
        position.play_unchecked(cell);
        let score = -naive(position, known);
        position.undo();
        score
    });
    let best = scores.max().unwrap();
    known.insert(position.hash(), best);
    best
}

#[test]
fn the_solvers_agree_with_plain_negamax() {
    let games = [
        ("connect4", 30),
        ("connect4:width=5,height=5", 13),
        ("connect4:width=6,height=4", 12),
        ("mnk:width=4,height=3,k=3", 1),
        ("mnk:size=4,k=4", 7),
        ("mnk:width=5,height=3,k=3,gravity=true,rule=standard", 3),
        ("renju:size=5", 16),
    ];
    for (game, plies) in games {
        let rules = game.parse().unwrap();
        let (mut solver, mut known) = (Solver::new(rules).unwrap(), HashMap::new());
        for number in 0..25 {
            let mut position = starts::random(
                rules,
                plies + number as usize % 2,
                &mut seed::stream(game, &[number]),
            );
            if position.ply() + 2 >= plies {
                assert_eq!(
                    solver.score(&position),
                    Some(naive(&mut position, &mut known)),
                    "{position:?}"
                );
            }
        }
        assert!(known.len() > 1000, "{game}");
    }
}

#[test]
fn perfect_never_loses_at_tictactoe() {
    fn lines(engine: &mut dyn Engine, side: Player, position: &mut Position) -> u64 {
        if position.is_over() {
            assert_ne!(position.outcome(), Some(Outcome::Win(!side)), "{position:?}");
            return 1;
        }
        let mut moves: Vec<_> = position.legal_moves().collect();
        if position.mover() == side {
            let chosen = (0..20).map(|seed| {
                engine
                    .think(position, &Limits::default(), &mut seed::stream("", &[seed]))
                    .unwrap()
                    .best
            });
            let chosen: Vec<_> = chosen.collect();
            moves.retain(|cell| chosen.contains(cell));
        }
        moves
            .into_iter()
            .map(|cell| {
                position.play_unchecked(cell);
                let count = lines(engine, side, position);
                position.undo();
                count
            })
            .sum()
    }
    let mut engine = Registry::standard().prepare("perfect", Rules::TICTACTOE).unwrap().build();
    for side in Player::BOTH {
        assert!(lines(engine.as_mut(), side, &mut Position::new(Rules::TICTACTOE)) > 1000);
    }
}

#[test]
fn large_games_are_refused_and_the_clock_is_kept() {
    assert!(
        Registry::standard()
            .prepare("perfect", Rules::GOMOKU)
            .err()
            .unwrap()
            .to_string()
            .contains("too large")
    );
    let mut solver = Solver::new(Rules::CONNECT4).unwrap();
    solver.allow(Some(std::time::Duration::from_millis(5)));
    assert_eq!(solver.score(&Position::new(Rules::CONNECT4)), None);
}

#[test]
#[ignore = "needs INAROW_REFERENCE_DATA"]
fn the_solver_is_exact_on_ponss_sets() {
    let folder = std::path::PathBuf::from(std::env::var_os("INAROW_REFERENCE_DATA").unwrap())
        .join("connect4");
    let mut solver = Solver::new(Rules::CONNECT4).unwrap();
    for (set, rows) in [
        ("L3_R1", 1000),
        ("L2_R1", 1000),
        ("L2_R2", 1000),
        ("L1_R1", 1000),
        ("L1_R2", 100),
        ("L1_R3", 20),
    ] {
        let mut table =
            read::table(&folder.join(format!("Test_{set}.csv")), &["moves", "score"]).unwrap();
        let [moves, score] = table.columns(["moves", "score"]);
        for _ in 0..rows {
            let row = table.next_row().unwrap().unwrap();
            let position = Position::from_notation(Rules::CONNECT4, row.get(moves)).unwrap();
            assert_eq!(
                solver.score(&position).map(f64::from),
                row.number(score).unwrap(),
                "{position:?}"
            );
        }
    }
}
