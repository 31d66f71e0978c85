//! One of our engines as a Gomocup brain.

mod limits;

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use inarow_base::seed::{self, Stream};
use inarow_engines::{Engine, Registry};
use inarow_game::spec::Spec;
use inarow_game::{MAX_SIDE, Position, Rules};
use inarow_text::excerpt;

use crate::wire::{self, Lines};
use limits::Info;

type Point = [i64; 2];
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

struct Brain<'a> {
    registry: &'a Registry,
    spec: &'a str,
    info: Info,
    size: Option<(usize, usize)>,
    /// In playing order. The position is built from them for each move, as the rule may come late.
    stones: Vec<Point>,
    /// The lines of a BOARD so far, and whether it wants a move.
    listing: Option<(Vec<String>, bool)>,
    /// With the game and memory limit that it was built for.
    engine: Option<((Rules, u64), Box<dyn Engine>)>,
    rng: Stream,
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
        stones: Vec::new(),
        listing: None,
        engine: None,
        rng,
    };
    for command in
        listen(input).iter().take_while(|command| !command.line.eq_ignore_ascii_case("END"))
    {
        if let Some(reply) = brain
            .handle(&command)
            .unwrap_or_else(|cause| Some(format!("ERROR {}", excerpt(&cause, 300))))
        {
            output.write_all((reply + "\n").as_bytes())?;
            output.flush()?;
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

/// Puts stones marked 1 (own) and 2 (the opponent's) into an order in which we move next.
fn playing_order(listed: &[[i64; 3]]) -> Result<Vec<Point>, String> {
    let of = |owner| {
        listed.iter().filter(move |stone| stone[2] == owner).map(|stone| [stone[0], stone[1]])
    };
    let (own, other) = (of(1).count(), of(2).count());
    if own + other != listed.len() {
        return Err("continuous games are not supported".to_owned());
    } else if own != listed.len() / 2 {
        return Err(format!("no game has us to move with {own} stones against {other}"));
    }
    let mut sides = [of(1), of(2)];
    Ok((0..listed.len()).filter_map(|ply| sides[(listed.len() - ply) % 2].next()).collect())
}

impl Brain<'_> {
    fn handle(&mut self, command: &Command) -> Reply {
        let (word, rest) = wire::split(&command.line);
        let is_stone = command.line.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        match self.listing.take() {
            Some((listed, wants_move)) if word == "DONE" => {
                return self.set_board(&listed, wants_move, command);
            }
            Some((mut listed, wants_move)) if is_stone => {
                listed.extend((listed.len() <= MAX_SIDE * MAX_SIDE).then(|| command.line.clone()));
                self.listing = Some((listed, wants_move));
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
            "BEGIN" => self.answer(self.stones.clone(), command),
            "TURN" => self.answer([&self.stones[..], &[point()?]].concat(), command),
            "BOARD" | "YXBOARD" => {
                self.listing = Some((Vec::new(), word == "BOARD"));
                Ok(None)
            }
            "TAKEBACK" => {
                let point = point()?;
                self.stones
                    .pop_if(|last| *last == point)
                    .ok_or("only the last move can be taken back")?;
                say("OK")
            }
            "ABOUT" => say(concat!(
                "name=\"inarow\", version=\"",
                env!("CARGO_PKG_VERSION"),
                "\", author=\"the inarow project\""
            )),
            "YXSHOWFORBID" => {
                let position = self.position(&self.stones)?;
                let points =
                    position.forbidden_points().map(|cell| wire::point_of(position.rules(), cell));
                say(&format!(
                    "FORBID {}.",
                    points.map(|[x, y]| format!("{x:02}{y:02}")).collect::<String>()
                ))
            }
            "YXSHOWINFO" => say("MESSAGE INFO MAX_THREAD_NUM 1\nMESSAGE INFO MAX_HASH_SIZE 20"),
            // The rest of Yixin-Board's extensions get silence, and so do the lines of their lists.
            _ if word.starts_with("YX") || word == "STOP" || word == "DONE" || is_stone => Ok(None),
            _ => say(&format!("UNKNOWN {}", excerpt(&word, 40))),
        }
    }

    fn start(&mut self, size: Option<[i64; 2]>) -> Reply {
        let sides =
            size.filter(|sides| sides.iter().all(|side| (5..=MAX_SIDE as i64).contains(side)));
        let [width, height] =
            sides.ok_or(format!("the board must be from 5 to {MAX_SIDE} a side"))?;
        self.size = Some((width as usize, height as usize));
        self.stones.clear();
        self.info.new_game();
        if let Some((_, engine)) = &mut self.engine {
            engine.new_game().map_err(|error| error.to_string())?;
        }
        Ok(Some("OK".to_owned()))
    }

    fn set_board(&mut self, lines: &[String], wants_move: bool, command: &Command) -> Reply {
        let stones = lines.iter().map(|line| {
            wire::numbers::<3>(line).ok_or_else(|| format!("expected x,y,owner, not {line}"))
        });
        let listed: Vec<_> = stones.collect::<Result<_, _>>()?;
        if wants_move {
            return self.answer(playing_order(&listed)?, command);
        }
        let stones: Vec<_> = listed.iter().map(|stone| [stone[0], stone[1]]).collect();
        self.position(&stones)?;
        self.stones = stones;
        Ok(None)
    }

    fn position(&self, stones: &[Point]) -> Result<Position, String> {
        let (width, height) = self.size.ok_or("START must come first")?;
        let rule = wire::rule_of(self.info.rule)
            .ok_or(format!("rule {} is not supported", self.info.rule))?;
        let mut position = Position::new(
            Rules::new(width, height, 5, false, rule).map_err(|error| error.to_string())?,
        );
        for &[x, y] in stones {
            let cell = wire::cell_at(position.rules(), [x, y])
                .filter(|&cell| position.stone(cell).is_none());
            // Stones may come in any order, so what looks like a five or a foul on the way is none.
            position.play_unchecked(cell.ok_or(format!("{x},{y} is taken or off the board"))?);
        }
        Ok(position)
    }

    fn prepare_engine(&mut self, rules: Rules) -> inarow_base::Result<&mut dyn Engine> {
        let wanted = (rules, self.info.memory_bytes);
        let built = match self.engine.take().filter(|(made_for, _)| *made_for == wanted) {
            Some(built) => built,
            None => {
                let spec: Spec = self.spec.parse()?;
                let must_shrink = spec.name() == "net"
                    && spec.text("cache").is_none()
                    && (1..128 << 20).contains(&wanted.1);
                let megabytes = (wanted.1 >> 23).to_string();
                let options = Vec::from_iter(must_shrink.then_some(("cache", megabytes.as_str())));
                (wanted, self.registry.prepare_with(self.spec, &options, rules)?.build())
            }
        };
        Ok(self.engine.insert(built).1.as_mut())
    }

    /// Moves in the position of `stones`. After an error the board is as it was.
    fn answer(&mut self, mut stones: Vec<Point>, command: &Command) -> Reply {
        let started = Instant::now();
        let position = self.position(&stones)?;
        let rules = position.rules();
        self.prepare_engine(rules).map_err(|error| error.to_string())?;
        let mut limits = self.info.limits(started.elapsed());
        limits.hurry = Some(command.hurry.clone());
        let mut remark = "";
        let cell = match &mut self.engine {
            Some((_, engine)) if !position.is_over() => {
                let analysis = engine.think(&position, &limits, &mut self.rng);
                let analysis = analysis.map_err(|error| error.to_string())?;
                if analysis.ran_out_of_memory {
                    remark = "MESSAGE the search ended early, as its tree had filled its memory\n";
                }
                analysis.best
            }
            _ if position.ending() == Some(inarow_game::Ending::OnlyFouls) => {
                position.open_cells().next().ok_or("the board is full")?
            }
            _ => return Err("the game is over".to_owned()),
        };
        stones.push(wire::point_of(rules, cell));
        self.stones = stones;
        self.info.spend(started.elapsed());
        Ok(Some(remark.to_owned() + &wire::point_text(rules, cell)))
    }
}
