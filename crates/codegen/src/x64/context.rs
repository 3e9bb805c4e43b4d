//! The general registers in the context of a signal, where Linux keeps them, and how a handler changes the thread's
//! course.

/// Of the first register in a `ucontext_t`. Each takes eight bytes.
pub const OFFSET: usize = 40;
pub const NAMES: [&str; 17] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip",
];
pub const FRAME_POINTER: usize = 10;
pub const PC: usize = 16;
pub const STACK_POINTER: usize = 15;
/// Each register that a C function preserves, with its number in DWARF.
pub const PRESERVED_BY_C: [(usize, i32); 6] = [(11, 3), (FRAME_POINTER, 6), (4, 12), (5, 13), (6, 14), (7, 15)];

/// Where the context has each register, in the order of their encodings.
const BY_ENCODING: [usize; 16] = [13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7];
const LONGEST_INSTRUCTION: usize = 15;

/// Takes the registers as they are after a call, and makes that call again to `function`, which takes no arguments.
pub fn call_again(registers: &mut [u64; NAMES.len()], function: usize) {
    // The return address is still there.
    registers[STACK_POINTER] -= 8;
    registers[PC] = function as u64;
}

pub const HAS_LINK_REGISTER: bool = false;

/// What may be the return address of generated code whose frame pointer is still, or again, its caller's.
///
/// # Safety
/// The pc must be at an instruction in the code space.
pub unsafe fn unsaved_return_address(
    registers: &[u64; NAMES.len()],
    read: impl Fn(usize) -> Option<usize>,
) -> Option<usize> {
    const MOV_RBP_RSP: [u8; 3] = [0x48, 0x8b, 0xec];
    let sp = registers[STACK_POINTER] as usize;
    // The stack is aligned at calls and in frames, so only a return address on its top upsets that.
    if !sp.is_multiple_of(16) {
        return read(sp);
    }
    // SAFETY: the code space is readable, and so is the table after it.
    let has_pushed_rbp = unsafe { (registers[PC] as *const [u8; 3]).read() } == MOV_RBP_RSP;
    read(sp + 8).filter(|_| has_pushed_rbp)
}

/// Steps over an access that has faulted. A load gives zero, since the code may rely on the range of a narrow value.
///
/// # Safety
/// The pc must be at an instruction in the code space.
pub unsafe fn skip_access(registers: &mut [u64; NAMES.len()]) {
    use iced_x86::{Decoder, DecoderOptions, Mnemonic, Register};
    // SAFETY: the code space is readable, and so is the table after it.
    let bytes = unsafe { std::slice::from_raw_parts(registers[PC] as *const u8, LONGEST_INSTRUCTION) };
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    if matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd)
        && let Some(encoding) = (instruction.op0_register() as usize).checked_sub(Register::EAX as usize)
        && encoding < 2 * BY_ENCODING.len()
    {
        // The 64-bit registers follow the 32-bit ones.
        registers[BY_ENCODING[encoding % BY_ENCODING.len()]] = 0;
    }
    registers[PC] += instruction.len() as u64;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skipped_load_gives_zero_and_a_skipped_store_changes_nothing() {
        // movzx esi, byte [rax]; mov r9, [rax + 8]; mov [rax], ecx
        for (code, zeroed) in [(&[0x0f, 0xb6, 0x30][..], "rsi"), (&[0x4c, 0x8b, 0x48, 0x08], "r9"), (&[0x89, 0x08], "")]
        {
            let padded: Vec<u8> = [code, &[0; LONGEST_INSTRUCTION]].concat();
            let mut registers = [1; NAMES.len()];
            registers[PC] = padded.as_ptr() as u64;
            let mut expected = NAMES.map(|name| u64::from(name != zeroed));
            expected[PC] = registers[PC] + code.len() as u64;
            // SAFETY: the bytes are readable.
            unsafe { skip_access(&mut registers) };
            assert_eq!(registers, expected);
        }
    }
}
