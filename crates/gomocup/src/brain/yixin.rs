//! Yixin-Board's additions to the protocol.

use inarow_game::{Opening, Position};

use super::board::Board;
use super::{Brain, Command, Reply, balance, best_moves, openings};
use crate::wire;

/// For YXSEARCHDEFEND. An engine puts the moves that lose last, so these are all that may hold.
const DEFENCES_SHOWN: usize = 24;

impl Brain<'_> {
    /// A command that begins with YX.
    pub(super) fn handle_yixin(&mut self, word: &str, rest: &str, command: &Command) -> Reply {
        self.is_yixin_board = true;
        let number = || rest.parse::<i32>().map_err(|_| format!("expected a number after {word}"));
        match word {
            "YXNBEST" => self.analyse(number()?.max(1) as usize, command),
            "YXSEARCHDEFEND" => self.analyse(DEFENCES_SHOWN, command),
            "YXBALANCEONE" => self.balance(1, number().unwrap_or(0), command),
            "YXBALANCETWO" => self.balance(2, number().unwrap_or(0), command),
            "YXSWAP2STEP1" => {
                let opening = openings::swap2_at(&Position::new(self.rules()?))?;
                self.take_step(&opening, command)
            }
            "YXSWAP2STEP2" | "YXSWAP2STEP3" => {
                let opening = openings::swap2_at(&self.position(&self.board)?)?;
                self.take_step(&opening, command)
            }
            "YXSOOSORVSTEP1" => self.soosyrv(&command.line, &[], command),
            _ if word == "YXBOARD" || word.starts_with("YXSOOSORVSTEP") => {
                self.listing = Some((command.line.clone(), Vec::new()));
                Ok(None)
            }
            "YXSHOWFORBID" => {
                let position = self.position(&self.board)?;
                let points =
                    position.forbidden_points().map(|cell| wire::point_of(position.rules(), cell));
                let points: String = points.map(|[x, y]| format!("{x:02}{y:02}")).collect();
                Ok(Some(format!("FORBID {points}.")))
            }
            "YXSHOWINFO" => {
                Ok(Some("MESSAGE INFO MAX_THREAD_NUM 1\nMESSAGE INFO MAX_HASH_SIZE 20".to_owned()))
            }
            // It waits for no answer to the rest.
            _ => Ok(None),
        }
    }

    /// Shows `count` lines as they deepen, and then moves.
    fn analyse(&mut self, count: usize, command: &Command) -> Reply {
        let position = self.position(&self.board)?;
        let rules = position.rules();
        let cell =
            self.on_the_clock(rules, command, |at| best_moves::deepen(at, &position, count))?;
        Ok(Some(self.play(self.board.clone(), rules, &[cell])))
    }

    fn balance(&mut self, stones: usize, bias: i32, command: &Command) -> Reply {
        let position = self.position(&self.board)?;
        let rules = position.rules();
        let cells = self
            .on_the_clock(rules, command, |at| balance::find(at, &position, stones, bias as f32))?;
        Ok(Some(self.play(self.board.clone(), rules, &cells)))
    }

    /// `request` is the line that names the step, and `listed` are the points that followed it.
    pub(super) fn soosyrv(&mut self, request: &str, listed: &[String], command: &Command) -> Reply {
        let (word, declared) = wire::split(request);
        let step = word.trim_start_matches("YXSOOSORVSTEP").parse().ok();
        let step = step.filter(|step| (1..=6).contains(step)).ok_or("Soosorv has six steps")?;
        let rules = self.rules()?;
        let cell = |line: &String| {
            let cell = wire::numbers(line).and_then(|point| wire::cell_at(rules, point));
            cell.ok_or_else(|| format!("expected a point of the board, not {line}"))
        };
        let cells = listed.iter().map(cell).collect::<Result<Vec<_>, _>>()?;
        let opening = openings::soosyrv_at(rules, step, &cells, declared.parse().ok())?;
        self.take_step(&opening, command)
    }

    fn take_step(&mut self, before: &Opening, command: &Command) -> Reply {
        let rules = before.position().rules();
        let mut after = before.clone();
        let choices =
            self.on_the_clock(rules, command, |mut at| openings::choose(&mut at, &mut after))?;
        // It may go on with TURN, and without sending the board.
        self.play(Board::default(), rules, after.position().moves());
        Ok(Some(openings::messages(before, &choices)))
    }
}
