//! The stones as the manager gave them. The position is made anew for each move, as the rule may come late.

use inarow_game::{Player, Position, Rules};

use crate::wire;

type Point = [i64; 2];

const OWN: i64 = 1;
const OPPOSING: i64 = 2;

#[derive(Clone)]
pub(super) struct Board {
    stones: Vec<(Point, Player)>,
    mover: Player,
}

impl Default for Board {
    fn default() -> Board {
        Board { stones: Vec::new(), mover: Player::First }
    }
}

impl Board {
    /// From lines of `x,y`, or of `x,y,owner`. The first stone is Black's, and the last is not the mover's.
    pub fn in_playing_order(lines: &[String]) -> Result<Board, String> {
        let read = |line: &String| {
            let stone = wire::numbers::<3>(line).or(wire::numbers(line).map(|[x, y]| [x, y, OWN]));
            stone.ok_or_else(|| format!("expected x,y, not {line}"))
        };
        let listed = lines.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let has_owners = listed.iter().any(|stone| stone[2] != listed[0][2]);
        Ok(listed.iter().fold(Board::default(), |mut board, &[x, y, owner]| {
            if has_owners {
                board.mover = if owner == listed[0][2] { Player::First } else { Player::Second };
            }
            board.after([x, y])
        }))
    }

    /// From lines of `x,y,owner`. The counts tell our colour, or else the first stone is Black's.
    pub fn with_us_to_move(lines: &[String]) -> Result<Board, String> {
        let read = |line: &String| match wire::numbers::<3>(line) {
            Some([x, y, owner @ (OWN | OPPOSING)]) => Ok(([x, y], owner == OWN)),
            Some(_) => Err("continuous games are not supported".to_owned()),
            None => Err(format!("expected x,y,owner, not {line}")),
        };
        let listed = lines.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let own = listed.iter().filter(|stone| stone.1).count();
        let is_black = if own == listed.len() / 2 { listed.len() % 2 == 0 } else { listed[0].1 };
        let mover = if is_black { Player::First } else { Player::Second };
        let stones =
            listed.into_iter().map(|(point, is_own)| (point, if is_own { mover } else { !mover }));
        Ok(Board { stones: stones.collect(), mover })
    }

    pub fn after(mut self, point: Point) -> Board {
        self.stones.push((point, self.mover));
        Board { mover: !self.mover, ..self }
    }

    pub fn take_back(&mut self, point: Point) -> Result<(), String> {
        let last = self.stones.pop_if(|last| last.0 == point);
        self.mover = last.ok_or("only the last move can be taken back")?.1;
        Ok(())
    }

    pub fn position(&self, rules: Rules) -> Result<Position, String> {
        let mut cells = [Vec::new(), Vec::new()];
        for &([x, y], player) in &self.stones {
            let cell = wire::cell_at(rules, [x, y])
                .filter(|cell| !cells.iter().any(|of| of.contains(cell)));
            cells[player.index()].push(cell.ok_or(format!("{x},{y} is taken or off the board"))?);
        }
        let [black, white] = &cells;
        if black.len() != white.len() + self.mover.index() {
            return Position::set_up(rules, black, white, self.mover)
                .map_err(|error| error.to_string());
        }
        // As moves, the search can go on from its last tree. What looks like a five or a foul on the way is none.
        let mut position = Position::new(rules);
        (0..self.stones.len()).for_each(|ply| position.play_unchecked(cells[ply % 2][ply / 2]));
        Ok(position)
    }
}
