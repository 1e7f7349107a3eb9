//! Misses in steady state: where the lines of an operation are when it begins.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use cacheline_base::Span;
use cacheline_base::stats::Estimate;
use cacheline_base::terms::Array;
use itertools::Itertools;
use rand::RngExt;

use super::estimate::{Latencies, References, bounded, over_rounds};
use super::{Probe, ROUNDS, repeat_for};
use crate::operations::Operations;
use crate::timer::{self, PAGE};

/// Operations traced to learn which lines of a page go together.
const PILOT_OPERATIONS: usize = 500;

/// The workload runs at full speed for this long between two traced operations, several times as
/// long as the probe takes. Where other cores evict lines, a slower workload would miss more.
const STRETCH: Duration = Duration::from_micros(7);

/// The share of a round in which the workload wins back what it lost while the probe was tuned.
const RECOVERY: f64 = 0.15;

/// Traced operations between two visits to the reference lines.
const BLOCK: usize = 128;

/// Touched lines an operation that were not in a cache. `None` where samples were too few.
#[derive(Clone, Copy, Debug, Default)]
pub struct Misses {
    /// Those outside L1.
    pub l1: Option<Estimate>,
    /// Those in no cache.
    pub llc: Option<Estimate>,
}

/// The misses of a workload.
#[derive(Clone, Debug)]
pub struct SampledMisses {
    /// In the whole table.
    pub whole: Misses,
    /// In each kind of array.
    pub arrays: BTreeMap<Array, Misses>,
}

/// What is known of one array, and what the current round has seen of it.
struct Watched {
    array: Array,
    /// Where touched lines commonly lie, in lines from the first that is touched in their page.
    offsets: Vec<isize>,
    lines_touched: usize,
    latencies: Latencies,
    rounds: Vec<Round>,
}

#[derive(Clone, Copy)]
struct Round {
    lines: f64,
    l1_miss_share: f64,
    llc_miss_share: f64,
}

