//! Measures the memory system with kernels that have no table in them.

mod capacity;

use std::io;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::memory::huge_page_share;
use crate::meter::probe::{Probe, RandomLines, self_check, touched_region};
use crate::meter::workload::Workload;
use crate::record::{
    Calibration, CurvePoint, DriftPoint, Machine, ProbePart, ProbeProof, Translation,
};
use crate::stats;
use crate::table::memory::Region;
use crate::terms::{Array, Bytes, Mode, Pages};

const SMALLEST_FOOTPRINT: usize = 4 << 10;

/// Stand in for sizes that the kernel does not report. They only place the kernels' footprints.
const USUAL_L1: Bytes = Bytes::kib(32);
const USUAL_LLC: Bytes = Bytes::mib(32);

/// Lines of the translation kernel: more pages than any TLB holds, in less than any last level.
const TRANSLATED_LINES: usize = 16 << 10;

/// A cost is the median of this many timings.
const TIMINGS: u32 = 5;

/// Calibrates one core, and keeps what it found up to date.
pub(crate) struct Calibrator {
    found: Calibration,
    probe: Probe,
    line_bytes: usize,
    /// The reported size of each level, nearest first.
    reported: Vec<Bytes>,
    memory: Bytes,
    quick: bool,
}

impl Calibrator {
    /// Runs every kernel on the calling thread, which must be pinned, in at most `memory`.
    pub fn new(machine: &Machine, memory: Bytes, quick: bool) -> io::Result<Self> {
        let mut calibrator = Self {
            found: Calibration::default(),
            probe: Probe::new(machine.line_bytes)?,
            line_bytes: machine.line_bytes,
            reported: reported_sizes(machine),
            memory,
            quick,
        };
        calibrator.measure_huge_pages()?;
        calibrator.measure_small_pages()?;
        Ok(calibrator)
    }

    /// Everything measured so far.
    pub fn found(&self) -> &Calibration {
        &self.found
    }

    /// The probe, unless `part` of it failed its self-check.
    pub fn probe(&mut self, part: ProbePart) -> Result<&mut Probe, String> {
        self.found.probe.fault(part).map_or(Ok(&mut self.probe), Err)
    }

    /// Measures again what other tenants of the machine can change.
    pub fn measure_drift(&mut self, seconds: f64) -> io::Result<()> {
        let memory = touched_region(self.drift_footprint(), Pages::Huge)?;
        self.add_drift_point(&memory, seconds);
        Ok(())
    }

    fn measure_huge_pages(&mut self) -> io::Result<()> {
        let memory = touched_region(self.largest_footprint(), Pages::Huge)?;
        let footprints = doublings(SMALLEST_FOOTPRINT, memory.len());
        self.found.curve = footprints.map(|len| self.curve_point(&memory[..len])).collect();
        self.found.parallelism =
            self.found.curve.last().map(|point| point.dependent_ns / point.prefetched_ns);
        self.found.levels = capacity::levels(&self.found.curve, &self.reported);
        self.found.translation.push(self.translation(&memory, Pages::Huge));
        self.prove_probe(&memory);
        self.add_drift_point(&memory[..self.drift_footprint()], 0.0);
        let probed = self.found.drift[0].llc_effective_bytes;
        if let Some((last, bytes)) = self.found.levels.last_mut().zip(probed) {
            last.effective_bytes = bytes;
        }
        Ok(())
    }

    fn measure_small_pages(&mut self) -> io::Result<()> {
        // Faulting small pages in is slow.
        let memory = touched_region(self.largest_footprint() / 2, Pages::Small)?;
        let footprints = doublings(1 << 20, memory.len()).collect_vec();
        let every_other = footprints.into_iter().rev().step_by(2).rev();
        self.found.small_page_curve =
            every_other.map(|len| self.curve_point(&memory[..len])).collect();
        self.found.translation.push(self.translation(&memory, Pages::Small));
        Ok(())
    }

    fn prove_probe(&mut self, memory: &[u8]) {
        self.found.probe = match self.probe.latencies() {
            Err(reason) => ProbeProof { unusable: Some(reason), ..ProbeProof::default() },
            Ok(latencies) => {
                let llc = self.found.levels.last().map_or(self.llc(), |last| last.effective_bytes);
                let time = self.effort(80, 30);
                let checks = self_check(&mut self.probe, memory, self.reported[0], llc, time);
                ProbeProof { latencies: Some(latencies), unusable: None, checks }
            }
        };
        let mut kernel = RandomLines::new(memory, self.line_bytes, Mode::Independent);
        let time = self.effort(100, 30);
        let probe = self.probe(ProbePart::Fetched).ok();
        let fetched = probe.and_then(|probe| probe.fetched(&mut kernel, time)?.neighbours);
        self.found.neighbours_fetched = fetched.map(|lines| lines.value);
    }

