//! The kernel's side: sysfs, and the system calls on counters, in place of the C library's functions.

use std::arch::asm;
use std::ffi::{CStr, CString, c_char, c_int, c_long, c_void};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::Mutex;

use crate::hierarchy::L2_LINES;
use crate::machines::{Event, Identity, PLAYED, Pmu};
use crate::traps::{self, Request};

const DEVICES: &str = "/sys/bus/event_source/devices";
const MIDR: &str = "regs/identification/midr_el1";
const L2_SIZE: &str = "cache/index2/size";

/// As on Intel, a register starts far below zero, and the kernel's offset makes up for that.
pub const OFFSET: u64 = (1 << 47) - 1;
pub const WIDTH: u16 = 48;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Programmable,
    Fixed(u64),
    /// It is pinned and found no counter.
    Nowhere,
    /// It is disabled, or its PMU does not serve the thread's core.
    Idle,
}

#[derive(Clone, Copy)]
struct Counter {
    descriptor: c_int,
    event: Event,
    place: Place,
}

static COUNTERS: Mutex<[Option<Counter>; 16]> = Mutex::new([None; _]);

/// The event of the counter with `number`.
pub fn event(number: usize) -> Event {
    COUNTERS.lock().unwrap()[number].expect("a counter that is read is open").event
}

fn find(descriptor: c_int) -> Option<(usize, Counter)> {
    let counters = COUNTERS.lock().unwrap();
    counters
        .iter()
        .enumerate()
        .find_map(|(number, it)| Some((number, it.filter(|it| it.descriptor == descriptor)?)))
}

/// In the working directory.
fn sysfs() -> String {
    format!("simulated-sysfs-{}", PLAYED.name)
}

pub fn write_sysfs() {
    for Pmu { name, kind, cpus, .. } in PLAYED.pmus {
        let directory = format!("{}/{name}", sysfs());
        fs::create_dir_all(&directory).unwrap();
        fs::write(format!("{directory}/type"), kind.to_string()).unwrap();
        if let Some((first, last)) = cpus {
            fs::write(format!("{directory}/cpus"), format!("{first}-{last}")).unwrap();
        }
    }
    fs::write(format!("{}/l2", sysfs()), format!("{}K", L2_LINES * 64 / 1024)).unwrap();
    if let Identity::Arm { midr } = PLAYED.identity {
        fs::write(format!("{}/midr", sysfs()), format!("{midr:#018x}")).unwrap();
    }
}

fn redirected(path: &CStr) -> CString {
    let text = path.to_str().unwrap_or_default();
    let inner = text.strip_prefix(DEVICES).or(text.ends_with(MIDR).then_some("/midr"));
    let inner = inner.or(text.ends_with(L2_SIZE).then_some("/l2"));
    inner.map_or(path.to_owned(), |inner| CString::new(sysfs() + inner).unwrap())
}

/// The start of `perf_event_attr`.
#[repr(C)]
struct Attributes {
    kind: u32,
    _size: u32,
    config: u64,
    _sampling: [u64; 2],
    _read_format: u64,
    flags: u64,
}

