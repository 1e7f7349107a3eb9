//! One record against another.

mod changes;
mod gate;
mod machines;
mod pair;

use itertools::Itertools;

use super::grouping::{self, Group, Row};
use super::names;
use super::results::{Results, geometric_mean};
use super::sheet::Sheet;
use super::text::{DASH, number, paragraph, times};
use cacheline_record::{Case, Metric, Record};
use pair::Pair;

/// The name of the record at `index`: A to Z, then AA.
pub fn letter(index: usize) -> String {
    let head = (index / 26).checked_sub(1).map(letter).unwrap_or_default();
    format!("{head}{}", char::from(b'A' + (index % 26) as u8))
}

/// The comparisons for a terminal, each ending with its overview. `files` name the records.
pub fn text(files: &[String], records: &[Record], comparisons: &[Comparison]) -> String {
    let key = files.iter().zip(records).enumerate().map(|(index, (file, record))| {
        let partial = if record.run.partial { ", an unfinished run" } else { "" };
        paragraph(
            &format!("{}: ", letter(index)),
            &format!("{file} ({}){partial}", names::machine(record)),
        )
    });
    let sheets = comparisons.iter().flat_map(|each| [each.cases(), each.overview()].concat());
    [key.collect()].into_iter().chain(sheets.map(|sheet| sheet.terminal())).join("\n")
}

/// A later record against the first, A.
pub struct Comparison<'a> {
    old: Results<'a>,
    new: Results<'a>,
    /// The later record's letter.
    name: String,
    /// The metrics that the user named.
    asked: Vec<Metric>,
    /// Whether the case of a name is to be compared.
    is_wanted: &'a dyn Fn(&str) -> bool,
}

impl<'a> Comparison<'a> {
    pub fn against_first(
        records: &'a [Record],
        metrics: &[Metric],
        is_wanted: &'a dyn Fn(&str) -> bool,
    ) -> Vec<Self> {
        let compare = |(index, record)| {
            let (old, new) = (Results::new(&records[0]), Results::new(record));
            Self { old, new, name: letter(index), asked: metrics.to_vec(), is_wanted }
        };
        records.iter().enumerate().skip(1).map(compare).collect()
    }

    /// Whether no case of A is wanted.
    pub fn is_empty(&self) -> bool {
        self.subjects(&self.old).next().is_none()
    }

    /// The wanted cases of one side, which the controls are not.
    fn subjects(&self, side: &Results<'a>) -> impl Iterator<Item = &'a Case> + use<'a> {
        let is_wanted = self.is_wanted;
        side.record
            .cases
            .iter()
            .filter(move |case| !case.is_control() && is_wanted(&case.params.id()))
    }

    /// The metrics that were asked for. Without any: time, or for records with no times every
    /// metric that they share.
    fn shown_metrics(&self) -> Vec<Metric> {
        if !self.asked.is_empty() {
            return self.asked.clone();
        }
        let shared = self.shared_metrics();
        if shared.is_empty() || shared.contains(&Metric::Ns) { vec![Metric::Ns] } else { shared }
    }

    pub fn title(&self) -> String {
        format!("{} against A", self.name)
    }

    fn pair(&self, old: &'a Case) -> Option<Pair<'_, 'a>> {
        Some(Pair { old: (&self.old, old), new: (&self.new, self.new.find(&old.params)?) })
    }

    fn pairs(&self) -> impl Iterator<Item = Pair<'_, 'a>> {
        self.subjects(&self.old).filter_map(|case| self.pair(case))
    }

    fn shared_metrics(&self) -> Vec<Metric> {
        let shared = self.pairs().flat_map(|Pair { old: (_, old), new: (_, new) }| {
            old.metrics
                .keys()
                .copied()
                .filter(|&metric| old.value(metric).and(new.value(metric)).is_some())
        });
        shared.unique().sorted().collect()
    }

    /// The machines, the ratios in sum, the cases that one side lacks, and the answers that change.
    pub fn overview(&self) -> Vec<Sheet> {
        let mut sheets = vec![machines::differences(self), self.summary()];
        sheets.extend(self.unmatched());
        sheets.push(changes::sheet(self));
        sheets
    }

