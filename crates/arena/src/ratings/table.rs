//! Ratings as tables and sentences.

use inarow_text::table::{Table, text_cell};

use super::{Bound, Rating, Ratings};
use crate::elo::Estimate;

impl Bound {
    /// The word used in files.
    pub fn name(self) -> &'static str {
        ["lower", "upper", "either"][self as usize]
    }
}

impl Estimate {
    /// Such as `+12 to +80`.
    #[doc(hidden)]
    pub fn interval(&self) -> String {
        format!("{:+.0} to {:+.0}", self.low.round() + 0.0, self.high.round() + 0.0)
    }
}

impl Rating {
    /// The share of the points.
    pub fn score(&self) -> f64 {
        (self.wins as f64 + self.draws as f64 / 2.0) / self.games.max(1) as f64
    }

    /// The rating for a reader, with a sign before a bound.
    #[doc(hidden)]
    pub fn shown(&self) -> String {
        let mark = self.bound.map_or("", |bound| ["≥ ", "≤ ", "~ "][bound as usize]);
        format!("{mark}{:+.0}", self.estimate.elo.round() + 0.0)
    }
}

impl Ratings {
    /// The content of `ratings.csv`.
    #[doc(hidden)]
    pub fn data_table(&self) -> Table {
        let mut table = Table::new(
            "name,elo,low,high,games,bound,group,los,wins,draws,losses,repeats".split(','),
        );
        for player in &self.players {
            let Estimate { elo, low, high } = player.estimate;
            let mut row = vec![text_cell(&player.name)];
            row.extend(
                [elo, low, high]
                    .map(|figure| format!("{:.2}", (figure * 100.0).round() / 100.0 + 0.0)),
            );
            row.push(player.games.to_string());
            row.push(player.bound.map_or("", Bound::name).to_owned());
            row.push(player.group.to_string());
            row.push(player.superiority.map(|los| format!("{los:.5}")).unwrap_or_default());
            row.extend(
                [player.wins, player.draws, player.losses, player.repeats].map(|n| n.to_string()),
            );
            table.push(row);
        }
        table
    }

    /// The standings for a reader.
    #[doc(hidden)]
    pub fn standings(&self) -> Table {
        let group = (self.anchors.len() > 1).then_some("group");
        let mut table = Table::new(
            ["name", "Elo", "95% interval", "games", "won", "drawn", "lost", "score", "LOS"]
                .into_iter()
                .chain(group),
        );
        for player in &self.players {
            let interval = match player.bound {
                _ if self.anchors.contains(&player.name) => "anchor".to_owned(),
                Some(Bound::Lower) => format!("above {:+.0}", player.estimate.low),
                Some(Bound::Upper) => format!("below {:+.0}", player.estimate.high),
                Some(Bound::Either) => "unbounded".to_owned(),
                None => player.estimate.interval(),
            };
            let mut row = vec![player.name.clone(), player.shown(), interval];
            row.extend(
                [player.games, player.wins, player.draws, player.losses].map(|n| n.to_string()),
            );
            row.push(format!("{:.1}%", 100.0 * player.score()));
            row.push(
                player.superiority.map(|los| format!("{:.1}%", 100.0 * los)).unwrap_or_default(),
            );
            row.extend(group.map(|_| player.group.to_string()));
            table.push(row);
        }
        table
    }

    /// What a reader must know before quoting the figures.
    #[doc(hidden)]
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.anchors.len() > 1 {
            let members = |group| {
                let names: Vec<_> = self
                    .players
                    .iter()
                    .filter(|p| p.group == group)
                    .map(|p| p.name.as_str())
                    .collect();
                format!("group {group}: {}", names.join(", "))
            };
            let groups: Vec<_> = (1..=self.anchors.len()).map(members).collect();
            warnings.push(format!("These groups never met, so each has its own zero and they are not ranked against each other: {}.", groups.join("; ")));
        }
        let repeats = self.players.iter().map(|player| player.repeats).sum::<u64>() / 2;
        if repeats > 0 {
            warnings.push(format!("{repeats} games repeat an earlier pair move for move. They are left out of ratings, intervals and SPRT; use more openings."));
        }
        warnings
    }

    /// How to read the standings.
    #[doc(hidden)]
    pub fn notes(&self) -> Vec<String> {
        let mut notes =
            vec!["LOS is the likelihood of being stronger than the next in the table.".to_owned()];
        notes.extend(self.advantage.map(|edge| {
            format!("Moving first is worth {:+.0} Elo ({}).", edge.elo, edge.interval())
        }));
        if self.players.iter().any(|player| player.bound.is_some()) {
            notes.push("A figure marked ≥, ≤ or ~ rests on a clean sweep and is a bound: it counts half a point for the swept side.".to_owned());
        }
        notes
    }
}

/// The standings, for a terminal.
impl std::fmt::Display for Ratings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.standings().terminal())
    }
}
