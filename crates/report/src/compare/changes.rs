//! The verdicts and winners that differ between two records.

use cacheline_record::{Params, Record};
use itertools::Itertools;

use super::Comparison;
use crate::results::Results;
use crate::sheet::Sheet;
use crate::verdicts::{self, Judgement};

pub(super) fn sheet(comparison: &Comparison) -> Sheet {
    let Comparison { old, new, name, .. } = comparison;
    let [before, after] = [shared(comparison, old, new), shared(comparison, new, old)];
    let [before, after] = [&before, &after].map(|record| verdicts::sections(&Results::new(record)));
    let (mut rows, mut compared) = (Vec::new(), 0);
    // The records may have different baselines, and so different sections.
    let sections = before.iter().cartesian_product(&after);
    for (before, after) in sections.filter(|(before, after)| before.title == after.title) {
        let verdicts = before.verdicts.iter().cartesian_product(&after.verdicts);
        for (old, new) in verdicts.filter(|(old, new)| old.subject == new.subject) {
            for (column, (was, is)) in (1..).zip(old.findings.iter().zip(&new.findings)) {
                let Some(differs) = differ(&was.outcome, &is.outcome) else { continue };
                compared += 1;
                let currency =
                    [before, after].map(|side| &side.headings[column]).iter().dedup().join(" / ");
                let subject = format!("{}: {}, {currency}", before.title, old.subject.trim());
                rows.extend(differs.then(|| vec![subject, was.text(), is.text()]));
            }
        }
    }
    Sheet {
        title: "Verdicts and winners that change".to_owned(),
        caption: format!("{} of {compared}, judged on the cases in common", rows.len()),
        headings: vec![String::new(), "A".to_owned(), name.clone()],
        word_columns: 3,
        rows,
        notes: Vec::new(),
    }
}

/// `side` without the cases that `other` lacks, so that a winner cannot change by entering alone.
fn shared(comparison: &Comparison, side: &Results, other: &Results) -> Record {
    let mut record = side.record.clone();
    let is_shared =
        |params: &Params| other.find(params).is_some() && (comparison.is_wanted)(&params.id());
    record.cases.retain(|case| case.params.twin == Some(true) || is_shared(&case.params));
    record
}

/// `None` unless both sides have an outcome. A winner changes if no design leads on both sides.
fn differ(old: &Judgement, new: &Judgement) -> Option<bool> {
    match (old, new) {
        (Judgement::None, _) | (_, Judgement::None) => None,
        (Judgement::Best(old), Judgement::Best(new)) => {
            Some(!old.iter().any(|name| new.contains(name)))
        }
        _ => Some(old != new),
    }
}