    fn summary(&self) -> Sheet {
        let pairs = self.pairs().collect_vec();
        let row = |metric: Metric| {
            let changes = pairs.iter().filter_map(|pair| pair.change(metric).ok());
            let ratios = changes.filter_map(|change| change.ratio).filter(|ratio| ratio.low > 0.0);
            let ratios = ratios.collect_vec();
            let (least, most) = ratios.iter().map(|ratio| ratio.value).minmax().into_option()?;
            let (mean, range) =
                (geometric_mean(&ratios)?, [least, most].map(|end| number(end) + "x"));
            Some(
                [[metric.to_string(), ratios.len().to_string(), times(mean)].as_slice(), &range]
                    .concat(),
            )
        };
        let metrics = self.shared_metrics();
        let refused = metrics.iter().cartesian_product(&pairs).filter_map(|(&metric, pair)| {
            Some(format!("{metric} is not compared: {}", pair.unlike_meters(metric)?))
        });
        let flags = pairs.iter().flat_map(Pair::flags).counts().into_iter().sorted();
        let flags = flags.map(|(flag, count)| format!("In {count} of the cases, {flag}."));
        Sheet {
            title: format!("{} over A", self.name),
            caption: format!("{} cases in common", pairs.len()),
            headings: ["metric", "cases", "geometric mean", "least", "most"]
                .map(str::to_owned)
                .to_vec(),
            word_columns: 1,
            notes: refused.unique().chain(flags).collect(),
            rows: metrics.into_iter().filter_map(row).collect(),
        }
    }

    fn unmatched(&self) -> Vec<Sheet> {
        let only = |(name, side, other): (&str, &Results<'a>, &Results)| {
            let alone = self.subjects(side).filter(|case| other.find(&case.params).is_none());
            let notes = alone.map(|case| case.params.id()).collect_vec();
            let title = format!("Cases only in {name}");
            (!notes.is_empty()).then(|| Sheet {
                title,
                caption: notes.len().to_string(),
                notes,
                ..Sheet::default()
            })
        };
        [("A", &self.old, &self.new), (&self.name, &self.new, &self.old)]
            .into_iter()
            .filter_map(only)
            .collect()
    }

    /// The ratio of each shared case.
    pub fn cases(&self) -> Vec<Sheet> {
        let groups = grouping::tables(self.pairs().map(|pair| pair.old.1));
        let sheets = self.shown_metrics().into_iter().cartesian_product(&groups);
        sheets.filter_map(|(metric, group)| self.ratios(metric, group)).collect()
    }

    fn ratios(&self, metric: Metric, group: &Group<'a>) -> Option<Sheet> {
        let pairs = group.cases().filter_map(|case| self.pair(case)).collect_vec();
        pairs.iter().find_map(|pair| pair.old.1.value(metric).or(pair.new.1.value(metric)))?;
        let flags = pairs.iter().flat_map(Pair::flags).unique().collect_vec();
        let row = |(row, pair): (&Row, &Pair)| {
            let value = |case: &Case| case.value(metric).map_or(DASH.to_owned(), number);
            let ratio = match pair.change(metric) {
                Ok(change) => change.ratio.map_or("from 0".to_owned(), times),
                Err(obstacle) => obstacle.to_string(),
            };
            let raised = flags.iter().positions(|flag| pair.flags().contains(flag));
            let marks = raised.map(|place| format!("[{}]", place + 1)).join("");
            [group.cells(row), vec![value(pair.old.1), value(pair.new.1), ratio, marks]].concat()
        };
        let columns =
            ["A".to_owned(), self.name.clone(), format!("{} over A", self.name), String::new()];
        Some(Sheet {
            title: metric.to_string(),
            caption: group.constants(),
            headings: [group.headings(), columns.into()].concat(),
            word_columns: group.varying.len(),
            rows: group.rows.iter().zip(&pairs).map(row).collect(),
            notes: (1..).zip(&flags).map(|(mark, flag)| format!("[{mark}] {flag}")).collect(),
        })
    }
}
