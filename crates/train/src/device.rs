//! Where libtorch computes.

use std::fmt;

use inarow_net::NetKind;
use inarow_support::{Error, Result};
use tch::Kind;

use crate::Precision;

/// A device that is known to be there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device(pub(crate) tch::Device);

impl Device {
    pub const CPU: Device = Device(tch::Device::Cpu);

    /// The first GPU that `CUDA_VISIBLE_DEVICES` allows, or why there is none.
    pub fn cuda() -> Result<Device> {
        let cause = match (tch::utils::has_cudart(), tch::Cuda::is_available()) {
            (true, true) => return Ok(Device(tch::Device::Cuda(0))),
            (true, false) => {
                "libtorch finds no GPU; check the driver with nvidia-smi, and CUDA_VISIBLE_DEVICES"
            }
            (false, _) => {
                "this inarow is built with a libtorch for CPUs only; build it again with LIBTORCH set to a CUDA build"
            }
        };
        Err(Error::failed(format!("CUDA is not available: {cause}")))
    }

    pub(crate) fn tensor<T: tch::kind::Element>(self, values: &[T]) -> tch::Tensor {
        tch::Tensor::from_slice(values).to_device(self.0)
    }

    pub(crate) fn is_gpu(self) -> bool {
        self.0.is_cuda()
    }

    /// What the trunk computes in. Weights and losses are always f32, and so is a line net.
    pub(crate) fn kind(self, net: NetKind, precision: Precision) -> Kind {
        match precision {
            _ if net == NetKind::Lines => Kind::Float,
            Precision::Bf16 => Kind::BFloat16,
            Precision::Auto if self.is_gpu() || has_fast_bf16() => Kind::BFloat16,
            _ => Kind::Float,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_gpu() { "cuda" } else { "cpu" })
    }
}

fn has_fast_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
