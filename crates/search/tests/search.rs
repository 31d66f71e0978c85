//! The searches against exhaustive minimax on small boards, and on toy problems.

use std::collections::{HashMap, HashSet};

use inarow_game::{Cell, Outcome, Position, Rules};
use inarow_search::*;
use rand::{SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

fn minimax(position: &mut Position, known: &mut HashMap<u64, f32>) -> f32 {
    if let Some(outcome) = position.outcome() {
        return outcome.value_for(position.mover());
    }
    if let Some(&value) = known.get(&position.hash()) {
        return value;
    }
    let mut best = -1.0f32;
    for cell in position.legal_moves().collect::<Vec<_>>() {
        best = best.max(after(position, cell, known));
        if best == 1.0 {
            break;
        }
    }
    known.insert(position.hash(), best);
    best
}

fn after(position: &mut Position, cell: Cell, known: &mut HashMap<u64, f32>) -> f32 {
    position.play(cell).unwrap();
    let value = -minimax(position, known);
    position.undo();
    value
}

/// A position with `empty` cells left, in which neither side can win at once.
fn quiet_position(rules: Rules, empty: usize, rng: &mut ChaCha8Rng) -> Position {
    let mut position = Position::new(rules);
    let mut failures = 0;
    while position.ply() + empty < rules.cell_count() {
        let Some(cell) = position.legal_moves().choose(rng) else { break };
        position.play(cell).unwrap();
        if position.is_over() || position.winning_moves(!position.mover()).next().is_some() {
            failures += 1;
            position.undo();
            position.rewind(if failures % 300 == 0 { 0 } else { usize::MAX });
        }
    }
    position
}

fn settings(edit: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    edit(&mut settings);
    settings
}

#[test]
fn forced_wins_are_never_false() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let mut search = ForcedWins::default();
    let mut needed_threes = 0;
    for (game, empty) in [
        ("mnk:width=5,height=5,k=4", 13),
        ("gomoku:size=7", 13),
        ("gomoku:size=7,rule=standard", 13),
        ("renju:size=7", 12),
        ("renju:size=7", 13),
        ("connect4", 18),
    ] {
        let mut wins = 0;
        for _ in 0..150 {
            let mut position = quiet_position(game.parse().unwrap(), empty, &mut rng);
            let fours = search.by_fours(&mut position, 10_000).map(<[Cell]>::to_vec);
            let threats = search.by_threats(&mut position, 20_000).map(<[Cell]>::to_vec);
            needed_threes += usize::from(fours.is_none() && threats.is_some());
            for line in [fours, threats].into_iter().flatten() {
                wins += 1;
                assert_eq!(after(&mut position, line[0], &mut HashMap::new()), 1.0, "{position:?}");
                let end =
                    Position::from_moves(position.rules(), &[position.moves(), &line].concat());
                assert_eq!(end.unwrap().outcome(), Some(Outcome::Win(position.mover())));
            }
        }
        assert!(wins >= 4, "{game} gave only {wins} wins to check");
    }
    assert!(needed_threes >= 5, "{needed_threes}");
}

#[test]
fn a_counter_four_or_a_foul_changes_the_verdict() {
    let wins = |game: &str, moves: &str| {
        let mut position = Position::from_notation(game.parse().unwrap(), moves).unwrap();
        ForcedWins::default().by_fours(&mut position, 10_000).is_some()
    };
    // Black's h8 makes a four and a three; the block at i8 is harmless, or makes White's four.
    assert!(wins("gomoku", "e8d8f8a1g8a15h9o1h10o15"));
    assert!(!wins("gomoku", "e8d8f8i7g8i6h9i5h10a15"));
    // Two fours at h8 win, unless they are a foul.
    let double_four = "e8d8f8h12g8a1h9a15h10o1h11o15";
    assert!(wins("gomoku", double_four) && !wins("renju", double_four));
}

