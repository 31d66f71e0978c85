use std::sync::Arc;

use crate::geometry::Geometry;
use crate::line_bits::Lines;
use crate::windows::Windows;
use crate::{
    Cell, DIRECTIONS, Ending, IllegalMove, MAX_SIDE, Outcome, Player, Prospects, Rules, Shape,
    Symmetry, renju,
};

/// Tells a position from the same stones with the other side to move.
const OUT_OF_TURN_KEY: u64 = 0xA076_1D64_78BD_642F;

/// A board and the moves that led to it, from the empty board or from stones that were set up.
#[derive(Clone)]
pub struct Position {
    rules: Rules,
    geometry: Arc<Geometry>,
    stones: Vec<Option<Player>>,
    windows: Windows,
    lines: Lines,
    /// Stones in each column; kept under gravity only.
    heights: [u8; MAX_SIDE],
    moves: Vec<Cell>,
    /// How many of `moves` were set up, and not played.
    given: usize,
    /// Whether the side to move is not the one that the number of stones would make it.
    is_out_of_turn: bool,
    hash: u64,
    ending: Option<Ending>,
}

impl Position {
    /// The empty board.
    pub fn new(rules: Rules) -> Position {
        let geometry = Geometry::shared(rules);
        Position {
            rules,
            stones: vec![None; rules.cell_count()],
            windows: Windows::new(&geometry),
            geometry,
            lines: Lines::EMPTY,
            heights: [0; MAX_SIDE],
            moves: Vec::with_capacity(rules.cell_count()),
            given: 0,
            is_out_of_turn: false,
            hash: 0,
            ending: None,
        }
    }

    #[inline]
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Every stone in the order of its coming, so any that were set up are first.
    #[inline]
    pub fn moves(&self) -> &[Cell] {
        &self.moves
    }

    /// How many stones were set up. They cannot be taken back.
    #[inline]
    pub fn stones_set_up(&self) -> usize {
        self.given
    }

    /// Whether it began otherwise than with the first player to move on the empty board.
    pub fn is_set_up(&self) -> bool {
        self.given > 0 || self.is_out_of_turn
    }

    /// The moves that lead here from `earlier`, if this game went through it.
    pub fn moves_since(&self, earlier: &Position) -> Option<&[Cell]> {
        let later = self.moves.strip_prefix(earlier.moves())?;
        let start = |of: &Position| (of.rules, of.given, of.is_out_of_turn);
        let has_same_colour = |&cell: &Cell| self.stone(cell) == earlier.stone(cell);
        (start(self) == start(earlier) && self.moves[..earlier.given].iter().all(has_same_colour))
            .then_some(later)
    }

    /// The number of stones on the board.
    #[inline]
    pub fn ply(&self) -> usize {
        self.moves.len()
    }

    #[inline]
    pub fn mover(&self) -> Player {
        Player::at_ply(self.ply() + usize::from(self.is_out_of_turn))
    }

    #[inline]
    pub fn stone(&self, cell: Cell) -> Option<Player> {
        self.stones[cell.index()]
    }

    #[inline]
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    #[inline]
    pub fn outcome(&self) -> Option<Outcome> {
        self.ending.map(Ending::outcome)
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.ending.is_some()
    }

    /// The Zobrist hash of the stones and the side to move.
    #[inline]
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// A hash that all symmetric images share, and a symmetry that leads to the image it belongs to.
    pub fn canonical_hash(&self) -> (u64, Symmetry) {
        let image = |symmetry: Symmetry| {
            let keys = self.placed().map(|(cell, player)| {
                self.geometry.zobrist[symmetry.apply(self.rules, cell).index()][player.index()]
            });
            let turn = u64::from(self.is_out_of_turn) * OUT_OF_TURN_KEY;
            (keys.fold(turn, |hash, key| hash ^ key), symmetry)
        };
        let others = self.rules.symmetries()[1..].iter().map(|&symmetry| image(symmetry));
        let own = (self.hash, Symmetry::IDENTITY);
        others.fold(own, |best, next| if next.0 < best.0 { next } else { best })
    }

