//! Reads an operation, with what it holds in brackets.

use super::Parser;
use crate::ir::*;
use crate::text::scanner::Parsed;
use crate::text::words::{Opcode, VectorOpcode, Word};

impl Parser<'_, '_> {
    /// `state` is that of the node.
    pub(super) fn operation(&mut self, state: Option<State>) -> Parsed<Op> {
        if let Some(op) = self.scanner.try_word() {
            return Ok(Op::Unary(op));
        }
        if let Some(op) = self.scanner.try_word() {
            return Ok(Op::Binary(op));
        }
        let opcode = self.scanner.try_word().ok_or_else(|| self.scanner.expected("an operation"))?;
        Ok(match opcode {
            Opcode::Parameter => Op::Parameter(self.bracketed(|this| this.scanner.integer())?),
            Opcode::Compare => Op::Compare(self.bracketed(|this| this.scanner.integer())?),
            Opcode::Select => Op::Select(self.one_word()?),
            Opcode::Branch => Op::Branch(self.one_word()?),
            Opcode::Fence => Op::Fence(self.one_word()?),
            Opcode::Vector => Op::Vector(self.bracketed(Self::vector_operation)?),
            Opcode::Value => Op::Value(self.bracketed(Self::shape)?),
            Opcode::Load => Op::Load(self.bracketed(Self::mem)?),
            Opcode::Store => Op::Store(self.bracketed(Self::mem)?),
            Opcode::Address => Op::Address(self.bracketed(Self::mem)?),
            Opcode::CardMark => Op::CardMark(self.bracketed(Self::mem)?),
            Opcode::LoadLanes => self.pair(Op::LoadLanes, Self::selection, Self::mem)?,
            Opcode::StoreLanes => self.pair(Op::StoreLanes, Self::selection, Self::mem)?,
            Opcode::Atomic => self.pair(Op::Atomic, Self::word, Self::mem)?,
            Opcode::Guard => self.pair(Op::Guard, Self::word, |this| this.speculation(state))?,
            Opcode::Deoptimize => Op::Deoptimize(self.bracketed(|this| this.speculation(state))?),
            Opcode::New => self.bracketed(Self::new_instance)?,
            Opcode::NewArray => self.bracketed(Self::new_array)?,
            Opcode::Call => self.bracketed(Self::call)?,
            Opcode::Switch => self.bracketed(Self::switch)?,
            Opcode::Phi => Op::Phi,
            Opcode::Thread => Op::Thread,
            Opcode::Fma => Op::Fma,
            Opcode::Cast => Op::Cast,
            Opcode::Anchor => Op::Anchor,
            Opcode::Escape => Op::Escape,
            Opcode::HeapCopy => Op::HeapCopy,
            Opcode::Publish => Op::Publish,
            Opcode::HubOf => Op::HubOf,
            Opcode::Length => Op::Length,
            Opcode::IsSubtype => Op::IsSubtype,
            Opcode::Checkpoint => Op::Checkpoint,
            Opcode::Prefetch => Op::Prefetch(self.bracketed(Self::mem)?),
            Opcode::KeepAlive => Op::KeepAlive,
            Opcode::Poll => Op::Poll,
            Opcode::Lock => Op::Lock,
            Opcode::Unlock => Op::Unlock,
            Opcode::Exception => Op::Exception,
            Opcode::Jump => Op::Jump,
            Opcode::Catch => Op::Catch,
            Opcode::Return => Op::Return,
            Opcode::Unwind => Op::Unwind,
            Opcode::Unreachable => Op::Unreachable,
        })
    }

    fn word<T: Word>(&mut self) -> Parsed<T> {
        self.scanner.word()
    }

    /// Reads `(word)`.
    fn one_word<T: Word>(&mut self) -> Parsed<T> {
        self.bracketed(Self::word)
    }

    /// Reads `(first, second)`.
    fn pair<A, B, T>(
        &mut self,
        make: fn(A, B) -> T,
        first: impl FnOnce(&mut Self) -> Parsed<A>,
        second: impl FnOnce(&mut Self) -> Parsed<B>,
    ) -> Parsed<T> {
        self.bracketed(|this| {
            let first = first(this)?;
            this.comma()?;
            Ok(make(first, second(this)?))
        })
    }

    fn vector_operation(&mut self) -> Parsed<VectorOp> {
        let index = |this: &mut Self| this.scanner.integer();
        Ok(match self.word()? {
            VectorOpcode::Broadcast => VectorOp::Broadcast(self.one_word()?),
            VectorOpcode::FromScalar => VectorOp::FromScalar(self.one_word()?),
            VectorOpcode::Bitwise => VectorOp::Bitwise(self.one_word()?),
            VectorOpcode::Blend => VectorOp::Blend(self.one_word()?),
            VectorOpcode::MaskBits => VectorOp::MaskBits(self.one_word()?),
            VectorOpcode::MaskFromBits => VectorOp::MaskFromBits(self.one_word()?),
            VectorOpcode::Permute => VectorOp::Permute(self.one_word()?),
            VectorOpcode::Compress => VectorOp::Compress(self.one_word()?),
            VectorOpcode::Expand => VectorOp::Expand(self.one_word()?),
            VectorOpcode::Slide => VectorOp::Slide(self.bracketed(index)?),
            VectorOpcode::Extract => self.pair(VectorOp::Extract, Self::word, index)?,
            VectorOpcode::Insert => self.pair(VectorOp::Insert, Self::word, index)?,
            VectorOpcode::Lanewise => self.pair(VectorOp::Lanewise, Self::word, Self::word)?,
            VectorOpcode::ShiftAll => self.pair(VectorOp::ShiftAll, Self::word, Self::word)?,
            VectorOpcode::Compare => self.pair(VectorOp::Compare, Self::word, Self::word)?,
            VectorOpcode::Convert => self.pair(VectorOp::Convert, Self::word, Self::word)?,
            VectorOpcode::ZeroExtend => self.pair(VectorOp::ZeroExtend, Self::word, Self::word)?,
            VectorOpcode::Reduce => self.pair(VectorOp::Reduce, Self::reduction, Self::word)?,
            VectorOpcode::PairProducts => VectorOp::PairProducts,
            VectorOpcode::Lower => VectorOp::Lower,
            VectorOpcode::Upper => VectorOp::Upper,
            VectorOpcode::Concat => VectorOp::Concat,
            VectorOpcode::FromHalf => VectorOp::FromHalf,
            VectorOpcode::ToHalf => VectorOp::ToHalf,
        })
    }

