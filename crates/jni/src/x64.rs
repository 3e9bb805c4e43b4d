//! What stable Rust cannot say about C calls on x86-64: variadic functions, and signatures known only at run time.

use smallvec::SmallVec;

const INTEGER_ARGUMENT_REGISTERS: usize = 6;
const FLOAT_ARGUMENT_REGISTERS: usize = 8;

const INTEGER_AREA_END: u32 = 8 * INTEGER_ARGUMENT_REGISTERS as u32;
const FLOAT_AREA_END: u32 = INTEGER_AREA_END + 16 * FLOAT_ARGUMENT_REGISTERS as u32;

/// What a `va_list` parameter points to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// The bits of the next argument, which is a `double` if `float` is set and else an integer or pointer.
    ///
    /// # Safety
    /// The caller of the variadic function must have passed such an argument.
    pub unsafe fn next(&mut self, float: bool) -> u64 {
        let (offset, end, step) = match float {
            true => (&mut self.float_offset, FLOAT_AREA_END, 16),
            false => (&mut self.integer_offset, INTEGER_AREA_END, 8),
        };
        // SAFETY: the argument lies in the register save area until that is used up, and then on the stack.
        unsafe {
            if *offset < end {
                *offset += step;
                self.saved_registers.add((*offset - step) as usize).cast::<u64>().read()
            } else {
                self.stack = self.stack.add(1);
                self.stack.sub(1).read()
            }
        }
    }
}

/// Defines a variadic C function with 2, 3 or 4 named integer parameters, which calls `$target` with those and a
/// `va_list`.
#[macro_export]
macro_rules! variadic {
    ($(#[$attribute:meta])* $name:ident(2) => $target:path) => {
        $crate::variadic!(@define $(#[$attribute])* $name, 2, "rdx", $target);
    };
    ($(#[$attribute:meta])* $name:ident(3) => $target:path) => {
        $crate::variadic!(@define $(#[$attribute])* $name, 3, "rcx", $target);
    };
    ($(#[$attribute:meta])* $name:ident(4) => $target:path) => {
        $crate::variadic!(@define $(#[$attribute])* $name, 4, "r8", $target);
    };
    (@define $(#[$attribute:meta])* $name:ident, $named:literal, $list_register:literal, $target:path) => {
        $(#[$attribute])*
        #[allow(non_snake_case)]
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            // The frame holds the register save area at 0 and the `va_list` at 176.
            std::arch::naked_asm!(
                ".cfi_startproc",
                "push rbp",
                ".cfi_def_cfa_offset 16",
                ".cfi_offset rbp, -16",
                "mov rbp, rsp",
                ".cfi_def_cfa_register rbp",
                "sub rsp, 208",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movsd [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                "mov dword ptr [rsp + 176], {integer_offset}",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rbp + 16]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $list_register, ", [rsp + 176]"),
                "call {target}",
                "leave",
                ".cfi_def_cfa rsp, 8",
                "ret",
                ".cfi_endproc",
                integer_offset = const 8 * $named,
                target = sym $target,
            )
        }
    };
}

/// The arguments of a call to a C function whose signature is known only at run time.
#[derive(Default)]
pub struct CCall {
    integers: [u64; INTEGER_ARGUMENT_REGISTERS],
    floats: [f64; FLOAT_ARGUMENT_REGISTERS],
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; FEW_SLOTS]>,
}

const FEW_SLOTS: usize = 8;
/// A Java method has at most 255 parameters.
const MOST_SLOTS: usize = 256;

/// Both result registers.
#[repr(C)]
pub struct CResult {
    pub integer: u64,
    pub float: f64,
}

/// Too large for registers, so that passing it lays its words out as stack arguments.
#[repr(C)]
struct StackSlots<const N: usize>([u64; N]);

impl CCall {
    #[inline]
    pub fn push(&mut self, bits: u64, float: bool) {
        if float && self.float_count < FLOAT_ARGUMENT_REGISTERS {
            self.floats[self.float_count] = f64::from_bits(bits);
            self.float_count += 1;
        } else if !float && self.integer_count < INTEGER_ARGUMENT_REGISTERS {
            self.integers[self.integer_count] = bits;
            self.integer_count += 1;
        } else {
            self.stack.push(bits);
        }
    }

    /// # Safety
    /// `function` must be a C function that takes the arguments pushed.
    #[inline]
    pub unsafe fn call(&self, function: usize) -> CResult {
        // SAFETY: the caller vouches for the function.
        unsafe {
            if self.stack.len() <= FEW_SLOTS {
                self.call_with::<FEW_SLOTS>(function)
            } else {
                self.call_with::<MOST_SLOTS>(function)
            }
        }
    }

    #[inline(never)]
    unsafe fn call_with<const N: usize>(&self, function: usize) -> CResult {
        #[rustfmt::skip]
        type Function<const N: usize> = unsafe extern "C" fn(
            u64, u64, u64, u64, u64, u64, f64, f64, f64, f64, f64, f64, f64, f64, StackSlots<N>,
        ) -> CResult;
        let mut stack = StackSlots([0; N]);
        stack.0[..self.stack.len()].copy_from_slice(&self.stack);
        let ([i0, i1, i2, i3, i4, i5], [f0, f1, f2, f3, f4, f5, f6, f7]) = (self.integers, self.floats);
        // SAFETY: a C function ignores the registers and stack slots that it does not declare.
        unsafe {
            std::mem::transmute::<usize, Function<N>>(function)(
                i0, i1, i2, i3, i4, i5, f0, f1, f2, f3, f4, f5, f6, f7, stack,
            )
        }
    }
}
