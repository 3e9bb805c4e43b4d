//! Reads and writes the variables of an activation, in either tier.
//!
//! An optimized frame stays where it is. The objects that it never allocated are made for it, new values of its locals
//! are noted, and its deoptimization, which is then due, takes both over.

use classfile::Kind;
use classfile::flow::{Slot, SlotMap, SlotMaps};
use codegen::abi::BaselineFrame;
use codegen::backend::metadata::{self, FrameState};
use codegen::baseline::Site;
use layout::Bits;
use model::Class;

use super::Refusal;
use super::stack::{Activation, Position, leave_optimized_code, with_activation};
use crate::call_stack::CallStack;
use crate::frames::{self, Blueprint, Frame, FrameImage, JavaFrame};
use crate::sync::monitor_list;
use crate::thread_control::{self, FrameEdits, Orders, Stored};
use crate::tier::optimizing_tier;
use crate::{Handle, IntoBits, Thread, Value};

/// A slot that holds nothing, or the second half of a number, is `None`.
pub struct Contents<'s> {
    pub activation: JavaFrame<'s>,
    pub is_optimized: bool,
    pub locals: Vec<Option<Value<'s>>>,
    /// Bottom first.
    pub operands: Vec<Option<Value<'s>>>,
    /// Oldest first.
    pub monitors: Vec<Handle<'s>>,
}

/// The objects to allocate for an optimized frame, with the return address at which it needs them.
type Needs<'s> = (usize, Vec<Blueprint<'s>>);

/// A thread that is not suspended may be in another frame each time.
const ATTEMPTS: usize = 3;

pub fn contents_at<'s>(t: &mut Thread<'s>, thread: Handle, position: Position) -> Result<Contents<'s>, Refusal> {
    // Nothing can be allocated while the thread is stopped, so a first look may only find out what is needed.
    let mut fresh = (0, Vec::new());
    for _ in 0..ATTEMPTS {
        let outcome = with_activation(t, thread, position, |t, stack, activation| {
            let Some(site) = activation.frame.optimized_site() else { return Ok(Ok(of_baseline(t, activation))) };
            let state = site.state();
            Ok(make_objects(t, thread, stack, activation, &state, &fresh)
                .map(|()| of_optimized(t, thread, activation, &state)))
        });
        match outcome? {
            Ok(contents) => return Ok(contents),
            Err((pc, blueprints)) => {
                let objects =
                    t.allocate_each(&blueprints).map_err(|thrown| (t.catch(thrown), Refusal::OutOfMemory).1)?;
                fresh = (pc, objects);
            }
        }
    }
    Err(Refusal::NotSuspended)
}

fn edits_of<'o>(orders: &'o mut Orders, activation: &Activation) -> &'o mut FrameEdits {
    let height = activation.height_of_frame();
    let index = orders.edits.iter().position(|edits| edits.height == height).unwrap_or_else(|| {
        orders.edits.push(FrameEdits { height, ..FrameEdits::default() });
        orders.edits.len() - 1
    });
    &mut orders.edits[index]
}

/// Gives the frame's virtual objects their one real form, if they have none yet.
fn make_objects<'s>(
    t: &Thread<'s>,
    thread: Handle,
    stack: &CallStack,
    activation: &Activation,
    state: &FrameState,
    (fresh_for, fresh): &(usize, Vec<Handle<'s>>),
) -> Result<(), Needs<'s>> {
    let (frame, height) = (&activation.frame, activation.height_of_frame());
    let has_objects =
        |orders: &mut Orders| orders.edits.iter().any(|edits| edits.height == height && !edits.objects.is_empty());
    if state.objects.is_empty() || thread_control::with_orders(t.raw(thread), has_objects) {
        return Ok(());
    }
    if *fresh_for != frame.pc {
        let held = |Blueprint { hub, length }: Blueprint| {
            t.hold(Class::of_hub(hub));
            // SAFETY: the hub lasts as long as its class, which has just been held.
            Blueprint { hub: unsafe { &*std::ptr::from_ref(hub) }, length }
        };
        return Err((frame.pc, frames::blueprints(frame, state).into_iter().map(held).collect()));
    }
    let objects = optimizing_tier().fill_virtual_objects(t, frame, fresh);
    let objects = objects.into_iter().map(|object| Stored::new(t, object.into())).collect();
    thread_control::activate();
    thread_control::with_orders(t.raw(thread), |orders| edits_of(orders, activation).objects = objects);
    leave_optimized_code(stack, frame);
    Ok(())
}

/// A native method has its arguments.
pub(super) fn slot_map(JavaFrame { body, bci }: JavaFrame) -> SlotMap {
    let Some(code) = body.code() else {
        let mut locals = vec![Slot::Unusable; body.method().argument_slots()];
        body.method().parameter_locals().for_each(|(kind, local)| locals[usize::from(local)] = Slot::Value(kind));
        return SlotMap { locals, stack: Vec::new() };
    };
    SlotMaps::for_code(body.version().pool(), body.info(), code).at(bci)
}

