//! Opening rules: who must decide what, until the colours are settled and the game goes on as usual.

mod rule;
mod twins;
mod words;

use std::ops::Not;

use crate::{Cell, Player, Position, Rules};
use inarow_base::spec::SpecError;
use rule::{AFTER_ADD_TWO, AFTER_OFFER_TEN, Steps};

pub use rule::{OpeningRule, Task};

/// Under the one rule that has nobody declare it.
const USUAL_OFFERS: usize = 2;

/// A person or an engine, whichever colour it holds. The opener holds Black at first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Seat {
    Opener,
    Responder,
}

impl Seat {
    pub const BOTH: [Seat; 2] = [Seat::Opener, Seat::Responder];

    pub fn index(self) -> usize {
        self as usize
    }
}

impl Not for Seat {
    type Output = Seat;

    fn not(self) -> Seat {
        Self::BOTH[1 - self.index()]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// A stone of the side to move: placed, picked from the offers, or played as a move.
    Stone(Cell),
    /// To play this colour. If it is not the one held, that is a swap.
    Take(Player),
    AddTwo,
    OfferTen,
    Declare(usize),
    Offer(Cell),
}

/// Why a choice is refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OpeningError(String);

impl From<SpecError> for OpeningError {
    fn from(error: SpecError) -> OpeningError {
        OpeningError(error.to_string())
    }
}

/// A game between two seats, from its opening rule's first step on.
///
/// ```
/// use inarow_game::{Choice, Opening, OpeningRule, Player, Rules, Seat};
///
/// let mut opening = Opening::from_words(Rules::GOMOKU, OpeningRule::Swap2, "h8 h9 j10")?;
/// assert_eq!(opening.seat_to_act(), Seat::Responder);
/// opening.choose(Choice::Take(Player::First))?;
/// assert_eq!((opening.task(), opening.seat_to_act()), (None, Seat::Opener));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Opening {
    rule: Option<OpeningRule>,
    position: Position,
    /// Those still to come.
    steps: Steps,
    black: Seat,
    offers_due: usize,
    offers: Vec<Cell>,
    history: Vec<(Seat, Choice)>,
    /// How much of `history` the rule asked for.
    negotiated: usize,
}

impl Opening {
    pub fn new(rules: Rules, rule: OpeningRule) -> Result<Opening, SpecError> {
        rule.check(rules)?;
        Ok(Opening {
            rule: Some(rule),
            steps: rule.steps(),
            ..Opening::settled(Position::new(rules))
        })
    }

    /// With no rule: the opener is Black, and the game goes on from `position`.
    pub fn settled(position: Position) -> Opening {
        Opening {
            rule: None,
            position,
            steps: &[],
            black: Seat::Opener,
            offers_due: USUAL_OFFERS,
            offers: Vec::new(),
            history: Vec::new(),
            negotiated: 0,
        }
    }

    /// The same from the start of the game of `end`, with its moves made.
    pub fn replaying(end: &Position) -> Opening {
        let played = end.placed().skip(end.stones_set_up());
        let history = played.map(|(cell, side)| (Seat::BOTH[side.index()], Choice::Stone(cell)));
        Opening { history: history.collect(), ..Opening::settled(end.clone()) }
    }

    /// The game as it stood after so many entries of its `history`.
    pub fn rewound(&self, length: usize) -> Opening {
        let mut start = self.position.clone();
        start.rewind(0);
        let steps = self.rule.map_or(&[][..], OpeningRule::steps);
        let mut game = Opening { rule: self.rule, steps, ..Opening::settled(start) };
        for &(_, choice) in self.history.iter().take(length) {
            game.choose(choice).expect("it has been allowed before");
        }
        game
    }

