use inarow_game::{Outcome, Player};
use serde::{Deserialize, Serialize};

use crate::game::Game;

/// One opening, played with both colours. Under an opening rule, one game begun by each engine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pair {
    /// Its place among the pairs of these two engines, from 0.
    pub number: usize,
    pub games: [Game; 2],
    /// Whether the same engines played the same two games in an earlier pair.
    #[serde(skip)]
    pub repeat: bool,
}

impl Pair {
    /// From 0 to 4, for the engine of this name.
    pub fn half_points(&self, name: &str) -> usize {
        (2.0 * self.points(name).iter().sum::<f64>()) as usize
    }

    /// The name of each game's cluster. Under an opening rule the two may differ.
    pub(crate) fn openings(&self) -> [String; 2] {
        self.games.each_ref().map(|game| match game.start {
            0 => pair_name(&game.names, &self.number.to_string()),
            stones => opening_name(&game.moves, stones),
        })
    }

    /// Each game's points, for the engine of this name.
    pub(crate) fn points(&self, name: &str) -> [f64; 2] {
        let side = |game: &Game| if game.names[0] == name { Player::First } else { Player::Second };
        self.games.each_ref().map(|game| game.outcome.points_for(side(game)))
    }

    pub(crate) fn is_between(&self, one: &str, other: &str) -> bool {
        let [first, second] = &self.games[0].names;
        (first == one && second == other) || (first == other && second == one)
    }
}

/// Names the position after the first `stones` of `moves`, in whatever order they were played. The
/// empty board is no opening, and has the empty name.
pub(crate) fn opening_name(moves: &str, stones: usize) -> String {
    let has_rows = moves.trim_start().starts_with(char::is_alphabetic);
    let mut played = Vec::<String>::new();
    for symbol in moves.chars().filter(char::is_ascii_alphanumeric) {
        if let Some(cell) = played.last_mut().filter(|_| has_rows && symbol.is_ascii_digit()) {
            cell.push(symbol);
        } else if played.len() < stones {
            played.push(symbol.to_ascii_lowercase().into());
        } else {
            break;
        }
    }
    // The sort is stable, so the stones of a column keep their order from the bottom up.
    let mut placed: Vec<_> = played.into_iter().zip(['X', 'O'].into_iter().cycle()).collect();
    placed.sort_by(|a, b| a.0.cmp(&b.0));
    placed.into_iter().map(|(cell, colour)| format!("{cell}{colour}")).collect()
}

/// Stands in for an opening's name, where only a pair's two games are known to belong together.
pub(crate) fn pair_name([one, other]: &[String; 2], pair: &str) -> String {
    format!("{}\n{}\n{pair}", one.min(other), one.max(other))
}

/// Equal for games that repeat each other, in any order. Each comes as its players, moves and result.
pub(crate) fn content_of(games: impl IntoIterator<Item = (String, String, Outcome)>) -> String {
    let describe = |(players, moves, outcome)| format!("{players}\n{moves} {outcome}\n");
    let mut games: Vec<_> = games.into_iter().map(describe).collect();
    games.sort();
    inarow_base::fingerprint(games.concat().as_bytes())
}
