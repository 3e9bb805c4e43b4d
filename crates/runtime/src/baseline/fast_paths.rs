//! Chooses the library methods that get a frameless fast path in the baseline tier.

use model::MethodBody;

use classfile::VmAnnotations;
use classfile::bytecode::Element;
use codegen::baseline::FastPath;
use layout::kernel::Kernel;
use layout::thread;
use model::Method;

use crate::native::QuickNative;
use crate::tier::optimizing_tier;
use crate::{native, vm};

pub(super) fn of(body: &MethodBody) -> Option<FastPath> {
    let method = body.method();
    if !method.class().loader().is_boot() || body.code_number != 0 {
        return None;
    }
    if is_object_constructor(method) {
        return Some(FastPath::ObjectConstructor);
    }
    let is_candidate = method.is_native() || method.annotations.contains(VmAnnotations::INTRINSIC_CANDIDATE);
    let path = of_kernel(method).or_else(|| is_candidate.then(|| of_candidate(method))?)?;
    (!vm().options.intrinsic_disabled(&method.name().to_str())).then_some(path)
}

pub(super) fn is_object_constructor(method: &Method) -> bool {
    method.class().superclass().is_none() && method.is_constructor()
}

fn of_candidate(method: &Method) -> Option<FastPath> {
    Some(match (method.class().name().0, method.name().0) {
        (b"java/lang/Object", b"getClass") => FastPath::GetClass,
        (b"java/lang/Object", b"hashCode") | (b"java/lang/System", b"identityHashCode") => FastPath::IdentityHash,
        (b"java/lang/Class", b"isInstance") => FastPath::IsInstance,
        (b"java/lang/Class", b"isAssignableFrom") => FastPath::IsAssignableFrom,
        (b"java/lang/Thread", b"currentThread") => FastPath::ThreadWord(thread::CURRENT_THREAD_OFFSET),
        (b"java/lang/Thread", b"currentCarrierThread") => FastPath::ThreadWord(thread::CARRIER_THREAD_OFFSET),
        (b"java/lang/Thread", b"scopedValueCache") => FastPath::ThreadWord(thread::SCOPED_VALUE_CACHE_OFFSET),
        (b"java/lang/Thread", b"setScopedValueCache") => FastPath::SetThreadWord(thread::SCOPED_VALUE_CACHE_OFFSET),
        (b"java/lang/Thread", b"ensureMaterializedForStackWalk") => FastPath::Nothing,

        (b"java/lang/Float", b"floatToRawIntBits") | (b"java/lang/Double", b"doubleToRawLongBits") => {
            FastPath::FloatToBits
        }
        (b"java/lang/Float", b"intBitsToFloat") | (b"java/lang/Double", b"longBitsToDouble") => FastPath::BitsToFloat,
        (b"java/lang/Math" | b"java/lang/StrictMath", b"sqrt") => FastPath::SquareRoot,
        (b"java/lang/ref/Reference", b"get0") => FastPath::Referent,
        (b"java/lang/ref/Reference" | b"java/lang/ref/PhantomReference", b"refersTo0") => FastPath::RefersTo,
        _ if !method.is_native() => return None,
        (class, _) => match native::quick_function(method) {
            Some(QuickNative::Function(function)) => FastPath::Try(function.addr() as u64),
            Some(QuickNative::IdleUnless(flag)) => FastPath::NothingUnless(flag().as_ptr().expose_provenance() as u64),
            None if class == b"jdk/internal/misc/Unsafe" => of_unsafe(method)?,
            None => return None,
        },
    })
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
    let name = method.name().to_str();
    if name == "fullFence" {
        return Some(FastPath::FullFence);
    }
    let (name, volatile) = name.strip_suffix("Volatile").map_or((&*name, false), |plain| (plain, true));
    let (verb, element) = TYPES.iter().find_map(|&(suffix, element)| Some((name.strip_suffix(suffix)?, element)))?;
    let takes_base_and_offset = method.descriptor().0.0.starts_with(b"(Ljava/lang/Object;J");
    let is_word = matches!(element, Element::Int | Element::Long | Element::Reference);
    Some(match verb {
        _ if !takes_base_and_offset => return None,
        "get" => FastPath::UnsafeGet { element, volatile },
        "put" => FastPath::UnsafePut { element, volatile },
        "compareAndSet" if is_word => FastPath::UnsafeCompareAndSet(element),
        "compareAndExchange" if is_word => FastPath::UnsafeCompareAndExchange(element),
        _ => return None,
    })
}

fn of_kernel(method: &Method) -> Option<FastPath> {
    let kernel = optimizing_tier().kernel_for(method)?;
    let address = kernels::address(kernel, &vm().cpu, vm().heap.for_kernels())?;
    Some(if matches!(kernel, Kernel::Function(_)) { FastPath::Leaf(address) } else { FastPath::Try(address) })
}
