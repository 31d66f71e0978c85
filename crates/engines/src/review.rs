//! Going through a game: the chances after each move, and where a side went wrong.

use inarow_base::seed::Stream;
use inarow_base::{Error, Result};
use inarow_game::{Cell, Player, Position, Rules};
use inarow_search::Proof;
use serde_json::{Value as Json, json};

use crate::best_lines::{best_moves, line_of};
use crate::{Analysis, By, Engine, GuidedProver, Limits};

/// Of the time for a position. The rest is for second looks at the few that need them.
const SHARE_FOR_THE_ENGINE: f64 = 0.55;
const SHARE_FOR_THE_PROVER: f64 = 0.3;
/// The least loss of win chance for each.
const MISTAKE: f32 = 0.1;
const BLUNDER: f32 = 0.25;
/// A game slips away when a side's win chance goes from the first of these to the second.
const STILL_OPEN: f32 = 0.4;
const AS_GOOD_AS_LOST: f32 = 0.15;
/// How many other moves are tried, to see whether a forced win could have been avoided.
const ALTERNATIVES: usize = 4;
/// A move is not to be called better only because its refutation takes a little longer to find.
const TIMES_AS_LONG_FOR_AN_ALTERNATIVE: f64 = 4.0;
const LONGEST_UNPROVEN_LINE: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    Mistake,
    Blunder,
    /// There was a forced win, and the move gave it up.
    MissedWin,
    /// The move gave the other side a forced win, and another would not have.
    AllowedWin,
    /// Of the moves over which a game slipped away without any other mark, the one that lost most.
    TurningPoint,
}

impl Mark {
    /// The word used in files.
    pub fn name(self) -> &'static str {
        ["mistake", "blunder", "missed-win", "allowed-win", "turning-point"][self as usize]
    }
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ReviewedMove {
    pub cell: Cell,
    pub player: Player,
    /// The first player's win chance after it, from 0 to 1. A draw counts a half.
    pub chance: f32,
    /// How much of its own win chance the mover lost by it.
    pub loss: f32,
    pub mark: Option<Mark>,
    /// For a marked move, the line that should have been played in its place.
    pub better: Vec<Cell>,
    /// The other side's forced win after it, if one is proven.
    pub forced_win: Vec<Cell>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Review {
    /// Before the first move that was reviewed.
    pub start: Position,
    /// The first player's win chance there.
    pub chance: f32,
    /// So many of the `moves` were the opening, and are not judged.
    pub given: usize,
    pub moves: Vec<ReviewedMove>,
}

/// What is known of one position, for its side to move.
struct Look {
    position: Position,
    analysis: Option<Analysis>,
    value: f32,
    /// Empty unless a win is proven.
    win: Vec<Cell>,
    is_lost: bool,
}

impl Look {
    fn chance_for(&self, player: Player) -> f32 {
        let value = match (self.is_lost, self.win.is_empty()) {
            (true, _) => -1.0,
            (_, false) => 1.0,
            _ => self.value,
        };
        (1.0 + if player == self.position.mover() { value } else { -value }) / 2.0
    }
}

struct Reviewer<'a> {
    engine: &'a mut dyn Engine,
    prover: GuidedProver,
    for_the_engine: Limits,
    for_the_prover: Limits,
    rng: &'a mut Stream,
}

