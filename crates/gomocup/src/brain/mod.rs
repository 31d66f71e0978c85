//! One of our engines as a Gomocup brain.

mod balance;
mod best_moves;
mod board;
mod limits;
mod openings;
mod thinker;
mod yixin;

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use inarow_base::seed::{self, Stream};
use inarow_base::spec::Spec;
use inarow_base::text::excerpt;
use inarow_engines::{Engine, EngineError, Registry};
use inarow_game::{Cell, Ending, MAX_SIDE, Position, Rules};

use crate::wire::{self, Lines};
use board::Board;
use limits::Info;
use thinker::{Thinker, say};

/// A reply, if the command has one, or the text of an ERROR.
type Reply = Result<Option<String>, String>;

struct Command {
    line: String,
    /// Set when a later command asks for the move at once.
    hurry: Arc<AtomicBool>,
}

/// Reads on its own thread, so that a search can be stopped.
fn listen(mut input: impl Read + Send + 'static) -> mpsc::Receiver<Command> {
    let (sender, receiver) = mpsc::sync_channel(1024);
    std::thread::spawn(move || {
        let (mut lines, mut buffer, mut hurry) =
            (Lines::default(), [0; 4096], Arc::new(AtomicBool::new(false)));
        loop {
            let length = input.read(&mut buffer).unwrap_or(0);
            lines.feed(if length == 0 { b"\n" } else { &buffer[..length] });
            while let Some(line) = lines.pop() {
                if ["YXSTOP", "STOP", "END"].contains(&wire::split(&line).0.as_str()) {
                    std::mem::take(&mut hurry).store(true, Ordering::Relaxed);
                }
                if sender.send(Command { line, hurry: hurry.clone() }).is_err() {
                    return;
                }
            }
            if length == 0 {
                return;
            }
        }
    });
    receiver
}

/// An engine, with the game and memory limit that it was built for.
type Built = ((Rules, u64), Box<dyn Engine>);

struct Brain<'a> {
    registry: &'a Registry,
    spec: &'a str,
    info: Info,
    size: Option<(usize, usize)>,
    board: Board,
    /// The command whose stones are being listed, and their lines so far.
    listing: Option<(String, Vec<String>)>,
    /// Whether the manager has sent one of Yixin-Board's commands.
    is_yixin_board: bool,
    engine: Option<Built>,
    rng: Stream,
    output: &'a mut dyn Write,
}

/// Answers commands with the engine that `spec` describes, until END or the end of `input`.
pub fn serve(
    registry: &Registry,
    spec: &str,
    input: impl Read + Send + 'static,
    mut output: impl Write,
) -> io::Result<()> {
    let rng = seed::stream("brain", &[]);
    let mut brain = Brain {
        registry,
        spec,
        info: Info::default(),
        size: None,
        board: Board::default(),
        listing: None,
        is_yixin_board: false,
        engine: None,
        rng,
        output: &mut output,
    };
    for command in
        listen(input).iter().take_while(|command| !command.line.eq_ignore_ascii_case("END"))
    {
        if let Some(reply) = brain
            .handle(&command)
            .unwrap_or_else(|cause| Some(format!("ERROR {}", excerpt(&cause, 300))))
        {
            say(brain.output, &reply)?;
        }
    }
    Ok(())
}

/// `15`, `15,20`, or `15 20` as the first Yixin-Board sends it.
fn board_size(text: &str) -> Option<[i64; 2]> {
    let sides = text.split([',', ' ', '\t']).filter(|side| !side.is_empty());
    match sides.map(|side| side.parse().ok()).collect::<Option<Vec<_>>>()?[..] {
        [side] => Some([side, side]),
        [width, height] => Some([width, height]),
        _ => None,
    }
}

