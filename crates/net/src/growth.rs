//! A larger net that gives the answers of a smaller one, so that learning goes on from there.

use crate::{Layer, Model, ModelError, NetKind, Role};

impl Model {
    /// A model of the shape of `fresh`, which must be no smaller, with the answers of this one.
    ///
    /// The new units have the weights of `fresh`, so they fire and can learn. But no old unit reads
    /// them yet, and a new block adds nothing yet.
    #[doc(hidden)]
    pub fn grown_into(&self, fresh: &Model) -> Result<Model, ModelError> {
        let old_layers = self.architecture().layers();
        let mut tensors = Vec::new();
        for layer in fresh.architecture().layers() {
            let (weight, bias) = fresh.layer(&layer.name);
            let (mut weight, mut bias) = (weight.to_vec(), bias.to_vec());
            match old_layers.iter().find(|old| old.name == layer.name) {
                Some(old) => self.copy_layer(old, &mut weight, &mut bias),
                None if layer.role == Role::BlockOutput => {
                    weight.fill(0.0);
                    bias.fill(0.0);
                }
                None => {}
            }
            tensors.extend([weight, bias]);
        }
        let mut tensors = tensors.into_iter();
        let next_tensor = |_: &_| Ok(tensors.next().unwrap_or_default());
        Model::from_tensors(self.rules(), fresh.architecture(), next_tensor)
    }

    /// Puts one of its layers into the first outputs of a wider one.
    fn copy_layer(&self, layer: &Layer, wide_weight: &mut [f32], wide_bias: &mut [f32]) {
        let (weight, bias) = self.layer(&layer.name);
        // A plain net's value head reads the channels twice: their means, then their maxima.
        let reads_twice =
            self.architecture().kind == NetKind::Plain && layer.role == Role::HeadHidden;
        let readings = if reads_twice { 2 } else { 1 };
        let rows = weight.chunks(weight.len() / bias.len() / readings);
        let wide_rows = wide_weight.chunks_mut(wide_weight.len() / wide_bias.len() / readings);
        for (wide_row, row) in wide_rows.zip(rows) {
            wide_row.fill(0.0);
            wide_row[..row.len()].copy_from_slice(row);
        }
        wide_bias[..bias.len()].copy_from_slice(bias);
    }
}
