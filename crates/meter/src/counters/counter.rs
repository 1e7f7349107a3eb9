//! One open counter, and the two ways to read it.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{FromRawFd, IntoRawFd};

use super::cause::Cause;
use super::events::Selector;
use super::user_page::UserPage;

/// One counter of the calling thread, in user mode, that runs until it is dropped.
pub struct Counter {
    page: Option<UserPage>,
    /// Read directly, because the crate's `read` asserts on times that kernels do get wrong.
    file: File,
    lost: bool,
}

/// It is pinned, so the kernel never multiplexes it, and bound to `core`, which picks the right PMU on
/// big.LITTLE and shows up a thread that has strayed.
fn open_event(selector: Selector, core: usize, enabled: bool) -> io::Result<File> {
    let build = |exclude_guest| {
        let mut builder = perf_event::Builder::new().one_cpu(core);
        builder.pinned(true).enabled(enabled).exclude_guest(exclude_guest);
        builder.attrs_mut().type_ = selector.kind;
        builder.attrs_mut().config = selector.config;
        builder.build()
    };
    // Apple's driver may insist on it. On AMD it sets a host-only bit, which a guest had better not.
    let opened = build(false).or_else(|error| match error.raw_os_error() {
        Some(libc::EOPNOTSUPP) => build(true),
        _ => Err(error),
    })?;
    // SAFETY: `into_raw_fd` gives up an open descriptor, so the file is its only owner.
    Ok(unsafe { File::from_raw_fd(opened.into_raw_fd()) })
}

/// Keeps the PMU reserved, with an event that never runs and so takes no counter. For the first event
/// that is opened, the kernel may sleep, and on Intel clears buffers for every CPU, which empties the caches.
pub fn reserve_pmu(selector: Selector, core: usize) -> Option<File> {
    open_event(selector, core, false).ok()
}

impl Counter {
    pub fn open(selector: Selector, core: usize) -> io::Result<Self> {
        let file = open_event(selector, core, true)?;
        Ok(Self { page: UserPage::of(&file), file, lost: false })
    }

    /// The count so far. A system call would evict lines from L1, so it is the second choice.
    pub fn read(&mut self) -> u64 {
        self.page.as_ref().and_then(UserPage::count).unwrap_or_else(|| self.ask_kernel()[0])
    }

    /// The count, and the nanoseconds enabled and running. A pinned counter that has lost its slot
    /// reads as an empty file from then on.
    fn ask_kernel(&mut self) -> [u64; 3] {
        let mut words = [[0; 8]; 3];
        self.lost |= self.file.read_exact(words.as_flattened_mut()).is_err();
        words.map(u64::from_ne_bytes)
    }

    /// Fails unless the counter ran throughout. A count is never scaled up from a part.
    pub fn close(mut self) -> Result<(), Cause> {
        let [_, enabled_ns, running_ns] = self.ask_kernel();
        if self.lost || running_ns == 0 {
            Err(Cause::NotScheduled)
        } else if running_ns < enabled_ns - enabled_ns / 1000 {
            Err(Cause::PartlyCounted)
        } else {
            Ok(())
        }
    }
}
