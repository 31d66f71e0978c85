use std::io::{BufRead, Read};
use std::path::Path;

use clap::{Args, ValueEnum};
use inarow_base::seed::{self, Stream};
use inarow_base::{Error, IoContext, Result};
use inarow_engines::{Analysis, Engine, Limits};
use inarow_game::{Cell, Outcome, Player, Position};
use inarow_text::excerpt;

use crate::console;

const LONGEST_LINE: u64 = 4096;

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    /// X, who moves first
    #[value(aliases = ["x", "black"])]
    First,
    /// O
    #[value(aliases = ["o", "white"])]
    Second,
}

#[derive(Args)]
pub struct Arguments {
    /// tictactoe, connect4, gomoku or renju, with any options; or mnk:width=W,height=H,k=K
    #[arg(long, default_value = "connect4")]
    game: String,
    /// Your opponent, which also gives the hints [default: net, or alphabeta where no net is shipped]
    #[arg(long)]
    engine: Option<String>,
    /// The side that you play
    #[arg(long, value_enum, ignore_case = true, default_value = "first")]
    side: Side,
    /// The moves to start from
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
    /// Decides the engine's random choices [default: another for each game]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

struct Sitting {
    position: Position,
    human: Player,
    engine: Box<dyn Engine>,
    rng: Stream,
}

/// `None` at the end of the input.
fn read_line() -> Result<Option<String>> {
    let mut input = std::io::stdin().lock();
    let mut bytes = Vec::new();
    let length = input
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut bytes)
        .reading(Path::new("the input"))?;
    if length as u64 == LONGEST_LINE && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n').reading(Path::new("the input"))?;
    }
    Ok((length > 0).then(|| {
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_lowercase()
    }))
}

impl Sitting {
    fn think(&mut self) -> Result<Analysis> {
        Ok(self.engine.think(&self.position, &Limits::default(), &mut self.rng)?)
    }

    fn example(&self) -> String {
        let moves: Vec<_> = self.position.legal_moves().collect();
        moves
            .get(moves.len() / 2)
            .map(|&cell| self.position.rules().move_name(cell))
            .unwrap_or_default()
    }

    fn legal_move(&self, typed: &str) -> Result<Cell, String> {
        let cell = self.position.parse_move(typed).map_err(|cause| cause.to_string())?;
        match self.position.stone(cell) {
            Some(_) => Err(format!("{typed} is taken")),
            None if !self.position.is_legal(cell) => {
                Err(format!("{typed} is forbidden to X under the Renju rule"))
            }
            None => Ok(cell),
        }
    }

    /// Asks until the position changes. False when the person leaves.
    fn take_turn(&mut self) -> Result<bool> {
        loop {
            console::print(&format!("Your move ({}): ", ["X", "O"][self.human.index()]))?;
            let Some(line) = read_line()? else { return console::print("\n").map(|()| false) };
            if !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
                console::print(&(excerpt(&line, 80) + "\n"))?;
            }
            let answer = match line.as_str() {
                "quit" | "exit" => return Ok(false),
                "undo" if self.position.ply() >= 2 => {
                    self.position.rewind(self.position.ply() - 2);
                    return Ok(true);
                }
                "undo" => "There is no move of yours to take back.".to_owned(),
                "hint" => {
                    let analysis = self.think()?;
                    let value = analysis
                        .value
                        .map(|value| format!(" (your chances: {:.0}%)", 50.0 * (value + 1.0)));
                    format!(
                        "Hint: {}{}",
                        self.position.rules().move_name(analysis.best),
                        value.unwrap_or_default()
                    )
                }
                "" | "help" | "?" => {
                    format!("Type a move such as {}, or undo, hint or quit.", self.example())
                }
                typed => match self.legal_move(typed) {
                    Ok(cell) => {
                        return self.position.play(cell).map(|()| true).map_err(Error::failed);
                    }
                    Err(cause) => format!("Try again: {cause}."),
                },
            };
            console::print(&(answer + "\n"))?;
        }
    }

    fn play(&mut self) -> Result<()> {
        while !self.position.is_over() {
            if self.position.mover() != self.human {
                let cell = self.think()?.best;
                self.position.play(cell).map_err(Error::failed)?;
                console::print(&format!(
                    "The engine plays {}.\n",
                    self.position.rules().move_name(cell)
                ))?;
                continue;
            }
            console::print(&format!("\n{}\n\n", self.position))?;
            if !self.take_turn()? {
                return console::print(&format!(
                    "Goodbye. To go on later, add --moves '{}'\n",
                    self.position.notation()
                ));
            }
        }
        let verdict = match self.position.outcome() {
            Some(Outcome::Win(winner)) if winner == self.human => "You win",
            Some(Outcome::Win(_)) => "The engine wins",
            _ => "A draw",
        };
        console::print(&format!(
            "\n{}\n\n{verdict}. Moves: {}\n",
            self.position,
            self.position.notation()
        ))
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rules = self.game.parse()?;
        let usual = inarow_engines::shipped::best_engine(rules);
        let blueprint =
            inarow::registry().prepare(self.engine.as_deref().unwrap_or(usual), rules)?;
        let position = Position::from_pasted(rules, &self.moves).map_err(Error::usage)?;
        let by_clock = || std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let rng = seed::stream("play", &[self.seed.unwrap_or_else(by_clock)]);
        let mut sitting = Sitting {
            position,
            human: Player::BOTH[self.side as usize],
            engine: blueprint.build(),
            rng,
        };
        sitting.engine.new_game()?;
        console::print(&format!(
            "{rules} against {}: {} in a row wins. Type a move such as {}, or undo, hint or quit.\n",
            blueprint.name(),
            rules.k(),
            sitting.example()
        ))?;
        sitting.play()
    }
}
