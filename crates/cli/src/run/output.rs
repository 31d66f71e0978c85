//! The files of a run that are for people. All of them can be made again from the state.

use inarow_arena::Ratings;
use inarow_engines::Limits;
use inarow_game::Position;
use inarow_report::RunReport;
use inarow_support::config::to_toml;
use inarow_support::table::Table;
use inarow_support::{Error, Result, files, seed};
use inarow_train::tensorboard;

use super::ladder::ANCHOR;
use super::{Run, checkpoint_engine, checkpoint_name};

const GAMES_SHOWN: usize = 60;

fn figure(value: Option<f64>, decimals: usize) -> String {
    value
        .filter(|value| value.is_finite())
        .map(|value| format!("{value:.decimals$}"))
        .unwrap_or_default()
}

impl Run {
    fn metrics_table(&self) -> Table {
        let header = "generation,seconds,games,positions,game_length,first_player_share,draw_share,policy_loss,value_loss,agreement,\
                      window,rate_factor,games_per_second,evaluations_per_second,samples_per_second,selfplay_seconds,train_seconds,rating_seconds";
        let mut table = Table::new(header.split(','));
        for (number, generation) in self.history.generations.iter().enumerate().skip(1) {
            let (played, losses, games) =
                (generation.played, generation.losses, generation.played.games as f64);
            let figures = [
                (number as f64, 0),
                (generation.seconds, 2),
                (games, 0),
                (played.positions as f64, 0),
                (played.moves as f64 / games, 2),
                ((played.first_wins as f64 + played.draws as f64 / 2.0) / games, 4),
                (played.draws as f64 / games, 4),
                (losses.policy(), 5),
                (losses.value(), 5),
                (losses.agreement(), 4),
                (generation.window as f64, 0),
                (generation.rate_factor, 4),
                (games / generation.selfplay_seconds, 1),
                (played.evaluations as f64 / generation.selfplay_seconds, 0),
                (losses.samples() as f64 / generation.train_seconds, 0),
                (generation.selfplay_seconds, 3),
                (generation.train_seconds, 3),
                (generation.rating_seconds, 3),
            ];
            table.push(figures.map(|(value, decimals)| figure(Some(value), decimals)));
        }
        table
    }

    fn elo_table(&self, ratings: &Ratings) -> Table {
        let mut table = Table::new("generation,seconds,games,evaluations,samples,elo,low,high,bound,score,rating_games,policy_error".split(','));
        let mut totals = [0; 3];
        for (number, generation) in (0..).zip(&self.history.generations) {
            let added = [
                generation.played.games,
                generation.played.evaluations,
                generation.losses.samples(),
            ];
            totals = [0, 1, 2].map(|at| totals[at] + added[at]);
            let name = checkpoint_name(number);
            let (rating, against_table) =
                (ratings.get(&name), self.ladder.ledger.head_to_head(&name, ANCHOR));
            let mut row = vec![number.to_string(), figure(Some(generation.seconds), 2)];
            row.extend(totals.map(|total| total.to_string()));
            row.extend([0, 1, 2].map(|at| {
                figure(rating.map(|r| [r.estimate.elo, r.estimate.low, r.estimate.high][at]), 1)
            }));
            row.push(
                rating.and_then(|rating| rating.bound).map_or("", |bound| bound.name()).to_owned(),
            );
            row.push(figure((against_table.pairs() > 0).then(|| against_table.score()), 4));
            row.push(rating.map_or(0, |rating| rating.games).to_string());
            row.push(figure(generation.policy_error, 4));
            table.push(row);
        }
        table
    }

    fn config_text(&self) -> Result<String> {
        let notes = self.history.schedules.iter().map(|schedule| {
            let budget = to_toml(&schedule.budget).unwrap_or_default().trim().replace('\n', ", ");
            format!(
                "# Schedule from generation {} at {:.0} s: {budget}\n",
                schedule.from_generation, schedule.from_seconds
            )
        });
        Ok(notes.collect::<String>() + &to_toml(&self.config)?)
    }

    fn report(
        &self,
        elo: &Table,
        metrics: &Table,
        ratings: &Ratings,
        config: &str,
    ) -> Result<String> {
        let (rules, latest) = (self.config.game, self.history.latest());
        let name = checkpoint_name(latest);
        let own = self.ladder.ledger.pairs().iter().filter(|pair| pair.games[0].names[0] == name);
        let games: Vec<_> = own.flat_map(|pair| &pair.games).take(GAMES_SHOWN).collect();
        let mut positions = vec![Position::new(rules)];
        if let Some(game) = games.iter().max_by_key(|game| game.length.min(36)) {
            for ply in [game.start, (game.start + game.length.min(60)) / 2] {
                let mut position =
                    Position::from_notation(rules, &game.moves).map_err(Error::failed)?;
                position.rewind(ply);
                positions.push(position);
            }
        }
        let mut net = checkpoint_engine(
            &self.registry,
            &self.folder,
            &self.config,
            "net:sims=0,cache=0",
            latest,
        )?
        .build();
        let judgements = positions.into_iter().map(|position| {
            let analysis =
                net.think(&position, &Limits::default(), &mut seed::stream("report", &[]))?;
            Ok((position, analysis.policy, analysis.value.unwrap_or(0.0)))
        });
        let judgements: Vec<_> = judgements.collect::<Result<_>>()?;
        let state = if self.is_finished() { "Finished after" } else { "Not finished; this is" };
        let net = self.config.net;
        let status = format!("{state} generation {latest}. A net of {net}, taught by self-play.");
        let (rungs, rating_sims) = (&self.ladder.rung_names(), self.config.rating.sims);
        Ok(RunReport {
            rules,
            status: &status,
            elo,
            metrics,
            ratings,
            rungs,
            rating_sims,
            judgements: &judgements,
            games: &games,
            config,
        }
        .html())
    }

    /// Returns a line about the newest generation.
    pub(super) fn publish(&self) -> Result<String> {
        let ratings = self.ladder.ratings()?;
        let (elo, metrics, config) =
            (self.elo_table(&ratings), self.metrics_table(), self.config_text()?);
        let report = self.report(&elo, &metrics, &ratings, &config)?;
        let games = self.ladder.ledger.games_table(self.config.game);
        for (name, text) in [
            ("elo.csv", elo.csv()),
            ("metrics.csv", metrics.csv()),
            ("games.csv", games.csv()),
            ("config.toml", config),
            ("report.html", report),
        ] {
            files::publish(&self.folder.join(name), text)?;
        }
        tensorboard::write(&self.folder, &metrics)?;

        let (latest, generation) =
            (self.history.latest(), &self.history.generations[self.history.latest() as usize]);
        let mut line = format!(
            "generation {latest:3}  {:6.1} s  {:7} games",
            generation.seconds,
            self.history.total(|g| g.played.games as f64)
        );
        line.extend((latest > 0).then(|| {
            format!("  loss {:.3} + {:.3}", generation.losses.policy(), generation.losses.value())
        }));
        line.extend(
            ratings.get(&checkpoint_name(latest)).map(|rating| format!("  Elo {}", rating.shown())),
        );
        line.extend(
            generation.policy_error.map(|rate| format!("  policy error {:.1}%", 100.0 * rate)),
        );
        Ok(line)
    }
}