    pub fn rule(&self) -> Option<OpeningRule> {
        self.rule
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// `None` once the rule has no more to say.
    pub fn task(&self) -> Option<Task> {
        self.steps.first().map(|step| step.1)
    }

    /// Whether somebody has still to choose a colour.
    pub fn has_a_swap_ahead(&self) -> bool {
        let swaps = [Task::Colour, Task::ColourOrAddTwo, Task::ColourOrOfferTen];
        self.steps.iter().any(|step| swaps.contains(&step.1))
    }

    pub fn seat_to_act(&self) -> Seat {
        self.seat_of(self.steps.first().map_or(self.position.mover(), |step| step.0))
    }

    /// Who holds that colour now.
    pub fn seat_of(&self, colour: Player) -> Seat {
        if colour == Player::First { self.black } else { !self.black }
    }

    pub fn colour_of(&self, seat: Seat) -> Player {
        if seat == self.black { Player::First } else { Player::Second }
    }

    /// The fifth moves that are on offer. They are not stones.
    pub fn offers(&self) -> &[Cell] {
        &self.offers
    }

    /// How many there are to be.
    pub fn offers_due(&self) -> usize {
        self.offers_due
    }

    /// Every choice and move so far, with who made it.
    pub fn history(&self) -> &[(Seat, Choice)] {
        &self.history
    }

    /// How many stones came by the rule, and not as moves.
    pub fn stones_negotiated(&self) -> usize {
        self.history[..self.negotiated]
            .iter()
            .filter(|made| matches!(made.1, Choice::Stone(_)))
            .count()
    }

    /// All that `choose` takes now, apart from fouls.
    pub fn legal_choices(&self) -> Vec<Choice> {
        let cells = self.position.legal_moves();
        let candidates: Vec<_> = match self.task() {
            None | Some(Task::Place(_) | Task::Pick) => cells.map(Choice::Stone).collect(),
            Some(Task::Offer) => cells.map(Choice::Offer).collect(),
            Some(Task::Declare(most)) => (1..=most).map(Choice::Declare).collect(),
            Some(_) => {
                let [black, white] = Player::BOTH.map(Choice::Take);
                vec![black, white, Choice::AddTwo, Choice::OfferTen]
            }
        };
        candidates.into_iter().filter(|&choice| self.allows(choice)).collect()
    }

    fn is_central(&self, cell: Cell, side: usize) -> bool {
        let rules = self.position.rules();
        let (x, y) = rules.xy(cell);
        let centre = rules.width() as i32 / 2;
        (x - centre).abs().max((y - centre).abs()) <= side as i32 / 2
    }

    fn twin_among_offers(&self, cell: Cell) -> Option<Cell> {
        self.offers.iter().copied().find(|&offer| self.position.are_twins_on_the_board(cell, offer))
    }

    fn allows(&self, choice: Choice) -> bool {
        match (self.task(), choice) {
            (None, Choice::Stone(_)) => true,
            (Some(Task::Place(square)), Choice::Stone(cell)) => {
                square.is_none_or(|side| self.is_central(cell, side))
            }
            (Some(Task::Pick), Choice::Stone(cell)) => self.offers.contains(&cell),
            (Some(Task::Offer), Choice::Offer(cell)) => {
                self.position.is_legal(cell) && self.twin_among_offers(cell).is_none()
            }
            (Some(Task::Declare(most)), Choice::Declare(count)) => (1..=most).contains(&count),
            (
                Some(Task::Colour | Task::ColourOrAddTwo | Task::ColourOrOfferTen),
                Choice::Take(_),
            ) => true,
            (Some(Task::ColourOrAddTwo), Choice::AddTwo) => true,
            (Some(Task::ColourOrOfferTen), Choice::OfferTen) => true,
            _ => false,
        }
    }

    /// What is to be done now, as an order without a capital or a full stop.
    pub fn request(&self) -> String {
        let rules = self.position.rules();
        let stone = format!(
            "place stone {}, a {} one",
            self.position.ply() + 1,
            self.position.mover().colour()
        );
        match self.task() {
            None => "move".to_owned(),
            Some(Task::Place(None)) => format!("{stone}, anywhere"),
            Some(Task::Place(Some(1))) => format!("{stone}, on the centre"),
            Some(Task::Place(Some(side))) => {
                format!("{stone}, in the central {side}x{side} square")
            }
            Some(Task::Colour) => "take black or white".to_owned(),
            Some(Task::ColourOrAddTwo) => "take black or white, or add two stones".to_owned(),
            Some(Task::ColourOrOfferTen) => {
                "take black or white, or offer ten fifth moves".to_owned()
            }
            Some(Task::Declare(most)) => {
                format!("declare how many fifth moves are offered, from 1 to {most}")
            }
            Some(Task::Offer) => {
                format!("offer fifth move {} of {}", self.offers.len() + 1, self.offers_due)
            }
            Some(Task::Pick) => {
                let names: Vec<_> = self.offers.iter().map(|&cell| rules.move_name(cell)).collect();
                format!("pick the fifth stone from {}", names.join(" "))
            }
        }
    }

    fn refusal(&self) -> OpeningError {
        OpeningError(format!("the task is to {}", self.request()))
    }

    fn reason_against(&self, choice: Choice) -> OpeningError {
        let name = |cell| self.position.rules().move_name(cell);
        match (self.task(), choice) {
            (Some(Task::Offer), Choice::Offer(cell)) if self.position.is_legal(cell) => {
                OpeningError(match self.twin_among_offers(cell).filter(|&twin| twin != cell) {
                    Some(twin) => {
                        format!("{} is symmetric to the offer {}", name(cell), name(twin))
                    }
                    None => format!("{} is on offer already", name(cell)),
                })
            }
            (Some(Task::Offer), Choice::Offer(_)) => {
                OpeningError("an offer must be an empty cell".into())
            }
            _ => self.refusal(),
        }
    }

    /// For the seat to act. After a refusal all is as it was. A foul is played, and loses the game.
    pub fn choose(&mut self, choice: Choice) -> Result<(), OpeningError> {
        if !self.allows(choice) {
            return Err(self.reason_against(choice));
        }
        let seat = self.seat_to_act();
        let mut next_steps = self.steps.get(1..).unwrap_or_default();
        match choice {
            Choice::Stone(cell) => {
                self.position.play(cell).map_err(|cause| OpeningError(cause.to_string()))?;
                self.offers.clear();
            }
            Choice::Take(colour) => self.black = if colour == Player::First { seat } else { !seat },
            Choice::AddTwo => next_steps = AFTER_ADD_TWO,
            Choice::OfferTen => {
                self.offers_due = 10;
                next_steps = AFTER_OFFER_TEN;
            }
            Choice::Declare(count) => self.offers_due = count,
            Choice::Offer(cell) => {
                self.offers.push(cell);
                if self.offers.len() < self.offers_due {
                    next_steps = self.steps;
                }
            }
        }
        self.negotiated += usize::from(self.task().is_some());
        self.steps = next_steps;
        self.history.push((seat, choice));
        Ok(())
    }
}
