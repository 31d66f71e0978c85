//! Rooms of two seats, in which matches are the best of three. Nothing here waits or does I/O.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use inarow_game::{Cell, Choice, Ending, Opening, Player, Seat as Role, Task};
use inarow_page::view;
use serde_json::json;
use tokio::sync::mpsc::Sender;

/// Without 0, O, 1 and I. Each letter is five bits.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const CODE_LETTERS: usize = 8;
const TOKEN_LETTERS: usize = 26;
const LONGEST_TOKEN: usize = 64;
const GAMES_IN_A_MATCH: usize = 3;

const NO_SUCH_ROOM: &str = "There is no room with that code. It may have closed.";

pub type Answer<T> = Result<T, String>;

/// What a socket holds once it is seated.
#[derive(Clone)]
pub struct Ticket {
    code: String,
    token: String,
    /// Which of its seat's sockets holds it.
    sitting: u64,
}

#[derive(Default)]
struct Seat {
    token: String,
    /// The newest socket of its holder. Dropping it closes that socket.
    outbox: Option<Sender<String>>,
    /// The sockets that it has had.
    sittings: u64,
    /// Whether that socket has stopped answering.
    is_silent: bool,
    points: f64,
    is_ready: bool,
}

struct Room {
    seats: Vec<Seat>,
    game: Opening,
    /// The seat that begins in this game, and the games of this match that are finished.
    starter: usize,
    finished: usize,
    started: Instant,
    touched: Instant,
}

/// A game for the statistics: its end, the seat that began it, and its seconds.
pub type Played = (Opening, usize, f64);

/// What a seated player asks for.
pub enum Act {
    /// A move, or whatever else the opening rule wants done with a cell.
    Cell(usize),
    /// Any choice, as it is typed.
    Word(String),
    NextGame,
}

pub struct Rooms {
    rooms: HashMap<String, Room>,
    most: usize,
    idle_time: Duration,
}

