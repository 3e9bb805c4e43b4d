//! Instruction sequences that both compilers and the stubs share: ordered accesses, references, cards, type checks and
//! thin locks. All may destroy both scratch registers.

use asm::aarch64::*;
use layout::reference::{CARD_SHIFT, DIRTY_CARD};
use layout::{HeapGeometry, RefEncoding, header, hub, method_cell, secondary, thread};
use optimizer::ir::{Fence, Order};

use super::{RESULT, TEMP, THREAD};
use crate::abi::ordering;

pub const fn at(base: Gpr, offset: u32) -> Mem {
    Mem::Offset(base, offset as i32)
}

pub const fn thread_word(offset: u32) -> Mem {
    at(THREAD, offset)
}

/// The address in `TEMP`.
pub fn absolute(a: &mut Assembler, address: u64) -> Mem {
    a.mov_imm(S64, TEMP, address as i64);
    at(TEMP, 0)
}

pub fn push_frame(a: &mut Assembler) {
    a.stp([FP, LR], Mem::PreIndex(SP, -16));
    a.mov(S64, FP, SP);
}

pub fn pop_frame(a: &mut Assembler) {
    a.mov(S64, SP, FP);
    a.ldp([FP, LR], Mem::PostIndex(SP, 16));
}

/// Calls the method whose cell is in `RESULT`.
pub fn call_cell(a: &mut Assembler) {
    a.load(S64, TEMP, at(RESULT, method_cell::ENTRY_OFFSET));
    a.blr(TEMP);
}

/// Calls a C function, and moves its result to where Java has it.
pub fn call_c(a: &mut Assembler, function: u64) {
    a.mov_imm(S64, TEMP, function as i64);
    a.blr(TEMP);
    a.mov(S64, RESULT, X0);
}

/// Jumps to `slow` if `end` is at or below the stack limit.
pub fn poll(a: &mut Assembler, end: Gpr, slow: Label) {
    a.load(S64, SCRATCH, thread_word(thread::STACK_LIMIT_OFFSET));
    a.cmp(S64, end, SCRATCH);
    a.jcc(Cond::Ls, slow);
}

pub const fn sync(order: Order) -> Sync {
    Sync {
        acquire: matches!(order, Order::Acquire | Order::Volatile),
        release: matches!(order, Order::Release | Order::Volatile),
    }
}

pub fn fence(a: &mut Assembler, fence: Fence) {
    match fence {
        Fence::Acquire => a.dmb(Barrier::LoadsBeforeAll),
        Fence::StoreStore => a.dmb(Barrier::StoresBeforeStores),
        Fence::Release | Fence::Full => a.dmb(Barrier::All),
        Fence::SpinWait => a.spin_hint(),
    }
}

/// A value in memory, and the register that holds it.
#[derive(Clone, Copy)]
pub enum Datum {
    Unsigned(Size, Gpr),
    /// One or two bytes.
    Signed(Size, Gpr),
    /// This many bytes.
    Vector(u32, Vr),
}

impl Datum {
    pub fn bytes(self) -> u32 {
        match self {
            Datum::Unsigned(size, _) | Datum::Signed(size, _) => size.bytes(),
            Datum::Vector(bytes, _) => bytes,
        }
    }
}

/// An ordered datum has at most eight bytes. If `src` is simplified or, when ordered, a plain register, the first
/// instruction makes the access.
pub fn load(a: &mut Assembler, dst: Datum, src: Mem, order: Order) {
    if !sync(order).acquire {
        return match dst {
            Datum::Unsigned(size, dst) => a.load(size, dst, src),
            Datum::Signed(size, dst) => a.load_signed(size, dst, src),
            Datum::Vector(bytes, dst) => a.load_vector(bytes, dst, src),
        };
    }
    let (size, address) = (Size::of_bytes(dst.bytes()), a.address_in(SCRATCH, src));
    match dst {
        Datum::Unsigned(_, dst) => a.ldar(size, dst, address),
        Datum::Signed(_, dst) => {
            a.ldar(size, dst, address);
            a.extract(true, S32, dst, dst, 0, size.bits());
        }
        Datum::Vector(_, dst) => {
            a.ldar(size, SCRATCH, address);
            a.move_to_vector(size, dst, SCRATCH);
        }
    }
}

