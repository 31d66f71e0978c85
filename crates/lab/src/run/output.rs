//! The files of a run that are for people. All of them can be made again from its state.

use std::collections::HashMap;
use std::path::Path;

use crate::report::{Ingredient, Judgement, Metrics, RunReport, Strength};
use inarow_arena::{Game, Pentanomial};
use inarow_base::settings::{Unused, config_text, to_toml};
use inarow_base::text::table::Table;
use inarow_base::{Error, Result, seed};
use inarow_data::store::files;
use inarow_engines::Limits;
use inarow_game::Position;
use inarow_search::Selection;
use inarow_zero::train::tensorboard;

use crate::config::Config;
use crate::effort::Effort;
use crate::history::History;
use crate::ladder::{Ladder, Standings, name_at};
use crate::players::ANCHOR;
use inarow_zero::{Checkpoint, generation_name};

const GAMES_SHOWN: usize = 60;
/// These files grow with the run. From this generation on, they are rewritten only so often that
/// it takes the share of the time below.
const ALWAYS_WRITTEN_UP_TO: u64 = 100;
const WRITING_SHARE: f64 = 0.05;

/// When the files are next due, by the run's clock.
#[derive(Default)]
pub(crate) struct Due(f64);

impl Due {
    pub fn is_now(&self, history: &History, now: f64) -> bool {
        history.latest() <= ALWAYS_WRITTEN_UP_TO || history.is_finished() || now >= self.0
    }

    pub fn after_writing(started: f64, ended: f64) -> Due {
        Due(started + (ended - started) / WRITING_SHARE)
    }
}

pub(crate) struct Output<'a> {
    pub config: &'a Config,
    pub unused: &'a [Unused],
    pub history: &'a History,
    pub ladder: &'a Ladder,
    pub standings: &'a Standings,
    pub newest: &'a Checkpoint,
    /// Such as `A net of 4 line blocks of 32 channels`.
    pub net: &'a str,
}

