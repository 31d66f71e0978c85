//! The sequential probability ratio test, on game pairs.

use std::collections::BTreeMap;

use inarow_base::settings::within;
use serde::{Deserialize, Serialize};

use crate::elo::{Spread, expected_score};
use crate::pair::Pair;
use crate::pentanomial::Pentanomial;

/// After this many games for each opening, more of them hardly narrow the interval.
const MOST_GAMES_OF_AN_OPENING: u64 = 200;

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
    /// The games and the points of each opening.
    #[serde(skip)]
    openings: BTreeMap<String, (f64, f64)>,
    #[serde(skip)]
    pairs_share_openings: bool,
}

impl Sprt {
    /// `alpha` is the chance of accepting H1 when H0 is true, and `beta` that of the reverse.
    pub fn new(elo0: f64, elo1: f64, alpha: f64, beta: f64) -> Result<Sprt, String> {
        within("an SPRT bound", elo0, -1000.0..=1000.0)?;
        within("an SPRT bound", elo1, -1000.0..=1000.0)?;
        within("an SPRT error rate", alpha, 1e-6..=0.49)?;
        within("an SPRT error rate", beta, 1e-6..=0.49)?;
        if elo0 < elo1 {
            return Ok(Sprt { elo0, elo1, alpha, beta });
        }
        Err(format!("the first SPRT bound ({elo0}) must be below the second ({elo1})"))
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
            openings: BTreeMap::new(),
            pairs_share_openings: false,
        }
    }
}

impl SprtState {
    /// Counts the next pair in scheduled order, for the engine of this `name`. Games from one opening
    /// are one cluster, and a repeat is left out. Once there is a verdict, nothing changes it.
    pub fn add_pair(&mut self, pair: &Pair, name: &str) {
        if !pair.repeat {
            self.count(pair.openings(), pair.points(name));
        }
    }

    /// The same for a pair whose opening is known to be new.
    pub fn add(&mut self, half_points: usize) {
        let opening = self.path.len().to_string();
        self.count([opening.clone(), opening], [half_points as f64 / 4.0; 2]);
    }

    /// Whether the openings have been played so often that only others could bring a verdict.
    pub fn has_worn_out_its_openings(&self) -> bool {
        2 * self.pentanomial.pairs() > MOST_GAMES_OF_AN_OPENING * self.openings.len() as u64
    }

    /// The log-likelihood ratio of a normal score, whose variance is that between the openings.
    fn llr_of_openings(&self) -> f64 {
        let score = self.pentanomial.score();
        let all_games = 2.0 * self.pentanomial.pairs() as f64;
        let mut spread = Spread::default();
        for &(games, points) in self.openings.values() {
            // The points of a game have a standard deviation of at most a half.
            spread.add((points - games * score) / all_games, 0.5 * games / all_games);
        }
        let [score0, score1] = self.test.bounds().map(expected_score);
        (score1 - score0) * (score - (score0 + score1) / 2.0) / spread.variance()
    }

    fn count(&mut self, openings: [String; 2], points: [f64; 2]) {
        if self.verdict != Verdict::Undecided {
            return;
        }
        self.pairs_share_openings |= openings.iter().any(|name| self.openings.contains_key(name));
        for (name, points) in openings.into_iter().zip(points) {
            let sums = self.openings.entry(name).or_default();
            *sums = (sums.0 + 1.0, sums.1 + points);
        }
        self.pentanomial.add((2.0 * (points[0] + points[1])) as usize);
        self.llr = self.pentanomial.llr(self.test.elo0, self.test.elo1);
        if self.pairs_share_openings {
            // The pairs count only as far as their openings bear them out.
            let most = self.llr_of_openings().abs();
            self.llr = self.llr.clamp(-most, most);
        }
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
            Verdict::Undecided if self.has_worn_out_its_openings() => {
                format!("too few openings to decide between {elo0} and {elo1} Elo")
            }
            Verdict::Undecided => format!("undecided between {elo0} and {elo1} Elo"),
        }
    }
}
