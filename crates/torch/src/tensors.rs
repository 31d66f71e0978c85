//! From arrays to tensors on a device, and back.

use inarow_net::sparse::LINE_KINDS;
use inarow_zero::replay;
use ndarray::{ArrayView, ArrayView4, Dimension};
use tch::kind::Element;
use tch::{Kind, Tensor};

use crate::device::Device;

pub(crate) fn floats(tensor: &Tensor) -> Vec<f32> {
    Vec::try_from(tensor.to_kind(Kind::Float).flatten(0, -1).to_device(tch::Device::Cpu))
        .expect("a flat float tensor")
}

pub(crate) fn dimensions(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

pub(crate) fn tensor<T: Element, D: Dimension>(array: ArrayView<T, D>, device: Device) -> Tensor {
    let in_order = array.as_standard_layout();
    let values = in_order.as_slice().expect("a standard layout is one slice");
    device.tensor(values).view(&dimensions(array.shape())[..])
}

/// Planes of `kind`, in the array's order in memory. Boards of zeros fill them up to `least_rows`.
pub(crate) fn planes(
    planes: ArrayView4<u8>,
    least_rows: usize,
    kind: Kind,
    device: Device,
) -> Tensor {
    let padding = least_rows.saturating_sub(planes.shape()[0]) as i64;
    let convert = |in_memory| {
        let bytes = tensor(in_memory, device);
        match padding {
            0 => bytes.to_kind(kind),
            _ => bytes.constant_pad_nd([0, 0, 0, 0, 0, 0, 0, padding]).to_kind(kind),
        }
    };
    match planes.is_standard_layout() {
        true => convert(planes),
        false => convert(planes.permuted_axes([0, 2, 3, 1])).permute([0, 3, 1, 2]),
    }
}

/// libtorch picks its kernels, and so its rounding, by the batch's size. So on a CPU every batch is
/// filled up to `batch`.
pub(crate) fn padded_rows(positions: usize, batch: usize, device: Device) -> usize {
    match device.is_gpu() {
        true => inarow_zero::train::rows_on_a_gpu(positions),
        false => batch,
    }
}

pub(crate) enum Input {
    /// Batch, plane, row, column.
    Planes(Tensor),
    Lines(Box<LineInput>),
}

impl Input {
    pub fn new(input: &replay::Input, least_rows: usize, kind: Kind, device: Device) -> Input {
        match input {
            replay::Input::Lines(lines) => {
                Input::Lines(Box::new(LineInput::new(lines, kind, device)))
            }
            other => {
                let array = other.planes().expect("every other input is planes");
                Input::Planes(planes(array, least_rows, kind, device))
            }
        }
    }

    pub fn planes(&self) -> &Tensor {
        match self {
            Input::Planes(planes) => planes,
            Input::Lines(lines) => &lines.planes,
        }
    }
}

/// [`replay::LineInput`] on a device.
pub(crate) struct LineInput {
    shape: [i64; 2],
    pub planes: Tensor,
    places: Tensor,
    pub senders: Incidence,
    pub receivers: Incidence,
    pub boards: Incidence,
    pub lines_of_kinds: [i64; LINE_KINDS],
}

impl LineInput {
    fn new(input: &replay::LineInput, kind: Kind, device: Device) -> LineInput {
        LineInput {
            shape: input.shape.map(|size| size as i64),
            planes: tensor(input.planes.view(), device).to_kind(kind),
            places: tensor(input.places.view(), device),
            senders: Incidence::new(&input.senders, device),
            receivers: Incidence::new(&input.receivers, device),
            boards: Incidence::new(&input.boards, device),
            lines_of_kinds: input.lines_of_kinds.map(|count| count as i64),
        }
    }

    /// From one number for each row of cells to whole boards, with 0 outside the focus.
    pub fn on_boards(&self, rows: &Tensor) -> Tensor {
        let without_padding = rows.narrow(0, 0, self.places.size()[0]);
        let zeros = rows.new_zeros(self.shape, (rows.kind(), rows.device()));
        zeros.put(&self.places, &without_padding, false)
    }

    /// The way back, to a column with 0 in any idle rows.
    pub fn in_rows(&self, boards: &Tensor) -> Tensor {
        let padding = self.planes.size()[0] - self.places.size()[0];
        boards.take(&self.places).constant_pad_nd([0, padding]).view([-1, 1])
    }

    /// Each kind of line that is there, and a way to its rows in a tensor of all lines.
    pub fn kinds(&self) -> impl Iterator<Item = (usize, impl Fn(&Tensor) -> Tensor)> {
        let counts = self.lines_of_kinds;
        (0..LINE_KINDS).filter(move |&kind| counts[kind] > 0).map(move |kind| {
            let first: i64 = counts[..kind].iter().sum();
            (kind, move |lines: &Tensor| lines.narrow(0, first, counts[kind]))
        })
    }
}

/// Sums between cells and sets of cells. Each direction is the backward pass of the other.
pub(crate) struct Incidence {
    cells_of_sets: Bags,
    sets_of_cells: Bags,
}

impl Incidence {
    fn new(incidence: &replay::Incidence, device: Device) -> Incidence {
        let bags = |sets: &replay::Sets| Bags {
            members: device.tensor(&sets.members),
            bounds: device.tensor(&sets.bounds),
        };
        Incidence {
            cells_of_sets: bags(&incidence.cells_of_sets),
            sets_of_cells: bags(&incidence.sets_of_cells),
        }
    }

    /// For each set, the sum of its cells' rows.
    pub fn gather(&self, cells: &Tensor) -> Tensor {
        self.cells_of_sets.sums(cells)
    }

    /// For each cell, the sum of its sets' rows.
    pub fn scatter(&self, sets: &Tensor) -> Tensor {
        self.sets_of_cells.sums(sets)
    }
}

struct Bags {
    members: Tensor,
    bounds: Tensor,
}

impl Bags {
    fn sums(&self, rows: &Tensor) -> Tensor {
        const BY_SUM: i64 = 0;
        let Bags { members, bounds } = self;
        Tensor::embedding_bag(rows, members, bounds, false, BY_SUM, false, None::<Tensor>, true).0
    }
}
