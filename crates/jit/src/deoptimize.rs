//! Turns an optimized frame into the baseline frames that its frame state describes.

use runtime::debugging::{self, Edits};

use std::sync::atomic::Ordering::Relaxed;

use classfile::{FieldType, Kind};
use codegen::abi::Entry;
use codegen::backend::metadata::{self, FrameState, Scope, Value, VirtualObject};
use codegen::target::saved;
use layout::{Bits, LowId, Primitive, Storage};
use optimizer::interface::{Reason, Speculation};
use runtime::frames::{Frame, FrameImage, JavaFrame, Jump, Start};
use runtime::tier::DeoptimizationCause;
use runtime::{Handle, IntoBits, JResult, Root, Thread, baseline, code, frames, post, sync, vm};

use crate::code::Optimized;
use crate::environment::sites;
use crate::{installation, observation, speculations};

/// `frame` stays on the stack until the jump, so the collector keeps its slots up to date while objects are made here.
pub fn deoptimize(t: &mut Thread, frame: &Frame, cause: DeoptimizationCause) -> Jump {
    let (code, site) = Optimized::in_blob(frame.code).zip(frame.optimized_site()).expect("an optimized frame");
    let state = site.state();
    let place = state.frames.last().expect("a frame").scope;
    post!(FrameDeoptimized);
    let edits = debugging::take_edits(t, frame);
    match (cause, site.trap) {
        (DeoptimizationCause::Guard, Some(speculation)) => learn_from(frame, &state, code, speculation),
        // The baseline frames will record the exception, and the next compilation will expect it.
        (DeoptimizationCause::Exception, _) if place.in_call && !frame.is_invalidated() => {
            installation::retire(code, format_args!("an exception arrived"));
        }
        _ => {}
    }

    // An instruction that has not begun is run again, and then has its result or exception anew.
    let exception = t.take_exception().filter(|_| place.in_call);
    let result =
        (matches!(cause, DeoptimizationCause::Return) && place.in_call).then(|| returned_value(t, frame, place));
    let Ok(result) = result.transpose() else { return abandon(t, frame, &state) };
    if state.frames.iter().any(|each| baseline::prepare_to_resume(t, frame.activation_of(each.scope).body).is_err()) {
        return abandon(t, frame, &state);
    }
    let Ok(values) = Values::materialize(t, frame, &state, edits.as_ref()) else { return abandon(t, frame, &state) };

    let start = match (exception, result) {
        (Some(exception), _) => {
            let _ = t.throw_object(exception);
            Start::Throw
        }
        (None, Some(result)) => Start::AfterCall(result.into_bits()),
        (None, None) => Start::Before,
    };
    let mut images: Vec<FrameImage> = state.frames.iter().map(|frame| values.image(frame)).collect();
    edits.inspect(|edits| edits.apply_to(&mut images));
    if let (DeoptimizationCause::RepeatedCall(operands), Some(innermost)) = (cause, images.last_mut()) {
        innermost.push_operands(operands);
    }
    frames::rebuild_frames(t, frame, &images, start)
}

pub fn fill_virtual_objects<'s>(t: &Thread<'s>, frame: &Frame, fresh: &[Handle<'s>]) -> Vec<Option<Handle<'s>>> {
    Values::filled(t, frame, &frame.optimized_site().expect("an optimized frame").state(), fresh).objects
}

/// A guard has failed in `frame`.
fn learn_from(frame: &Frame, state: &FrameState, code: &Optimized, speculation: Speculation) {
    let Speculation { method, bci, reason } = speculation;
    if reason == Reason::CallersSampled {
        return installation::retire_for_better(code);
    }
    let body = code.state().body_of(method.0);
    if reason == Reason::Boxing {
        runtime::values::adaptive::note_leaving_for_boxing(frame);
    }
    if let Some(watcher) = observation::watcher() {
        let callers = state.frames.iter().rev().map(|each| frame.activation_of(each.scope));
        let place: Vec<_> = [JavaFrame { body, bci: bci.into() }].into_iter().chain(callers).collect();
        watcher.guard_failed(frame.method(), &place, reason);
    }
    let is_forced = vm().options.deoptimize_a_lot || vm().options.deoptimize_each;
    let is_rare = || is_forced || !code.note_rare_case() || speculations::has_failed(body, speculation, 0);
    let is_tolerated = match reason {
        Reason::Unhandled => is_rare(),
        Reason::ShortLoop => crate::tailoring::request(body, bci.into()),
        _ => reason == Reason::Boxing,
    };
    let (class, name) = (body.class(), body.method().name());
    let at = JavaFrame { body, bci: bci.into() };
    let (number, retires_code) = (code.number, !is_tolerated);
    post!(GuardFailed { number, at: at.location(), reason: format_args!("{reason:?}"), retires_code });
    // Other frames of retired code may still fail the same way, and that is no news.
    if !is_tolerated && installation::retire(code, format_args!("{reason:?} in {class}::{name} @ {bci}")) {
        speculations::record_failure(body, speculation);
    }
}

/// Must come before any safepoint, since no map lists the register.
fn returned_value<'s>(t: &mut Thread<'s>, frame: &Frame, place: Scope) -> JResult<runtime::Value<'s>> {
    let call = frame.activation_of(place);
    let kind = sites::descriptor(call.body, call.bci).result().map_or(Kind::Int, FieldType::kind);
    let register = if kind.is_floating() { saved::FLOAT_RESULT } else { saved::INT_RESULT };
    let bits = frame.read(register - (frame.fp - frame.sp()) as i32);
    match runtime::Value::primitive(kind, bits) {
        Some(primitive) => Ok(primitive),
        // SAFETY: the call has just returned these bits as a reference.
        None => unsafe { runtime::values::take_result(t, bits) }.map(Into::into),
    }
}

