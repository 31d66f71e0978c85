use inarow_game::{Position, Rules, Symmetry};
use inarow_net::planes;
use ndarray::{Array2, Array3, ArrayBase, Data, Dimension};
use tch::{Kind, Tensor};

use crate::{Device, Pool};

/// Added to the logit of an illegal move.
const MASKED: f32 = -1e4;

/// A position of a pool, and how to turn it.
pub(crate) type Pick<'a> = (&'a Pool, usize, Symmetry);

pub(crate) struct Batch {
    /// Batch, plane, row, column; channels-last in memory.
    pub planes: Tensor,
    pub mask: Tensor,
    pub policy: Tensor,
    pub wdl: Tensor,
}

fn tensor<T: tch::kind::Element>(
    array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
    device: Device,
) -> Tensor {
    let shape: Vec<_> = array.shape().iter().map(|&size| size as i64).collect();
    Tensor::from_slice(array.as_slice().expect("fresh arrays are contiguous"))
        .view(&shape[..])
        .to_device(device.0)
}

/// Planes by position, cell and plane, as the net takes them.
pub(crate) fn planes_tensor(
    planes: &Array3<u8>,
    rules: Rules,
    kind: Kind,
    device: Device,
) -> Tensor {
    let shape = [-1, rules.height() as i64, rules.width() as i64, planes::COUNT as i64];
    tensor(planes, device).to_kind(kind).view(shape).permute([0, 3, 1, 2])
}

pub(crate) fn encode_into(planes: &mut Array3<u8>, row: usize, position: &Position) {
    let bytes = planes.index_axis_mut(ndarray::Axis(0), row).into_slice();
    planes::encode(position, bytes.expect("a row is contiguous").as_chunks_mut().0);
}

impl Batch {
    pub fn new(rules: Rules, picks: &[Pick], kind: Kind, device: Device) -> Batch {
        let shape = (picks.len(), rules.cell_count());
        let mut planes = Array3::zeros((shape.0, shape.1, planes::COUNT));
        let mut mask = Array2::from_elem(shape, MASKED);
        let (mut policy, mut wdl) =
            (Array2::<f32>::zeros(shape), Array2::<f32>::zeros((shape.0, 3)));
        let empty = Position::new(rules);
        for (row, &(pool, index, symmetry)) in picks.iter().enumerate() {
            let (sample, mut position) = (pool.sample(index), empty.clone());
            sample
                .moves
                .iter()
                .for_each(|&cell| position.play_unchecked(symmetry.apply(rules, cell)));
            encode_into(&mut planes, row, &position);
            position.legal_moves().for_each(|cell| mask[[row, cell.index()]] = 0.0);
            for &(cell, probability) in sample.policy {
                policy[[row, symmetry.apply(rules, cell).index()]] = probability;
            }
            wdl.row_mut(row).assign(&ndarray::aview1(&sample.wdl));
        }
        Batch {
            planes: planes_tensor(&planes, rules, kind, device),
            mask: tensor(&mask, device),
            policy: tensor(&policy, device),
            wdl: tensor(&wdl, device),
        }
    }
}
