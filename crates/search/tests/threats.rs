//! What a short search makes of a threat: the moves that it looks at, and the policy that it teaches.

use inarow_game::{Position, Rules};
use inarow_search::*;
use rand::{SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

fn gomoku(moves: &str) -> Position {
    Position::from_notation(Rules::GOMOKU, moves).unwrap()
}

fn gumbel() -> Settings {
    let mut settings = Settings::default();
    settings.selection = Selection::Gumbel;
    settings.noise = 1.0;
    settings.considered = 3;
    settings
}

fn search(position: &Position, settings: Settings, simulations: u32, seed: u64) -> SearchResult {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    Mcts::new(settings).search(position, simulations, &mut Uniform, rng).unwrap()
}

/// Random stones on a small board, where neither side can win at once.
fn crowded_positions(game: &str) -> impl Iterator<Item = Position> {
    let (rules, mut rng) = (game.parse().unwrap(), ChaCha8Rng::seed_from_u64(1));
    let drawn = (0..1500).map(move |number| {
        let mut position = Position::new(rules);
        while position.ply() < 14 + number % 16 && !position.is_over() {
            let cell = position.legal_moves().choose(&mut rng).unwrap();
            position.play(cell).unwrap();
        }
        position
    });
    drawn.filter(|position| {
        let mover = position.mover();
        !position.is_over() && !position.can_win_at_once(mover) && !position.can_win_at_once(!mover)
    })
}

#[test]
fn a_loss_to_two_open_threes_is_proven_at_once_and_shows_a_defence() {
    let result = search(&gomoku("g8a1i8a15h7o1h9o15h8"), Settings::default(), 1, 0);
    assert_eq!(result.proof, Some(Proof::Loss(4)));
    let (x, y) = Rules::GOMOKU.xy(result.best);
    assert!((x == 7 || y == 7) && (x - 7).abs() + (y - 7).abs() <= 3, "{x} {y}");
}

#[test]
fn every_move_that_is_left_out_loses_by_fours() {
    for game in ["gomoku:size=8", "gomoku:size=8,rule=standard", "caro:size=8", "renju:size=8"] {
        let mut left_out = 0;
        for mut position in crowded_positions(game) {
            let result = search(&position, Settings::default(), 1, 0);
            if matches!(result.proof, Some(Proof::Win(_))) {
                continue;
            }
            let is_left_out = |cell: &_| result.moves.iter().all(|stats| stats.cell != *cell);
            for cell in position.legal_moves().filter(is_left_out).collect::<Vec<_>>() {
                position.play(cell).unwrap();
                assert!(
                    ForcedWins::default().by_fours(&mut position, 10_000).is_some(),
                    "{position:?}"
                );
                position.undo();
                left_out += 1;
            }
        }
        assert!(left_out > 500, "{game}: {left_out}");
    }
}

#[test]
fn gumbel_plays_a_move_that_it_has_visited() {
    for (seed, position) in (0..).zip(crowded_positions("gomoku:size=8")) {
        let mut blind_to_fours = gumbel();
        blind_to_fours.fours = 0;
        for settings in [gumbel(), blind_to_fours] {
            let result = search(&position, settings, 6, seed);
            let is_in_the_running = |stats: &&MoveStats| stats.visits > 0 && stats.proof.is_none();
            let mut running = result.moves.iter().filter(is_in_the_running).peekable();
            if result.proof.is_none() && running.peek().is_some() {
                assert!(running.any(|stats| stats.cell == result.best), "{position:?}");
            }
        }
    }
}

#[test]
fn a_move_that_loses_by_fours_gets_none_of_the_target_though_it_was_never_visited() {
    // Black threatens h8, which makes a four and a three.
    let mut position = gomoku("e8d8f8a1g8a15h9o1h10");
    let result = search(&position, gumbel(), 6, 0);
    let taught: Vec<_> = result.moves.iter().filter(|stats| stats.policy > 0.0).collect();
    assert!((2..12).contains(&taught.len()), "{taught:?}");
    for stats in taught {
        position.play(stats.cell).unwrap();
        assert!(ForcedWins::default().by_fours(&mut position, 10_000).is_none(), "{position:?}");
        position.undo();
    }
}

#[test]
fn in_a_lost_position_the_target_is_the_nets_own_policy() {
    struct LikesTheFirst;
    impl Evaluator for LikesTheFirst {
        fn evaluate(
            &mut self,
            _: &Position,
            _: &[inarow_game::Cell],
            logits: &mut [f32],
        ) -> Result<f32, EvalError> {
            logits.fill(0.0);
            logits[0] = 2.0;
            Ok(0.0)
        }
    }
    let (lost, rng) = (gomoku("g8a1i8a15h7o1h9o15h8"), &mut ChaCha8Rng::seed_from_u64(0));
    let moves = Mcts::new(gumbel()).search(&lost, 6, &mut LikesTheFirst, rng).unwrap().moves;
    assert!(((moves[0].policy / moves[1].policy).ln() - 2.0).abs() < 1e-4, "{moves:?}");
}
