//! Where libtorch computes.

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use inarow_base::settings::Unused;
use inarow_base::{Error, Result};
use inarow_net::{Architecture, NetKind};
use inarow_zero::train::Precision;
use tch::kind::Element;
use tch::{Kind, Tensor};

/// In a narrower line net, converting to bf16 costs as much as it saves.
const LEAST_CHANNELS_FOR_BF16: usize = 48;

/// Where bf16 takes this much longer than f32, it is only emulated.
const SLOWDOWN_OF_EMULATION: f64 = 1.2;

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

    /// The best of a few rounds of a convolution, if the device can do it in this `kind`.
    fn time_of_a_convolution(self, kind: Kind) -> Option<Duration> {
        let boards = Tensor::f_ones([256, 64, 15, 15], (kind, self.0)).ok()?;
        let weights = Tensor::f_ones([64, 64, 3, 3], (kind, self.0)).ok()?;
        let round = |_| {
            let started = Instant::now();
            let output = boards.f_conv2d(&weights, None::<Tensor>, 1, 1, 1, 1).ok()?;
            // Reading a number waits for the device.
            output.f_double_value(&[0, 0, 0, 0]).ok()?;
            Some(started.elapsed())
        };
        (0..5).map(round).min()?
    }

    /// tch cannot ask a GPU what it has. One without bf16 refuses it, or emulates it slowly.
    fn has_fast_bf16(self) -> bool {
        static OF_THE_GPU: OnceLock<bool> = OnceLock::new();
        let try_out =
            || match [Kind::BFloat16, Kind::Float].map(|it| self.time_of_a_convolution(it)) {
                [Some(in_bf16), Some(in_f32)] => in_bf16 < in_f32.mul_f64(SLOWDOWN_OF_EMULATION),
                _ => false,
            };
        if self.is_gpu() { *OF_THE_GPU.get_or_init(try_out) } else { cpu_has_bf16() }
    }

    /// What the trunk computes in. Weights and losses are always f32.
    pub(crate) fn kind(self, net: NetKind, precision: Precision) -> Kind {
        match precision {
            Precision::Bf16 => Kind::BFloat16,
            _ if net == NetKind::Lines => Kind::Float,
            Precision::Auto if self.has_fast_bf16() => Kind::BFloat16,
            _ => Kind::Float,
        }
    }

    /// The same for training, whose large products make bf16 pay in a wide line net too.
    pub(crate) fn training_kind(self, net: Architecture, precision: Precision) -> Kind {
        let bf16_pays =
            !self.is_gpu() && self.has_fast_bf16() && net.channels >= LEAST_CHANNELS_FOR_BF16;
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

fn cpu_has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_that_the_device_lacks_is_found_without_a_panic() {
        assert!(Device::CPU.time_of_a_convolution(Kind::Float).is_some());
        assert!(Device::CPU.time_of_a_convolution(Kind::Bool).is_none());
    }
}
