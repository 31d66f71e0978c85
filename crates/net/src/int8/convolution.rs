//! What every way of running a 3x3 convolution shares.

use super::kernel::Kernel;
use super::pack::Convolution;
use super::vectors::{Aligned, Bytes, Floats};

pub(super) trait Convolve: Kernel {
    /// Runs a 3x3 convolution in the way that suits the instructions.
    fn convolve(layer: &mut Layer<Self>);
}

/// One convolution under way.
pub(super) struct Layer<'a, K: Kernel> {
    pub kernel: K,
    pub weights: &'a Convolution,
    pub width: usize,
    pub height: usize,
    pub bordered: &'a [Bytes],
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub mixed: &'a mut Vec<Aligned<[Bytes; 4]>>,
    pub input_scale: f32,
    pub output: &'a mut [Aligned<Floats>],
    /// Whether the result is added to what `output` holds.
    pub adds: bool,
    /// The largest outputs so far.
    pub top: K::Floats,
}

impl<K: Kernel> Layer<'_, K> {
    /// Scales the sums of the cells from `x` on, adds bias and residual, and applies ReLU.
    #[inline(always)]
    pub fn finish<const CELLS: usize>(
        &mut self,
        group: usize,
        x: usize,
        y: usize,
        sums: [K::Sums; CELLS],
    ) {
        let kernel = self.kernel;
        let weights = self.weights;
        let scale = kernel.mul(kernel.load(&weights.scale[group]), kernel.splat(self.input_scale));
        let bias = kernel.load(&weights.bias[group]);
        let outputs = &mut self.output[(group * self.height + y) * self.width + x..][..CELLS];
        for cell in 0..CELLS {
            let mut value = kernel.add(kernel.mul(kernel.to_floats(sums[cell]), scale), bias);
            if self.adds {
                value = kernel.add(value, kernel.load(&outputs[cell].0));
            }
            value = kernel.max(value, kernel.splat(0.0));
            self.top = kernel.max(value, self.top);
            outputs[cell].0 = kernel.store(value);
        }
    }
}
