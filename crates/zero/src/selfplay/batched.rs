//! Many games in flight on one thread. Each plays until it needs an evaluation, and then all their
//! questions go to the evaluator together. No game knows of the others, so batching changes no game.

use inarow_base::{Cancel, Error, Result};
use inarow_data::GameRecord;
use inarow_data::parallel::Queue;
use inarow_engines::{DEFAULT_CACHE_MB, FixedSearch};
use inarow_game::{Cell, Position};
use inarow_search::{BatchEvaluator, Cache, Evaluation, Mcts, Step};

use crate::selfplay::game::{Game, Recipe};

/// What the threads of a batched job have in common.
pub(crate) struct Batched<'a> {
    pub recipe: &'a Recipe,
    pub search: &'a FixedSearch,
    /// Games on each thread.
    pub in_flight: usize,
    pub cancel: &'a Cancel,
}

/// Plays the items of `queue` until it has no more. `number` gives an item's game.
pub(crate) fn work(
    job: &Batched,
    evaluator: &mut dyn BatchEvaluator,
    queue: &Queue<GameRecord>,
    number: impl Fn(usize) -> u64,
) {
    let mut flights = Vec::<Flight>::new();
    let cache = &mut Cache::new(DEFAULT_CACHE_MB << 20);
    while !queue.is_closed() {
        // New games take the places of those that have ended.
        while flights.len() < job.in_flight
            && let Some(item) = queue.claim()
        {
            let mut flight = match Flight::new(job, item, number(item)) {
                Ok(flight) => flight,
                Err(error) => {
                    queue.deliver(item, Err(error));
                    continue;
                }
            };
            if !deliver_if_ended(queue, item, flight.advance(cache)) {
                flights.push(flight);
            }
        }
        let Some(oldest) = flights.first() else { return };
        let mut answers = match job.cancel.check().and_then(|()| ask(evaluator, &flights)) {
            Ok(answers) => answers.into_iter(),
            Err(error) => return queue.deliver(oldest.item, Err(error)),
        };
        flights.retain_mut(|flight| {
            let Evaluation { value, draw, logits } =
                answers.next().expect("there is an answer for each");
            cache.put(flight.question_key, value, draw, &logits);
            let progress = flight.answer(value, draw, &logits).and_then(|()| flight.advance(cache));
            !deliver_if_ended(queue, flight.item, progress)
        });
    }
}

/// The answer to each game's question.
fn ask(evaluator: &mut dyn BatchEvaluator, flights: &[Flight]) -> Result<Vec<Evaluation>> {
    let questions: Vec<_> = flights.iter().map(Flight::question).collect();
    let answers = evaluator.evaluate_all_with_draws(&questions).map_err(Error::failed)?;
    if answers.len() < questions.len() {
        return Err(Error::failed("the evaluator left a position out"));
    }
    Ok(answers)
}

enum Progress {
    HasQuestion,
    Ended(GameRecord),
}

fn deliver_if_ended(queue: &Queue<GameRecord>, item: usize, progress: Result<Progress>) -> bool {
    match progress {
        Ok(Progress::HasQuestion) => return false,
        Ok(Progress::Ended(record)) => queue.deliver(item, Ok(record)),
        Err(error) => queue.deliver(item, Err(error)),
    }
    true
}

/// One game. It first asks for the values of its random starts, to keep the most even, and then
/// for those of its searches' leaves.
struct Flight<'a> {
    job: &'a Batched<'a>,
    /// Its place in the queue, and its number in the dataset.
    item: usize,
    number: u64,
    /// Each with one legal move, as an evaluator wants some.
    starts: Vec<(Position, Vec<Cell>)>,
    values_of_starts: Vec<f32>,
    game: Game,
    mcts: Mcts,
    /// Where the answer to its question belongs in the cache.
    question_key: u64,
}

impl<'a> Flight<'a> {
    fn new(job: &'a Batched, item: usize, number: u64) -> Result<Flight<'a>> {
        // The starts that are tried do not depend on their values, so a dry run lists them.
        let mut starts = Vec::new();
        let game = Game::begin(job.recipe, number, |start| {
            starts.push((start.clone(), start.legal_moves().take(1).collect()));
            Some(0.0)
        })?;
        let mut mcts = Mcts::new(job.search.settings.clone());
        mcts.begin(&game.position, job.search.simulations);
        let values_of_starts = Vec::new();
        Ok(Flight { job, item, number, starts, values_of_starts, game, mcts, question_key: 0 })
    }

    fn start_to_judge(&self) -> Option<&(Position, Vec<Cell>)> {
        self.starts.get(self.values_of_starts.len())
    }

    fn question(&self) -> (&Position, &[Cell]) {
        match self.start_to_judge() {
            Some((start, moves)) => (start, moves),
            None => self.mcts.leaf(),
        }
    }

    fn answer(&mut self, value: f32, draw: Option<f32>, logits: &[f32]) -> Result<()> {
        if self.start_to_judge().is_none() {
            return self.mcts.backup_with_draw(logits, value, draw).map_err(Error::failed);
        }
        self.values_of_starts.push(value);
        if self.start_to_judge().is_none() {
            // All are judged, so the game can begin in earnest.
            let mut values = self.values_of_starts.iter().copied();
            self.game = Game::begin(self.job.recipe, self.number, |_| values.next())?;
            self.mcts.begin(&self.game.position, self.job.search.simulations);
        }
        Ok(())
    }

    /// Plays on until the game ends, or has a question that the cache cannot answer.
    fn advance(&mut self, cache: &mut Cache) -> Result<Progress> {
        loop {
            if self.start_to_judge().is_none() && !self.play_to_a_leaf()? {
                return Ok(Progress::Ended(self.game.record(self.job.recipe)?));
            }
            let (position, moves) = self.question();
            let move_count = moves.len();
            self.question_key = cache.key(position, moves);
            match cache.get(self.question_key, move_count) {
                Some((value, draw, logits)) => self.answer(value, draw, logits)?,
                None => return Ok(Progress::HasQuestion),
            }
        }
    }

    /// Searches and moves until a leaf needs an evaluation. False if the game ends first.
    fn play_to_a_leaf(&mut self) -> Result<bool> {
        while !self.game.is_over(self.job.recipe) {
            match self.mcts.descend(&mut self.game.rng) {
                Step::Evaluate => return Ok(true),
                Step::Resolved => {}
                Step::Finished => {
                    let no_move = || Error::failed("the search found no move");
                    let result = self.mcts.result().ok_or_else(no_move)?;
                    self.game.play(self.job.recipe, &result.into())?;
                    self.mcts.begin(&self.game.position, self.job.search.simulations);
                }
            }
        }
        Ok(false)
    }
}
