//! Answers to the program's CPUID instructions.

use std::arch::x86_64::__cpuid_count;
use std::ffi::{c_int, c_void};

use iced_x86::{Decoder, Mnemonic, Register};

use crate::machines::{Identity, PLAYED};

const CPUID: [u8; 2] = [0x0f, 0xa2];
pub const TRAP: [u8; 2] = [0x0f, 0x0b];

/// Few kernels can make CPUID trap, so each one in the program's own code is overwritten.
pub fn make_it_trap() {
    unsafe extern "C" fn in_first(
        object: *mut libc::dl_phdr_info,
        _: usize,
        _: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and no code of the program has run yet.
        unsafe {
            let headers =
                std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            let is_code =
                |it: &&libc::Elf64_Phdr| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_X != 0;
            for header in headers.iter().filter(is_code) {
                let start = (*object).dlpi_addr + header.p_vaddr;
                let (page, len) = (start & !4095, (header.p_memsz + (start & 4095)) as usize);
                let all = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
                assert_eq!(libc::mprotect(page as _, len, all), 0);
                overwrite(std::slice::from_raw_parts_mut(page as _, len));
            }
        }
        1
    }
    // SAFETY: the callback has the type that the loader expects.
    unsafe { libc::dl_iterate_phdr(Some(in_first), std::ptr::null_mut()) };
}

/// Rust restores RBX straight after CPUID, which tells the instruction from the same bytes in another.
fn overwrite(code: &mut [u8]) {
    for start in 0..code.len() - 2 {
        if code[start..start + 2] == CPUID {
            let next = Decoder::new(64, &code[start + 2..], 0).decode();
            let uses_rbx = [next.op0_register(), next.op1_register()].contains(&Register::RBX);
            if next.mnemonic() == Mnemonic::Xchg && uses_rbx {
                code[start..start + 2].copy_from_slice(&TRAP);
            }
        }
    }
}

/// EAX, EBX, ECX and EDX. Only the name and the model change, so that the program uses what it really has.
pub fn answer(leaf: u32, subleaf: u32) -> [u32; 4] {
    let real = __cpuid_count(leaf, subleaf);
    let [eax, ebx, ecx, edx] = [real.eax, real.ebx, real.ecx, real.edx];
    let Identity::X86 { vendor, family, model, is_guest } = PLAYED.identity else {
        return [eax, ebx, ecx, edx];
    };
    let word = |text: &[u8], index: usize| {
        u32::from_le_bytes(std::array::from_fn(|byte| {
            text.get(4 * index + byte).copied().unwrap_or(0)
        }))
    };
    match leaf {
        0 => [eax, word(vendor, 0), word(vendor, 2), word(vendor, 1)],
        1 => {
            let family = family.min(0xf) << 8 | family.saturating_sub(0xf) << 20;
            let signature = family | (model & 0xf) << 4 | model >> 4 << 16;
            [signature, ebx, ecx & !(1 << 31) | u32::from(is_guest) << 31, edx]
        }
        0x8000_0002..=0x8000_0004 => {
            let (brand, first) =
                (format!("simulated {}", PLAYED.name), 4 * (leaf - 0x8000_0002) as usize);
            std::array::from_fn(|index| word(brand.as_bytes(), first + index))
        }
        _ => [eax, ebx, ecx, edx],
    }
}
