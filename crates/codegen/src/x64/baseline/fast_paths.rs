//! The frameless fast paths of the simplest library methods. Arguments are still in their registers.

use asm::Label;
use asm::x64::*;
use classfile::bytecode::Element;
use layout::{header, hub};

use super::masm::{FIRST_XMM, Masm};
use crate::baseline::FastPath;
use crate::baseline::masm::{Address, MacroAssembler, Operand, Reg};
use crate::x64::INT_ARGUMENTS;
use crate::x64::emit::{self, at, thread_word};

/// The base and the offset of an `Unsafe` access.
const UNSAFE_ADDRESS: Address = Address::Sum(Reg(RSI.0), Reg(RDX.0));

impl Masm<'_> {
    pub(super) fn emit_fast_path(&mut self, path: FastPath) {
        let references = self.settings.geometry.references;
        let slow = self.a.new_label();
        let a = &mut self.a;
        if path.accesses_reference() {
            jump_if_null(a, RSI, slow);
            emit::load_hub(a, RAX, RSI);
            a.test_imm(S32, at(RAX, hub::FLAGS_OFFSET), hub::flags::HOLDS_FLAT as i32);
            a.jcc_short(Cond::NOT_ZERO, slow);
        }
        match path {
            FastPath::ObjectConstructor => {
                emit::load_hub(a, RAX, RDI);
                a.test_imm(S32, at(RAX, hub::FLAGS_OFFSET), hub::flags::HAS_FINALIZER as i32);
                a.jcc_short(Cond::NOT_ZERO, slow);
            }
            FastPath::GetClass => {
                emit::load_hub(a, RAX, RDI);
                a.load(S64, RAX, at(RAX, hub::MIRROR_OFFSET));
                jump_if_null(a, RAX, slow);
            }
            FastPath::IdentityHash => {
                jump_if_null(a, RDI, slow);
                a.load(S32, RAX, at(RDI, header::STATUS_OFFSET));
                a.test_imm(S8, RAX, header::INFLATED as i32);
                a.jcc_short(Cond::NOT_ZERO, slow);
                a.shift_imm(Shift::Shr, S32, RAX, header::HASH_SHIFT as u8);
                a.jcc_short(Cond::ZERO, slow);
                a.imul_imm(S32, RAX, RAX, header::HASH_SPREAD as i32);
                a.and_imm(S32, RAX, i32::MAX);
            }
            FastPath::ThreadWord(offset) => a.load(S64, RAX, thread_word(offset)),
            FastPath::SetThreadWord(offset) => a.store(S64, thread_word(offset), RDI),
            FastPath::Nothing => {}
            FastPath::NothingUnless(flag) => {
                a.mov_imm(RAX, flag as i64);
                a.cmp_imm(S8, at(RAX, 0), 0);
                a.jcc_short(Cond::NOT_ZERO, slow);
            }
            FastPath::FloatToBits => a.move_from_xmm(S64, RAX, XMM0),
            FastPath::BitsToFloat => a.move_to_xmm(S64, XMM0, RDI),
            FastPath::SquareRoot => a.sqrt(Precision::Double, XMM0, XMM0),
            FastPath::Referent => emit::load_reference(a, references, RAX, at(RDI, hub::REFERENT_OFFSET)),
            FastPath::RefersTo => {
                emit::load_reference(a, references, RAX, at(RDI, hub::REFERENT_OFFSET));
                a.cmp(S64, RAX, RSI);
                return_whether_equal(a);
            }
            FastPath::IsInstance | FastPath::IsAssignableFrom => {
                jump_if_null(a, RSI, slow);
                let hub_offset =
                    if path == FastPath::IsInstance { header::CLASS_OFFSET } else { hub::MIRROR_HUB_OFFSET };
                a.load(S32, RCX, at(RSI, hub_offset));
                a.load(S32, RDX, at(RDI, hub::MIRROR_HUB_OFFSET));
                a.load(S32, RAX, at(RCX, hub::FLAGS_OFFSET));
                a.or(S32, RAX, at(RDX, hub::FLAGS_OFFSET));
                a.test_imm(S32, RAX, hub::flags::PRIMITIVE as i32);
                a.jcc_short(Cond::NOT_ZERO, slow);
                emit::test_subtype_of_hub(a, RCX, RDX, RAX);
                return_whether_equal(a);
            }
            FastPath::UnsafeGet { element, .. } => {
                let result = if element.kind().is_floating() { Self::FLOAT_RESULT } else { Self::RESULT };
                self.read(element, result, UNSAFE_ADDRESS);
                if element == Element::Boolean {
                    self.a.test(S32, RAX, RAX);
                    self.a.setcc(Cond::NOT_ZERO, RAX);
                }
            }
            FastPath::UnsafePut { element, volatile } => {
                let value = Reg(if element.kind().is_floating() { FIRST_XMM } else { RCX.0 });
                self.write(element, UNSAFE_ADDRESS, Operand::Reg(value));
                if volatile {
                    self.a.store_load_fence();
                }
            }
            FastPath::UnsafeCompareAndSet(element) => {
                self.compare_and_exchange(element);
                return_whether_equal(&mut self.a);
            }
            FastPath::UnsafeCompareAndExchange(element) => {
                self.compare_and_exchange(element);
                if element == Element::Reference {
                    emit::decode(&mut self.a, references, RAX);
                }
            }
            FastPath::FullFence => a.store_load_fence(),
            FastPath::Leaf(function) => {
                a.mov_imm(RAX, function as i64);
                a.jmp_indirect(RAX);
            }
            FastPath::Try(function) => {
                a.push(RBP);
                a.mov(S64, RBP, RSP);
                INT_ARGUMENTS.iter().for_each(|&register| a.push(register));
                a.mov_imm(RAX, function as i64);
                a.call_indirect(RAX);
                INT_ARGUMENTS.iter().rev().for_each(|&register| a.pop(register));
                a.pop(RBP);
                a.test(S64, RAX, RAX);
                a.jcc_short(Cond::ZERO, slow);
            }
        }
        self.a.ret();
        self.a.bind(slow);
    }

    /// Leaves the old content in `rax`, and the zero flag set if it was replaced.
    fn compare_and_exchange(&mut self, element: Element) {
        let (width, geometry) = (self.width(element), self.settings.geometry);
        let place = Mem::indexed(RSI, RDX, 1, 0);
        let a = &mut self.a;
        if element == Element::Reference {
            // No collection can come between the mark and the store.
            emit::mark_card(a, geometry, place, RAX);
            emit::encode(a, geometry.references, RCX, RCX);
            emit::encode(a, geometry.references, R8, R8);
        }
        a.mov(width, RAX, RCX);
        a.lock_cmpxchg(width, place, R8);
    }
}

fn jump_if_null(a: &mut Assembler, object: Gpr, target: Label) {
    a.test(S64, object, object);
    a.jcc_short(Cond::ZERO, target);
}

fn return_whether_equal(a: &mut Assembler) {
    a.setcc(Cond::Equal, RAX);
    a.movzx(S8, RAX, RAX);
}
