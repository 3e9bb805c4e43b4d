//! The VM's side of `java.lang.Throwable`.

use runtime::native::ClassNatives;
use runtime::{Handle, Thread, backtrace, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/Throwable", {
    "fillInStackTrace" => fill_in,
});

/// A throwable without a trace is of more use than an `OutOfMemoryError` in its place.
pub fn fill_in<'a>(t: &mut Thread, throwable: Handle<'a>) -> Handle<'a> {
    if let Err(thrown) = backtrace::fill_in(t, throwable) {
        t.catch(thrown);
    }
    throwable
}
