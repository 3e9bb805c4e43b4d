//! The natives of `jdk.internal.misc.Unsafe` that read and write references.
//!
//! Many fields and elements that hold a pointer on HotSpot are flat here, so each native serves both kinds.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::fence;

use runtime::handle::address_of;
use runtime::native::Natives;
use runtime::values::FlatSlot;
use runtime::{Handle, JResult, Thread, gc};

use super::unsafe_memory::{UNSAFE, address};

type Object = Option<Handle>;

pub(super) fn register(natives: &mut Natives) {
    natives.add(UNSAFE, "getReference", get);
    natives.add(UNSAFE, "putReference", put);
    natives.add(UNSAFE, "getReferenceVolatile", |t: &mut Thread, this, base, offset| {
        runtime::ordering::before_volatile_load();
        get(t, this, base, offset).inspect(|_| fence(Acquire))
    });
    natives.add(UNSAFE, "putReferenceVolatile", |t: &mut Thread, this, base, offset, value| {
        fence(Release);
        put(t, this, base, offset, value).inspect(|()| fence(SeqCst))
    });
    natives.add(UNSAFE, "compareAndSetReference", |t: &mut Thread, _: Handle, base, offset, expected, new| {
        exchange(t, base, offset, expected, new).map(|(_, has_stored)| has_stored)
    });
    natives.add(UNSAFE, "compareAndExchangeReference", |t: &mut Thread, _: Handle, base, offset, expected, new| {
        exchange(t, base, offset, expected, new).map(|(witness, _)| witness)
    });
}

fn flat_slot(base: Object, offset: i64) -> Option<FlatSlot> {
    FlatSlot::taken_for_reference(base?, offset)
}

fn get(t: &mut Thread, _: Handle, base: Object, offset: i64) -> JResult<Object> {
    match flat_slot(base, offset) {
        Some(slot) => slot.load(t),
        // SAFETY: Java code vouches for the slot.
        None => Ok(t.handle(unsafe { gc::load_ref(address(base, offset)) })),
    }
}

fn put(t: &mut Thread, _: Handle, base: Object, offset: i64, value: Object) -> JResult<()> {
    if let Some(slot) = flat_slot(base, offset) {
        return slot.store(t, value);
    }
    // SAFETY: Java code vouches for the slot.
    unsafe { gc::store_ref(address(base, offset), address_of(value)) };
    Ok(())
}

/// What the slot held, and whether it was replaced.
fn exchange(t: &mut Thread, base: Object, offset: i64, expected: Object, new: Object) -> JResult<(Object, bool)> {
    if let Some(slot) = flat_slot(base, offset) {
        return slot.compare_and_exchange(t, expected, new).inspect(|_| fence(SeqCst));
    }
    // SAFETY: Java code vouches for the slot.
    let witness = unsafe { gc::compare_exchange_ref(address(base, offset), address_of(expected), address_of(new)) };
    Ok((t.handle(witness), witness == address_of(expected)))
}
