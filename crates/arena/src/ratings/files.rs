//! Other people's results, sorted into pairs and repeats as a tournament's are.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use inarow_base::{Error, Result};
use inarow_data::records::{GameResult, Pairing, read_results};
use inarow_game::Rules;

use super::results::{Played, Results};
use crate::pair::{content_of, opening_name, pair_name};

/// A pair of games, or a game that has no partner.
struct Unit {
    games: Vec<GameResult>,
    /// The name of the observation that its games are part of, unless they show their opening.
    cluster: String,
}

/// Empty if the game does not show it.
fn opening_of(game: &GameResult) -> String {
    game.set_up.clone() + &opening_name(&game.moves, game.start)
}

/// Whether it has moves beyond its opening, by which a repeat can be told.
fn shows_play(game: &GameResult) -> bool {
    opening_name(&game.moves, game.start + 1) != opening_name(&game.moves, game.start)
}

/// What a game has in common with its partner, if it can have one.
fn bond(path: &Path, game: &GameResult) -> Option<String> {
    match &game.pairing {
        Pairing::Named(name) | Pairing::Round(name) => Some(format!("{}\n{name}", path.display())),
        Pairing::Unknown => shows_play(game).then(|| opening_of(game)),
    }
}

#[derive(Default)]
struct Units {
    all: Vec<Unit>,
    /// Those that lack their second game, by its players and its bond.
    waiting: HashMap<([String; 2], String), VecDeque<usize>>,
}

impl Units {
    fn add(&mut self, path: &Path, game: GameResult) {
        let place = self.all.len();
        let Some(bond) = bond(path, &game) else {
            return self.all.push(Unit { games: vec![game], cluster: String::new() });
        };
        let [first, second] = game.names.clone();
        let is_named = matches!(game.pairing, Pairing::Named(_));
        let cluster = if is_named { pair_name(&game.names, &bond) } else { place.to_string() };
        let mut own = [first.clone(), second.clone()];
        let mut partners = [second, first];
        // Under an opening rule, a player can have one colour in both games of a pair.
        if is_named {
            own.sort();
            partners.sort();
        }
        match self.waiting.get_mut(&(own, bond.clone())).and_then(VecDeque::pop_front) {
            Some(earlier) => self.all[earlier].games.push(game),
            None => {
                self.waiting.entry((partners, bond)).or_default().push_back(place);
                self.all.push(Unit { games: vec![game], cluster });
            }
        }
    }
}

impl Unit {
    /// Whether its games are among those `seen`, to which they are added.
    fn repeats(&self, seen: &mut HashSet<String>) -> bool {
        if !self.games.iter().all(shows_play) {
            return false;
        }
        let describe = |game: &GameResult| {
            let moves = (game.set_up.clone() + &game.moves).replace(' ', "").to_lowercase();
            (game.names.join("\n"), moves, game.outcome)
        };
        let is_repeat = !seen.insert(content_of(self.games.iter().map(describe)));
        // A game without a partner may repeat one that had one.
        seen.extend(self.games.iter().map(|game| content_of([describe(game)])));
        is_repeat
    }
}

impl Results {
    /// [`Results::read_all`] for one file or folder.
    pub fn read(path: &Path) -> Result<Results> {
        Results::read_all(&[path.to_owned()], None)
    }

    /// Reads tables of results and records of games, from files and folders, as docs/tournaments.md
    /// tells. `game` is for records that do not name their rule.
    pub fn read_all(paths: &[PathBuf], game: Option<Rules>) -> Result<Results> {
        let mut units = Units::default();
        // Only to refuse too many players at once, and by their line.
        let mut roll = Results::default();
        read_results(paths, game, |path, game| {
            let names = game.names.each_ref().map(String::as_str);
            roll.enrol(names).map_err(|cause| Error::at_line(path, game.line, cause))?;
            units.add(path, game);
            Ok(())
        })?;
        if units.all.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            return Err(Error::in_file(Path::new(&names.join(", ")), "holds no games to rate"));
        }
        Results::of_units(&units.all)
    }

    fn of_units(units: &[Unit]) -> Result<Results> {
        let mut results = Results::default();
        let mut seen = HashSet::new();
        for unit in units {
            let is_repeat = unit.repeats(&mut seen);
            for game in &unit.games {
                let opening = Some(opening_of(game)).filter(|name| !name.is_empty());
                let played = Played {
                    outcome: game.outcome,
                    opening: results
                        .opening_number(opening.unwrap_or_else(|| unit.cluster.clone())),
                    is_forfeit: game.is_forfeit,
                    is_repeat: is_repeat || game.is_repeat,
                };
                results.lacks_colours |= !game.has_colours;
                results
                    .add(game.names.each_ref().map(String::as_str), played)
                    .map_err(Error::Failed)?;
            }
        }
        Ok(results)
    }
}
