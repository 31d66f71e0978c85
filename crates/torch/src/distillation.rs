//! The net that learns and the net that plays are two.
//!
//! A large net learns more from the same games, and a small one searches faster. So when a run's net
//! first grows, a copy stays behind as the *student*, and the grown net is its *teacher*. Both take
//! every batch, but the student's targets are mostly the teacher's answers. The student plays.

use inarow_base::{Error, Result};
use inarow_net::{Architecture, Cost, Model};
use inarow_zero::replay::{Batch, Form};
use inarow_zero::train::{Losses, Notes, Trainer, TrainerState};

use crate::learner::Learner;

/// Before the names of the student's tensors in a saved state.
const STUDENT: &str = "student.";
/// Among the notes of a student's model: its teacher's shape, as JSON.
const TEACHER_NOTE: &str = "teacher";

pub(crate) struct Distillation {
    teacher: Learner,
    /// It is idle until the teacher has outgrown it.
    student: Learner,
    /// The teacher's share in the student's targets.
    share: f64,
}

/// The shape of the net that taught `model`, if one did.
pub(crate) fn teacher_of(model: &Model) -> Option<Architecture> {
    let net: Architecture = serde_json::from_str(model.notes().get(TEACHER_NOTE)?).ok()?;
    net.check().ok().map(|()| net)
}

impl Distillation {
    /// The two begin alike.
    pub fn new(teacher: Learner, student: Learner, share: f64) -> Distillation {
        Distillation { teacher, student, share }
    }

    fn has_parted(&self) -> bool {
        self.teacher.architecture() != self.student.architecture()
    }
}

impl Trainer for Distillation {
    fn describe(&self) -> String {
        match self.has_parted() {
            true => format!("{}, with a student of {}", self.teacher.describe(), self.student.architecture()),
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
            state.tensors.extend(tensors.map(|(name, values)| (format!("{STUDENT}{name}"), values)));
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