    fn reduction(&mut self) -> Parsed<Reduction> {
        if self.scanner.eat_word("Bitwise") {
            return self.one_word().map(Reduction::Bitwise);
        }
        self.scanner.expect("Lanewise")?;
        self.one_word().map(Reduction::Lanewise)
    }

    fn selection(&mut self) -> Parsed<Selection> {
        if self.scanner.eat_word("Indexed") {
            return self.one_word().map(Selection::Indexed);
        }
        self.scanner.expect("Masked")?;
        self.one_word().map(Selection::Masked)
    }

    fn speculation(&mut self, state: Option<State>) -> Parsed<Speculation> {
        let reason = self.word()?;
        if let Some(state) = state.filter(|_| !self.scanner.sees("at")) {
            return Ok(self.graph.speculation_at(state, reason));
        }
        self.scanner.expect("at")?;
        let method = self.method()?;
        self.scanner.expect("@")?;
        Ok(Speculation { method, bci: self.scanner.integer()?, reason })
    }

    fn new_instance(&mut self) -> Parsed<Op> {
        let class = self.class()?;
        self.comma()?.expect("size")?;
        let size = self.scanner.integer()?;
        let is_value = self.scanner.eat(", value");
        let filled = if self.scanner.eat(", filled") { self.scanner.integer()? } else { 0 };
        Ok(Op::New { class, size, is_value, filled })
    }

    fn new_array(&mut self) -> Parsed<Op> {
        self.scanner.expect("*")?;
        Ok(Op::NewArray { shift: self.shift()?, zeroed: !self.scanner.eat(", unzeroed") })
    }

    /// It is written as a factor.
    fn shift(&mut self) -> Parsed<u8> {
        let log = |digits: &str| digits.parse::<u64>().ok().filter(|factor| factor.is_power_of_two()).map(u64::ilog2);
        Ok(self.scanner.read("a power of two", |letter| letter.is_ascii_digit(), log)? as u8)
    }

    fn switch(&mut self) -> Parsed<Op> {
        let mut cases = SwitchCases::new();
        while !self.scanner.sees(")") {
            let key = self.scanner.integer()?;
            self.scanner.expect(":")?;
            cases.push((key, self.scanner.integer()?));
        }
        Ok(Op::Switch(self.graph.switches.push(cases)))
    }

    fn call(&mut self) -> Parsed<Op> {
        let mut call = Call { target: self.call_target()?, on_exception: OnException::Pass, writes: Alias::ANY };
        while self.scanner.eat(",") {
            if self.scanner.eat_word("writes nothing") {
                call.writes = Alias::IMMUTABLE;
            } else if self.scanner.eat_word("writes") {
                call.writes = self.alias(0)?;
            } else {
                call.on_exception = self.word()?;
            }
        }
        Ok(Op::Call(self.graph.calls.push(call)))
    }

    fn call_target(&mut self) -> Parsed<CallTarget> {
        if self.scanner.eat_word("Cell") {
            Ok(CallTarget::Cell)
        } else if self.scanner.eat_word("Lending") {
            let lending = |key, arguments| CallTarget::Lending { key, arguments };
            self.pair(lending, |this| this.scanner.integer(), |this| this.scanner.integer())
        } else if self.scanner.eat_word("Runtime") {
            self.one_word().map(CallTarget::Runtime)
        } else if self.scanner.eat_word("Leaf") {
            self.bracketed(|this| this.scanner.integer()).map(CallTarget::Leaf)
        } else {
            self.method().map(CallTarget::Method)
        }
    }

    pub(super) fn access(&mut self) -> Parsed<Access> {
        if self.scanner.eat_word("Vector") {
            return self.bracketed(|this| this.scanner.integer()).map(Access::Vector);
        }
        self.word()
    }

    fn mem(&mut self) -> Parsed<Mem> {
        let access = self.access()?;
        let order = if self.scanner.eat(".") { self.word()? } else { Order::Plain };
        let shift = if self.scanner.eat("*") { self.shift()? } else { 0 };
        let offset = self.scanner.integer()?;
        let is_own_element = self.comma()?.sees("element)") && self.scanner.eat("element");
        let alias = if is_own_element { Alias::element(access) } else { self.alias(offset)? };
        Ok(Mem { access, order, shift, offset, alias })
    }

    /// A field is given by its class and `offset`, or else by the number of its alias class.
    fn alias(&mut self, offset: i32) -> Parsed<Alias> {
        let before = self.scanner;
        match self.scanner.name()? {
            "any" => Ok(Alias::ANY),
            "immutable" => Ok(Alias::IMMUTABLE),
            "native" => Ok(Alias::NATIVE),
            "thread" => Ok(Alias::THREAD),
            "element" => self.access().map(Alias::element),
            "field" if self.scanner.sees("0x") => self.scanner.integer().map(Alias::from_number),
            "field" if offset >= 0 => self.class().map(|holder| Alias::field(holder, offset as u32)),
            _ => Err(before.expected("an alias class")),
        }
    }
}
