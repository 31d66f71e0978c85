//! Results, counted by pairing and by opening.

use std::collections::{BTreeMap, HashMap};

use inarow_base::text::excerpt;
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player};

use super::likelihood::Edge;
use crate::pair::{Pair, opening_name};

const MOST_PLAYERS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub(super) struct Record {
    pub name: String,
    /// Losses, draws and wins, repeats included.
    pub games: [u64; 3],
    pub repeats: u64,
    pub forfeits: u64,
}

/// Who played whom, with what result.
#[derive(Debug, Clone, Default)]
pub struct Results {
    numbers: HashMap<String, usize>,
    pub(super) players: Vec<Record>,
    /// By the two players, the lower-numbered first.
    pairings: BTreeMap<[usize; 2], Edge>,
    /// The numbers of the openings that have a name, and the count of all.
    named_openings: HashMap<String, usize>,
    openings: usize,
    /// The games that ended on the board, once any other has not.
    pub(super) without_forfeits: Option<Box<Results>>,
    /// Whether some games do not say who moved first.
    pub(super) lacks_colours: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Played {
    pub outcome: Outcome,
    pub opening: usize,
    pub is_forfeit: bool,
    pub is_repeat: bool,
}

impl Played {
    fn on_the_board(outcome: Outcome, opening: usize) -> Played {
        Played { outcome, opening, is_forfeit: false, is_repeat: false }
    }
}

impl Results {
    pub(super) fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// The players' numbers. New ones get the next.
    pub(super) fn enrol(&mut self, names: [&str; 2]) -> Result<[usize; 2], String> {
        if names.contains(&"") {
            return Err("a player has no name".to_owned());
        } else if names[0] == names[1] {
            return Err(format!("{:?} plays itself", excerpt(names[0], 60)));
        }
        for name in names {
            if self.numbers.contains_key(name) {
                continue;
            } else if self.players.len() == MOST_PLAYERS {
                return Err(format!("more players than the limit of {MOST_PLAYERS}"));
            }
            self.numbers.insert(name.to_owned(), self.players.len());
            self.players.push(Record { name: name.to_owned(), ..Record::default() });
        }
        Ok(names.map(|name| self.numbers[name]))
    }

    /// An opening without a name is taken to differ from all others.
    pub(super) fn opening_number(&mut self, name: String) -> usize {
        let next = self.openings;
        let number =
            if name.is_empty() { next } else { *self.named_openings.entry(name).or_insert(next) };
        self.openings = next.max(number + 1);
        number
    }

    pub(super) fn add(&mut self, names: [&str; 2], game: Played) -> Result<(), String> {
        if game.is_forfeit && self.without_forfeits.is_none() {
            self.without_forfeits = Some(Box::new(self.clone()));
        }
        let [first, second] = self.enrol(names)?;
        if let Some(played_out) = self.without_forfeits.as_mut().filter(|_| !game.is_forfeit) {
            played_out.add(names, game)?;
        }
        for (player, side) in [(first, Player::First), (second, Player::Second)] {
            let record = &mut self.players[player];
            let half_points = (2.0 * game.outcome.points_for(side)) as usize;
            record.games[half_points] += 1;
            record.repeats += u64::from(game.is_repeat);
            record.forfeits += u64::from(game.is_forfeit && half_points == 0);
        }
        if !game.is_repeat {
            let units = [first.min(second), first.max(second)];
            let side = if first < second { Player::First } else { Player::Second };
            let edge = self.pairings.entry(units).or_insert(Edge { units, ..Edge::default() });
            edge.add_game(game.opening, side.index(), game.outcome.points_for(side));
        }
        Ok(())
    }

    /// Adds a game that is independent of all others.
    pub fn add_game(&mut self, first: &str, second: &str, outcome: Outcome) -> Result<()> {
        self.add_game_from("", 0, [first, second], outcome)
    }

    /// Adds a game whose opening was the first `start` of its `moves`.
    pub fn add_game_from(
        &mut self,
        moves: &str,
        start: usize,
        names: [&str; 2],
        outcome: Outcome,
    ) -> Result<()> {
        let opening = self.opening_number(opening_name(moves, start));
        self.add(names, Played::on_the_board(outcome, opening)).map_err(Error::Failed)
    }

    /// Adds two games from an opening of their own; in the second, `second` moved first.
    pub fn add_pair(&mut self, first: &str, second: &str, outcomes: [Outcome; 2]) -> Result<()> {
        let opening = self.opening_number(String::new());
        let [game, again] = outcomes.map(|outcome| Played::on_the_board(outcome, opening));
        self.add([first, second], game).map_err(Error::Failed)?;
        self.add([second, first], again).map_err(Error::Failed)
    }

    /// Games from one opening are one cluster. Repeats count in the players' totals, and not in the fit.
    pub fn of_pairs<'a>(pairs: impl IntoIterator<Item = &'a Pair>) -> Result<Results> {
        let mut results = Results::default();
        for pair in pairs {
            results.add_pair_as(pair.games[0].names.each_ref().map(String::as_str), pair)?;
        }
        Ok(results)
    }

    /// Adds `pair` with these names for the players of its first game.
    #[doc(hidden)]
    pub fn add_pair_as(&mut self, names: [&str; 2], pair: &Pair) -> Result<()> {
        for (game, opening) in pair.games.iter().zip(pair.openings()) {
            let played = Played {
                outcome: game.outcome,
                opening: self.opening_number(opening),
                is_forfeit: game.forfeiter().is_some(),
                is_repeat: pair.repeat,
            };
            // Under an opening rule, a player can have one colour twice.
            let is_swapped = game.names != pair.games[0].names;
            let names = if is_swapped { [names[1], names[0]] } else { names };
            self.add(names, played).map_err(Error::Failed)?;
        }
        Ok(())
    }

    /// One for each two players who have met, the lower-numbered first.
    pub(super) fn edges(&self) -> Vec<Edge> {
        self.pairings.values().cloned().collect()
    }

    /// In the order of their first games.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.players.iter().map(|player| player.name.as_str())
    }

    /// Says if colours are missing, and which names differ only in letter case, and may mean one player.
    #[doc(hidden)]
    pub fn warnings(&self) -> Vec<String> {
        let mut seen = HashMap::new();
        let warning = |name: &str| {
            let other = seen.insert(name.to_lowercase(), name.to_owned())?;
            Some(format!(
                "{other:?} and {name:?} differ only in letter case, and are rated as two players"
            ))
        };
        let colours =
            "Some results do not say who moved first, so no advantage is fitted for that.";
        let colours = self.lacks_colours.then(|| colours.to_owned());
        self.names().filter_map(warning).chain(colours).collect()
    }
}
