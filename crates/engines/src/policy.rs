//! What a net says of a position, before any search.

use inarow_game::{Cell, Position};
use inarow_search::{EvalError, Evaluator, softmax};

use crate::{Analysis, Candidate};

/// The net's probabilities for all legal moves, and its value. The likeliest move is the best.
pub(crate) fn bare_policy(
    net: &mut dyn Evaluator,
    position: &Position,
) -> Result<Analysis, EvalError> {
    let moves: Vec<_> = position.legal_moves().collect();
    let mut priors = vec![0.0; moves.len()];
    let (value, draw) = net.evaluate_with_draw(position, &moves, &mut priors)?;
    softmax(&mut priors);
    let mut policy: Vec<_> = moves.into_iter().zip(priors).collect();
    policy.sort_by(|a, b| b.1.total_cmp(&a.1));
    let candidate = |&(cell, prior): &(Cell, f32)| Candidate {
        prior: Some(prior),
        ..Candidate::scored(cell, prior)
    };
    let ranked = Analysis::from_candidates(policy.iter().map(candidate).collect());
    Ok(Analysis {
        value: Some(value),
        draw,
        policy,
        simulations: Some(0),
        nodes: 1,
        evaluations: 1,
        ..ranked
    })
}
