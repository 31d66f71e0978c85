use inarow_base::seed::{self, Stream};
use inarow_base::{Cancel, Error, Result};
use inarow_data::{GameRecord, Search};
use inarow_engines::{Analysis, Engine, Limits, starts};
use inarow_game::{Cell, Outcome, Position, Rules};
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
    /// Games in flight on each thread, their leaves evaluated together; 0 plays one at a time.
    pub batch: usize,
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
            batch: 0,
            openings: Vec::new(),
        }
    }
}

/// A game under way. Whoever searches, all else goes through here, so the games come out the same.
pub(crate) struct Game {
    pub position: Position,
    pub rng: Stream,
    number: u64,
    start: usize,
    searches: Vec<Search>,
    evaluations: u64,
}

impl Game {
    /// `judge` values the random starts that are tried.
    pub fn begin(
        recipe: &Recipe,
        number: u64,
        mut judge: impl FnMut(&Position) -> Option<f32>,
    ) -> Result<Game> {
        let mut rng = seed::stream("selfplay", &[recipe.seed, recipe.generation, number]);
        let position = match &recipe.openings[..] {
            [] => {
                let [least, most] = recipe.random_plies;
                let plies = rng.random_range(least as u64..=most.max(least) as u64) as usize;
                starts::balanced(recipe.game, plies, recipe.balance, &mut rng, |start| {
                    Ok::<_, Error>(judge(start))
                })?
            }
            openings => Position::from_moves(
                recipe.game,
                &openings[(number % openings.len() as u64) as usize],
            )
            .map_err(Error::failed)?,
        };
        Ok(Game {
            start: position.ply(),
            position,
            rng,
            number,
            searches: Vec::new(),
            evaluations: 0,
        })
    }

    pub fn play(&mut self, recipe: &Recipe, analysis: &Analysis) -> Result<()> {
        let is_warm = self.searches.len() < recipe.temperature_plies;
        let played = analysis.sample(if is_warm { recipe.temperature } else { 0.0 }, &mut self.rng);
        let is_foul = !self.position.is_legal(played);
        let place = self.position.ply() + 1;
        self.position.play(played).map_err(|cause| {
            Error::failed(format!("in game {}, move {place} is illegal: {cause}", self.number))
        })?;
        self.evaluations += analysis.evaluations;
        self.searches
            .extend((!is_foul).then(|| Search::new(played, &analysis.policy, analysis.value)));
        Ok(())
    }

    pub fn record(&self) -> GameRecord {
        let mut record = GameRecord::from_moves(&self.position, self.start, Outcome::Draw, "");
        record.searches[..self.searches.len()].clone_from_slice(&self.searches);
        record.number = self.number;
        record.evaluations = self.evaluations;
        record
    }
}

/// Plays game `number`. The record's `engine` and `model` are left for the caller.
pub fn play(recipe: &Recipe, engine: &mut dyn Engine, number: u64) -> Result<GameRecord> {
    play_until(recipe, engine, number, &Cancel::new())
}

pub(crate) fn play_until(
    recipe: &Recipe,
    engine: &mut dyn Engine,
    number: u64,
    cancel: &Cancel,
) -> Result<GameRecord> {
    let mut limits = Limits::cancelled_by(cancel);
    limits.wants_policy = true;
    engine.new_game()?;
    let mut game = Game::begin(recipe, number, |start| engine.static_evaluation(start))?;
    while !game.position.is_over() {
        cancel.check()?;
        let analysis = engine.think(&game.position, &limits, &mut game.rng)?;
        game.play(recipe, &analysis)?;
    }
    Ok(game.record())
}
