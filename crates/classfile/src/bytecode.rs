//! Decodes bytecode into a normal form: short and wide variants folded together, branch targets absolute.

use crate::reader::{Reader, Truncated};
use crate::{FieldType, Kind};

/// One instruction. A `u32` is a branch target; a lone `u16` is a constant pool index unless noted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Insn<'a> {
    Nop,
    NullConst,
    IntConst(i32),
    LongConst(i64),
    FloatConst(f32),
    DoubleConst(f64),
    /// `ldc`, `ldc_w` and `ldc2_w`.
    Ldc(u16),
    /// Holds a local's index.
    Load(Kind, u16),
    /// Holds a local's index.
    Store(Kind, u16),
    /// `iinc`: a local's index, and what to add.
    Increment(u16, i32),
    /// `baload` is [`Element::Byte`], for boolean arrays too.
    ArrayLoad(Element),
    /// `bastore` is [`Element::Byte`], for boolean arrays too.
    ArrayStore(Element),
    Stack(StackOp),
    /// A shift's right operand is an int, whatever the kind.
    Binary(BinaryOp, Kind),
    Negate(Kind),
    /// From the first kind to the second.
    Convert(Kind, Kind),
    /// `i2b`, `i2c` and `i2s`.
    Narrow(Element),
    /// `lcmp`, `fcmp*` and `dcmp*`. Holds the result for unordered operands: -1 or 1, and 0 for longs.
    Compare(Kind, i8),
    /// Compares an int with zero.
    If(Condition, u32),
    /// Compares two ints.
    IfInts(Condition, u32),
    /// Compares two references; the condition is `Eq` or `Ne`.
    IfReferences(Condition, u32),
    /// Compares a reference with null; the condition is `Eq` or `Ne`.
    IfNull(Condition, u32),
    Goto(u32),
    /// Never in linked code: subroutines are inlined first.
    Jsr(u32),
    /// Holds a local's index. Never in linked code.
    Ret(u16),
    Switch(Switch<'a>),
    /// `None` for `void`.
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    /// `newarray`: the element is a primitive.
    NewArray(Element),
    /// `anewarray`: the constant names the component class.
    NewReferenceArray(u16),
    /// The array class, and how many lengths are on the stack.
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

/// What an array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Element {
    pub const fn kind(self) -> Kind {
        match self {
            Element::Boolean | Element::Byte | Element::Char | Element::Short | Element::Int => Kind::Int,
            Element::Long => Kind::Long,
            Element::Float => Kind::Float,
            Element::Double => Kind::Double,
            Element::Reference => Kind::Reference,
        }
    }
}

impl From<FieldType<'_>> for Element {
    fn from(field_type: FieldType) -> Self {
        match field_type {
            FieldType::Boolean => Element::Boolean,
            FieldType::Byte => Element::Byte,
            FieldType::Char => Element::Char,
            FieldType::Short => Element::Short,
            FieldType::Int => Element::Int,
            FieldType::Long => Element::Long,
            FieldType::Float => Element::Float,
            FieldType::Double => Element::Double,
            FieldType::Object(_) | FieldType::Array(_) => Element::Reference,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    /// How many slots it pops, and which of them it then pushes, in order. The deepest popped slot is 0.
    pub const fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            StackOp::Pop => (1, &[]),
            StackOp::Pop2 => (2, &[]),
            StackOp::Dup => (1, &[0, 0]),
            StackOp::DupX1 => (2, &[1, 0, 1]),
            StackOp::DupX2 => (3, &[2, 0, 1, 2]),
            StackOp::Dup2 => (2, &[0, 1, 0, 1]),
            StackOp::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            StackOp::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            StackOp::Swap => (2, &[1, 0]),
        }
    }

    /// Runs the operation on a stack with one entry for each slot.
    pub fn apply<T: Copy>(self, stack: &mut Vec<T>) {
        let (popped, pushed) = self.shuffle();
        let base = stack.len() - popped;
        for &slot in pushed {
            stack.push(stack[base + slot]);
        }
        stack.drain(base..base + popped);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    UShr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub const fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// A view of a `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: u32,
    /// For a `tableswitch`, the first of its consecutive keys.
    pub low: Option<i32>,
    bci: u32,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Each key with its target, by ascending key.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + DoubleEndedIterator + Clone + use<'a> {
        let word = move |index: usize| i32::from_be_bytes(self.words[index]);
        let count = if self.low.is_some() { self.words.len() } else { self.words.len() / 2 };
        (0..count).map(move |case| match self.low {
            Some(low) => (low.wrapping_add(case as i32), self.bci.wrapping_add_signed(word(case))),
            None => (word(2 * case), self.bci.wrapping_add_signed(word(2 * case + 1))),
        })
    }
}

