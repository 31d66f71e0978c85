//! The layer that a line net is made of, with its backward pass.

use tch::Tensor;

use crate::layout::Layout;

/// A 1x1 convolution. The weight is by input, then output.
pub(crate) struct Dense {
    pub weight: Tensor,
    pub bias: Tensor,
}

impl Dense {
    /// Its tensors are views of `flat`.
    pub fn new(layout: &Layout, flat: &Tensor, name: &str) -> Dense {
        let (weight, bias) = layout.layer(flat, name);
        Dense { weight, bias }
    }

    pub fn forward(&self, input: &Tensor) -> Tensor {
        self.bias.addmm(input, &self.weight)
    }

    /// The gradient at the input, given that at the output.
    pub fn backward(&self, output_gradient: &Tensor) -> Tensor {
        output_gradient.mm(&self.weight.tr())
    }

    /// For a layer that holds gradients in place of weights: adds those of one use.
    pub fn accumulate(&mut self, input: &Tensor, output_gradient: &Tensor) {
        let _ = self.weight.addmm_(&input.tr(), output_gradient);
        self.bias += output_gradient.sum_dim_intlist(0, false, output_gradient.kind());
    }
}

/// Takes `gradient` back through the ReLU that gave `output`, in place.
pub(crate) fn relu_backward(gradient: Tensor, output: &Tensor) -> Tensor {
    let _ = output.threshold_backward_grad_input(&gradient, &gradient, 0.0);
    gradient
}