/// The lines of one traced operation. Kept between operations, to spare the allocator.
#[derive(Default)]
struct Scratch {
    touched: Vec<Line>,
    timed: Vec<(Line, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Line {
    /// Its place among the spans.
    array: usize,
    number: usize,
}

impl Probe {
    /// Samples the misses of a warm `workload` for about `time`. `None` if it has no trace.
    pub fn misses(
        &mut self,
        workload: &mut dyn Operations,
        time: Duration,
    ) -> Option<SampledMisses> {
        let mut arrays = self.pilot(workload)?;
        let stretch = operations_in(STRETCH, workload);
        let mut scratch = Scratch::default();
        for _ in 0..ROUNDS {
            let began = Instant::now();
            let l1_limit = self.tune();
            repeat_for(time.mul_f64(RECOVERY) / ROUNDS, || workload.run(stretch));
            let mut references = References::default();
            let mut operations = 0;
            repeat_for((time / ROUNDS).saturating_sub(began.elapsed()), || {
                self.time_references(&mut references, BLOCK / 2, BLOCK / 8);
                workload.run(stretch * BLOCK / 16);
                let spans = workload.spans();
                for _ in 0..BLOCK {
                    // A fixed stride could meet the same turn of a mix every time.
                    workload.run(self.random.random_range(stretch / 2..=stretch * 3 / 2));
                    self.sample(workload, &spans, &mut arrays, &mut references, &mut scratch);
                }
                operations += BLOCK;
            });
            for watched in &mut arrays {
                let latencies = std::mem::take(&mut watched.latencies);
                watched.rounds.push(Round {
                    lines: std::mem::take(&mut watched.lines_touched) as f64 / operations as f64,
                    l1_miss_share: 1.0 - references.l1_share(&latencies, l1_limit),
                    llc_miss_share: 1.0 - references.cached_share(&latencies),
                });
            }
        }
        let kinds = arrays.iter().into_group_map_by(|watched| watched.array);
        Some(SampledMisses {
            whole: summed(&arrays.iter().collect_vec()),
            arrays: kinds.into_iter().map(|(array, parts)| (array, summed(&parts))).collect(),
        })
    }

    fn pilot(&self, workload: &mut dyn Operations) -> Option<Vec<Watched>> {
        let spans = workload.spans();
        let mut offsets = vec![Vec::new(); spans.len()];
        for _ in 0..PILOT_OPERATIONS {
            let mut lines = Vec::new();
            for touch in workload.trace(&mut |_| ())?.touched {
                for line in self.new_lines(&spans, &touch.bytes, &lines).collect_vec() {
                    let first = self.first_in_page(&lines, line).unwrap_or(line);
                    offsets[line.array].push(line.number.wrapping_sub(first.number) as isize);
                    lines.push(line);
                }
            }
        }
        let watched = spans.iter().zip(offsets).map(|(span, offsets)| Watched {
            array: span.array,
            offsets: common_offsets(offsets),
            lines_touched: 0,
            latencies: Latencies::default(),
            rounds: Vec::new(),
        });
        Some(watched.collect())
    }

    /// Traces one operation. The first access to a page sets the prefetchers off, so the lines after
    /// it would all look cached. The probe therefore times one line of each page before that
    /// access, guessing which will be touched, and keeps the time if the guess was right.
    fn sample(
        &mut self,
        workload: &mut dyn Operations,
        spans: &[Span],
        arrays: &mut [Watched],
        references: &mut References,
        Scratch { touched, timed }: &mut Scratch,
    ) {
        workload.trace(&mut |bytes| {
            // Or a mispredicted branch below would let the access run ahead of its timing.
            timer::fence();
            let Some(array) = place(spans, &bytes).filter(|&array| array < arrays.len()) else {
                return;
            };
            for number in self.lines(&bytes) {
                let line = Line { array, number };
                if self.first_in_page(touched, line).is_none() {
                    let offsets = &arrays[array].offsets;
                    let offset = offsets[self.random.random_range(0..offsets.len())];
                    let guess = Line { array, number: number.wrapping_add_signed(offset) };
                    if self.page(guess) == self.page(line) {
                        let address = guess.number * self.line_bytes;
                        // SAFETY: `Operations` promises that `bytes` are readable, and this is a
                        // page of theirs.
                        unsafe {
                            timed.push((guess, self.time(address)));
                            references.l1.add(self.time_bare(address));
                        }
                    }
                }
                if !touched.contains(&line) {
                    touched.push(line);
                }
            }
        });
        for (line, ticks) in timed.drain(..).filter(|(line, _)| touched.contains(line)) {
            arrays[line.array].latencies.add(ticks);
        }
        touched.drain(..).for_each(|line| arrays[line.array].lines_touched += 1);
    }

    /// The lines of `bytes` that are in the table and not yet in `seen`.
    fn new_lines<'a>(
        &self,
        spans: &[Span],
        bytes: &Range<usize>,
        seen: &'a [Line],
    ) -> impl Iterator<Item = Line> + use<'a> {
        let array = place(spans, bytes);
        let lines =
            self.lines(bytes).filter_map(move |number| Some(Line { array: array?, number }));
        lines.filter(|line| !seen.contains(line))
    }

    fn page(&self, line: Line) -> (usize, usize) {
        (line.array, line.number.wrapping_mul(self.line_bytes) / PAGE)
    }

    fn first_in_page(&self, lines: &[Line], line: Line) -> Option<Line> {
        lines.iter().copied().find(|&other| self.page(other) == self.page(line))
    }
}

/// Which of `spans` holds `bytes`. An empty access is in none.
fn place(spans: &[Span], bytes: &Range<usize>) -> Option<usize> {
    spans.iter().position(|span| !bytes.is_empty() && span.contains(bytes.start))
}

