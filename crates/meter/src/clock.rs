//! Timing a sample, and noticing when something else got into it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::machine::pin;

/// The share of a sample that the thread may spend off its core. Short kernel tasks take some of
/// nearly every sample, and matter less than the spread between samples.
const TOLERATED_LOSS: f64 = 0.01;

/// How long a sample took, and whether that can be believed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timed {
    /// By the monotonic clock.
    pub elapsed: Duration,
    /// `None` if the sample is clean.
    pub disturbance: Option<Disturbance>,
}

/// Something other than the work that took time in a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Disturbance {
    /// The thread moved to another CPU, and so to other caches.
    #[strum(to_string = "migration")]
    Migration,
    /// Another task, or the hypervisor, had the core.
    #[strum(to_string = "preemption")]
    Preemption,
    /// The kernel had to map memory.
    #[strum(to_string = "page faults")]
    PageFaults,
    /// A sandbox refused the calls that would show the others.
    #[strum(to_string = "unknown causes, as the kernel refuses to account for the thread")]
    Unaccounted,
}

/// Times `work` by the monotonic clock.
pub fn time(work: impl FnOnce()) -> Timed {
    // The first reading of the clock in a process faults its page in.
    let _ = Instant::now();
    let before = ThreadState::now();
    let start = Instant::now();
    work();
    let elapsed = start.elapsed();
    let states = before.zip(ThreadState::now());
    Timed { elapsed, disturbance: disturbance(states, pin::pinned_to(), elapsed) }
}

/// A clock that runs only while the calling thread does, if the kernel will say when that is.
pub fn on_core() -> Duration {
    static FIRST_ASKED: LazyLock<Instant> = LazyLock::new(Instant::now);
    ThreadState::now().map_or_else(|| FIRST_ASKED.elapsed(), |state| state.on_core)
}

/// The kernel's accounts of the calling thread.
#[derive(Clone, Copy)]
struct ThreadState {
    cpu: Option<usize>,
    on_core: Duration,
    faults: libc::c_long,
}

impl ThreadState {
    fn now() -> Option<Self> {
        // SAFETY: both structures are plain integers, for which zero is valid, and each call
        // writes only to the one that it is given.
        let (statuses, usage, clock) = unsafe {
            let (mut usage, mut clock): (libc::rusage, libc::timespec) = std::mem::zeroed();
            let statuses = [
                libc::getrusage(libc::RUSAGE_THREAD, &mut usage),
                libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut clock),
            ];
            (statuses, usage, clock)
        };
        (statuses == [0, 0]).then(|| Self {
            cpu: pin::current(),
            on_core: Duration::new(clock.tv_sec as u64, clock.tv_nsec as u32),
            faults: usage.ru_minflt + usage.ru_majflt,
        })
    }
}

/// Preemption is judged by the time lost and not by counting switches, because a brief switch is
/// harmless and time stolen by a hypervisor comes with none.
fn disturbance(
    states: Option<(ThreadState, ThreadState)>,
    pinned_to: Option<usize>,
    elapsed: Duration,
) -> Option<Disturbance> {
    let Some((before, after)) = states else { return Some(Disturbance::Unaccounted) };
    let lost_its_pin = pinned_to.zip(after.cpu).is_some_and(|(pinned, now)| pinned != now);
    let lost = elapsed.saturating_sub(after.on_core.saturating_sub(before.on_core));
    if after.cpu != before.cpu || lost_its_pin {
        Some(Disturbance::Migration)
    } else if lost > elapsed.mul_f64(TOLERATED_LOSS) {
        Some(Disturbance::Preemption)
    } else {
        (after.faults != before.faults).then_some(Disturbance::PageFaults)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a sample of 10 ms that began on CPU 1.
    fn judge(cpu: usize, micros_on_core: u64, faults: libc::c_long) -> Option<Disturbance> {
        let before = ThreadState { cpu: Some(1), on_core: Duration::from_secs(3), faults: 40 };
        let after = ThreadState {
            cpu: Some(cpu),
            on_core: before.on_core + Duration::from_micros(micros_on_core),
            faults: before.faults + faults,
        };
        disturbance(Some((before, after)), None, Duration::from_millis(10))
    }

    #[test]
    fn a_sample_that_lost_under_a_hundredth_is_clean() {
        assert_eq!(judge(1, 10_002, 0), None);
        assert_eq!(judge(1, 9_910, 0), None);
    }

    #[test]
    fn each_disturbance_is_named() {
        assert_eq!(judge(2, 10_000, 0), Some(Disturbance::Migration));
        assert_eq!(judge(1, 9_890, 0), Some(Disturbance::Preemption));
        assert_eq!(judge(1, 10_000, 1), Some(Disturbance::PageFaults));
    }

    #[test]
    fn a_thread_that_was_moved_between_samples_is_noticed() {
        let state = ThreadState { cpu: Some(2), on_core: Duration::ZERO, faults: 0 };
        let verdict = |pin| disturbance(Some((state, state)), Some(pin), Duration::ZERO);
        assert_eq!((verdict(2), verdict(1)), (None, Some(Disturbance::Migration)));
    }

    #[test]
    fn a_sample_without_accounts_is_not_clean() {
        assert_eq!(disturbance(None, None, Duration::ZERO), Some(Disturbance::Unaccounted));
    }

    #[test]
    fn the_kernel_reports_real_faults_and_time_off_the_core() {
        let mut page = memmap2::MmapMut::map_anon(1).unwrap();
        let before = ThreadState::now().unwrap();
        *std::hint::black_box(&mut page[0]) = 1;
        assert!(ThreadState::now().unwrap().faults > before.faults);

        let asleep = time(|| std::thread::sleep(Duration::from_millis(20)));
        assert!(matches!(
            asleep.disturbance,
            Some(Disturbance::Preemption | Disturbance::Migration)
        ));
    }
}
