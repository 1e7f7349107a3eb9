//! Why an event has no value, and what would give it one.

use std::io;
use std::ops::RangeInclusive;

use super::events::Quantity;
use crate::machine::Host;

/// An event's count on one kernel, beside the range that it had to fall in.
#[derive(Clone, Debug, PartialEq)]
pub struct CounterCheck {
    /// What one step of the kernel is.
    pub step: String,
    /// The count per step.
    pub counted: f64,
    /// The counts that pass.
    pub allowed: RangeInclusive<f64>,
}

impl CounterCheck {
    /// Whether the count is in the range.
    pub fn passes(&self) -> bool {
        self.allowed.contains(&self.counted)
    }
}

/// Why an event has no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("this machine exposes no PMU")]
    NoPmu(Platform),
    #[error("this kernel or sandbox has no perf events")]
    NoPerf,
    #[error("kernel.perf_event_paranoid is {0}, which forbids counting")]
    Paranoid(i32),
    #[error("a security module forbids perf events")]
    SecurityModule,
    #[error("perf_event_open is blocked, as in Docker's default seccomp profile")]
    Seccomp,
    #[error("the process has too many open files")]
    OutOfFiles,
    #[error("no event of this CPU is known to count it")]
    NoEvent,
    #[error("this CPU or its hypervisor does not offer the event")]
    Unsupported,
    #[error("the event was not scheduled: every counter is in use")]
    NotScheduled,
    #[error("the event ran for only part of the measurement")]
    PartlyCounted,
    #[error("the event opens but counts nothing")]
    Dead,
    #[error(
        "the event counted {:.2} for each {}, outside {} to {}",
        .0.counted, .0.step, .0.allowed.start(), .0.allowed.end()
    )]
    FailedCheck(CounterCheck),
    #[error("the event that might have counted it proved to count {0}")]
    CountsOther(Quantity),
    #[error("the event could not be checked: {0}")]
    Unchecked(String),
    #[error("perf events failed: {0}")]
    Other(String),
}

/// What Linux runs on, as far as it decides how to get a PMU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    Wsl,
    Metal,
    PerhapsGuest,
}

/// What is needed to tell the causes behind one errno apart.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Set when sysfs lists event sources, and none of them is this core's PMU.
    without_pmu: Option<Platform>,
    paranoid: Option<i32>,
}

impl Access {
    pub fn of(host: &Host) -> Self {
        let system = host.system();
        let release = system.text("/proc/sys/kernel/osrelease").unwrap_or_default();
        let platform = match host.description().virtualised {
            _ if release.to_lowercase().contains("microsoft") => Platform::Wsl,
            Some(false) => Platform::Metal,
            _ => Platform::PerhapsGuest,
        };
        let listed = system.has("/sys/bus/event_source/devices/software");
        Self {
            without_pmu: (listed && host.pmu().is_none()).then_some(platform),
            paranoid: system.value("/proc/sys/kernel/perf_event_paranoid"),
        }
    }

    /// The cause behind a refusal to open an event.
    pub fn explain(&self, error: &io::Error) -> Cause {
        // The kernel checks permission before it looks for a PMU, and no permission makes one.
        self.or_no_pmu(match error.raw_os_error().unwrap_or(0) {
            libc::ENOSYS | libc::ENODEV => return Cause::NoPerf,
            libc::EMFILE | libc::ENFILE => return Cause::OutOfFiles,
            libc::ENOSPC | libc::EBUSY => return Cause::NotScheduled,
            libc::EACCES => match self.paranoid {
                Some(level @ 3..) => Cause::Paranoid(level),
                _ => Cause::SecurityModule,
            },
            libc::EPERM => Cause::Seccomp,
            libc::ENOENT | libc::EINVAL | libc::EOPNOTSUPP | libc::ENXIO => Cause::Unsupported,
            _ => return Cause::Other(error.to_string()),
        })
    }

    /// `cause`, unless the lack of a PMU lies behind it.
    pub fn or_no_pmu(&self, cause: Cause) -> Cause {
        self.without_pmu.map_or(cause, Cause::NoPmu)
    }
}

impl Cause {
    /// What the user can do about it, if anything.
    pub fn fix(&self) -> Option<&'static str> {
        Some(match self {
            Self::NoPmu(Platform::Wsl) => {
                "set hardwarePerformanceCounters=true under [wsl2] in .wslconfig, then run \
                 `wsl --shutdown`; some hosts still pass none through"
            }
            Self::NoPmu(Platform::Metal) => {
                "use a newer kernel, with the PMU driver for this CPU; root will not help"
            }
            Self::NoPmu(Platform::PerhapsGuest) => {
                "turn on the VM's virtual PMU (QEMU: -cpu host,pmu=on; Google Cloud: \
                 --performance-monitoring-unit), or use a whole-socket or bare-metal instance; \
                 root will not help"
            }
            Self::NoPerf => {
                "use a kernel built with CONFIG_PERF_EVENTS, outside gVisor and qemu-user"
            }
            Self::Paranoid(_) => {
                "run `sudo sysctl kernel.perf_event_paranoid=2`, on the host if this is a container"
            }
            Self::SecurityModule => "allow perf_event in this process's SELinux or other policy",
            Self::Seccomp => "start the container with `--cap-add PERFMON`",
            Self::OutOfFiles => "raise `ulimit -n`",
            Self::NotScheduled | Self::PartlyCounted => {
                "stop other profilers, and free a counter with `sudo sysctl kernel.nmi_watchdog=0`"
            }
            Self::Unsupported | Self::Dead => {
                "in a VM, use a whole-socket or bare-metal instance, since smaller ones filter events; \
                 elsewhere, give another event with `--event METRIC=CODE`"
            }
            Self::NoEvent | Self::FailedCheck(_) => {
                "if `perf list --details` shows a suitable event, give it with `--event METRIC=CODE`"
            }
            Self::CountsOther(_) | Self::Unchecked(_) | Self::Other(_) => return None,
        })
    }
}
