//! Instructions on general registers.

use super::Size::{S8, S16, S32, S64};
use super::encode::{Head, Imm, Legacy};
use super::{Assembler, Cond, Gpr, Mem, RAX, Rm, Size, VecLen, VecOp, ops};

/// The eight two-operand operations that share their encodings.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alu {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

/// Operations with one explicit operand. The multiplications and divisions also use rdx:rax.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unary {
    Inc,
    Dec,
    Not,
    Neg,
    Mul,
    Imul,
    Div,
    Idiv,
}

/// Operations that copy one bit to the carry flag.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BitOp {
    Test = 4,
    Set,
    Reset,
    Complement,
}

macro_rules! register_from_operand {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal $opcode:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
            self.integer(Legacy::new(size, $opcode).prefixed($prefix), dst.0, src.into(), Imm::NONE);
        }
    )*};
}

macro_rules! without_operands {
    ($($(#[$doc:meta])* $name:ident = $bytes:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self) {
            self.data(&$bytes);
        }
    )*};
}

#[inline(always)]
fn short_form(size: Size, register: Gpr) -> Head {
    let rex = u8::from(size == S64) << 3 | register.0 >> 3;
    Head::EMPTY.then_if(size == S16, 0x66).then_if(rex != 0, 0x40 | rex)
}

impl Assembler {
    /// One shared copy of the encoder, for all but the commonest instructions.
    #[inline(never)]
    pub(super) fn integer(&mut self, form: Legacy, reg: u8, rm: Rm, imm: Imm) {
        self.legacy(form, reg, rm, imm);
    }

    /// Copies a register, or loads.
    #[inline]
    pub fn mov(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
        match src.into() {
            Rm::Reg(src) => self.legacy(Legacy::paired(size, 0x8a), dst.0, Rm::Reg(src), Imm::NONE),
            Rm::Mem(src) => self.load(size, dst, src),
        }
    }

    pub fn load(&mut self, size: Size, dst: Gpr, src: Mem) {
        self.legacy(Legacy::paired(size, 0x8a), dst.0, src.into(), Imm::NONE);
    }

    pub fn store(&mut self, size: Size, dst: Mem, src: Gpr) {
        self.legacy(Legacy::paired(size, 0x88), src.0, dst.into(), Imm::NONE);
    }

    pub fn store_imm(&mut self, size: Size, dst: Mem, value: i32) {
        self.legacy(Legacy::group(size, 0xc6), 0, dst.into(), Imm::sized(size, value));
    }

    /// Sets all 64 bits of `dst` in the shortest way that keeps the flags.
    #[inline]
    pub fn mov_imm(&mut self, dst: Gpr, value: i64) {
        if let Ok(value) = u32::try_from(value) {
            self.mov_imm32(dst, value as i32);
        } else if let Ok(value) = i32::try_from(value) {
            self.integer(Legacy::new(S64, 0xc7), 0, dst.into(), Imm::sized(S32, value));
        } else {
            self.mov_imm64(dst, value);
        }
    }

    /// Sets the low half of `dst` and clears the high half. The last four bytes are the value.
    #[inline]
    pub fn mov_imm32(&mut self, dst: Gpr, value: i32) {
        self.without_modrm(short_form(S32, dst).then(0xb8 | dst.0 & 7), Imm::sized(S32, value));
    }

    /// The ten-byte form, whatever the value.
    pub fn mov_imm64(&mut self, dst: Gpr, value: i64) {
        self.without_modrm(short_form(S64, dst).then(0xb8 | dst.0 & 7), Imm::NONE);
        self.data64(value as u64);
    }

    /// Clears `dst`, and changes the flags.
    #[inline]
    pub fn zero(&mut self, dst: Gpr) {
        self.xor(S32, dst, dst);
    }

    /// Extends a value of size `from` with zeros, to 64 bits.
    pub fn movzx(&mut self, from: Size, dst: Gpr, src: impl Into<Rm>) {
        let form = match from {
            S8 => Legacy { byte_rm: true, ..Legacy::new(S32, 0x0fb6) },
            S16 => Legacy::new(S32, 0x0fb7),
            _ => Legacy::new(from, 0x8b),
        };
        self.integer(form, dst.0, src.into(), Imm::NONE);
    }

    /// Extends a value of size `from` with its sign, to size `to`.
    pub fn movsx(&mut self, to: Size, from: Size, dst: Gpr, src: impl Into<Rm>) {
        let form = match from {
            S8 => Legacy { byte_rm: true, ..Legacy::new(to, 0x0fbe) },
            S16 => Legacy::new(to, 0x0fbf),
            S32 if to == S64 => Legacy::new(to, 0x63),
            _ => Legacy::new(to, 0x8b),
        };
        self.integer(form, dst.0, src.into(), Imm::NONE);
    }

