//! Results counted by pairing, so that a fit costs the same however many games there are.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use inarow_base::text::excerpt;
use inarow_base::{Error, Result};
use inarow_data::records::read_results;
use inarow_game::{Outcome, Player};

use super::fit::{Edge, Sample};
use crate::Pair;

const MOST_PLAYERS: usize = 1000;

/// Counts by the half points of the pairing's lower-numbered player.
#[derive(Debug, Clone, Default)]
struct Counts {
    /// Lone games in which that player moved first, then second.
    singles: [[u64; 3]; 2],
    /// By its game as the first player, then its game as the second.
    pairs: [[u64; 3]; 3],
}

impl Counts {
    /// Each set of games that are not independent of each other, and how often it occurred.
    fn clusters(&self) -> impl Iterator<Item = (f64, Vec<Sample>)> + '_ {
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
    pub forfeits: u64,
}

/// Who played whom, with what result.
#[derive(Debug, Clone, Default)]
pub struct Results {
    numbers: HashMap<String, usize>,
    pub(super) players: Vec<Record>,
    pairings: BTreeMap<(usize, usize), Counts>,
    /// The games that ended on the board, once any other has not.
    pub(super) without_forfeits: Option<Box<Results>>,
}

#[derive(Clone, Copy)]
struct Played {
    outcome: Outcome,
    is_forfeit: bool,
}

impl Played {
    fn on_the_board(outcome: Outcome) -> Played {
        Played { outcome, is_forfeit: false }
    }
}

fn half_points(outcome: Outcome, player: Player) -> usize {
    (2.0 * outcome.points_for(player)) as usize
}

fn check_names(names: [&str; 2]) -> Result<(), String> {
    match names {
        _ if names.contains(&"") => Err("a player has no name".to_owned()),
        [one, other] if one == other => Err(format!("{:?} plays itself", excerpt(one, 60))),
        _ => Ok(()),
    }
}