#[test]
fn proofs_match_minimax_in_every_mode() {
    let mut rng = ChaCha8Rng::seed_from_u64(6);
    let modes = [
        settings(|_| {}),
        settings(|s| s.graph = false),
        settings(|s| (s.tactics, s.children) = (false, 2)),
        settings(|s| (s.selection, s.noise, s.considered) = (Selection::Gumbel, 1.0, 4)),
        settings(|s| (s.selection, s.fours) = (Selection::Ucb1, 0)),
    ];
    for (game, empty) in [
        ("mnk:width=4,height=4,k=3", 11),
        ("connect4", 12),
        ("renju:size=7", 8),
        ("gomoku:size=7", 9),
        ("caro:size=7", 9),
    ] {
        for mode in &modes {
            let mut proven = 0;
            for _ in 0..12 {
                let mut position = quiet_position(game.parse().unwrap(), empty, &mut rng);
                let (mut mcts, known) = (Mcts::new(mode.clone()), &mut HashMap::new());
                while !position.is_over() {
                    let result = mcts.search(&position, 800, &mut Uniform, &mut rng).unwrap();
                    assert!(
                        (result.moves.iter().map(|m| m.policy).sum::<f32>() - 1.0).abs() < 1e-4
                    );
                    if let Some(proof) = result.proof {
                        proven += 1;
                        assert_eq!(proof.value(), minimax(&mut position, known), "{position:?}");
                        assert_eq!(proof.value(), after(&mut position, result.best, known));
                    }
                    position.play(result.best).unwrap();
                }
            }
            assert!(proven >= 12);
        }
    }
}

/// Favours the first move by its prior, but only a stone on a3 is worth anything.
struct Misleading;

impl Evaluator for Misleading {
    fn evaluate(
        &mut self,
        at: &Position,
        _: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        logits.fill(0.0);
        logits[0] = 2.0;
        Ok(at
            .stone(Cell::from_index(14))
            .map_or(0.0, |owner| if owner == at.mover() { 0.8 } else { -0.8 }))
    }
}

fn toy() -> Position {
    Position::new("gomoku:size=7".parse().unwrap())
}

#[test]
fn values_overrule_the_prior() {
    for selection in [Selection::Puct, Selection::Gumbel] {
        let mut mcts = Mcts::new(settings(|s| (s.selection, s.considered) = (selection, 49)));
        let result =
            mcts.search(&toy(), 600, &mut Misleading, &mut ChaCha8Rng::seed_from_u64(7)).unwrap();
        assert_eq!((result.best.index(), result.simulations), (14, 600));
        assert!(result.moves[14].policy > 0.5 && result.value > 0.4, "{result:?}");
    }
}

#[test]
fn sequential_halving_spends_its_budget_by_the_schedule() {
    let mut mcts = Mcts::new(settings(|s| (s.selection, s.considered) = (Selection::Gumbel, 8)));
    let result = mcts.search(&toy(), 48, &mut Uniform, &mut ChaCha8Rng::seed_from_u64(8)).unwrap();
    let mut visits: Vec<_> = result.moves.iter().map(|m| m.visits).filter(|&v| v > 0).collect();
    visits.sort();
    assert_eq!(visits, [2, 2, 2, 2, 6, 6, 14, 14]);
}

#[test]
fn noise_follows_the_seed() {
    let priors = |seed| {
        let mut mcts = Mcts::new(settings(|s| s.noise = 0.25));
        let result =
            mcts.search(&toy(), 9, &mut Uniform, &mut ChaCha8Rng::seed_from_u64(seed)).unwrap();
        result.moves.iter().map(|m| m.prior).collect::<Vec<_>>()
    };
    assert_eq!(priors(1), priors(1));
    assert_ne!(priors(1), priors(2));
    assert!((priors(1).iter().sum::<f32>() - 1.0).abs() < 1e-4);
}

