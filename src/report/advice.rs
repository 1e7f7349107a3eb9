//! Designs for one workload in order of time, and which to choose.

use itertools::Itertools;

use super::currency::Currency;
use super::names::{self, HASHBROWN, heading};
use super::results::{Results, layout, trusted};
use super::sheet::Sheet;
use super::text::{DASH, list, number, paragraph, percent, share, times};
use super::verdicts::accuracy::{TIME_ERROR, time_error};
use crate::record::{Case, Metric, Params, Record};
use crate::stats::Estimate;
use crate::terms::{Mode, Operation};

/// A count must be under this share of its rival's to be given as the reason.
const FEWER: f64 = 0.9;

/// A design, and its cost for the user's mix of operations.
struct Entrant<'a> {
    lookups: &'a Case,
    inserts: Option<&'a Case>,
    ns: Estimate,
}

/// Designs, fastest first, of which the first `tied` cannot be told apart.
struct Ranking<'a> {
    entrants: Vec<Entrant<'a>>,
    /// Each one's time over the first's.
    ratios: Vec<Estimate>,
    tied: usize,
    time: Metric,
}

/// The designs of `record`, whose operations are insertions for the share `writes`.
pub(crate) fn measured(
    record: &Record,
    workload: &Params,
    writes: f64,
    notes: Vec<String>,
) -> String {
    let results = Results::new(record);
    let lookups = results.tables.iter().filter(|case| case.params.op == Operation::Lookup);
    let ranking = Ranking::measured(&results, &lookups.copied().collect_vec(), writes);
    let mut sheet = ranking
        .sheet(format!("Measured on {}", names::machine(record)), describe(workload, writes));
    sheet.notes.extend(results.tables.iter().filter_map(|case| {
        Some(format!(
            "Left out, {}: {}",
            name(&case.params),
            case.failure.as_ref().or(case.noisy.as_ref())?
        ))
    }));
    sheet.notes.extend(notes);
    format!("{}\n{}", sheet.terminal(), paragraph("", &ranking.answer()))
}

/// The `forecasts` for the machine of `record`, and what that record measured of a like workload.
pub(crate) fn predicted(record: &Record, workload: &Params, forecasts: &[&Case]) -> String {
    let results = Results::new(record);
    let seen_error = time_error(&results, workload.mode.unwrap_or_default(), Metric::NsPredicted);
    // Either of two predictions may be off by that much.
    let tie = 2.0 * seen_error.map_or(0.0, |(error, _)| error.value).max(TIME_ERROR);
    let ranking = Ranking::predicted(forecasts, tie);
    let title = format!("Predicted, not measured, for {}", names::machine(record));
    let mut sheet = ranking.sheet(title, describe(workload, 0.0));
    sheet.notes.push(format!(
        "Predictions within {} tie. hashbrown has no trace, so it cannot be predicted.",
        percent(tie)
    ));
    let mut blocks = vec![sheet.terminal()];
    let like = Params {
        width: workload.width,
        absent: workload.absent,
        mode: workload.mode,
        ..Params::base()
    };
    let seen = Ranking::measured(&results, results.designs(&like), 0.0);
    if let Some(table) = seen.entrants.first().and_then(|best| best.lookups.table.as_ref()) {
        let caption = describe(&Params { keys: Some(table.keys), ..like }, 0.0);
        blocks.push(seen.sheet("Measured in that record".to_owned(), caption).terminal());
    }
    blocks.push(paragraph("", &format!("By prediction: {}", ranking.answer())));
    blocks.join("\n")
}