/// An ordered datum has at most eight bytes.
pub fn store(a: &mut Assembler, src: Datum, dst: Mem, order: Order) {
    let size = || Size::of_bytes(src.bytes());
    match (src, sync(order).release) {
        (Datum::Vector(bytes, src), false) => a.store_vector(bytes, src, dst),
        (Datum::Unsigned(_, src) | Datum::Signed(_, src), false) => a.store(size(), src, dst),
        (Datum::Unsigned(_, src) | Datum::Signed(_, src), true) => {
            let address = a.address_in(SCRATCH, dst);
            a.stlr(size(), src, address);
        }
        (Datum::Vector(_, src), true) => {
            a.lea(SCRATCH, dst);
            a.move_from_vector(size(), TEMP, src);
            a.stlr(size(), TEMP, SCRATCH);
        }
    }
    if order == Order::Volatile && a.features.is_emulated {
        a.dmb(Barrier::All);
    }
}

/// The size of a reference in the heap.
pub const fn reference_size(encoding: RefEncoding) -> Size {
    Size::of_bytes(encoding.size())
}

/// Turns a stored reference into an address, in place.
pub fn decode(a: &mut Assembler, encoding: RefEncoding, register: Gpr) {
    if encoding.address_shift() != 0 {
        a.shift_imm(Shift::Lsl, S64, register, register, encoding.address_shift().into());
    }
}

/// The register that holds the stored form of `address`: `temp`, or `address` itself.
pub fn encode(a: &mut Assembler, encoding: RefEncoding, address: Gpr, temp: Gpr) -> Gpr {
    if encoding.address_shift() == 0 {
        return address;
    }
    a.shift_imm(Shift::Lsr, S64, temp, address, encoding.address_shift().into());
    temp
}

pub fn load_reference(a: &mut Assembler, encoding: RefEncoding, dst: Gpr, slot: Mem) {
    a.load(reference_size(encoding), dst, slot);
    decode(a, encoding, dst);
}

/// Stores `value` and dirties the card. `slot` must not use `temp`.
pub fn store_reference(a: &mut Assembler, geometry: HeapGeometry, slot: Mem, value: Gpr, temp: Gpr, order: Order) {
    let stored = encode(a, geometry.references, value, temp);
    store(a, Datum::Unsigned(reference_size(geometry.references), stored), slot, order);
    mark_card(a, geometry, slot);
}

pub fn mark_card(a: &mut Assembler, geometry: HeapGeometry, slot: Mem) {
    let address = a.address_in(TEMP, slot);
    a.mov_imm(S64, SCRATCH, geometry.card_base);
    a.alu_shifted(Alu::Add, S64, SCRATCH, SCRATCH, (address, Shift::Lsr, CARD_SHIFT));
    a.mov_imm(S32, TEMP, DIRTY_CARD.into());
    a.store(S8, TEMP, at(SCRATCH, 0));
}

/// Adds to a 32-bit counter that is close to its base, and sets the flags.
pub fn add_to_counter(a: &mut Assembler, counter: Mem, by: i64) {
    a.load(S32, SCRATCH, counter);
    a.alu_imm(Alu::Adds, S32, SCRATCH, SCRATCH, by);
    a.store(S32, SCRATCH, counter);
}

pub fn load_hub(a: &mut Assembler, dst: Gpr, object: Gpr) {
    a.load(S32, dst, at(object, header::CLASS_OFFSET));
}

/// Sets `entry` to the address of the only entry of `hub`'s secondary table that could hold the type id in `id`.
pub fn find_secondary(a: &mut Assembler, entry: Gpr, hub: Gpr, id: Gpr) {
    a.load(S64, SCRATCH, at(hub, hub::SECONDARY_MULTIPLIER_OFFSET));
    a.binary(Binary::Mul, S64, entry, id, SCRATCH);
    a.load(S32, SCRATCH, at(hub, hub::SECONDARY_MASK_OFFSET));
    a.alu_shifted(Alu::And, S64, entry, SCRATCH, (entry, Shift::Lsr, secondary::HASH_SHIFT));
    a.load(S32, SCRATCH, at(hub, hub::SECONDARY_TABLE_OFFSET));
    a.alu(Alu::Add, S32, entry, entry, SCRATCH);
}

/// Sets the zero flag if `hub` is a subtype of the hub in `supertype`. Keeps both.
pub fn test_subtype_of_hub(a: &mut Assembler, hub: Gpr, supertype: Gpr, temp: Gpr) {
    let (in_display, found) = (a.new_label(), a.new_label());
    a.load(S32, TEMP, at(supertype, hub::TYPE_ID_OFFSET));
    a.load(S32, temp, at(supertype, hub::CHECK_OFFSET_OFFSET));
    a.cbnz(S32, temp, in_display);
    find_secondary(a, temp, hub, TEMP);
    a.jmp(found);
    a.bind(in_display);
    a.alu(Alu::Add, S32, temp, temp, hub);
    a.bind(found);
    a.load(S32, temp, at(temp, 0));
    a.cmp(S32, temp, TEMP);
}

