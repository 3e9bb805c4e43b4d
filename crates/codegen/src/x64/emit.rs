//! Instruction sequences that both compilers and the stubs share: references, cards, type checks and locks.

use asm::Label;
use asm::x64::*;
use layout::reference::{CARD_SHIFT, DIRTY_CARD};
use layout::{HeapGeometry, RefEncoding, header, hub, monitor, secondary, thread};

use super::THREAD;

pub const fn at(base: Gpr, offset: u32) -> Mem {
    Mem::base(base, offset as i32)
}

pub const fn thread_word(offset: u32) -> Mem {
    at(THREAD, offset)
}

/// The size of a reference in the heap.
pub const fn reference_size(encoding: RefEncoding) -> Size {
    Size::of_bytes(encoding.size())
}

/// Turns a stored reference into an address, in place. May change the flags.
pub fn decode(a: &mut Assembler, encoding: RefEncoding, register: Gpr) {
    if encoding.address_shift() != 0 {
        a.shift_imm(Shift::Shl, S64, register, encoding.address_shift());
    }
}

/// The register that holds the stored form of `address`: `temp`, or `address` itself. May change the flags.
pub fn encode(a: &mut Assembler, encoding: RefEncoding, address: Gpr, temp: Gpr) -> Gpr {
    if encoding.address_shift() == 0 {
        return address;
    }
    if temp != address {
        a.mov(S64, temp, address);
    }
    a.shift_imm(Shift::Shr, S64, temp, encoding.address_shift());
    temp
}

pub fn load_reference(a: &mut Assembler, encoding: RefEncoding, dst: Gpr, slot: Mem) {
    a.load(reference_size(encoding), dst, slot);
    decode(a, encoding, dst);
}

/// Stores `value` and dirties the card. `slot` must not use `temp`.
pub fn store_reference(a: &mut Assembler, geometry: HeapGeometry, slot: Mem, value: Gpr, temp: Gpr) {
    let stored = encode(a, geometry.references, value, temp);
    a.store(reference_size(geometry.references), slot, stored);
    mark_card(a, geometry, slot, temp);
}

/// Changes the flags. `slot` may use `temp`.
pub fn mark_card(a: &mut Assembler, geometry: HeapGeometry, slot: Mem, temp: Gpr) {
    let card = find_card(a, geometry, slot, temp);
    a.store_imm(S8, card, DIRTY_CARD.into());
}

/// As for [`mark_card`].
pub fn find_card(a: &mut Assembler, geometry: HeapGeometry, slot: Mem, temp: Gpr) -> Mem {
    a.lea(S64, temp, slot);
    a.shift_imm(Shift::Shr, S64, temp, CARD_SHIFT as u8);
    let bias = i32::try_from(geometry.card_base).unwrap_or_else(|_| {
        // The table lies below 2 GB, so the low half of the sum is all of it.
        a.add_imm(S32, temp, geometry.card_base as i32);
        0
    });
    Mem::base(temp, bias)
}

pub fn load_hub(a: &mut Assembler, dst: Gpr, object: Gpr) {
    a.load(S32, dst, at(object, header::CLASS_OFFSET));
}

/// Replaces the type id in `id` with the address of the only entry of `hub`'s secondary table that could hold it.
pub fn find_secondary(a: &mut Assembler, hub: Gpr, id: Gpr) {
    a.imul(S64, id, at(hub, hub::SECONDARY_MULTIPLIER_OFFSET));
    a.shift_imm(Shift::Shr, S64, id, secondary::HASH_SHIFT as u8);
    a.and(S32, id, at(hub, hub::SECONDARY_MASK_OFFSET));
    a.add(S32, id, at(hub, hub::SECONDARY_TABLE_OFFSET));
}

/// Sets the zero flag if `hub` is a subtype of the class with this `type_id` and `check_offset`.
/// `temp` is used only if `check_offset` is zero, and then is left at the secondary entry.
pub fn test_subtype(a: &mut Assembler, hub: Gpr, type_id: u32, check_offset: u32, temp: Gpr) {
    if check_offset != 0 {
        return a.cmp_imm(S32, at(hub, check_offset), type_id as i32);
    }
    a.mov_imm32(temp, type_id as i32);
    find_secondary(a, hub, temp);
    a.cmp_imm(S32, at(temp, 0), type_id as i32);
}

