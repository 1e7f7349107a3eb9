//! `model`: the line model, the churn model and their published figures.

mod churn;
mod claims;
mod job;
mod lines;

#[derive(clap::Subcommand)]
pub(super) enum Model {
    /// The cache lines that a lookup is charged, inline and tagged.
    Lines(lines::Args),
    /// The buckets that insertions and lookups read in a full table whose keys keep changing.
    Churn(churn::Args),
    /// Recompute every published figure of both models. Fails if a result does not reproduce.
    Claims(claims::Args),
}

pub(super) fn run(model: Model) -> anyhow::Result<()> {
    match model {
        Model::Lines(args) => lines::run(args),
        Model::Churn(args) => churn::run(args),
        Model::Claims(args) => claims::run(args),
    }
}