fn open_counter(
    &Attributes { kind, config, flags, .. }: &Attributes,
    cpu: c_int,
) -> Result<c_int, c_int> {
    const DISABLED: u64 = 1;
    const PINNED: u64 = 1 << 2;
    const EXCLUDE_KERNEL: u64 = 1 << 5;
    assert!(flags & PINNED != 0, "the stand-in does not multiplex");
    if flags & EXCLUDE_KERNEL == 0 {
        return Err(libc::EACCES);
    }
    let is_generic = matches!(kind, 0 | 3);
    // An event that names no PMU goes to the first.
    let pmu = match if is_generic { (config >> 32) as u32 } else { kind } {
        0 | 4 => &PLAYED.pmus[0],
        named => PLAYED.pmus.iter().find(|pmu| pmu.kind == named).ok_or(libc::ENOENT)?,
    };
    let generic = (kind, config & 0xffff_ffff);
    let mapped = pmu.generic.iter().find(|(known, _)| *known == generic).map(|&(_, code)| code);
    let event = (pmu.raw)(if is_generic { mapped.ok_or(libc::ENOENT)? } else { config });

    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    let mut page = unsafe { File::from_raw_fd(libc::memfd_create(c"counter".as_ptr(), 0)) };
    let mut counters = COUNTERS.lock().unwrap();
    let taken = |place| counters.iter().flatten().filter(|it| it.place == place).count();
    let place = match Place::Fixed(generic.1) {
        _ if flags & DISABLED != 0 => Place::Idle,
        _ if pmu.cpus.is_some_and(|(first, last)| !(first..=last).contains(&cpu)) => Place::Idle,
        fixed if kind == 0 && pmu.fixed.contains(&generic.1) && taken(fixed) == 0 => fixed,
        _ if taken(Place::Programmable) < pmu.counters => Place::Programmable,
        _ => Place::Nowhere,
    };
    let is_reserved = flags & DISABLED != 0 || counters.iter().any(Option::is_some);
    assert!(is_reserved, "opening a first event empties an Intel core's caches");
    let number = counters.iter().position(Option::is_none).ok_or(libc::EMFILE)?;
    // The descriptor maps as a `perf_event_mmap_page`.
    let index = if matches!(place, Place::Nowhere | Place::Idle) { 0 } else { number as u64 + 1 };
    let may_use_rdpmc = u64::from(matches!(PLAYED.identity, Identity::X86 { .. })) << 2;
    let header = [0, index << 32, OFFSET, 0, 0, may_use_rdpmc, WIDTH.into()];
    page.write_all(header.map(u64::to_ne_bytes).as_flattened()).unwrap();
    let descriptor = page.into_raw_fd();
    counters[number] = Some(Counter { descriptor, event, place });
    traps::give_this_thread_a_stack();
    Ok(descriptor)
}

fn with_errno(result: c_long) -> c_long {
    if !(-4095..0).contains(&result) {
        return result;
    }
    // SAFETY: this is the calling thread's own errno.
    unsafe { *libc::__errno_location() = -result as c_int };
    -1
}

/// # Safety
/// As for the C library's function, here and below.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    if number == libc::SYS_perf_event_open {
        // SAFETY: the first argument of this call points to its attributes.
        let opened = open_counter(unsafe { &*(a as *const Attributes) }, c as c_int);
        return with_errno(opened.unwrap_or_else(|errno| -errno).into());
    }
    // SAFETY: the caller's promise.
    unsafe { really(number, [a, b, c, d, e, f]) }
}

unsafe fn really<const COUNT: usize>(number: c_long, given: [c_long; COUNT]) -> c_long {
    let [a, b, c, d, e, f] = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    let result;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    with_errno(result)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn read(descriptor: c_int, buffer: *mut c_void, len: usize) -> isize {
    let Some((number, counter)) = find(descriptor) else {
        // SAFETY: the caller's promise.
        return unsafe { really(libc::SYS_read, [descriptor.into(), buffer as _, len as _]) } as _;
    };
    let reading = match counter.place {
        Place::Nowhere => return 0,
        Place::Idle => [0, 1, 0],
        _ => [Request::ReadByKernel(number).make(), 1, 1],
    };
    assert_eq!(len, size_of_val(&reading));
    // SAFETY: the buffer has that length.
    unsafe { buffer.cast::<[u64; 3]>().write_unaligned(reading) };
    len as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(descriptor: c_int, request: c_long, argument: c_long) -> c_int {
    if find(descriptor).is_some() {
        return 0;
    }
    // SAFETY: the caller's promise.
    unsafe { really(libc::SYS_ioctl, [descriptor.into(), request, argument]) as _ }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn close(descriptor: c_int) -> c_int {
    if let Some((number, _)) = find(descriptor) {
        Request::Close.make();
        COUNTERS.lock().unwrap()[number] = None;
    }
    // SAFETY: the caller's promise.
    unsafe { really(libc::SYS_close, [descriptor.into()]) as _ }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(start: c_long, len: c_long, protection: c_int) -> c_int {
    traps::note_translations_lost();
    // SAFETY: the caller's promise.
    unsafe { really(libc::SYS_mprotect, [start, len, protection.into()]) as _ }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: u32) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { libc::openat(libc::AT_FDCWD, redirected(CStr::from_ptr(path)).as_ptr(), flags, mode) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut libc::DIR {
    // SAFETY: the caller's promise.
    unsafe {
        match open64(path, libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC, 0) {
            -1 => std::ptr::null_mut(),
            descriptor => libc::fdopendir(descriptor),
        }
    }
}
