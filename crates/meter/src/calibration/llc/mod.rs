//! Checks that a table of twice the last-level cache is really out of cache.
//!
//! Caches of C bytes hold at most half of 2C bytes, whatever they evict. Random reads of that much
//! memory therefore take at least half as long as reads of flushed lines. If they are much faster,
//! there is more cache than was stated. Other work on the machine only takes cache away, so it can
//! hide a wrong size but cannot make a right one look wrong.

mod reads;
#[cfg(test)]
mod tests;

use std::{fmt, io};

use cacheline_base::terms::Bytes;
use itertools::Itertools;

use self::reads::{ReadTimes, Reads};
use crate::machine::Caches;
use crate::timer;

/// Reads that take less than this share of a flushed read's time contradict the stated size. The
/// margin below one half covers the error of sampling.
const CONTRADICTING_SHARE: f64 = 1.0 / 3.0;

/// Reads that take this share are mostly misses.
const MISSING_SHARE: f64 = 0.6;

/// Rounds come in batches, and end early once a batch shows mostly misses.
const ROUNDS_PER_BATCH: usize = 4;
const BATCHES: usize = 4;

/// The search for a better size stops here, as faulting more in takes seconds.
const LARGEST_SUGGESTION: Bytes = Bytes::mib(512);

/// Evidence that the last-level cache is larger than stated.
#[derive(Clone, Debug, PartialEq)]
pub struct Contradiction {
    stated: Bytes,
    is_from_flag: bool,
    footprint: Bytes,
    times: ReadTimes,
    /// A size that was measured to be out of cache.
    suggested: Option<Bytes>,
}

impl fmt::Display for Contradiction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = if self.is_from_flag { "--llc gives" } else { "the kernel reports" };
        write!(
            formatter,
            "the last-level cache is larger than the {} that {source}: a random read of {} takes \
             {:.1} ns and one from memory {:.0} ns, so tables meant to be out of cache would be in it. \
             Give the size from the CPU's data sheet with --llc",
            self.stated, self.footprint, self.times.warm_ns, self.times.flushed_ns,
        )?;
        self.suggested.map_or(Ok(()), |size| {
            write!(formatter, ", or use --llc {}MiB, which was measured to be enough", size.0 >> 20)
        })
    }
}

impl std::error::Error for Contradiction {}

impl ReadTimes {
    /// A disturbance only adds time, so the fastest rounds are the true ones. The very fastest warm
    /// round is left out, in case its lines were a lucky draw.
    fn of(rounds: &[ReadTimes]) -> Self {
        let nth = |time: fn(&ReadTimes) -> f64, n| {
            rounds
                .iter()
                .map(time)
                .sorted_by(f64::total_cmp)
                .nth(n)
                .expect("a batch has been timed")
        };
        Self {
            warm_ns: nth(|round| round.warm_ns, 1),
            flushed_ns: nth(|round| round.flushed_ns, 0),
        }
    }

    fn measure(mut round: impl FnMut() -> ReadTimes) -> Self {
        let mut rounds = Vec::new();
        loop {
            rounds.extend((0..ROUNDS_PER_BATCH).map(|_| round()));
            let times = Self::of(&rounds);
            if !times.is_under(MISSING_SHARE) || rounds.len() == BATCHES * ROUNDS_PER_BATCH {
                return times;
            }
        }
    }

    /// False if the clock is too coarse to time the reads.
    fn is_under(self, share: f64) -> bool {
        0.0 < self.warm_ns && self.warm_ns < share * self.flushed_ns
    }
}

/// Looks for evidence that the last level is larger than stated, in at most `memory`. The calling
/// thread must be pinned. Finds nothing where [`can_check_llc`] is false.
pub fn check_llc(caches: &Caches, memory: Bytes) -> io::Result<Option<Contradiction>> {
    if !can_check_llc(caches, memory) {
        return Ok(None);
    }
    judge(caches, memory, |footprint| {
        let mut reads = Reads::over(footprint, caches.line_bytes())?;
        Ok(ReadTimes::measure(|| reads.round()))
    })
}

/// Whether `memory` holds the footprint, and this architecture lets a program flush lines.
pub fn can_check_llc(caches: &Caches, memory: Bytes) -> bool {
    timer::SUPPORTED && footprint(caches).is_some_and(|footprint| footprint <= memory)
}

/// Twice what the stated caches hold together, since inner levels need not repeat the last one's
/// lines.
fn footprint(caches: &Caches) -> Option<Bytes> {
    let llc = caches.llc?;
    let listed = caches.levels.iter().filter_map(|cache| cache.bytes).filter(|&bytes| bytes <= llc);
    let unlisted = (!listed.clone().contains(&llc)).then_some(llc);
    Some(Bytes(listed.chain(unlisted).sum::<Bytes>().0.saturating_mul(2)))
}

fn judge(
    caches: &Caches,
    memory: Bytes,
    mut measure: impl FnMut(Bytes) -> io::Result<ReadTimes>,
) -> io::Result<Option<Contradiction>> {
    let Some((stated, footprint)) = caches.llc.zip(footprint(caches)) else {
        return Ok(None);
    };
    let times = measure(footprint)?;
    if !times.is_under(CONTRADICTING_SHARE) {
        return Ok(None);
    }
    let suggested = (0..=LARGEST_SUGGESTION.0.ilog2() - 20)
        .map(|power| Bytes::mib(1 << power))
        .filter(|&size| footprint < size && size <= memory)
        .find(|&size| measure(size).is_ok_and(|times| !times.is_under(MISSING_SHARE)));
    let is_from_flag = caches.llc_overridden;
    Ok(Some(Contradiction { stated, is_from_flag, footprint, times, suggested }))
}
