use std::io::{BufRead, Read};
use std::path::Path;

use clap::{Args, ValueEnum};
use inarow_base::seed::{self, Stream};
use inarow_base::text::excerpt;
use inarow_base::{Error, IoContext, Result};
use inarow_engines::{Engine, Limits};
use inarow_game::{Choice, Opening, Outcome, Rules, Seat};

use super::positions::OnePosition;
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
    /// tictactoe, connect4, gomoku, renju or caro, with any options; or mnk:width=W,height=H,k=K
    #[arg(long, default_value = "connect4")]
    game: String,
    /// Your opponent, which also gives the hints [default: net, or alphabeta where no net is shipped]
    #[arg(long)]
    engine: Option<String>,
    /// The side that you play; under an opening rule, first is who begins
    #[arg(long, value_enum, ignore_case = true, default_value = "first")]
    side: Side,
    /// swap, swap2, rif, yamaguchi, soosyrv8 or taraguchi10; --moves then takes its choices too
    #[arg(long, value_name = "RULE")]
    opening_rule: Option<String>,
    #[command(flatten)]
    start: OnePosition,
    /// Decides the engine's random choices [default: another for each game]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

struct Sitting {
    game: Opening,
    human: Seat,
    engine: Box<dyn Engine>,
    rng: Stream,
}

/// `None` at the end of the input.
fn read_line() -> Result<Option<String>> {
    let mut input = std::io::stdin().lock();
    let mut bytes = Vec::new();
    let name = Path::new("the input");
    let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).reading(name)?;
    if length as u64 == LONGEST_LINE && !bytes.ends_with(b"\n") {
        input.skip_until(b'\n').reading(name)?;
    }
    Ok((length > 0).then(|| {
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_lowercase()
    }))
}

impl Sitting {
    /// The engine's choices for whoever is to act, and its value if they are a move.
    fn think(&mut self) -> Result<(Vec<Choice>, Option<f32>)> {
        let limits = Limits::default();
        if self.game.task().is_some() {
            return Ok((self.engine.decide(&self.game, &limits, &mut self.rng)?.choices, None));
        }
        let analysis = self.engine.think(self.game.position(), &limits, &mut self.rng)?;
        Ok((vec![Choice::Stone(analysis.best)], analysis.value))
    }

    fn words(&self, choices: impl IntoIterator<Item = Choice>) -> String {
        let rules = self.game.position().rules();
        choices.into_iter().map(|choice| choice.word(rules)).collect::<Vec<_>>().join(" ")
    }

    fn help(&self) -> String {
        let choices = self.game.legal_choices();
        let wanted = match self.game.task() {
            Some(_) if choices.len() <= 3 => format!("one of {}", self.words(choices)),
            task => {
                let example = self.words(choices.get(choices.len() / 2).copied());
                format!("a {} such as {example}", if task.is_some() { "choice" } else { "move" })
            }
        };
        format!("Type {wanted}, or undo, hint or quit.")
    }

    /// What `--moves` takes to get here.
    fn record(&self) -> String {
        match self.game.rule() {
            Some(_) => self.words(self.game.history().iter().map(|made| made.1)),
            None => self.game.position().notation(),
        }
    }

    fn choose(&mut self, typed: &str) -> Result<(), String> {
        let choice = self.game.parse_choice(typed).map_err(|cause| cause.to_string())?;
        let position = self.game.position();
        match choice {
            Choice::Stone(cell) if position.stone(cell).is_some() => {
                Err(format!("{typed} is taken"))
            }
            Choice::Stone(cell) if !position.is_legal(cell) => {
                Err(format!("{typed} is forbidden to X under the Renju rule"))
            }
            _ => self.game.choose(choice).map_err(|cause| cause.to_string()),
        }
    }

    /// Goes back to before the person's last choice, if there is one.
    fn undo(&mut self) -> bool {
        let last = self.game.history().iter().rposition(|made| made.0 == self.human);
        last.map(|length| self.game = self.game.rewound(length)).is_some()
    }

