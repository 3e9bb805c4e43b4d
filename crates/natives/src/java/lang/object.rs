//! The VM's side of `java.lang.Object`.

use crate::support::{announce, must_announce};
use runtime::JResult;

use model::Class;
use runtime::native::ClassNatives;
use runtime::{Handle, Ref, Thread, class_natives, copying, sync, values};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/Object", {
    "getClass" => class_of,
    "hashCode" => |t: &mut Thread, object: Handle| values::hash_code(t, t.raw(object)),
    "clone" => clone,
    "wait0" => sync::wait,
    "notify" => sync::notify,
    "notifyAll" => sync::notify_all,
}, quick {
    "clone" => quick_clone,
});

fn class_of<'a>(_: &mut Thread, object: Handle<'a>) -> &'a Class {
    object.class()
}

extern "C" fn quick_clone(original: Ref<'_>) -> Option<Ref<'_>> {
    (!must_announce()).then(|| copying::clone_at_hand(original.thread(), original))?
}

fn clone<'s>(t: &mut Thread<'s>, original: Handle) -> JResult<Handle<'s>> {
    copying::clone(t, original).map(|copy| announce(t, copy))
}