impl Output<'_> {
    fn against_table(&self) -> HashMap<&str, Pentanomial> {
        let mut against_table = HashMap::<&str, Pentanomial>::new();
        for pair in self.ladder.ledger.pairs().iter().filter(|pair| !pair.repeat) {
            let [player, opponent] = &pair.games[0].names;
            if opponent == ANCHOR {
                against_table.entry(player).or_default().add(pair.half_points(player));
            }
        }
        against_table
    }

    /// The first and the newest checkpoint without and with search, and any that were rated at
    /// further efforts.
    fn ingredients(&self) -> Vec<Ingredient> {
        let against_table = self.against_table();
        let usual = self.config.rating.effort();
        let further = &self.config.rating.efforts()[1..];
        let mut efforts = [&[Effort::BARE_POLICY, usual], further].concat();
        efforts.sort_by_key(|effort| (effort.is_timed(), effort.amount()));
        efforts.dedup();

        let newest = self.newest.generation;
        let name = |generation, effort| name_at(&generation_name(generation), effort, usual);
        let rating = |generation, effort| self.standings.ratings.get(&name(generation, effort));
        let has_further = |generation| {
            !further.is_empty()
                && further.iter().all(|&effort| rating(generation, effort).is_some())
        };
        let is_shown = |&number: &u64| number == 0 || number == newest || has_further(number);
        let mut rows = Vec::new();
        for generation in (0..=newest).filter(is_shown) {
            let net = match generation {
                0 if self.config.init.is_empty() => "generation 0 (untrained)".to_owned(),
                0 => "generation 0 (the model of init)".to_owned(),
                _ => format!("generation {generation}"),
            };
            for &effort in &efforts {
                let games = against_table.get(name(generation, effort).as_str());
                rows.extend(rating(generation, effort).map(|rating| Ingredient {
                    net: net.clone(),
                    effort,
                    rating: rating.clone(),
                    against_table: games.copied().unwrap_or_default(),
                }));
            }
        }
        rows
    }

    fn strength(&self) -> Vec<Strength> {
        let against_table = self.against_table();
        let rows = self.history.costs().into_iter().zip(self.history.generations());
        rows.map(|(costs, generation)| Strength {
            costs,
            rating: self.standings.of(costs.generation).cloned(),
            plain_rating: self.standings.plain_of(costs.generation).cloned(),
            score_against_table: against_table
                .get(&*generation_name(costs.generation))
                .map(Pentanomial::score),
            policy_error: generation.policy_error,
        })
        .collect()
    }

    fn metrics(&self) -> Vec<Metrics> {
        let trained = (0..).zip(self.history.generations()).skip(1);
        trained.map(|(number, generation)| generation.metrics(number)).collect()
    }

    fn config_text(&self) -> Result<String> {
        let mut text = String::new();
        for schedule in &self.history.schedules {
            let budget = to_toml(&schedule.budget)?.trim().replace('\n', ", ");
            text += &format!(
                "# Schedule from generation {} at {:.0} s: {budget}\n",
                schedule.from_generation, schedule.from_seconds
            );
        }
        text += &self.growth_text();
        let record = &self.history.record;
        for (key, hash) in [("init", &record.init_hash), ("init_teacher", &record.teacher_hash)] {
            if !hash.is_empty() {
                text += &format!("# The model of {key} has the hash {hash}\n");
            }
        }
        if let Some(name) = &record.own.search {
            text += &format!("# Self-play searches with {name:?}, which is the user's own code\n");
        }
        if record.own.has_targets {
            text += "# Further targets come from the user's own code\n";
        }
        let rated = record.players.checkpoint(self.newest, self.config.rating.effort(), 0);
        text += &format!("# Checkpoints are rated as {}\n", rated.resolved());
        Ok(text + &config_text(self.config, self.unused)?)
    }

    /// A comment for each thing that has grown.
    fn growth_text(&self) -> String {
        let config = self.config.method();
        let mut text = String::new();
        let mut games = 0;
        let mut sims = config.selfplay.sims;
        let mut considered = config.selfplay.search.considered;
        let mut batch = config.train.batch;
        let is_our_search = self.history.record.own.search.is_none();
        for (number, generation) in self.history.generations().enumerate().skip(1) {
            let mut note =
                |change: &str| text += &format!("# From generation {number}: {change}\n");
            if is_our_search && sims != config.sims_after(games) {
                sims = config.sims_after(games);
                note(&format!("{sims} simulations a move"));
            }
            let is_gumbel = config.selfplay.search.selection == Selection::Gumbel;
            if is_our_search && is_gumbel && considered != config.considered_after(games) {
                considered = config.considered_after(games);
                note(&format!("{considered} root moves considered"));
            }
            games += generation.played.games;
            if batch != config.batch_after(games) {
                batch = config.batch_after(games);
                note(&format!("{batch} positions a step"));
            }
            if let Some(net) = &generation.grown_net {
                note(&net.to_lowercase());
            }
        }
        text
    }

    fn newest_games(&self) -> Vec<&Game> {
        let name = generation_name(self.newest.generation);
        let own = self.ladder.ledger.pairs().iter().filter(|pair| pair.games[0].names[0] == name);
        own.flat_map(|pair| &pair.games).take(GAMES_SHOWN).collect()
    }

    /// What the bare net makes of the empty board, and of the start and the middle of a long game.
    fn judgements(&self, games: &[&Game]) -> Result<Vec<Judgement>> {
        let mut positions = vec![Position::new(self.config.game)];
        if let Some(game) = games.iter().max_by_key(|game| game.length.min(36)) {
            let end =
                Position::from_notation(self.config.game, &game.moves).map_err(Error::failed)?;
            for ply in [game.start, (game.start + game.length.min(60)) / 2] {
                let mut position = end.clone();
                position.rewind(ply);
                positions.push(position);
            }
        }
        let mut net =
            self.history.record.players.checkpoint(self.newest, Effort::BARE_POLICY, 0).build();
        let rng = &mut seed::stream("report", &[]);
        let judge = |position| {
            let analysis = net.think(&position, &Limits::default(), rng)?;
            Ok((position, analysis.policy, analysis.value.unwrap_or(0.0)))
        };
        positions.into_iter().map(judge).collect()
    }

    fn status(&self) -> String {
        let state =
            if self.history.is_finished() { "Finished after" } else { "Not finished; this is" };
        format!("{state} generation {}. {}, taught by self-play.", self.newest.generation, self.net)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let strength = self.strength();
        let metrics = self.metrics();
        let config = self.config_text()?;
        let games = self.newest_games();
        let regression = self.history.best.and_then(|best| self.standings.regression_from(best));
        let report = RunReport {
            rules: self.config.game,
            status: &self.status(),
            warning: regression.map(|regression| regression.to_string()),
            strength: &strength,
            ingredients: &self.ingredients(),
            metrics: &metrics,
            ratings: &self.standings.ratings,
            rungs: &self.ladder.rung_names(),
            effort: self.config.rating.effort(),
            judgements: &self.judgements(&games)?,
            games: &games,
            config: &config,
        };
        let write = |name: &str, text: &str| files::publish(&folder.join(name), text);
        write("elo.csv", &Strength::table(&strength).csv())?;
        write("metrics.csv", &Table::of_figures(&Metrics::FIGURES, &metrics).csv())?;
        write("games.csv", &self.ladder.ledger.games_table(self.config.game).csv())?;
        write("config.toml", &config)?;
        write("report.html", &report.html())?;
        tensorboard::write(folder, &Metrics::FIGURES, &metrics)
    }
}
