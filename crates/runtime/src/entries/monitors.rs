//! The monitors of a baseline frame, and the rule that a method releases exactly those that it took (JVMS 2.11.10).

use classfile::VmAnnotations;
use layout::Bits;
use smallvec::SmallVec;

use crate::frames::{Frame, Jump};
use crate::sync::monitor_list;
use crate::thread::java_value::IntoBits;
use crate::{Handle, JResult, Thread, Thrown, post, sync, vm};

fn held(frame: &Frame) -> u16 {
    frame.read(frame.baseline().frame.monitor_count()).0 as u16
}

fn set_held(frame: &Frame, count: u16) {
    frame.write(frame.baseline().frame.monitor_count(), Bits(count.into()));
}

fn content<'s>(t: &Thread<'s>, frame: &Frame, index: u16) -> Handle<'s> {
    t.handle(frame.monitor(t, index))
}

/// Optimized code cannot take such a frame over.
pub(super) fn has_outgrown_slots(t: &Thread, frame: &Frame) -> bool {
    frame.baseline().frame.monitors != 0
        && (0..held(frame)).any(|index| monitor_list::is_list(t, content(t, frame, index)))
}

fn throw_unbalanced(t: &mut Thread) -> Thrown {
    t.throw_plain("java/lang/IllegalMonitorStateException")
}

/// The jump unmounts a virtual thread, which holds the monitor when it goes on.
pub(super) fn enter(t: &mut Thread, frame: &Frame, object: Handle) -> JResult<Option<Jump>> {
    if vm().options.diagnose_value_based_locks != 0 && object.class().annotations().contains(VmAnnotations::VALUE_BASED)
    {
        post!(t, ValueBasedLocking(object));
    }
    let (layout, count) = (frame.baseline().frame, held(frame));
    let (index, entry) = match count == layout.monitors {
        true => (count - 1, monitor_list::prepend(t, object, content(t, frame, count - 1))?),
        false => (count, object),
    };
    let suspension = sync::enter_or_queue(t, object)?;
    frame.write(layout.monitor(index), entry.into_bits());
    set_held(frame, index + 1);
    Ok(suspension.map(|mut suspension| {
        if index == count {
            suspension.keep(frame.slot(layout.monitor(index)));
        }
        suspension.finish(t)
    }))
}

pub(super) fn exit(t: &mut Thread, frame: &Frame, object: Handle) -> JResult<()> {
    let (layout, count) = (frame.baseline().frame, held(frame));
    let found = (0..count).rfind(|&index| frame.read(layout.monitor(index)) == object.into_bits());
    let Some(found) = found else { return exit_listed(t, frame, object) };
    for later in found + 1..count {
        frame.write(layout.monitor(later - 1), frame.read(layout.monitor(later)));
    }
    set_held(frame, count - 1);
    sync::exit(t, object)
}

#[cold]
fn exit_listed(t: &mut Thread, frame: &Frame, object: Handle) -> JResult<()> {
    let without_object = |index: u16| {
        let list = Some(content(t, frame, index)).filter(|&content| monitor_list::is_list(t, content))?;
        Some((index, monitor_list::remove(t, list, object)?))
    };
    let (index, rest) = (0..held(frame)).rev().find_map(without_object).ok_or_else(|| throw_unbalanced(t))?;
    frame.write(frame.baseline().frame.monitor(index), rest.into_bits());
    sync::exit(t, object)
}

/// Releases the frame's monitors down to the first `kept`.
fn release(t: &mut Thread, frame: &Frame, kept: u16) -> JResult<()> {
    for index in (kept..held(frame)).rev() {
        let objects: SmallVec<[Handle; 1]> = monitor_list::locked_objects(t, content(t, frame, index)).collect();
        set_held(frame, index);
        objects.into_iter().try_for_each(|object| sync::exit(t, object))?;
    }
    Ok(())
}

pub(super) fn fail_return(t: &mut Thread, frame: &Frame) -> Thrown {
    release(t, frame, frame.method().is_synchronized().into()).err().unwrap_or_else(|| throw_unbalanced(t))
}

/// For a frame that the pending exception leaves. Unbalanced locking replaces the exception.
pub(super) fn release_on_throw(t: &mut Thread, frame: &Frame) {
    let exception = t.take_exception().expect("a pending exception");
    let is_balanced = held(frame) == u16::from(frame.method().is_synchronized());
    if release(t, frame, 0).is_ok() {
        _ = if is_balanced { t.throw_object(exception) } else { throw_unbalanced(t) };
    }
}