fn secret<const LETTERS: usize>() -> Answer<String> {
    let mut bytes = [0; LETTERS];
    getrandom::fill(&mut bytes).map_err(|error| error.to_string())?;
    Ok(bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
}

fn normal(code: &str) -> String {
    code.to_uppercase().replace([' ', '-'], "")
}

impl Seat {
    /// Tells its socket, if it has one, why that ends.
    fn close(&self, cause: &str) {
        if let Some(outbox) = &self.outbox {
            _ = outbox.try_send(json!({ "type": "closed", "text": cause }).to_string());
        }
    }
}

impl Room {
    fn seat_of(&self, token: &str) -> Answer<usize> {
        // In constant time, so that a token cannot be found letter by letter.
        let is_same = |own: &str| {
            own.len() == token.len()
                && own.bytes().zip(token.bytes()).fold(0, |all, (a, b)| all | (a ^ b)) == 0
        };
        self.seats
            .iter()
            .position(|seat| is_same(&seat.token))
            .ok_or_else(|| "That is not a seat of yours.".to_owned())
    }

    fn role_of(&self, seat: usize) -> Role {
        Role::BOTH[usize::from(seat != self.starter)]
    }

    fn side_of(&self, seat: usize) -> Player {
        self.game.colour_of(self.role_of(seat))
    }

    fn is_match_over(&self) -> bool {
        self.finished == GAMES_IN_A_MATCH
            || self.seats.iter().any(|seat| seat.points > GAMES_IN_A_MATCH as f64 / 2.0)
    }

    /// Each message is the whole state, so a socket that has been away needs only the newest.
    fn announce(&mut self, code: &str) {
        let position = view::of(&self.game);
        for at in 0..self.seats.len() {
            let (own, other) = (&self.seats[at], self.seats.get(1 - at));
            let state = json!({
                "type": "room", "code": code, "token": own.token, "side": self.side_of(at).index(), "position": position,
                "seat": self.role_of(at).index(),
                "opponent": other.map_or("missing", |other| if other.outbox.is_some() && !other.is_silent { "here" } else { "away" }),
                "score": [own.points, other.map_or(0.0, |other| other.points)],
                "ready": [own.is_ready, other.is_some_and(|other| other.is_ready)],
                "number": self.finished + usize::from(!self.game.position().is_over()), "over": self.is_match_over(),
            });
            self.seats[at].outbox.take_if(|outbox| outbox.try_send(state.to_string()).is_err());
        }
    }

    fn close(&self, cause: &str) {
        self.seats.iter().for_each(|seat| seat.close(cause));
    }

    fn choose(&mut self, seat: usize, choice: Choice) -> Answer<Option<Played>> {
        let position = self.game.position();
        if self.seats.len() < 2 {
            return Err("Play starts when both seats are filled.".to_owned());
        } else if !position.is_over() && self.role_of(seat) != self.game.seat_to_act() {
            return Err("It is not your turn.".to_owned());
        }
        let mut next = self.game.clone();
        next.choose(choice).map_err(|cause| format!("That move is illegal: {cause}."))?;
        if next.position().ending() == Some(Ending::Foul) {
            return Err("That move is illegal: the point is forbidden to Black.".to_owned());
        }
        self.game = next;
        Ok(self.game.position().outcome().map(|outcome| {
            self.finished += 1;
            (0..2).for_each(|at| self.seats[at].points += outcome.points_for(self.side_of(at)));
            (self.game.clone(), self.starter, self.started.elapsed().as_secs_f64())
        }))
    }

    fn act(&mut self, seat: usize, act: Act) -> Answer<Option<Played>> {
        let choice = match act {
            Act::NextGame => return self.get_ready(seat),
            Act::Cell(cell) if self.game.task() == Some(Task::Offer) => {
                Choice::Offer(Cell::from_index(cell))
            }
            Act::Cell(cell) => Choice::Stone(Cell::from_index(cell)),
            Act::Word(word) => self
                .game
                .parse_choice(&word)
                .map_err(|cause| format!("That is no choice here: {cause}."))?,
        };
        self.choose(seat, choice)
    }

    /// The next game, or a rematch, starts when both have asked for it.
    fn get_ready(&mut self, seat: usize) -> Answer<Option<Played>> {
        if !self.game.position().is_over() {
            return Err("The game is not finished.".to_owned());
        }
        self.seats[seat].is_ready = true;
        if self.seats.iter().all(|seat| seat.is_ready) {
            if self.is_match_over() {
                self.finished = 0;
                self.seats.iter_mut().for_each(|seat| seat.points = 0.0);
            }
            self.seats.iter_mut().for_each(|seat| seat.is_ready = false);
            self.game = self.game.rewound(0);
            self.starter = 1 - self.starter;
            self.started = Instant::now();
        }
        Ok(None)
    }
}

impl Rooms {
    pub fn new(most: usize, idle_time: Duration) -> Rooms {
        Rooms { rooms: HashMap::new(), most, idle_time }
    }

    pub fn create(&mut self, game: Opening, outbox: &Sender<String>) -> Answer<Ticket> {
        let code = secret::<CODE_LETTERS>()?;
        let now = Instant::now();
        if self.rooms.len() >= self.most || self.rooms.contains_key(&code) {
            return Err("The server has no room free. Try again later.".to_owned());
        }
        let room =
            Room { seats: Vec::new(), game, starter: 0, finished: 0, started: now, touched: now };
        self.rooms.insert(code.clone(), room);
        self.claim(&code, None, outbox)
    }

    /// Takes the free seat, under the visitor's own `token` or a new one. Asking again does no harm.
    pub fn claim(
        &mut self,
        code: &str,
        token: Option<String>,
        outbox: &Sender<String>,
    ) -> Answer<Ticket> {
        let room = self.rooms.get_mut(&normal(code)).ok_or(NO_SUCH_ROOM)?;
        let token = token.map_or_else(secret::<TOKEN_LETTERS>, Ok)?;
        if !(TOKEN_LETTERS..=LONGEST_TOKEN).contains(&token.len()) {
            return Err(format!("A token has {TOKEN_LETTERS} to {LONGEST_TOKEN} letters."));
        }
        if room.seat_of(&token).is_err() {
            if room.seats.len() == 2 {
                return Err("That room is full.".to_owned());
            }
            room.seats.push(Seat { token: token.clone(), ..Seat::default() });
            room.started = Instant::now();
            room.touched = Instant::now();
        }
        self.sit(code, &token, outbox)
    }

    /// Takes the seat that `token` belongs to.
    pub fn sit(&mut self, code: &str, token: &str, outbox: &Sender<String>) -> Answer<Ticket> {
        let code = normal(code);
        let room = self.rooms.get_mut(&code).ok_or(NO_SUCH_ROOM)?;
        let at = room.seat_of(token)?;
        room.seats[at].close("Your seat is now open in another window.");
        room.seats[at].outbox = Some(outbox.clone());
        room.seats[at].sittings += 1;
        room.seats[at].is_silent = false;
        room.announce(&code);
        let Seat { token, sittings, .. } = &room.seats[at];
        Ok(Ticket { token: token.clone(), sitting: *sittings, code })
    }

    pub fn act(&mut self, ticket: &Ticket, act: Act) -> Answer<Option<Played>> {
        let room = self.rooms.get_mut(&ticket.code).ok_or(NO_SUCH_ROOM)?;
        let seat = room.seat_of(&ticket.token)?;
        let played = room.act(seat, act)?;
        room.touched = Instant::now();
        room.announce(&ticket.code);
        Ok(played)
    }

    pub fn leave(&mut self, ticket: &Ticket) {
        if let Some(room) = self.rooms.remove(&ticket.code) {
            room.close("A player left, so the room is closed.");
        }
    }

    pub fn note_silence(&mut self, ticket: &Ticket, is_silent: bool) {
        if let Some(room) = self.rooms.get_mut(&ticket.code)
            && let Ok(at) = room.seat_of(&ticket.token)
            && room.seats[at].sittings == ticket.sitting
            && room.seats[at].is_silent != is_silent
        {
            room.seats[at].is_silent = is_silent;
            room.announce(&ticket.code);
        }
    }

    /// For after a socket has ended. Its seat is kept.
    pub fn notice_absence(&mut self, ticket: &Ticket) {
        if let Some(room) = self.rooms.get_mut(&ticket.code) {
            room.seats
                .iter_mut()
                .for_each(|seat| _ = seat.outbox.take_if(|outbox| outbox.is_closed()));
            room.announce(&ticket.code);
        }
    }

    pub fn expire(&mut self) {
        let idle = self.rooms.extract_if(|_, room| room.touched.elapsed() > self.idle_time);
        idle.for_each(|(_, room)| room.close("The room was idle for too long, and is closed."));
    }
}
