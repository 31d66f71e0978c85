//! The answers under an opening rule: to SWAP2BOARD, and to Yixin-Board's steps of Swap2 and Soosõrv.

use inarow_base::Error;
use inarow_engines::EngineError;
use inarow_game::{Cell, Choice, Opening, OpeningRule, Player, Position, Rules};

use super::thinker::Thinker;
use crate::wire;

/// One answer may take a choice of colour and then stones, each with this share of the time.
const SHARE_OF_A_STEP: f64 = 0.45;

fn opening_after(rules: Rules, rule: OpeningRule, choices: &[Choice]) -> Result<Opening, String> {
    let mut opening = Opening::new(rules, rule).map_err(|error| error.to_string())?;
    for &choice in choices {
        opening.choose(choice).map_err(|error| error.to_string())?;
    }
    Ok(opening)
}

pub(super) fn swap2_at(position: &Position) -> Result<Opening, String> {
    let mut choices: Vec<_> = position.moves().iter().copied().map(Choice::Stone).collect();
    match choices.len() {
        0 | 3 => {}
        5 => choices.insert(3, Choice::AddTwo),
        other => return Err(format!("SWAP2BOARD takes 0, 3 or 5 stones, not {other}")),
    }
    opening_after(position.rules(), OpeningRule::Swap2, &choices)
}

/// Soosõrv at one of Yixin-Board's six steps. `cells` are the stones, and in the last step the offers
/// too. Who has swapped before does not matter, as the choice is ours either way.
pub(super) fn soosyrv_at(
    rules: Rules,
    step: usize,
    cells: &[Cell],
    declared: Option<usize>,
) -> Result<Opening, String> {
    let (stones, listed) = cells.split_at(cells.len().min(4));
    let due = [0, 3, 3, 4, 4, 4][step - 1];
    if stones.len() != due || listed.is_empty() == (step == 6) {
        return Err(format!("step {step} of Soosorv does not take {} stones", cells.len()));
    }
    // Yixin-Board lets people offer symmetric moves, of which one stands for all.
    let position = Position::from_moves(rules, stones).map_err(|error| error.to_string())?;
    let mut offers = Vec::new();
    for &cell in listed {
        if !offers.iter().any(|&known| position.are_twins_on_the_board(known, cell)) {
            offers.push(cell);
        }
    }
    let mut choices: Vec<_> = stones.iter().copied().map(Choice::Stone).collect();
    if step >= 3 {
        choices.insert(3, Choice::Take(Player::Second));
    }
    if step >= 4 {
        choices.push(Choice::Declare(declared.unwrap_or(offers.len())));
    }
    if step >= 5 {
        choices.push(Choice::Take(Player::First));
    }
    choices.extend(offers.into_iter().map(Choice::Offer));
    opening_after(rules, OpeningRule::Soosyrv8, &choices)
}

/// Makes our choices until it is the other's turn, or until we have taken a colour.
pub(super) fn choose(
    thinker: &mut Thinker,
    opening: &mut Opening,
) -> Result<Vec<Choice>, EngineError> {
    let share = if opening.position().ply() == 0 { 1.0 } else { SHARE_OF_A_STEP };
    let limits = thinker.limits.share(share, opening.position());
    let seat = opening.seat_to_act();
    let mut made = Vec::new();
    while opening.task().is_some()
        && opening.seat_to_act() == seat
        && !matches!(made.last(), Some(Choice::Take(_)))
    {
        for choice in thinker.engine.decide(opening, &limits, thinker.rng)?.choices {
            opening.choose(choice).map_err(Error::failed)?;
            made.push(choice);
        }
    }
    Ok(made)
}

/// For SWAP2BOARD, the stones that we add: none if we take Black.
pub(super) fn add_stones(
    mut thinker: Thinker,
    mut opening: Opening,
) -> Result<Vec<Cell>, EngineError> {
    let before = opening.position().ply();
    let choices = choose(&mut thinker, &mut opening)?;
    let position = opening.position();
    let mut cells = position.moves()[before..].to_vec();
    if choices.last() == Some(&Choice::Take(Player::Second)) {
        let limits = thinker.limits.share(SHARE_OF_A_STEP, position);
        cells.push(thinker.engine.think(position, &limits, thinker.rng)?.best);
    }
    Ok(cells)
}

/// What Yixin-Board is to be told of the `choices` that follow `before`.
pub(super) fn messages(before: &Opening, choices: &[Choice]) -> String {
    let rules = before.position().rules();
    let is_swap2 = before.rule() == Some(OpeningRule::Swap2);
    let point = |cell| wire::point_text(rules, cell).replace(',', " ");
    let mut stones = before.position().ply();
    let mut lines = Vec::<String>::new();
    for &choice in choices {
        match choice {
            Choice::Stone(cell) if !before.offers().is_empty() => {
                lines.push(format!("MOVE5C {}", point(cell)));
            }
            Choice::Stone(cell) => {
                stones += 1;
                lines.push(format!("MOVE{stones} {}", point(cell)));
            }
            Choice::Take(colour) => {
                let which = if stones == 3 { 1 } else { 2 };
                // Under Swap2, a yes always means that we take Black.
                let held = before.colour_of(before.seat_to_act());
                let is_yes = if is_swap2 { colour == Player::First } else { colour != held };
                lines.push(format!("SWAP{which} {}", if is_yes { "YES" } else { "NO" }));
            }
            Choice::Declare(count) => {
                let fourth_move = lines.pop().unwrap_or_default();
                lines.push(format!("{fourth_move} {count}"));
            }
            Choice::Offer(cell) => lines.push(format!("MOVE5 {}", point(cell))),
            _ => {}
        }
    }
    if matches!(choices.first(), Some(Choice::Offer(_))) {
        lines.insert(0, "MOVE5 REFRESH".to_owned());
        lines.push("MOVE5 DONE".to_owned());
    }
    let rule = if is_swap2 { "SWAP2" } else { "SOOSORV" };
    lines.iter().map(|line| format!("MESSAGE {rule} {line}")).collect::<Vec<_>>().join("\n")
}
