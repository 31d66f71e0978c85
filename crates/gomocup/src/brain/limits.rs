//! What the manager's INFO lines allow.

use std::time::Duration;

use inarow_engines::Limits;

const DEFAULT_MOVE_MS: u64 = 1000;
/// Kept back from every limit for the pipe and the scheduler, besides a tenth of the limit.
const RESERVE_MS: u64 = 15;

#[derive(Default)]
pub(super) struct Info {
    turn_ms: Option<u64>,
    match_ms: u64,
    left_ms: Option<u64>,
    increment_ms: u64,
    /// Whether a move has been made since `left_ms` was sent.
    is_clock_used: bool,
    pub memory_bytes: u64,
    nodes: u64,
    depth: u64,
    pub rule: i64,
}

impl Info {
    /// Unknown keys and unreadable values are ignored, as INFO is never answered.
    pub fn set(&mut self, key: &str, value: &str) {
        let Ok(signed) = value.parse::<i64>() else { return };
        let number = signed.max(0) as u64;
        match key {
            "TIMEOUT_TURN" => self.turn_ms = Some(number),
            "TIMEOUT_MATCH" => self.match_ms = number,
            "TIME_LEFT" => {
                self.left_ms = Some(number).filter(|&left| left < i32::MAX as u64);
                self.is_clock_used = false;
            }
            "TIME_INCREMENT" => self.increment_ms = number.min(i32::MAX as u64),
            "MAX_MEMORY" => self.memory_bytes = number,
            "MAX_NODE" => self.nodes = number,
            "MAX_DEPTH" => self.depth = number,
            "RULE" => self.rule = signed,
            _ => {}
        }
    }

    /// The last game's clock is forgotten, but not one that was sent for this game.
    pub fn new_game(&mut self) {
        self.left_ms.take_if(|_| self.is_clock_used);
    }

    /// Keeps the game clock for a manager that does not send it before every move.
    pub fn spend(&mut self, time: Duration) {
        let spent_ms = time.as_millis() as u64 + 1;
        self.left_ms = self.left().map(|left| left.saturating_sub(spent_ms) + self.increment_ms);
        self.is_clock_used = true;
    }

    fn left(&self) -> Option<u64> {
        self.left_ms.or((self.match_ms > 0).then_some(self.match_ms))
    }

    /// `spent` has passed since the request came.
    pub fn limits(&self, spent: Duration) -> Limits {
        let usable = |ms: u64| {
            Duration::from_millis((ms - ms / 10).saturating_sub(RESERVE_MS)).saturating_sub(spent)
        };
        let unbounded = self.left().is_none() && self.nodes == 0;
        let mut limits = Limits::default();
        limits.move_time = self.turn_ms.or(unbounded.then_some(DEFAULT_MOVE_MS)).map(usable);
        limits.time_left = self.left().map(usable);
        limits.increment = Duration::from_millis(self.increment_ms);
        limits.nodes = (self.nodes > 0).then_some(self.nodes);
        limits.depth = (self.depth > 0).then_some(self.depth.min(1000) as u32);
        limits.memory_bytes = (self.memory_bytes > 0).then_some(self.memory_bytes);
        limits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_sent_before_start_holds_for_that_game_alone() {
        let mut info = Info::default();
        info.set("TIMEOUT_MATCH", "100000");
        info.set("TIME_LEFT", "500");
        info.new_game();
        assert_eq!(info.left(), Some(500));
        info.spend(Duration::from_millis(9));
        info.new_game();
        assert_eq!(info.left(), Some(100_000));
    }

    #[test]
    fn the_increment_goes_onto_a_clock_that_the_manager_does_not_send() {
        let mut info = Info::default();
        info.set("TIMEOUT_MATCH", "1000");
        info.set("TIME_INCREMENT", "300");
        info.spend(Duration::from_millis(99));
        assert_eq!(info.left(), Some(1200));
        assert_eq!(info.limits(Duration::ZERO).increment, Duration::from_millis(300));
    }
}
