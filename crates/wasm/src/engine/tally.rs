//! What the site's tally keeps of a finished game. The tally itself lies in the browser's storage.

use inarow_base::Result;
use inarow_game::Seat;
use inarow_page::{Finished, Menu, PEOPLE};
use serde_json::{Value as Json, json};

/// The engine that a person played, and that person's points. `null` for any other game.
pub fn entry(menu: &Menu, game: &Finished) -> Result<Json> {
    let (end, names) = game.checked(menu)?;
    let person = Seat::BOTH.into_iter().find(|seat| names[seat.index()] == PEOPLE[0]);
    let entry = person.zip(end.position().outcome()).map(|(seat, outcome)| {
        json!({ "engine": names[(!seat).index()], "points": outcome.points_for(end.colour_of(seat)) })
    });
    Ok(entry.unwrap_or_default())
}
