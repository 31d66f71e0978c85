//! Positions as the arrays that a net reads.

use inarow_game::{Position, Rules};
use inarow_net::planes;
use inarow_net::sparse::{BOARD, LINE_KINDS, Sparse, receiving_kind};
use ndarray::{Array1, Array2, Array4, ArrayView4};

const WHOLE: &str = "every position has all its planes";

/// The form of a net's input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// By position, plane, row and column, as PyTorch has images.
    Planes,
    /// The same axes, with a cell's planes side by side in memory.
    PlanesChannelsLast,
    /// The cells in focus and their lines, for the built-in line net.
    #[doc(hidden)]
    Lines,
    /// The same, with idle rows added so that few numbers of rows occur. libtorch builds a bf16
    /// kernel for each new number, which takes longer than a step.
    #[doc(hidden)]
    PaddedLines,
}

#[derive(Clone)]
#[non_exhaustive]
pub enum Input {
    Planes(Array4<u8>),
    #[doc(hidden)]
    Lines(Box<LineInput>),
}

impl Input {
    pub fn positions(&self) -> usize {
        match self {
            Input::Planes(planes) => planes.dim().0,
            Input::Lines(lines) => lines.shape[0],
        }
    }

    /// By position, plane, row and column, unless the encoding is a line net's.
    pub fn planes(&self) -> Option<ArrayView4<'_, u8>> {
        match self {
            Input::Planes(planes) => Some(planes.view()),
            Input::Lines(_) => None,
        }
    }
}

/// The cells in focus of all positions, one after another, and their lines by kind.
#[derive(Clone)]
pub struct LineInput {
    /// Positions, and the cells of a board.
    pub shape: [usize; 2],
    /// By cell in focus, and plane.
    pub planes: Array2<u8>,
    /// Each cell's index in an array of `shape`.
    pub places: Array1<i64>,
    /// The cells that each line sums, and those that get its message.
    pub senders: Incidence,
    pub receivers: Incidence,
    /// The cells of each position.
    pub boards: Incidence,
    pub lines_of_kinds: [usize; LINE_KINDS],
}

impl LineInput {
    /// All but the planes, for positions that are known by three marks on each cell: the mover's
    /// stones, the opponent's, and the focus. They come one whole board after another.
    pub fn of_marks(rules: Rules, marks: &[bool]) -> LineInput {
        let cells = rules.cell_count();
        let board = Position::new(rules);
        let mut encoder = Encoder::new(rules, Encoding::Lines);
        for of_position in marks.chunks_exact(3 * cells) {
            let [own, other, focus] = [0, 1, 2].map(|mark| &of_position[mark * cells..][..cells]);
            encoder.sparse.load_marks(&board, own, other, focus);
            encoder.push_lines();
            encoder.count += 1;
        }
        let rows = encoder.places.len();
        encoder.finish_lines(rows, 0)
    }
}

/// Which cells each of some sets holds, both ways round.
#[derive(Clone)]
pub struct Incidence {
    pub cells_of_sets: Sets,
    pub sets_of_cells: Sets,
}

/// Set `n` is `members[bounds[n]..bounds[n + 1]]`.
#[derive(Clone)]
pub struct Sets {
    pub members: Vec<i32>,
    pub bounds: Vec<i32>,
}

impl Default for Sets {
    fn default() -> Sets {
        Sets { members: Vec::new(), bounds: vec![0] }
    }
}

impl Sets {
    fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    fn push(&mut self, members: impl Iterator<Item = i32>) {
        self.members.extend(members);
        self.bounds.push(self.members.len() as i32);
    }

    /// Adds the sets of `other`, whose members are numbered from `first_member` here.
    fn append(&mut self, other: &Sets, first_member: i32) {
        let start = self.members.len() as i32;
        self.members.extend(other.members.iter().map(|member| first_member + member));
        self.bounds.extend(other.bounds[1..].iter().map(|bound| start + bound));
    }

    /// For each of `count` members, the sets that hold it. This is a counting sort.
    fn transposed(&self, count: usize) -> Sets {
        let mut bounds = vec![0; count + 1];
        for &member in &self.members {
            bounds[member as usize + 1] += 1;
        }
        for member in 0..count {
            bounds[member + 1] += bounds[member];
        }
        let mut next_place = bounds.clone();
        let mut members = vec![0; self.members.len()];
        for (set, range) in (0..).zip(self.bounds.windows(2)) {
            for &member in &self.members[range[0] as usize..range[1] as usize] {
                members[next_place[member as usize] as usize] = set;
                next_place[member as usize] += 1;
            }
        }
        Sets { members, bounds }
    }
}

/// Takes positions one at a time.
pub struct Encoder {
    rules: Rules,
    encoding: Encoding,
    count: usize,
    /// The planes, in the order that the encoding has them in memory.
    bytes: Vec<u8>,
    places: Vec<i64>,
    lines: [Sets; LINE_KINDS],
    // Working memory.
    sparse: Sparse,
    board: Vec<[u8; planes::COUNT]>,
}

