//! A published figure beside ours.

use serde::Deserialize;

/// What was published.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Published {
    /// A value, and how far ours may be from it.
    Near(f64, f64),
    Above(f64),
    Below(f64),
    AtMost(f64),
    /// A statement, for which ours is 1 if it is true and else 0.
    True,
    /// A value to which no tolerance can be put.
    Quoted(f64),
}

impl Published {
    fn admits(self, ours: f64) -> bool {
        match self {
            Self::Near(value, tolerance) => (ours - value).abs() <= tolerance,
            Self::Above(limit) => ours > limit,
            Self::Below(limit) => ours < limit,
            Self::AtMost(limit) => ours <= limit,
            Self::True => ours == 1.0,
            Self::Quoted(_) => false,
        }
    }
}

/// What is expected of a claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The models must give it.
    #[default]
    Result,
    /// The models are known not to give it.
    Discrepancy,
    /// It was published as a guess.
    Prediction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Reproduced,
    #[strum(serialize = "FAILED")]
    Failed,
    Discrepancy,
    Confirmed,
    Refuted,
    #[strum(serialize = "no figure")]
    NoFigure,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub id: String,
    pub text: String,
    pub standing: Standing,
    pub published: Published,
    /// `None` if it cannot be recomputed.
    pub ours: Option<f64>,
    pub note: Option<String>,
}

impl Claim {
    pub fn outcome(&self) -> Outcome {
        match (self.standing, self.ours.map(|ours| self.published.admits(ours))) {
            (Standing::Result | Standing::Discrepancy, Some(true)) => Outcome::Reproduced,
            (Standing::Result, _) => Outcome::Failed,
            (_, None) => Outcome::NoFigure,
            (Standing::Discrepancy, Some(false)) => Outcome::Discrepancy,
            (Standing::Prediction, Some(true)) => Outcome::Confirmed,
            (Standing::Prediction, Some(false)) => Outcome::Refuted,
        }
    }
}

/// A result. `ours` is NaN if a value behind it is missing.
pub(super) fn claim(id: &str, text: &str, published: Published, ours: f64) -> Claim {
    Claim {
        id: id.to_owned(),
        text: text.to_owned(),
        standing: Standing::Result,
        published,
        ours: Some(ours).filter(|ours| ours.is_finite()),
        note: None,
    }
}

pub(super) fn statement(id: &str, text: &str, holds: bool) -> Claim {
    claim(id, text, Published::True, holds.into())
}

pub(super) fn discrepancy(claim: Claim, note: impl Into<String>) -> Claim {
    Claim { standing: Standing::Discrepancy, note: Some(note.into()), ..claim }
}

pub(super) fn prediction(claim: Claim, note: String) -> Claim {
    Claim { standing: Standing::Prediction, note: Some(note), ..claim }
}

pub(super) fn rising(values: &[f64]) -> bool {
    values.is_sorted_by(|earlier, later| earlier < later)
}

pub(super) fn listed(values: &[f64]) -> String {
    values.iter().map(|value| format!("{value:.3}")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_fails_outside_its_tolerance_or_without_a_value() {
        let outcome = |ours| {
            let (id, text) = Default::default();
            let published = Published::Near(2.0, 0.1);
            Claim { id, text, standing: Standing::Result, published, ours, note: None }.outcome()
        };
        assert_eq!(outcome(Some(1.95)), Outcome::Reproduced);
        assert_eq!([Some(1.89), Some(2.11), None].map(outcome), [Outcome::Failed; 3]);
    }
}
