//! The net that learns and the net that plays are two.
//!
//! A large net learns more from the same games, and a small one searches faster. So when a run's net
//! first grows, a copy stays behind as the *student*, and the grown net is its *teacher*. Both take
//! every batch, but the student's targets are mostly the teacher's answers. The student plays.

use inarow_base::{Error, Result};
use inarow_net::{Architecture, Cost};
use inarow_zero::replay::{Batch, Form};
use inarow_zero::train::student::TEACHER_NOTE;
use inarow_zero::train::{Losses, Notes, Trainer, TrainerState};

use crate::learner::Learner;

/// Before the names of the student's tensors in a saved state.
const STUDENT: &str = "student.";

pub(crate) struct Distillation {
    teacher: Learner,
    /// It is idle until the teacher has outgrown it.
    student: Learner,
    /// The teacher's share in the student's targets.
    share: f64,
}

impl Distillation {
    /// The `teacher` is larger, or else the same net.
    pub fn new(mut teacher: Learner, student: Learner, share: f64) -> Distillation {
        teacher.count_as_grown_from(student.architecture());
        Distillation { teacher, student, share }
    }

    fn has_parted(&self) -> bool {
        self.teacher.architecture() != self.student.architecture()
    }
}

impl Trainer for Distillation {
    fn describe(&self) -> String {
        match self.has_parted() {
            true => format!(
                "{}, with a student of {}",
                self.teacher.describe(),
                self.student.architecture()
            ),
            false => self.teacher.describe(),
        }
    }

    fn form(&self) -> Form {
        self.teacher.form()
    }

    fn cost(&self) -> Option<Cost> {
        let of_student = if self.has_parted() { self.student.cost()? } else { Cost::default() };
        Some(self.teacher.cost()? + of_student)
    }

    fn step(&mut self, parts: &[Batch], rate_factor: f64) -> Result<()> {
        if !self.has_parted() || parts.is_empty() {
            return self.teacher.step(parts, rate_factor);
        }
        let lessons = self.teacher.step_and_teach(parts, rate_factor, self.share);
        self.student.step(&lessons, rate_factor)
    }

    fn grow(&mut self, net: Architecture) -> Result<()> {
        if !self.has_parted() {
            self.student.restore(&self.teacher.save()?)?;
        }
        self.teacher.grow(net)
    }

    /// The teacher's, as only its targets are the search's own.
    fn take_losses(&mut self) -> Result<Losses> {
        self.student.take_losses()?;
        self.teacher.take_losses()
    }

    fn checkpoint(&self, notes: &Notes) -> Result<Vec<u8>> {
        if !self.has_parted() {
            return self.teacher.checkpoint(notes);
        }
        let teacher = serde_json::to_string(&self.teacher.architecture()).map_err(Error::failed)?;
        let mut notes = notes.clone();
        notes.insert(TEACHER_NOTE.to_owned(), teacher);
        self.student.checkpoint(&notes)
    }

    fn teacher(&self, notes: &Notes) -> Result<Option<Vec<u8>>> {
        self.has_parted().then(|| self.teacher.checkpoint(notes)).transpose()
    }

    fn save(&self) -> Result<TrainerState> {
        let mut state = self.teacher.save()?;
        if self.has_parted() {
            let tensors = self.student.save()?.tensors.into_iter();
            state
                .tensors
                .extend(tensors.map(|(name, values)| (format!("{STUDENT}{name}"), values)));
        }
        Ok(state)
    }