impl Reviewer<'_> {
    fn forced_win(&mut self, position: &Position) -> Result<Vec<Cell>> {
        let finding = self.prover.prove(position, By::Threats, &self.for_the_prover)?;
        Ok(finding.win().map(|win| win.main_line(position)).unwrap_or_default())
    }

    fn look_at(&mut self, position: Position) -> Result<Look> {
        if let Some(outcome) = position.outcome() {
            let value = outcome.value_for(position.mover());
            let is_lost = value < 0.0;
            return Ok(Look { position, analysis: None, value, win: Vec::new(), is_lost });
        }
        let analysis = self.engine.think(&position, &self.for_the_engine, self.rng)?;
        let value = analysis.value.or_else(|| self.engine.static_evaluation(&position));
        let no_value =
            "this engine gives positions no value, so it cannot review; try net, alphabeta or uct";
        let value = value.ok_or_else(|| Error::usage(no_value))?;
        let mut win = self.forced_win(&position)?;
        if win.is_empty() && matches!(analysis.proof, Some(Proof::Win(_))) {
            win.clone_from(&analysis.line);
        }
        let is_lost = matches!(analysis.proof, Some(Proof::Loss(_)));
        Ok(Look { position, analysis: Some(analysis), value, win, is_lost })
    }

    /// Carries what is proven on one side of the move `played` over to the other.
    fn connect(&mut self, before: &mut Look, played: Cell, after: &mut Look) -> Result<()> {
        if after.is_lost && before.win.is_empty() {
            let rest = after.analysis.iter().flat_map(|analysis| &analysis.line);
            before.win = std::iter::once(&played).chain(rest).copied().collect();
        }
        if !after.is_lost && !before.win.is_empty() && before.position.is_legal(played) {
            after.is_lost = before.win[0] == played
                || self
                    .prover
                    .prove_move(&before.position, played, &self.for_the_prover)?
                    .win()
                    .is_some();
        }
        Ok(())
    }

    /// The line of a move other than `played` after which no forced win is found.
    fn way_out(&mut self, look: &Look, played: Cell) -> Result<Option<Vec<Cell>>> {
        let Some(analysis) = &look.analysis else { return Ok(None) };
        for cell in best_moves(&look.position, analysis, ALTERNATIVES)? {
            let mut next = look.position.clone();
            next.play_unchecked(cell);
            let longer = self.for_the_prover.share(TIMES_AS_LONG_FOR_AN_ALTERNATIVE, &next);
            if cell == played || self.prover.prove(&next, By::Threats, &longer)?.win().is_some() {
                continue;
            }
            let line = line_of(self.engine, &look.position, cell, &self.for_the_engine, self.rng)?;
            if !matches!(line.proof, Some(Proof::Loss(_))) {
                return Ok(Some(line.moves));
            }
        }
        Ok(None)
    }

    /// `looks` begins with the position before the move.
    fn judge(&mut self, looks: &[Look], played: Cell) -> Result<ReviewedMove> {
        let (before, after) = (&looks[0], &looks[1]);
        let player = before.position.mover();
        let loss = (before.chance_for(player) - after.chance_for(player)).max(0.0);
        let wins_later = looks.get(2).is_some_and(|look| !look.win.is_empty());
        let own_line = before.analysis.as_ref().filter(|analysis| analysis.best != played);
        let (mark, mut better) = if before.is_lost || after.is_lost {
            (None, Vec::new())
        } else if !before.win.is_empty() && (loss >= MISTAKE || !wins_later) {
            (Some(Mark::MissedWin), before.win.clone())
        } else if !after.win.is_empty() {
            let way_out = self.way_out(before, played)?;
            (way_out.as_ref().map(|_| Mark::AllowedWin), way_out.unwrap_or_default())
        } else if let Some(analysis) = own_line.filter(|_| loss >= MISTAKE) {
            let mark = if loss >= BLUNDER { Mark::Blunder } else { Mark::Mistake };
            (Some(mark), analysis.line.clone())
        } else {
            (None, Vec::new())
        };
        if mark != Some(Mark::MissedWin) {
            better.truncate(LONGEST_UNPROVEN_LINE);
        }
        let chance = after.chance_for(Player::First);
        let forced_win = after.win.clone();
        Ok(ReviewedMove { cell: played, player, chance, loss, mark, better, forced_win })
    }
}

/// Where the loser's chance slid away although none of its moves there is marked. `looks` are the
/// positions before each of the `moves`, and after the last.
fn turning_point(looks: &[Look], moves: &[ReviewedMove]) -> Option<usize> {
    let last = looks.last()?;
    let loser = Player::BOTH.into_iter().find(|&side| last.chance_for(side) <= AS_GOOD_AS_LOST)?;
    let chances: Vec<_> = looks.iter().map(|look| look.chance_for(loser)).collect();
    // A side that was always behind begins to slide from the best that it had.
    let top = chances.iter().copied().fold(0.0, f32::max).min(STILL_OPEN);
    let from = chances.iter().rposition(|&chance| chance >= top)?;
    let to = from + chances[from..].iter().position(|&chance| chance <= AS_GOOD_AS_LOST)?;
    // What a move has lost may show only after the reply.
    let own = (from.saturating_sub(1)..to).filter(|&at| moves[at].player == loser);
    let drop = |at: usize| chances[at] - chances[(at + 2).min(to)];
    let is_explained = own.clone().any(|at| moves[at].mark.is_some());
    let has_slid = top - chances[to] >= MISTAKE;
    own.max_by(|&a, &b| drop(a).total_cmp(&drop(b))).filter(|_| has_slid && !is_explained)
}

impl ReviewedMove {
    /// What is wrong with it, in a sentence or two. Empty unless it is marked.
    pub fn remark(&self, rules: Rules) -> String {
        let better: Vec<_> = self.better.iter().map(|&cell| rules.move_name(cell)).collect();
        let better = better.join(" ");
        let cost = format!("it loses {:.0} points of win chance", 100.0 * self.loss);
        match self.mark {
            None => String::new(),
            Some(Mark::Mistake) => format!("A mistake: {cost}. Better is {better}."),
            Some(Mark::Blunder) => format!("A blunder: {cost}. Better is {better}."),
            Some(Mark::MissedWin) => format!("It misses a forced win: {better}."),
            Some(Mark::AllowedWin) => {
                format!("It allows a forced win. None was found against {better}.")
            }
            Some(Mark::TurningPoint) => {
                let advice = (!better.is_empty()).then(|| format!(" Better may be {better}."));
                let remark = "The turning point: the game slips away here, with no clear mistake.";
                remark.to_owned() + &advice.unwrap_or_default()
            }
        }
    }
}

