//! The VM's side of `java.lang.Float`.

use runtime::native::ClassNatives;
use runtime::{Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/Float", {
    "floatToRawIntBits" => |_: &mut Thread, value: f32| value.to_bits() as i32,
    "intBitsToFloat" => |_: &mut Thread, bits: i32| f32::from_bits(bits as u32),
});
