//! Running work on one CPU.

use std::{io, panic, thread};

use core_affinity::CoreId;

/// The usual size of a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// The CPUs that the calling thread may use, after `taskset` and cpusets, in order.
pub fn allowed() -> Vec<usize> {
    core_affinity::get_core_ids().into_iter().flatten().map(|core| core.id).collect()
}

/// The CPU that the calling thread is on.
pub fn current() -> Option<usize> {
    // SAFETY: the call takes no arguments.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

/// Runs `work` on a thread of its own, since a pin is inherited and cannot be undone. `core` must
/// come from [`allowed`]: libc aborts on a number past its mask.
pub fn run_on<T: Send>(core: usize, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let pinned_work = || {
        if !core_affinity::set_for_current(CoreId { id: core }) {
            return Err(io::Error::last_os_error());
        }
        if allowed() != [core] || current() != Some(core) {
            return Err(io::Error::other("the kernel accepted the pin but did not apply it"));
        }
        Ok(work())
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("measure".into()).stack_size(STACK_BYTES);
        let outcome = thread.spawn_scoped(scope, pinned_work)?.join();
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
