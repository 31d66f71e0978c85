//! `--device`, for every command that has it.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DeviceName {
    Cpu,
    Cuda,
    /// CUDA if there is a GPU, else the CPU
    Auto,
}

#[cfg(feature = "torch")]
impl DeviceName {
    pub fn find(self) -> inarow_support::Result<inarow_train::Device> {
        use inarow_train::Device;
        match self {
            DeviceName::Cpu => Ok(Device::CPU),
            DeviceName::Cuda => Device::cuda(),
            DeviceName::Auto => Ok(Device::cuda().unwrap_or(Device::CPU)),
        }
    }
}

impl DeviceName {
    pub fn finds_gpu(self) -> bool {
        #[cfg(feature = "torch")]
        return self.find().is_ok_and(|device| device != inarow_train::Device::CPU);
        #[cfg(not(feature = "torch"))]
        false
    }
}
