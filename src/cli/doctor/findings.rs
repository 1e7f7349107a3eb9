//! What `doctor` makes of each fact, and the fix that it offers.

use std::io::{self, Write};

use cacheline_base::stats;
use cacheline_base::terms::Bytes;
use cacheline_meter::machine::{Budget, Caches, Description, HugePageMode, Warning};
use cacheline_meter::{Calibration, Contradiction, Counters, ProbePart, ProbeProof, Timed};
use cacheline_report::text::{number, paragraph, percent};
use itertools::Itertools;

/// The meters cannot be tried in less.
pub const LEAST_MEMORY: Bytes = Bytes::mib(32);

/// Noise that is worth a warning: the share of samples disturbed, and the others' spread.
const MOST_DISTURBED: f64 = 0.2;
const MOST_SPREAD: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Ok,
    /// Results come out, but may be worse for it.
    Warning,
    /// Some results cannot be had.
    Missing,
}

#[derive(Debug)]
pub struct Finding {
    status: Status,
    topic: &'static str,
    /// A paragraph to a line.
    text: String,
}

impl Finding {
    pub fn ok(topic: &'static str, text: impl Into<String>) -> Self {
        Self { status: Status::Ok, topic, text: text.into() }
    }

    pub fn with_fix(self, status: Status, fix: &str) -> Self {
        Self { status, text: format!("{}\nFix: {fix}.", self.text), ..self }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut lead = format!("{:<9}{:<13}", self.status, self.topic);
        for line in self.text.lines() {
            write!(out, "{}", paragraph(&lead, line))?;
            lead = " ".repeat(lead.len());
        }
        Ok(())
    }
}

pub fn core(core: usize, machine: &Description, warnings: &[Warning]) -> Vec<Finding> {
    let guest = if machine.virtualised == Some(true) { ", in a virtual machine" } else { "" };
    let text = format!("CPU {core} of {}, on Linux {}{guest}.", machine.cpu, machine.kernel);
    let mut findings = vec![Finding::ok("core", text)];
    let mut warn = |topic, text: &str, fix: &str| {
        findings.push(Finding::ok(topic, text).with_fix(Status::Warning, fix));
    };
    for warning in warnings {
        warn(warning.topic, &warning.problem, &warning.fix);
    }
    if !machine.smt_siblings.is_empty() {
        let siblings = machine.smt_siblings.iter().join(",");
        let text = format!("Whatever runs on CPU {siblings} shares this core's L1 and L2.");
        let fix = format!("keep it idle, or take it offline with `sudo chcpu -d {siblings}`");
        warn("SMT", &text, &fix);
    }
    findings
}

pub fn caches(caches: &Caches, llc_known: bool) -> Finding {
    let levels = caches.levels.iter().map(|cache| {
        let size = cache.bytes.map_or("of unknown size".into(), |bytes| bytes.to_string());
        format!("L{} {size}", cache.level)
    });
    let assumed = if caches.is_line_assumed() { " (assumed)" } else { "" };
    let lines = format!("{}-byte lines{assumed}", caches.line_bytes());
    let text = levels.chain([lines]).join(", ");
    match caches.llc.filter(|_| llc_known) {
        None => Finding::ok("caches", format!("{text}. The last level's size is unknown."))
            .with_fix(Status::Missing, "take it from the CPU's data sheet, as in `--llc 32MiB`"),
        Some(llc) if caches.llc_overridden => {
            Finding::ok("caches", format!("{text}. The last level is taken to be {llc}."))
        }
        Some(_) => Finding::ok("caches", format!("{text}.")),
    }
}

pub fn llc_checked(caches: &Caches, contradiction: Option<Contradiction>) -> Finding {
    let Some(contradiction) = contradiction else {
        return Finding::ok("last level", "Reads of twice its size go to memory, as they should.");
    };
    let (status, outcome) = match caches.llc_overridden {
        true => (Status::Warning, "Runs will carry a warning"),
        false => (Status::Missing, "Runs will be refused"),
    };
    Finding { status, topic: "last level", text: format!("{outcome}, since {contradiction}.") }
}

