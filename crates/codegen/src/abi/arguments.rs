//! Where the arguments of a Java call go.

/// On every CPU, these are the first of the registers that C passes arguments in.
pub const INT_ARGUMENT_COUNT: usize = 6;
pub const FLOAT_ARGUMENT_COUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentPlace {
    /// An index into the CPU's integer argument registers.
    Int(u8),
    Float(u8),
    /// The 8-byte slot with this index above the caller's stack pointer.
    Stack(u16),
}

/// Hands out places from the first argument to the last. A callee may ignore trailing arguments.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentPlacer {
    int_registers: u8,
    ints: u8,
    floats: u8,
    stack: u16,
}

impl Default for ArgumentPlacer {
    #[inline]
    fn default() -> Self {
        Self::with_int_registers(INT_ARGUMENT_COUNT)
    }
}

impl ArgumentPlacer {
    /// For C, which may have more of them.
    #[inline]
    pub fn with_int_registers(count: usize) -> Self {
        Self { int_registers: count as u8, ints: 0, floats: 0, stack: 0 }
    }

    #[inline]
    pub fn place(&mut self, is_float: bool) -> ArgumentPlace {
        if is_float && usize::from(self.floats) < FLOAT_ARGUMENT_COUNT {
            self.floats += 1;
            ArgumentPlace::Float(self.floats - 1)
        } else if !is_float && self.ints < self.int_registers {
            self.ints += 1;
            ArgumentPlace::Int(self.ints - 1)
        } else {
            self.stack += 1;
            ArgumentPlace::Stack(self.stack - 1)
        }
    }

    pub fn stack_slots(&self) -> u16 {
        self.stack
    }
}

/// The argument registers of a call, as the stubs between Rust and other code load them.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct ArgumentRegisters {
    pub ints: [u64; INT_ARGUMENT_COUNT],
    pub floats: [u64; FLOAT_ARGUMENT_COUNT],
}
