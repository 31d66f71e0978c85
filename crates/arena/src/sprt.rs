//! The sequential probability ratio test, on game pairs.

use inarow_base::settings::within;
use serde::{Deserialize, Serialize};

use crate::Pentanomial;

/// Tests a difference of `elo1` (H1) against one of `elo0` (H0), in logistic Elo.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sprt {
    elo0: f64,
    elo1: f64,
    alpha: f64,
    beta: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Verdict {
    H0,
    H1,
    #[serde(rename = "undecided")]
    Undecided,
}

/// A test under way.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SprtState {
    pub verdict: Verdict,
    pub llr: f64,
    pub lower: f64,
    pub upper: f64,
    pub pentanomial: Pentanomial,
    #[serde(flatten)]
    pub test: Sprt,
    /// The ratio after each pair.
    #[serde(skip)]
    pub path: Vec<f64>,
}

impl Sprt {
    /// `alpha` is the chance of accepting H1 when H0 is true, and `beta` that of the reverse.
    pub fn new(elo0: f64, elo1: f64, alpha: f64, beta: f64) -> Result<Sprt, String> {
        [elo0, elo1]
            .into_iter()
            .try_for_each(|elo| within("an SPRT bound", elo, -1000.0..=1000.0))?;
        [alpha, beta]
            .into_iter()
            .try_for_each(|rate| within("an SPRT error rate", rate, 1e-6..=0.49))?;
        match elo0 < elo1 {
            true => Ok(Sprt { elo0, elo1, alpha, beta }),
            false => {
                Err(format!("the first SPRT bound ({elo0}) must be below the second ({elo1})"))
            }
        }
    }

    /// `elo0` and `elo1`.
    pub fn bounds(&self) -> [f64; 2] {
        [self.elo0, self.elo1]
    }

    pub fn start(self) -> SprtState {
        SprtState {
            verdict: Verdict::Undecided,
            llr: 0.0,
            lower: libm::log(self.beta / (1.0 - self.alpha)),
            upper: libm::log((1.0 - self.beta) / self.alpha),
            pentanomial: Pentanomial::default(),
            test: self,
            path: Vec::new(),
        }
    }
}

impl SprtState {
    /// Counts the next pair in scheduled order. Once there is a verdict, nothing changes it.
    pub fn add(&mut self, half_points: usize) {
        if self.verdict != Verdict::Undecided {
            return;
        }
        self.pentanomial.add(half_points);
        self.llr = self.pentanomial.llr(self.test.elo0, self.test.elo1);
        self.path.push(self.llr);
        if self.llr >= self.upper {
            self.verdict = Verdict::H1;
        } else if self.llr <= self.lower {
            self.verdict = Verdict::H0;
        }
    }

    /// The verdict in words.
    #[doc(hidden)]
    pub fn conclusion(&self) -> String {
        let Sprt { elo0, elo1, .. } = self.test;
        match self.verdict {
            Verdict::H1 => format!("H1 accepted: {elo1} Elo rather than {elo0}"),
            Verdict::H0 => format!("H0 accepted: {elo0} Elo rather than {elo1}"),
            Verdict::Undecided => format!("undecided between {elo0} and {elo1} Elo"),
        }
    }
}
