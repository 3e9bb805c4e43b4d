//! `Unsafe`. An access that is known to reach a field or an element becomes the same node that bytecode would give.

use layout::hub::flags;
use layout::{Primitive, Storage};

use super::fallback::with_fallback;
use super::offsets::{anchored, element_index, split_offset};
use super::threads::fence;
use super::{Intrinsic, Signature, arguments, arrays, classes, flat_access};
use crate::builder::{Builder, Invocation, Step, Stop, field_mem};
use crate::emit::Test;
use crate::interface::FieldInfo;
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"loadFence" => |b, _| fence(b, Fence::Acquire),
        b"storeFence" => |b, _| fence(b, Fence::Release),
        b"storeStoreFence" => |b, _| fence(b, Fence::StoreStore),
        b"fullFence" => |b, _| fence(b, Fence::Full),
        b"allocateInstance" => classes::allocate_instance,
        b"allocateUninitializedArray0" => arrays::new_uninitialized,
        _ => return Operation::parse(signature).map(|_| access as Intrinsic).or_else(|| flat_access::find(signature)),
    })
}

/// `sun.misc.Unsafe` asks before every access whether it has given its warning. The field is stable, but is read as a volatile
/// one, which would end all knowledge of memory each time.
pub fn find_in_legacy(signature: Signature) -> Option<Intrinsic> {
    (signature.name == b"isMemoryAccessWarned").then_some(|b, call| {
        let holder = b.env.method(call.method).holder;
        let field = b.env.field_named(holder, "memoryAccessWarned").ok_or(Stop::Decline)?;
        let mirror = b.env.mirror(holder);
        b.fold_field(mirror, &field).ok_or(Stop::Decline)
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Get,
    Put,
    Atomic(AtomicOp),
}

/// What the name of an accessor, such as `getIntAcquire`, says.
#[derive(Clone, Copy)]
struct Operation {
    verb: Verb,
    storage: Storage,
    order: Order,
}

/// Each with the number of values that it takes. No verb comes after a prefix of itself.
const VERBS: [(&str, Verb, usize); 7] = [
    ("getAndAdd", Verb::Atomic(AtomicOp::Add), 1),
    ("getAndSet", Verb::Atomic(AtomicOp::Exchange), 1),
    ("get", Verb::Get, 0),
    ("put", Verb::Put, 1),
    ("compareAndSet", Verb::Atomic(AtomicOp::CompareAndSet), 2),
    ("weakCompareAndSet", Verb::Atomic(AtomicOp::CompareAndSet), 2),
    ("compareAndExchange", Verb::Atomic(AtomicOp::CompareAndExchange), 2),
];
const PRIMITIVE_NAMES: [&str; 8] = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double"];

impl Operation {
    fn parse(Signature { name, descriptor, .. }: Signature) -> Option<Self> {
        use Primitive::{Byte, Int, Long, Short};
        let parameters = descriptor.strip_prefix(b"(Ljava/lang/Object;J")?;
        let (verb, values, rest) =
            VERBS.iter().find_map(|&(word, verb, values)| Some((verb, values, name.strip_prefix(word.as_bytes())?)))?;
        let types = PRIMITIVE_NAMES.into_iter().zip(Primitive::ALL.map(Storage::Primitive));
        let (storage, rest) = (types.chain([("Reference", Storage::Reference)]))
            .find_map(|(word, storage)| Some((storage, rest.strip_prefix(word.as_bytes())?)))?;
        let order = match rest {
            b"" | b"Plain" | b"Unaligned" => Order::Plain,
            b"Opaque" => Order::Opaque,
            b"Acquire" => Order::Acquire,
            b"Release" => Order::Release,
            b"Volatile" => Order::Volatile,
            _ => return None,
        };
        // Overloads with more parameters, and atomics on other types, are written in terms of these.
        let width = if storage == Storage::Reference { "Ljava/lang/Object;".len() } else { 1 };
        let has_only_values = parameters.get(values * width) == Some(&b')');
        let is_word = matches!(storage, Storage::Reference | Storage::Primitive(Byte | Short | Int | Long));
        (has_only_values && (is_word || !matches!(verb, Verb::Atomic(_)))).then_some(Self { verb, storage, order })
    }
}

struct Place {
    mem: Mem,
    base: Node,
    index: Node,
    /// What is known of the values there, if it is a field or an element of the accessed type.
    stamp: Option<Stamp>,
    field: Option<FieldInfo>,
}

fn access(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let operation = Operation::parse(Signature::of(b.env, call.method)).expect("an accessor");
    let [_, base, offset] = arguments(call);
    if operation.storage != Storage::Reference || !may_be_flat(b, base, offset) {
        return perform(b, call, operation);
    }
    let flat = match operation.verb {
        Verb::Get => flat_access::get_as_reference(b, call, operation.order),
        Verb::Put => flat_access::put_as_reference(b, call, operation.order),
        Verb::Atomic(AtomicOp::CompareAndSet) => flat_access::compare_and_set_as_reference(b, call),
        Verb::Atomic(_) => Err(Stop::Decline),
    };
    if !matches!(flat, Err(Stop::Decline)) {
        return flat;
    }
    with_fallback(b, call, |b, fallback| {
        let object = fallback.require_non_null(b, base)?;
        let hub = b.hub_of(object);
        let holds_pointers = b.has_flag(hub, flags::HOLDS_FLAT).negated();
        if b.may_speculate(Reason::NothingFlat) {
            b.guard(holds_pointers, Reason::NothingFlat)?;
        } else {
            fallback.unless(b, holds_pointers, 0.9)?;
        }
        perform(b, call, operation)
    })
}

/// Whether what the caller takes for a reference may be a flat value.
fn may_be_flat(b: &Builder, base: Node, offset: Node) -> bool {
    let holds_pointer = |class| match b.env.class(class).element {
        Some(element) => element.class.is_some_and(|class| !b.cx.may_be_value(b.cx.instance_of(class))),
        None => {
            let field = b.graph.as_constant(offset).and_then(|offset| b.env.field_at(class, offset.try_into().ok()?));
            field.is_some_and(|field| field.slot.storage == Storage::Reference)
        }
    };
    b.cx.target.has_value_classes && !b.known(base).object().class.is_some_and(holds_pointer)
}

fn perform(b: &mut Builder, call: &Invocation, Operation { verb, storage, order }: Operation) -> Step<Node> {
    let [_, base, offset] = arguments(call);
    let Place { mem, base, index, stamp, field } = locate(b, storage, base, offset)?;
    let (mem, is_boolean) = (mem.ordered(order), storage == Storage::Primitive(Primitive::Boolean));
    match verb {
        Verb::Get => {
            if let (Some(field), Some(object)) = (field, b.graph.as_object(b.graph.uncast(base)))
                && let Some(constant) = b.fold_field(object, &field).filter(|_| order != Order::Volatile)
            {
                return Ok(constant);
            }
            let value = b.load(mem, stamp.unwrap_or_default(), base, index);
            Ok(if is_boolean { b.truth(Test::is_true(value)) } else { value })
        }
        Verb::Put => {
            let value = call.arguments[3];
            let value = if is_boolean { b.binary_with(BinaryOp::And, value, 1) } else { value };
            b.prepare_escape();
            b.store(mem, base, index, value);
            Ok(Node::NONE)
        }
        Verb::Atomic(op) => {
            let (kind, stamp) = match op {
                AtomicOp::CompareAndSet => (Kind::Int, Stamp::BOOLEAN),
                _ => (mem.access.kind(), stamp.unwrap_or(mem.access.stamp())),
            };
            let inputs = [&[base, index], &call.arguments[3..]].concat();
            b.prepare_escape();
            let result = b.pin(Op::Atomic(op, mem.ordered(Order::Volatile)), kind, stamp, &inputs);
            b.note_effects(result);
            Ok(result)
        }
    }
}

fn locate(b: &mut Builder, storage: Storage, base: Node, offset: Node) -> Step<Place> {
    let (access, (variable, displacement)) = (Access::from(storage), split_offset(b, offset));
    let untyped = |b: &mut Builder, base, index, alias| {
        let (mem, index) = (Mem::new(access, displacement, alias), anchored(b, index));
        Ok(Place { mem, base, index, stamp: None, field: None })
    };
    let is_null = b.decide(Test::is_null(base));
    if is_null == Some(true) && storage != Storage::Reference {
        let (mem, base) = (Mem::new(access, displacement, Alias::NATIVE), anchored(b, variable));
        return Ok(Place { mem, base, index: Node::NO_INDEX, stamp: None, field: None });
    }
    let class = b.known(base).object().class.filter(|_| is_null == Some(false) || b.may_speculate(Reason::Intrinsic));
    let Some(class) = class else { return untyped(b, base, variable, Alias::ANY) };
    let non_null = |b: &mut Builder| {
        b.guard(Test::is_null(base).negated(), Reason::Intrinsic)?;
        Ok(b.cast_non_null(base))
    };

    if let Some(element) = b.env.class(class).element {
        // In a flat array, neither a number nor a reference is a whole element.
        let may_be_flat = |class| b.cx.may_be_value(b.cx.instance_of(class));
        if element.class.is_some_and(|class| storage != Storage::Reference || may_be_flat(class)) {
            return untyped(b, base, variable, Alias::ANY);
        }
        let (base, own) = (non_null(b)?, b.element_mem(element.storage.into()));
        let Some(index) = element_index(b, variable, displacement, own.shift) else {
            return untyped(b, base, variable, own.alias);
        };
        let stamp = (element.class.is_some()).then(|| b.element_stamp(base));
        return Ok(Place { mem: Mem { access, ..own }, base, index: anchored(b, index), stamp, field: None });
    }

    let field = (variable == Node::NO_INDEX).then(|| b.env.field_at(class, displacement)).flatten();
    match field.filter(|field| field.slot.storage == storage) {
        Some(field) => {
            let stamp = Some(b.stored_stamp(storage, field.class));
            Ok(Place { mem: field_mem(&field), base: non_null(b)?, index: Node::NO_INDEX, stamp, field: Some(field) })
        }
        None => untyped(b, base, variable, Alias::ANY),
    }
}
