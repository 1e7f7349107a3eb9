//! The real system calls, with events that need no PMU put in place of those that do.
//!
//! Many containers refuse even these, so the tests run only with `--ignored`. Each then fails if it
//! cannot run.

use std::ffi::{c_int, c_ulong};
use std::hint::black_box;

use perf_event::hooks::{self, Hooks, RealHooks};
use perf_event_open_sys::bindings::{self, perf_event_attr};

use super::super::cause::{Access, Cause};
use super::super::counter::Counter;
use super::super::passes::Bank;
use super::super::{Counters, CountingWindow, GivenEvents, Quantity, Selector};
use super::{event, host, scripted};
use crate::machine::{Host, pin};

const PAGE_FAULTS: Selector = Selector {
    kind: bindings::PERF_TYPE_SOFTWARE,
    config: bindings::PERF_COUNT_SW_PAGE_FAULTS as u64,
};

/// Rewrites every event before the kernel sees it.
struct Swap(fn(&mut perf_event_attr));

impl Hooks for Swap {
    unsafe fn perf_event_open(
        &mut self,
        attributes: *mut perf_event_attr,
        pid: libc::pid_t,
        cpu: c_int,
        group: c_int,
        flags: c_ulong,
    ) -> c_int {
        // SAFETY: the crate passes its own live attributes, and they stay valid.
        unsafe {
            self.0(&mut *attributes);
            RealHooks.perf_event_open(attributes, pid, cpu, group, flags)
        }
    }

    unsafe fn ID(&mut self, descriptor: c_int, id: *mut u64) -> c_int {
        // SAFETY: the arguments are passed on unchanged.
        unsafe { RealHooks.ID(descriptor, id) }
    }
}

/// Runs `test` pinned, with every event rewritten by `swap`.
fn with_events(swap: fn(&mut perf_event_attr), test: impl FnOnce(&Host, Bank) + Send) {
    let host = host();
    let pinned = || {
        // SAFETY: the hook makes the real calls, and ends with this thread.
        unsafe { hooks::set_thread_hooks(Box::new(Swap(swap))) };
        Counter::open(PAGE_FAULTS, host.core()).expect("this test needs perf events");
        test(&host, Bank { core: host.core(), access: Access::of(&host) });
    };
    host.run_pinned(pinned).unwrap();
}

fn touch_fresh_pages(window: &mut CountingWindow, pages: usize) {
    let page = cacheline_base::PageSizes::of_this_kernel().small;
    let mut memory = memmap2::MmapMut::map_anon(2 * pages * page).unwrap();
    let _ = memory.advise(memmap2::Advice::NoHugePage);
    let (uncounted, counted) = memory.split_at_mut(pages * page);
    black_box(uncounted).fill(1);
    window.count(&mut || black_box(&mut *counted).fill(1));
}

#[test]
#[ignore = "needs perf events"]
fn page_faults_are_counted_exactly_and_only_inside_the_windows() {
    with_events(
        |_| (),
        |_, bank| {
            let counts = bank.sample(&[&[PAGE_FAULTS]], &mut |window| {
                touch_fresh_pages(window, 200);
                touch_fresh_pages(window, 56);
                128
            });
            assert_eq!(counts, [Ok(2.0)]);
        },
    );
}

#[test]
#[ignore = "needs perf events and two CPUs"]
fn a_counter_on_a_core_that_the_thread_is_not_on_gives_no_value() {
    let allowed = pin::allowed();
    with_events(
        |_| (),
        |host, bank| {
            let other = allowed.into_iter().find(|&core| core != host.core());
            let core = other.expect("this test needs two CPUs");
            assert_eq!(Bank { core, ..bank }.fits(&[&[PAGE_FAULTS]]), Err(Cause::NotScheduled))
        },
    );
}

#[test]
#[ignore = "needs perf events"]
fn the_real_kernels_expose_an_event_that_counts_something_else() {
    with_events(
        |event| (event.type_, event.config) = (PAGE_FAULTS.kind, PAGE_FAULTS.config),
        |host, _| {
            let counters = Counters::open(host, &GivenEvents::new());
            assert!(counters.events().iter().all(|event| event.unusable.is_some()));
            let cycles = event(&counters, Quantity::Cycles);
            assert_eq!(
                (cycles.checks.len(), cycles.unusable()),
                (2, Some(Cause::Dead.to_string()))
            );
        },
    );
}

/// Only x86 always has four watchpoints.
#[cfg(target_arch = "x86_64")]
mod watchpoints {
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;
    use crate::machine::fixture::Fixture;

    static WATCHED: AtomicU64 = AtomicU64::new(0);

    fn watch_writes(event: &mut perf_event_attr) {
        (event.type_, event.config) = (bindings::PERF_TYPE_BREAKPOINT, 0);
        event.bp_type = bindings::HW_BREAKPOINT_W;
        event.__bindgen_anon_3.bp_addr = WATCHED.as_ptr() as u64;
        event.__bindgen_anon_4.bp_len = 8;
    }

    #[test]
    #[ignore = "needs perf events"]
    fn events_are_split_over_as_many_passes_as_the_free_watchpoints_need() {
        with_events(watch_writes, |host, _| {
            let mut write = |window: &mut CountingWindow| {
                let store = |value| WATCHED.store(black_box(value), Ordering::SeqCst);
                window.count(&mut || (0..10).for_each(store));
                window.discount(&mut || (0..4).for_each(store));
                2
            };
            // Another profiler holds three of the four.
            let _taken = [(); 3].map(|()| Counter::open(PAGE_FAULTS, host.core()).unwrap());
            let (machine, core) =
                (Fixture::bare(host.core() + 1).x86("GenuineIntel", 6, 0x6a), host.core());
            let host = machine.detect(Some(core), Some(host.llc())).unwrap();
            let counters = Counters::unchecked(&host, &GivenEvents::new());
            assert_eq!(counters.all.len(), 9);
            let counts = scripted::measure(&counters, &mut write);
            assert_eq!(
                Vec::from_iter(counts.values().map(|count| Some(count.as_ref().ok()?.value))),
                [Some(3.0); 9]
            );
        });
    }
}
