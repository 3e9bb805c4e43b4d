//! Fields, arrays, allocation, casts and monitors.

use asm::Label;
use classfile::bytecode::{Element, Insn};
use classfile::{FieldType, Kind};
use optimizer::ir::Order;
use smallvec::smallvec;

use super::compiler::{Compiler, address};
use super::masm::{Address, Callee, MacroAssembler, Operand, Reg};
use super::records::TypeRecord;
use crate::abi::{Entry, Helper, SLOT_SIZE, ordering};

/// How the code reaches a field.
#[derive(Clone, Copy)]
struct FieldAccess {
    /// `None` if the offset or address is in `RESULT`.
    place: Option<u64>,
    order: Order,
    /// Where the runtime returns to after making the access itself.
    rejoin: Option<Label>,
}

impl<M: MacroAssembler> Compiler<'_, M> {
    fn field_element(&self, index: u16) -> Element {
        FieldType::new(self.request.pool.member_ref(index).descriptor).into()
    }

    /// An unknown field goes through a data cell. While that is zero, the runtime makes the access.
    fn field_access(&mut self, insn: &Insn) -> FieldAccess {
        if let Some(field) = self.environment.field(insn) {
            let order = if field.volatile { ordering::VOLATILE } else { Order::Plain };
            return FieldAccess { place: Some(field.place), order, rejoin: None };
        }
        self.spill_all();
        let cell = self.environment.new_cell();
        let (slow, rejoin) = self.detour(Entry::Execute, smallvec![address(cell)], self.depth());
        self.masm.read_ordered(Element::Long, M::RESULT, Address::Absolute(cell.into()), ordering::LINK);
        self.jump_if_zero(Kind::Long, Operand::Reg(M::RESULT), slow);
        FieldAccess { place: None, order: Order::Plain, rejoin: Some(rejoin) }
    }

    /// Pops the holder of an instance field. Its register is free again, so the address must be used at once.
    fn field_address(&mut self, access: FieldAccess, is_static: bool) -> Address {
        if is_static {
            return access.place.map_or(Address::Offset(M::RESULT, 0), Address::Absolute);
        }
        let holder = self.pop_non_null();
        self.release(Operand::Reg(holder));
        access.place.map_or(Address::Sum(holder, M::RESULT), |offset| Address::Offset(holder, offset as i32))
    }

    fn pop_non_null(&mut self) -> Reg {
        let item = self.pop_item(Kind::Reference);
        let register = self.in_register(Kind::Reference, item.at);
        self.null_check(item, Operand::Reg(register));
        register
    }

    pub(super) fn get_field(&mut self, insn: &Insn, index: u16, is_static: bool) {
        let element = self.field_element(index);
        let kind = element.kind();
        let access = self.field_access(insn);
        let address = self.field_address(access, is_static);
        if let Some(rejoin) = access.rejoin {
            // The field may turn out to be volatile. Then only reads get a data cell.
            self.masm.read_ordered(element, Self::result_register(kind), address, ordering::VOLATILE);
            self.masm.bind(rejoin);
            return self.push_result(kind);
        }
        self.push_read(element, address, access.order);
    }

    fn push_read(&mut self, element: Element, address: Address, order: Order) {
        let register = self.allocate(element.kind());
        self.masm.read_ordered(element, register, address, order);
        self.push(element.kind(), Operand::Reg(register));
    }

    pub(super) fn put_field(&mut self, insn: &Insn, index: u16, is_static: bool) {
        let element = self.field_element(index);
        let access = self.field_access(insn);
        let mut value = self.pop(element.kind());
        if element == Element::Boolean {
            value = self.narrowed(element, value);
        }
        let address = self.field_address(access, is_static);
        self.masm.write_ordered(element, address, value, access.order);
        self.release(value);
        if let Some(rejoin) = access.rejoin {
            self.masm.bind(rejoin);
        }
    }

    pub(super) fn array_length(&mut self) {
        let array = self.pop_non_null();
        self.masm.read(Element::Int, array, Address::Offset(array, layout::array::LENGTH_OFFSET as i32));
        self.push(Kind::Int, Operand::Reg(array));
    }

    /// Pops an index and an array, and checks both.
    fn pop_element(&mut self) -> (Reg, Operand) {
        let index = match self.pop(Kind::Int) {
            small @ Operand::Const(0..0x100_0000) => small,
            other => Operand::Reg(self.in_register(Kind::Int, other)),
        };
        let array = self.pop_non_null();
        let arguments = smallvec![(Kind::Reference, Operand::Reg(array)), (Kind::Int, index)];
        let throw = self.throwing(Entry::ThrowIndexOutOfBounds, arguments);
        self.masm.check_bounds(array, index, throw);
        (array, index)
    }

    pub(super) fn array_load(&mut self, element: Element) {
        if element == Element::Reference && self.settings.values {
            let (index, array) = (self.pop(Kind::Int), self.pop(Kind::Reference));
            let record = address(self.record::<TypeRecord>(1));
            self.call(Callee::Helper(Helper::LoadElement), &[(Kind::Reference, array), (Kind::Int, index), record]);
            return self.push_result(Kind::Reference);
        }
        let (array, index) = self.pop_element();
        self.release(Operand::Reg(array));
        self.release(index);
        self.push_read(element, Address::Element(array, index), Order::Plain);
    }

    pub(super) fn array_store(&mut self, element: Element) {
        let mut value = self.pop(element.kind());
        if element == Element::Reference {
            let (index, array) = (self.pop(Kind::Int), self.pop(Kind::Reference));
            let record = address(self.record::<TypeRecord>(2));
            let arguments = [(Kind::Reference, array), (Kind::Int, index), (Kind::Reference, value), record];
            self.call(Callee::Helper(Helper::StoreElement), &arguments);
            return;
        }
        let (array, index) = self.pop_element();
        if element == Element::Byte && !matches!(value, Operand::Const(0 | 1)) {
            let register = self.in_register(Kind::Int, value);
            self.masm.narrow_for_array(array, self.environment.boolean_array(), register);
            value = Operand::Reg(register);
        }
        self.masm.write(element, Address::Element(array, index), value);
        [value, index, Operand::Reg(array)].into_iter().for_each(|operand| self.release(operand));
    }

    fn push_new_object(&mut self) {
        self.push_result(Kind::Reference);
        self.mark_top_non_null();
    }

    pub(super) fn new_instance(&mut self, insn: &Insn) {
        let hub = self.resolve(insn);
        self.call(Callee::Helper(Helper::NewInstance), &[(Kind::Int, hub)]);
        self.push_new_object();
    }

    pub(super) fn new_array(&mut self, insn: &Insn) {
        let hub = self.resolve(insn);
        let length = self.pop(Kind::Int);
        self.call(Callee::Helper(Helper::NewArray), &[(Kind::Int, hub), (Kind::Int, length)]);
        self.push_new_object();
    }

    pub(super) fn new_multi_array(&mut self, insn: &Insn, rank: u8) {
        self.spill_all();
        let hub = self.resolve(insn);
        let first = self.depth() - u16::from(rank);
        let arguments = [
            (Kind::Int, hub),
            (Kind::Int, Operand::Const(rank.into())),
            (Kind::Long, Operand::SlotAddress(self.frame.operand(first))),
            (Kind::Long, Operand::Const((-SLOT_SIZE).into())),
        ];
        self.call(Callee::Entry(Entry::NewMultiArray), &arguments);
        self.stack.truncate(first.into());
        self.push_new_object();
    }

    pub(super) fn check_type(&mut self, insn: &Insn, helper: Helper) {
        let record = self.record::<TypeRecord>(1);
        let is_linked = self.environment.link(insn, record);
        if !is_linked {
            self.spill_for_call();
        }
        let live_depth = if is_linked { 0 } else { self.depth() };
        let object = self.pop_item(Kind::Reference);
        self.masm.check_type(helper, object.at, record);
        self.site(self.masm.offset(), live_depth);
        if helper == Helper::Cast {
            self.stack.push(object);
        } else {
            self.release(object.at);
            self.push_result(Kind::Int);
        }
    }

    pub(super) fn lock_arguments(&self, object: Operand) -> [(Kind, Operand); 3] {
        let count = Operand::SlotAddress(self.frame.monitor_count());
        [(Kind::Reference, object), (Kind::Long, count), (Kind::Int, Operand::Const(self.frame.monitors.into()))]
    }

    pub(super) fn monitor_enter(&mut self) {
        let object = self.pop(Kind::Reference);
        if self.environment.inspects_locks() {
            self.call(Callee::Entry(Entry::EnterFrameMonitor), &[(Kind::Reference, object)]);
        } else {
            self.call(Callee::Helper(Helper::Lock), &self.lock_arguments(object));
        }
    }

    pub(super) fn monitor_exit(&mut self) {
        let object = self.pop(Kind::Reference);
        self.unlock(object);
    }

    pub(super) fn unlock(&mut self, object: Operand) {
        self.call(Callee::Helper(Helper::Unlock), &self.lock_arguments(object)[..2]);
    }
}