/// The offsets seen at least a twentieth as often as the first line itself. Guessing rarer ones
/// would waste most samples, so the common ones speak for them.
fn common_offsets(offsets: Vec<isize>) -> Vec<isize> {
    let counts = offsets.into_iter().counts();
    let firsts = counts.get(&0).copied().unwrap_or(0);
    let common = counts.into_iter().filter(|&(_, count)| count * 20 >= firsts);
    common.map(|(offset, _)| offset).chain([0]).sorted().dedup().collect()
}

/// How many operations of `workload` take about `time`.
fn operations_in(time: Duration, workload: &mut dyn Operations) -> usize {
    const TIMED: usize = 2000;
    let began = Instant::now();
    workload.run(TIMED);
    ((time.div_duration_f64(began.elapsed()) * TIMED as f64) as usize).clamp(4, 5 * TIMED)
}

/// The misses of `arrays` together.
fn summed(arrays: &[&Watched]) -> Misses {
    let level = |share: fn(&Round) -> f64| {
        let mut rounds = [0.0; ROUNDS as usize];
        let mut lines = 0.0;
        for watched in arrays {
            // A rarely touched array may have no sample in a round. Its other rounds speak for it,
            // and if it never had one, its few lines were cold.
            let known = watched.rounds.iter().map(share).filter(|share| share.is_finite());
            let (sum, count) = known.fold((0.0, 0), |(sum, count), share| (sum + share, count + 1));
            let usual = if count > 0 { sum / f64::from(count) } else { 1.0 };
            for (total, round) in rounds.iter_mut().zip(&watched.rounds) {
                let share = Some(share(round)).filter(|share| share.is_finite());
                *total += round.lines * share.unwrap_or(usual);
                lines += round.lines / f64::from(ROUNDS);
            }
        }
        over_rounds(rounds).map(|misses| bounded(misses, lines))
    };
    Misses { l1: level(|round| round.l1_miss_share), llc: level(|round| round.llc_miss_share) }
}

#[cfg(test)]
mod tests {
    use cacheline_base::terms::{Mode, Pages};

    use super::*;
    use crate::lines::touched_region;
    use crate::probe::RandomLines;

    #[test]
    fn rare_offsets_are_not_guessed() {
        let seen = [vec![0; 100], vec![1; 60], vec![2; 5], vec![-3; 4]].concat();
        assert_eq!(common_offsets(seen), [0, 1, 2]);
        assert_eq!(common_offsets(Vec::new()), [0]);
    }

    #[test]
    fn a_round_with_no_sample_borrows_the_share_of_the_others() {
        let watched = |lines, shares: [f64; 2]| Watched {
            array: Array::Entries,
            offsets: vec![0],
            lines_touched: 0,
            latencies: Latencies::default(),
            rounds: (shares.into_iter().cycle().take(ROUNDS as usize))
                .map(|share| Round { lines, l1_miss_share: 1.02, llc_miss_share: share })
                .collect(),
        };
        let misses = summed(&[&watched(2.0, [0.25, 0.25]), &watched(0.5, [f64::NAN, 0.5])]);
        assert_eq!(misses.llc, Some(Estimate { value: 0.75, low: 0.75, high: 0.75 }));
        assert!((misses.l1.unwrap().high - 2.5).abs() < 1e-9, "more misses than lines");
    }

    #[test]
    fn every_line_is_counted_and_one_of_each_page_is_timed() {
        let memory = touched_region(16 << 20, Pages::Small).unwrap();
        let mut kernel = RandomLines::new(&memory, PAGE, Mode::Independent).reading(3);
        let mut probe = Probe::new(64).unwrap();
        let mut arrays = probe.pilot(&mut kernel).unwrap();
        let (spans, mut references) = (kernel.spans(), References::default());
        for _ in 0..50 {
            probe.sample(
                &mut kernel,
                &spans,
                &mut arrays,
                &mut references,
                &mut Scratch::default(),
            );
        }
        assert_eq!((arrays[0].lines_touched, arrays[0].latencies.count()), (150, 150));
    }
}
