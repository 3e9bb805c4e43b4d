//! Reads and writes references.
//!
//! Many fields and elements that hold a pointer on HotSpot are flat here, so each native serves both kinds.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::fence;

use runtime::values::FlatSlot;
use runtime::{Handle, JResult, Slot, Thread};

use super::memory;

type Object<'a> = Option<Handle<'a>>;

fn flat_slot(base: Object<'_>, offset: i64) -> Option<FlatSlot<'_>> {
    FlatSlot::taken_for_reference(base?, offset)
}

/// An adaptive array's references lie in its storage.
fn holder<'s: 'a, 'a>(t: &mut Thread<'s>, base: Object<'a>) -> JResult<Object<'a>> {
    let Some(object) = base else { return Ok(None) };
    Ok(runtime::values::adaptive::with_pointers(t, object)?.or(base))
}

fn slot<'t>(t: &'t Thread, base: Object, offset: i64) -> Slot<'t> {
    // SAFETY: Java code vouches that a reference is stored there.
    unsafe { Slot::new(memory::address(t, base, offset)) }
}

pub(super) fn get<'s>(t: &mut Thread<'s>, _: Handle, base: Object, offset: i64) -> JResult<Object<'s>> {
    let base = holder(t, base)?;
    match flat_slot(base, offset) {
        Some(slot) => slot.load(t),
        None => Ok(t.handle_or_null(slot(t, base, offset).load())),
    }
}

pub(super) fn get_volatile<'s>(t: &mut Thread<'s>, this: Handle, base: Object, offset: i64) -> JResult<Object<'s>> {
    runtime::fields::before_volatile_load();
    get(t, this, base, offset).inspect(|_| fence(Acquire))
}

pub(super) fn put(t: &mut Thread, _: Handle, base: Object, offset: i64, value: Object) -> JResult<()> {
    let base = holder(t, base)?;
    if let Some(slot) = flat_slot(base, offset) {
        return slot.store(t, value);
    }
    slot(t, base, offset).store(t.raw_or_null(value));
    Ok(())
}

pub(super) fn put_volatile(t: &mut Thread, this: Handle, base: Object, offset: i64, value: Object) -> JResult<()> {
    fence(Release);
    put(t, this, base, offset, value).inspect(|()| fence(SeqCst))
}

/// What the slot held, and whether it was replaced.
fn try_exchange<'s>(
    t: &mut Thread<'s>,
    base: Object,
    offset: i64,
    expected: Object,
    new: Object,
) -> JResult<(Object<'s>, bool)> {
    let base = holder(t, base)?;
    if let Some(slot) = flat_slot(base, offset) {
        return slot.compare_and_exchange(t, expected, new).inspect(|_| fence(SeqCst));
    }
    let expected = t.raw_or_null(expected);
    let witness = slot(t, base, offset).compare_exchange(expected, t.raw_or_null(new));
    Ok((t.handle_or_null(witness), witness == expected))
}

pub(super) fn exchange<'s>(
    t: &mut Thread<'s>,
    _: Handle,
    base: Object,
    offset: i64,
    expected: Object,
    new: Object,
) -> JResult<Object<'s>> {
    Ok(try_exchange(t, base, offset, expected, new)?.0)
}

pub(super) fn compare_and_set(
    t: &mut Thread,
    _: Handle,
    base: Object,
    offset: i64,
    expected: Object,
    new: Object,
) -> JResult<bool> {
    Ok(try_exchange(t, base, offset, expected, new)?.1)
}