impl<'a> Ranking<'a> {
    fn measured(results: &Results<'a>, lookups: &[&'a Case], writes: f64) -> Self {
        let entrant = |&lookups: &&'a Case| {
            let builds = |case: &&Case| {
                case.params.op == Operation::Build && name(&case.params) == name(&lookups.params)
            };
            let inserts = results.tables.iter().copied().find(builds);
            let insert_ns = if writes > 0.0 { trusted(inserts?, Metric::Ns)? } else { ONE };
            let ns = blend(trusted(lookups, Metric::Ns)?, insert_ns, writes);
            Some(Entrant { lookups, inserts, ns })
        };
        let over = |entrant: &Entrant, best: &Entrant| {
            let lookups = results.ratio(entrant.lookups, best.lookups, Metric::Ns)?;
            let Some((theirs, bests)) = entrant.inserts.zip(best.inserts) else {
                return Some(lookups);
            };
            let time_inserting = writes * bests.value(Metric::Ns)? / best.ns.value;
            Some(blend(lookups, results.ratio(theirs, bests, Metric::Ns)?, time_inserting))
        };
        Self::new(lookups.iter().filter_map(entrant).collect(), Metric::Ns, over, |ratio| {
            ratio.low <= 1.0
        })
    }

    fn predicted(forecasts: &[&'a Case], tie: f64) -> Self {
        let entrant = |&lookups: &&'a Case| {
            Some(Entrant { lookups, inserts: None, ns: trusted(lookups, Metric::NsPredicted)? })
        };
        let over =
            |entrant: &Entrant, best: &Entrant| super::results::quotient(entrant.ns, best.ns);
        let entrants = forecasts.iter().filter_map(entrant).collect();
        Self::new(entrants, Metric::NsPredicted, over, |ratio| ratio.value < 1.0 + tie)
    }

    fn new(
        mut entrants: Vec<Entrant<'a>>,
        time: Metric,
        over: impl Fn(&Entrant, &Entrant) -> Option<Estimate>,
        is_tie: impl Fn(&Estimate) -> bool,
    ) -> Self {
        entrants.sort_by(|left, right| left.ns.value.total_cmp(&right.ns.value));
        let others =
            entrants.iter().skip(1).map(|entrant| over(entrant, &entrants[0]).unwrap_or(ONE));
        let ratios = [ONE].into_iter().chain(others).collect_vec();
        let ranked = entrants.into_iter().zip(ratios).sorted_by_key(|(_, ratio)| !is_tie(ratio));
        let (entrants, ratios): (Vec<_>, Vec<_>) = ranked.unzip();
        Self { tied: ratios.iter().filter(|ratio| is_tie(ratio)).count(), entrants, ratios, time }
    }

    fn sheet(&self, title: String, caption: String) -> Sheet {
        let cases = self.entrants.iter().map(|entrant| entrant.lookups).collect_vec();
        let metrics = [Metric::BytesPerKey, Metric::LinesTouched, Currency::LlcMisses.best(&cases)];
        let row = |(place, (entrant, ratio)): (usize, (&Entrant, &Estimate))| {
            let rank = if place < self.tied && self.tied > 1 {
                "1=".to_owned()
            } else {
                (place + 1).to_string()
            };
            let cost = [
                rank,
                name(&entrant.lookups.params),
                times(entrant.ns).replace('x', ""),
                times(*ratio),
            ];
            let values =
                metrics.map(|metric| entrant.lookups.value(metric).map_or(DASH.to_owned(), number));
            cost.into_iter().chain(values).collect()
        };
        let headings =
            ["".to_owned(), "design".to_owned(), heading(self.time), "over the\nfirst".to_owned()];
        Sheet {
            title,
            caption,
            headings: headings.into_iter().chain(metrics.map(heading)).collect(),
            word_columns: 2,
            rows: self.entrants.iter().zip(&self.ratios).enumerate().map(row).collect(),
            notes: cases
                .iter()
                .filter_map(|case| case.params.insert.filter(|_| case.params.keys.is_some()))
                .map(|rule| format!("The cuckoo designs insert by {rule}."))
                .take(1)
                .collect(),
        }
    }

    /// Of tied designs, the smallest is the one to choose.
    fn answer(&self) -> String {
        let size =
            |entrant: &&Entrant| entrant.lookups.value(Metric::BytesPerKey).map(f64::to_bits);
        let Some(choice) = self.entrants[..self.tied].iter().min_by_key(size) else {
            return "No design gave a time that can be trusted.".to_owned();
        };
        let tie = match self.tied {
            1 => "it is the fastest".to_owned(),
            tied => format!("it is the smallest of {tied} that tie"),
        };
        let rival =
            self.entrants.get(self.tied).map(|rival| why(choice, rival)).unwrap_or_default();
        format!("Choose {}: {tie}.{rival}", name(&choice.lookups.params))
    }
}

