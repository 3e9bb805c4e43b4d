//! The stubs that baseline code shares. They push no frame, and their slow paths jump to runtime entries.

use layout::adaptive;
use std::mem::offset_of;

use asm::Label;
use asm::x64::*;
use layout::{Hub, Shape, array, header, hub, secondary, thread};

use super::calls::CELL_CALL_LENGTH;
use crate::abi::{Dispatch, Entry, Helper, Helpers, Stubs};
use crate::baseline::records::{CallLink, ClassCount, HandleLink, PROFILED_CLASSES, TypeRecord};
use crate::x64::Settings;
use crate::x64::emit::{self, at, thread_word};

/// Longer arrays are left to the runtime.
const MAX_INLINE_LENGTH: i32 = 1 << 14;
const ALIGN_16_OFFSET: u32 = (offset_of!(Hub, shape) + offset_of!(Shape, align_16)) as u32;
const LINK: u32 = offset_of!(TypeRecord, link) as u32;

/// A count whose rare cases are still to be emitted.
struct PendingCount {
    miss: Label,
    done: Label,
    hub: Gpr,
    record: Mem,
}

struct Generator<'a> {
    a: &'a mut Assembler,
    settings: &'a Settings,
    stubs: &'a Stubs,
    counts: Vec<PendingCount>,
}

