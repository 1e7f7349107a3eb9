//! Running work on chosen CPUs.

use std::sync::Mutex;
use std::{io, panic, thread};

use core_affinity::CoreId;

/// The usual size of a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// The CPUs that the calling thread may use, after `taskset` and cpusets, in order.
pub fn allowed() -> Vec<usize> {
    core_affinity::get_core_ids().into_iter().flatten().map(|core| core.id).collect()
}

/// Does `work` on every job, here and on whichever of `cores` can be had. Results keep their order.
pub fn share_out<J: Send, T: Send>(
    jobs: Vec<J>,
    cores: &[usize],
    work: impl Fn(J) -> T + Sync,
) -> Vec<T> {
    let helpers = &cores[..cores.len().min(jobs.len().saturating_sub(1))];
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let drain =
        || std::iter::from_fn(next).map(|(place, job)| (place, work(job))).collect::<Vec<_>>();
    let mut done = thread::scope(|scope| {
        let help = |&id| {
            let pinned = move || {
                if core_affinity::set_for_current(CoreId { id }) { drain() } else { Vec::new() }
            };
            thread::Builder::new().spawn_scoped(scope, pinned).ok()
        };
        let helpers: Vec<_> = helpers.iter().filter_map(help).collect();
        let mut done = drain();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        done
    });
    done.sort_by_key(|&(place, _)| place);
    done.into_iter().map(|(_, result)| result).collect()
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