    pub fn lea(&mut self, size: Size, dst: Gpr, src: Mem) {
        self.legacy(Legacy::new(size, 0x8d), dst.0, src.into(), Imm::NONE);
    }

    /// `dst = dst op src`
    #[inline]
    pub fn alu(&mut self, op: Alu, size: Size, dst: Gpr, src: impl Into<Rm>) {
        self.arithmetic((op as u8) << 3 | 2, size, dst, src.into());
    }

    /// `[dst] = [dst] op src`
    #[inline]
    pub fn alu_store(&mut self, op: Alu, size: Size, dst: Mem, src: Gpr) {
        self.arithmetic((op as u8) << 3, size, src, dst.into());
    }

    fn arithmetic(&mut self, opcode: u8, size: Size, reg: Gpr, rm: Rm) {
        self.legacy(Legacy::paired(size, opcode.into()), reg.0, rm, Imm::NONE);
    }

    /// `dst = dst op value`
    #[inline]
    pub fn alu_imm(&mut self, op: Alu, size: Size, dst: impl Into<Rm>, value: i32) {
        self.arithmetic_imm(op, size, dst.into(), value);
    }

    fn arithmetic_imm(&mut self, op: Alu, size: Size, dst: Rm, value: i32) {
        let mut form = Legacy::group(size, 0x80);
        let mut imm = Imm::sized(size, value);
        if size != S8 && i8::try_from(value).is_ok() {
            form.opcode = 0x83;
            imm.bytes = 1;
        }
        self.legacy(form, op as u8, dst, imm);
    }

    #[inline]
    pub fn test(&mut self, size: Size, left: impl Into<Rm>, right: Gpr) {
        self.arithmetic(0x84, size, right, left.into());
    }

    pub fn test_imm(&mut self, size: Size, left: impl Into<Rm>, mask: i32) {
        self.integer(Legacy::group(size, 0xf6), 0, left.into(), Imm::sized(size, mask));
    }

    pub fn unary(&mut self, op: Unary, size: Size, operand: impl Into<Rm>) {
        let opcode = if matches!(op, Unary::Inc | Unary::Dec) { 0xfe } else { 0xf6 };
        self.integer(Legacy::group(size, opcode), op as u8, operand.into(), Imm::NONE);
    }

    /// `dst = src * value`
    pub fn imul_imm(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>, value: i32) {
        match i8::try_from(value) {
            Ok(small) => self.integer(Legacy::new(size, 0x6b), dst.0, src.into(), Imm::byte(small as u8)),
            Err(_) => self.integer(Legacy::new(size, 0x69), dst.0, src.into(), Imm::sized(size, value)),
        }
    }

    /// Extends rax's sign into rdx: `cdq` or `cqo`.
    pub fn sign_extend_rax(&mut self, size: Size) {
        self.without_modrm(short_form(size, RAX).then(0x99), Imm::NONE);
    }

    pub fn shift_imm(&mut self, op: Shift, size: Size, dst: impl Into<Rm>, count: u8) {
        let (opcode, imm) = if count == 1 { (0xd0, Imm::NONE) } else { (0xc0, Imm::byte(count)) };
        self.integer(Legacy::group(size, opcode), op as u8, dst.into(), imm);
    }

    pub fn shift_cl(&mut self, op: Shift, size: Size, dst: impl Into<Rm>) {
        self.integer(Legacy::group(size, 0xd2), op as u8, dst.into(), Imm::NONE);
    }

    /// Shifts `dst` left, filling it from the top of `fill`.
    pub fn shld_imm(&mut self, size: Size, dst: impl Into<Rm>, fill: Gpr, count: u8) {
        self.integer(Legacy::new(size, 0x0fa4), fill.0, dst.into(), Imm::byte(count));
    }

    /// Shifts `dst` right, filling it from the bottom of `fill`.
    pub fn shrd_imm(&mut self, size: Size, dst: impl Into<Rm>, fill: Gpr, count: u8) {
        self.integer(Legacy::new(size, 0x0fac), fill.0, dst.into(), Imm::byte(count));
    }

    pub fn bit(&mut self, op: BitOp, size: Size, operand: impl Into<Rm>, index: Gpr) {
        self.integer(Legacy::new(size, 0x0f83 | (op as u32) << 3), index.0, operand.into(), Imm::NONE);
    }

    pub fn bit_imm(&mut self, op: BitOp, size: Size, operand: impl Into<Rm>, index: u8) {
        self.integer(Legacy::new(size, 0x0fba), op as u8, operand.into(), Imm::byte(index));
    }

    pub fn cmov(&mut self, cond: Cond, size: Size, dst: Gpr, src: impl Into<Rm>) {
        self.integer(Legacy::new(size, 0x0f40 | cond as u32), dst.0, src.into(), Imm::NONE);
    }

