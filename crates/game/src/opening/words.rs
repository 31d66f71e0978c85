//! Choices as text: `h8 i9 j10 n=2 white g7 offer:g8 offer:i8 g8`.

use super::{Choice, Opening, OpeningError, OpeningRule, Task};
use crate::{Player, Rules};

const ADD_TWO: &str = "add-two";
const OFFER_TEN: &str = "offer-ten";

impl Choice {
    /// As it is typed.
    pub fn word(self, rules: Rules) -> String {
        match self {
            Choice::Stone(cell) => rules.move_name(cell),
            Choice::Take(player) => player.colour().to_owned(),
            Choice::AddTwo => ADD_TWO.to_owned(),
            Choice::OfferTen => OFFER_TEN.to_owned(),
            Choice::Declare(count) => format!("n={count}"),
            Choice::Offer(cell) => format!("offer:{}", rules.move_name(cell)),
        }
    }
}

impl Opening {
    /// Makes the choices that `text` lists, and then plays any moves that follow them.
    pub fn from_words(
        rules: Rules,
        rule: OpeningRule,
        text: &str,
    ) -> Result<Opening, OpeningError> {
        let mut opening = Opening::new(rules, rule)?;
        for word in
            text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
        {
            let place = opening.history.len() + 1;
            let chosen = opening.parse_choice(word).and_then(|choice| opening.choose(choice));
            let word: String = word.chars().take(20).collect();
            chosen.map_err(|cause| OpeningError(format!("choice {place} ({word}): {cause}")))?;
        }
        Ok(opening)
    }

    /// One word. Where nothing else can be meant, a bare cell is an offer and a bare number is n.
    pub fn parse_choice(&self, word: &str) -> Result<Choice, OpeningError> {
        let word = word.trim().to_lowercase();
        let cell = |text| {
            self.position.parse_move(text).map_err(|cause| match self.task() {
                Some(_) => self.refusal(),
                None => OpeningError(cause.to_string()),
            })
        };
        let count = word.trim_start_matches("n=").parse();
        Ok(match (word.as_str(), self.task()) {
            (_, None) => Choice::Stone(cell(&word)?),
            ("black", _) => Choice::Take(Player::First),
            ("white", _) => Choice::Take(Player::Second),
            (ADD_TWO, _) => Choice::AddTwo,
            (OFFER_TEN, _) => Choice::OfferTen,
            (_, Some(Task::Declare(_))) => Choice::Declare(count.map_err(|_| self.refusal())?),
            (_, Some(Task::Offer)) => Choice::Offer(cell(word.trim_start_matches("offer:"))?),
            _ => Choice::Stone(cell(&word)?),
        })
    }

    /// The choices that the rule has asked for, without the moves after them.
    pub fn words(&self) -> String {
        let choices = self.history[..self.negotiated].iter();
        choices.map(|made| made.1.word(self.position.rules())).collect::<Vec<_>>().join(" ")
    }
}