pub fn llc_unchecked() -> Finding {
    let text = "Its size was not checked. That needs x86-64 or 64-bit Arm, and free memory of \
                over four times the size.";
    Finding::ok("last level", text)
        .with_fix(Status::Warning, "compare it with the CPU's data sheet")
}

pub fn room(budget: Budget, llc: Option<Bytes>) -> Finding {
    let mut text = format!("{} available, limited by {}.", budget.bytes, budget.limited_by);
    // Two rivals are alive at once, each four times the cache, or twice when memory is short.
    let (wanted, least) = llc.map_or((0, 0), |llc| (2 * 4 * llc.0, 2 * 2 * llc.0));
    if budget.bytes.0 >= wanted.max(2 * LEAST_MEMORY.0) {
        return Finding::ok("memory", text);
    }
    let wanted = Bytes(wanted.max(2 * LEAST_MEMORY.0));
    text += &format!(" Comparing tables far beyond the last-level cache takes at least {wanted}.");
    let status = if budget.bytes.0 < least { Status::Missing } else { Status::Warning };
    Finding::ok("memory", text).with_fix(status, budget.limited_by.remedy())
}

pub fn counters(counters: &Counters) -> Vec<Finding> {
    let usable = counters.events().iter().filter(|choice| choice.unusable().is_none());
    let usable = usable
        .filter_map(|choice| Some(format!("{}: {}", choice.quantity, choice.event.as_ref()?.name)));
    let mut findings = vec![Finding::ok("counters", usable.format("\n").to_string())];
    let status = if counters.counts_misses() { Status::Warning } else { Status::Missing };
    findings.extend(counters.advice().map(|text| Finding { status, topic: "counters", text }));
    findings
}

pub fn huge_pages(mode: Option<HugePageMode>, granted: Option<f64>, remedy: &str) -> Finding {
    let finding = |text: String| Finding::ok("huge pages", text);
    let walks = "so page walks will add to every table's time and misses";
    match (mode, granted) {
        (None, _) => {
            finding(format!("This kernel shows none, {walks}.")).with_fix(Status::Missing, remedy)
        }
        (Some(HugePageMode::Never), _) => {
            finding(format!("They are off, {walks}.")).with_fix(Status::Missing, remedy)
        }
        (Some(mode), None) => finding(format!("The mode is `{mode}`.")),
        (Some(mode), Some(share)) => {
            let finding = finding(format!("The mode is `{mode}`; {} granted.", percent(share)));
            let fix = "defragment memory with `sudo sysctl vm.compact_memory=1`";
            if share < 0.9 { finding.with_fix(Status::Warning, fix) } else { finding }
        }
    }
}

pub fn probe(proof: &ProbeProof) -> Finding {
    if let Err(reason) = &proof.latencies {
        let text = format!("It cannot run, so only counters can measure misses: {reason}.");
        return Finding { status: Status::Missing, topic: "probe", text };
    }
    let parts: Vec<ProbePart> = proof.checks.iter().map(|check| check.part).dedup().collect();
    let faults =
        parts.iter().filter_map(|&part| Some(format!("No {part}: {}.", proof.fault(part)?)));
    match faults.unique().join("\n") {
        faults if faults.is_empty() => Finding::ok(
            "probe",
            format!(
                "It passed all {} known-answer checks, so misses are measured with or without \
                 counters.",
                proof.checks.len()
            ),
        ),
        faults => Finding::ok("probe", faults)
            .with_fix(Status::Warning, "stop other work on this machine, or try another `--core`"),
    }
}

pub fn calibration(found: &Calibration) -> Finding {
    let levels = (1..).zip(&found.levels).map(|(place, level)| {
        format!("L{place} holds {} at {} ns", level.effective_bytes, number(level.latency_ns))
    });
    let beyond = found.curve.last().map(|point| {
        format!(
            "a line of {} costs {} ns alone and {} ns prefetched",
            point.bytes,
            number(point.dependent_ns),
            number(point.prefetched_ns)
        )
    });
    Finding::ok("calibration", levels.chain(beyond).join("; ") + ".")
}

