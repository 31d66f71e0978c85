//! The report of a tournament, as HTML, as Markdown and for a terminal.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use inarow_arena::tournament::Tournament;
use inarow_arena::{Bound, Game, Rating, Ratings, SprtState};
use inarow_base::Result;
use inarow_base::text::table::{Table, markdown_text};
use inarow_base::text::{counted, grouped};
use inarow_data::store::files;
use inarow_engines::Entrant;
use inarow_game::{OpeningRule, Player, Position};
use maud::{Markup, html};

use crate::report::{Chart, Page, Series, page, viewer};

const MOST_LISTED: usize = 200;
const MOST_GAMES_SHOWN: usize = 100_000;

pub struct TournamentReport<'a> {
    tournament: &'a Tournament,
    ratings: &'a Ratings,
    command: &'a str,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// Wins, draws and losses.
    results: [u64; 3],
    /// By either side.
    forfeits: u64,
}

impl Tally {
    fn add(&mut self, game: &Game, player: Player) {
        self.results[(1.0 - game.outcome.value_for(player)) as usize] += 1;
        self.forfeits += u64::from(game.forfeiter().is_some());
    }

    fn games(&self) -> u64 {
        self.results.iter().sum()
    }

    fn shown(&self) -> String {
        let [wins, draws, losses] = self.results;
        let forfeits = match self.forfeits {
            0 => String::new(),
            count => format!(", {count} by forfeit"),
        };
        match self.games() {
            0 => "–".to_owned(),
            games => format!(
                "{:.1}% (+{wins} ={draws} −{losses}{forfeits})",
                100.0 * (wins as f64 + draws as f64 / 2.0) / games as f64
            ),
        }
    }
}

impl<'a> TournamentReport<'a> {
    /// `command` is the command line that repeats the tournament.
    pub fn new(tournament: &'a Tournament, ratings: &'a Ratings, command: &'a str) -> Self {
        TournamentReport { tournament, ratings, command }
    }

    fn games(&self) -> impl Iterator<Item = &'a Game> + Clone + use<'a> {
        self.tournament.ledger().pairs().iter().flat_map(|pair| &pair.games)
    }

