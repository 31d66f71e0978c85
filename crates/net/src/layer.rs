//! The layers of a net, and their tensors.

/// A weight tensor, named and shaped as PyTorch would have it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorSpec {
    pub name: String,
    pub shape: Vec<usize>,
}

impl TensorSpec {
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }
}

/// What a layer is for. Training treats layers by this, and not by their names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Stem,
    /// Makes the messages of one kind of line.
    Line(usize),
    /// The first convolution of a plain block.
    BlockInner,
    /// What a block adds to the residual stream.
    BlockOutput,
    /// A head's hidden layer, on the pooled channels.
    HeadHidden,
    HeadOutput,
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub name: String,
    pub role: Role,
    /// Of its weight: outputs, inputs, and for a convolution the kernel's rows and columns.
    pub shape: Vec<usize>,
}

impl Layer {
    pub(crate) fn new(name: &str, role: Role, shape: &[usize]) -> Layer {
        Layer { name: name.to_owned(), role, shape: shape.to_vec() }
    }

    pub fn weight(&self) -> TensorSpec {
        TensorSpec { name: format!("{}.weight", self.name), shape: self.shape.clone() }
    }

    pub fn bias(&self) -> TensorSpec {
        TensorSpec { name: format!("{}.bias", self.name), shape: vec![self.shape[0]] }
    }
}