impl Insn<'_> {
    /// Whether the next instruction may run after this one. A `jsr` does not count as falling through.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Insn::Goto(_) | Insn::Jsr(_) | Insn::Ret(_) | Insn::Switch(_) | Insn::Return(_) | Insn::Throw)
    }

    /// Visits the branch targets, repeats included. A switch's default comes last.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        match *self {
            Insn::If(_, target)
            | Insn::IfInts(_, target)
            | Insn::IfReferences(_, target)
            | Insn::IfNull(_, target)
            | Insn::Goto(target)
            | Insn::Jsr(target) => visit(target),
            Insn::Switch(switch) => {
                switch.cases().for_each(|(_, target)| visit(target));
                visit(switch.default);
            }
            _ => {}
        }
    }
}

/// The instruction at `bci` in verified code, and where the next one starts.
#[inline]
#[track_caller]
pub fn decode(code: &[u8], bci: u32) -> (Insn<'_>, u32) {
    try_decode(code, bci).expect("well-formed bytecode")
}

/// As [`decode`], but `None` for an unknown or cut-off instruction.
#[inline(always)]
pub fn try_decode(code: &[u8], bci: u32) -> Option<(Insn<'_>, u32)> {
    let mut reader = Reader(code.get(bci as usize..)?);
    let insn = read(&mut reader, bci).ok()?;
    Some((insn, (code.len() - reader.0.len()) as u32))
}

/// The instructions of verified code that jump, lock or may write local 0, among a few others. It skips the rest
/// unread.
pub fn control_instructions(code: &[u8]) -> impl Iterator<Item = (u32, Insn<'_>)> {
    /// The length of each instruction to skip; zero for those to read.
    const SKIPPED: [u8; 256] = {
        let (mut lengths, mut opcode) = ([0; 256], 0);
        while opcode < 256 {
            lengths[opcode] = match opcode {
                59 | 63 | 67 | 71 | 75 => 0,
                0..=15 | 26..=53 | 60..=131 | 133..=152 | 172..=177 | 190 | 191 => 1,
                16 | 18 | 21..=25 | 188 => 2,
                17 | 19 | 20 | 132 | 178..=184 | 187 | 189 | 192 | 193 => 3,
                185 | 186 => 5,
                _ => 0,
            };
            opcode += 1;
        }
        lengths
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        while let length @ 1.. = SKIPPED[usize::from(*code.get(next as usize)?)] {
            next += u32::from(length);
        }
        let (bci, insn) = (next, decode(code, next));
        next = insn.1;
        Some((bci, insn.0))
    })
}

/// Each instruction of verified code, as `(bci, instruction)`.
pub fn instructions(code: &[u8]) -> Instructions<'_> {
    Instructions { code, next_bci: 0 }
}

#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    next_bci: u32,
}

impl<'a> Instructions<'a> {
    /// The instructions from `start` up to, and not including, `end`.
    pub fn between(code: &'a [u8], start: u32, end: u32) -> Self {
        Instructions { code: &code[..end as usize], next_bci: start }
    }

