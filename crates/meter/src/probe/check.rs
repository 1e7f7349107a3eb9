//! The probe proves itself on kernels whose answers are known.

use std::ops::RangeInclusive;
use std::time::Duration;

use cacheline_base::stats::Estimate;
use cacheline_base::terms::{Bytes, Mode};

use super::proof::{ProbeCheck, ProbePart};
use super::{Probe, RandomLines};
use crate::operations::Operations;

/// How far a count of lines may be from the known one.
const LINE_TOLERANCE: f64 = 0.03;

/// The miss shares of a footprint that fits in a cache, and of one that cannot.
const RESIDENT: RangeInclusive<f64> = 0.0..=0.02;
const BEYOND: RangeInclusive<f64> = 0.95..=1.0;

/// Four times L1 misses three times in four, or more if a sibling thread shares it. Only this
/// kernel shows that L2 hits are told from L1 hits.
const FOUR_TIMES_L1: RangeInclusive<f64> = 0.70..=0.92;

/// The footprint that is far beyond a cache, as a multiple of it.
const FAR: usize = 32;

/// The counting kernels read only lines this far apart, which no prefetcher brings for each other.
const SPACING: usize = 8;

/// Checks each part of `probe` on `memory`, a `touched_region`, giving a kernel about `time`.
/// `l2` is the level within the last.
pub fn self_check(
    probe: &mut Probe,
    memory: &[u8],
    [l1, l2, llc]: [Bytes; 3],
    time: Duration,
) -> Vec<ProbeCheck> {
    let mut checker = Checker { probe, time, checks: Vec::new() };
    let line = checker.probe.line_bytes;
    let random = |len: usize| RandomLines::new(&memory[..len], line, Mode::Independent);
    let over = |len: usize| format!("random reads over {}", Bytes(len as u64));
    let (l1, llc) = (l1.0 as usize, llc.0 as usize);

    checker.misses(ProbePart::L1Misses, &over(l1 / 4), &mut random(l1 / 4), RESIDENT);
    checker.misses(ProbePart::L1Misses, &over(l1 * 4), &mut random(l1 * 4), FOUR_TIMES_L1);
    // Half of it is in the last level, and is read too often for other cores to evict it.
    let resident = (2 * l2.0 as usize).min(llc / 2).max(l1).min(memory.len());
    checker.misses(ProbePart::LlcMisses, &over(resident), &mut random(resident), RESIDENT);
    let (name, mut beyond) = match memory.len() >= llc * FAR {
        true => (over(memory.len()), random(memory.len())),
        false => ("reads of flushed lines".into(), random(memory.len()).always_missing()),
    };
    for part in [ProbePart::L1Misses, ProbePart::LlcMisses] {
        checker.misses(part, &name, &mut beyond, BEYOND);
    }

    for lines in 1..=3 {
        let sparse = &memory[..memory.len().min(8 << 20)];
        let mut kernel = RandomLines::new(sparse, SPACING * line, Mode::Independent).reading(lines);
        let name = format!("{lines}-line operations");
        let allowed = lines as f64 * (1.0 - LINE_TOLERANCE)..=lines as f64 * (1.0 + LINE_TOLERANCE);
        checker.check(ProbePart::Fetched, &name, &allowed, |probe, time| {
            probe.fetched(&mut kernel, time / 4)?.touched
        });
        checker.check(ProbePart::Survey, &name, &allowed, |probe, time| {
            probe.survey(&mut kernel, SPACING, time * 2).total
        });
    }
    checker.checks
}

struct Checker<'a> {
    probe: &'a mut Probe,
    time: Duration,
    checks: Vec<ProbeCheck>,
}

impl Checker<'_> {
    fn misses(
        &mut self,
        part: ProbePart,
        name: &str,
        kernel: &mut RandomLines,
        allowed: RangeInclusive<f64>,
    ) {
        self.check(part, name, &allowed, |probe, time| {
            kernel.run(1 << 20);
            let misses = probe.misses(kernel, time)?.whole;
            if part == ProbePart::L1Misses { misses.l1 } else { misses.llc }
        });
    }

    /// A short measurement can miss by chance, so a failure gets one longer try, which is final.
    fn check(
        &mut self,
        part: ProbePart,
        name: &str,
        allowed: &RangeInclusive<f64>,
        mut measure: impl FnMut(&mut Probe, Duration) -> Option<Estimate>,
    ) {
        let mut attempt = |time, retried| ProbeCheck {
            part,
            kernel: name.into(),
            measured: measure(self.probe, time).map(|estimate| estimate.value),
            allowed: allowed.clone(),
            retried,
        };
        let mut check = attempt(self.time, false);
        let already_failed = self.checks.iter().any(|other| other.part == part && !other.passed());
        if !check.passed() && !already_failed {
            check = attempt(self.time * 6, true);
        }
        self.checks.push(check);
    }
}