pub fn generate(a: &mut Assembler, base: u32, settings: &Settings, stubs: &Stubs) -> Helpers {
    let mut generator = Generator { a, settings, stubs, counts: Vec::new() };
    let mut stub = |emit: &dyn Fn(&mut Generator)| {
        generator.a.align(32);
        let address = base + generator.a.offset();
        emit(&mut generator);
        generator.finish_counts();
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

fn class_count(record: Mem, index: usize) -> (Mem, Mem) {
    let entry = record.offset((offset_of!(TypeRecord, classes) + index * size_of::<ClassCount>()) as i32);
    (entry.offset(offset_of!(ClassCount, class) as i32), entry.offset(offset_of!(ClassCount, count) as i32))
}

impl Generator<'_> {
    fn go_to(&mut self, entry: Entry) {
        self.a.jmp_abs(self.stubs.entry(entry) as usize);
    }

    fn go_to_if(&mut self, cond: Cond, entry: Entry) {
        self.a.jcc_abs(cond, self.stubs.entry(entry) as usize);
    }

    fn jump_if_null(&mut self, object: Gpr, target: Label) {
        self.a.test(S64, object, object);
        self.a.jcc(Cond::ZERO, target);
    }

    fn count_class(&mut self, hub: Gpr, record: Mem) {
        if self.settings.profiling {
            let (class, count) = class_count(record, 0);
            let miss = self.a.new_label();
            self.a.cmp(S32, hub, class);
            self.a.jcc(Cond::NotEqual, miss);
            self.a.unary(Unary::Inc, S32, count);
            self.counts.push(PendingCount { miss, done: self.a.here(), hub, record });
        }
    }

    fn finish_counts(&mut self) {
        let a = &mut *self.a;
        for PendingCount { miss, done, hub, record } in self.counts.drain(..) {
            a.bind(miss);
            let hits: [Label; PROFILED_CLASSES] = std::array::from_fn(|_| a.new_label());
            let claims = hits.map(|_| a.new_label());
            for (index, &hit) in hits.iter().enumerate().skip(1) {
                a.cmp(S32, hub, class_count(record, index).0);
                a.jcc_short(Cond::Equal, hit);
            }
            for (index, &claim) in claims.iter().enumerate() {
                a.cmp_imm(S32, class_count(record, index).0, 0);
                a.jcc_short(Cond::Equal, claim);
            }
            a.unary(Unary::Inc, S32, record.offset(offset_of!(TypeRecord, others) as i32));
            a.jmp(done);
            for index in 0..PROFILED_CLASSES {
                let (class, count) = class_count(record, index);
                a.bind(claims[index]);
                a.store(S32, class, hub);
                a.bind(hits[index]);
                a.unary(Unary::Inc, S32, count);
                a.jmp(done);
            }
        }
    }

    fn count_null(&mut self, record: Mem) {
        if self.settings.profiling {
            self.a.unary(Unary::Inc, S32, record.offset(offset_of!(TypeRecord, nulls) as i32));
        }
    }

    fn read_cell(&mut self) {
        self.a.load(S64, RAX, at(RDI, 0));
        self.a.test(S64, RAX, RAX);
        self.go_to_if(Cond::ZERO, Entry::Resolve);
        self.a.ret();
    }

    fn allocate(&mut self, is_array: bool) {
        let slow = if is_array { Entry::NewArray } else { Entry::NewInstance };
        self.a.cmp_imm(S8, at(RDI, ALIGN_16_OFFSET), 0);
        self.go_to_if(Cond::NotEqual, slow);
        if is_array {
            let longest = if self.settings.values { adaptive::MIN_LENGTH as i32 - 1 } else { MAX_INLINE_LENGTH };
            self.a.cmp_imm(S32, RSI, longest);
            self.go_to_if(Cond::Above, slow);
            self.a.movzx(S8, RCX, at(RDI, hub::ELEMENT_SHIFT_OFFSET));
            self.a.mov(S32, RDX, RSI);
            self.a.shift_cl(Shift::Shl, S64, RDX);
            self.a.add_imm(S64, RDX, (array::BASE_OFFSET + layout::OBJECT_ALIGNMENT - 1) as i32);
            self.a.and_imm(S64, RDX, -(layout::OBJECT_ALIGNMENT as i32));
            self.a.cmp_imm(S64, RDX, layout::alignment::LINE_ALIGNED_ARRAY_BYTES as i32);
            self.go_to_if(Cond::AboveEqual, slow);
        } else {
            self.a.load(S32, RDX, at(RDI, hub::INSTANCE_SIZE_OFFSET));
        }
        self.a.load(S64, RAX, thread_word(thread::TLAB_TOP_OFFSET));
        self.a.add(S64, RDX, RAX);
        self.a.cmp(S64, RDX, thread_word(thread::TLAB_END_OFFSET));
        self.go_to_if(Cond::Above, slow);
        let a = &mut *self.a;
        a.store(S64, thread_word(thread::TLAB_TOP_OFFSET), RDX);
        // Zeroes from the end, 16 bytes at a time. What is left at the start is the header.
        let (store, step) = (a.new_label(), a.new_label());
        a.zero_xmm(XMM0);
        a.jmp_short(step);
        a.bind(store);
        a.store_vector(16, at(RDX, 0), XMM0);
        a.bind(step);
        a.sub_imm(S64, RDX, 16);
        a.cmp(S64, RDX, RAX);
        a.jcc(Cond::AboveEqual, store);
        a.load(S64, RCX, at(RDI, hub::INITIAL_HEADER_OFFSET));
        a.store(S64, at(RAX, 0), RCX);
        if is_array {
            a.store(S32, at(RAX, array::LENGTH_OFFSET), RSI);
        }
        a.ret();
    }

    fn lock(&mut self) {
        let slow = self.a.new_label();
        self.jump_if_null(RDI, slow);
        let a = &mut *self.a;
        a.load(S32, R8, at(RSI, 0));
        a.cmp(S32, R8, RDX);
        a.jcc(Cond::AboveEqual, slow);
        emit::thin_lock(a, RDI, [RCX, RDX], slow);
        a.unary(Unary::Inc, S32, R8);
        a.store(S64, at(RSI, 0), R8);
        a.unary(Unary::Neg, S64, R8);
        a.store(S64, Mem::indexed(RSI, R8, 8, 0), RDI);
        a.ret();
        a.bind(slow);
        self.go_to(Entry::EnterFrameMonitor);
    }

    fn unlock(&mut self) {
        let slow = self.a.new_label();
        self.jump_if_null(RDI, slow);
        let a = &mut *self.a;
        a.load(S32, R8, at(RSI, 0));
        a.unary(Unary::Neg, S64, R8);
        // With no monitor held, this compares with the count.
        a.cmp(S64, RDI, Mem::indexed(RSI, R8, 8, 0));
        a.jcc(Cond::NotEqual, slow);
        emit::thin_unlock(a, RDI, [RCX, RDX], slow);
        a.unary(Unary::Dec, S64, at(RSI, 0));
        a.ret();
        a.bind(slow);
        self.go_to(Entry::ExitFrameMonitor);
    }

    /// Checks the array and the index, and leaves the array's hub in `rax`. Returns the element.
    fn check_element(&mut self, record: Gpr, special: Entry) -> Mem {
        self.a.test(S64, RDI, RDI);
        self.go_to_if(Cond::ZERO, Entry::ThrowNullPointer);
        self.a.cmp(S32, RSI, at(RDI, array::LENGTH_OFFSET));
        self.go_to_if(Cond::AboveEqual, Entry::ThrowIndexOutOfBounds);
        emit::load_hub(self.a, RAX, RDI);
        if self.settings.values {
            self.count_storage_of_facade(record, special);
        }
        self.count_class(RAX, at(record, 0));
        if self.settings.values {
            self.a.test_imm(S32, at(RAX, hub::FLAGS_OFFSET), hub::flags::SPECIAL_ARRAY as i32);
            self.go_to_if(Cond::NOT_ZERO, special);
        }
        self.a.mov(S32, RSI, RSI);
        Mem::indexed(RDI, RSI, self.settings.geometry.references.size() as u8, array::BASE_OFFSET as i32)
    }

    /// A facade's hub says nothing, so the profile gets that of its storage. The runtime makes the access.
    fn count_storage_of_facade(&mut self, record: Gpr, special: Entry) {
        let other = self.a.new_label();
        self.a.test_imm(S32, at(RAX, hub::FLAGS_OFFSET), hub::flags::FACADE as i32);
        self.a.jcc(Cond::ZERO, other);
        emit::load_reference(self.a, self.settings.geometry.references, RAX, at(RDI, adaptive::STORAGE_OFFSET));
        emit::load_hub(self.a, RAX, RAX);
        self.count_class(RAX, at(record, 0));
        self.go_to(special);
        self.a.bind(other);
    }

    fn load_element(&mut self) {
        let element = self.check_element(RDX, Entry::LoadElement);
        emit::load_reference(self.a, self.settings.geometry.references, RAX, element);
        self.a.ret();
    }

    fn store_element(&mut self) {
        let (null, fits, misfit) = (self.a.new_label(), self.a.new_label(), self.a.new_label());
        let element = self.check_element(RCX, Entry::StoreElement);
        let values = at(RCX, size_of::<TypeRecord>() as u32);
        self.jump_if_null(RDX, null);
        emit::load_hub(self.a, R8, RDX);
        self.count_class(R8, values);
        self.a.load(S32, RAX, at(RAX, hub::ELEMENT_OFFSET));
        emit::test_subtype_of_hub(self.a, R8, RAX, R9);
        self.a.jcc(Cond::NotEqual, misfit);
        self.a.bind(fits);
        emit::store_reference(self.a, self.settings.geometry, element, RDX, RAX);
        self.a.ret();
        self.a.bind(null);
        self.count_null(values);
        self.a.jmp(fits);
        self.a.bind(misfit);
        self.a.mov(S64, RDI, RDX);
        self.go_to(Entry::ThrowArrayStore);
    }

    fn same(&mut self) {
        let (left_is_null, by_address) = (self.a.new_label(), self.a.new_label());
        self.jump_if_null(RDI, left_is_null);
        emit::load_hub(self.a, RAX, RDI);
        self.count_class(RAX, at(RDX, 0));
        self.a.test_imm(S8, at(RDI, header::STATUS_OFFSET), header::VALUE_BIT as i32);
        self.a.jcc(Cond::ZERO, by_address);
        self.jump_if_null(RSI, by_address);
        self.a.cmp(S64, RDI, RSI);
        self.a.jcc(Cond::Equal, by_address);
        self.a.cmp(S32, RAX, at(RSI, header::CLASS_OFFSET));
        self.go_to_if(Cond::Equal, Entry::Substitutable);
        self.a.bind(by_address);
        self.a.zero(RAX);
        self.a.cmp(S64, RDI, RSI);
        self.a.setcc(Cond::Equal, RAX);
        self.a.ret();
        self.a.bind(left_is_null);
        self.count_null(at(RDX, 0));
        self.a.jmp(by_address);
    }

    /// Takes the object in `rax` and the record in `rdx`.
    fn check_type(&mut self, helper: Helper) {
        let (null, unlinked, fails) = (self.a.new_label(), self.a.new_label(), self.a.new_label());
        self.jump_if_null(RAX, null);
        emit::load_hub(self.a, RCX, RAX);
        self.count_class(RCX, at(RDX, 0));
        self.a.load(S32, R10, at(RDX, LINK));
        self.jump_if_null(R10, unlinked);
        emit::test_subtype_of_hub(self.a, RCX, R10, R11);
        if helper == Helper::Cast {
            self.a.jcc(Cond::NotEqual, fails);
        } else {
            self.a.setcc(Cond::Equal, RAX);
            self.a.movzx(S8, RAX, RAX);
        }
        self.a.ret();
        self.a.bind(null);
        self.count_null(at(RDX, 0));
        self.a.ret();
        self.a.bind(unlinked);
        self.a.mov(S32, RDI, RDX);
        self.go_to(Entry::Execute);
        self.a.bind(fails);
        self.a.mov(S64, RDI, RAX);
        self.a.mov(S32, RSI, R10);
        self.go_to(Entry::ThrowClassCast);
    }

    /// Takes a call's arguments, its record in `rbx` and a `MemberName` in `rax`. Returns the target's cell.
    fn select(&mut self, dispatch: Dispatch) {
        let (null, incompatible) = (self.a.new_label(), self.a.new_label());
        if dispatch != Dispatch::ToStatic {
            self.jump_if_null(RDI, null);
        }
        match dispatch {
            Dispatch::Virtual | Dispatch::Any => self.select_by_link(dispatch, incompatible),
            _ => self.select_by_member_name(dispatch, incompatible),
        }
        // A failure throws from the site of the call that follows.
        self.a.bind(null);
        self.a.add_imm(S64, at(RSP, 0), CELL_CALL_LENGTH);
        self.go_to(Entry::ThrowNullPointer);
        self.a.bind(incompatible);
        self.a.add_imm(S64, at(RSP, 0), CELL_CALL_LENGTH);
        self.a.mov(S32, RSI, R11);
        self.go_to(Entry::ThrowIncompatibleReceiver);
    }

    /// Leaves in `r10` the secondary entry of the interface in `r11`.
    fn find_interface(&mut self, hub: Gpr, missing: Label) {
        self.a.mov(S32, R10, R11);
        emit::find_secondary(self.a, hub, R10);
        self.a.cmp(S32, R11, at(R10, 0));
        self.a.jcc(Cond::NotEqual, missing);
    }

    fn select_by_link(&mut self, dispatch: Dispatch, incompatible: Label) {
        emit::load_hub(self.a, RAX, RDI);
        self.count_class(RAX, at(RBX, 0));
        self.a.load(S32, R12, at(RBX, LINK));
        if dispatch == Dispatch::Any {
            let (check, checked, in_class) = (self.a.new_label(), self.a.new_label(), self.a.new_label());
            let in_vtable = self.a.new_label();
            self.a.load(S32, R11, at(RBX, offset_of!(TypeRecord, required) as u32));
            self.a.test(S32, R11, R11);
            self.a.jcc(Cond::NOT_ZERO, check);
            self.a.bind(checked);
            self.a.load(S32, R11, at(RBX, LINK + 4));
            self.jump_if_null(R11, in_class);
            self.find_interface(RAX, incompatible);
            self.a.load(S32, RAX, at(R10, secondary::METHODS_OFFSET));
            self.a.load(S32, RAX, Mem::indexed(RAX, R12, 1, 0));
            self.a.ret();
            self.a.bind(check);
            self.find_interface(RAX, incompatible);
            self.a.jmp(checked);
            self.a.bind(in_class);
            self.a.test_imm(S8, R12, CallLink::EXACT as i32);
            self.a.jcc_short(Cond::ZERO, in_vtable);
            self.a.lea(S32, RAX, Mem::base(R12, -(CallLink::EXACT as i32)));
            self.a.ret();
            self.a.bind(in_vtable);
        }
        self.a.load(S32, RAX, Mem::indexed(RAX, R12, 1, 0));
        self.a.ret();
    }

    /// The field of `object` whose offset is at `link_field` in the record's `HandleLink`.
    fn handle_field(&mut self, object: Gpr, link_field: usize) -> Mem {
        self.a.movzx(S8, R10, at(RBX, LINK + link_field as u32));
        Mem::indexed(object, R10, 1, 0)
    }

    fn load_handle_field(&mut self, dst: Gpr, object: Gpr, link_field: usize) {
        let field = self.handle_field(object, link_field);
        emit::load_reference(self.a, self.settings.geometry.references, dst, field);
    }

    fn select_by_member_name(&mut self, dispatch: Dispatch, incompatible: Label) {
        if dispatch == Dispatch::Basic {
            self.load_handle_field(RAX, RDI, offset_of!(HandleLink, form));
            self.load_handle_field(RAX, RAX, offset_of!(HandleLink, entry));
        }
        if matches!(dispatch, Dispatch::ToVirtual | Dispatch::ToInterface) {
            let exact = self.a.new_label();
            emit::load_hub(self.a, R13, RDI);
            self.count_class(R13, at(RBX, 0));
            let index = self.handle_field(RAX, offset_of!(HandleLink, index));
            self.a.load(S64, R12, index);
            self.a.test(S64, R12, R12);
            self.a.jcc(Cond::Sign, exact);
            if dispatch == Dispatch::ToVirtual {
                self.a.load(S32, RAX, Mem::indexed(R13, R12, 4, hub::vtable_offset(0) as i32));
            } else {
                self.load_handle_field(R11, RAX, offset_of!(HandleLink, class));
                self.a.load(S32, R11, at(R11, hub::MIRROR_HUB_OFFSET));
                self.find_interface(R13, incompatible);
                self.a.load(S32, RAX, at(R10, secondary::METHODS_OFFSET));
                self.a.load(S32, RAX, Mem::indexed(RAX, R12, 4, 0));
            }
            self.a.ret();
            self.a.bind(exact);
        }
        let target = self.handle_field(RAX, offset_of!(HandleLink, target));
        self.a.load(S64, RAX, target);
        self.a.ret();
    }
}
