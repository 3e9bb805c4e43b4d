//! What tests need of the VM's insides. The class is no part of the JDK: a test puts its own on the boot class path.

use model::Class;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, classes};

pub(crate) static NATIVES: ClassNatives = class_natives!("sleipnir/WhiteBox", {
    "redefine" => redefine,
});

fn redefine(t: &mut Thread, class: &Class, bytes: Handle) -> JResult<()> {
    let bytes = t.elements::<u8>(bytes).to_vec();
    classes::redefine(t, class, &bytes)
}
