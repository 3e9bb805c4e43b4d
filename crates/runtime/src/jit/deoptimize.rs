//! Turns an optimized frame into the baseline frames that its frame state describes.

use classfile::{FieldType, Kind};
use codegen::abi::Entry;
use codegen::backend::metadata::{self, FrameState, Scope, Value, VirtualObject};
use codegen::target::saved;
use layout::{Primitive, Storage};
use optimizer::interface::{MethodId, Reason, Speculation};

use super::code::Optimized;
use super::environment::sites;
use super::{explain, log, method_at, speculations};
use crate::exec::{self, Frame, FrameImage, Jump, Start};
use crate::gc::Root;
use crate::{Class, Handle, IntoBits, JResult, Thread, object, sync, vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A guard failed.
    Guard,
    /// A call returned into a frame that had been invalidated.
    Return,
    /// The pending exception arrived where the code cannot take it.
    Exception,
}

/// `frame` stays on the stack until the jump, so the collector keeps its slots up to date while objects are made here.
pub fn deoptimize(t: &mut Thread, frame: &Frame, cause: Cause) -> Jump {
    let (code, site) = Optimized::of(frame).zip(frame.optimized_site()).expect("an optimized frame");
    let state = site.state();
    let place = state.frames.last().expect("a frame").scope;
    log::count_deoptimization();
    match (cause, site.trap) {
        (Cause::Guard, Some(speculation)) => {
            let frames = state.frames.iter().rev().map(|frame| (MethodId(frame.scope.method), frame.scope.bci));
            explain::guard_failed(code, speculation, frames);
            learn_from(code, speculation);
        }
        // The baseline frames will record the exception, and the next compilation will expect it.
        (Cause::Exception, _) if place.in_call && !frame.is_invalidated() => {
            code.retire(format_args!("an exception arrived"));
        }
        _ => {}
    }

    // An instruction that has not begun is run again, and then has its result or exception anew.
    let exception = t.take_exception().filter(|_| place.in_call);
    let result = (cause == Cause::Return && place.in_call).then(|| returned_value(t, frame, place));
    let Ok(result) = result.transpose() else { return abandon(t, frame, &state) };
    if state.frames.iter().any(|each| exec::prepare_to_resume(t, method_at(MethodId(each.scope.method))).is_err()) {
        return abandon(t, frame, &state);
    }
    let Ok(values) = Values::materialize(t, frame, &state) else { return abandon(t, frame, &state) };

    let start = match (exception, result) {
        (Some(exception), _) => {
            let _ = t.throw_object(exception);
            Start::Throw
        }
        (None, Some(result)) => Start::AfterCall(result.into_bits()),
        (None, None) => Start::Before,
    };
    let images: Vec<FrameImage> = state.frames.iter().map(|frame| values.image(frame)).collect();
    exec::rebuild_frames(t, frame, &images, start)
}

fn learn_from(code: &'static Optimized, speculation: Speculation) {
    let Speculation { method, bci, reason } = speculation;
    let is_forced = vm().options.deoptimize_a_lot || vm().options.deoptimize_each;
    let is_tolerated = reason == Reason::Unhandled
        && (is_forced || !code.note_rare_case() || speculations::has_failed(speculation, 0));
    let method = method_at(method);
    // Other frames of retired code may still lose the same bet, and that is no news.
    if !is_tolerated && code.retire(format_args!("{reason:?} in {}::{} @ {bci}", method.class, method.name)) {
        speculations::record_failure(speculation);
    }
}

fn returned_value(t: &mut Thread, frame: &Frame, place: Scope) -> JResult<crate::Value> {
    let kind =
        sites::descriptor(method_at(MethodId(place.method)), place.bci).result().map_or(Kind::Int, FieldType::kind);
    let register = if kind.is_floating() { saved::FLOAT_RESULT } else { saved::INT_RESULT };
    let mut bits = frame.read(register - (frame.fp - frame.sp()) as i32);
    if kind == Kind::Reference {
        bits = t.take_result(bits as usize)?.into_bits();
    }
    Ok(crate::Value::from_bits(t, kind, bits))
}

/// With no memory for the frame's objects or code, none of its handlers can run. The error goes straight to its caller.
fn abandon(t: &mut Thread, frame: &Frame, state: &FrameState) -> Jump {
    let error = t.take_exception();
    let values = Values { frame, objects: Vec::new() };
    for lock in state.frames.iter().flat_map(|frame| &frame.locks).rev().filter(|lock| !lock.elided) {
        let object = values.object(t, lock.object).expect("a locked object");
        sync::exit(t, object).unwrap_or_else(|thrown| _ = t.catch(thrown));
    }
    exec::enter_replacing(t, frame, exec::stubs().entry(Entry::Throw) as usize, error.into_bits())
}