    fn seats(&self) -> impl Iterator<Item = (&'a str, Player, &'a Game)> + use<'a> {
        self.games().flat_map(|game| {
            Player::BOTH.map(|side| (game.names[side.index()].as_str(), side, game))
        })
    }

    fn cross_table(&self) -> Table {
        let mut tallies = HashMap::<_, Tally>::new();
        for (name, side, game) in self.seats() {
            let opponent = game.names[(!side).index()].as_str();
            tallies.entry((name, opponent)).or_default().add(game, side);
        }
        let names = || self.ratings.players.iter().map(|player| player.name.as_str());
        let numbers = (1..=names().count()).map(|number| format!("#{number}"));
        let mut table = Table::new(std::iter::once("against".to_owned()).chain(numbers));
        for (number, name) in (1..).zip(names()) {
            let cells = names()
                .map(|other| tallies.get(&(name, other)).copied().unwrap_or_default().shown());
            table.push(std::iter::once(format!("#{number} {name}")).chain(cells));
        }
        table
    }

    fn by_engine(&self) -> Table {
        let mut totals = HashMap::<_, ([Tally; 2], u64, usize)>::new();
        for (name, side, game) in self.seats() {
            let (tallies, microseconds, moves) = totals.entry(name).or_default();
            tallies[side.index()].add(game, side);
            *microseconds += game.microseconds[side.index()];
            *moves += game.moves_by(side);
        }
        let mut table =
            Table::new(["name", "as first player", "as second player", "ms a move", "forfeits"]);
        for Rating { name, forfeits, .. } in &self.ratings.players {
            let ([first, second], microseconds, moves) = totals.remove(&**name).unwrap_or_default();
            let time = format!("{:.3}", microseconds as f64 / 1e3 / moves.max(1) as f64);
            table.push([name.clone(), first.shown(), second.shown(), time, forfeits.to_string()]);
        }
        table
    }

    fn by_opening(&self) -> (Table, usize) {
        let mut tallies = BTreeMap::<&str, Tally>::new();
        self.games()
            .for_each(|game| tallies.entry(&game.opening).or_default().add(game, Player::First));
        let mut tallies: Vec<_> = tallies.into_iter().collect();
        tallies.sort_by_key(|(_, tally)| {
            std::cmp::Reverse(tally.results[0].abs_diff(tally.results[2]))
        });
        let mut table = Table::new(["opening", "games", "first player's score"]);
        for (opening, tally) in tallies.iter().take(MOST_LISTED) {
            table.push([
                if opening.is_empty() { "empty board" } else { opening }.to_owned(),
                tally.games().to_string(),
                tally.shown(),
            ]);
        }
        (table, tallies.len())
    }

    /// Under an opening rule, how each engine did when it began, and when the other did.
    fn by_seat(&self) -> Table {
        let mut table = Table::new(["name", "as opener", "as responder"]);
        let mut tallies = HashMap::<_, [Tally; 2]>::new();
        for (name, side, game) in self.seats().filter(|seat| seat.2.opener.is_some()) {
            tallies.entry(name).or_default()[usize::from(side != game.colour_of_opener())]
                .add(game, side);
        }
        for player in &self.ratings.players {
            if let Some([opening, responding]) = tallies.get(player.name.as_str()) {
                table.push([player.name.clone(), opening.shown(), responding.shown()]);
            }
        }
        table
    }

    /// The opener's score, and how many openings differ by more than a symmetry.
    fn opening_rule_finding(&self) -> Option<String> {
        let config = self.tournament.config();
        let rule = config.rule().ok()??;
        let mut tally = Tally::default();
        let mut openings = HashSet::new();
        for game in self.games() {
            tally.add(game, game.colour_of_opener());
            let mut position = Position::from_notation(config.game, &game.moves).ok()?;
            position.rewind(game.start);
            openings.insert(position.canonical_hash().0);
        }
        let different = counted(openings.len() as u64, "different opening");
        Some(format!(
            "Under {}, the opener scores {}, from {different}.",
            rule.title(),
            tally.shown()
        ))
    }

    fn endings(&self) -> Table {
        let mut counts = BTreeMap::<&str, u64>::new();
        self.games().for_each(|game| *counts.entry(&game.reason).or_default() += 1);
        let mut table = Table::new(["ending", "games"]);
        counts
            .into_iter()
            .for_each(|(reason, games)| table.push([reason.to_owned(), games.to_string()]));
        table
    }

    fn forfeits(&self) -> Table {
        let mut table = Table::new(["name", "game", "reason", "detail"]);
        let lost = |(number, game): (u64, &Game)| {
            let name = &game.names[game.forfeiter()?.index()];
            Some([name, &number.to_string(), &game.reason, &game.detail].map(String::clone))
        };
        (1..).zip(self.games()).filter_map(lost).take(MOST_LISTED).for_each(|row| table.push(row));
        table
    }

    /// Writes `report.html` and `report.md`.
    pub fn publish(&self, folder: &Path) -> Result<()> {
        files::publish(&folder.join("report.html"), self.html())?;
        files::publish(&folder.join("report.md"), self.markdown())
    }

    /// What a reader must know before quoting the figures.
    pub fn warnings(&self) -> Vec<String> {
        [self.ratings.warnings(), self.tournament.retirements()].concat()
    }

    /// The standings' own figure, so that one gap has one interval.
    fn head_to_head(&self, one: &str, other: &str) -> Option<String> {
        let pairs = self.tournament.ledger().head_to_head(one, other);
        let counts = format!("Pairs worth 0, ½, 1, 1½ and 2 points: {:?}.", pairs.0);
        let lead = match self.ratings.fairer() {
            Some(fairer) => {
                fairer.lead(one, other).map(|lead| format!("without forfeits, Elo {lead}"))
            }
            None => self.ratings.lead(one, other).map(|lead| format!("Elo {lead}")),
        };
        let lead = lead.unwrap_or_else(|| counted(2 * pairs.pairs(), "game"));
        (pairs.pairs() > 0).then(|| format!("{one} against {other}: {lead}. {counts}"))
    }

    fn findings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let [one, other] = self.tournament.names()[..] {
            lines.extend(self.head_to_head(one, other));
        }
        lines.extend(self.opening_rule_finding());
        if let Some(state @ SprtState { llr, lower, upper, .. }) = self.tournament.sprt() {
            let (conclusion, pairs) = (state.conclusion(), state.pentanomial.pairs());
            lines.push(format!(
                "SPRT: {conclusion}. LLR {llr:.2} after {pairs} pairs, with limits {lower:.2} and {upper:.2}."
            ));
        }
        lines
    }

    pub fn terminal(&self) -> String {
        let lines = [self.findings(), self.ratings.notes()].concat();
        format!("{}\n{}\n", self.ratings, lines.join("\n"))
    }

    pub fn markdown(&self) -> String {
        let lines = [self.findings(), self.warnings(), self.ratings.notes()].concat();
        let mut text = format!(
            "# Tournament: {}\n\n{}\n",
            self.tournament.config().game,
            self.ratings.markdown()
        );
        text.extend(lines.iter().map(|line| format!("- {}\n", markdown_text(line))));
        for (heading, table) in [
            ("Cross table", self.cross_table()),
            ("By colour", self.by_engine()),
            ("By seat", self.by_seat()),
            ("Forfeits", self.forfeits()),
        ] {
            text.extend(
                (!table.rows().is_empty())
                    .then(|| format!("\n## {heading}\n\n{}", table.markdown())),
            );
        }
        text + "\n## To repeat it\n\n"
            + &self.command.lines().map(|line| format!("    {line}\n")).collect::<String>()
    }

    fn error_bars(ratings: &Ratings) -> Markup {
        let players = || ratings.players.iter().filter(|player| player.group == 1);
        let (low, high) = players().fold((-1f64, 1f64), |(low, high), p| {
            (low.min(p.estimate.low), high.max(p.estimate.high))
        });
        let x = |elo: f64| format!("{:.2}%", 100.0 * (elo - low) / (high - low));
        html! { .bars { @for player in players() {
            @let (from, to) = match player.bound {
                Some(Bound::Lower) => (player.estimate.low, high),
                Some(Bound::Upper) => (low, player.estimate.high),
                Some(Bound::Either) => (low, high),
                None => (player.estimate.low, player.estimate.high),
            };
            span { (player.name) }
            svg role="img" aria-label=(player.interval()) {
                line x1=(x(0.0)) x2=(x(0.0)) y1="-1" y2="23" stroke="#c3cad3" {}
                line x1=(x(from)) x2=(x(to)) y1="11" y2="11" stroke="#1f6fb2" stroke-width="3" stroke-dasharray=[player.bound.map(|_| "4 3")] {}
                circle cx=(x(player.estimate.elo)) cy="11" r="5" fill="#1f6fb2" {}
            }
            span.figure {
                b { (player.shown()) } " "
                small { @if ratings.is_anchor(&player.name) { "anchor" } @else { (player.evidence()) } }
            }
        } } }
    }

    pub fn html(&self) -> String {
        let rules = self.tournament.config().game;
        let games = self.games().count();
        let (openings, opening_count) = self.by_opening();
        let [all, different] = [games, opening_count].map(|count| grouped(count as u64));
        let about = match self.tournament.config().rule().ok().flatten().map(OpeningRule::title) {
            Some(rule) => format!("{all} games under {rule}. The engines take turns to begin."),
            None => {
                format!("{all} games from {different} openings, each played with both colours.")
            }
        };
        let mut page = Page::new(&format!("Tournament: {rules}"), &about);
        self.warnings().iter().for_each(|warning| page.warning(warning));
        let forfeit_standings = self.ratings.forfeit_standings();
        page.section(
            if forfeit_standings.is_some() { "Standings without forfeits" } else { "Standings" },
            html! {
                (Self::error_bars(self.ratings.fairer().unwrap_or(self.ratings)))
                @if let Some(first) = &forfeit_standings {
                    (page::table(first))
                    h3 { "With forfeits counted as losses" }
                }
                (page::table(&self.ratings.standings()))
                @for line in self.findings() { p { (line) } }
                (page::notes(&self.ratings.notes()))
            },
        );
        if let Some(state) = self.tournament.sprt() {
            let path = std::iter::once(&0.0).chain(&state.path);
            let path = path.enumerate().map(|(pairs, &llr)| (pairs as f64, llr));
            let chart = Chart::new("Log-likelihood ratio", "pairs").line(Series::new("LLR", path));
            page.charts(
                "SPRT",
                &[chart.level("accept H1", state.upper).level("accept H0", state.lower)],
                &state.conclusion(),
            );
        }
        page.table(
            "Cross table",
            &self.cross_table(),
            "The row's score against the column, with its wins, draws and losses.",
        );
        page.table("Colours and time", &self.by_engine(), "");
        if let Some(seats) = Some(self.by_seat()).filter(|table| !table.rows().is_empty()) {
            page.table(
                "Seats",
                &seats,
                "The opener places the first stones, and may end with either colour.",
            );
        }
        let lengths: Vec<_> = self.games().map(|game| game.length).collect();
        let histogram = Chart::new("Games", "moves, the opening included").histogram(&lengths);
        page.section("Game lengths and endings", html! { .grid { figure { (maud::PreEscaped(histogram.svg())) } (page::table(&self.endings())) } });
        match self.forfeits() {
            none if none.rows().is_empty() => {
                page.section("Forfeits", html! { p.note { "None." } })
            }
            some => page.table("Forfeits", &some, &format!("Up to {MOST_LISTED} are listed.")),
        }
        page.table(
            "Openings",
            &openings,
            &format!("The most lopsided come first, and up to {MOST_LISTED} are listed."),
        );
        page.section("Games", html! {
            (viewer::viewer(rules, self.games().take(MOST_GAMES_SHOWN)))
            @if games > MOST_GAMES_SHOWN { p.note { "These are the first " (MOST_GAMES_SHOWN) "; games.csv has them all." } }
        });
        let mut entrants =
            Table::new(["name", "engine", "revision", "SHA-256 of its files begins"]);
        for Entrant { name, resolved, revision, hash, .. } in self.tournament.entrants() {
            entrants.push([name, resolved, revision, hash].map(String::clone));
        }
        page.section("To repeat it", html! { pre { (self.command) } (page::table(&entrants)) });
        page.html()
    }
}