    /// The same game, mirrored or turned.
    pub fn transformed(&self, symmetry: Symmetry) -> Position {
        let turned = self.placed().map(|(cell, player)| (symmetry.apply(self.rules, cell), player));
        let image = Position::of_stones(self.rules, turned, self.mover(), self.ending);
        Position { given: self.given, ..image }
    }

    /// Each of `moves` with its colour.
    pub fn placed(&self) -> impl Iterator<Item = (Cell, Player)> + '_ {
        self.moves.iter().filter_map(|&cell| Some((cell, self.stone(cell)?)))
    }

    /// `stones` must be different cells of the board.
    pub(crate) fn of_stones(
        rules: Rules,
        stones: impl Iterator<Item = (Cell, Player)>,
        mover: Player,
        ending: Option<Ending>,
    ) -> Position {
        let mut position = Position::new(rules);
        for (cell, player) in stones {
            position.toggle(cell, player, 1);
            position.moves.push(cell);
        }
        if position.mover() != mover {
            position.pass();
        }
        Position { given: position.ply(), ending, ..position }
    }

    /// Gives the move to the other side, to see what it threatens. A second pass takes that back,
    /// and must come before any earlier move is.
    #[doc(hidden)]
    #[inline]
    pub fn pass(&mut self) {
        self.is_out_of_turn ^= true;
        self.hash ^= OUT_OF_TURN_KEY;
    }

    /// Where a stone dropped into `column` lands, under gravity.
    #[inline]
    pub fn landing(&self, column: usize) -> Option<Cell> {
        self.rules.cell(column as i32, (*self.heights.get(column)?).into())
    }

    /// The cells where a stone can be put, forbidden points included, in rising x under gravity
    /// and otherwise in rising index.
    #[inline]
    pub fn open_cells(&self) -> impl Iterator<Item = Cell> + '_ {
        let gravity = self.rules.gravity();
        (0..if gravity { self.rules.width() } else { self.stones.len() }).filter_map(move |i| {
            if gravity {
                self.landing(i)
            } else {
                self.stones[i].is_none().then(|| Cell::from_index(i))
            }
        })
    }

    /// The open cells that are no foul; none once the game is over.
    #[inline]
    pub fn legal_moves(&self) -> impl Iterator<Item = Cell> + '_ {
        let mover = self.mover();
        let playing = !self.is_over();
        self.open_cells().filter(move |&cell| playing && !self.is_foul(cell, mover))
    }

    pub fn is_legal(&self, cell: Cell) -> bool {
        self.check(cell).is_ok() && !self.is_foul(cell, self.mover())
    }

    /// Whether the empty `cell` is forbidden to `player`.
    #[inline]
    pub fn is_foul(&self, cell: Cell, player: Player) -> bool {
        self.rules.has_fouls(player) && renju::is_foul(&self.geometry, &self.lines, cell)
    }

    /// Black's forbidden points, whoever is to move.
    pub fn forbidden_points(&self) -> impl Iterator<Item = Cell> + '_ {
        self.open_cells().filter(|&cell| self.is_foul(cell, Player::First))
    }

    /// How many windows through `cell` that `player` can still fill lack 1, 2, 3 and 4 stones.
    #[inline]
    pub fn live_windows(&self, cell: Cell, player: Player) -> [u8; 4] {
        self.windows.lacking(cell, player)
    }

    /// How many windows through `cell` hold no stone.
    pub fn empty_windows(&self, cell: Cell) -> u8 {
        self.prospects(cell).empty_windows
    }

    /// Lists the empty cells that `is_wanted`, given the `live_windows` of the first and the second
    /// player. It takes no branch, as a search does this at every leaf.
    #[doc(hidden)]
    #[inline(always)]
    pub fn list_empty_cells(
        &self,
        cells: &mut Vec<Cell>,
        is_wanted: impl Fn([[u8; 4]; 2]) -> bool,
    ) {
        cells.resize(self.stones.len(), Cell::default());
        let mut count = 0;
        for (index, (stone, windows)) in self.stones.iter().zip(self.windows.by_cell()).enumerate()
        {
            cells[count] = Cell::from_index(index);
            count += usize::from(stone.is_none() & is_wanted(windows));
        }
        cells.truncate(count);
    }

    /// Those of the empty `cell`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn prospects(&self, cell: Cell) -> Prospects {
        let slots = &self.geometry.slots[cell.index()];
        match &self.geometry.prospects {
            Some(tables) => tables.read(&self.lines, slots),
            None => Prospects::read(&self.lines, slots, &self.geometry.shapers, self.rules.k()),
        }
    }

    /// Every window's stones of the first and the second player.
    #[doc(hidden)]
    #[inline]
    pub fn window_stones(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.windows.stones()
    }

    /// Of one of those windows, the index of its first cell and the step to each next one.
    #[doc(hidden)]
    #[inline]
    pub fn window_start(&self, window: usize) -> (usize, usize) {
        let window = &self.geometry.windows[window];
        (window.first.into(), window.step.into())
    }

    /// Whether a stone of `player` on the empty `cell` would win, playable now or not.
    #[inline]
    pub fn completes_line(&self, cell: Cell, player: Player) -> bool {
        self.live_windows(cell, player)[0] > 0
    }

    /// For each window that `player` would complete on `gap`, the cells where an opposing stone
    /// stops it in Caro: the gap, and the end that is not closed yet if the other is.
    pub(crate) fn stoppers(
        &self,
        gap: Cell,
        player: Player,
    ) -> impl Iterator<Item = [Option<Cell>; 2]> + '_ {
        let windows = self.geometry.through[gap.index()].iter();
        let stones = self.rules.k() - 1;
        windows.filter(move |&&id| self.windows.is_live_with(id, player, stones)).map(move |&id| {
            let flanks = self.geometry.flanks[usize::from(id)];
            let open_end = match flanks.map(|flank| flank.map(|cell| self.stone(cell))) {
                [Some(None), Some(Some(owner))] if owner != player => flanks[0],
                [Some(Some(owner)), Some(None)] if owner != player => flanks[1],
                _ => None,
            };
            [Some(gap), open_end]
        })
    }

    /// Whether there are any `winning_moves`.
    #[inline]
    pub fn can_win_at_once(&self, player: Player) -> bool {
        self.windows.any_nearly_full(player)
            && (!self.rules.gravity() || self.winning_moves(player).next().is_some())
    }

    /// The open cells that win for `player` at once.
    #[inline]
    pub fn winning_moves(&self, player: Player) -> impl Iterator<Item = Cell> + '_ {
        let most = if self.windows.any_nearly_full(player) { usize::MAX } else { 0 };
        self.open_cells_lacking(player, 1).take(most)
    }

    /// The open cells in a live window of `player` that lacks `lack` stones, from 1 to 4, in the
    /// order of `open_cells`.
    #[doc(hidden)]
    #[inline]
    pub fn open_cells_lacking(
        &self,
        player: Player,
        lack: usize,
    ) -> impl Iterator<Item = Cell> + '_ {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                if self.rules.gravity() {
                    let column = (next < self.rules.width()).then_some(next)?;
                    next += 1;
                    if let Some(cell) = self.landing(column)
                        && self.live_windows(cell, player)[lack - 1] > 0
                    {
                        return Some(cell);
                    }
                } else {
                    let index = self.windows.next_lacking(next, player, lack)?;
                    next = index + 1;
                    if self.stones[index].is_none() {
                        return Some(Cell::from_index(index));
                    }
                }
            }
        })
    }

    /// What a stone of `player` on the empty `cell` would make along `DIRECTIONS[direction]`.
    #[inline(always)]
    pub fn shape(&self, cell: Cell, direction: usize, player: Player) -> Shape {
        let segment = self.lines.with_stone(self.geometry.slots[cell.index()][direction], player);
        self.geometry.shapers[player.index()].of(segment)
    }

    /// `shape` in all four directions.
    #[inline(always)]
    pub fn shapes(&self, cell: Cell, player: Player) -> [Shape; 4] {
        [
            self.shape(cell, 0, player),
            self.shape(cell, 1, player),
            self.shape(cell, 2, player),
            self.shape(cell, 3, player),
        ]
    }

    /// The stones of the winning line, in order; empty unless the game ended with one.
    pub fn winning_line(&self) -> Vec<Cell> {
        let (Some(Ending::Line(winner)), Some(&last)) = (self.ending, self.moves.last()) else {
            return Vec::new();
        };
        let (x, y) = self.rules.xy(last);
        let ray = |dx: i32, dy: i32| {
            let cells = (1..).map_while(move |i| self.rules.cell(x + i * dx, y + i * dy));
            cells.take_while(|&cell| self.stone(cell) == Some(winner))
        };
        let direction = self.shapes(last, winner).iter().position(|&shape| shape >= Shape::Five);
        let (dx, dy) = DIRECTIONS[direction.unwrap_or(0)];
        let mut line: Vec<_> = ray(dx, dy).chain(ray(-dx, -dy)).chain([last]).collect();
        line.sort();
        line
    }

    fn check(&self, cell: Cell) -> Result<(), IllegalMove> {
        match self.stones.get(cell.index()) {
            _ if self.is_over() => Err(IllegalMove::GameOver),
            None => Err(IllegalMove::OffBoard),
            Some(Some(_)) => Err(IllegalMove::Taken),
            _ if self.rules.gravity()
                && self.landing(cell.index() % self.rules.width()) != Some(cell) =>
            {
                Err(IllegalMove::Floating)
            }
            _ => Ok(()),
        }
    }

    /// Plays a move from outside. A foul is played, and loses the game.
    pub fn play(&mut self, cell: Cell) -> Result<(), IllegalMove> {
        self.check(cell)?;
        let foul = self.is_foul(cell, self.mover());
        self.play_unchecked(cell);
        if foul {
            self.ending = Some(Ending::Foul);
        }
        Ok(())
    }

    /// Plays one of `legal_moves`. Any other cell leaves a position that means nothing.
    #[inline]
    pub fn play_unchecked(&mut self, cell: Cell) {
        let mover = self.mover();
        let wins = self.completes_line(cell, mover);
        self.toggle(cell, mover, 1);
        self.moves.push(cell);
        self.ending = if wins { Some(Ending::Line(mover)) } else { self.lack_of_moves() };
    }

    #[inline]
    pub(crate) fn lack_of_moves(&self) -> Option<Ending> {
        let mover = self.mover();
        if self.ply() == self.stones.len() {
            Some(Ending::FullBoard)
        } else if self.rules.has_fouls(mover) && self.open_cells().all(|c| self.is_foul(c, mover)) {
            Some(Ending::OnlyFouls)
        } else {
            None
        }
    }

    /// Takes back the last move and returns it.
    #[inline]
    pub fn undo(&mut self) -> Option<Cell> {
        if self.ply() == self.given {
            return None;
        }
        let cell = self.moves.pop()?;
        self.toggle(cell, self.mover(), -1);
        self.ending = None;
        Some(cell)
    }

    /// Takes back moves until `ply` stones are left, or only those that were set up.
    pub fn rewind(&mut self, ply: usize) {
        while self.ply() > ply.max(self.given) {
            self.undo();
        }
    }

    /// The only place where stones change, so that everything derived from them changes too.
    #[inline]
    fn toggle(&mut self, cell: Cell, player: Player, sign: i8) {
        self.stones[cell.index()] = (sign > 0).then_some(player);
        self.hash ^= self.geometry.zobrist[cell.index()][player.index()];
        self.windows.update(&self.geometry, cell, player, sign.into());
        self.lines.toggle(&self.geometry.slots[cell.index()], player);
        if self.rules.gravity() {
            let height = &mut self.heights[self.rules.xy(cell).0 as usize];
            *height = height.wrapping_add_signed(sign);
        }
    }
}