    /// Where the instruction after the last one returned starts.
    pub fn next_bci(&self) -> u32 {
        self.next_bci
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = (u32, Insn<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let bci = self.next_bci;
        if bci as usize >= self.code.len() {
            return None;
        }
        let insn;
        (insn, self.next_bci) = decode(self.code, bci);
        Some((bci, insn))
    }
}

struct Malformed;

impl From<Truncated> for Malformed {
    fn from(_: Truncated) -> Self {
        Malformed
    }
}

// Opcodes come in families; these list each family's members in opcode order.
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ACCESSED_ELEMENTS: [Element; 8] = {
    use Element::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const ALLOCATED_ELEMENTS: [Element; 8] = {
    use Element::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
const BITWISE: [BinaryOp; 6] =
    [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::UShr, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];
const INVOKES: [InvokeKind; 3] = [InvokeKind::Virtual, InvokeKind::Special, InvokeKind::Static];

#[inline(always)]
fn read<'a>(reader: &mut Reader<'a>, bci: u32) -> Result<Insn<'a>, Malformed> {
    let opcode = usize::from(reader.u8()?);
    let near = |offset: u16| bci.wrapping_add_signed((offset as i16).into());
    Ok(match opcode {
        0 => Insn::Nop,
        1 => Insn::NullConst,
        2..=8 => Insn::IntConst(opcode as i32 - 3),
        9 | 10 => Insn::LongConst(opcode as i64 - 9),
        11..=13 => Insn::FloatConst((opcode - 11) as f32),
        14 | 15 => Insn::DoubleConst((opcode - 14) as f64),
        16 => Insn::IntConst((reader.u8()? as i8).into()),
        17 => Insn::IntConst((reader.u16()? as i16).into()),
        18 => Insn::Ldc(reader.u8()?.into()),
        19 | 20 => Insn::Ldc(reader.u16()?),
        21..=25 => Insn::Load(KINDS[opcode - 21], reader.u8()?.into()),
        26..=45 => Insn::Load(KINDS[(opcode - 26) / 4], (opcode as u16 - 26) % 4),
        46..=53 => Insn::ArrayLoad(ACCESSED_ELEMENTS[opcode - 46]),
        54..=58 => Insn::Store(KINDS[opcode - 54], reader.u8()?.into()),
        59..=78 => Insn::Store(KINDS[(opcode - 59) / 4], (opcode as u16 - 59) % 4),
        79..=86 => Insn::ArrayStore(ACCESSED_ELEMENTS[opcode - 79]),
        87..=95 => Insn::Stack(STACK_OPS[opcode - 87]),
        96..=115 => Insn::Binary(ARITHMETIC[(opcode - 96) / 4], KINDS[opcode % 4]),
        116..=119 => Insn::Negate(KINDS[opcode - 116]),
        120..=131 => Insn::Binary(BITWISE[(opcode - 120) / 2], KINDS[opcode % 2]),
        132 => Insn::Increment(reader.u8()?.into(), (reader.u8()? as i8).into()),
        133..=144 => {
            // Each numeric kind converts to the other three.
            let (from, nth) = ((opcode - 133) / 3, (opcode - 133) % 3);
            Insn::Convert(KINDS[from], KINDS[nth + usize::from(nth >= from)])
        }
        145..=147 => Insn::Narrow([Element::Byte, Element::Char, Element::Short][opcode - 145]),
        148 => Insn::Compare(Kind::Long, 0),
        149..=152 => Insn::Compare(KINDS[2 + (opcode - 149) / 2], if opcode % 2 == 1 { -1 } else { 1 }),
        153..=158 => Insn::If(CONDITIONS[opcode - 153], near(reader.u16()?)),
        159..=164 => Insn::IfInts(CONDITIONS[opcode - 159], near(reader.u16()?)),
        165 | 166 => Insn::IfReferences(CONDITIONS[opcode - 165], near(reader.u16()?)),
        167 => Insn::Goto(near(reader.u16()?)),
        168 => Insn::Jsr(near(reader.u16()?)),
        169 => Insn::Ret(reader.u8()?.into()),
        170 | 171 => Insn::Switch(read_switch(reader, bci, opcode == 170)?),
        172..=176 => Insn::Return(Some(KINDS[opcode - 172])),
        177 => Insn::Return(None),
        178 => Insn::GetStatic(reader.u16()?),
        179 => Insn::PutStatic(reader.u16()?),
        180 => Insn::GetField(reader.u16()?),
        181 => Insn::PutField(reader.u16()?),
        182..=184 => Insn::Invoke(INVOKES[opcode - 182], reader.u16()?),
        185 => Insn::Invoke(InvokeKind::Interface, (reader.u32()? >> 16) as u16),
        186 => Insn::InvokeDynamic((reader.u32()? >> 16) as u16),
        187 => Insn::New(reader.u16()?),
        188 => Insn::NewArray(*ALLOCATED_ELEMENTS.get(usize::from(reader.u8()?.wrapping_sub(4))).ok_or(Malformed)?),
        189 => Insn::NewReferenceArray(reader.u16()?),
        190 => Insn::ArrayLength,
        191 => Insn::Throw,
        192 => Insn::CheckCast(reader.u16()?),
        193 => Insn::InstanceOf(reader.u16()?),
        194 => Insn::MonitorEnter,
        195 => Insn::MonitorExit,
        196 => match (usize::from(reader.u8()?), reader.u16()?) {
            (widened @ 21..=25, local) => Insn::Load(KINDS[widened - 21], local),
            (widened @ 54..=58, local) => Insn::Store(KINDS[widened - 54], local),
            (132, local) => Insn::Increment(local, (reader.u16()? as i16).into()),
            (169, local) => Insn::Ret(local),
            _ => return Err(Malformed),
        },
        197 => Insn::NewMultiArray(reader.u16()?, reader.u8()?),
        198 | 199 => Insn::IfNull(CONDITIONS[opcode - 198], near(reader.u16()?)),
        200 => Insn::Goto(bci.wrapping_add(reader.u32()?)),
        201 => Insn::Jsr(bci.wrapping_add(reader.u32()?)),
        _ => return Err(Malformed),
    })
}

/// How many bytes follow the opcode of a switch at `bci` before its aligned operands.
pub(crate) fn switch_padding(bci: u32) -> usize {
    (3 - bci % 4) as usize
}

fn read_switch<'a>(reader: &mut Reader<'a>, bci: u32, is_table: bool) -> Result<Switch<'a>, Malformed> {
    reader.bytes(switch_padding(bci))?;
    let default = bci.wrapping_add(reader.u32()?);
    let first = reader.u32()? as i32;
    let word_count = if is_table {
        let (low, high) = (first, reader.u32()? as i32);
        i64::from(high) - i64::from(low) + 1
    } else {
        let pairs = i64::from(first);
        2 * pairs
    };
    if word_count < i64::from(is_table) {
        return Err(Malformed);
    }
    let words = reader.bytes(4 * word_count as usize)?.as_chunks().0;
    Ok(Switch { default, low: is_table.then_some(first), bci, words })
}
