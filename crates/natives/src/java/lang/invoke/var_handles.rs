//! The VM's side of `java.lang.invoke.VarHandles`.

use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/invoke/VarHandles", {
    "checkAtomicFlatArray" => check_atomic_flat_array,
});

/// The library's version also refuses values that hold references, which a version word keeps whole here.
fn check_atomic_flat_array(t: &mut Thread, array: Handle) -> JResult<()> {
    match array.hub().flat {
        Some(flat) if !flat.kind.is_atomic() => {
            Err(t.throw_illegal_argument("Attempt to perform a non-plain access on a non-atomic array"))
        }
        _ => Ok(()),
    }
}
