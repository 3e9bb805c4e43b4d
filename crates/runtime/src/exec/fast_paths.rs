//! Chooses the library methods that get a frameless fast path in the baseline tier.

use classfile::VmAnnotations;
use classfile::bytecode::Element;
use codegen::baseline::FastPath;
use layout::{ShapeKind, array, hub, thread};

use crate::{Handle, Method, gc, vm};

pub(super) fn of(method: &Method) -> Option<FastPath> {
    let (class, name) = (method.class.name.0, method.name.0);
    if method.class.superclass.is_none() && method.is_constructor() {
        return Some(FastPath::ObjectConstructor);
    }
    let is_candidate = method.is_native() || method.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE);
    if !is_candidate || !method.class.loader.is_boot() {
        return None;
    }
    let path = match (class, name) {
        (b"java/lang/Object", b"getClass") => FastPath::GetClass,
        (b"java/lang/Object", b"hashCode") | (b"java/lang/System", b"identityHashCode") => FastPath::IdentityHash,
        (b"java/lang/System", b"arraycopy") => FastPath::Try(copy_within_one_type as *const () as usize),
        (b"java/lang/Class", b"isInstance") => FastPath::IsInstance,
        (b"java/lang/Class", b"isAssignableFrom") => FastPath::IsAssignableFrom,
        (b"java/lang/Thread", b"currentThread") => FastPath::ThreadWord(thread::CURRENT_THREAD_OFFSET),
        (b"java/lang/Thread", b"currentCarrierThread") => FastPath::ThreadWord(thread::CARRIER_THREAD_OFFSET),
        (b"java/lang/Thread", b"scopedValueCache") => FastPath::ThreadWord(thread::SCOPED_VALUE_CACHE_OFFSET),
        (b"java/lang/Float", b"floatToRawIntBits") | (b"java/lang/Double", b"doubleToRawLongBits") => {
            FastPath::FloatToBits
        }
        (b"java/lang/Float", b"intBitsToFloat") | (b"java/lang/Double", b"longBitsToDouble") => FastPath::BitsToFloat,
        (b"java/lang/Math" | b"java/lang/StrictMath", b"sqrt") => FastPath::SquareRoot,
        (b"java/lang/ref/Reference", b"get0") => FastPath::Referent,
        (b"java/lang/ref/Reference" | b"java/lang/ref/PhantomReference", b"refersTo0") => FastPath::RefersTo,
        (b"jdk/internal/misc/Unsafe", _) if method.is_native() => of_unsafe(method)?,
        _ => return None,
    };
    (!vm().options.intrinsic_disabled(&format!("_{}", method.name))).then_some(path)
}

fn of_unsafe(method: &Method) -> Option<FastPath> {
    const TYPES: [(&str, Element); 9] = [
        ("Boolean", Element::Boolean),
        ("Byte", Element::Byte),
        ("Char", Element::Char),
        ("Short", Element::Short),
        ("Int", Element::Int),
        ("Long", Element::Long),
        ("Float", Element::Float),
        ("Double", Element::Double),
        ("Reference", Element::Reference),
    ];
    let name = method.name.to_str();
    if name == "fullFence" {
        return Some(FastPath::FullFence);
    }
    let (name, volatile) = name.strip_suffix("Volatile").map_or((&*name, false), |plain| (plain, true));
    let (verb, element) = TYPES.iter().find_map(|&(suffix, element)| Some((name.strip_suffix(suffix)?, element)))?;
    let takes_base_and_offset = method.descriptor.0.0.starts_with(b"(Ljava/lang/Object;J");
    let is_word = matches!(element, Element::Int | Element::Long | Element::Reference);
    Some(match verb {
        _ if !takes_base_and_offset => return None,
        "get" => FastPath::UnsafeGet(element),
        "put" => FastPath::UnsafePut { element, volatile },
        "compareAndSet" if is_word => FastPath::UnsafeCompareAndSet(element),
        "compareAndExchange" if is_word => FastPath::UnsafeCompareAndExchange(element),
        _ => return None,
    })
}

/// `System.arraycopy` where no element needs a check and nothing is thrown.
extern "C" fn copy_within_one_type(mut from: usize, start: i32, mut to: usize, destination: i32, count: i32) -> bool {
    // SAFETY: nothing collects during this call, so the parameters serve as slots.
    let (Some(source), Some(target)) = (unsafe { (Handle::from_slot(&mut from), Handle::from_slot(&mut to)) }) else {
        return false;
    };
    let hub = source.hub();
    let fits = |array: Handle, first: i32| first as u32 + count as u32 <= array.length();
    if !std::ptr::eq(hub, target.hub())
        || hub.flags & (hub::flags::ARRAY | hub::flags::SPECIAL_ARRAY) != hub::flags::ARRAY
        || (start | destination | count) < 0
        || !fits(source, start)
        || !fits(target, destination)
    {
        return false;
    }
    let shift = hub.shape.element_shift;
    let element = |array: Handle, index: i32| array.address() + array::element_offset(index as u32, shift);
    let bytes = (count as usize) << shift;
    // SAFETY: both ranges were checked to be inside their arrays.
    unsafe { std::ptr::copy(element(source, start) as *const u8, element(target, destination) as *mut u8, bytes) };
    if hub.shape.kind == ShapeKind::ReferenceArray && bytes != 0 {
        gc::dirty_range(element(target, destination), bytes);
    }
    true
}
