//! What `run` and `sweep` share: the host of their runs, and a run's progress bar.

use inarow_lab::Host;
use indicatif::ProgressBar;

use super::device::DeviceName;
use crate::{console, ctrl_c};

const BAR_STEPS: u64 = 10_000;

/// On a cluster a run starts on one machine and trains on another, so the device's name decides.
pub fn host(device: DeviceName) -> Host {
    let mut host = Host::default();
    host.registry = ctrl_c::registry();
    host.cancel = ctrl_c::CANCEL.clone();
    host.expects_gpu = device == DeviceName::Cuda;
    host
}

pub fn bar() -> ProgressBar {
    console::bar_with(BAR_STEPS, "{percent}%")
}

pub fn show(bar: &ProgressBar, share: f64, doing: &'static str) {
    bar.set_position((share * BAR_STEPS as f64) as u64);
    bar.set_message(doing);
}
