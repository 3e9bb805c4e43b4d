//! What stable Rust cannot say about C calls on AArch64: variadic functions, and signatures known only at run time.

use smallvec::SmallVec;

/// Of each class.
const ARGUMENT_REGISTERS: usize = 8;

/// What a `va_list` parameter points to. The offsets count up to zero, from the ends of the save areas.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    stack: *const u64,
    integers_end: *const u8,
    floats_end: *const u8,
    integer_offset: i32,
    float_offset: i32,
}

impl VaList {
    /// The bits of the next argument, which is a `double` if `float` is set and else an integer or pointer.
    ///
    /// # Safety
    /// The caller of the variadic function must have passed such an argument.
    pub unsafe fn next(&mut self, float: bool) -> u64 {
        let (offset, end, step) = match float {
            true => (&mut self.float_offset, self.floats_end, 16),
            false => (&mut self.integer_offset, self.integers_end, 8),
        };
        // SAFETY: the argument lies in a register save area until that is used up, and then on the stack.
        unsafe {
            if *offset < 0 {
                *offset += step;
                end.offset((*offset - step) as isize).cast::<u64>().read()
            } else {
                self.stack = self.stack.add(1);
                self.stack.sub(1).read()
            }
        }
    }
}

/// Defines a variadic C function with `$named` integer parameters, which calls `$target` with those and a `va_list`.
#[macro_export]
macro_rules! variadic {
    ($(#[$attribute:meta])* $name:ident($named:literal) => $target:path) => {
        $(#[$attribute])*
        #[allow(non_snake_case)]
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            // The frame holds the `va_list` at 16, the floating-point registers at 48 and the others at 176.
            std::arch::naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, #-240]!",
                ".cfi_def_cfa_offset 240",
                ".cfi_offset x29, -240",
                ".cfi_offset x30, -232",
                "mov x29, sp",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "str d\\n, [sp, #48 + 16 * \\n]",
                "str x\\n, [sp, #176 + 8 * \\n]",
                ".endr",
                "add x9, sp, #240",
                "stp x9, x9, [sp, #16]",
                "add x9, sp, #176",
                "str x9, [sp, #32]",
                "mov w9, #{integer_offset}",
                "mov w10, #-128",
                "stp w9, w10, [sp, #40]",
                concat!("add x", $named, ", sp, #16"),
                "bl {target}",
                "ldp x29, x30, [sp], #240",
                ".cfi_def_cfa_offset 0",
                "ret",
                ".cfi_endproc",
                integer_offset = const 8 * ($named - 8),
                target = sym $target,
            )
        }
    };
}

/// The arguments of a call to a C function whose signature is known only at run time.
#[derive(Default)]
pub struct CCall {
    /// The integers, then the floating-point numbers.
    registers: [[u64; ARGUMENT_REGISTERS]; 2],
    counts: [usize; 2],
    stack: SmallVec<[u64; 8]>,
}

/// Both result registers.
#[repr(C)]
pub struct CResult {
    pub integer: u64,
    pub float: f64,
}

impl CCall {
    #[inline]
    pub fn push(&mut self, bits: u64, float: bool) {
        let (registers, count) = (&mut self.registers[usize::from(float)], &mut self.counts[usize::from(float)]);
        match registers.get_mut(*count) {
            Some(register) => (*register, *count) = (bits, *count + 1),
            None => self.stack.push(bits),
        }
    }

    /// # Safety
    /// `function` must be a C function that takes the arguments pushed.
    #[inline]
    pub unsafe fn call(&self, function: usize) -> CResult {
        // SAFETY: the caller vouches for the function.
        unsafe { call_with(&self.registers, self.stack.as_ptr(), self.stack.len(), function) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call_with(
    registers: &[[u64; ARGUMENT_REGISTERS]; 2],
    stack: *const u64,
    slots: usize,
    function: usize,
) -> CResult {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "sub x9, sp, x2, lsl #3",
        "and sp, x9, #-16",
        "2: cbz x2, 3f",
        "sub x2, x2, #1",
        "ldr x9, [x1, x2, lsl #3]",
        "str x9, [sp, x2, lsl #3]",
        "b 2b",
        "3: mov x9, x0",
        "mov x10, x3",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "ldr x\\n, [x9, #8 * \\n]",
        "ldr d\\n, [x9, #64 + 8 * \\n]",
        ".endr",
        "blr x10",
        "fmov x1, d0",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0",
        "ret",
        ".cfi_endproc",
    )
}
