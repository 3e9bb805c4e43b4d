//! The frameless fast paths of the simplest library methods. Arguments are still in their registers.

use asm::aarch64::*;
use classfile::bytecode::Element;
use layout::{header, hub};
use optimizer::ir::{Fence, Order};

use super::masm::{FIRST_VECTOR, Masm};
use crate::aarch64::arguments::{pop_arguments, push_arguments};
use crate::aarch64::emit::{self, at, thread_word};
use crate::aarch64::{RESULT, TEMP};
use crate::abi::ordering;
use crate::baseline::FastPath;
use crate::baseline::masm::{Address, MacroAssembler, Operand, Reg};

/// The base and the offset of an `Unsafe` access.
const UNSAFE_ADDRESS: Address = Address::Sum(Reg(X1.0), Reg(X2.0));

fn order(volatile: bool) -> Order {
    if volatile { ordering::VOLATILE } else { Order::Plain }
}

impl Masm<'_> {
    pub(super) fn emit_fast_path(&mut self, path: FastPath) {
        let references = self.settings.geometry.references;
        let slow = self.a.new_label();
        let a = &mut self.a;
        if path.accesses_reference() {
            a.cbz(S64, X1, slow);
            emit::load_hub(a, TEMP, X1);
            a.load(S32, TEMP, at(TEMP, hub::FLAGS_OFFSET));
            jump_if_any(a, TEMP, hub::flags::HOLDS_FLAT, slow);
        }
        match path {
            FastPath::ObjectConstructor => {
                emit::load_hub(a, TEMP, X0);
                a.load(S32, TEMP, at(TEMP, hub::FLAGS_OFFSET));
                jump_if_any(a, TEMP, hub::flags::HAS_FINALIZER, slow);
            }
            FastPath::GetClass => {
                emit::load_hub(a, TEMP, X0);
                a.load(S64, RESULT, at(TEMP, hub::MIRROR_OFFSET));
                a.cbz(S64, RESULT, slow);
            }
            FastPath::IdentityHash => {
                a.cbz(S64, X0, slow);
                a.load(S32, RESULT, at(X0, header::STATUS_OFFSET));
                jump_if_any(a, RESULT, header::INFLATED, slow);
                a.shift_imm(Shift::Lsr, S32, RESULT, RESULT, header::HASH_SHIFT);
                a.cbz(S32, RESULT, slow);
                a.mov_imm(S32, TEMP, header::HASH_SPREAD.into());
                a.binary(Binary::Mul, S32, RESULT, RESULT, TEMP);
                a.alu_imm(Alu::And, S32, RESULT, RESULT, i32::MAX.into());
            }
            FastPath::ThreadWord(offset) => a.load(S64, RESULT, thread_word(offset)),
            FastPath::SetThreadWord(offset) => a.store(S64, X0, thread_word(offset)),
            FastPath::Nothing => {}
            FastPath::NothingUnless(flag) => {
                a.mov_imm(S64, TEMP, flag as i64);
                a.load(S8, TEMP, at(TEMP, 0));
                a.cbnz(S32, TEMP, slow);
            }
            FastPath::FloatToBits => a.move_from_vector(S64, RESULT, V0),
            FastPath::BitsToFloat => a.move_to_vector(S64, V0, X0),
            FastPath::SquareRoot => a.float_unary(FloatUnary::Sqrt, S64, V0, V0),
            FastPath::Referent => emit::load_reference(a, references, RESULT, at(X0, hub::REFERENT_OFFSET)),
            FastPath::RefersTo => {
                emit::load_reference(a, references, TEMP, at(X0, hub::REFERENT_OFFSET));
                a.cmp(S64, TEMP, X1);
                a.cset(Cond::Eq, RESULT);
            }
            FastPath::IsInstance | FastPath::IsAssignableFrom => {
                a.cbz(S64, X1, slow);
                let hub_offset =
                    if path == FastPath::IsInstance { header::CLASS_OFFSET } else { hub::MIRROR_HUB_OFFSET };
                for (hub, place) in [(X2, at(X1, hub_offset)), (X3, at(X0, hub::MIRROR_HUB_OFFSET))] {
                    a.load(S32, hub, place);
                    a.load(S32, TEMP, at(hub, hub::FLAGS_OFFSET));
                    jump_if_any(a, TEMP, hub::flags::PRIMITIVE, slow);
                }
                emit::test_subtype_of_hub(a, X2, X3, X4);
                a.cset(Cond::Eq, RESULT);
            }
            FastPath::UnsafeGet { element, volatile } => {
                let result = if element.kind().is_floating() { Self::FLOAT_RESULT } else { Self::RESULT };
                self.read_ordered(element, result, UNSAFE_ADDRESS, order(volatile));
                if element == Element::Boolean {
                    self.a.cmp_imm(S32, RESULT, 0);
                    self.a.cset(Cond::Ne, RESULT);
                }
            }
            FastPath::UnsafePut { element, volatile } => {
                let value = Reg(if element.kind().is_floating() { FIRST_VECTOR } else { X3.0 });
                self.write_ordered(element, UNSAFE_ADDRESS, Operand::Reg(value), order(volatile));
            }
            FastPath::UnsafeCompareAndSet(element) => {
                self.compare_and_exchange(element);
                self.a.cmp(self.width(element), RESULT, X3);
                self.a.cset(Cond::Eq, RESULT);
            }
            FastPath::UnsafeCompareAndExchange(element) => {
                self.compare_and_exchange(element);
                if element == Element::Reference {
                    emit::decode(&mut self.a, references, RESULT);
                }
            }
            FastPath::FullFence => emit::fence(a, Fence::Full),
            FastPath::Leaf(function) => {
                emit::push_frame(a);
                emit::call_c(a, function);
                emit::pop_frame(a);
            }
            FastPath::Try(function) => {
                push_arguments(a);
                emit::call_c(a, function);
                pop_arguments(a);
                a.cbz(S64, RESULT, slow);
            }
            // A method works without its fast path, so one may exist for some CPUs only.
            #[allow(unreachable_patterns)]
            _ => return,
        }
        self.a.ret();
        self.a.bind(slow);
    }

    /// Leaves the old content in `RESULT`, and the stored form of the expected one in `x3`.
    fn compare_and_exchange(&mut self, element: Element) {
        let (width, geometry) = (self.width(element), self.settings.geometry);
        let a = &mut self.a;
        if element == Element::Reference {
            // No collection can come between the mark and the store.
            emit::mark_card(a, geometry, Mem::sum(X1, X2));
            emit::encode(a, geometry.references, X3, X3);
            emit::encode(a, geometry.references, X4, X4);
        }
        a.lea(TEMP, Mem::sum(X1, X2));
        a.mov(width, RESULT, X3);
        a.cas(emit::sync(ordering::VOLATILE), width, RESULT, X4, TEMP);
    }
}

fn jump_if_any(a: &mut Assembler, value: Gpr, bits: u32, target: Label) {
    a.tst_imm(S32, value, bits.into());
    a.jcc(Cond::Ne, target);
}
