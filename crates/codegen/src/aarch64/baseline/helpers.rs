//! The stubs that baseline code shares. They push no frame, and their slow paths jump to runtime entries.
//!
//! Beyond the argument registers they use `x19` to `x24`, so they keep the compiler's pools.

use layout::adaptive;
use std::mem::offset_of;

use asm::aarch64::*;
use layout::{Hub, Shape, array, header, hub, secondary, thread};
use optimizer::ir::Order;

use super::calls::{CALL_RECORD, CELL_CALL_LENGTH};
use crate::aarch64::emit::{self, Datum, at, thread_word};
use crate::aarch64::{RESULT, Settings, TEMP};
use crate::abi::{Dispatch, Entry, Helper, Helpers, Stubs, ordering};
use crate::baseline::records::{CallLink, ClassCount, HandleLink, PROFILED_CLASSES, TypeRecord};

/// Longer arrays are left to the runtime.
const MAX_INLINE_LENGTH: i64 = 1 << 14;
const ALIGN_16_OFFSET: u32 = (offset_of!(Hub, shape) + offset_of!(Shape, align_16)) as u32;
const LINK: u32 = offset_of!(TypeRecord, link) as u32;

/// The hub of the operand, and what a selector works with.
const HUB: Gpr = X20;
const INTERFACE: Gpr = X21;
const ENTRY: Gpr = X22;
const TARGET: Gpr = X23;

struct Generator<'a> {
    a: &'a mut Assembler,
    settings: &'a Settings,
    stubs: &'a Stubs,
}

pub fn generate(a: &mut Assembler, base: u32, settings: &Settings, stubs: &Stubs) -> Helpers {
    let mut generator = Generator { a, settings, stubs };
    let mut stub = |emit: &dyn Fn(&mut Generator)| {
        generator.a.align(16);
        let address = base + generator.a.offset();
        emit(&mut generator);
        address
    };
    let mut helpers = Helpers { selectors: Dispatch::ALL.map(|way| stub(&|g| g.select(way))), ..Helpers::default() };
    let mut add = |helper: Helper, emit: &dyn Fn(&mut Generator)| helpers.helpers[helper as usize] = stub(emit);
    add(Helper::ReadCell, &|g| g.read_cell());
    add(Helper::NewInstance, &|g| g.allocate(false));
    add(Helper::NewArray, &|g| g.allocate(true));
    add(Helper::Lock, &|g| g.lock());
    add(Helper::Unlock, &|g| g.unlock());
    add(Helper::LoadElement, &|g| g.load_element());
    add(Helper::StoreElement, &|g| g.store_element());
    add(Helper::Same, &|g| g.same());
    add(Helper::Cast, &|g| g.check_type(Helper::Cast));
    add(Helper::InstanceOf, &|g| g.check_type(Helper::InstanceOf));
    helpers
}

