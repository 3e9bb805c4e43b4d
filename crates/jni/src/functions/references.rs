//! JNI's local, global and weak references.

use runtime::{Handle, JResult, Root, Thread, WeakRoot, values};

use crate::entry::{Status, run};
use crate::reference::{GLOBAL, KIND_BITS, WEAK};
use crate::{Reference, entry};

entry! {
    unexported


    fn NewLocalRef(_, object: Option<Handle<'s>>) -> JResult<Option<Handle<'s>>> {
        Ok(object)
    }

    fn DeleteLocalRef(t, object: Option<Handle>) -> JResult<()> {
        object.into_iter().for_each(|object| t.handles.delete(object));
        Ok(())
    }

    fn NewGlobalRef(t, object: Option<Handle>) -> JResult<Reference> {
        Ok(object.map_or(Reference::NULL, |_| Reference(Root::new(t, object).address() | GLOBAL)))
    }

    fn NewWeakGlobalRef(t, object: Option<Handle>) -> JResult<Reference> {
        if let Some(value) = object.filter(|object| object.is_value()) {
            let message = format!("Cannot make a weak reference to an instance of value class {}", value.class());
            return Err(t.throw("java/lang/IdentityException", message));
        }
        Ok(object.map_or(Reference::NULL, |_| Reference(WeakRoot::new(t, object).address() | WEAK)))
    }

    /// Serves for weak references too.
    fn DeleteGlobalRef(_, reference: Reference) -> JResult<()> {
        match reference.0 & KIND_BITS {
            GLOBAL => Root::from_address(reference.slot()).into_iter().for_each(Root::release),
            WEAK => WeakRoot::from_address(reference.slot()).into_iter().for_each(WeakRoot::release),
            _ => {}
        }
        Ok(())
    }

    fn GetObjectRefType(_, reference: Reference) -> JResult<i32> {
        Ok(if reference.0 == 0 { 0 } else { 1 + (reference.0 & KIND_BITS) as i32 })
    }

    fn IsSameObject(t, first: Option<Handle>, second: Option<Handle>) -> JResult<bool> {
        Ok(values::are_substitutable(t.raw_or_null(first), t.raw_or_null(second)))
    }

    fn EnsureLocalCapacity(_, capacity: i32) -> JResult<Status> {
        Ok(Status(if capacity < 0 { -1 } else { 0 }))
    }

    fn PushLocalFrame(t, capacity: i32) -> JResult<Status> {
        if capacity < 0 {
            return Ok(Status(-1));
        }
        t.native.local_frames.push(t.handles.mark());
        Ok(Status(0))
    }
}

#[allow(non_snake_case)]
pub(crate) unsafe extern "C" fn PopLocalFrame(env: *mut Thread, result: Reference) -> Reference {
    // SAFETY: C passes its own thread's environment and a live reference.
    unsafe {
        run(env, |t| {
            let result: Option<Handle> = result.resolve(t);
            // A freed slot keeps its address until the next handle is made, which is the one for this result.
            if let Some(mark) = t.native.local_frames.pop() {
                t.handles.release_to(mark);
            }
            Ok(result)
        })
    }
}
