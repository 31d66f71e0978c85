use std::str::FromStr;

pub(super) const MOST_PARTS: u64 = 1_000_000;

/// Part `I/N` of a job: the games whose number leaves `I` when divided by `N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub(crate) index: u64,
    pub(crate) count: u64,
}

impl Part {
    pub const WHOLE: Part = Part { index: 0, count: 1 };
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Part, String> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        match (index.trim().parse(), count.trim().parse()) {
            (Ok(index), Ok(count)) if index < count && count <= MOST_PARTS => {
                Ok(Part { index, count })
            }
            _ => Err(format!("expected I/N, with I from 0 to N-1 and N at most {MOST_PARTS}")),
        }
    }
}