impl Review {
    /// Of the game that ends in `end`. The `move_time` of `limits` is for each position. The first
    /// `given` stones were not played to win, as under an opening rule, and get no marks.
    pub fn of(
        end: &Position,
        given: usize,
        engine: &mut dyn Engine,
        limits: &Limits,
        rng: &mut Stream,
        mut after_each: impl FnMut(),
    ) -> Result<Review> {
        engine.new_game()?;
        let mut reviewer = Reviewer {
            engine,
            prover: GuidedProver::new(end.rules()),
            for_the_engine: Limits { wants_value: true, ..limits.share(SHARE_FOR_THE_ENGINE, end) },
            for_the_prover: limits.share(SHARE_FOR_THE_PROVER, end),
            rng,
        };
        let played = &end.moves()[end.stones_set_up()..];
        let mut looks = Vec::new();
        for ply in end.stones_set_up()..=end.ply() {
            let mut position = end.clone();
            position.rewind(ply);
            looks.push(reviewer.look_at(position)?);
            after_each();
        }
        for (at, &cell) in played.iter().enumerate().rev() {
            let (earlier, later) = looks.split_at_mut(at + 1);
            reviewer.connect(&mut earlier[at], cell, &mut later[0])?;
        }
        let given = given.saturating_sub(end.stones_set_up()).min(played.len());
        let mut moves = Vec::new();
        for (at, &cell) in played.iter().enumerate() {
            let mut judged = reviewer.judge(&looks[at..], cell)?;
            if at < given {
                judged.mark = None;
                judged.better.clear();
            }
            moves.push(judged);
        }
        if let Some(at) = turning_point(&looks[given..], &moves[given..]).map(|at| given + at) {
            let other = looks[at].analysis.iter().filter(|analysis| analysis.best != played[at]);
            let line = other.flat_map(|analysis| &analysis.line).take(LONGEST_UNPROVEN_LINE);
            moves[at].better = line.copied().collect();
            moves[at].mark = Some(Mark::TurningPoint);
        }
        let chance = looks[0].chance_for(Player::First);
        Ok(Review { start: looks.swap_remove(0).position, chance, given, moves })
    }

    /// A sentence that names the opening, if one was given.
    pub fn opening(&self) -> Option<String> {
        let names = self.moves[..self.given].iter().map(|one| self.rules().move_name(one.cell));
        let names = Vec::from_iter(names).join(" ");
        (self.given > 0).then(|| format!("The opening {names} was given, and is not judged."))
    }

    pub fn rules(&self) -> Rules {
        self.start.rules()
    }

    /// For the pages that show it.
    #[doc(hidden)]
    pub fn to_json(&self) -> Json {
        let named =
            |&cell: &Cell| json!({ "cell": cell.index(), "name": self.rules().move_name(cell) });
        let line = |cells: &[Cell]| Json::from_iter(cells.iter().map(named));
        let moves = self.moves.iter().map(|one| {
            json!({
                "move": named(&one.cell), "side": one.player.index(), "chance": one.chance, "loss": one.loss,
                "mark": one.mark.map(Mark::name), "better": line(&one.better), "forced": line(&one.forced_win),
            })
        });
        let remarks = self.moves.iter().enumerate().map(|(at, one)| match at < self.given {
            true => "A move of the opening, which is not judged.".to_owned(),
            false => one.remark(self.rules()),
        });
        json!({ "chance": self.chance, "opening": self.opening(), "moves": Json::from_iter(moves), "remarks": Json::from_iter(remarks) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For a game in which Black's chance takes these values, and the moves at `marked` are blunders.
    fn turn_of(chances: &[f32], marked: &[usize]) -> Option<usize> {
        let look = |chance: &f32| Look {
            position: Position::new(Rules::GOMOKU),
            analysis: None,
            value: 2.0 * chance - 1.0,
            win: Vec::new(),
            is_lost: false,
        };
        let reviewed = |at| ReviewedMove {
            cell: Cell::default(),
            player: Player::at_ply(at),
            chance: chances[at + 1],
            loss: 0.0,
            mark: marked.contains(&at).then_some(Mark::Blunder),
            better: Vec::new(),
            forced_win: Vec::new(),
        };
        let moves: Vec<_> = (0..chances.len() - 1).map(reviewed).collect();
        turning_point(&chances.iter().map(look).collect::<Vec<_>>(), &moves)
    }

    #[test]
    fn a_slow_loss_has_a_turning_point_unless_a_mark_explains_it() {
        let slide = [0.5, 0.48, 0.45, 0.41, 0.38, 0.3, 0.22, 0.18, 0.12, 0.05, 0.0];
        assert_eq!(turn_of(&slide, &[]), Some(4));
        assert_eq!(turn_of(&slide, &[8]), Some(4), "that mark comes when all is lost");
        assert_eq!(turn_of(&slide, &[6]), None);
        assert_eq!(turn_of(&slide.map(|chance| 1.0 - chance), &[]), Some(5));
        assert_eq!(turn_of(&[0.5, 0.4, 0.3, 0.5], &[]), None);
        assert_eq!(turn_of(&[0.1, 0.05, 0.0], &[]), None);
    }
}
