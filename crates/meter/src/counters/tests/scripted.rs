//! A PMU behind the crate's hooks, whose counts and faults a test decides.

use std::cell::RefCell;
use std::ffi::{c_int, c_ulong};
use std::fs::File;
use std::io::Seek;
use std::os::fd::IntoRawFd;
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use perf_event::hooks::{self, Hooks};
use perf_event_open_sys::bindings::perf_event_attr;

use super::super::kernels::KnownAnswer;
use super::super::{CountSamples, Counters, CountingWindow, Counts, GivenEvents, Scope};
use crate::machine::fixture::Fixture;

pub const L1_FILLS: u64 = 0x0151;
pub const L1_DEMAND: u64 = 0x08d1;
pub const L2_FILLS: u64 = 0x1ff1;
pub const LLC_ANY: u64 = 3;
pub const LLC_DEMAND: u64 = 0x20d1;
pub const WALKS: u64 = 0x0e08;
pub const CYCLES: u64 = 0;
pub const INSTRUCTIONS: u64 = 1;
pub const BRANCH_MISSES: u64 = 5;

const STEPS: u64 = 1000;
pub const REPEATS: usize = 5;

/// The machine whose events the constants above are.
pub fn ice_lake() -> Fixture {
    Fixture::usual().x86("GenuineIntel", 6, 0x6a).pmu("cpu", 4, None)
}

/// What a sound PMU counts for each step of a kernel.
pub fn sound(config: u64, kernel: KnownAnswer) -> f64 {
    use KnownAnswer::*;
    match (config, kernel) {
        (L1_FILLS | L2_FILLS, Cold | Prefetched) | (L1_DEMAND | LLC_DEMAND, Cold) => 1.0,
        (L1_FILLS | L1_DEMAND, InL2 | BeyondL2) | (L2_FILLS, BeyondL2) => 0.75,
        (CYCLES, Cold) => 300.0,
        (LLC_ANY, Cold | Prefetched) => 2.0,
        (WALKS, Untranslated) | (INSTRUCTIONS, _) => 1.0,
        (CYCLES, _) | (BRANCH_MISSES, CoinToss) => 0.5,
        _ => 0.0,
    }
}

/// How the next counter that is opened behaves.
#[derive(Clone, Copy)]
pub enum Opening {
    Works,
    Fails(c_int),
    /// It fails as on Apple's cores, unless it leaves out guests.
    MustExcludeGuests,
    /// It reads as an empty file, as a pinned counter without a slot does.
    LosesItsSlot,
    /// It runs for this many nanoseconds of each thousand that it is enabled.
    Runs(u64),
}

type Policy = Box<dyn FnMut(u64) -> Opening>;

struct State {
    policy: Policy,
    /// The config, running time and backing file of the counters opened since the last work.
    open: Vec<(u64, u64, File)>,
}

/// Stands in for the kernel on this thread, until it is dropped.
pub struct ScriptedPmu(Rc<RefCell<State>>);

struct Hook(Rc<RefCell<State>>);

/// A counter's file is a series of readings. This sets those that are yet to be read.
fn write_totals(mut file: &File, count: u64, running: u64) {
    let reading = [count, 1000, running].map(u64::to_ne_bytes);
    file.write_all_at(&reading.as_flattened().repeat(8), file.stream_position().unwrap()).unwrap();
}

fn refuse(errno: c_int) -> c_int {
    // SAFETY: this is the calling thread's own errno.
    unsafe { *libc::__errno_location() = errno };
    -1
}

impl Hooks for Hook {
    unsafe fn perf_event_open(
        &mut self,
        attributes: *mut perf_event_attr,
        _: libc::pid_t,
        _: c_int,
        group: c_int,
        _: c_ulong,
    ) -> c_int {
        // SAFETY: the crate passes its own live attributes.
        let attributes = unsafe { &*attributes };
        assert_eq!((attributes.pinned(), attributes.exclude_kernel(), group), (1, 1, -1));
        let state = &mut *self.0.borrow_mut();
        let running = match (state.policy)(attributes.config) {
            Opening::MustExcludeGuests if attributes.exclude_guest() == 0 => {
                return refuse(libc::EOPNOTSUPP);
            }
            Opening::Works | Opening::MustExcludeGuests => 1000,
            Opening::Runs(running) => running,
            Opening::LosesItsSlot => return File::open("/dev/null").unwrap().into_raw_fd(),
            Opening::Fails(errno) => return refuse(errno),
        };
        let file = tempfile::tempfile().unwrap();
        write_totals(&file, 0, running);
        state.open.push((attributes.config, running, file.try_clone().unwrap()));
        file.into_raw_fd()
    }

    unsafe fn ID(&mut self, _: c_int, _: *mut u64) -> c_int {
        0
    }
}

impl ScriptedPmu {
    pub fn new(policy: impl FnMut(u64) -> Opening + 'static) -> Self {
        let state = Rc::new(RefCell::new(State { policy: Box::new(policy), open: Vec::new() }));
        // SAFETY: the hook returns only descriptors that it has opened and given up.
        unsafe { hooks::set_thread_hooks(Box::new(Hook(state.clone()))) };
        Self(state)
    }

    pub fn set_policy(&self, policy: impl FnMut(u64) -> Opening + 'static) {
        self.0.borrow_mut().policy = Box::new(policy);
    }

    /// Work in which each event happens `rate(config)` times a step.
    pub fn work(&self, window: &mut CountingWindow, rate: impl Fn(u64) -> f64) -> u64 {
        window.count(&mut || {
            for (config, running, file) in self.0.borrow_mut().open.drain(..) {
                write_totals(&file, (rate(config) * STEPS as f64) as u64, running);
            }
        });
        STEPS
    }

    /// Opens the counters of `machine`, whose kernels count as `rate` says.
    pub fn counters(&self, machine: &Fixture, rate: impl Fn(u64, KnownAnswer) -> f64) -> Counters {
        self.counters_given(machine, &GivenEvents::new(), rate)
    }

    /// The same with the user's own events.
    pub fn counters_given(
        &self,
        machine: &Fixture,
        given: &GivenEvents,
        rate: impl Fn(u64, KnownAnswer) -> f64,
    ) -> Counters {
        let run =
            |kernel, window: &mut CountingWindow| self.work(window, |config| rate(config, kernel));
        Counters::open_checked_by(&machine.host(1), given, |_| Ok(run))
    }
}

/// Every quantity, from `REPEATS` samples of `work`.
pub fn measure(counters: &Counters, work: &mut dyn FnMut(&mut CountingWindow) -> u64) -> Counts {
    let mut samples = CountSamples::of(Scope::All);
    (0..REPEATS).for_each(|_| counters.sample(&mut samples, work));
    counters.counts(samples, "")
}

impl Drop for ScriptedPmu {
    fn drop(&mut self) {
        // SAFETY: this restores the real system calls.
        unsafe { hooks::clear_thread_hooks() };
    }
}
