//! The CPU's floating-point mode. Java rounds to nearest, has subnormal numbers and never traps (JVMS 2.8); C code may
//! choose otherwise.

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    /// MXCSR with every exception masked.
    pub const JAVA: Bits = 0x1f80;
    /// The other bits record what has happened.
    pub const CONTROL: Bits = !0x3f;

    #[inline]
    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: this writes only `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: the bits are `JAVA`, which Rust assumes too, or what the surrounding C code had set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    /// FPCR.
    pub const JAVA: Bits = 0;
    pub const CONTROL: Bits = !0;

    #[inline]
    pub fn read() -> Bits {
        let bits;
        // SAFETY: reading the register has no effect.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: the bits are `JAVA`, which Rust assumes too, or what the surrounding C code had set.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

/// Sets Java's mode, and returns the one before if that was another. Writing the register is slower than reading
/// it.
#[inline]
fn replace() -> Option<register::Bits> {
    Some(register::read())
        .filter(|bits| bits & register::CONTROL != register::JAVA)
        .inspect(|_| register::write(register::JAVA))
}

/// Sets Java's mode for good.
#[inline]
pub fn reset() {
    replace();
}

/// Runs `body` in Java's mode, and gives the caller its own back.
#[inline]
pub fn as_in_java<R>(body: impl FnOnce() -> R) -> R {
    let foreign = replace();
    let result = body();
    foreign.into_iter().for_each(register::write);
    result
}

/// The mode that a thread's C code has chosen, if that is not Java's. It holds during calls to C, and only then.
#[derive(Default)]
#[repr(C)]
pub struct ForeignMode {
    /// Zero or one. Generated code reads it.
    is_set: u32,
    bits: register::Bits,
}

impl ForeignMode {
    #[inline]
    pub fn before_call(&mut self) {
        if self.is_set != 0 {
            self.is_set = 0;
            register::write(self.bits);
        }
    }

    /// `is_dropped` is asked only if C has left a mode of its own.
    #[inline]
    pub fn after_call(&mut self, is_dropped: impl FnOnce() -> bool) {
        let bits = replace().filter(|_| !is_dropped());
        *self = Self { is_set: bits.is_some().into(), bits: bits.unwrap_or_default() };
    }
}

/// Undoes any change that `body` makes to the mode.
pub fn preserving<R>(body: impl FnOnce() -> R) -> R {
    let before = register::read();
    let result = body();
    register::write(before);
    result
}
