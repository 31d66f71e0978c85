use std::sync::Arc;

use inarow_base::Cancel;
use inarow_base::system::Disk;
use inarow_engines::{Registry, TorchScriptLoader};

#[cfg(feature = "torch")]
const TORCHSCRIPT: Option<TorchScriptLoader> = Some(inarow_torch::ScriptNet::evaluators);
#[cfg(not(feature = "torch"))]
const TORCHSCRIPT: Option<TorchScriptLoader> = None;

/// Every engine that the command line knows.
pub fn registry() -> Registry {
    registry_cancelled_by(&Cancel::new())
}

/// The same, where `cancel` ends any wait for an outside program.
pub fn registry_cancelled_by(cancel: &Cancel) -> Registry {
    Registry::hosted(Arc::new(Disk), TORCHSCRIPT).with(inarow_gomocup::kind(cancel.clone()))
}