/// Reads the values of a frame state.
struct Values<'a> {
    frame: &'a Frame,
    /// For each virtual object.
    objects: Vec<Option<Handle>>,
}

impl<'a> Values<'a> {
    /// Makes the objects that were never allocated, and takes the locks that were never taken.
    fn materialize(t: &mut Thread, frame: &'a Frame, state: &FrameState) -> JResult<Self> {
        let mut values = Self { frame, objects: Vec::new() };
        // All exist before any is filled, because they may refer to each other.
        let mut unfilled = Vec::new();
        for description in &state.objects {
            let is_null = description.present.is_some_and(|present| values.bits(present) as u32 == 0);
            let mut object = if is_null { None } else { values.cached_box(t, description) };
            if !is_null && object.is_none() {
                unfilled.push((description, *object.insert(allocate(t, description)?)));
            }
            values.objects.push(object);
        }
        let mask_keys = Optimized::of(frame).expect("an optimized frame").mask_keys.lock().clone();
        for (description, object) in unfilled {
            description.fields.iter().for_each(|field| values.fill(t, object, field));
            for &(class, key) in mask_keys.iter().filter(|(class, key)| class.mask_key() != *key) {
                crate::values::mask_again(object, class, key ^ class.mask_key());
            }
        }
        for lock in state.frames.iter().flat_map(|frame| &frame.locks).filter(|lock| lock.elided) {
            let object = values.object(t, lock.object).expect("a locked object");
            sync::enter(t, object)?;
        }
        Ok(values)
    }

    /// The box that `valueOf` would have returned, if the number is a small one.
    fn cached_box(&self, t: &Thread, description: &VirtualObject) -> Option<Handle> {
        let cache = description.cache?;
        let number = description.fields.first().map_or(0, |field| match field.storage {
            Storage::Primitive(Primitive::Long) => self.bits(field.value) as i64,
            _ => (self.bits(field.value) as i32).into(),
        });
        let boxes = self.object(t, cache.array)?;
        let index = u32::try_from(number.checked_sub(cache.low)?).ok().filter(|&index| index < boxes.length())?;
        t.get_element(boxes, index)
    }

    /// A reference comes as its present address.
    fn bits(&self, value: Value) -> u64 {
        match value {
            Value::Dead | Value::Null => 0,
            Value::Bits(bits) => bits as u64,
            Value::Root(cell) => Root::from_address(cell as usize).expect("a root cell").peek() as u64,
            Value::Pinned(address) => address,
            Value::Slot(offset, _) => self.frame.read(offset),
            Value::Virtual(index) => self.objects[index as usize].into_bits(),
        }
    }

    fn object(&self, t: &Thread, value: Value) -> Option<Handle> {
        t.handle(self.bits(value) as usize)
    }

    fn fill(&self, t: &Thread, object: Handle, field: &metadata::Field) {
        let Storage::Primitive(primitive) = field.storage else {
            return t.set_ref(object, field.offset, self.object(t, field.value));
        };
        let bits = self.bits(field.value).to_le_bytes();
        let bytes = primitive.size() * u32::from(field.lanes.max(1));
        for index in 0..bytes {
            let byte = match field.value {
                Value::Slot(offset, metadata::Kind::Vector) => {
                    self.frame.read(offset + (index & !7) as i32).to_le_bytes()[index as usize % 8]
                }
                // One number for several lanes is in each of them.
                _ => bits[(index % primitive.size()) as usize],
            };
            object.set(field.offset + index, byte);
        }
    }

    fn image(&self, frame: &metadata::Frame) -> FrameImage {
        FrameImage {
            method: method_at(MethodId(frame.scope.method)),
            bci: frame.scope.bci,
            locals: frame.locals.iter().map(|&value| self.bits(value)).collect(),
            stack: frame.stack.iter().map(|&value| self.bits(value)).collect(),
            locks: frame.locks.iter().map(|lock| self.bits(lock.object)).collect(),
        }
    }
}

fn allocate(t: &mut Thread, description: &VirtualObject) -> JResult<Handle> {
    // SAFETY: the id is that of a class that the compiler was given.
    let hub = unsafe { object::hub_at(description.class.get()) };
    match description.length {
        Some(length) => t.allocate_array(hub, length as i32),
        None => t.allocate_instance(Class::of_hub(hub)),
    }
}
