//! Runs a stopped program one instruction at a time, and tells the simulated core what each does.
//!
//! Branches are worked out here. Any other instruction is copied, and run with the program's registers.

use std::arch::asm;

use iced_x86::{
    ConditionCode, Decoder, Encoder, FlowControl, Instruction, InstructionInfoFactory, Mnemonic,
    OpAccess, OpKind, Register, UsedMemory,
};
use libc::{REG_EFL, REG_RIP, REG_RSP, mcontext_t};
use rustc_hash::FxHashMap;

use crate::hierarchy::{Cause, Core};

/// Where `gregs` has each register, in the order of their numbers.
const SAVED_AT: [usize; 16] = [13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7];

struct Decoded {
    instruction: Instruction,
    accesses: Vec<UsedMemory>,
    uses_vectors: bool,
    /// The copy's address, and the register that stands in for RIP there. `None` for a branch.
    copy: Option<(usize, Option<Register>)>,
}

#[derive(Default)]
pub struct Stepper {
    decoded: FxHashMap<u64, Decoded>,
    free_code: &'static mut [u8],
}

impl Stepper {
    pub fn step(&mut self, program: &mut mcontext_t, core: &mut Core) {
        let address = program.gregs[REG_RIP as usize] as u64;
        let Decoded { instruction, accesses, uses_vectors, copy } =
            &*self.decoded.entry(address).or_insert_with(|| decode(address, &mut self.free_code));
        let gregs = program.gregs;
        let value = |register, _, _| Some(value_of(register, &gregs));
        let operand = || instruction.virtual_address(0, 0, value).unwrap();
        core.counts.instructions += 1;
        for access in accesses {
            let start = access.virtual_address(0, value).unwrap();
            core.access(start, Cause::Demand);
            let last = start + access.memory_size().size().max(1) as u64 - 1;
            if last / 64 != start / 64 {
                core.access(last, Cause::Demand);
            }
        }
        if instruction.mnemonic() == Mnemonic::Prefetcht0 {
            core.access(operand(), Cause::Software);
        }
        program.gregs[REG_RIP as usize] = match *copy {
            None => branch(instruction, program, operand, core),
            Some((code, base)) => {
                let slot = base.map(|register| SAVED_AT[register.number()]);
                slot.inspect(|&slot| {
                    program.gregs[slot] = instruction.ip_rel_memory_address() as i64
                });
                // SAFETY: the program would have run this instruction with these registers.
                unsafe { run(code, program, *uses_vectors) };
                slot.inspect(|&slot| program.gregs[slot] = gregs[slot]);
                instruction.next_ip()
            }
        } as i64;
    }
}

fn value_of(register: Register, gregs: &[i64; 23]) -> u64 {
    match register {
        // SAFETY: the handler runs on the program's thread, whose block starts with its own address.
        Register::FS => unsafe { libc::pthread_self() },
        _ if register.is_gpr() => gregs[SAVED_AT[register.full_register().number()]] as u64,
        _ => 0,
    }
}

/// Takes a branch, and returns where it leads.
fn branch(
    instruction: &Instruction,
    program: &mut mcontext_t,
    operand: impl Fn() -> u64,
    core: &mut Core,
) -> u64 {
    // SAFETY: these are the accesses that the instruction itself would make.
    let load = |address: u64| unsafe { (address as *const u64).read_unaligned() };
    let target = match instruction.op0_kind() {
        _ if instruction.mnemonic() == Mnemonic::Ret => {
            load(program.gregs[REG_RSP as usize] as u64)
        }
        OpKind::Register => value_of(instruction.op0_register(), &program.gregs),
        OpKind::Memory => load(operand()),
        _ => instruction.near_branch_target(),
    };
    program.gregs[REG_RSP as usize] += i64::from(instruction.stack_pointer_increment());
    if instruction.mnemonic() == Mnemonic::Call {
        // SAFETY: as above.
        unsafe { (program.gregs[REG_RSP as usize] as *mut u64).write(instruction.next_ip()) };
    }
    if instruction.flow_control() != FlowControl::ConditionalBranch {
        return target;
    }
    let is_taken = holds(instruction.condition_code(), program.gregs[REG_EFL as usize]);
    core.branch(instruction.ip(), is_taken);
    if is_taken { target } else { instruction.next_ip() }
}

fn holds(condition: ConditionCode, flags: i64) -> bool {
    let [carry, parity, zero, sign, overflow] = [0, 2, 6, 7, 11].map(|bit| flags >> bit & 1 == 1);
    // In the order of their encodings, where each is followed by its opposite.
    let conditions = [
        overflow,
        carry,
        zero,
        carry || zero,
        sign,
        parity,
        sign != overflow,
        zero || sign != overflow,
    ];
    let encoding = condition as usize - ConditionCode::o as usize;
    conditions[encoding / 2] == encoding.is_multiple_of(2)
}

