//! What a record says of each claim. An outcome follows from intervals, never from a bare value.

pub(super) mod accuracy;
mod churn;
mod claims;
mod cold;
mod designs;
mod judge;
mod section;
mod targets;
mod winners;

use cacheline_record::{Metric, Record};
use itertools::Itertools;
pub(crate) use section::{Finding, Judgement, Section};

use super::peers::Baseline;
use super::results::Results;
use super::text::paragraph;

/// The verdicts for a terminal, ending with the answer in a few sentences.
pub fn text(record: &Record) -> String {
    let sections = sections(&Results::new(record));
    let sheets = sections.iter().filter_map(Section::sheet);
    let mut blocks = sheets.map(|sheet| sheet.terminal()).collect_vec();
    let summary = summary(&sections);
    if !summary.is_empty() {
        let sentences = summary.iter().map(|sentence| paragraph("- ", sentence));
        blocks.push(format!("In short\n{}", sentences.format("")));
    }
    blocks.join("\n")
}

/// Every verdict that the record supports, by topic.
pub(crate) fn sections(results: &Results) -> Vec<Section> {
    let mut sections = vec![claims::section(results)];
    sections.extend(cold::section(results));
    sections.extend([
        designs::section(results),
        winners::section(results, Metric::NsCold),
        winners::section(results, Metric::Ns),
        churn::cheapest(results),
        churn::claims(results),
    ]);
    sections.extend(Baseline::all(results).map(|baseline| targets::section(&baseline)));
    sections.push(accuracy::section(results));
    sections
}

/// The answer in sentences, and the topics that the run did not reach.
pub(crate) fn summary(sections: &[Section]) -> Vec<String> {
    if sections.iter().all(|section| section.verdicts.is_empty() && section.summary.is_empty()) {
        return vec![
            "No verdicts: they need timed cases that can be set against each other.".to_owned(),
        ];
    }
    let mut sentences = sections.iter().flat_map(|section| section.summary.clone()).collect_vec();
    let skipped = sections.iter().filter(|section| section.verdicts.is_empty());
    let skipped = skipped.map(|section| section.topic()).join("; ");
    if !skipped.is_empty() {
        sentences.push(format!("Not measured: {skipped}."));
    }
    sentences
}
