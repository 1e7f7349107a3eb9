//! Where the program falls into the stand-in: RDPMC, which faults with no real counter open, and CPUID.

use std::arch::asm;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use libc::{REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RIP, mcontext_t};

use crate::hierarchy::Core;
use crate::stepper::Stepper;
use crate::{cpuid, kernel, silicon};

const RDPMC: [u8; 2] = [0x0f, 0x33];

/// What an RDPMC asks for. The stand-in's own system calls use the instruction too.
pub enum Request {
    Read(usize),
    ReadByKernel(usize),
    Close,
}

impl Request {
    const BY_KERNEL: usize = 0x100;
    const CLOSE: usize = 0x200;

    pub fn make(self) -> u64 {
        let number = match self {
            Self::Read(number) => number,
            Self::ReadByKernel(number) => Self::BY_KERNEL + number,
            Self::Close => Self::CLOSE,
        };
        let (low, high): (u32, u32);
        // SAFETY: the handler answers it, and changes only these registers.
        unsafe { asm!("rdpmc", in("ecx") number as u32, out("eax") low, out("edx") high) };
        u64::from(high) << 32 | u64::from(low)
    }

    fn of(number: usize) -> Self {
        match number {
            Self::CLOSE => Self::Close,
            Self::BY_KERNEL.. => Self::ReadByKernel(number - Self::BY_KERNEL),
            _ => Self::Read(number),
        }
    }
}

struct Simulation {
    core: Core,
    stepper: Stepper,
    steps_left: u64,
}

static SIMULATION: LazyLock<Mutex<Simulation>> = LazyLock::new(|| {
    let steps_left = std::env::var("SIMULATED_STEPS").map_or(u64::MAX, |it| it.parse().unwrap());
    Mutex::new(Simulation { core: Core::new(), stepper: Stepper::default(), steps_left })
});

static TRANSLATIONS_LOST: AtomicBool = AtomicBool::new(false);

pub fn note_translations_lost() {
    TRANSLATIONS_LOST.store(true, Ordering::Relaxed);
}

pub fn install() {
    // SAFETY: zero is a valid `sigaction`, and the handler has the type that its flags say.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_trap as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        for signal in [libc::SIGSEGV, libc::SIGILL] {
            assert_eq!(libc::sigaction(signal, &action, std::ptr::null_mut()), 0);
        }
    }
}

/// The program goes on using its own stack while the handler steps through it.
pub fn give_this_thread_a_stack() {
    thread_local!(static STACK: () = {
        let memory = vec![0u8; 1 << 20].leak();
        let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
        // SAFETY: the memory is never freed.
        assert_eq!(unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) }, 0);
    });
    STACK.with(|()| ());
}

fn next_bytes(program: &mcontext_t) -> [u8; 2] {
    // SAFETY: the program is about to run this code. One that is not will crash either way.
    unsafe { (program.gregs[REG_RIP as usize] as *const [u8; 2]).read() }
}

/// Ends an instruction of two bytes.
fn answer(program: &mut mcontext_t, values: impl IntoIterator<Item = (c_int, u32)>) {
    values
        .into_iter()
        .for_each(|(register, value)| program.gregs[register as usize] = value.into());
    program.gregs[REG_RIP as usize] += 2;
}

extern "C" fn on_trap(signal: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the state of the thread, and restores it from there.
    let program = unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext };
    let [leaf, subleaf] =
        [REG_RAX, REG_RCX].map(|register| program.gregs[register as usize] as u32);
    match next_bytes(program) {
        _ if silicon::is_its_load(program.gregs[REG_RIP as usize] as usize) => answer(program, []),
        cpuid::TRAP => answer(
            program,
            [REG_RAX, REG_RBX, REG_RCX, REG_RDX].into_iter().zip(cpuid::answer(leaf, subleaf)),
        ),
        RDPMC => SIMULATION.lock().unwrap().follow(program),
        // SAFETY: the fault is real, and comes again with its usual result.
        _ => _ = unsafe { libc::signal(signal, libc::SIG_DFL) },
    }
}

impl Simulation {
    /// Steps from the first reading of a stretch until every counter has had its second.
    fn follow(&mut self, program: &mut mcontext_t) {
        self.core.resume(TRANSLATIONS_LOST.swap(false, Ordering::Relaxed));
        let mut read_once = 0u32;
        loop {
            if next_bytes(program) != RDPMC {
                self.stepper.step(program, &mut self.core);
                self.steps_left -= 1;
            } else {
                let count = |number| kernel::event(number)(&self.core.counts);
                let (value, toggled) =
                    match Request::of(program.gregs[REG_RCX as usize] as u32 as usize) {
                        Request::Read(number) => (
                            count(number).wrapping_sub(kernel::OFFSET) % (1 << kernel::WIDTH),
                            1 << number,
                        ),
                        Request::ReadByKernel(number) => {
                            let value = count(number);
                            self.core.run_the_kernel();
                            (value, 1 << number)
                        }
                        Request::Close => (0, read_once),
                    };
                read_once ^= toggled;
                answer(program, [(REG_RAX, value as u32), (REG_RDX, (value >> 32) as u32)]);
            }
            if read_once == 0 || self.steps_left == 0 {
                return;
            }
        }
    }
}
