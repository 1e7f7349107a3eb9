//! Running work on chosen CPUs.

use std::cell::Cell;
use std::sync::Mutex;
use std::{io, panic, thread};

use libc::c_ulong;

use super::system::MOST_CPUS;

/// The usual size of a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

const WORD_BITS: usize = c_ulong::BITS as usize;

/// A bit for each CPU. The C library's own type holds 1,024, and the kernel refuses to fill a mask
/// that is shorter than the number of CPUs that could ever be plugged in.
type Mask = [c_ulong; MOST_CPUS / WORD_BITS];

thread_local! {
    static PINNED_TO: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The CPUs that the calling thread may be scheduled on just now, in order.
pub fn affinity() -> io::Result<Vec<usize>> {
    let mut mask: Mask = [0; _];
    // SAFETY: the call writes no more than the size that it is given.
    let status = unsafe { libc::sched_getaffinity(0, size_of::<Mask>(), mask.as_mut_ptr().cast()) };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((0..MOST_CPUS).filter(|cpu| mask[cpu / WORD_BITS] >> (cpu % WORD_BITS) & 1 == 1).collect())
}

/// The same, for tests.
#[cfg(test)]
pub fn allowed() -> Vec<usize> {
    affinity().unwrap()
}

/// Confines the calling thread to those of `cpus` that are online and in its cpuset.
fn confine(cpus: impl IntoIterator<Item = usize>) -> io::Result<()> {
    let mut mask: Mask = [0; _];
    for cpu in cpus.into_iter().filter(|&cpu| cpu < MOST_CPUS) {
        mask[cpu / WORD_BITS] |= 1 << (cpu % WORD_BITS);
    }
    // SAFETY: the call reads no more than the size that it is given.
    let status = unsafe { libc::sched_setaffinity(0, size_of::<Mask>(), mask.as_ptr().cast()) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The CPUs that the kernel grants to a thread that asks for all of them.
pub fn grantable() -> io::Result<Vec<usize>> {
    on_own_thread(|| confine(0..MOST_CPUS).and_then(|()| affinity()))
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
        let help = |&core| {
            let pinned = move || {
                if confine([core]).is_ok() { drain() } else { Vec::new() }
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

/// The CPU that [`run_on`] pinned the calling thread to. The kernel moves the thread off it if the
/// CPU goes offline or leaves the cpuset.
pub fn pinned_to() -> Option<usize> {
    PINNED_TO.get()
}

/// Runs `work` on a thread of its own, so that the caller and its later threads stay unpinned.
pub fn run_on<T: Send>(core: usize, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    on_own_thread(|| {
        // A sandbox that forbids the call may have been started on this very CPU.
        if affinity()? != [core] {
            confine([core])?;
        }
        if affinity()? != [core] || current().is_some_and(|cpu| cpu != core) {
            return Err(io::Error::other("the kernel accepted the pin but did not apply it"));
        }
        PINNED_TO.set(Some(core));
        Ok(work())
    })
}

fn on_own_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("measure".into()).stack_size(STACK_BYTES);
        let outcome = thread.spawn_scoped(scope, work)?.join();
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
