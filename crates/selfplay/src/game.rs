use inarow_data::{GameRecord, Search};
use inarow_engines::{Engine, Limits, starts};
use inarow_game::{Cell, Outcome, Position, Rules};
use inarow_support::{Error, Result, seed, stop};
use rand::Rng;
use serde::{Deserialize, Serialize};

/// Everything besides the engine that decides the games.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    pub game: Rules,
    pub seed: u64,
    pub generation: u64,
    /// The least and most random stones to start from, when there are no openings.
    pub random_plies: [usize; 2],
    /// How many random starts are tried, to keep the one that the engine finds most even.
    pub balance: usize,
    pub temperature: f32,
    /// For how many moves after the start the temperature holds.
    pub temperature_plies: usize,
    /// Game `n` starts from opening `n`, round and round.
    #[serde(skip)]
    pub openings: Vec<Vec<Cell>>,
}

impl Recipe {
    /// Random starts that suit the board, and no temperature.
    pub fn new(game: Rules) -> Recipe {
        let random_plies = match game.gravity() || game.cell_count() < 36 {
            true => [0, (game.cell_count() / 4).min(10)],
            false => [1, 6],
        };
        Recipe {
            game,
            seed: 0,
            generation: 0,
            random_plies,
            balance: 1,
            temperature: 0.0,
            temperature_plies: 1000,
            openings: Vec::new(),
        }
    }
}

/// Plays game `number`. The record's `engine` and `model` are left for the caller.
pub fn play(recipe: &Recipe, engine: &mut dyn Engine, number: u64) -> Result<GameRecord> {
    let rng = &mut seed::stream("selfplay", &[recipe.seed, recipe.generation, number]);
    engine.new_game()?;
    let mut evaluations = 0;
    let mut position = match &recipe.openings[..] {
        [] => {
            let [least, most] = recipe.random_plies;
            let plies = rng.random_range(least as u64..=most.max(least) as u64) as usize;
            starts::balanced(recipe.game, plies, recipe.balance, rng, |start| {
                Ok::<_, Error>(engine.glance(start))
            })?
        }
        openings => {
            Position::from_moves(recipe.game, &openings[(number % openings.len() as u64) as usize])
                .map_err(Error::failed)?
        }
    };
    let (start, limits) = (position.ply(), Limits::default());
    let mut searches = Vec::new();
    while !position.is_over() {
        stop::check()?;
        let analysis = engine.think(&position, &limits, rng)?;
        let is_warm = searches.len() < recipe.temperature_plies;
        let played = analysis.sample(if is_warm { recipe.temperature } else { 0.0 }, rng);
        let is_foul = !position.is_legal(played);
        position.play(played).map_err(|cause| {
            Error::failed(format!(
                "in game {number}, move {} is illegal: {cause}",
                position.ply() + 1
            ))
        })?;
        evaluations += analysis.evaluations;
        searches.extend((!is_foul).then(|| Search::new(played, &analysis.policy, analysis.value)));
    }
    let mut record = GameRecord::from_moves(&position, start, Outcome::Draw, "");
    record.searches.splice(..searches.len(), searches);
    (record.number, record.evaluations) = (number, evaluations);
    Ok(record)
}
