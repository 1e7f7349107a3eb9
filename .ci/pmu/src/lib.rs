//! A stand-in for a PMU, for tests only. Preloaded into an x86-64 program, it makes the machine look like
//! the one that `SIMULATED_PMU` names, and answers the program's perf system calls.
//!
//! Between two readings of a counter it steps through the program's own instructions, and feeds them to a
//! simulated core. So its counts come from the code that ran, and owe nothing to the product's traces or
//! models. They say nothing of any real CPU.
//!
//! It takes readings to come in pairs, from one thread. `SIMULATED_STEPS` limits the instructions that it
//! follows; after those, work runs at full speed and counts as nothing.

mod cpuid;
mod hierarchy;
mod kernel;
mod machines;
mod silicon;
mod stepper;
mod traps;

/// The program may be stopped inside its own allocator.
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        kernel::write_sysfs();
        traps::install();
        cpuid::make_it_trap();
    }
    on_load
};
