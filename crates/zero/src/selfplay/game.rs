use inarow_base::seed::{self, Stream};
use inarow_base::{Cancel, Error, Result};
use inarow_data::{GameRecord, Search};
use inarow_engines::{Analysis, Engine, Limits, starts};
use inarow_game::{Cell, Outcome, Player, Position};
use rand::Rng;

use crate::selfplay::hindsight;
pub(super) use crate::selfplay::recipe::Recipe;

/// The `reason` of a game that ended because its searches expected a draw.
pub(crate) const DEAD_DRAW: &str = "dead-draw";
/// They must expect it for so many moves in a row.
const DEAD_PLIES: usize = 4;
/// One game in so many is played out all the same, so that the net learns where it is wrong.
const PLAYED_OUT_EVERY: u64 = 10;

fn gives_up(search: &Search, resign: f64) -> bool {
    search.value.is_some_and(|value| (1.0 + f64::from(value)) / 2.0 < resign)
}

/// For a game that was played out although a side would have resigned: whether that side did not lose.
pub(crate) fn resignation_was_false(record: &GameRecord, resign: f64) -> Option<bool> {
    let (ply, _) = record.positions().find(|(_, search)| gives_up(search, resign))?;
    let has_lost = record.outcome == Outcome::Win(!Player::at_ply(ply));
    record.number.is_multiple_of(PLAYED_OUT_EVERY).then_some(!has_lost)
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
                let [least, most] = recipe.plies_of(number);
                let plies = rng.random_range(least as u64..=most as u64) as usize;
                let is_in_the_middle = recipe.middle > 0.0 && rng.random_bool(recipe.middle);
                let place = if is_in_the_middle { starts::in_the_middle } else { starts::random };
                let drawn = || place(recipe.game, plies, &mut rng);
                starts::most_even(recipe.balance, drawn, |start| Ok::<_, Error>(judge(start)))?
            }
            openings => {
                let opening = &openings[(number % openings.len() as u64) as usize];
                Position::from_moves(recipe.game, opening).map_err(Error::failed)?
            }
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
        self.searches.extend((!is_foul).then(|| label(played, analysis)));
        Ok(())
    }

    /// A move of another engine than the learner. It teaches nothing.
    fn play_opposing(&mut self, recipe: &Recipe, cell: Cell) -> Result<()> {
        let searched = self.searches.len();
        self.play(recipe, &Analysis::new(cell))?;
        self.searches[searched..].iter_mut().for_each(|search| search.policy.clear());
        Ok(())
    }

    /// The outcome and the reason, if the searches have seen enough.
    fn early_end(&self, recipe: &Recipe) -> Option<(Outcome, &'static str)> {
        if self.number.is_multiple_of(PLAYED_OUT_EVERY) {
            return None;
        }
        if gives_up(self.searches.last()?, recipe.resign) {
            return Some((Outcome::Win(self.position.mover()), "resignation"));
        }
        let is_dead =
            |search: &Search| search.draw.is_some_and(|draw| f64::from(draw) > recipe.draw_chance);
        let has_died = self.searches.last_chunk::<DEAD_PLIES>()?.iter().all(is_dead);
        has_died.then_some((Outcome::Draw, DEAD_DRAW))
    }

    pub fn is_over(&self, recipe: &Recipe) -> bool {
        self.position.is_over() || self.early_end(recipe).is_some()
    }

    pub fn record(&self, recipe: &Recipe) -> Result<GameRecord> {
        let (outcome, reason) = self.early_end(recipe).unwrap_or((Outcome::Draw, ""));
        let mut record = GameRecord::from_moves(&self.position, self.start, outcome, reason);
        record.searches[..self.searches.len()].clone_from_slice(&self.searches);
        record.number = self.number;
        record.evaluations = self.evaluations;
        if recipe.prove > 0.0 {
            hindsight::correct(&mut record, recipe.prove)?;
        }
        Ok(record)
    }
}

/// What a shard keeps of an `analysis`. Without a policy, the `chosen` move stands for one.
pub(crate) fn label(chosen: Cell, analysis: &Analysis) -> Search {
    let mut search = Search::new(chosen, &analysis.policy, analysis.value);
    search.evaluations = analysis.evaluations.try_into().unwrap_or(u32::MAX);
    search.with_draw(analysis.draw_chance())
}

/// Plays game `number`. The record's `engine` and `model` are left for the caller.
pub fn play(recipe: &Recipe, engine: &mut dyn Engine, number: u64) -> Result<GameRecord> {
    play_until(recipe, engine, None, number, &Cancel::new())
}

/// An `opponent` plays its side, and `engine` every other.
pub(crate) fn play_until(
    recipe: &Recipe,
    engine: &mut dyn Engine,
    mut opponent: Option<(&mut dyn Engine, Player)>,
    number: u64,
    cancel: &Cancel,
) -> Result<GameRecord> {
    let mut limits = Limits::cancelled_by(cancel);
    limits.wants_policy = true;
    engine.new_game()?;
    opponent.iter_mut().try_for_each(|(opponent, _)| opponent.new_game())?;
    let mut game = Game::begin(recipe, number, |start| engine.static_evaluation(start))?;
    while !game.is_over(recipe) {
        cancel.check()?;
        if let Some((opponent, side)) = &mut opponent
            && *side == game.position.mover()
        {
            let analysis = opponent.think(&game.position, &limits, &mut game.rng)?;
            game.play_opposing(recipe, analysis.best)?;
        } else {
            let analysis = engine.think(&game.position, &limits, &mut game.rng)?;
            game.play(recipe, &analysis)?;
        }
    }
    game.record(recipe)
}

#[cfg(test)]
mod tests {
    use inarow_game::Rules;

    use super::*;

    #[test]
    fn a_draw_that_both_sides_expect_ends_nine_games_of_ten() {
        let mut recipe = Recipe::new(Rules::GOMOKU);
        recipe.draw_chance = 0.9;
        let is_over = |number, chances: &[f32]| {
            let mut game = Game::begin(&recipe, number, |_| None).unwrap();
            let search = Search::new(Cell::from_index(0), &[], Some(0.0));
            game.searches = chances.iter().map(|&it| search.clone().with_draw(Some(it))).collect();
            game.is_over(&recipe)
        };
        assert_eq!((0..20).filter(|&number| is_over(number, &[0.95; 4])).count(), 18);
        assert!(!is_over(1, &[0.95; 3]) && !is_over(1, &[0.95, 0.95, 0.8, 0.95, 0.95]));
    }

    #[test]
    fn a_share_of_the_starts_lies_in_the_middle() {
        let central_starts = |middle| {
            let recipe = Recipe { middle, ..Recipe::new(Rules::GOMOKU) };
            let first_stone =
                |number| Game::begin(&recipe, number, |_| None).unwrap().position.moves()[0];
            let places = (0..400).map(|number| recipe.game.xy(first_stone(number)));
            places.filter(|(x, y)| (x - 7).abs().max((y - 7).abs()) <= 3).count()
        };
        // The middle has 49 of the 225 cells.
        assert!((60..120).contains(&central_starts(0.0)));
        assert!((210..280).contains(&central_starts(0.5)));
        assert_eq!(central_starts(1.0), 400);
    }
}
