//! The published figures of both models, recomputed. A figure that is one metric of one
//! configuration is a row of `figures.json`; one that relates several is code.

mod churn;
mod lab;
mod lines;

use serde::Deserialize;

use self::lab::Lab;
use super::{ChurnModel, LineModel, ModelError, Runs};
use crate::record::Metric;
use crate::record::claim::{Claim, Published, Standing};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Figure {
    id: String,
    text: String,
    model: Model,
    metric: Metric,
    published: Published,
    #[serde(default)]
    standing: Standing,
    note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Model {
    Lines(LineModel),
    Churn(ChurnModel),
}

/// Every claim, those of the line model first.
pub(crate) fn recompute(runs: Runs) -> Result<Vec<Claim>, ModelError> {
    let figures: Vec<Figure> =
        serde_json::from_str(include_str!("figures.json")).expect("the figures are well formed");
    let lab = Lab::new(runs);
    let plain = |Figure { id, text, model, metric, published, standing, note }| {
        let ours = match model {
            Model::Lines(model) => lab.lines(model, metric),
            Model::Churn(model) => lab.churn(model, metric),
        };
        Claim { standing, note, ..claim(&id, &text, published, ours) }
    };
    let mut claims: Vec<_> = figures.into_iter().map(plain).collect();
    claims.extend(lines::relations(&lab)?);
    claims.extend(churn::relations(&lab)?);
    lab.finish()?;
    claims.sort_by_key(|claim| (claim.id.starts_with("churn"), claim.id.clone()));
    Ok(claims)
}

/// A result. `ours` is NaN if a value behind it is missing.
fn claim(id: &str, text: &str, published: Published, ours: f64) -> Claim {
    Claim {
        id: id.to_owned(),
        text: text.to_owned(),
        standing: Standing::Result,
        published,
        ours: Some(ours).filter(|ours| ours.is_finite()),
        note: None,
    }
}

fn statement(id: &str, text: &str, holds: bool) -> Claim {
    claim(id, text, Published::True, holds.into())
}

fn discrepancy(claim: Claim, note: impl Into<String>) -> Claim {
    Claim { standing: Standing::Discrepancy, note: Some(note.into()), ..claim }
}

fn prediction(claim: Claim, note: String) -> Claim {
    Claim { standing: Standing::Prediction, note: Some(note), ..claim }
}

fn rising(values: &[f64]) -> bool {
    values.is_sorted_by(|earlier, later| earlier < later)
}

fn listed(values: &[f64]) -> String {
    values.iter().map(|value| format!("{value:.3}")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::record::claim::Outcome;
    use crate::report::models;

    #[test]
    fn every_published_result_reproduces() {
        let claims = recompute(Runs::default()).unwrap();
        let numbered = |model, count| (1..=count).map(move |number| format!("{model}-{number:02}"));
        let ids = numbered("line", 57).chain(numbered("churn", 77));
        itertools::assert_equal(claims.iter().map(|claim| claim.id.clone()), ids);

        let with = |outcome| claims.iter().filter(move |claim| claim.outcome() == outcome);
        assert_eq!(with(Outcome::Failed).map(|claim| format!("{claim:?}")).join("\n"), "");
        assert_eq!(with(Outcome::Reproduced).count(), 111);
        assert_eq!(with(Outcome::Discrepancy).count(), 10);
        assert_eq!(with(Outcome::NoFigure).map(|claim| &claim.id).join(" "), "churn-67");

        let text = models::claims(&claims, String::new());
        assert!(text.lines().all(|line| line.chars().count() <= 100));
        let rows = text.lines().skip(3).take_while(|line| !line.is_empty());
        assert_eq!(rows.count(), claims.len(), "a row wraps");
    }
}
