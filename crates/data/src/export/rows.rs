//! The positions that an export holds.

use inarow_base::Result;
use inarow_game::{Cell, Position, Symmetry};

use crate::{Dataset, GameRecord};

/// One position of an export, already turned by its symmetry.
pub(super) struct Row<'a> {
    pub game: u64,
    pub symmetry: usize,
    pub position: &'a Position,
    pub played: Cell,
    pub policy: &'a [(Cell, f32)],
    /// Both for the side to move.
    pub result: f32,
    pub value: Option<f32>,
}

pub(super) fn for_each_numbered(
    dataset: &Dataset,
    mut visit: impl FnMut(u64, GameRecord) -> Result<()>,
) -> Result<u64> {
    let mut games = 0;
    dataset.for_each(|record| {
        games += 1;
        visit(games - 1, record)
    })?;
    Ok(games)
}

/// Visits each searched position, in every orientation or as played. Returns how many there were.
pub(super) fn for_each_row(
    dataset: &Dataset,
    symmetries: bool,
    mut visit: impl FnMut(Row) -> Result<()>,
) -> Result<u64> {
    let mut rows = 0;
    for_each_numbered(dataset, |game, record| {
        let rules = record.rules;
        let images = if symmetries { rules.symmetries() } else { &[Symmetry::IDENTITY] };
        for (symmetry, image) in images.iter().enumerate() {
            let turn = |cell| image.apply(rules, cell);
            let mut position = Position::new(rules);
            for (ply, search) in record.positions() {
                record.moves[position.ply()..ply]
                    .iter()
                    .for_each(|&cell| position.play_unchecked(turn(cell)));
                let policy: Vec<_> =
                    search.policy.iter().map(|&(cell, p)| (turn(cell), p)).collect();
                let played = turn(record.moves[ply]);
                let result = record.outcome.value_for(position.mover());
                visit(Row {
                    game,
                    symmetry,
                    position: &position,
                    played,
                    policy: &policy,
                    result,
                    value: search.value,
                })?;
                rows += 1;
            }
        }
        Ok(())
    })?;
    Ok(rows)
}
