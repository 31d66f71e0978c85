//! The worked examples of `docs/algorithm.md`. Each figure comes from a search, and must be on the page.

use inarow_game::{Cell, Player, Position, Rules};
use inarow_search::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

const PRIORS: [f32; 3] = [0.6, 0.3, 0.1];

#[track_caller]
fn assert_on_the_page(text: String) {
    assert!(include_str!("../../../docs/algorithm.md").contains(&text), "not on the page: {text}");
}

/// From the moves so far, the priors and the value for the first player.
struct Script<F>(F);

impl<F: Fn(&str) -> ([f32; 3], f32)> Evaluator for Script<F> {
    fn evaluate(
        &mut self,
        at: &Position,
        _: &[Cell],
        logits: &mut [f32],
    ) -> Result<f32, EvalError> {
        let (priors, value) = self.0(&at.notation());
        logits.copy_from_slice(&priors.map(f32::ln));
        Ok(if at.mover() == Player::First { value } else { -value })
    }
}

/// The page's example: the first move decides the value.
fn example(moves: &str) -> ([f32; 3], f32) {
    let value = match moves.chars().next() {
        None => 0.1,
        Some('1') => -0.2,
        Some('2') => 0.5,
        Some(_) => 0.8,
    };
    (PRIORS, value)
}

/// On a board of three columns.
fn search(
    script: impl Fn(&str) -> ([f32; 3], f32),
    simulations: u32,
    edit: impl FnOnce(&mut Settings),
) -> SearchResult {
    let mut settings = Settings::default();
    settings.selection = Selection::Puct;
    settings.exploration = 1.0;
    settings.first_play_reduction = 0.0;
    settings.policy_temperature = 1.0;
    settings.noise = 0.0;
    settings.tactics = false;
    settings.graph = false;
    settings.optimism = 0.0;
    settings.considered = 2;
    settings.value_scale = 0.1;
    edit(&mut settings);
    let position = Position::new("connect4:width=3,height=20".parse().unwrap());
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    Mcts::new(settings).search(&position, simulations, &mut Script(script), rng).unwrap()
}

#[test]
fn puct() {
    let after = |simulations| search(example, simulations, |_| {}).moves;
    for simulation in [1, 2, 3, 4, 10] {
        let moves = after(simulation - 1);
        let found: f32 = moves.iter().map(|m| m.visits as f32 * m.value.unwrap_or(0.0)).sum();
        let mean = (0.1 + found) / simulation as f32;
        let score = |m: &MoveStats| {
            m.value.unwrap_or(mean) + m.prior * (simulation as f32).sqrt() / (1 + m.visits) as f32
        };
        let scores = [0, 1, 2].map(|at| score(&moves[at]));
        let visited = (0..3).find(|&at| after(simulation)[at].visits > moves[at].visits).unwrap();
        assert!(scores.iter().all(|&score| score <= scores[visited]));
        let [a, b, c] = [0, 1, 2].map(|at| moves[at].visits);
        let [x, y, z] = scores;
        assert_on_the_page(format!(
            "| {simulation} | {a}, {b}, {c} | {mean:.2} | {x:.2} | {y:.2} | {z:.2} | {} |",
            visited + 1
        ));
    }
    let moves = after(100);
    let [a, b, c] = [0, 1, 2].map(|at| moves[at].visits);
    assert_on_the_page(format!("the visits are {a}, {b} and {c}"));
}

#[test]
fn gumbel() {
    let result = search(example, 4, |settings| settings.selection = Selection::Gumbel);
    let mixed = (0.1 + 4.0 * (0.6 * -0.2 + 0.3 * 0.5) / 0.9) / 5.0;
    let completed = |m: &MoveStats| m.value.unwrap_or(mixed);
    let sigma = |m: &MoveStats| 5.2 * (completed(m) + 1.0) / 2.0;
    let total: f32 = result.moves.iter().map(|m| m.prior * sigma(m).exp()).sum();
    for (number, m) in (1..).zip(&result.moves) {
        assert!((m.policy - m.prior * sigma(m).exp() / total).abs() < 1e-5);
        let (visits, logit, value, sigma) = (m.visits, m.prior.ln(), completed(m), sigma(m));
        assert_on_the_page(format!(
            "| {number} | {visits} | {logit:.2} | {value:.2} | {sigma:.2} | {:.2} |",
            m.policy
        ));
    }
    assert_eq!(result.best.index(), 1);
    let [a, b, c] = [0, 1, 2].map(|at| result.moves[at].prior - result.moves[at].policy);
    assert_on_the_page(format!("`p - t` is `{a:.2}, {b:.2}, {c:.2}`"));
}

/// Two lines meet after 132 and 231, and each node below the root keeps one move.
#[test]
fn the_graph() {
    let script = |moves: &str| {
        let priors = match moves {
            "1" | "2" => [0.1, 0.1, 0.8],
            "13" => [0.1, 0.8, 0.1],
            _ => PRIORS,
        };
        (priors, if moves.len() == 5 { 0.8 } else { 0.0 })
    };
    let result = search(script, 8, |settings| {
        settings.selection = Selection::Gumbel;
        settings.graph = true;
        settings.children = 1;
    });
    let [one, two] = [0, 1].map(|at| result.moves[at].value.unwrap());
    assert_on_the_page(format!("move 2 is worth {two:.2}, and move 1 {one:.2}"));
}

/// The example's root stands after a first move, which gets three visits: its own and two more.
#[test]
fn optimism() {
    let script = |moves: &str| (PRIORS, -example(moves.get(1..).unwrap_or("")).1);
    for optimism in [0.0, 10.0, 25.0] {
        let result = search(script, 6, |settings| {
            settings.selection = Selection::Gumbel;
            settings.graph = true;
            settings.optimism = optimism;
        });
        let value = -result.moves[0].value.unwrap();
        assert_on_the_page(format!("= {value:.2}    with optimism = {optimism}"));
    }
}

#[test]
fn the_move_to_play() {
    let mut overruled = 0;
    for simulations in 1..40 {
        let in_a_tree = search(example, simulations, |_| {});
        let most = |result: &SearchResult| result.moves.iter().map(|m| m.visits).max().unwrap();
        let played = |result: &SearchResult| result.moves[result.best.index()].clone();
        assert_eq!(played(&in_a_tree).visits, most(&in_a_tree));

        let in_a_graph = search(example, simulations, |settings| settings.graph = true);
        let bound = |m: &MoveStats| m.value.unwrap() - 0.55 / (m.visits as f32).sqrt();
        let mut contenders = in_a_graph.moves.iter().filter(|m| 10 * m.visits >= most(&in_a_graph));
        assert!(contenders.all(|m| bound(m) <= bound(&played(&in_a_graph))));
        overruled += u32::from(played(&in_a_graph).visits < most(&in_a_graph));
    }
    assert!(overruled > 0);
}

#[test]
fn proofs() {
    let mut settings = Settings::default();
    settings.selection = Selection::Puct;
    settings.fours = 0;
    let position = Position::from_notation(Rules::CONNECT4, "4455").unwrap();
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let result = Mcts::new(settings).search(&position, 1000, &mut Uniform, rng).unwrap();
    let best = result.moves.iter().find(|stats| stats.cell == result.best).unwrap();
    assert_eq!((best.cell.index(), best.visits, best.policy), (2, 1, 1.0));
    assert_on_the_page(format!("The root is then a {}", result.proof.unwrap()));
}
