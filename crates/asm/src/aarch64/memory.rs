//! Loads, stores, atomic updates and barriers.

use super::*;

/// What an atomic update orders.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Sync {
    pub acquire: bool,
    pub release: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Atomic {
    Add = 0,
    Swap = 0x8000,
}

/// Which earlier accesses are ordered before which later ones, among all CPUs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Barrier {
    LoadsBeforeAll = 9,
    StoresBeforeStores = 10,
    All = 11,
}

const LOAD: u32 = 1 << 22;
const VECTOR: u32 = 1 << 26;

fn fits_scaled(offset: i32, bytes: u32) -> bool {
    offset >= 0 && (offset as u32).is_multiple_of(bytes) && offset as u32 / bytes < 0x1000
}

impl Assembler {
    /// Computes an address. `mem` may use `dst`.
    pub fn lea(&mut self, dst: Gpr, mem: Mem) {
        match mem {
            Mem::Offset(base, offset) => self.add_imm(S64, dst, base, offset.into()),
            // Such an offset would need `SCRATCH` while it holds the sum.
            Mem::Indexed { base, index, extend, shift, offset }
                if dst == SCRATCH && offset.unsigned_abs() >> 24 != 0 =>
            {
                self.add_imm(S64, dst, base, offset.into());
                self.alu_extended(Alu::Add, S64, dst, dst, (index, extend, shift));
            }
            Mem::Indexed { base, index, extend, shift, offset } => {
                self.alu_extended(Alu::Add, S64, dst, base, (index, extend, shift));
                if offset != 0 {
                    self.add_imm(S64, dst, dst, offset.into());
                }
            }
            Mem::PreIndex(..) | Mem::PostIndex(..) => unreachable!("only an access changes its base"),
        }
    }

    /// A register that holds the address: its base if that will do, or else `temp`.
    pub fn address_in(&mut self, temp: Gpr, mem: Mem) -> Gpr {
        if let Mem::Offset(base, 0) = mem {
            return base;
        }
        self.lea(temp, mem);
        temp
    }

    /// The same address in a form that one access of this many bytes can have, perhaps based on `SCRATCH`.
    pub fn simplify(&mut self, bytes: u32, mem: Mem) -> Mem {
        let fits = |offset: i32| fits_scaled(offset, bytes) || (-256..256).contains(&offset);
        match mem {
            Mem::Offset(_, offset) if fits(offset) => mem,
            Mem::Indexed { shift, offset: 0, .. } if shift == 0 || 1 << shift == bytes => mem,
            Mem::Indexed { offset, .. } if fits(offset) => {
                Mem::Offset(self.address_in(SCRATCH, mem.offset(-offset)), offset)
            }
            Mem::Offset(..) | Mem::Indexed { .. } => Mem::Offset(self.address_in(SCRATCH, mem), 0),
            Mem::PreIndex(..) | Mem::PostIndex(..) => mem,
        }
    }

    /// `kind` has the direction and the class of the register.
    fn transfer(&mut self, kind: u32, bytes: u32, register: u32, mem: Mem) {
        let nine_bits = |offset: i32| (offset as u32 & 0x1ff) << 12;
        let (base, form) = match self.simplify(bytes, mem) {
            Mem::Offset(base, offset) if fits_scaled(offset, bytes) => (base, 1 << 24 | (offset as u32 / bytes) << 10),
            Mem::Offset(base, offset) => (base, nine_bits(offset)),
            Mem::PostIndex(base, offset) => (base, nine_bits(offset.into()) | 0x400),
            Mem::PreIndex(base, offset) => (base, nine_bits(offset.into()) | 0xc00),
            Mem::Indexed { base, index, extend, shift, .. } => {
                (base, 0x20_0800 | index.code() << 16 | (extend as u32) << 13 | u32::from(shift != 0) << 12)
            }
        };
        let size = if bytes == 16 { 1 << 23 } else { bytes.ilog2() << 30 };
        self.word(0x3800_0000 | kind | size | form | base.code() << 5 | register);
    }

    /// Extends with zeros.
    pub fn load(&mut self, size: Size, dst: Gpr, src: Mem) {
        self.transfer(LOAD, size.bytes(), dst.code(), src);
    }

    /// Extends the sign of a byte or a half word to 32 bits.
    pub fn load_signed(&mut self, size: Size, dst: Gpr, src: Mem) {
        debug_assert!(size < S32);
        self.transfer(3 << 22, size.bytes(), dst.code(), src);
    }

