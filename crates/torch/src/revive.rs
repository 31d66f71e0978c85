//! Brings back the units of a line net that have stopped firing, and so can no longer learn.

use inarow_net::{Layer, NetKind, Role};
use tch::Kind;

use crate::layout::Layout;
use crate::optimizer::Parameters;

/// A unit is idle when its momentum is below this share of its layer's mean.
const IDLE_SHARE: f64 = 0.03;
/// With no weights and this bias a unit always fires, too faintly to change an answer.
const FRESH_BIAS: f64 = 0.01;

pub(crate) fn revive(state: &mut Parameters, layout: &Layout) {
    if layout.architecture.kind != NetKind::Lines {
        return;
    }
    for Layer { name, role, .. } in layout.architecture.layers() {
        if !matches!(role, Role::Line(_) | Role::HeadHidden) {
            continue;
        }
        let (momentum, _) = layout.layer(&state.momentum, &name);
        let activity = momentum.abs().sum_dim_intlist(0, false, Kind::Float);
        let idle = activity.lt_tensor(&(activity.mean(Kind::Float) * IDLE_SHARE));
        let (mut weight, mut bias) = layout.layer(&state.weights, &name);
        let _ = weight.masked_fill_(&idle, 0.0);
        let _ = bias.masked_fill_(&idle, FRESH_BIAS);
    }
}
