//! Results that are added up for each pairing, in the two forms of Gomocup's rating list:
//! `north - south: 7 : 3` with the wins of each, and `"north" 7 2 3 "south"` with the draws between.

use std::collections::BTreeSet;

use inarow_base::text::{Document, content_lines, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player};

use super::{GameResult, Reading};

const MOST_GAMES: u64 = 10_000_000;

struct Counts<'a> {
    names: [&'a str; 2],
    wins: u32,
    /// `None` where the form has no place for them.
    draws: Option<u32>,
    losses: u32,
}

fn without_draws(line: &str) -> Option<Counts<'_>> {
    let (rest, losses) = line.rsplit_once(':')?;
    let (names, wins) = rest.rsplit_once(':')?;
    let (one, other) = names.split_once(" - ").or_else(|| names.split_once(" – "))?;
    if other.rsplit_once(':').is_some_and(|(_, third)| third.trim().parse::<f64>().is_ok()) {
        return None;
    }
    let [wins, losses] = [wins, losses].map(|count| count.trim().parse().ok());
    Some(Counts { names: [one, other], wins: wins?, draws: None, losses: losses? })
}

fn with_draws(line: &str) -> Option<Counts<'_>> {
    let ["", one, counts, other, ""] = line.split('"').collect::<Vec<_>>()[..] else { return None };
    let counts = counts.split_whitespace().map(|count| count.parse().ok());
    let [wins, draws, losses] = counts.collect::<Option<Vec<_>>>()?[..] else { return None };
    Some(Counts { names: [one, other], wins, draws: Some(draws), losses })
}

fn parse(line: &str) -> Option<Counts<'_>> {
    without_draws(line).or_else(|| with_draws(line))
}

/// Whether `head` begins with such lines, perhaps after a title.
pub(super) fn begins(head: &str) -> bool {
    content_lines(head).take(2).any(|(_, line)| parse(line).is_some())
}

pub(super) fn read(document: Document, reading: &mut Reading) -> Result<()> {
    let path = reading.path;
    let mut games = 0;
    let mut totals_without_draws = BTreeSet::new();
    for (place, line) in document.into_lines().enumerate() {
        let (line, text) = line?;
        let Some(Counts { names, wins, draws, losses }) = parse(&text) else {
            let shown = excerpt(&text, 60);
            let fault = |cause| Error::at_line(path, line, format!("{shown:?} {cause}"));
            match text.as_str() {
                _ if text.starts_with('#') => {}
                _ if place == 0 && text.matches([':', '"']).count() < 2 => {
                    log::warn!("{}", fault("is passed over as a title"))
                }
                _ => return Err(fault("is not like \"north - south: 7 : 3\"")),
            }
            continue;
        };
        let counts = [wins, draws.unwrap_or(0), losses].map(u64::from);
        let total: u64 = counts.iter().sum();
        totals_without_draws.extend(draws.is_none().then_some(total));
        games += total;
        if games > MOST_GAMES {
            return Err(Error::at_line(path, line, "more games than the limit of 10 million"));
        }
        let outcomes = [Outcome::Win(Player::First), Outcome::Draw, Outcome::Win(Player::Second)];
        for (outcome, count) in outcomes.into_iter().zip(counts) {
            let game =
                GameResult { has_colours: false, ..GameResult::new(names, outcome, "", line) };
            (0..count).try_for_each(|_| reading.add(game.clone()))?;
        }
    }
    if totals_without_draws.len() > 1 {
        let path = path.display();
        log::warn!(
            "{path}: its pairings differ in their games; any draws are not listed, and so not rated"
        );
    }
    Ok(())
}