/// With no memory for the frame's objects or code, none of its handlers can run. The error goes straight to its caller.
fn abandon(t: &mut Thread, frame: &Frame, state: &FrameState) -> Jump {
    let error = t.take_exception();
    let values = Values { frame, objects: Vec::new() };
    for lock in state.frames.iter().flat_map(|frame| &frame.locks).rev().filter(|lock| !lock.elided) {
        let object = values.object(t, lock.object).expect("a locked object");
        sync::exit(t, object).unwrap_or_else(|thrown| _ = t.catch(thrown));
    }
    frames::enter_replacing(t, frame, code::stubs().entry(Entry::Throw) as usize, error.into_bits())
}

/// Reads the values of a frame state.
struct Values<'a, 's> {
    frame: &'a Frame<'a>,
    /// For each virtual object.
    objects: Vec<Option<Handle<'s>>>,
}

impl<'a, 's> Values<'a, 's> {
    /// Makes the objects that were never allocated, unless a debugger has, and takes the locks that were never taken.
    fn materialize(t: &mut Thread<'s>, frame: &'a Frame, state: &FrameState, edits: Option<&Edits>) -> JResult<Self> {
        let values = match edits.and_then(|edits| edits.objects(t)) {
            Some(objects) => Self { frame, objects },
            None => {
                let fresh = t.allocate_each(&frames::blueprints(frame, state))?;
                Self::filled(t, frame, state, &fresh)
            }
        };
        for lock in state.frames.iter().flat_map(|frame| &frame.locks).filter(|lock| lock.elided) {
            let object = values.object(t, lock.object).expect("a locked object");
            sync::enter(t, object)?;
        }
        Ok(values)
    }

    /// `fresh` has a zeroed object for each virtual one. One that stands for null or for a cached box is not used.
    fn filled(t: &Thread<'s>, frame: &'a Frame, state: &FrameState, fresh: &[Handle<'s>]) -> Self {
        let mut values = Self { frame, objects: Vec::new() };
        // All are chosen before any is filled, because they may refer to each other.
        let mut unfilled = Vec::new();
        for (description, &fresh) in state.objects.iter().zip(fresh) {
            let is_null = description.present.is_some_and(|present| values.bits(present).0 as u32 == 0);
            let mut object = if is_null { None } else { values.cached_box(t, description) };
            if !is_null && object.is_none() {
                unfilled.push((description, *object.insert(fresh)));
            }
            values.objects.push(object);
        }
        let mask_keys = Optimized::in_blob(frame.code).expect("an optimized frame").mask_keys.lock().clone();
        for (description, object) in unfilled {
            // A union has words for its largest case.
            let own_fields = description.fields.iter().filter(|field| (field.offset as usize) < object.size());
            own_fields.for_each(|field| values.fill(t, object, field));
            for (class, key) in mask_keys.iter().filter(|(class, key)| class.mask_key() != *key) {
                runtime::values::mask_again(t.raw(object), class, key ^ class.mask_key());
            }
        }
        values
    }

    /// The box that `valueOf` would have returned, if the number is a small one.
    fn cached_box(&self, t: &Thread<'s>, description: &VirtualObject) -> Option<Handle<'s>> {
        let cache = description.cache?;
        let number = description.fields.first().map_or(0, |field| match field.storage {
            Storage::Primitive(Primitive::Long) => self.bits(field.value).0 as i64,
            _ => (self.bits(field.value).0 as i32).into(),
        });
        let boxes = self.object(t, cache.array)?;
        let index = u32::try_from(number.checked_sub(cache.low)?).ok().filter(|&index| index < boxes.length())?;
        t.get_element(boxes, index)
    }

    /// A reference comes as its present address.
    fn bits(&self, value: Value) -> Bits {
        match value {
            Value::Dead | Value::Null => Bits(0),
            Value::Bits(bits) => Bits(bits as u64),
            Value::Root(cell) => {
                let root = Root::from_address(LowId(cell).address()).expect("a root cell");
                Bits::of_object(root.cell().load(Relaxed))
            }
            Value::Pinned(address) => Bits(address),
            Value::Slot(offset, _) => self.frame.read(offset),
            Value::Virtual(index) => self.objects[index as usize].into_bits(),
        }
    }

    fn object(&self, t: &Thread<'s>, value: Value) -> Option<Handle<'s>> {
        match value {
            Value::Virtual(index) => self.objects[index as usize],
            _ => t.handle_or_null(self.frame.object_of(t, value)),
        }
    }

    fn fill(&self, t: &Thread<'s>, object: Handle, field: &metadata::Field) {
        let Storage::Primitive(primitive) = field.storage else {
            return t.set_ref(object, field.offset, self.object(t, field.value));
        };
        let bits = self.bits(field.value).0.to_le_bytes();
        let bytes = primitive.size() * u32::from(field.lanes.max(1));
        for index in 0..bytes {
            let byte = match field.value {
                Value::Slot(offset, metadata::Kind::Vector) => {
                    self.frame.read(offset + (index & !7) as i32).0.to_le_bytes()[index as usize % 8]
                }
                // One number for several lanes is in each of them.
                _ => bits[(index % primitive.size()) as usize],
            };
            object.set(field.offset + index, byte);
        }
    }

    fn image(&self, frame: &metadata::Frame) -> FrameImage<'a> {
        FrameImage {
            body: self.frame.activation_of(frame.scope).body,
            bci: frame.scope.bci,
            locals: frame.locals.iter().map(|&value| self.bits(value)).collect(),
            stack: frame.stack.iter().map(|&value| self.bits(value)).collect(),
            locks: frame.locks.iter().map(|lock| self.bits(lock.object)).collect(),
        }
    }
}
