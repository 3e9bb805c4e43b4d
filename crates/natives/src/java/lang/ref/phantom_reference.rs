//! The VM's side of `java.lang.ref.PhantomReference`.

use runtime::class_natives;
use runtime::native::ClassNatives;

use super::reference;

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/ref/PhantomReference", {
    "refersTo0" => reference::refers_to,
    "clear0" => reference::clear,
});