    /// Sets the low byte of `dst` to 0 or 1.
    pub fn setcc(&mut self, cond: Cond, dst: impl Into<Rm>) {
        self.integer(Legacy::group(S8, 0x0f90 | cond as u32), 0, dst.into(), Imm::NONE);
    }

    pub fn bswap(&mut self, size: Size, dst: Gpr) {
        self.without_modrm(short_form(size, dst).then(0x0f).then(0xc8 | dst.0 & 7), Imm::NONE);
    }

    pub fn movbe_store(&mut self, size: Size, dst: Mem, src: Gpr) {
        self.integer(Legacy::new(size, 0x0f38f1), src.0, dst.into(), Imm::NONE);
    }

    /// Adds `size` bytes to a CRC-32C.
    pub fn crc32(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
        self.integer(Legacy::group(size, 0x0f38f0).prefixed(0xf2), dst.0, src.into(), Imm::NONE);
    }

    register_from_operand! {
        imul = 0 0x0faf;
        bsf = 0 0x0fbc;
        bsr = 0 0x0fbd;
        tzcnt = 0xf3 0x0fbc;
        lzcnt = 0xf3 0x0fbd;
        popcnt = 0xf3 0x0fb8;
        /// Loads and reverses the bytes.
        movbe = 0 0x0f38f0;
        adcx = 0x66 0x0f38f6;
        adox = 0xf3 0x0f38f6;
    }

    /// With memory, this is atomic even without `lock`.
    pub fn xchg(&mut self, size: Size, left: impl Into<Rm>, right: Gpr) {
        self.arithmetic(0x86, size, right, left.into());
    }

    pub fn lock_xadd(&mut self, size: Size, dst: Mem, src: Gpr) {
        self.lock();
        self.integer(Legacy::paired(size, 0x0fc0), src.0, dst.into(), Imm::NONE);
    }

    /// Stores `src` if `dst` equals rax, and loads `dst` into rax if not.
    pub fn lock_cmpxchg(&mut self, size: Size, dst: Mem, src: Gpr) {
        self.lock();
        self.integer(Legacy::paired(size, 0x0fb0), src.0, dst.into(), Imm::NONE);
    }

    /// Stores rcx:rbx if `dst` equals rdx:rax, and loads `dst` into rdx:rax if not.
    pub fn lock_cmpxchg16b(&mut self, dst: Mem) {
        self.lock();
        self.integer(Legacy::new(S64, 0x0fc7), 1, dst.into(), Imm::NONE);
    }

    /// A full fence that is cheaper than `mfence`: a locked no-op below the stack pointer. Changes the flags.
    pub fn store_load_fence(&mut self) {
        self.lock();
        self.alu_imm(Alu::Add, S32, Mem::base(super::RSP, -64), 0);
    }

    #[inline]
    pub fn push(&mut self, src: Gpr) {
        self.without_modrm(short_form(S32, src).then(0x50 | src.0 & 7), Imm::NONE);
    }

    #[inline]
    pub fn pop(&mut self, dst: Gpr) {
        self.without_modrm(short_form(S32, dst).then(0x58 | dst.0 & 7), Imm::NONE);
    }

    pub fn push_imm(&mut self, value: i32) {
        match i8::try_from(value) {
            Ok(small) => self.data(&[0x6a, small as u8]),
            Err(_) => self.without_modrm(Head::EMPTY.then(0x68), Imm::sized(S32, value)),
        }
    }

    pub fn push_mem(&mut self, src: Mem) {
        self.integer(Legacy::new(S32, 0xff), 6, src.into(), Imm::NONE);
    }

    pub fn pop_mem(&mut self, dst: Mem) {
        self.integer(Legacy::new(S32, 0x8f), 0, dst.into(), Imm::NONE);
    }

    /// Calls the address that is in a register or in memory.
    pub fn call_indirect(&mut self, target: impl Into<Rm>) {
        self.integer(Legacy::new(S32, 0xff), 2, target.into(), Imm::NONE);
    }

    /// Jumps to the address that is in a register or in memory.
    pub fn jmp_indirect(&mut self, target: impl Into<Rm>) {
        self.integer(Legacy::new(S32, 0xff), 4, target.into(), Imm::NONE);
    }

    /// Returns, and then pops `bytes` more.
    pub fn ret_pop(&mut self, bytes: u16) {
        self.without_modrm(Head::EMPTY.then(0xc2), Imm::sized(S16, bytes.into()));
    }

    pub fn prefetch_t0(&mut self, address: Mem) {
        self.integer(Legacy::new(S32, 0x0f18), 1, address.into(), Imm::NONE);
    }

    pub fn prefetch_nta(&mut self, address: Mem) {
        self.integer(Legacy::new(S32, 0x0f18), 0, address.into(), Imm::NONE);
    }

