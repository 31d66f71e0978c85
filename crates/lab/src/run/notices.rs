//! What to tell the user before a sitting, and after it.

use super::Run;

impl Run {
    pub fn greetings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.is_finished() {
            lines.push("This run is finished. More minutes or generations extend it.".to_owned());
        } else if self.generation() > 0 {
            lines.push(format!("Going on from generation {}.", self.generation()));
        }
        let recorded = self.kept_settings().iter();
        let kept: Vec<_> = recorded
            .filter_map(|kept| Some(format!("{}={}", kept.key, kept.before.as_ref()?)))
            .collect();
        if !kept.is_empty() {
            lines.push(format!("It keeps what it began with: {}.", kept.join(", ")));
        }
        lines
    }

    pub fn warnings(&self) -> Vec<String> {
        if self.generation() == 0 {
            let untrained = "no game ended in time, so the model is untrained; give more minutes or fewer selfplay.sims";
            return vec![untrained.to_owned()];
        }
        let regression = self.summary().and_then(|summary| summary.regression.as_ref());
        regression.iter().map(ToString::to_string).collect()
    }
}