fn decode(address: u64, free_code: &mut &'static mut [u8]) -> Decoded {
    // SAFETY: the program is about to run this code, and the decoder reads no further than its end.
    let bytes = unsafe { std::slice::from_raw_parts(address as *const u8, 15) };
    let instruction = Decoder::with_ip(64, bytes, address, 0).decode();
    let mut factory = InstructionInfoFactory::new();
    let info = factory.info(&instruction);
    let used: Vec<_> =
        info.used_registers().iter().map(|it| it.register().full_register()).collect();
    let is_branch = instruction.flow_control() != FlowControl::Next
        && instruction.mnemonic() != Mnemonic::Syscall;
    let copy = (!is_branch).then(|| {
        if !instruction.is_ip_rel_memory_operand() {
            return (place(&bytes[..instruction.len()], free_code), None);
        }
        let spare =
            [Register::RSI, Register::RDI, Register::RBX].into_iter().find(|it| !used.contains(it));
        let (mut moved, mut encoder) = (instruction, Encoder::new(64));
        moved.set_memory_base(spare.unwrap());
        moved.set_memory_displacement64(0);
        encoder.encode(&moved, 0).unwrap();
        (place(&encoder.take_buffer(), free_code), spare)
    });
    let accesses = info.used_memory().iter().filter(|it| it.access() != OpAccess::NoMemAccess);
    let uses_vectors = used.iter().any(|it| !it.is_gpr() && !it.is_segment_register());
    Decoded { instruction, accesses: accesses.copied().collect(), uses_vectors, copy }
}

/// For when no register is free: the handler's stack pointer, the address of `gregs`, and a spare word.
static mut SCRATCH: [usize; 3] = [0; 3];

/// Copies `instruction` to where it can run, followed by a jump to `leave`. Returns its address.
fn place(instruction: &[u8], free_code: &mut &'static mut [u8]) -> usize {
    const CHUNK: usize = 1 << 20;
    const JUMP_TO_NEXT_WORD: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
    let code =
        [instruction, &JUMP_TO_NEXT_WORD, &(leave as *const () as usize).to_ne_bytes()].concat();
    if free_code.len() < code.len() {
        let all = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: the mapping is new, and is never removed.
        *free_code = unsafe {
            let start = libc::mmap(
                std::ptr::null_mut(),
                CHUNK,
                all,
                libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
                -1,
                0,
            );
            assert_ne!(start, libc::MAP_FAILED);
            std::slice::from_raw_parts_mut(start.cast(), CHUNK)
        };
    }
    let room = free_code.split_off_mut(..code.len()).unwrap();
    room.copy_from_slice(&code);
    room.as_ptr() as usize
}

/// Runs the copy at `code` with the registers of `program`, and saves them again.
unsafe fn run(code: usize, program: &mut mcontext_t, uses_vectors: bool) {
    // SAFETY: the kernel saved the vector registers there in this format. `enter` keeps the C convention.
    unsafe {
        asm!(
            "test r13, r13", "jz 2f", "mov eax, 0xe7", "xor edx, edx", "xrstor64 [r12]", "2:",
            "call {enter}",
            "test r13, r13", "jz 3f", "mov eax, 0xe7", "xor edx, edx", "xsave64 [r12]", "3:",
            enter = sym enter, in("rdi") program.gregs.as_mut_ptr(), in("rsi") code,
            in("r12") program.fpregs, in("r13") usize::from(uses_vectors), clobber_abi("C"),
        );
    }
}

/// `gregs` serves as a stack here. It has the registers in this order, then RIP and the flags.
#[unsafe(naked)]
unsafe extern "C" fn enter(_gregs: *mut i64, _code: usize) {
    std::arch::naked_asm!(
        ".irp register, rbx, rbp, r12, r13, r14, r15", "push \\register", ".endr",
        "mov [rip + {state}], rsp", "mov [rip + {state} + 8], rdi", "mov [rip + {state} + 16], rsi",
        "push qword ptr [rdi + 8 * 17]", "popfq",
        "mov rsp, rdi",
        ".irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx",
        "pop \\register",
        ".endr",
        "pop rsp",
        "jmp [rip + {state} + 16]",
        state = sym SCRATCH,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn leave() {
    std::arch::naked_asm!(
        "mov [rip + {state} + 16], rsp",
        "mov rsp, [rip + {state} + 8]",
        "lea rsp, [rsp + 8 * 16]",
        "push qword ptr [rip + {state} + 16]",
        ".irp register, rcx, rax, rdx, rbx, rbp, rsi, rdi, r15, r14, r13, r12, r11, r10, r9, r8",
        "push \\register",
        ".endr",
        "mov rdi, rsp", "mov rsp, [rip + {state}]",
        "pushfq", "pop qword ptr [rdi + 8 * 17]", "cld",
        ".irp register, r15, r14, r13, r12, rbp, rbx", "pop \\register", ".endr",
        "ret",
        state = sym SCRATCH,
    )
}