fn of_baseline<'s>(t: &Thread<'s>, &Activation { frame, java, .. }: &Activation) -> Contents<'s> {
    let (map, layout, site) = (slot_map(java), frame.baseline().frame, frame.baseline_site());
    // SAFETY: the frame's references are found by the same map.
    let read = |kind: Kind, offset| unsafe { Value::from_bits(t, kind, frame.read(offset)) };
    let locals =
        map.locals.iter().zip(0..).map(|(slot, local)| slot.kind().map(|kind| read(kind, BaselineFrame::local(local))));
    // Other than resumable code, baseline code may keep a number out of its slot.
    let is_in_slot = |kind: &Kind| *kind == Kind::Reference || !frame.baseline().resume_points.is_empty();
    let depth = if site.depth == Site::PROLOGUE { 0 } else { site.depth };
    let operands = map
        .stack
        .iter()
        .zip(0..depth)
        .map(|(slot, index)| slot.kind().filter(is_in_slot).map(|kind| read(kind, layout.operand(index))));
    let monitors = (0..frame.monitors_held(site)).map(|index| t.handle(frame.monitor(t, index)));
    Contents {
        activation: java.held_by(t),
        is_optimized: false,
        locals: locals.collect(),
        operands: operands.collect(),
        monitors: monitors.flat_map(|content| monitor_list::locked_objects(t, content)).collect(),
    }
}

fn of_optimized<'s>(t: &Thread<'s>, thread: Handle, activation: &Activation, state: &FrameState) -> Contents<'s> {
    let (frame, own, map) = (&activation.frame, &state.frames[activation.index], slot_map(activation.java));
    thread_control::with_orders(t.raw(thread), |orders| {
        let edits = orders.edits.iter().find(|edits| edits.height == activation.height_of_frame());
        let object = |value: metadata::Value| match value {
            metadata::Value::Virtual(index) => edits?.objects[index as usize].object(t),
            _ => t.handle_or_null(frame.object_of(t, value)),
        };
        let read = |(slot, &value): (&Slot, &metadata::Value)| match (slot.kind()?, value) {
            (_, metadata::Value::Dead) => None,
            (Kind::Reference, _) => Some(Value::Ref(object(value))),
            (kind, metadata::Value::Slot(offset, _)) => Value::primitive(kind, frame.read(offset)),
            (kind, metadata::Value::Bits(bits)) => Value::primitive(kind, Bits(bits as u64)),
            _ => None,
        };
        let read_local = |(local, pair @ (slot, _)): (u16, (&Slot, &metadata::Value))| {
            let Some(stored) = edits.and_then(|edits| edits.locals.get(&(activation.index, local))) else {
                return read(pair);
            };
            Some(Value::primitive(slot.kind()?, stored.bits()).unwrap_or_else(|| stored.object(t).into()))
        };
        Contents {
            activation: activation.java.held_by(t),
            is_optimized: true,
            locals: (0..).zip(map.locals.iter().zip(&own.locals)).map(read_local).collect(),
            operands: map.stack.iter().zip(&own.stack).map(read).collect(),
            monitors: own.locks.iter().filter_map(|lock| object(lock.object)).collect(),
        }
    })
}

/// The caller must have checked that an object is of the variable's class.
pub fn set_local(t: &mut Thread, thread: Handle, position: Position, local: u16, value: Value) -> Result<(), Refusal> {
    with_activation(t, thread, position, |t, stack, activation| {
        if activation.java.body.code().is_none() || !stack.is_mounted() {
            return Err(Refusal::OpaqueFrame);
        }
        let slot = slot_map(activation.java).locals.get(usize::from(local)).and_then(|slot| slot.kind());
        let loses_receiver = local == 0 && !activation.java.method().is_static() && matches!(value, Value::Ref(None));
        if slot.ok_or(Refusal::InvalidSlot)? != value.kind() || loses_receiver {
            return Err(Refusal::TypeMismatch);
        }
        if activation.frame.code.as_baseline().is_some() {
            activation.frame.write(BaselineFrame::local(local), value.into_bits());
        } else {
            let note = |orders: &mut Orders| {
                edits_of(orders, activation).locals.insert((activation.index, local), Stored::new(t, value))
            };
            thread_control::with_orders(t.raw(thread), note);
            activation.frame.invalidate();
        }
        Ok(())
    })
}

/// What has been done to an optimized frame of the current thread.
pub struct Edits(FrameEdits);

/// For the deoptimization of `frame`.
#[inline]
pub fn take_edits(t: &Thread, frame: &Frame) -> Option<Edits> {
    thread_control::with_own_orders(t, |orders| {
        if orders.edits.is_empty() || super::stack::is_of_carrier(t, frame) {
            return None;
        }
        let height = 1 + super::stack::activations_below(t, frame);
        // Any that lie higher are those of frames that have been left.
        let mut taken: Vec<_> = orders.edits.extract_if(.., |edits| edits.height >= height).collect();
        taken.retain(|edits| edits.height == height);
        taken.pop().map(Edits)
    })?
}

impl Edits {
    /// `None` if they have not been made.
    pub fn objects<'s>(&self, t: &Thread<'s>) -> Option<Vec<Option<Handle<'s>>>> {
        (!self.0.objects.is_empty()).then(|| self.0.objects.iter().map(|object| object.object(t)).collect())
    }

    /// `images` starts with the outermost.
    pub fn apply_to(&self, images: &mut [FrameImage]) {
        for (&(activation, local), value) in &self.0.locals {
            images[activation].locals[usize::from(local)] = value.bits();
        }
    }
}