/// The entry `back` places before the end of the lock stack. Before its start lies the count, which is no address.
fn lock_stack_entry(count: Gpr, back: i32) -> Mem {
    Mem::indexed(THREAD, count, Extend::Uxtw, 3, thread::LOCK_STACK_OFFSET as i32 - 8 * back)
}

fn compare_with_lock_stack(a: &mut Assembler, object: Gpr, count: Gpr, back: i32) {
    a.load(S64, TEMP, lock_stack_entry(count, back));
    a.cmp(S64, object, TEMP);
}

/// Replaces the object's status `expected` with the one in `TEMP`, or jumps to `slow`.
fn replace_status(a: &mut Assembler, object: Gpr, expected: Gpr, order: Order, slow: Label) {
    const { assert!(header::STATUS_OFFSET == 0) };
    a.mov(S32, SCRATCH, expected);
    a.cas(sync(order), S32, SCRATCH, TEMP, object);
    a.cmp(S32, SCRATCH, expected);
    a.jcc(Cond::Ne, slow);
}

fn change_lock_count(a: &mut Assembler, count: Gpr, by: i64) {
    a.add_imm(S32, count, count, by);
    // As a whole word, or reading it as an entry would have to wait until the store has reached the cache.
    a.store(S64, count, thread_word(thread::LOCK_COUNT_OFFSET));
}

/// Locks a non-null object, or changes nothing and jumps to `slow`, as it does for a value object.
pub fn thin_lock(a: &mut Assembler, object: Gpr, [count, status]: [Gpr; 2], slow: Label) {
    let locked = a.new_label();
    a.load(S32, count, thread_word(thread::LOCK_COUNT_OFFSET));
    a.cmp_imm(S32, count, thread::LOCK_STACK_CAPACITY as i64);
    a.jcc(Cond::Hs, slow);
    compare_with_lock_stack(a, object, count, 1);
    a.jcc(Cond::Eq, locked);
    a.load(S32, status, at(object, header::STATUS_OFFSET));
    a.alu_imm(Alu::Bic, S32, status, status, (header::LOCK_MASK | header::VALUE_BIT).into());
    a.add_imm(S32, TEMP, status, header::THIN_LOCKED.into());
    replace_status(a, object, status, ordering::LOCK, slow);
    a.bind(locked);
    a.store(S64, object, lock_stack_entry(count, 0));
    change_lock_count(a, count, 1);
}

/// Unlocks a non-null object, or changes nothing and jumps to `slow`.
pub fn thin_unlock(a: &mut Assembler, object: Gpr, [count, status]: [Gpr; 2], slow: Label) {
    let unlocked = a.new_label();
    a.load(S32, count, thread_word(thread::LOCK_COUNT_OFFSET));
    compare_with_lock_stack(a, object, count, 1);
    a.jcc(Cond::Ne, slow);
    compare_with_lock_stack(a, object, count, 2);
    a.jcc(Cond::Eq, unlocked);
    a.load(S32, TEMP, at(object, header::STATUS_OFFSET));
    a.alu_imm(Alu::Bic, S32, TEMP, TEMP, header::LOCK_MASK.into());
    a.add_imm(S32, status, TEMP, header::THIN_LOCKED.into());
    replace_status(a, object, status, ordering::UNLOCK, slow);
    a.bind(unlocked);
    change_lock_count(a, count, -1);
}

/// Zeroes from `end`, which it destroys, down to the object's eighth byte or its start.
pub fn zero_backwards(a: &mut Assembler, object: Gpr, end: Gpr) {
    let (done, again) = (a.new_label(), a.here());
    a.add_imm(S64, end, end, -16);
    a.cmp(S64, end, object);
    a.jcc(Cond::Lo, done);
    a.stp([ZR, ZR], at(end, 0));
    a.jmp(again);
    a.bind(done);
}

pub fn gpr_pairs(numbers: std::ops::Range<u8>) -> impl Iterator<Item = [Gpr; 2]> + Clone {
    numbers.step_by(2).map(|number| [Gpr(number), Gpr(number + 1)])
}

pub fn vector_pairs(numbers: std::ops::Range<u8>) -> impl Iterator<Item = [Vr; 2]> + Clone {
    numbers.step_by(2).map(|number| [Vr(number), Vr(number + 1)])
}
