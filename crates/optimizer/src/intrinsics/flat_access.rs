//! What variable handles, method handles and field updaters do to flat fields and elements, and ask about them.

use layout::hub::{self, flags};
use layout::{ClassId, Flat, Storage, array};

use super::fallback::{speculate, with_fallback};
use super::offsets::{anchored, element_index, split_offset};
use super::threads::fence;
use super::{Intrinsic, Signature, arguments};
use crate::builder::{Builder, FlatSlot, Invocation, Step, Stop};
use crate::emit::Test;
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"getFlatValue" => |b, call| {
            let slot = named_slot(b, call, false)?;
            b.load_flat_slot(slot, Order::Plain)
        },
        b"getFlatValueVolatile" => |b, call| {
            let slot = named_slot(b, call, true)?;
            b.load_flat_slot(slot, Order::Volatile)
        },
        b"putFlatValue" => |b, call| {
            let slot = named_slot(b, call, false)?;
            b.store_flat_slot(slot, call.arguments[5]).map(|()| Node::NONE)
        },
        b"compareAndSetFlatValue" => |b, call| {
            let slot = named_slot(b, call, true)?;
            b.compare_and_set_slot(slot, [call.arguments[5], call.arguments[6]])
        },
        b"isFlatArray0" => is_flat_array,
        b"isNullRestrictedArray0" => {
            |b, call| has_layout(b, call, flags::NULL_RESTRICTED_ARRAY, flags::NULL_RESTRICTED_ARRAY)
        }
        b"arrayLayout0" => |b, call| ask_layout(b, call.arguments[1], |flat| flat.kind as i32),
        b"arrayInstanceIndexScale0" => |b, call| ask_layout(b, call.arguments[1], |flat| 1 << flat.element_shift()),
        b"arrayInstanceBaseOffset0" => |b, _| Ok(b.graph.int(array::BASE_OFFSET as i32)),
        b"checkAtomicFlatArray" => |b, call| {
            let passes = |(_, flat): (ClassId, Flat)| flat.kind.is_atomic() && !flat.has_references;
            known_layout(b, call.arguments[0]).is_some_and(passes).then_some(Node::NONE).ok_or(Stop::Decline)
        },
        _ => return None,
    })
}

/// The hub and the layout of an array that is known to be flat.
fn known_layout(b: &Builder, array: Node) -> Option<(ClassId, Flat)> {
    let stamp = b.known(array).object();
    let hub = stamp.exact_class().filter(|_| stamp.non_null)?;
    Some((hub, b.env.class(hub).flat?))
}

fn ask_layout(b: &mut Builder, array: Node, question: fn(Flat) -> i32) -> Step<Node> {
    let (_, flat) = known_layout(b, array).ok_or(Stop::Decline)?;
    Ok(b.graph.int(question(flat)))
}

/// A handle asks this at every access. An array of a value class is taken to have its usual layout, so that all later
/// questions fold.
fn is_flat_array(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [array] = arguments(call);
    let element = b.known(array).object().class.and_then(|class| b.env.class(class).element?.class);
    let usual = element.and_then(|element| b.env.array_of(element)).filter(|&hub| b.env.class(hub).flat.is_some());
    if let Some(usual) = usual.filter(|_| b.may_speculate(Reason::Intrinsic)) {
        speculate(b, Test::is_null(array).negated())?;
        let array = b.cast_non_null(array);
        return b.guard_class(array, usual, Reason::Intrinsic).map(|_| Node::ONE);
    }
    has_layout(b, call, flags::HOLDS_FLAT | flags::UNDECIDED | flags::FACADE, flags::HOLDS_FLAT)
}

/// Whether an array's hub has `wanted` among the flags in `mask`.
fn has_layout(b: &mut Builder, call: &Invocation, mask: u32, wanted: u32) -> Step<Node> {
    with_fallback(b, call, |b, fallback| {
        let array = fallback.require_non_null(b, call.arguments[0])?;
        if !b.cx.target.has_value_classes {
            return Ok(Node::ZERO);
        }
        let hub = b.hub_of(array);
        let all = b.load_fixed(Access::I32, hub, hub::FLAGS_OFFSET);
        let test = Test(Cond::Eq, b.binary_with(BinaryOp::And, all, mask.into()), b.graph.int(wanted as i32));
        Ok(b.truth(test))
    })
}

/// The flat field at a constant offset. Its object has not been tested for null.
fn field_slot(b: &Builder, object: Node, offset: Node) -> Option<FlatSlot> {
    let field = b.env.field_at(b.known(object).object().class?, b.graph.as_constant(offset)?.try_into().ok()?)?;
    matches!(field.slot.storage, Storage::Flat(flat) if flat.is_of_one_class())
        .then_some(FlatSlot::Field(object, field))
}

fn element_slot(b: &mut Builder, array: Node, offset: Node) -> Option<FlatSlot> {
    let ((hub, flat), (variable, displacement)) = (known_layout(b, array)?, split_offset(b, offset));
    Some(FlatSlot::Element(array, element_index(b, variable, displacement, flat.element_shift())?, hub))
}

/// Ties the slot to the tests that have shown it to be valid.
fn checked(b: &mut Builder, slot: FlatSlot) -> Step<FlatSlot> {
    let (FlatSlot::Field(object, _) | FlatSlot::Element(object, ..)) = slot;
    speculate(b, Test::is_null(object).negated())?;
    Ok(match slot {
        FlatSlot::Field(_, field) => FlatSlot::Field(b.cast_non_null(object), field),
        FlatSlot::Element(_, index, hub) => {
            FlatSlot::Element(b.cast_to(object, Stamp::exactly(hub)), anchored(b, index), hub)
        }
    })
}

/// The slot that an object, an offset and a kind of layout name. Declines for any other access.
fn named_slot(b: &mut Builder, call: &Invocation, needs_one_access: bool) -> Step<FlatSlot> {
    let [_, object, offset, kind] = arguments(call);
    let slot = field_slot(b, object, offset).or_else(|| element_slot(b, object, offset)).ok_or(Stop::Decline)?;
    let fits = b.graph.as_constant(kind) == Some(b.flat_of(slot).kind as i64)
        && (!needs_one_access || b.takes_one_access(slot));
    if fits { checked(b, slot) } else { Err(Stop::Decline) }
}

/// A field that takes one access, and that the caller, such as a field updater, takes for a reference.
fn mistaken_field(b: &mut Builder, call: &Invocation) -> Step<FlatSlot> {
    let [_, object, offset] = arguments(call);
    let slot =
        field_slot(b, object, offset).filter(|&slot| b.takes_one_access(slot) && !b.flat_of(slot).has_references);
    checked(b, slot.ok_or(Stop::Decline)?)
}

pub fn get_as_reference(b: &mut Builder, call: &Invocation, order: Order) -> Step<Node> {
    let slot = mistaken_field(b, call)?;
    b.load_flat_slot(slot, order)
}

pub fn put_as_reference(b: &mut Builder, call: &Invocation, order: Order) -> Step<Node> {
    let slot = mistaken_field(b, call)?;
    let value = b.fit_to_slot(slot, call.arguments[3])?;
    if order != Order::Plain {
        fence(b, Fence::Release)?;
    }
    b.store_flat_slot(slot, value)?;
    if order == Order::Volatile { fence(b, Fence::Full) } else { Ok(Node::NONE) }
}

pub fn compare_and_set_as_reference(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let slot = mistaken_field(b, call)?;
    b.compare_and_set_slot(slot, [call.arguments[3], call.arguments[4]])
}