impl Brain<'_> {
    fn handle(&mut self, command: &Command) -> Reply {
        let (word, rest) = wire::split(&command.line);
        let is_stone = command.line.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        match self.listing.take() {
            Some((opened_by, listed)) if word == "DONE" => {
                return match wire::split(&opened_by).0.as_str() {
                    "BOARD" => self.answer(Board::with_us_to_move(&listed)?, command),
                    "YXBOARD" => self.keep(Board::in_playing_order(&listed)?).map(|()| None),
                    "SWAP2BOARD" => self.negotiate(Board::in_playing_order(&listed)?, command),
                    _ => self.soosyrv(&opened_by, &listed, command),
                };
            }
            Some((opened_by, mut listed)) if is_stone => {
                listed.extend((listed.len() <= MAX_SIDE * MAX_SIDE).then(|| command.line.clone()));
                self.listing = Some((opened_by, listed));
                return Ok(None);
            }
            _ => {}
        }
        let point = || wire::numbers::<2>(rest).ok_or_else(|| format!("expected x,y after {word}"));
        let say = |text: &str| Ok(Some(text.to_owned()));
        match word.as_str() {
            "START" | "RECTSTART" => self.start(board_size(rest)),
            "RESTART" => self.start(self.size.map(|(width, height)| [width as i64, height as i64])),
            "INFO" => {
                let (key, value) = wire::split(rest);
                self.info.set(&key, value);
                Ok(None)
            }
            "BEGIN" => self.answer(self.board.clone(), command),
            "TURN" => self.answer(self.board.clone().after(point()?), command),
            "BOARD" | "SWAP2BOARD" => {
                self.listing = Some((word, Vec::new()));
                Ok(None)
            }
            "TAKEBACK" => self.board.take_back(point()?).and(say("OK")),
            "ABOUT" => say(concat!(
                "name=\"inarow\", version=\"",
                env!("CARGO_PKG_VERSION"),
                "\", author=\"the inarow project\""
            )),
            _ if word.starts_with("YX") => self.handle_yixin(&word, rest, command),
            // These end or fill the lists of those of Yixin-Board's commands that get silence.
            _ if word == "STOP" || word == "DONE" || is_stone => Ok(None),
            _ => say(&format!("UNKNOWN {}", excerpt(&word, 40))),
        }
    }

    fn start(&mut self, size: Option<[i64; 2]>) -> Reply {
        let sides =
            size.filter(|sides| sides.iter().all(|side| (5..=MAX_SIDE as i64).contains(side)));
        let [width, height] =
            sides.ok_or(format!("the board must be from 5 to {MAX_SIDE} a side"))?;
        self.size = Some((width as usize, height as usize));
        self.board = Board::default();
        self.info.new_game();
        if let Some((_, engine)) = &mut self.engine {
            engine.new_game().map_err(|error| error.to_string())?;
        }
        Ok(Some("OK".to_owned()))
    }

    fn keep(&mut self, board: Board) -> Result<(), String> {
        self.position(&board)?;
        self.board = board;
        Ok(())
    }

    fn rules(&self) -> Result<Rules, String> {
        let (width, height) = self.size.ok_or("START must come first")?;
        let rule = wire::rule_of(self.info.rule, self.is_yixin_board)?;
        Rules::new(width, height, 5, false, rule).map_err(|error| error.to_string())
    }

    fn position(&self, board: &Board) -> Result<Position, String> {
        board.position(self.rules()?)
    }

    fn take_engine(&mut self, rules: Rules) -> inarow_base::Result<Built> {
        let wanted = (rules, self.info.memory_bytes);
        if let Some(built) = self.engine.take().filter(|(made_for, _)| *made_for == wanted) {
            return Ok(built);
        }
        let spec: Spec = self.spec.parse()?;
        let is_tight = (1..128 << 20).contains(&wanted.1);
        let must_shrink = is_tight && spec.name() == "net" && spec.text("cache").is_none();
        let megabytes = (wanted.1 >> 23).to_string();
        let options = Vec::from_iter(must_shrink.then_some(("cache", megabytes.as_str())));
        Ok((wanted, self.registry.prepare_with(self.spec, &options, rules)?.build()))
    }

    /// Has the engine do `work` within the limits of one move, and charges the time.
    fn on_the_clock<T>(
        &mut self,
        rules: Rules,
        command: &Command,
        work: impl FnOnce(Thinker) -> Result<T, EngineError>,
    ) -> Result<T, String> {
        let started = Instant::now();
        let mut engine = self.take_engine(rules).map_err(|error| error.to_string())?;
        let mut limits = self.info.limits(started.elapsed());
        limits.hurry = Some(command.hurry.clone());
        let result = work(Thinker {
            engine: engine.1.as_mut(),
            limits,
            rng: &mut self.rng,
            output: self.output,
        });
        self.engine = Some(engine);
        self.info.spend(started.elapsed());
        result.map_err(|error| error.to_string())
    }

    /// Keeps `board` with `cells` added, and returns them as they are sent.
    fn play(&mut self, board: Board, rules: Rules, cells: &[Cell]) -> String {
        self.board =
            cells.iter().map(|&cell| wire::point_of(rules, cell)).fold(board, Board::after);
        wire::points_text(rules, cells)
    }

    /// Moves on `board`. After an error the board is as it was.
    fn answer(&mut self, board: Board, command: &Command) -> Reply {
        let position = self.position(&board)?;
        let rules = position.rules();
        let mut remark = "";
        let cell = match position.ending() {
            None => {
                let think = |at: Thinker| at.engine.think(&position, &at.limits, at.rng);
                let analysis = self.on_the_clock(rules, command, think)?;
                if analysis.ran_out_of_memory {
                    remark = "MESSAGE the search ended early, as its tree had filled its memory\n";
                }
                analysis.best
            }
            Some(Ending::OnlyFouls) => position.open_cells().next().ok_or("the board is full")?,
            Some(_) => return Err("the game is over".to_owned()),
        };
        Ok(Some(remark.to_owned() + &self.play(board, rules, &[cell])))
    }

    fn negotiate(&mut self, board: Board, command: &Command) -> Reply {
        let position = self.position(&board)?;
        let rules = position.rules();
        let opening = openings::swap2_at(&position)?;
        let cells = self.on_the_clock(rules, command, |at| openings::add_stones(at, opening))?;
        let points = self.play(board, rules, &cells);
        Ok(Some(if cells.is_empty() { "SWAP".to_owned() } else { points }))
    }
}