#[test]
fn a_cache_or_outside_evaluation_changes_nothing_and_the_tree_is_reused() {
    let rng = || ChaCha8Rng::seed_from_u64(9);
    let mut mcts = Mcts::new(Settings::default());
    let plain = mcts.search(&toy(), 900, &mut Misleading, &mut rng()).unwrap();
    for bytes in [1000, 1 << 20] {
        let mut cached = Cached::new(Misleading, bytes);
        for _ in 0..2 {
            let again = Mcts::new(Settings::default()).search(&toy(), 900, &mut cached, &mut rng());
            assert_eq!(again.unwrap(), plain);
        }
        assert_eq!(cached.misses() < 1200, bytes > 1000);
    }

    let (mut stepped, mut stream) = (Mcts::new(Settings::default()), rng());
    stepped.begin(&toy(), 900);
    loop {
        match stepped.descend(&mut stream) {
            Step::Evaluate => {
                let (position, moves) = stepped.leaf();
                let mut logits = vec![0.0; moves.len()];
                let value = Misleading.evaluate(position, moves, &mut logits).unwrap();
                stepped.backup(&logits, value).unwrap();
            }
            Step::Resolved => {}
            Step::Finished => break,
        }
    }
    assert_eq!(stepped.result().unwrap(), plain);

    let mut next = toy();
    next.play(plain.best).unwrap();
    let reused = mcts.search(&next, 10, &mut Misleading, &mut rng()).unwrap();
    assert_eq!(reused.moves.len(), 48);
    assert!(reused.moves.iter().map(|m| m.visits).sum::<u32>() > 400);
}

#[test]
fn threads_count_every_simulation_once_and_prove_only_what_is_true() {
    let mut rng = ChaCha8Rng::seed_from_u64(9);
    let mut evaluators: Vec<_> =
        (0..4).map(|seed| Rollouts(ChaCha8Rng::seed_from_u64(seed))).collect();
    let mut search = |position: &Position, simulations, rng: &mut ChaCha8Rng| {
        // To prove a draw, it must also visit the moves that look lost.
        let mut mcts = Mcts::new(settings(|s| (s.children, s.exploration) = (2, 50.0)));
        mcts.begin(position, simulations);
        mcts.simulate_on_threads(&mut evaluators, rng, || false).unwrap();
        mcts.result().unwrap()
    };
    let open = search(&Position::new(Rules::CONNECT4), 2000, &mut rng);
    assert_eq!(
        (open.simulations, open.moves.iter().map(|stats| stats.visits).sum::<u32>()),
        (2000, 2000)
    );
    for _ in 0..30 {
        let mut position = quiet_position("mnk:size=4,k=4".parse().unwrap(), 8, &mut rng);
        let proof = search(&position, 1_000_000, &mut rng).proof.unwrap();
        assert_eq!(proof.value(), minimax(&mut position, &mut HashMap::new()), "{position:?}");
    }
}

/// Notes the positions that it is asked about.
struct Noting(Vec<u64>);

impl Evaluator for Noting {
    fn evaluate(
        &mut self,
        at: &Position,
        moves: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        self.0.push(at.hash());
        Uniform.evaluate(at, moves, logits)
    }
}

#[test]
fn a_graph_asks_about_each_position_once() {
    for graph in [true, false] {
        let (mut mcts, mut asked) = (Mcts::new(settings(|s| s.graph = graph)), Noting(Vec::new()));
        mcts.search(
            &Position::new(Rules::CONNECT4),
            1000,
            &mut asked,
            &mut ChaCha8Rng::seed_from_u64(1),
        )
        .unwrap();
        let distinct: HashSet<_> = asked.0.iter().collect();
        assert_eq!(distinct.len() == asked.0.len(), graph);
    }
}

#[test]
fn the_policy_temperature_divides_the_logits_and_the_lead_is_over_the_second_move() {
    let mut mcts = Mcts::new(settings(|s| s.policy_temperature = 2.0));
    let result =
        mcts.search(&toy(), 300, &mut Misleading, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    assert!(((result.moves[0].prior / result.moves[1].prior).ln() - 1.0).abs() < 1e-5);
    let mut visits: Vec<_> = result.moves.iter().map(|stats| stats.visits).collect();
    visits.sort();
    assert_eq!(mcts.lead(), visits[48] - visits[47]);
}
