//! Ratings as tables and sentences.

use inarow_base::text::counted;
use inarow_base::text::table::{Table, text_cell};

use super::rating::signed;
use super::{Bound, Rating, Ratings};

/// From this share of one player's games on, forfeits come before all else.
const FORFEITS_THAT_MATTER: f64 = 0.02;
const DRAWS_THAT_FLATTEN: f64 = 0.3;

/// The Elo and the ends of its interval.
fn elo_cells(rating: Option<&Rating>) -> [String; 3] {
    let Some(Rating { estimate, .. }) = rating else { return Default::default() };
    [estimate.elo, estimate.low, estimate.high]
        .map(|figure| format!("{:.2}", (figure * 100.0).round() / 100.0 + 0.0))
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

impl Ratings {
    /// The content of `ratings.csv`.
    #[doc(hidden)]
    pub fn data_table(&self) -> Table {
        let header = "name,elo,low,high,games,bound,group,los,wins,draws,losses,repeats,forfeits,\
                      elo_without_forfeits,low_without_forfeits,high_without_forfeits,games_without_forfeits";
        let played_out = self.without_forfeits.as_deref().unwrap_or(self);
        let mut table = Table::new(header.split(','));
        for player in &self.players {
            let mut row = vec![text_cell(&player.name)];
            row.extend(elo_cells(Some(player)));
            row.push(player.games.to_string());
            row.push(player.bound.map_or("", Bound::name).to_owned());
            row.push(player.group.to_string());
            row.push(player.superiority.map(|los| format!("{los:.5}")).unwrap_or_default());
            let counts =
                [player.wins, player.draws, player.losses, player.repeats, player.forfeits];
            row.extend(counts.map(|count| count.to_string()));

            let without = played_out.get(&player.name);
            let is_on_this_scale = |without: &&Rating| {
                played_out.anchors[without.group - 1] == self.anchors[player.group - 1]
            };
            row.extend(elo_cells(without.filter(is_on_this_scale)));
            row.push(without.map_or(0, |without| without.games).to_string());
            table.push(row);
        }
        table
    }

    /// Over all players, so each game counts twice.
    fn total(&self, count: fn(&Rating) -> u64) -> u64 {
        self.players.iter().map(count).sum()
    }

    #[doc(hidden)]
    pub fn interval_of(&self, player: &Rating) -> String {
        if self.is_anchor(&player.name) { "anchor".to_owned() } else { player.interval() }
    }

    /// The standings for a reader.
    #[doc(hidden)]
    pub fn standings(&self) -> Table {
        let group = (self.anchors.len() > 1).then_some("group");
        let header = [
            "name",
            "Elo",
            "95% interval",
            "games",
            "won",
            "drawn",
            "lost",
            "forfeits",
            "score",
            "LOS",
        ];
        let mut table = Table::new(header.into_iter().chain(group));
        for player in &self.players {
            let mut row = vec![player.name.clone(), player.shown(), self.interval_of(player)];
            let counts = [player.games, player.wins, player.draws, player.losses, player.forfeits];
            row.extend(counts.map(|count| count.to_string()));
            row.push(percent(player.score()));
            row.push(player.superiority.map(percent).unwrap_or_default());
            row.extend(group.map(|_| player.group.to_string()));
            table.push(row);
        }
        table
    }

    /// The fit without forfeits, if they are so many that the other one misleads.
    #[doc(hidden)]
    pub fn fairer(&self) -> Option<&Ratings> {
        let forfeits_often =
            |player: &Rating| player.forfeits as f64 >= FORFEITS_THAT_MATTER * player.games as f64;
        self.without_forfeits.as_deref().filter(|_| self.players.iter().any(forfeits_often))
    }

    /// Each player's forfeits and its rating without them, where they matter. It goes first.
    #[doc(hidden)]
    pub fn forfeit_standings(&self) -> Option<Table> {
        let fairer = self.fairer()?;
        let group = (fairer.anchors.len() > 1).then_some("group");
        let header = ["name", "forfeits", "Elo without forfeits", "95% interval", "games"];
        let mut table = Table::new(header.into_iter().chain(group));
        let unrated = self.players.iter().filter(|player| fairer.get(&player.name).is_none());
        for Rating { name, .. } in fairer.players.iter().chain(unrated) {
            let all = self.get(name)?;
            let mut row = vec![name.clone(), format!("{} of {}", all.forfeits, all.games)];
            let without = fairer.get(name);
            row.push(without.map_or("–".to_owned(), Rating::shown));
            row.push(without.map_or("–".to_owned(), |player| fairer.interval_of(player)));
            row.push(without.map_or(0, |player| player.games).to_string());
            row.extend(group.map(|_| without.map(|one| one.group.to_string()).unwrap_or_default()));
            table.push(row);
        }
        Some(table)
    }

    fn forfeit_warning(&self) -> Option<String> {
        let forfeiters = self.players.iter().filter(|player| player.forfeits > 0);
        let each: Vec<_> = forfeiters
            .map(|one| {
                format!("{} forfeited {} of {}", one.name, one.forfeits, counted(one.games, "game"))
            })
            .collect();
        let advice = match self.fairer() {
            Some(_) => "A forfeit says nothing of strength, so quote the Elo without forfeits.",
            None => "They count as losses, and ratings.csv has the Elo without them too.",
        };
        (!each.is_empty()).then(|| format!("{}. {advice}", each.join("; ")))
    }

    /// What a reader must know before quoting the figures.
    #[doc(hidden)]
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.forfeit_warning());
        if self.anchors.len() > 1 {
            let members = |group| {
                let members = self.players.iter().filter(|player| player.group == group);
                let names: Vec<_> = members.map(|player| player.name.as_str()).collect();
                format!("group {group}: {}", names.join(", "))
            };
            let groups: Vec<_> = (1..=self.anchors.len()).map(members).collect();
            warnings.push(format!("These groups never met, so each has its own zero and they are not ranked against each other: {}.", groups.join("; ")));
        }
        let repeats = self.total(|player| player.repeats) / 2;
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
        if let Some(edge) = self.advantage {
            let games = counted(self.total(|player| player.games - player.repeats) / 2, "game");
            let (elo, interval) = (signed(edge.elo), edge.interval());
            notes.push(format!("Moving first is worth {elo} Elo ({interval}, {games})."));
        }
        if self.players.iter().any(|player| player.bound.is_some()) {
            notes.push("A figure marked ≥, ≤ or ~ rests on a clean sweep and is a bound: it counts half a point for the swept side.".to_owned());
        }
        notes.extend(self.draw_note());
        notes
    }

    /// Says so when draws are many.
    #[doc(hidden)]
    pub fn draw_note(&self) -> Option<String> {
        let share = self.total(|one| one.draws) as f64 / self.total(|one| one.games) as f64;
        (share >= DRAWS_THAT_FLATTEN).then(|| {
            format!(
                "{:.0}% of the games are draws, which flatten the Elo scale: a much better player, even a perfect one, leads by little.",
                100.0 * share
            )
        })
    }

    /// The standings, as Markdown.
    #[doc(hidden)]
    pub fn markdown(&self) -> String {
        self.tables(Table::markdown)
    }

    fn tables(&self, written: fn(&Table) -> String) -> String {
        let all_games = written(&self.standings());
        match self.forfeit_standings() {
            Some(first) => {
                format!("{}\nWith forfeits counted as losses:\n\n{all_games}", written(&first))
            }
            None => all_games,
        }
    }
}

/// The standings, for a terminal.
impl std::fmt::Display for Ratings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.tables(Table::terminal))
    }
}
