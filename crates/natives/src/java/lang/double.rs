//! The VM's side of `java.lang.Double`.

use runtime::native::ClassNatives;
use runtime::{Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/Double", {
    "doubleToRawLongBits" => |_: &mut Thread, value: f64| value.to_bits() as i64,
    "longBitsToDouble" => |_: &mut Thread, bits: i64| f64::from_bits(bits as u64),
});