    fn add_drift_point(&mut self, memory: &[u8], seconds: f64) {
        let point = self.curve_point(memory);
        let llc_effective_bytes = self.probe_llc(memory);
        self.found.drift.push(DriftPoint { seconds, point, llc_effective_bytes });
    }

    /// What the last level keeps of a footprint that is too large for it. Unlike a knee in the
    /// latency curve, this cannot be the reach of a TLB.
    fn probe_llc(&mut self, memory: &[u8]) -> Option<Bytes> {
        let memory = &memory[..memory.len().min(2 * self.llc().0 as usize)];
        let mut kernel = RandomLines::new(memory, self.line_bytes, Mode::Independent);
        self.warm(memory);
        let time = self.effort(50, 25);
        let missed = self.probe(ProbePart::LlcMisses).ok()?.misses(&mut kernel, time)?.whole.llc?;
        Some(Bytes((memory.len() as f64 * (1.0 - missed.value)) as u64))
    }

    fn curve_point(&self, memory: &[u8]) -> CurvePoint {
        let mut kernel = self.warm(memory);
        let [prefetched_ns, independent_ns, dependent_ns] =
            [Mode::Batched, Mode::Independent, Mode::Dependent].map(|mode| {
                kernel.set_mode(mode);
                self.cost(&mut kernel)
            });
        let bytes = Bytes(memory.len() as u64);
        CurvePoint { bytes, dependent_ns, independent_ns, prefetched_ns }
    }

    /// Fills the caches with `memory`, as random reads would leave them.
    fn warm<'a>(&self, memory: &'a [u8]) -> RandomLines<'a> {
        let cached = &memory[..memory.len().min(self.llc().0 as usize)];
        cached.iter().step_by(self.line_bytes).for_each(|byte| {
            std::hint::black_box(*byte);
        });
        let mut kernel = RandomLines::new(memory, self.line_bytes, Mode::Batched);
        kernel.run(cached.len() / self.line_bytes);
        kernel
    }

    fn translation(&self, memory: &Region, pages: Pages) -> Translation {
        let cost = |spacing: usize| {
            let len = (spacing * TRANSLATED_LINES).min(memory.len());
            let mut kernel = RandomLines::new(&memory[..len], spacing, Mode::Dependent);
            kernel.run(4 * TRANSLATED_LINES);
            self.cost(&mut kernel)
        };
        // An odd number of lines apart, so that they use all the sets of each cache.
        let lines_apart = (memory.len() / self.line_bytes / TRANSLATED_LINES).saturating_sub(1) | 1;
        Translation {
            pages,
            huge_page_share: huge_page_share(&[memory.span(Array::Entries)]),
            bytes: Bytes(memory.len() as u64),
            extra_ns: cost(lines_apart * self.line_bytes) - cost(self.line_bytes),
        }
    }

    /// Nanoseconds an operation of `kernel`.
    fn cost(&self, kernel: &mut dyn Workload) -> f64 {
        const CHUNK: usize = 4096;
        let time = self.effort(15, 4) / TIMINGS;
        let timings = (0..TIMINGS).map(|_| {
            let (began, mut operations) = (Instant::now(), 0);
            loop {
                kernel.run(CHUNK);
                operations += CHUNK;
                let elapsed = began.elapsed();
                if elapsed >= time {
                    return elapsed.as_nanos() as f64 / operations as f64;
                }
            }
        });
        stats::median(timings).expect("there are timings").value
    }

    fn effort(&self, milliseconds: u64, when_quick: u64) -> Duration {
        Duration::from_millis(if self.quick { when_quick } else { milliseconds })
    }

    fn llc(&self) -> Bytes {
        self.reported[self.reported.len() - 1]
    }

    /// A power of two. Faulting memory in takes up to a second a gibibyte.
    fn largest_footprint(&self) -> usize {
        let wanted = if self.quick { Bytes::mib(256) } else { Bytes::gib(1) };
        let allowed = wanted.0.max(4 * self.llc().0).min(self.memory.0).max(Bytes::mib(2).0);
        1 << allowed.ilog2()
    }

    fn drift_footprint(&self) -> usize {
        (4 * self.llc().0 as usize).next_power_of_two().clamp(1 << 20, self.largest_footprint())
    }
}

/// The size of each level, nearest first: at least L1 and the last.
fn reported_sizes(machine: &Machine) -> Vec<Bytes> {
    let llc = machine.llc_bytes.unwrap_or(USUAL_LLC);
    let inner = machine.caches.iter().dropping_back(1).map_while(|cache| cache.bytes);
    let inner = inner.filter(|&bytes| bytes < llc).collect_vec();
    if inner.is_empty() { vec![USUAL_L1, llc.max(USUAL_L1)] } else { [inner, vec![llc]].concat() }
}

/// Powers of two from `least` to `most`.
fn doublings(least: usize, most: usize) -> impl Iterator<Item = usize> {
    (least.ilog2()..=most.ilog2()).map(|power| 1 << power)
}