impl Generator<'_> {
    fn go_to(&mut self, entry: Entry) {
        self.a.jmp_abs(self.stubs.entry(entry) as usize);
    }

    fn go_to_if(&mut self, cond: Cond, entry: Entry) {
        self.a.jcc_abs(cond, self.stubs.entry(entry) as usize);
    }

    fn go_to_if_zero(&mut self, value: Gpr, entry: Entry) {
        self.a.cmp_imm(S64, value, 0);
        self.go_to_if(Cond::Eq, entry);
    }

    /// Loads the class of `object` into `hub`, and counts it.
    fn profiled_hub(&mut self, hub: Gpr, object: Gpr, record: Mem) {
        emit::load_hub(self.a, hub, object);
        if !self.settings.profiling {
            return;
        }
        let a = &mut *self.a;
        let done = a.new_label();
        for index in 0..PROFILED_CLASSES {
            let entry = record.offset((offset_of!(TypeRecord, classes) + index * size_of::<ClassCount>()) as i32);
            let (class, taken, next) =
                (entry.offset(offset_of!(ClassCount, class) as i32), a.new_label(), a.new_label());
            a.load(S32, TEMP, class);
            a.cbnz(S32, TEMP, taken);
            a.store(S32, hub, class);
            a.mov(S32, TEMP, hub);
            a.bind(taken);
            a.cmp(S32, TEMP, hub);
            a.jcc(Cond::Ne, next);
            emit::add_to_counter(a, entry.offset(offset_of!(ClassCount, count) as i32), 1);
            a.jmp(done);
            a.bind(next);
        }
        emit::add_to_counter(a, record.offset(offset_of!(TypeRecord, others) as i32), 1);
        a.bind(done);
    }

    fn count_null(&mut self, record: Mem) {
        if self.settings.profiling {
            emit::add_to_counter(self.a, record.offset(offset_of!(TypeRecord, nulls) as i32), 1);
        }
    }

    fn read_link(&mut self, dst: Gpr, link: Mem) {
        emit::load(self.a, Datum::Unsigned(S64, dst), link, ordering::LINK);
    }

    fn read_cell(&mut self) {
        self.read_link(RESULT, at(X0, 0));
        self.go_to_if_zero(RESULT, Entry::Resolve);
        self.a.ret();
    }

    fn allocate(&mut self, is_array: bool) {
        let slow = if is_array { Entry::NewArray } else { Entry::NewInstance };
        self.a.load(S8, TEMP, at(X0, ALIGN_16_OFFSET));
        self.a.cmp_imm(S32, TEMP, 0);
        self.go_to_if(Cond::Ne, slow);
        if is_array {
            self.a.mov(S32, X1, X1);
            let longest = if self.settings.values { i64::from(adaptive::MIN_LENGTH) - 1 } else { MAX_INLINE_LENGTH };
            self.a.cmp_imm(S32, X1, longest);
            self.go_to_if(Cond::Hi, slow);
            self.a.load(S8, TEMP, at(X0, hub::ELEMENT_SHIFT_OFFSET));
            self.a.shift(Shift::Lsl, S64, X2, X1, TEMP);
            self.a.add_imm(S64, X2, X2, (array::BASE_OFFSET + layout::OBJECT_ALIGNMENT - 1).into());
            self.a.alu_imm(Alu::Bic, S64, X2, X2, (layout::OBJECT_ALIGNMENT - 1).into());
        } else {
            self.a.load(S32, X2, at(X0, hub::INSTANCE_SIZE_OFFSET));
        }
        self.a.load(S64, RESULT, thread_word(thread::TLAB_TOP_OFFSET));
        self.a.load(S64, TEMP, thread_word(thread::TLAB_END_OFFSET));
        self.a.alu(Alu::Add, S64, X2, X2, RESULT);
        self.a.cmp(S64, X2, TEMP);
        self.go_to_if(Cond::Hi, slow);
        let a = &mut *self.a;
        a.store(S64, X2, thread_word(thread::TLAB_TOP_OFFSET));
        emit::zero_backwards(a, RESULT, X2);
        a.load(S64, TEMP, at(X0, hub::INITIAL_HEADER_OFFSET));
        a.store(S64, TEMP, at(RESULT, 0));
        if is_array {
            a.store(S32, X1, at(RESULT, array::LENGTH_OFFSET));
        }
        emit::fence(a, ordering::PUBLICATION);
        a.ret();
    }

    /// The last of the frame's monitors, given their number in `x3`. With none, it is that number.
    fn last_monitor(&mut self) -> Mem {
        self.a.alu_shifted(Alu::Sub, S64, TEMP, X1, (X3, Shift::Lsl, 3));
        at(TEMP, 0)
    }

    fn change_monitor_count(&mut self, by: i64) {
        self.a.add_imm(S32, X3, X3, by);
        self.a.store(S64, X3, at(X1, 0));
    }

    fn lock(&mut self) {
        let slow = self.a.new_label();
        self.a.cbz(S64, X0, slow);
        self.a.load(S32, X3, at(X1, 0));
        self.a.cmp(S32, X3, X2);
        self.a.jcc(Cond::Hs, slow);
        emit::thin_lock(self.a, X0, [X4, X5], slow);
        self.change_monitor_count(1);
        let monitor = self.last_monitor();
        self.a.store(S64, X0, monitor);
        self.a.ret();
        self.a.bind(slow);
        self.go_to(Entry::EnterFrameMonitor);
    }

    fn unlock(&mut self) {
        let slow = self.a.new_label();
        self.a.cbz(S64, X0, slow);
        self.a.load(S32, X3, at(X1, 0));
        let monitor = self.last_monitor();
        self.a.load(S64, TEMP, monitor);
        self.a.cmp(S64, X0, TEMP);
        self.a.jcc(Cond::Ne, slow);
        emit::thin_unlock(self.a, X0, [X4, X5], slow);
        self.change_monitor_count(-1);
        self.a.ret();
        self.a.bind(slow);
        self.go_to(Entry::ExitFrameMonitor);
    }

    /// Checks the array and the index, and leaves the array's hub in `HUB`. Returns the element.
    fn check_element(&mut self, record: Gpr, special: Entry) -> Mem {
        self.go_to_if_zero(X0, Entry::ThrowNullPointer);
        self.a.load(S32, TEMP, at(X0, array::LENGTH_OFFSET));
        self.a.cmp(S32, X1, TEMP);
        self.go_to_if(Cond::Hs, Entry::ThrowIndexOutOfBounds);
        if self.settings.values {
            self.count_storage_of_facade(record, special);
        }
        self.profiled_hub(HUB, X0, at(record, 0));
        if self.settings.values {
            self.a.load(S32, TEMP, at(HUB, hub::FLAGS_OFFSET));
            self.a.tst_imm(S32, TEMP, hub::flags::SPECIAL_ARRAY.into());
            self.go_to_if(Cond::Ne, special);
        }
        let shift = emit::reference_size(self.settings.geometry.references) as u8;
        Mem::indexed(X0, X1, Extend::Uxtw, shift, array::BASE_OFFSET as i32)
    }

    /// A facade's hub says nothing, so the profile gets that of its storage. The runtime makes the access.
    fn count_storage_of_facade(&mut self, record: Gpr, special: Entry) {
        let other = self.a.new_label();
        emit::load_hub(self.a, HUB, X0);
        self.a.load(S32, TEMP, at(HUB, hub::FLAGS_OFFSET));
        self.a.tst_imm(S32, TEMP, hub::flags::FACADE.into());
        self.a.jcc(Cond::Eq, other);
        emit::load_reference(self.a, self.settings.geometry.references, HUB, at(X0, adaptive::STORAGE_OFFSET));
        // Another thread's new facade may be seen before its storage.
        self.go_to_if_zero(HUB, special);
        self.profiled_hub(HUB, HUB, at(record, 0));
        self.go_to(special);
        self.a.bind(other);
    }

    fn load_element(&mut self) {
        let element = self.check_element(X2, Entry::LoadElement);
        emit::load_reference(self.a, self.settings.geometry.references, RESULT, element);
        self.a.ret();
    }

    fn store_element(&mut self) {
        let (null, fits, misfit) = (self.a.new_label(), self.a.new_label(), self.a.new_label());
        let element = self.check_element(X3, Entry::StoreElement);
        let values = at(X3, size_of::<TypeRecord>() as u32);
        self.a.cbz(S64, X2, null);
        self.profiled_hub(X4, X2, values);
        self.a.load(S32, HUB, at(HUB, hub::ELEMENT_OFFSET));
        emit::test_subtype_of_hub(self.a, X4, HUB, X5);
        self.a.jcc(Cond::Ne, misfit);
        self.a.bind(fits);
        emit::store_reference(self.a, self.settings.geometry, element, X2, X4, Order::Plain);
        self.a.ret();
        self.a.bind(null);
        self.count_null(values);
        self.a.jmp(fits);
        self.a.bind(misfit);
        self.a.mov(S64, X0, X2);
        self.go_to(Entry::ThrowArrayStore);
    }

    fn same(&mut self) {
        let (left_is_null, by_address) = (self.a.new_label(), self.a.new_label());
        self.a.cbz(S64, X0, left_is_null);
        self.profiled_hub(HUB, X0, at(X2, 0));
        self.a.load(S32, TEMP, at(X0, header::STATUS_OFFSET));
        self.a.jump_on_bit(TEMP, header::VALUE_BIT.ilog2(), false, by_address);
        self.a.cbz(S64, X1, by_address);
        self.a.cmp(S64, X0, X1);
        self.a.jcc(Cond::Eq, by_address);
        emit::load_hub(self.a, TEMP, X1);
        self.a.cmp(S32, HUB, TEMP);
        self.go_to_if(Cond::Eq, Entry::Substitutable);
        self.a.bind(by_address);
        self.a.cmp(S64, X0, X1);
        self.a.cset(Cond::Eq, RESULT);
        self.a.ret();
        self.a.bind(left_is_null);
        self.count_null(at(X2, 0));
        self.a.jmp(by_address);
    }

    /// Takes the object in `x0` and the record in `x2`.
    fn check_type(&mut self, helper: Helper) {
        let (null, unlinked) = (self.a.new_label(), self.a.new_label());
        self.a.cbz(S64, X0, null);
        self.profiled_hub(HUB, X0, at(X2, 0));
        self.read_link(X1, at(X2, LINK));
        self.a.cbz(S32, X1, unlinked);
        emit::test_subtype_of_hub(self.a, HUB, X1, X3);
        if helper == Helper::Cast {
            self.go_to_if(Cond::Ne, Entry::ThrowClassCast);
        } else {
            self.a.cset(Cond::Eq, RESULT);
        }
        self.a.ret();
        self.a.bind(null);
        self.count_null(at(X2, 0));
        self.a.mov(S32, RESULT, ZR);
        self.a.ret();
        self.a.bind(unlinked);
        self.a.mov(S32, X0, X2);
        self.go_to(Entry::Execute);
    }

    /// Takes a call's arguments, its record and a `MemberName` in `RESULT`. Returns the target's cell.
    fn select(&mut self, dispatch: Dispatch) {
        let (null, incompatible) = (self.a.new_label(), self.a.new_label());
        if dispatch != Dispatch::ToStatic {
            self.a.cbz(S64, X0, null);
        }
        self.read_link(TARGET, at(CALL_RECORD, LINK));
        match dispatch {
            Dispatch::Virtual | Dispatch::Any => self.select_by_link(dispatch, incompatible),
            _ => self.select_by_member_name(dispatch, incompatible),
        }
        // A failure throws from the site of the call that follows.
        self.a.bind(null);
        self.a.add_imm(S64, LR, LR, CELL_CALL_LENGTH.into());
        self.go_to(Entry::ThrowNullPointer);
        self.a.bind(incompatible);
        self.a.add_imm(S64, LR, LR, CELL_CALL_LENGTH.into());
        self.a.mov(S32, X1, INTERFACE);
        self.go_to(Entry::ThrowIncompatibleReceiver);
    }

    /// Leaves in `ENTRY` the address of the methods by which `HUB` implements `INTERFACE`.
    fn find_interface(&mut self, missing: Label) {
        emit::find_secondary(self.a, ENTRY, HUB, INTERFACE);
        self.a.load(S32, TEMP, at(ENTRY, 0));
        self.a.cmp(S32, INTERFACE, TEMP);
        self.a.jcc(Cond::Ne, missing);
        self.a.load(S32, ENTRY, at(ENTRY, secondary::METHODS_OFFSET));
    }

    fn return_cell(&mut self, table: Gpr, index: Gpr, shift: u8, offset: u32) {
        self.a.load(S32, RESULT, Mem::indexed(table, index, Extend::Uxtw, shift, offset as i32));
        self.a.ret();
    }

    fn select_by_link(&mut self, dispatch: Dispatch, incompatible: Label) {
        self.profiled_hub(HUB, X0, at(CALL_RECORD, 0));
        if dispatch == Dispatch::Any {
            let (checked, in_class, in_vtable) = (self.a.new_label(), self.a.new_label(), self.a.new_label());
            self.a.load(S32, INTERFACE, at(CALL_RECORD, offset_of!(TypeRecord, required) as u32));
            self.a.cbz(S32, INTERFACE, checked);
            self.find_interface(incompatible);
            self.a.bind(checked);
            self.a.shift_imm(Shift::Lsr, S64, INTERFACE, TARGET, 32);
            self.a.cbz(S32, INTERFACE, in_class);
            self.find_interface(incompatible);
            self.return_cell(ENTRY, TARGET, 0, 0);
            self.a.bind(in_class);
            self.a.jump_on_bit(TARGET, CallLink::EXACT.ilog2(), false, in_vtable);
            self.a.alu_imm(Alu::Bic, S32, RESULT, TARGET, CallLink::EXACT.into());
            self.a.ret();
            self.a.bind(in_vtable);
        }
        self.return_cell(HUB, TARGET, 0, 0);
    }

    /// The field of `object` whose offset is at `link_field` in the record's `HandleLink`.
    fn handle_field(&mut self, object: Gpr, link_field: usize) -> Mem {
        self.a.extract(false, S64, TEMP, TARGET, 8 * link_field as u32, 8);
        Mem::sum(object, TEMP)
    }

    fn load_handle_field(&mut self, dst: Gpr, object: Gpr, link_field: usize) {
        let field = self.handle_field(object, link_field);
        emit::load_reference(self.a, self.settings.geometry.references, dst, field);
    }

    fn select_by_member_name(&mut self, dispatch: Dispatch, incompatible: Label) {
        if dispatch == Dispatch::Basic {
            self.load_handle_field(RESULT, X0, offset_of!(HandleLink, form));
            self.load_handle_field(RESULT, RESULT, offset_of!(HandleLink, entry));
        }
        if matches!(dispatch, Dispatch::ToVirtual | Dispatch::ToInterface) {
            let (exact, index) = (self.a.new_label(), X24);
            self.profiled_hub(HUB, X0, at(CALL_RECORD, 0));
            let field = self.handle_field(RESULT, offset_of!(HandleLink, index));
            self.a.load(S64, index, field);
            self.a.jump_on_bit(index, 63, true, exact);
            if dispatch == Dispatch::ToVirtual {
                self.return_cell(HUB, index, 2, hub::vtable_offset(0));
            } else {
                self.load_handle_field(INTERFACE, RESULT, offset_of!(HandleLink, class));
                self.a.load(S32, INTERFACE, at(INTERFACE, hub::MIRROR_HUB_OFFSET));
                self.find_interface(incompatible);
                self.return_cell(ENTRY, index, 2, 0);
            }
            self.a.bind(exact);
        }
        let target = self.handle_field(RESULT, offset_of!(HandleLink, target));
        self.a.load(S64, RESULT, target);
        self.a.ret();
    }
}
