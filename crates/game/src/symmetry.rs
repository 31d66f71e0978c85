use crate::{Cell, Rules};

/// A mirror image or rotation of the board that leaves the game unchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symmetry(u8);

const FLIP_X: u8 = 1;
const FLIP_Y: u8 = 2;
const TRANSPOSE: u8 = 4;

impl Symmetry {
    pub const IDENTITY: Symmetry = Symmetry(0);

    #[inline]
    pub fn apply(self, rules: Rules, cell: Cell) -> Cell {
        let (x, y) = rules.xy(cell);
        let (x, y) = (x as usize, y as usize);
        let x = if self.0 & FLIP_X != 0 { rules.width() - 1 - x } else { x };
        let y = if self.0 & FLIP_Y != 0 { rules.height() - 1 - y } else { y };
        let (x, y) = if self.0 & TRANSPOSE != 0 { (y, x) } else { (x, y) };
        Cell::from_index(y * rules.width() + x)
    }

    pub fn inverse(self) -> Symmetry {
        // Only the two quarter turns are not their own inverses.
        let is_quarter_turn = self.0 == TRANSPOSE | FLIP_X || self.0 == TRANSPOSE | FLIP_Y;
        Symmetry(if is_quarter_turn { self.0 ^ FLIP_X ^ FLIP_Y } else { self.0 })
    }
}

impl Rules {
    /// Two under gravity, eight on a square board, otherwise four. The identity comes first.
    pub fn symmetries(self) -> &'static [Symmetry] {
        use Symmetry as S;
        const ALL: [Symmetry; 8] = [S(0), S(1), S(2), S(3), S(4), S(5), S(6), S(7)];
        match (self.gravity(), self.width() == self.height()) {
            (true, _) => &ALL[..2],
            (false, false) => &ALL[..4],
            (false, true) => &ALL,
        }
    }
}