/// Sets the zero flag if `hub` is a subtype of the hub in `supertype`. Keeps both.
pub fn test_subtype_of_hub(a: &mut Assembler, hub: Gpr, supertype: Gpr, temp: Gpr) {
    let (in_display, found) = (a.new_label(), a.new_label());
    a.load(S32, temp, at(supertype, hub::CHECK_OFFSET_OFFSET));
    a.test(S32, temp, temp);
    a.jcc_short(Cond::NOT_ZERO, in_display);
    a.load(S32, temp, at(supertype, hub::TYPE_ID_OFFSET));
    find_secondary(a, hub, temp);
    a.jmp_short(found);
    a.bind(in_display);
    a.add(S32, temp, hub);
    a.bind(found);
    a.load(S32, temp, at(temp, 0));
    a.cmp(S32, temp, at(supertype, hub::TYPE_ID_OFFSET));
}

/// Loads into `cell` the method cell for method `index` of `interface`, or jumps to `missing` if `hub` does not
/// implement it. `cell` must differ from `hub`.
pub fn interface_lookup(a: &mut Assembler, hub: Gpr, interface: u32, index: u32, cell: Gpr, missing: Label) {
    test_subtype(a, hub, interface, 0, cell);
    a.jcc(Cond::NotEqual, missing);
    a.load(S32, cell, at(cell, secondary::METHODS_OFFSET));
    a.load(S32, cell, at(cell, 4 * index));
}

/// The entry `back` places before the end of the lock stack. Before its start lies the count, which is no address.
fn lock_stack_entry(count: Gpr, back: i32) -> Mem {
    Mem::indexed(THREAD, count, 8, thread::LOCK_STACK_OFFSET as i32 - 8 * back)
}

/// As a whole word, or reading it as an entry would have to wait until the store has reached the cache.
fn store_lock_count(a: &mut Assembler, count: Gpr) {
    a.store(S64, thread_word(thread::LOCK_COUNT_OFFSET), count);
}

/// Locks a non-null object, or changes nothing and jumps to `slow`, as it does for a value object. Uses `rax` too.
pub fn thin_lock(a: &mut Assembler, object: Gpr, [count, temp]: [Gpr; 2], slow: Label) {
    let locked = a.new_label();
    a.load(S32, count, thread_word(thread::LOCK_COUNT_OFFSET));
    a.cmp_imm(S32, count, thread::LOCK_STACK_CAPACITY as i32);
    a.jcc(Cond::AboveEqual, slow);
    a.cmp(S64, object, lock_stack_entry(count, 1));
    a.jcc_short(Cond::Equal, locked);
    a.load(S32, RAX, at(object, header::STATUS_OFFSET));
    a.and_imm(S32, RAX, !(header::LOCK_MASK | header::VALUE_BIT) as i32);
    a.lea(S32, temp, at(RAX, header::THIN_LOCKED));
    a.lock_cmpxchg(S32, at(object, header::STATUS_OFFSET), temp);
    a.jcc(Cond::NotEqual, slow);
    a.bind(locked);
    a.store(S64, lock_stack_entry(count, 0), object);
    a.unary(Unary::Inc, S32, count);
    store_lock_count(a, count);
}

/// Unlocks a non-null object, or changes nothing and jumps to `slow`. Uses `rax` too.
pub fn thin_unlock(a: &mut Assembler, object: Gpr, [count, temp]: [Gpr; 2], slow: Label) {
    let unlocked = a.new_label();
    a.load(S32, count, thread_word(thread::LOCK_COUNT_OFFSET));
    a.cmp(S64, object, lock_stack_entry(count, 1));
    a.jcc(Cond::NotEqual, slow);
    a.cmp(S64, object, lock_stack_entry(count, 2));
    a.jcc_short(Cond::Equal, unlocked);
    a.load(S32, temp, at(object, header::STATUS_OFFSET));
    a.and_imm(S32, temp, !header::LOCK_MASK as i32);
    a.lea(S32, RAX, at(temp, header::THIN_LOCKED));
    a.lock_cmpxchg(S32, at(object, header::STATUS_OFFSET), temp);
    a.jcc(Cond::NotEqual, slow);
    a.bind(unlocked);
    a.unary(Unary::Dec, S32, count);
    store_lock_count(a, count);
}

