use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use inarow_base::text::grouped;
use inarow_base::{Error, Result};
use inarow_data::records::{Variation, tree_to_sgf};
use inarow_data::store::files;
use inarow_engines::{By, Finding, GuidedProver, Limits, Win};
use inarow_game::{Cell, Position};
use serde_json::{Value as Json, json};

use super::arguments::Game;
use super::positions::{Format, Positions, print_apart};
use crate::console;
use crate::ctrl_c::CANCEL;

#[derive(Clone, Copy, ValueEnum)]
enum Means {
    /// Every move is a four (VCF)
    #[value(alias = "vcf")]
    Fours,
    /// Every move would win by fours if it were ignored (VCT)
    #[value(alias = "vct")]
    Threats,
}

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    #[command(flatten)]
    positions: Positions,

    /// What the winner's moves must be
    #[arg(long, value_enum, ignore_case = true, default_value = "threats")]
    by: Means,

    /// Milliseconds for each position, after which the result is unknown
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = clap::value_parser!(u64).range(1..=86_400_000))]
    ms: u64,

    /// Writes each win's whole tree to this file, which must be new
    #[arg(long, value_name = "FILE")]
    sgf: Option<PathBuf>,

    /// How to print the result
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

struct Answer {
    position: Position,
    finding: Finding,
    nodes: u64,
    milliseconds: f64,
}

/// The attacker's move of `win`, or a row that it can complete, with all that follows.
fn attack(
    win: Option<&Win>,
    position: &mut Position,
    seen: &mut HashSet<u64>,
) -> Option<Variation> {
    let cell = position.winning_moves(position.mover()).next().or(win.map(Win::cell))?;
    position.play(cell).ok()?;
    let mut variation = Variation { cell: Some(cell), ..Variation::default() };
    match win.filter(|_| !position.is_over()) {
        Some(_) if !seen.insert(position.hash()) => {
            variation.comment = "goes on as in an earlier variation"
        }
        Some(win) => variation.next = defences(win, position, seen),
        None => {}
    }
    position.undo();
    Some(variation)
}

fn defences(win: &Win, position: &mut Position, seen: &mut HashSet<u64>) -> Vec<Variation> {
    let best = win.best_defence(position);
    let others = win.defences().iter().map(|defence| defence.0).filter(|&cell| Some(cell) != best);
    let mut variations = Vec::new();
    for cell in best.into_iter().chain(others).collect::<Vec<Cell>>() {
        let comment = if position.is_legal(cell) { "" } else { "a foul" };
        if position.play(cell).is_ok() {
            let next = attack(win.after(cell).map(|rest| &**rest), position, seen);
            variations.push(Variation { cell: Some(cell), comment, next: Vec::from_iter(next) });
            position.undo();
        }
    }
    if let Some(threat) = win.threat() {
        position.pass();
        let next = Vec::from_iter(attack(Some(threat), position, seen));
        variations.push(Variation { cell: None, comment: "any other move", next });
        position.pass();
    }
    variations
}

impl Answer {
    fn line(&self) -> Option<Vec<String>> {
        let line = self.finding.win()?.main_line(&self.position);
        Some(line.into_iter().map(|cell| self.position.rules().move_name(cell)).collect())
    }

    fn json(&self) -> Json {
        let mut object = json!({
            "moves": self.position.notation(), "to_move": self.position.mover().colour(),
            "finished": self.position.is_over(), "result": self.finding.name(),
            "nodes": self.nodes, "ms": (self.milliseconds * 1e3).round() / 1e3,
        });
        if let Some(line) = self.line() {
            object["line"] = line.into();
        }
        object
    }

    fn text(&self, by: &str) -> String {
        let position = &self.position;
        let side = ["X", "O"][position.mover().index()];
        let verdict = match (self.line(), &self.finding, position.outcome()) {
            (_, _, Some(result)) => format!("The game is finished: {result}"),
            (Some(line), ..) => format!("{side} to move wins by {by}: {}", line.join(" ")),
            (_, Finding::None, _) => format!("{side} to move has no win by {by}."),
            _ => format!("Whether {side} to move wins by {by} is unknown; allow more --ms."),
        };
        format!(
            "{position}\n\n{verdict}\n{} nodes, {:.2} ms\n",
            grouped(self.nodes),
            self.milliseconds
        )
    }

    fn sgf(&self, by: &str) -> Option<String> {
        let win = self.finding.win()?;
        let tree = attack(Some(win), &mut self.position.clone(), &mut HashSet::new())?;
        let comment = format!("{} wins by {by}", self.position.mover().colour());
        Some(tree_to_sgf(&self.position, &comment, &[tree]))
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        let (by, word) = match self.by {
            Means::Fours => (By::Fours, "fours"),
            Means::Threats => (By::Threats, "threats"),
        };
        self.sgf.as_deref().map_or(Ok(()), files::check_new)?;
        let mut limits = Limits::cancelled_by(&CANCEL);
        limits.move_time = Some(Duration::from_millis(self.ms));
        let mut trees = String::new();
        let answered = self.positions.read(rules)?.answer(
            self.format,
            || GuidedProver::new(rules),
            |prover, position| {
                let started = Instant::now();
                let finding = prover.prove(&position, by, &limits)?;
                let milliseconds = 1e3 * started.elapsed().as_secs_f64();
                Ok(Answer { position, finding, nodes: prover.nodes(), milliseconds })
            },
            |number, answer| {
                trees.extend(self.sgf.as_ref().and_then(|_| answer.sgf(word)));
                match self.format {
                    Format::Json => console::print_json(&answer.json()),
                    Format::Table => print_apart(number, &answer.text(word)),
                }
            },
        );
        let Some(path) = &self.sgf else { return answered };
        if trees.is_empty() {
            log::warn!("no win was proven, so {} is not written", path.display());
            return answered;
        }
        files::publish_new(path, trees)?;
        match answered {
            Err(Error::Interrupted) => Err(Error::failed(format!(
                "stopped; {} has the wins proven so far. To begin anew, remove it or give --sgf another name",
                path.display()
            ))),
            other => other,
        }
    }
}
