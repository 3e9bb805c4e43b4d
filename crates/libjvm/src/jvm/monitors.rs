//! `wait`, `notify` and identity hashes.

use runtime::native::Natives;
use runtime::{Handle, JResult, Thread, sync};

const OBJECT: &str = "java/lang/Object";

pub fn register(natives: &mut Natives) {
    natives.add(OBJECT, "hashCode", sync::hash_code);
    natives.add(OBJECT, "wait0", sync::wait);
    natives.add(OBJECT, "notify", sync::notify);
    natives.add(OBJECT, "notifyAll", sync::notify_all);
    natives.add("java/lang/System", "identityHashCode", identity_hash_code);
    natives.add("java/lang/Thread", "holdsLock", |t: &mut Thread, object: Handle| Ok(sync::holds_lock(t, object)));
}

fn identity_hash_code(t: &mut Thread, object: Option<Handle>) -> JResult<i32> {
    object.map_or(Ok(0), |object| sync::hash_code(t, object))
}

crate::entry! {
    fn JVM_IHashCode(t, object: Option<Handle>) -> JResult<i32> {
        identity_hash_code(t, object)
    }

    fn JVM_HoldsLock(t, _class: usize, object: Handle) -> JResult<bool> {
        Ok(sync::holds_lock(t, object))
    }
}
