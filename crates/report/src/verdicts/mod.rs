//! What a record says of each claim. An outcome follows from intervals, never from a bare value.

pub(super) mod accuracy;
mod churn;
mod claims;
mod designs;
mod judge;
mod targets;
mod winners;

use itertools::Itertools;

use super::results::Results;
use super::sheet::Sheet;
use super::text::{DASH, paragraph};
use cacheline_record::Record;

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
pub fn sections(results: &Results) -> Vec<Section> {
    vec![
        claims::section(results),
        designs::section(results),
        winners::section(results),
        churn::cheapest(results),
        churn::claims(results),
        targets::section(results),
        accuracy::section(results),
    ]
}

/// The answer in sentences, and the topics that the run did not reach.
pub fn summary(sections: &[Section]) -> Vec<String> {
    if sections.iter().all(|section| section.verdicts.is_empty() && section.summary.is_empty()) {
        return vec![
            "No verdicts: they need timed cases that can be set against each other.".to_owned(),
        ];
    }
    let mut sentences = sections.iter().flat_map(|section| section.summary.clone()).collect_vec();
    let skipped = sections.iter().filter(|section| section.verdicts.is_empty());
    let skipped = skipped.map(|section| section.title.to_lowercase()).join("; ");
    if !skipped.is_empty() {
        sentences.push(format!("Not measured: {skipped}."));
    }
    sentences
}

/// Verdicts on one topic.
#[derive(Default)]
pub struct Section {
    pub title: &'static str,
    /// How to read the numbers.
    pub caption: String,
    /// What the subjects are, then what each finding is in.
    pub headings: Vec<String>,
    pub verdicts: Vec<Verdict>,
    pub notes: Vec<String>,
    /// The topic's part of the answer, in sentences.
    pub summary: Vec<String>,
}

/// One claim or question, with a finding for each column.
pub struct Verdict {
    /// The same words in every record.
    pub subject: String,
    /// Where it was tested, if not at the base point.
    pub context: Vec<String>,
    pub findings: Vec<Finding>,
}

/// An outcome and the numbers behind it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub outcome: Outcome,
    pub evidence: String,
}

/// What the intervals allow one to say.
#[derive(Clone, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Holds,
    Undecided,
    Fails,
    /// The cheapest design, then those that cannot be told from it.
    #[strum(to_string = "")]
    Best(Vec<String>),
    /// The cases are missing or noisy, or the cell only informs.
    #[strum(to_string = "")]
    None,
}

impl Finding {
    /// A cell that judges nothing.
    fn remark(evidence: impl Into<String>) -> Self {
        Self { outcome: Outcome::None, evidence: evidence.into() }
    }

    fn missing() -> Self {
        Self::remark(DASH)
    }

    pub fn text(&self) -> String {
        format!("{} {}", self.outcome, self.evidence).trim().to_owned()
    }
}

impl Verdict {
    fn new(subject: impl Into<String>, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            subject: subject.into(),
            context: Vec::new(),
            findings: findings.into_iter().collect(),
        }
    }

    fn at(self, context: Vec<String>) -> Self {
        Self { context, ..self }
    }

    pub fn title(&self) -> String {
        match self.context.join(", ") {
            context if context.is_empty() => self.subject.clone(),
            context => format!("{} ({context})", self.subject),
        }
    }
}

impl Section {
    /// Adds a verdict, or notes that the cases for it are not there.
    fn add(&mut self, subject: &str, test: impl FnOnce(&str) -> Option<Verdict>) {
        const SKIPPED: &str = "Not measured: ";
        match (test(subject), self.notes.iter_mut().find(|note| note.starts_with(SKIPPED))) {
            (Some(verdict), _) => self.verdicts.push(verdict),
            (None, Some(note)) => *note += &format!("; {}", subject.trim()),
            (None, None) => self.notes.push(format!("{SKIPPED}{}", subject.trim())),
        }
    }

    /// The section as a table, unless nothing in it was measured.
    pub fn sheet(&self) -> Option<Sheet> {
        let row = |verdict: &Verdict| {
            [verdict.title()]
                .into_iter()
                .chain(verdict.findings.iter().map(Finding::text))
                .collect()
        };
        (!self.verdicts.is_empty()).then(|| Sheet {
            title: self.title.to_owned(),
            caption: self.caption.clone(),
            headings: self.headings.clone(),
            word_columns: self.headings.len(),
            rows: self.verdicts.iter().map(row).collect(),
            notes: self.notes.clone(),
        })
    }
}
