//! Many games in flight on one thread. Each waits with one leaf, and all leaves go to the evaluator
//! together. No game's search knows of the others, so batching changes no game.

use inarow_base::{Cancel, Error, Result};
use inarow_data::GameRecord;
use inarow_data::parallel::Queue;
use inarow_engines::{DEFAULT_CACHE_MB, FixedSearch};
use inarow_game::{Cell, Position};
use inarow_search::{BatchEvaluator, Cache, Mcts, Step};

use crate::selfplay::game::{Game, Recipe};

struct Flight<'a> {
    recipe: &'a Recipe,
    simulations: u32,
    /// Its place in the queue, and its number in the dataset.
    item: usize,
    number: u64,
    /// The random starts to be judged, each with one legal move, and their values so far.
    starts: Vec<(Position, Vec<Cell>)>,
    values: Vec<f32>,
    game: Game,
    mcts: Mcts,
    /// Of the leaf that waits, in the cache.
    leaf_key: u64,
}

impl<'a> Flight<'a> {
    /// The starts that are tried do not depend on their values, so a dry run lists them.
    fn new(
        recipe: &'a Recipe,
        search: &FixedSearch,
        item: usize,
        number: u64,
    ) -> Result<Flight<'a>> {
        let mut starts = Vec::new();
        let game = Game::begin(recipe, number, |start| {
            starts.push((start.clone(), start.legal_moves().take(1).collect()));
            Some(0.0)
        })?;
        let mut mcts = Mcts::new(search.settings.clone());
        mcts.begin(&game.position, search.simulations);
        Ok(Flight {
            recipe,
            simulations: search.simulations,
            item,
            number,
            starts,
            values: Vec::new(),
            game,
            mcts,
            leaf_key: 0,
        })
    }

    fn is_starting(&self) -> bool {
        self.values.len() < self.starts.len()
    }

    /// Plays on until a leaf waits that is not in the cache, or the game ends and gives its record.
    fn advance(&mut self, cache: &mut Cache) -> Result<Option<GameRecord>> {
        loop {
            if let Some(record) = self.advance_to_leaf()? {
                return Ok(Some(record));
            }
            let (position, moves) = self.leaf();
            let move_count = moves.len();
            self.leaf_key = cache.key(position, moves);
            match cache.get(self.leaf_key, move_count) {
                Some((value, logits)) => self.answer(value, logits)?,
                None => return Ok(None),
            }
        }
    }

    fn advance_to_leaf(&mut self) -> Result<Option<GameRecord>> {
        while !self.is_starting() {
            if self.game.position.is_over() {
                return Ok(Some(self.game.record()));
            }
            match self.mcts.descend(&mut self.game.rng) {
                Step::Evaluate => break,
                Step::Resolved => {}
                Step::Finished => {
                    let result = self
                        .mcts
                        .result()
                        .ok_or_else(|| Error::failed("the search found no move"))?;
                    self.game.play(self.recipe, &result.into())?;
                    self.mcts.begin(&self.game.position, self.simulations);
                }
            }
        }
        Ok(None)
    }

    fn leaf(&self) -> (&Position, &[Cell]) {
        self.starts
            .get(self.values.len())
            .map_or_else(|| self.mcts.leaf(), |(start, moves)| (start, moves))
    }

    fn answer(&mut self, value: f32, logits: &[f32]) -> Result<()> {
        if !self.is_starting() {
            return self.mcts.backup(logits, value).map_err(Error::failed);
        }
        self.values.push(value);
        if !self.is_starting() {
            let mut values = self.values.iter().copied();
            self.game = Game::begin(self.recipe, self.number, |_| values.next())?;
            self.mcts.begin(&self.game.position, self.simulations);
        }
        Ok(())
    }
}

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
    &Batched { recipe, search, in_flight, cancel }: &Batched,
    evaluator: &mut dyn BatchEvaluator,
    queue: &Queue<GameRecord>,
    number: impl Fn(usize) -> u64,
) {
    let mut flights = Vec::<Flight>::new();
    let cache = &mut Cache::new(DEFAULT_CACHE_MB << 20);
    let must_wait = |flight: &mut Flight, step: Result<()>, cache: &mut Cache| {
        let ended = step.and_then(|()| flight.advance(cache)).transpose();
        ended.map(|result| queue.deliver(flight.item, result)).is_none()
    };
    while !queue.is_closed() {
        while flights.len() < in_flight
            && let Some(item) = queue.claim()
        {
            match Flight::new(recipe, search, item, number(item)) {
                Ok(mut flight) => {
                    flights.extend(must_wait(&mut flight, Ok(()), cache).then_some(flight))
                }
                Err(error) => queue.deliver(item, Err(error)),
            }
        }
        let Some(oldest) = flights.first().map(|flight| flight.item) else { return };
        if let Err(interrupted) = cancel.check() {
            return queue.deliver(oldest, Err(interrupted));
        }
        let leaves: Vec<_> = flights.iter().map(Flight::leaf).collect();
        let mut answers = match evaluator.evaluate_all(&leaves) {
            Ok(answers) => answers.into_iter(),
            Err(cause) => return queue.deliver(oldest, Err(Error::failed(cause))),
        };
        flights.retain_mut(|flight| {
            let answer =
                answers.next().ok_or_else(|| Error::failed("the evaluator left a position out"));
            let step = answer.and_then(|(value, logits)| {
                cache.put(flight.leaf_key, value, &logits);
                flight.answer(value, &logits)
            });
            must_wait(flight, step, cache)
        });
    }
}