const ONE: Estimate = Estimate { value: 1.0, low: 1.0, high: 1.0 };

/// The share `part` of `second`, and the rest of `first`.
fn blend(first: Estimate, second: Estimate, part: f64) -> Estimate {
    let mix = |first: f64, second: f64| first * (1.0 - part) + second * part;
    Estimate {
        value: mix(first.value, second.value),
        low: mix(first.low, second.low),
        high: mix(first.high, second.high),
    }
}

/// What `choice` has less of than the slower `rival`.
fn why(choice: &Entrant, rival: &Entrant) -> String {
    let fewer = |ours: &Case, theirs: &Case, metric: Metric| {
        let (ours, theirs) = (trusted(ours, metric)?.value, trusted(theirs, metric)?.value);
        (ours < FEWER * theirs).then(|| format!("{} against {}", number(ours), number(theirs)))
    };
    let (ours, theirs) = (choice.lookups, rival.lookups);
    let misses = Currency::LlcMisses.shared(&[ours, theirs]);
    let counts = misses.into_iter().chain([Metric::LinesTouched]);
    let lines = counts.filter_map(|metric| {
        Some(format!("{} {}", fewer(ours, theirs, metric)?, names::words(metric)))
    });
    let inserts = choice
        .inserts
        .zip(rival.inserts)
        .and_then(|(ours, theirs)| fewer(ours, theirs, Metric::Ns));
    let inserts = inserts.map(|ns| format!("{ns} ns an insertion"));
    let unbatched = ours.params.mode == Some(Mode::Batched) && layout(theirs) == HASHBROWN;
    let pipeline = unbatched.then(|| "a batch call, which hashbrown lacks".to_owned());
    let rival = name(&theirs.params);
    let hashbrown = [ours, theirs].into_iter().find(|case| layout(case) == HASHBROWN);
    match (list(pipeline.into_iter().chain(lines).chain(inserts)), hashbrown) {
        (Some(reasons), _) => format!(" It beats {rival} with {reasons}."),
        (None, None) => format!(" It beats {rival}, though not by a tenth in any count of lines."),
        (None, Some(hashbrown)) => {
            let load = hashbrown.table.as_ref().and_then(|table| table.load).map(|load| {
                format!(
                    " These keys fill hashbrown to {load:.2}, and it slows as that nears 0.875."
                )
            });
            format!(" It beats {rival}.{}", load.unwrap_or_default())
        }
    }
}

/// A design by what sets it apart from the others, such as `filtered, bucket 7, load 0.7`.
pub(crate) fn name(params: &Params) -> String {
    let has_own_load = params.bucket.is_some();
    let parts = [
        params.layout.clone(),
        params.bucket.map(|slots| format!("bucket {slots}")),
        params.tag_bits.filter(|&bits| bits != 8).map(|bits| format!("{bits}-bit tags")),
        params.load.filter(|_| has_own_load).map(|load| format!("load {load}")),
        params.insert.filter(|_| params.keys.is_none()).map(|rule| rule.to_string()),
    ];
    parts.into_iter().flatten().join(", ")
}

fn describe(workload: &Params, writes: f64) -> String {
    let parts = [
        workload.keys.map(|keys| format!("{keys} keys")),
        workload.width.map(|width| format!("{width}-byte entries")),
        workload.mode.map(|mode| format!("{mode} lookups")),
        workload.absent.map(|absent| format!("{} absent", share(absent))),
        (writes > 0.0).then(|| format!("{} of operations insertions", share(writes))),
    ];
    parts.into_iter().flatten().join(", ")
}

#[cfg(test)]
mod tests;