/// Loads the address of the object's monitor, and the thread's name as an owner.
fn find_monitor(a: &mut Assembler, object: Gpr, [found, owner]: [Gpr; 2], slow: Label) {
    a.load(S32, found, at(object, header::STATUS_OFFSET));
    a.lea(S32, owner, Mem::base(found, -(header::INFLATED as i32)));
    a.test_imm(S32, owner, (header::LOCK_MASK | !(((monitor::LISTED as u32) << header::HASH_SHIFT) - 1)) as i32);
    a.jcc(Cond::NotEqual, slow);
    a.shift_imm(Shift::Shr, S32, found, header::HASH_SHIFT as u8);
    a.load(S64, owner, thread_word(thread::MONITORS_OFFSET));
    a.load(S64, found, Mem::indexed(owner, found, 8, 0));
    a.load(S64, owner, thread_word(thread::MONITOR_OWNER_OFFSET));
}

/// Locks an object whose monitor is free or the thread's own, or changes nothing and jumps to `slow`. Uses `rax` too.
pub fn monitor_lock(a: &mut Assembler, object: Gpr, [found, temp]: [Gpr; 2], slow: Label) {
    let owned = a.new_label();
    find_monitor(a, object, [found, temp], slow);
    a.cmp(S64, temp, at(found, monitor::OWNER_OFFSET));
    a.jcc_short(Cond::Equal, owned);
    a.load(S32, RAX, at(found, monitor::STATE_OFFSET));
    a.test_imm(S32, RAX, monitor::LOCKED as i32);
    a.jcc(Cond::NotEqual, slow);
    a.lea(S32, temp, at(RAX, monitor::LOCKED));
    a.lock_cmpxchg(S32, at(found, monitor::STATE_OFFSET), temp);
    a.jcc(Cond::NotEqual, slow);
    a.load(S64, temp, thread_word(thread::MONITOR_OWNER_OFFSET));
    a.store(S64, at(found, monitor::OWNER_OFFSET), temp);
    a.store_imm(S32, at(found, monitor::ENTRIES_OFFSET), 0);
    a.bind(owned);
    a.unary(Unary::Inc, S32, at(found, monitor::ENTRIES_OFFSET));
}

/// Leaves an object's monitor if that wakes no thread, or changes nothing and jumps to `slow`. Uses `rax` too.
pub fn monitor_unlock(a: &mut Assembler, object: Gpr, [found, temp]: [Gpr; 2], slow: Label) {
    let [last, release, done] = [(); 3].map(|()| a.new_label());
    find_monitor(a, object, [found, temp], slow);
    a.cmp(S64, temp, at(found, monitor::OWNER_OFFSET));
    a.jcc(Cond::NotEqual, slow);
    a.cmp_imm(S32, at(found, monitor::ENTRIES_OFFSET), 1);
    a.jcc_short(Cond::Equal, last);
    a.unary(Unary::Dec, S32, at(found, monitor::ENTRIES_OFFSET));
    a.jmp_short(done);
    a.bind(last);
    a.load(S32, RAX, at(found, monitor::STATE_OFFSET));
    a.test_imm(S32, RAX, monitor::UNMOUNTED_QUEUED as i32);
    a.jcc(Cond::NotEqual, slow);
    a.test_imm(S32, RAX, monitor::QUEUED as i32);
    a.jcc_short(Cond::Equal, release);
    a.test_imm(S32, RAX, monitor::WAKING as i32);
    a.jcc(Cond::Equal, slow);
    a.bind(release);
    a.store_imm(S64, at(found, monitor::OWNER_OFFSET), 0);
    a.lea(S32, temp, Mem::base(RAX, -(monitor::LOCKED as i32)));
    a.lock_cmpxchg(S32, at(found, monitor::STATE_OFFSET), temp);
    a.jcc_short(Cond::Equal, done);
    a.load(S64, temp, thread_word(thread::MONITOR_OWNER_OFFSET));
    a.store(S64, at(found, monitor::OWNER_OFFSET), temp);
    a.jmp(slow);
    a.bind(done);
}

/// Java's conversion of a `float` or `double` to an integer, which saturates and takes NaN to zero.
pub fn float_to_int(a: &mut Assembler, to: Size, from: Precision, dst: Gpr, src: Xmm, temp: Xmm) {
    let (done, not_a_number) = (a.new_label(), a.new_label());
    a.truncate_to_int(to, from, dst, src);
    // Only the smallest integer overflows here.
    a.cmp_imm(to, dst, 1);
    a.jcc_short(Cond::NoOverflow, done);
    a.zero_xmm(temp);
    a.compare_float(from, src, temp);
    a.jcc_short(Cond::Parity, not_a_number);
    a.jcc_short(Cond::Below, done);
    a.unary(Unary::Not, to, dst);
    a.jmp_short(done);
    a.bind(not_a_number);
    a.zero(dst);
    a.bind(done);
}
