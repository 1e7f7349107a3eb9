//! What reports call layouts, parameters, metrics and machines.

use cacheline_base::terms::Bytes;
use cacheline_record::{Metric, Params, Record};

use super::readings::had_shared_core;
use super::text::plain;

/// The tables that claims and targets are about.
pub(crate) const INLINE: &str = "inline";
pub(crate) const TAGGED: &str = "tagged";
pub(crate) const AUTO: &str = "auto";

/// The table whose fill the parameter `hashbrown_load` states. Whether it is a baseline, and what
/// it can do, is for the record to say.
pub(crate) const HASHBROWN: &str = "hashbrown";

/// One parameter in words.
pub(crate) fn phrase(name: &str, value: &str) -> String {
    match name {
        "op" | "layout" | "mode" => value.to_owned(),
        "pages" => format!("{value} pages"),
        "tag_bits" => format!("{value}-bit tags"),
        _ => format!("{} {}", name.replace('_', " "), readable(name, value)),
    }
}

pub(super) fn readable(name: &str, value: &str) -> String {
    match (name, value.parse()) {
        ("size", Ok(bytes)) => Bytes(bytes).to_string(),
        _ => value.to_owned(),
    }
}

/// A column heading of two lines: the quantity, then where it came from.
pub(crate) fn heading(metric: Metric) -> String {
    match metric {
        Metric::LinesModelled => "lines\nmodel",
        Metric::ReadsModelled => "reads\nmodel",
        Metric::LinesTouched => "lines\ntouched",
        Metric::LinesFetched => "lines\nfetched",
        Metric::L1Misses => "L1 miss\ncounted",
        Metric::L1DemandMisses => "L1 miss\ndemand",
        Metric::L1MissesSampled => "L1 miss\nsampled",
        Metric::L1MissesPredicted => "L1 miss\npredict",
        Metric::LlcMisses => "LLC miss\ncounted",
        Metric::LlcDemandMisses => "LLC miss\ndemand",
        Metric::LlcMissesSampled => "LLC miss\nsampled",
        Metric::LlcMissesPredicted => "LLC miss\npredict",
        Metric::Ns => "ns\nsteady",
        Metric::NsPredicted => "steady\npredict",
        Metric::NsPredictedCold => "cold\npredict",
        Metric::BytesPerKey => "bytes\na key",
        other => return other.to_string().replace('_', "\n"),
    }
    .to_owned()
}

/// How a count of lines or misses was come by.
pub(crate) fn origin(metric: Metric) -> &'static str {
    match metric {
        Metric::LinesModelled | Metric::ReadsModelled => "modelled",
        Metric::LinesTouched => "touched",
        Metric::L1DemandMisses | Metric::LlcDemandMisses => "demand",
        _ if metric.counted_as().is_some() => "counted",
        Metric::L1MissesSampled | Metric::LlcMissesSampled => "sampled",
        Metric::L1MissesPredicted | Metric::LlcMissesPredicted => "predicted",
        Metric::NsPredicted | Metric::NsPredictedCold => "predicted",
        _ => "measured",
    }
}

/// A metric in a sentence, such as `sampled LLC misses`.
pub(crate) fn words(metric: Metric) -> String {
    let quantity = match metric {
        Metric::LinesModelled | Metric::LinesTouched => "lines",
        Metric::ReadsModelled => "reads",
        Metric::L1Misses | Metric::L1MissesSampled | Metric::L1MissesPredicted => "L1 misses",
        Metric::LlcMisses | Metric::LlcMissesSampled | Metric::LlcMissesPredicted => "LLC misses",
        Metric::L1DemandMisses => "L1 misses",
        Metric::LlcDemandMisses => "LLC misses",
        Metric::L1MissesCold => "cold L1 misses",
        Metric::LlcMissesCold => "cold LLC misses",
        Metric::NsPredicted => "steady time",
        Metric::NsPredictedCold => "cold time",
        Metric::Ns => return "steady time".to_owned(),
        Metric::NsCold => return "cold time".to_owned(),
        Metric::NsWarm => return "warm time".to_owned(),
        other => return other.to_string().replace('_', " "),
    };
    format!("{} {quantity}", origin(metric))
}

/// The kick policy, which a record leaves out when it is the default.
pub(crate) fn policy(params: &Params) -> &str {
    params.kick.as_deref().unwrap_or("random")
}

/// The machine in one line.
pub(crate) fn machine(record: &Record) -> String {
    let machine = &record.machine;
    let mut parts = vec![machine.label.clone()];
    parts.extend((!machine.label.contains(&machine.cpu)).then(|| machine.cpu.clone()));
    parts.extend(machine.llc_bytes.map(|bytes| format!("{bytes} LLC")));
    parts.extend(machine.core.map(|core| format!("core {core}")));
    plain(&parts.join(", "))
}

/// The run and the build in one line.
pub(crate) fn run(Record { build, machine, run, cases, .. }: &Record) -> String {
    plain(&format!(
        "{} cases in {:.0} s from {}; cacheline-bench {}, {}, Linux {}; seed {}",
        cases.len(),
        run.seconds,
        run.started,
        build.version,
        build.compiler,
        machine.kernel,
        run.seed
    ))
}

/// What a reader should know before trusting a record.
pub(crate) fn cautions(record: &Record) -> Vec<String> {
    let run = &record.run;
    let because = run.pending_because.as_ref().map(|reason| format!(", because {reason}"));
    let partial = format!(
        "The run is partial: {} cases are pending{}. `run --resume` measures them.",
        run.pending.len(),
        because.unwrap_or_default()
    );
    let quick = "A quick run: short samples and smaller tables.".to_owned();
    let has = |metric| record.cases.iter().any(|case| case.metrics.contains_key(&metric));
    let uncontrolled = (has(Metric::Ns) && !has(Metric::NsCold)).then(|| {
        "This record has no cold times. Its intervals cover only the share of the cache that the run \
         happened to get, so a rerun may contradict them."
            .to_owned()
    });
    let shared = record.cases.iter().filter(|case| had_shared_core(case)).count();
    let shared = (shared > 0).then(|| {
        format!(
            "Other work kept the core's other hardware thread busy while {shared} cases were timed \
             cold. Their times are given as wide ranges. For narrow ones, use a longer --wait, \
             another --core or a quieter host."
        )
    });
    let flagged = [
        run.partial.then_some(partial),
        run.quick.then_some(quick),
        run.skipped.note(),
        uncontrolled,
        shared,
    ];
    flagged.into_iter().flatten().chain(run.warnings.iter().cloned()).collect()
}
