//! `model claims`.

use std::io::{self, Write};

use cacheline_model::Runs;
use cacheline_model::claims::{Claim, Outcome, Published, recompute};
use cacheline_report::Sheet;
use cacheline_report::text::{DASH, decimals};
use itertools::Itertools;

use crate::cli::values;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Runs to average over (10, the fewest that the tolerances suit, to 500)
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = values::small(10..=500))]
    runs: usize,
    /// The seed of keys, hashes and kicks (any 64-bit number)
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count(0..=u64::MAX))]
    seed: u64,
}

pub(super) fn run(Args { runs, seed }: Args) -> anyhow::Result<()> {
    let claims = recompute(Runs { count: runs, seed })?;
    let caption = format!("ours are means of {runs} runs from seed {seed}");
    let shown = io::stdout().write_all(sheets(&claims, caption).as_bytes());
    let failed = claims.iter().filter(|claim| claim.outcome() == Outcome::Failed);
    let failed = failed.map(|claim| &claim.id).join(", ");
    anyhow::ensure!(failed.is_empty(), "these published results did not reproduce: {failed}");
    Ok(shown?)
}

/// Each published figure beside ours, then the notes on them and a count of the outcomes.
fn sheets(claims: &[Claim], caption: String) -> String {
    let note = |claim: &Claim| Some(format!("{}: {}", claim.id, claim.note.as_ref()?));
    let outcomes = claims.iter().map(Claim::outcome).sorted().dedup_with_count();
    let sheets = [
        Sheet {
            title: "Published figures".to_owned(),
            caption,
            headings: ["id", "claim", "published", "within", "ours", "outcome"]
                .map(String::from)
                .into(),
            word_columns: 2,
            rows: claims.iter().map(row).collect(),
            notes: Vec::new(),
        },
        Sheet {
            title: "Notes".to_owned(),
            notes: claims.iter().filter_map(note).collect(),
            ..Sheet::default()
        },
        Sheet {
            title: format!("{} claims", claims.len()),
            caption: outcomes.map(|(count, outcome)| format!("{count} {outcome}")).join(", "),
            ..Sheet::default()
        },
    ];
    sheets.iter().map(Sheet::terminal).join("\n")
}

fn row(claim: &Claim) -> Vec<String> {
    let published = match claim.published {
        Published::Near(value, _) | Published::Quoted(value) => value.to_string(),
        Published::Above(limit) => format!("> {limit}"),
        Published::Below(limit) => format!("< {limit}"),
        Published::AtMost(limit) => format!("<= {limit}"),
        Published::True => true.to_string(),
    };
    let tolerance = match claim.published {
        Published::Near(_, tolerance) => tolerance.to_string(),
        _ => String::new(),
    };
    let ours = match (claim.published, claim.ours) {
        (_, None) => DASH.to_owned(),
        (Published::True, Some(ours)) => (ours == 1.0).to_string(),
        (_, Some(ours)) if ours.fract() == 0.0 => ours.to_string(),
        (_, Some(ours)) => format!("{ours:.*}", decimals(ours)),
    };
    let (id, text) = (claim.id.clone(), claim.text.clone());
    vec![id, text, published, tolerance, ours, claim.outcome().to_string()]
}

#[cfg(test)]
mod tests {
    use super::*;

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

        let text = sheets(&claims, String::new());
        assert!(text.lines().all(|line| line.chars().count() <= 100));
        let rows = text.lines().skip(3).take_while(|line| !line.is_empty());
        assert_eq!(rows.count(), claims.len(), "a row wraps");
    }
}
