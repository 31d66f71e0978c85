//! Positions as the tensors that a net reads.

use inarow_game::{Position, Rules};
use inarow_net::sparse::{BOARD, LINE_KINDS, Sparse, hearers};
use inarow_net::{NetKind, planes};
use tch::{Kind, Tensor};

use crate::Device;

pub(crate) enum Input {
    /// Batch, plane, row, column; channels-last in memory.
    Planes(Tensor),
    Sparse(Box<SparseBatch>),
}

/// The cells in focus of all positions, one after another, and their lines by kind.
pub(crate) struct SparseBatch {
    /// Positions, and the cells of a board.
    pub shape: [i64; 2],
    pub planes: Tensor,
    /// Each cell's index in a tensor of that shape.
    pub places: Tensor,
    /// The cells of each line, and those that hear it.
    pub speakers: Incidence,
    pub hearers: Incidence,
    /// The cells of each position.
    pub boards: Incidence,
    lines_of_kinds: [i64; LINE_KINDS],
}

impl SparseBatch {
    /// Each kind of line that is there, and a way to its rows in a tensor of all lines.
    pub fn kinds(&self) -> impl Iterator<Item = (usize, impl Fn(&Tensor) -> Tensor)> {
        let counts = self.lines_of_kinds;
        (0..LINE_KINDS).filter(move |&kind| counts[kind] > 0).map(move |kind| {
            let first: i64 = counts[..kind].iter().sum();
            (kind, move |lines: &Tensor| lines.narrow(0, first, counts[kind]))
        })
    }
}

/// Which cells each of some sets holds, both ways round.
pub(crate) struct Incidence {
    pub by_set: Bags,
    pub by_cell: Bags,
}

/// Sets of rows.
pub(crate) struct Bags {
    members: Tensor,
    bounds: Tensor,
}

impl Bags {
    /// For each set, the sum of its rows.
    pub fn sums(&self, rows: &Tensor) -> Tensor {
        Tensor::embedding_bag(
            rows,
            &self.members,
            &self.bounds,
            false,
            0,
            false,
            None::<Tensor>,
            true,
        )
        .0
    }
}

#[derive(Default)]
struct Sets {
    members: Vec<i32>,
    sizes: Vec<i32>,
}

fn bounds(sizes: &[i32]) -> Vec<i32> {
    let ends = sizes.iter().scan(0, |end, size| {
        *end += size;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

impl Sets {
    /// For each of `count` members, the sets that hold it.
    fn transposed(&self, count: usize) -> Sets {
        let mut sizes = vec![0; count];
        self.members.iter().for_each(|&member| sizes[member as usize] += 1);
        let (mut next, mut members) = (bounds(&sizes), vec![0; self.members.len()]);
        for (set, range) in (0..).zip(bounds(&self.sizes).windows(2)) {
            for &member in &self.members[range[0] as usize..range[1] as usize] {
                members[next[member as usize] as usize] = set;
                next[member as usize] += 1;
            }
        }
        Sets { members, sizes }
    }

    fn bags(&self, device: Device) -> Bags {
        Bags { members: device.tensor(&self.members), bounds: device.tensor(&bounds(&self.sizes)) }
    }
}

/// What decides the form of an input.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub net: NetKind,
    /// Of the planes.
    pub kind: Kind,
    pub device: Device,
}

/// Takes positions one at a time.
pub(crate) struct Encoder {
    rules: Rules,
    form: Form,
    count: usize,
    planes: Vec<[u8; planes::COUNT]>,
    places: Vec<i64>,
    lines: [Sets; LINE_KINDS],
    sparse: Sparse,
}

impl Encoder {
    pub fn new(rules: Rules, form: Form) -> Encoder {
        let (planes, places, lines, sparse) = Default::default();
        Encoder { rules, form, count: 0, planes, places, lines, sparse }
    }

    pub fn push(&mut self, position: &Position) {
        let (first_row, first_place) = (self.planes.len(), self.count * self.rules.cell_count());
        self.count += 1;
        if self.form.net != NetKind::Lines {
            self.planes.resize(first_row + self.rules.cell_count(), [0; planes::COUNT]);
            return planes::encode(position, &mut self.planes[first_row..]);
        }
        self.sparse.load(position);
        self.planes.extend_from_slice(&self.sparse.planes);
        self.places
            .extend(self.sparse.cells.iter().map(|cell| (first_place + cell.index()) as i64));
        for (sets, kind) in self.lines.iter_mut().zip(&self.sparse.lines) {
            for line in kind.iter() {
                sets.members.extend(line.iter().map(|&place| first_row as i32 + i32::from(place)));
                sets.sizes.push(line.len() as i32);
            }
        }
    }

    /// A plain net's batch is filled up to `least` boards.
    pub fn finish(mut self, least: usize) -> Input {
        let (rules, device, depth) = (self.rules, self.form.device, planes::COUNT as i64);
        if self.form.net != NetKind::Lines {
            self.planes.resize(self.count.max(least) * rules.cell_count(), [0; planes::COUNT]);
            let planes = device.tensor(self.planes.as_flattened()).to_kind(self.form.kind);
            let shape = [-1, rules.height() as i64, rules.width() as i64, depth];
            return Input::Planes(planes.view(shape).permute([0, 3, 1, 2]));
        }
        let incidence = |kinds: &[usize]| {
            let mut all = Sets::default();
            for &kind in kinds {
                all.members.extend_from_slice(&self.lines[kind].members);
                all.sizes.extend_from_slice(&self.lines[kind].sizes);
            }
            Incidence {
                by_set: all.bags(device),
                by_cell: all.transposed(self.planes.len()).bags(device),
            }
        };
        let kinds: [usize; LINE_KINDS] = std::array::from_fn(|kind| kind);
        Input::Sparse(Box::new(SparseBatch {
            shape: [self.count as i64, rules.cell_count() as i64],
            planes: device
                .tensor(self.planes.as_flattened())
                .to_kind(self.form.kind)
                .view([-1, depth]),
            places: device.tensor(&self.places),
            speakers: incidence(&kinds),
            hearers: incidence(&kinds.map(hearers)),
            boards: incidence(&[BOARD]),
            lines_of_kinds: self.lines.each_ref().map(|kind| kind.sizes.len() as i64),
        }))
    }
}
