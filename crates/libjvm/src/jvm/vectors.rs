//! What the Vector API asks about the CPU.

use layout::Primitive;
use runtime::native::Natives;
use runtime::{Class, Form, Thread, exec};

const VECTOR_SUPPORT: &str = "jdk/internal/vm/vector/VectorSupport";

pub fn register(natives: &mut Natives) {
    runtime::vectors::register(natives);
    natives.add(VECTOR_SUPPORT, "registerNatives", |_: &mut Thread| Ok(0));
    natives.add(VECTOR_SUPPORT, "getCPUFeatures", |t: &mut Thread| {
        t.new_string(&exec::cpu_features().vector_extensions().join(", "))
    });
    natives.add(VECTOR_SUPPORT, "getMaxLaneCount", |_: &mut Thread, lane: &'static Class| {
        Ok(match lane.form {
            Form::Primitive(Some(primitive)) => {
                (runtime::vectors::preferred_bytes() / Primitive::size(primitive)) as i32
            }
            _ => -1,
        })
    });
}
