//! The VM's side of `java.lang.String`.

use runtime::native::ClassNatives;
use runtime::{Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/String", {
    "intern" => Thread::intern,
});