pub fn noise(samples: &[Timed]) -> Finding {
    let clean = samples.iter().filter(|sample| sample.disturbance.is_none());
    let clean =
        clean.map(|sample| sample.elapsed.as_secs_f64()).sorted_by(f64::total_cmp).collect_vec();
    let disturbed = samples.len() - clean.len();
    let mut text = format!("{disturbed} of {} samples were disturbed", samples.len());
    if disturbed > 0 {
        let causes = samples.iter().filter_map(|sample| sample.disturbance).sorted().dedup();
        text += &format!(" by {}", causes.format(" or "));
    }
    let quantile = |share| stats::quantile(&clean, share);
    let spread =
        quantile(0.5).and_then(|median| Some((quantile(0.75)? - quantile(0.25)?) / median));
    if let Some(spread) = spread {
        text += &format!("; the middle half of the rest lie within {}", percent(spread));
    }
    let finding = Finding::ok("noise", text + ".");
    if disturbed as f64 > MOST_DISTURBED * samples.len() as f64 {
        finding.with_fix(Status::Warning, "stop other work on this core, or try another `--core`")
    } else if spread.is_some_and(|spread| spread > MOST_SPREAD) {
        let fix = "stop other work that uses memory; on a shared host, use a dedicated instance";
        finding.with_fix(Status::Warning, fix)
    } else {
        finding
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use cacheline_meter::Disturbance;
    use cacheline_meter::machine::Limit;

    use super::super::STAND_IN_LLC;
    use super::*;

    fn assert_says(finding: &Finding, status: Status, words: &str) {
        assert!(finding.status == status && finding.text.contains(words), "{finding:?}");
    }

    #[test]
    fn a_laptop_is_told_of_its_e_core_governor_and_sibling() {
        assert_eq!(core(1, &Description::default(), &[]).len(), 1);
        let laptop = Description { smt_siblings: vec![3], ..Description::default() };
        let governor = Warning::governor(2, "powersave");
        let findings = core(2, &laptop, &[Warning::efficiency_core(2), governor]);
        assert_says(&findings[1], Status::Warning, "efficiency");
        assert_says(&findings[2], Status::Warning, "cpupower -c 2");
        assert_says(&findings[3], Status::Warning, "chcpu -d 3");
    }

    #[test]
    fn the_stand_in_cache_size_is_never_shown() {
        let stand_in =
            Caches { llc: Some(STAND_IN_LLC), llc_overridden: true, ..Caches::default() };
        let finding = caches(&stand_in, false);
        assert_says(&finding, Status::Missing, "--llc");
        assert!(!finding.text.contains(&STAND_IN_LLC.to_string()));
    }

    #[test]
    fn memory_is_judged_against_the_cache() {
        let with = |mib| {
            let budget = Budget { bytes: Bytes::mib(mib), limited_by: Limit::AddressSpace };
            room(budget, Some(Bytes::mib(500)))
        };
        assert_says(&with(8000), Status::Ok, "limited by ulimit -v");
        assert_says(&with(3000), Status::Warning, "Fix: run `ulimit -v unlimited`");
        assert_says(&with(1000), Status::Missing, "at least 3.91 GiB");
    }

    #[test]
    fn huge_pages_that_are_off_or_not_granted_get_a_fix() {
        let finding = |mode, granted| huge_pages(Some(mode), granted, "turn them on");
        assert_says(&finding(HugePageMode::Never, None), Status::Missing, "Fix: turn them on");
        assert_says(&finding(HugePageMode::Always, Some(0.4)), Status::Warning, "40%");
        assert_says(&finding(HugePageMode::Madvise, Some(1.0)), Status::Ok, "100%");
    }

    #[test]
    fn noise_is_the_share_disturbed_and_the_spread_of_the_rest() {
        let sample =
            |micros, disturbance| Timed { elapsed: Duration::from_micros(micros), disturbance };
        let preempted = sample(9000, Some(Disturbance::Preemption));
        let around = |step: u64| [0, 1, 2, 3, 4].map(|n| sample(1000 + n * step - 2 * step, None));
        let calm = noise(&[&around(10)[..], &[preempted]].concat());
        assert_says(&calm, Status::Ok, "1 of 6 samples were disturbed by preemption");
        assert_says(&calm, Status::Ok, "within 2.0%");
        assert_says(&noise(&around(100)), Status::Warning, "within 20%");
        assert_says(&noise(&[preempted; 3]), Status::Warning, "3 of 3");
    }
}
