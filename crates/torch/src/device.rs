//! Where libtorch computes.

use std::fmt;

use inarow_base::settings::Unused;
use inarow_base::{Error, Result};
use inarow_net::{Architecture, NetKind};
use inarow_zero::train::Precision;
use tch::kind::Element;
use tch::{Kind, Tensor};

/// In a narrower line net, converting to bf16 costs as much as it saves.
const LEAST_CHANNELS_FOR_BF16: usize = 48;

/// A device that is known to be there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device(pub(crate) tch::Device);

impl Device {
    pub const CPU: Device = Device(tch::Device::Cpu);

    /// Good numbers of games in flight on each thread, where self-play goes through libtorch.
    #[doc(hidden)]
    pub const CPU_SELFPLAY_BATCH: usize = 64;
    #[doc(hidden)]
    pub const GPU_SELFPLAY_BATCH: usize = 256;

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

    /// A copy on this device, which does not wait for the work that the device has queued.
    pub(crate) fn tensor<T: Element>(self, values: &[T]) -> Tensor {
        let non_blocking = true;
        Tensor::from_slice(values).to_device_(self.0, T::KIND, non_blocking, false)
    }

    pub(crate) fn is_gpu(self) -> bool {
        self.0.is_cuda()
    }

    pub(crate) fn selfplay_batch(self) -> usize {
        if self.is_gpu() { Device::GPU_SELFPLAY_BATCH } else { Device::CPU_SELFPLAY_BATCH }
    }

    pub(crate) fn unused_settings(self) -> Vec<Unused> {
        Unused::unless(!self.is_gpu(), &["train.threads"], "a GPU takes each step whole")
    }

    /// Of `cpu_parts` that would work side by side on a CPU, a GPU is one.
    pub(crate) fn parts(self, cpu_parts: usize) -> usize {
        if self.is_gpu() { 1 } else { cpu_parts }
    }

    /// What the trunk computes in. Weights and losses are always f32.
    pub(crate) fn kind(self, net: NetKind, precision: Precision) -> Kind {
        match precision {
            Precision::Bf16 => Kind::BFloat16,
            _ if net == NetKind::Lines => Kind::Float,
            Precision::Auto if self.is_gpu() || has_fast_bf16() => Kind::BFloat16,
            _ => Kind::Float,
        }
    }

    /// The same for training, whose large products make bf16 pay in a wide line net too.
    pub(crate) fn training_kind(self, net: Architecture, precision: Precision) -> Kind {
        let bf16_pays =
            !self.is_gpu() && has_fast_bf16() && net.channels >= LEAST_CHANNELS_FOR_BF16;
        match precision {
            Precision::Auto if bf16_pays => Kind::BFloat16,
            _ => self.kind(net.kind, precision),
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