    /// Asks until the game changes. False when the person leaves.
    fn take_turn(&mut self) -> Result<bool> {
        let colour = self.game.colour_of(self.human);
        let side = ["X", "O"][colour.index()];
        let prompt = match self.game.task() {
            Some(_) => {
                format!("You hold {} ({side}). Now {}: ", colour.colour(), self.game.request())
            }
            None => format!("Your move ({side}): "),
        };
        loop {
            console::print(&prompt)?;
            let Some(line) = read_line()? else { return console::print("\n").map(|()| false) };
            if !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
                console::print(&(excerpt(&line, 80) + "\n"))?;
            }
            let answer = match line.as_str() {
                "quit" | "exit" => return Ok(false),
                "undo" if self.undo() => return Ok(true),
                "undo" => "There is no move of yours to take back.".to_owned(),
                "hint" => {
                    let (choices, value) = self.think()?;
                    let chances =
                        value.map(|value| format!(" (your chances: {:.0}%)", 50.0 * (value + 1.0)));
                    format!("Hint: {}{}", self.words(choices), chances.unwrap_or_default())
                }
                "" | "help" | "?" => self.help(),
                typed => match self.choose(typed) {
                    Ok(()) => return Ok(true),
                    Err(cause) => format!("Try again: {cause}."),
                },
            };
            console::print(&(answer + "\n"))?;
        }
    }

    fn play(&mut self) -> Result<()> {
        while !self.game.position().is_over() {
            if self.game.seat_to_act() != self.human {
                let verb = if self.game.task().is_some() { "chooses" } else { "plays" };
                let (choices, _) = self.think()?;
                for &choice in &choices {
                    self.game.choose(choice).map_err(Error::failed)?;
                }
                console::print(&format!("The engine {verb} {}.\n", self.words(choices)))?;
                continue;
            }
            console::print(&format!("\n{}\n\n", self.game.position()))?;
            if !self.take_turn()? {
                return console::print(&format!(
                    "Goodbye. To go on later, add --moves '{}'\n",
                    self.record()
                ));
            }
        }
        let verdict = match self.game.position().outcome() {
            Some(Outcome::Win(winner)) if self.game.seat_of(winner) == self.human => "You win",
            Some(Outcome::Win(_)) => "The engine wins",
            _ => "A draw",
        };
        console::print(&format!(
            "\n{}\n\n{verdict}. Moves: {}\n",
            self.game.position(),
            self.record()
        ))
    }
}

impl Arguments {
    fn start(&self, rules: Rules) -> Result<Opening> {
        let Some(rule) = self.opening_rule.as_deref().map(str::parse).transpose()? else {
            return Ok(Opening::replaying(&self.start.read(rules)?));
        };
        if self.start.sets_up() {
            return Err(Error::usage(
                "an opening rule begins on the empty board, so no stones can be set up",
            ));
        }
        let words = self.start.moves.as_deref().unwrap_or_default();
        Opening::from_words(rules, rule, words).map_err(Error::usage)
    }

    pub fn run(self) -> Result<()> {
        let rules = self.game.parse()?;
        let usual = inarow_engines::shipped::best_engine(rules);
        let blueprint =
            inarow::registry().prepare(self.engine.as_deref().unwrap_or(usual), rules)?;
        let game = self.start(rules)?;
        game.rule().map_or(Ok(()), |rule| blueprint.check_negotiates(rule))?;
        let by_clock = || std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let rng = seed::stream("play", &[self.seed.unwrap_or_else(by_clock)]);
        let human = Seat::BOTH[self.side as usize];
        let mut sitting = Sitting { game, human, engine: blueprint.build(), rng };
        sitting.engine.new_game()?;
        console::print(&format!(
            "{rules} against {}: {} in a row wins. {}\n",
            blueprint.name(),
            rules.k(),
            sitting.help()
        ))?;
        sitting.play()
    }
}