impl Results {
    pub(super) fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// The players' numbers. New ones get the next.
    fn enrol(&mut self, names: [&str; 2]) -> Result<[usize; 2], String> {
        check_names(names)?;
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

    fn add_to_totals(&mut self, numbers: [usize; 2], game: Played, is_repeat: bool) {
        for side in Player::BOTH {
            let record = &mut self.players[numbers[side.index()]];
            let half_points = half_points(game.outcome, side);
            record.games[half_points] += 1;
            record.repeats += u64::from(is_repeat);
            record.forfeits += u64::from(game.is_forfeit && half_points == 0);
        }
    }

    /// `again` is the result of the same opening with the colours swapped.
    fn add_to_pairing(
        &mut self,
        [first, second]: [usize; 2],
        outcome: Outcome,
        again: Option<Outcome>,
    ) {
        let counts = self.pairings.entry((first.min(second), first.max(second))).or_default();
        let side = Player::BOTH[usize::from(first > second)];
        let own = half_points(outcome, side);
        match (again.map(|outcome| half_points(outcome, !side)), side) {
            (None, _) => counts.singles[side.index()][own] += 1,
            (Some(other), Player::First) => counts.pairs[own][other] += 1,
            (Some(other), Player::Second) => counts.pairs[other][own] += 1,
        }
    }

    /// Adds a game, and perhaps the same opening `again` with the colours swapped.
    fn add(
        &mut self,
        names: [&str; 2],
        game: Played,
        again: Option<Played>,
        is_repeat: bool,
    ) -> Result<(), String> {
        let [first, second] = self.enrol(names)?;
        let has_forfeit = game.is_forfeit || again.is_some_and(|again| again.is_forfeit);
        if has_forfeit && self.without_forfeits.is_none() {
            self.without_forfeits = Some(Box::new(self.of_those_who_have_played()));
        }
        if let Some(played_out) = &mut self.without_forfeits {
            match (game.is_forfeit, again.filter(|again| !again.is_forfeit)) {
                (false, again) => played_out.add(names, game, again, is_repeat)?,
                (true, Some(again)) => {
                    played_out.add([names[1], names[0]], again, None, is_repeat)?
                }
                (true, None) => {}
            }
        }
        self.add_to_totals([first, second], game, is_repeat);
        if let Some(again) = again {
            self.add_to_totals([second, first], again, is_repeat);
        }
        if !is_repeat {
            self.add_to_pairing([first, second], game.outcome, again.map(|again| again.outcome));
        }
        Ok(())
    }

    /// A copy without the players who are enrolled, but have no game yet.
    fn of_those_who_have_played(&self) -> Results {
        let mut players = self.players.clone();
        players.retain(|player| player.games != [0; 3]);
        let numbers: HashMap<_, _> = players
            .iter()
            .enumerate()
            .map(|(number, player)| (player.name.clone(), number))
            .collect();
        let renumbered = |player: usize| numbers[&self.players[player].name];
        let pairings = self.pairings.iter();
        let pairings =
            pairings.map(|(&(a, b), counts)| ((renumbered(a), renumbered(b)), counts.clone()));
        Results { pairings: pairings.collect(), numbers, players, without_forfeits: None }
    }

    /// Adds a game that is independent of all others.
    pub fn add_game(&mut self, first: &str, second: &str, outcome: Outcome) -> Result<()> {
        self.add([first, second], Played::on_the_board(outcome), None, false).map_err(Error::Failed)
    }

    /// Adds two games from one opening; in the second, `second` moved first.
    pub fn add_pair(&mut self, first: &str, second: &str, outcomes: [Outcome; 2]) -> Result<()> {
        let [game, again] = outcomes.map(Played::on_the_board);
        self.add([first, second], game, Some(again), false).map_err(Error::Failed)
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
        let [game, again] = (pair.games.each_ref())
            .map(|game| Played { outcome: game.outcome, is_forfeit: game.forfeiter().is_some() });
        // Under an opening rule, a player can have one colour twice.
        let added = match pair.games[0].names == pair.games[1].names {
            true => [game, again]
                .into_iter()
                .try_for_each(|lone| self.add(names, lone, None, pair.repeat)),
            false => self.add(names, game, Some(again), pair.repeat),
        };
        added.map_err(Error::Failed)
    }

    /// Reads a CSV of `first,second,result`, a PGN file, or records of games. Two games of two
    /// players with swapped colours and the same `pair` cell are a pair, and a `repeat` cell of 1
    /// keeps a game out of the fit. A folder stands for its `games.csv`.
    pub fn read(path: &Path) -> Result<Results> {
        let path = if path.is_dir() { &path.join("games.csv") } else { path };
        let mut results = Results::default();
        let mut waiting = BTreeMap::<([String; 2], String), Played>::new();
        read_results(path, |read| {
            let fault = |cause| Error::at_line(path, read.line, cause);
            let game = Played { outcome: read.outcome, is_forfeit: read.is_forfeit };
            let [first, second] = &read.names;
            results.enrol([first, second]).map_err(fault)?;
            let partner = ([second.clone(), first.clone()], read.pair.clone());
            let (game, again) = if read.pair.is_empty() || read.is_repeat {
                (game, None)
            } else if let Some(earlier) = waiting.remove(&partner) {
                (game, Some(earlier))
            } else if let Some(lone) = waiting.insert((read.names.clone(), partner.1), game) {
                (lone, None)
            } else {
                return Ok(());
            };
            results.add([first, second], game, again, read.is_repeat).map_err(fault)
        })?;
        for (([first, second], _), lone) in waiting {
            results.add([&first, &second], lone, None, false).map_err(Error::Failed)?;
        }
        match results.players.is_empty() {
            true => Err(Error::in_file(path, "holds no games")),
            false => Ok(results),
        }
    }

    /// One for each two players who have met, the lower-numbered first.
    pub(super) fn edges(&self) -> Vec<Edge> {
        let edge = |(&(a, b), counts): (_, &Counts)| Edge {
            units: [a, b],
            offsets: [0.0; 2],
            clusters: counts.clusters().collect(),
        };
        self.pairings.iter().map(edge).collect()
    }

    /// In the order of their first games.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.players.iter().map(|player| player.name.as_str())
    }

    /// A sentence for each two names that differ only in letter case, and may mean one player.
    #[doc(hidden)]
    pub fn warnings(&self) -> Vec<String> {
        let mut seen = HashMap::new();
        let warning = |name: &str| {
            let other = seen.insert(name.to_lowercase(), name.to_owned())?;
            Some(format!(
                "{other:?} and {name:?} differ only in letter case, and are rated as two players"
            ))
        };
        self.names().filter_map(warning).collect()
    }
}
