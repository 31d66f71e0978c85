use std::time::Instant;

use clap::Args;
use inarow_base::text::grouped;
use inarow_base::text::table::Table;
use inarow_base::{Result, seed};
use inarow_engines::{Analysis, Engine, Limits, Line, best_lines};
use inarow_game::{Cell, Player, Position, WinRule};
use inarow_search::Proof;
use serde_json::{Value as Json, json};

use super::arguments::Game;
use super::positions::{Format, Positions, print_apart};
use crate::console;
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// The engine to ask
    #[arg(long, default_value = "net")]
    engine: String,

    #[command(flatten)]
    positions: Positions,

    /// How many moves to list
    #[arg(long, value_name = "N", default_value_t = 7)]
    top: usize,

    /// Gives this many moves a search of their own, for a value and a line each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=484))]
    lines: Option<u16>,

    /// Decides the engine's random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How to print the result
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

struct Finding {
    position: Position,
    /// `None` for a finished game.
    analysis: Option<Analysis>,
    lines: Vec<Line>,
    milliseconds: f64,
}

impl Finding {
    fn names(&self, cells: impl IntoIterator<Item = Cell>) -> Vec<String> {
        cells.into_iter().map(|cell| self.position.rules().move_name(cell)).collect()
    }

    fn json(&self, top: usize) -> Json {
        let position = &self.position;
        let rules = self.position.rules();
        let mut object = match &self.analysis {
            Some(analysis) => {
                let mut object = json!({ "moves": position.notation(), "finished": false });
                for (key, value) in analysis.to_json(rules, top).as_object().into_iter().flatten() {
                    object[key] = value.clone();
                }
                object["ms"] = ((self.milliseconds * 1e4).round() / 1e4).into();
                object["tree_full"] = analysis.ran_out_of_memory.into();
                object
            }
            None => json!({
                "moves": position.notation(), "finished": true, "move": null,
                "value": position.outcome().map(|outcome| outcome.value_for(position.mover())),
                "result": position.outcome(), "reason": position.ending().map(|ending| ending.name()),
            }),
        };
        if !self.lines.is_empty() {
            object["lines"] = self.lines.iter().map(|line| line.to_json(rules)).collect();
        }
        if rules.win_rule() == WinRule::Renju {
            object["forbidden"] = self.names(position.forbidden_points()).into();
        }
        object
    }

    fn candidates(&self, analysis: &Analysis, top: usize) -> Table {
        let share_of = |cell| {
            let entry = analysis.policy.iter().find(|entry| entry.0 == cell);
            (!analysis.policy.is_empty()).then(|| entry.map_or(0.0, |entry| entry.1))
        };
        let rows = analysis.candidates.iter().take(top).map(|candidate| {
            let decimals =
                |score: f64| if score.fract() == 0.0 && candidate.prior.is_none() { 0 } else { 3 };
            [
                Some(self.position.rules().move_name(candidate.cell)),
                candidate.score.map(|score| format!("{score:.*}", decimals(score))),
                candidate.visits.map(|visits| visits.to_string()),
                candidate.prior.map(|prior| format!("{:.1}%", 100.0 * prior)),
                share_of(candidate.cell).map(|share| format!("{:.1}%", 100.0 * share)),
                candidate.proof.as_ref().map(Proof::to_string),
            ]
        });
        let rows: Vec<_> = rows.collect();
        let used: Vec<_> =
            (0..6).filter(|&column| rows.iter().any(|row| row[column].is_some())).collect();
        let mut table = Table::new(
            used.iter()
                .map(|&column| ["move", "score", "visits", "prior", "policy", "proven"][column]),
        );
        rows.iter().for_each(|row| {
            table.push(used.iter().map(|&column| row[column].clone().unwrap_or_default()))
        });
        table
    }

    fn lines(&self) -> Table {
        let mut table = Table::new(["value", "proven", "line"]);
        for line in &self.lines {
            table.push([
                line.value.map(|value| format!("{:+.3}", value + 0.0)).unwrap_or_default(),
                line.proof.as_ref().map(Proof::to_string).unwrap_or_default(),
                self.names(line.moves.iter().copied()).join(" "),
            ]);
        }
        table
    }

    fn text(&self, top: usize) -> String {
        let position = &self.position;
        let Some(analysis) = &self.analysis else {
            let ending =
                position.ending().map(|ending| format!("{} ({})", ending.outcome(), ending.name()));
            return format!("{position}\n\nThe game is finished: {}\n", ending.unwrap_or_default());
        };
        let side = if position.mover() == Player::First { 'X' } else { 'O' };
        let mut text =
            format!("{position}\n\n{side} to move: {}", position.rules().move_name(analysis.best));
        text.extend(analysis.value.map(|value| format!(", value {value:+.3}")));
        text.extend(analysis.proof.map(|proof| {
            format!(", a proven {}{}", proof, if proof == Proof::Draw { "" } else { " plies" })
        }));
        text += &format!("\nline: {}\n", self.names(analysis.line.iter().copied()).join(" "));
        let forbidden = self.names(position.forbidden_points());
        text.extend(
            (!forbidden.is_empty()).then(|| format!("forbidden to X: {}\n", forbidden.join(" "))),
        );
        text.extend((!self.lines.is_empty()).then(|| format!("\n{}", self.lines().terminal())));
        text.extend(
            (!analysis.candidates.is_empty() && top > 0)
                .then(|| format!("\n{}\n", self.candidates(analysis, top).terminal())),
        );
        text.extend(analysis.depth.map(|depth| format!("depth {depth}, ")));
        text.extend(
            analysis.simulations.map(|count| format!("{} simulations, ", grouped(count.into()))),
        );
        text += &format!("{} nodes, {:.2} ms\n", grouped(analysis.nodes), self.milliseconds);
        text.extend(
            analysis.ran_out_of_memory.then_some("stopped early: the tree filled its memory\n"),
        );
        text
    }
}

impl Arguments {
    fn examine(&self, engine: &mut dyn Engine, position: Position) -> Result<Finding> {
        let mut limits = Limits::cancelled_by(&CANCEL);
        limits.explain = self.top > 1 || self.lines.is_some();
        limits.wants_value = true;
        engine.new_game()?;
        let rng = &mut seed::stream("analyze", &[self.seed, position.hash()]);
        let started = Instant::now();
        let mut analysis =
            (!position.is_over()).then(|| engine.think(&position, &limits, rng)).transpose()?;
        let mut lines = Vec::new();
        if let (Some(analysis), Some(count)) = (&mut analysis, self.lines) {
            lines = best_lines(engine, &position, analysis, count.into(), &limits, rng)?;
            // The longer searches may have changed the order.
            analysis.best = lines[0].moves[0];
            analysis.line.clone_from(&lines[0].moves);
            analysis.value = lines[0].value;
            analysis.proof =
                analysis.proof.or(lines[0].proof.filter(|proof| matches!(proof, Proof::Win(_))));
        }
        let milliseconds = 1e3 * started.elapsed().as_secs_f64();
        Ok(Finding { position, analysis, lines, milliseconds })
    }

    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        let engine = ctrl_c::registry().prepare(&self.engine, rules)?;
        self.positions.read(rules)?.answer(
            self.format,
            || engine.build(),
            |engine, position| self.examine(engine.as_mut(), position),
            |number, finding| match self.format {
                Format::Json => console::print_json(&finding.json(self.top)),
                Format::Table => print_apart(number, &finding.text(self.top)),
            },
        )
    }
}
