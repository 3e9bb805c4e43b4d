//! Library methods that the optimizer builds itself. Each speeds up a method that works without it.

mod arrays;
mod boxes;
mod ciphers;
mod classes;
mod fallback;
mod flat_access;
mod half_floats;
mod kernel_table;
mod kernels;
mod method_handles;
mod numbers;
mod objects;
mod offsets;
mod short_copies;
mod strings;
mod threads;
mod unsafe_access;

pub use self::kernel_table::kernel_for;
pub use crate::builder::Signature;
use crate::builder::{Intrinsic, Invocation, Library};
use crate::interface::{Environment, MethodId};
use crate::ir::Node;

pub const LIBRARY: Library = Library { intrinsic: find, fallback_remark: crate::vectors::fallback_remark };

/// The registry.
fn find(env: &dyn Environment, method: MethodId) -> Option<Intrinsic> {
    let signature = Signature::of(env, method);
    // This one is here for its meaning and not its speed, so it cannot be switched off.
    if signature.class == b"java/lang/ref/Reference" && signature.name == b"reachabilityFence" {
        return Some(objects::keep_alive);
    }
    let family = match signature.class {
        b"java/lang/Object" | b"java/lang/ref/Reference" | b"java/lang/ref/PhantomReference" => objects::find,
        b"java/lang/System" if signature.name == b"identityHashCode" => objects::find,
        b"java/lang/System" | b"java/util/Arrays" | b"java/lang/reflect/Array" => arrays::find,
        b"jdk/internal/util/Preconditions" | b"jdk/internal/value/ValueClass" => arrays::find,
        b"java/lang/Class" | b"jdk/internal/reflect/Reflection" => classes::find,
        b"java/lang/Thread" => threads::find,
        b"java/lang/Math" | b"java/lang/StrictMath" => numbers::find_in_math,
        b"java/lang/Integer" | b"java/lang/Long" | b"java/lang/Short" | b"java/lang/Character" => numbers::find_in_box,
        b"java/lang/Float" | b"java/lang/Double" => numbers::find_in_box,
        b"java/lang/StringLatin1" | b"java/lang/StringUTF16" => strings::find,
        b"java/lang/invoke/VarHandles" => flat_access::find,
        b"java/lang/invoke/MethodHandleImpl" => method_handles::find,
        b"com/sun/crypto/provider/CounterMode" | b"com/sun/crypto/provider/CipherBlockChaining" => ciphers::find,
        b"com/sun/crypto/provider/ElectronicCodeBook" | b"sun/security/provider/DigestBase" => ciphers::find,
        b"jdk/internal/misc/Unsafe" => unsafe_access::find,
        b"sun/misc/Unsafe" => unsafe_access::find_in_legacy,
        class if class.starts_with(b"jdk/internal/vm/vector/") || layout::vector::is_library(class) => {
            crate::vectors::find
        }
        _ => |_: Signature| None,
    };
    family(signature).or_else(|| kernels::find(signature)).filter(|_| env.allows_intrinsic(method))
}

/// The first `N` arguments, counting the receiver.
fn arguments<const N: usize>(call: &Invocation) -> [Node; N] {
    std::array::from_fn(|index| call.arguments[index])
}
