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
    pub fn find(self) -> inarow_base::Result<inarow_torch::Device> {
        use inarow_torch::Device;
        match self {
            DeviceName::Cpu => Ok(Device::CPU),
            DeviceName::Cuda => Device::cuda(),
            DeviceName::Auto => Ok(Device::cuda().unwrap_or(Device::CPU)),
        }
    }
}
