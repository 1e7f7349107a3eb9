//! The published figures of both models, recomputed. A figure that is one metric of one
//! configuration is a row of `figures.json`; one that relates several is code.

mod churn;
mod claim;
mod lab;
mod lines;

use cacheline_record::Metric;
use serde::Deserialize;

pub use self::claim::{Claim, Outcome, Published};
use self::claim::{Standing, claim};
use self::lab::Lab;
use crate::{ChurnModel, LineModel, ModelError, Runs};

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
pub fn recompute(runs: Runs) -> Result<Vec<Claim>, ModelError> {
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