    pub fn prefetch_write(&mut self, address: Mem) {
        self.integer(Legacy::new(S32, 0x0f0d), 1, address.into(), Imm::NONE);
    }

    pub fn stmxcsr(&mut self, to: Mem) {
        self.integer(Legacy::new(S32, 0x0fae), 3, to.into(), Imm::NONE);
    }

    /// Fills rcx elements at rdi with rax.
    pub fn rep_stos(&mut self, size: Size) {
        self.data(&[0xf3]);
        self.without_modrm(short_form(size, RAX).then(0xaa + u8::from(size != S8)), Imm::NONE);
    }

    without_operands! {
        ret = [0xc3];
        leave = [0xc9];
        int3 = [0xcc];
        ud2 = [0x0f, 0x0b];
        /// Makes the next instruction atomic.
        lock = [0xf0];
        pause = [0xf3, 0x90];
        mfence = [0x0f, 0xae, 0xf0];
        lfence = [0x0f, 0xae, 0xe8];
        sfence = [0x0f, 0xae, 0xf8];
        pushf = [0x9c];
        popf = [0x9d];
        stc = [0xf9];
        clc = [0xf8];
        rdtsc = [0x0f, 0x31];
        vzeroupper = [0xc5, 0xf8, 0x77];
    }

    /// A three-operand BMI instruction, such as `ops::ANDN`: `reg` and `rm` are the ModRM operands.
    fn bmi(&mut self, op: VecOp, size: Size, reg: u8, other: Gpr, rm: Rm, imm: Imm) {
        self.vex(op.wide_if(size == S64), VecLen::L128, reg, other.0, rm, imm);
    }

    /// `shlx`, `shrx` or `sarx`, which keep the flags. Needs BMI2.
    pub fn shiftx(&mut self, op: Shift, size: Size, dst: Gpr, src: impl Into<Rm>, count: Gpr) {
        let op = match op {
            Shift::Shl => ops::SHLX,
            Shift::Shr => ops::SHRX,
            Shift::Sar => ops::SARX,
            Shift::Rol | Shift::Ror => panic!("BMI2 has no rotation by a register"),
        };
        self.bmi(op, size, dst.0, count, src.into(), Imm::NONE);
    }

    pub fn rorx(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>, count: u8) {
        self.bmi(ops::RORX, size, dst.0, RAX, src.into(), Imm::byte(count));
    }

    /// `dst = !inverted & src`
    pub fn andn(&mut self, size: Size, dst: Gpr, inverted: Gpr, src: impl Into<Rm>) {
        self.bmi(ops::ANDN, size, dst.0, inverted, src.into(), Imm::NONE);
    }

    /// Keeps the low `count` bits of `src`.
    pub fn bzhi(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>, count: Gpr) {
        self.bmi(ops::BZHI, size, dst.0, count, src.into(), Imm::NONE);
    }

    pub fn pdep(&mut self, size: Size, dst: Gpr, src: Gpr, mask: impl Into<Rm>) {
        self.bmi(ops::PDEP, size, dst.0, src, mask.into(), Imm::NONE);
    }

    pub fn pext(&mut self, size: Size, dst: Gpr, src: Gpr, mask: impl Into<Rm>) {
        self.bmi(ops::PEXT, size, dst.0, src, mask.into(), Imm::NONE);
    }

    /// `high:low = rdx * src`, unsigned.
    pub fn mulx(&mut self, size: Size, high: Gpr, low: Gpr, src: impl Into<Rm>) {
        self.bmi(ops::MULX, size, high.0, low, src.into(), Imm::NONE);
    }

    /// `dst = src & (src - 1)`
    pub fn blsr(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
        self.bmi(ops::BLS_GROUP, size, 1, dst, src.into(), Imm::NONE);
    }

    /// `dst = src ^ (src - 1)`
    pub fn blsmsk(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
        self.bmi(ops::BLS_GROUP, size, 2, dst, src.into(), Imm::NONE);
    }

    /// `dst = src & -src`
    pub fn blsi(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
        self.bmi(ops::BLS_GROUP, size, 3, dst, src.into(), Imm::NONE);
    }
}

macro_rules! alu_shorthands {
    ($($op:ident: $name:ident, $with_imm:ident;)*) => {
        impl Assembler {$(
            #[inline]
            pub fn $name(&mut self, size: Size, dst: Gpr, src: impl Into<Rm>) {
                self.alu(Alu::$op, size, dst, src);
            }

            #[inline]
            pub fn $with_imm(&mut self, size: Size, dst: impl Into<Rm>, value: i32) {
                self.alu_imm(Alu::$op, size, dst, value);
            }
        )*}
    };
}

alu_shorthands! {
    Add: add, add_imm;
    Sub: sub, sub_imm;
    And: and, and_imm;
    Or: or, or_imm;
    Xor: xor, xor_imm;
    Cmp: cmp, cmp_imm;
}