    pub fn store(&mut self, size: Size, src: Gpr, dst: Mem) {
        let dst = self.simplify(size.bytes(), dst);
        debug_assert!(src != SCRATCH || !matches!(dst, Mem::Offset(SCRATCH, _)), "the address destroyed the value");
        self.transfer(0, size.bytes(), src.code(), dst);
    }

    /// Clears the rest of the register.
    pub fn load_vector(&mut self, bytes: u32, dst: Vr, src: Mem) {
        self.transfer(VECTOR | LOAD, bytes, dst.code(), src);
    }

    pub fn store_vector(&mut self, bytes: u32, src: Vr, dst: Mem) {
        self.transfer(VECTOR, bytes, src.code(), dst);
    }

    /// Fetches a line that is soon to be written.
    pub fn prefetch_read(&mut self, mem: Mem) {
        const FOR_LOAD_IN_L1: u32 = 0;
        self.transfer(2 << 22, 8, FOR_LOAD_IN_L1, mem);
    }

    pub fn prefetch_write(&mut self, mem: Mem) {
        const FOR_STORE_IN_L1: u32 = 16;
        self.transfer(2 << 22, 8, FOR_STORE_IN_L1, mem);
    }

    fn pair(&mut self, opcode: u32, bytes: i32, [first, second]: [u32; 2], mem: Mem) {
        let (form, base, offset) = match mem {
            Mem::PostIndex(base, offset) => (1, base, offset.into()),
            Mem::PreIndex(base, offset) => (3, base, offset.into()),
            Mem::Offset(base, offset) if offset % bytes == 0 && (-64..64).contains(&(offset / bytes)) => {
                (2, base, offset)
            }
            _ => (2, self.address_in(SCRATCH, mem), 0),
        };
        self.word(
            opcode | form << 23 | ((offset / bytes) as u32 & 127) << 15 | second << 10 | base.code() << 5 | first,
        );
    }

    pub fn ldp(&mut self, dst: [Gpr; 2], src: Mem) {
        self.pair(0xa800_0000 | LOAD, 8, dst.map(Gpr::code), src);
    }

    pub fn stp(&mut self, src: [Gpr; 2], dst: Mem) {
        self.pair(0xa800_0000, 8, src.map(Gpr::code), dst);
    }

    /// Two registers of 8 or 16 bytes each.
    pub fn load_vector_pair(&mut self, bytes: u32, dst: [Vr; 2], src: Mem) {
        self.pair(0x2c00_0000 | (bytes / 8) << 30 | LOAD, bytes as i32, dst.map(Vr::code), src);
    }

    pub fn store_vector_pair(&mut self, bytes: u32, src: [Vr; 2], dst: Mem) {
        self.pair(0x2c00_0000 | (bytes / 8) << 30, bytes as i32, src.map(Vr::code), dst);
    }

    fn at_register(&mut self, opcode: u32, size: Size, register: Gpr, address: Gpr) {
        self.word(opcode | (size as u32) << 30 | address.code() << 5 | register.code());
    }

    /// Comes before all later accesses, and after all earlier `stlr`s.
    pub fn ldar(&mut self, size: Size, dst: Gpr, address: Gpr) {
        self.at_register(0x08df_fc00, size, dst, address);
    }

    /// Comes after all earlier accesses.
    pub fn stlr(&mut self, size: Size, src: Gpr, address: Gpr) {
        self.at_register(0x089f_fc00, size, src, address);
    }

    /// Leaves the old content in `expected`.
    pub fn cas(&mut self, sync: Sync, size: Size, expected: Gpr, new: Gpr, address: Gpr) {
        let order = u32::from(sync.acquire) << 22 | u32::from(sync.release) << 15;
        self.at_register(0x08a0_7c00 | order | expected.code() << 16, size, new, address);
    }

    pub fn atomic(&mut self, op: Atomic, sync: Sync, size: Size, operand: Gpr, old: Gpr, address: Gpr) {
        let order = u32::from(sync.acquire) << 23 | u32::from(sync.release) << 22;
        self.at_register(0x3820_0000 | op as u32 | order | operand.code() << 16, size, old, address);
    }

    pub fn dmb(&mut self, barrier: Barrier) {
        self.word(0xd503_30bf | (barrier as u32) << 8);
    }
}