impl Encoder {
    pub fn new(rules: Rules, encoding: Encoding) -> Encoder {
        Encoder {
            rules,
            encoding,
            count: 0,
            bytes: Vec::new(),
            places: Vec::new(),
            lines: Default::default(),
            sparse: Sparse::default(),
            board: vec![[0; planes::COUNT]; rules.cell_count()],
        }
    }

    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// The positions so far.
    pub fn count(&self) -> usize {
        self.count
    }

    fn first_free_place(&self) -> i64 {
        (self.count * self.rules.cell_count()) as i64
    }

    pub fn push(&mut self, position: &Position) {
        match self.encoding {
            Encoding::Planes => {
                planes::encode(position, &mut self.board);
                for plane in 0..planes::COUNT {
                    self.bytes.extend(self.board.iter().map(|cell| cell[plane]));
                }
            }
            Encoding::PlanesChannelsLast => {
                planes::encode(position, &mut self.board);
                self.bytes.extend_from_slice(self.board.as_flattened());
            }
            Encoding::Lines | Encoding::PaddedLines => {
                self.sparse.load(position);
                self.push_lines();
            }
        }
        self.count += 1;
    }

    fn push_lines(&mut self) {
        let first_row = self.places.len() as i32;
        let first_place = self.first_free_place();
        self.bytes.extend_from_slice(self.sparse.planes.as_flattened());
        self.places.extend(self.sparse.cells.iter().map(|cell| first_place + cell.index() as i64));
        for (kind, sets) in self.lines[..BOARD].iter_mut().enumerate() {
            for line in self.sparse.lines(kind) {
                sets.push(line.iter().map(|&row| first_row + i32::from(row)));
            }
        }
        // The value reads a row for each position, also for one with no cell in focus.
        self.lines[BOARD].push(first_row..self.places.len() as i32);
    }

    /// Adds the positions of another encoder of the same game and encoding.
    pub fn append(&mut self, other: &Encoder) {
        let first_row = self.places.len() as i32;
        let first_place = self.first_free_place();
        self.bytes.extend_from_slice(&other.bytes);
        self.places.extend(other.places.iter().map(|place| first_place + place));
        for (sets, added) in self.lines.iter_mut().zip(&other.lines) {
            sets.append(added, first_row);
        }
        self.count += other.count;
    }

    pub fn finish(self) -> Input {
        let height = self.rules.height();
        let width = self.rules.width();
        match self.encoding {
            Encoding::Planes => {
                let shape = (self.count, planes::COUNT, height, width);
                Input::Planes(Array4::from_shape_vec(shape, self.bytes).expect(WHOLE))
            }
            Encoding::PlanesChannelsLast => {
                let shape = (self.count, height, width, planes::COUNT);
                let in_memory = Array4::from_shape_vec(shape, self.bytes).expect(WHOLE);
                Input::Planes(in_memory.permuted_axes([0, 3, 1, 2]))
            }
            Encoding::Lines => Input::Lines(self.into_lines()),
            Encoding::PaddedLines => Input::Lines(Box::new(self.finish_padded_lines())),
        }
    }

    pub(super) fn into_lines(self) -> Box<LineInput> {
        let rows = self.places.len();
        Box::new(self.finish_lines(rows, planes::COUNT))
    }

    fn finish_padded_lines(mut self) -> LineInput {
        let round_up =
            |rows: usize| rows.next_multiple_of((rows.next_power_of_two() / 8).clamp(32, 256));
        for sets in &mut self.lines[..BOARD] {
            sets.bounds.resize(round_up(sets.count()) + 1, sets.members.len() as i32);
        }
        let rows = round_up(self.places.len());
        self.bytes.resize(rows * planes::COUNT, 0);
        self.finish_lines(rows, planes::COUNT)
    }

    /// There are `rows` for cells, each of so many `planes`.
    fn finish_lines(self, rows: usize, planes: usize) -> LineInput {
        LineInput {
            shape: [self.count, self.rules.cell_count()],
            senders: self.incidence(0..LINE_KINDS, rows),
            receivers: self.incidence((0..LINE_KINDS).map(receiving_kind), rows),
            boards: self.incidence([BOARD], rows),
            lines_of_kinds: self.lines.each_ref().map(Sets::count),
            planes: Array2::from_shape_vec((rows, planes), self.bytes).expect(WHOLE),
            places: self.places.into(),
        }
    }

    fn incidence(&self, kinds: impl IntoIterator<Item = usize>, rows: usize) -> Incidence {
        let mut cells_of_sets = Sets::default();
        kinds.into_iter().for_each(|kind| cells_of_sets.append(&self.lines[kind], 0));
        Incidence { sets_of_cells: cells_of_sets.transposed(rows), cells_of_sets }
    }
}
