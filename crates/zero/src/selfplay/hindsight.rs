//! A second look at a finished game, with the prover.
//!
//! A short search misses long wins by threats, and the game's result then mislabels every position
//! before. Asking the prover at each move would cost several times the search, and most of the wins
//! that it finds are won anyway. So it is asked afterwards, where a side stood best and did not win.

use std::cell::RefCell;
use std::sync::Arc;

use inarow_base::{Error, Result};
use inarow_data::{GameRecord, Search};
use inarow_engines::{By, ByWindows, MOVES_IN_AN_EVALUATION, Prover, Win};
use inarow_game::{Outcome, Player, Position};

/// The fewest moves that are worth spending on a position. Most wins take more.
const LEAST_MOVES: f64 = 3000.0;

/// Ends the game with a win that was missed, if this `share` of its search's effort finds one. Then
/// takes the move that allowed the win out of the policy before it.
pub(super) fn correct(record: &mut GameRecord, share: f64) -> Result<()> {
    let moves = share * (record.evaluations * MOVES_IN_AN_EVALUATION) as f64;
    // More effort goes in equal parts into more positions, and into longer searches.
    let positions = (moves / LEAST_MOVES).sqrt().round().max(1.0);
    for ply in missed_chances(record).into_iter().take(positions as usize) {
        let position =
            Position::from_moves(record.rules, &record.moves[..ply]).map_err(Error::failed)?;
        if let Some(win) = prove(&position, (moves / positions) as u64)? {
            end_with(record, position, &win)?;
            break;
        }
    }
    disown_the_losing_move(record);
    Ok(())
}

/// The plies at which a side that did not win stood better than at its moves before and after, the
/// best first.
fn missed_chances(record: &GameRecord) -> Vec<usize> {
    let search_at = |ply: usize| record.searches.get(ply.checked_sub(record.start())?);
    let value_at = |ply| search_at(ply).and_then(|search| search.value).unwrap_or(-1.0);
    let is_a_peak =
        |ply: usize| value_at(ply) >= value_at(ply.wrapping_sub(2)).max(value_at(ply + 2));
    let is_missed = |&ply: &usize| {
        record.outcome != Outcome::Win(Player::at_ply(ply)) && value_at(ply) > 0.0 && is_a_peak(ply)
    };
    let mut plies: Vec<_> = (record.start()..record.moves.len()).filter(is_missed).collect();
    plies.sort_by(|&one, &other| value_at(other).total_cmp(&value_at(one)));
    plies
}

/// It asks no net, so it gives the same games whether or not they are played in batches.
fn prove(position: &Position, most_moves: u64) -> Result<Option<Arc<Win>>> {
    thread_local!(static PROVER: RefCell<Prover> = RefCell::default());
    let must_stop = |moves| moves >= most_moves;
    let finding =
        PROVER.with_borrow_mut(|it| it.prove(position, By::Threats, &mut ByWindows, &must_stop));
    Ok(finding.map_err(Error::failed)?.win().cloned())
}

/// Replaces the game from `position` on by the main line of `win`, with each move as its own policy.
fn end_with(record: &mut GameRecord, mut position: Position, win: &Win) -> Result<()> {
    let (start, ply) = (record.start(), position.ply());
    let outcome = Outcome::Win(position.mover());
    for cell in win.main_line(&position) {
        position.play(cell).map_err(Error::failed)?;
    }
    let GameRecord { moves, searches, reason, .. } =
        GameRecord::from_moves(&position, ply, outcome, "proof");
    let proven = (ply..).zip(searches).map(|(ply, mut search): (_, Search)| {
        search.value = Some(outcome.value_for(Player::at_ply(ply)));
        search.with_draw(Some(0.0))
    });
    record.searches.truncate(ply - start);
    record.searches.extend(proven);
    record.moves = moves;
    record.outcome = outcome;
    record.reason = reason;
    Ok(())
}

/// The loser's last search that had not seen the loss chose a move that loses by force.
fn disown_the_losing_move(record: &mut GameRecord) {
    let start = record.start();
    let is_proven = |search: &Search| search.value.is_none_or(|value| value.abs() == 1.0);
    let Some(last_open) = record.searches.iter().rposition(|search| !is_proven(search)) else {
        return;
    };
    let is_the_losers = record.outcome == Outcome::Win(!Player::at_ply(start + last_open));
    let is_a_foul = last_open + 1 == record.searches.len();
    if !is_the_losers || is_a_foul {
        return;
    }
    let played = record.moves[start + last_open];
    let search = &mut record.searches[last_open];
    let others = search.policy.iter().copied().filter(|&(cell, _)| cell != played);
    // With no other move, the played one stays.
    search.policy = Search::new(played, &others.collect::<Vec<_>>(), None).policy;
}

#[cfg(test)]
mod tests {
    use inarow_game::Rules;

    use super::*;

    /// Black is to move, and h8 makes a four and a three.
    const WON: &str = "e8d8f8a1g8a15h9o1h10o15";

    /// Black overlooks h8, White takes it, and the game is given up as drawn.
    fn thrown_away(value_of_black: f32) -> GameRecord {
        let end = Position::from_notation(Rules::GOMOKU, &format!("{WON}c14h8")).unwrap();
        let mut record = GameRecord::from_moves(&end, 9, Outcome::Draw, "");
        for (search, value) in record.searches.iter_mut().zip([-0.1, value_of_black, 0.0]) {
            search.value = Some(value);
        }
        record.searches[0].policy = vec![(record.moves[9], 0.8), (record.moves[11], 0.2)];
        record.evaluations = 300;
        record
    }

    #[test]
    fn a_missed_win_ends_the_game_and_corrects_both_policies() {
        let mut record = thrown_away(0.3);
        let defence = record.moves[11];
        correct(&mut record, 0.5).unwrap();
        let end = Position::from_moves(record.rules, &record.moves).unwrap();
        assert_eq!(
            [end.outcome(), Some(record.outcome)],
            [Some(Outcome::Win(Player::at_ply(10))); 2]
        );
        assert_eq!(record.start(), 9);
        assert_eq!(record.searches[0].policy, [(defence, 1.0)]);
        assert_eq!(record.searches[1].policy, [(defence, 1.0)]);
        assert_eq!([1, 2].map(|offset| record.searches[offset].value), [Some(1.0), Some(-1.0)]);
    }

    #[test]
    fn the_prover_is_not_asked_where_a_side_felt_worse() {
        let mut record = thrown_away(-0.3);
        correct(&mut record, 0.5).unwrap();
        assert_eq!(record, thrown_away(-0.3));
    }
}