    fn restore(&mut self, state: &TrainerState) -> Result<()> {
        let mut of_teacher = state.clone();
        let tensors = of_teacher.tensors.extract_if(.., |(name, _)| name.starts_with(STUDENT));
        let tensors = tensors.map(|(name, values)| (name[STUDENT.len()..].to_owned(), values));
        let of_student = TrainerState::new(state.steps, tensors.collect());
        self.teacher.restore(&of_teacher)?;
        if self.has_parted() {
            self.student.restore(&of_student)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use inarow_data::GameRecord;
    use inarow_game::{Outcome, Position, Rules};
    use inarow_net::{FloatNet, Model, Network};
    use inarow_zero::replay::{Pick, ReplayBuffer};
    use inarow_zero::train::Settings;
    use inarow_zero::train::student::teacher_of;

    use super::*;

    const MOVES: &str = "4444536712";

    fn learner(blocks: usize, seed: u64) -> Learner {
        let mut settings = Settings::default();
        (settings.precision, settings.average_steps) = (inarow_zero::train::Precision::F32, 1);
        let mut net = Architecture::default();
        (net.blocks, net.channels) = (blocks, 16);
        Learner::new(Rules::CONNECT4, net, &settings, seed).unwrap()
    }

    fn batches(trainer: &dyn Trainer) -> Vec<Batch> {
        let end = Position::from_notation(Rules::CONNECT4, MOVES).unwrap();
        let mut buffer = ReplayBuffer::default();
        buffer.add(&GameRecord::from_moves(&end, 0, Outcome::Draw, ""), 0.0);
        let picks: Vec<_> = (0..buffer.len()).map(|at| Pick::as_played(&buffer, at)).collect();
        Batch::parts(Rules::CONNECT4, &picks, trainer.form())
    }

    /// Against the plain float net.
    #[test]
    fn a_lesson_mixes_the_teachers_answers_into_the_targets() {
        let mut teacher = learner(2, 1);
        let parts = batches(&teacher);
        (0..5).for_each(|_| teacher.step(&parts, 1.0).unwrap());
        let mut float_net = FloatNet::new(&teacher.model().unwrap());
        let lesson = &teacher.step_and_teach(&parts, 1.0, 0.75)[0];

        // A buffer holds a game's last move first.
        let position = Position::from_notation(Rules::CONNECT4, &MOVES[..9]).unwrap();
        let moves: Vec<_> = position.legal_moves().collect();
        let mut policy = vec![0.0; moves.len()];
        let wdl = float_net.evaluate(&position, &moves, &mut policy);
        inarow_search::softmax(&mut policy);
        let is_mixed = |taught: f32, answer: f32, target: f32| {
            (taught - 0.75 * answer - 0.25 * target).abs() < 1e-4
        };
        for (cell, answer) in moves.iter().zip(policy) {
            let at = (0, cell.index());
            assert!(is_mixed(lesson.policy[at], answer, parts[0].policy[at]));
        }
        assert!(lesson.auxiliary.iter().flat_map(|it| &it.columns).all(|it| it.weight == 0.0));
        assert!((0..3).all(|at| is_mixed(lesson.wdl[(0, at)], wdl.0[at], parts[0].wdl[(0, at)])));
    }

    #[test]
    fn the_teacher_learns_as_it_would_alone_and_both_go_on_from_a_saved_state() {
        let pair = || Distillation::new(learner(1, 1), learner(1, 1), 0.75);
        let (mut alone, mut both, mut resumed) = (learner(1, 1), pair(), pair());
        let (parts, notes) = (batches(&alone), Notes::new());
        for trainer in [&mut alone as &mut dyn Trainer, &mut both] {
            trainer.step(&parts, 1.0).unwrap();
            assert!(trainer.teacher(&notes).unwrap().is_none());
            trainer.grow(learner(2, 0).architecture()).unwrap();
            trainer.step(&parts, 1.0).unwrap();
        }
        resumed.restore(&both.save().unwrap()).unwrap();
        for trainer in [&mut alone as &mut dyn Trainer, &mut both, &mut resumed] {
            trainer.step(&parts, 1.0).unwrap();
        }
        assert!(resumed.teacher(&notes).unwrap() == alone.checkpoint(&notes).ok());
        let student = resumed.checkpoint(&notes).unwrap();
        assert!(student == both.checkpoint(&notes).unwrap());
        let student = Model::from_bytes(&student).unwrap();
        assert_eq!(
            (student.architecture().blocks, teacher_of(&student)),
            (1, Some(alone.architecture()))
        );
    }
}
