//! Results counted by pairing, so that a fit costs the same however many games there are.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player};
use inarow_store::read;
use inarow_text::excerpt;

use crate::Pair;

const MOST_PLAYERS: usize = 1000;

/// Counts by the half points of the pairing's lower-numbered player.
#[derive(Debug, Clone, Default)]
pub(super) struct Counts {
    /// Lone games in which that player moved first, then second.
    singles: [[u64; 3]; 2],
    /// By its game as the first player, then its game as the second.
    pairs: [[u64; 3]; 3],
}

/// One game: whether the lower-numbered player moved first, and its points.
pub(super) type Sample = (bool, f64);

impl Counts {
    /// Each set of games that are not independent of each other, and how often it occurred.
    pub fn clusters(&self) -> impl Iterator<Item = (f64, Vec<Sample>)> + '_ {
        let points = |half: usize| half as f64 / 2.0;
        let counted = |counts: &'_ [u64]| {
            counts.iter().copied().enumerate().filter(|&(_, n)| n > 0).collect::<Vec<_>>()
        };
        let singles = counted(self.singles.as_flattened())
            .into_iter()
            .map(move |(at, n)| (n as f64, vec![(at < 3, points(at % 3))]));
        let pairs = counted(self.pairs.as_flattened())
            .into_iter()
            .map(move |(at, n)| (n as f64, vec![(true, points(at / 3)), (false, points(at % 3))]));
        singles.chain(pairs)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Record {
    pub name: String,
    /// Losses, draws and wins, repeats included.
    pub games: [u64; 3],
    pub repeats: u64,
}

/// Who played whom, with what result.
#[derive(Debug, Clone, Default)]
pub struct Results {
    numbers: HashMap<String, usize>,
    pub(super) players: Vec<Record>,
    pub(super) pairings: BTreeMap<(usize, usize), Counts>,
}

fn half_points(outcome: Outcome, player: Player) -> usize {
    (2.0 * outcome.points_for(player)) as usize
}

impl Results {
    /// Numbers the players of a game, and adds it to their totals.
    fn enter(
        &mut self,
        names: [&str; 2],
        outcome: Outcome,
        repeat: bool,
    ) -> Result<[usize; 2], String> {
        if names.contains(&"") {
            return Err("a player has no name".to_owned());
        } else if names[0] == names[1] {
            return Err(format!("{:?} plays itself", excerpt(names[0], 60)));
        }
        let mut numbers = [0; 2];
        for (player, name) in Player::BOTH.into_iter().zip(names) {
            let number = match self.numbers.get(name) {
                Some(&number) => number,
                None if self.players.len() == MOST_PLAYERS => {
                    return Err(format!("more players than the limit of {MOST_PLAYERS}"));
                }
                None => {
                    self.players.push(Record { name: name.to_owned(), ..Record::default() });
                    *self.numbers.entry(name.to_owned()).or_insert(self.players.len() - 1)
                }
            };
            self.players[number].games[half_points(outcome, player)] += 1;
            self.players[number].repeats += u64::from(repeat);
            numbers[player.index()] = number;
        }
        Ok(numbers)
    }

    /// `again` is the result of the same opening with the colours swapped.
    fn count(&mut self, [first, second]: [usize; 2], outcome: Outcome, again: Option<Outcome>) {
        let counts = self.pairings.entry((first.min(second), first.max(second))).or_default();
        let side = Player::BOTH[usize::from(first > second)];
        let own = half_points(outcome, side);
        match (again.map(|outcome| half_points(outcome, !side)), side) {
            (None, _) => counts.singles[side.index()][own] += 1,
            (Some(other), Player::First) => counts.pairs[own][other] += 1,
            (Some(other), Player::Second) => counts.pairs[other][own] += 1,
        }
    }

    /// Adds a game that is independent of all others.
    pub fn add_game(&mut self, first: &str, second: &str, outcome: Outcome) -> Result<()> {
        let numbers = self.enter([first, second], outcome, false).map_err(Error::Failed)?;
        self.count(numbers, outcome, None);
        Ok(())
    }

    /// Adds two games from one opening; in the second, `second` moved first.
    pub fn add_pair(&mut self, first: &str, second: &str, outcomes: [Outcome; 2]) -> Result<()> {
        self.enter_pair([first, second], outcomes, false)
    }

    fn enter_pair(
        &mut self,
        [first, second]: [&str; 2],
        outcomes: [Outcome; 2],
        repeat: bool,
    ) -> Result<()> {
        let numbers = self.enter([first, second], outcomes[0], repeat).map_err(Error::Failed)?;
        self.enter([second, first], outcomes[1], repeat).map_err(Error::Failed)?;
        if !repeat {
            self.count(numbers, outcomes[0], Some(outcomes[1]));
        }
        Ok(())
    }

    /// Repeats count in the players' totals, and not in the fit.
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
        self.enter_pair(names, pair.games.each_ref().map(|game| game.outcome), pair.repeat)
    }

    /// Reads `first,second,result`. Two games of two players with swapped colours and the same
    /// `pair` cell are a pair, and a `repeat` cell of 1 keeps a game out of the fit.
    pub fn read(path: &Path) -> Result<Results> {
        let mut table = read::table(path, &["first", "second", "result"])?;
        let [first, second, result, pair, repeat] =
            table.columns(["first", "second", "result", "pair", "repeat"]);
        let mut results = Results::default();
        let mut waiting = BTreeMap::<([usize; 2], Box<str>), Outcome>::new();
        while let Some(row) = table.next_row()? {
            let outcome = Outcome::parse(&row.get(result)).ok_or_else(|| {
                row.error(format!(
                    "unknown result {:?}; write 1-0, 0-1 or 1/2-1/2",
                    excerpt(&row.get(result), 40)
                ))
            })?;
            let is_repeat =
                ["1", "true"].iter().any(|word| row.get(repeat).eq_ignore_ascii_case(word));
            let names = [row.get(first), row.get(second)];
            let players = results
                .enter([&names[0], &names[1]], outcome, is_repeat)
                .map_err(|cause| row.error(cause))?;
            let partner = ([players[1], players[0]], Box::<str>::from(row.get(pair)));
            if is_repeat {
                continue;
            } else if partner.1.is_empty() {
                results.count(players, outcome, None);
            } else if let Some(earlier) = waiting.remove(&partner) {
                results.count(players, outcome, Some(earlier));
            } else if let Some(lone) = waiting.insert((players, partner.1), outcome) {
                results.count(players, lone, None);
            }
        }
        waiting
            .into_iter()
            .for_each(|((players, _), outcome)| results.count(players, outcome, None));
        match results.players.is_empty() {
            true => Err(Error::in_file(path, "holds no games")),
            false => Ok(results),
        }
    }

    /// In the order of their first games.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.players.iter().map(|player| player.name.as_str())
    }

    /// Pairs of names that differ only in letter case, and may be meant for one player.
    #[doc(hidden)]
    pub fn look_alikes(&self) -> Vec<[&str; 2]> {
        let mut seen = HashMap::new();
        self.names()
            .filter_map(|name| Some([seen.insert(name.to_lowercase(), name)?, name]))
            .collect()
    }
}
