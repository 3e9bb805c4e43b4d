//! The general registers in the context of a signal, where Linux keeps them, and how a handler changes the thread's
//! course.

/// Of the first register in a `ucontext_t`. Each takes eight bytes.
pub const OFFSET: usize = 184;
pub const NAMES: [&str; 33] = [
    "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17",
    "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "fp", "lr", "sp", "pc",
];
pub const FRAME_POINTER: usize = 29;
pub const PC: usize = 32;
pub const STACK_POINTER: usize = 31;
const LINK: usize = 30;
/// Each general register that a C function preserves, with its number in DWARF. Generated code relies on no others.
pub const PRESERVED_BY_C: [(usize, i32); 11] =
    [(19, 19), (20, 20), (21, 21), (22, 22), (23, 23), (24, 24), (25, 25), (26, 26), (27, 27), (28, 28), (29, 29)];

/// Takes the registers as they are after a call, and makes that call again to `function`, which takes no arguments.
pub fn call_again(registers: &mut [u64; NAMES.len()], function: usize) {
    registers[LINK] = registers[PC];
    registers[PC] = function as u64;
}

pub const HAS_LINK_REGISTER: bool = true;

/// What may be the return address of generated code whose frame pointer is still, or again, its caller's.
///
/// # Safety
/// As on other CPUs, the pc must be at an instruction in the code space.
pub unsafe fn unsaved_return_address(
    registers: &[u64; NAMES.len()],
    _: impl Fn(usize) -> Option<usize>,
) -> Option<usize> {
    Some(registers[LINK] as usize)
}

/// Steps over an access that has faulted. A load gives zero, since the code may rely on the range of a narrow value,
/// and an exclusive store succeeds, so that its loop ends.
///
/// # Safety
/// The pc must be at an instruction in the code space.
pub unsafe fn skip_access(registers: &mut [u64; NAMES.len()]) {
    const ZERO_REGISTER: u32 = 31;
    // SAFETY: the code space is readable.
    let instruction = unsafe { (registers[PC] as *const u32).read() };
    let is = |mask: u32, bits: u32| instruction & mask == bits;
    let is_load = is(0x3e00_0000, 0x3800_0000) && !is(0x00c0_0000, 0);
    let is_atomic_update = is(0x3f20_0c00, 0x3820_0000);
    let is_ordered_or_exclusive_load = is(0x3f60_0000, 0x0840_0000);
    let is_exclusive_store = is(0x3fe0_0000, 0x0800_0000);
    let result = match () {
        _ if is_load || is_atomic_update || is_ordered_or_exclusive_load => instruction & 31,
        _ if is_exclusive_store => instruction >> 16 & 31,
        _ => ZERO_REGISTER,
    };
    if result != ZERO_REGISTER {
        registers[result as usize] = 0;
    }
    registers[PC] += 4;
}
