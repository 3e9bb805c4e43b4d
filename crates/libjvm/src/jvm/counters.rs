//! `jdk.internal.perf.Perf`: the library's performance counters. They live in private memory, so no tool can attach.

use runtime::native::Natives;
use runtime::{Handle, JResult, Thread, boot};

use crate::jni::arrays::new_direct_buffer;

const PERF: &str = "jdk/internal/perf/Perf";

pub fn register(natives: &mut Natives) {
    natives.add(PERF, "registerNatives", |_: &mut Thread| Ok(()));
    natives.add(PERF, "createLong", create_long);
    natives.add(PERF, "createByteArray", create_byte_array);
    natives.add(PERF, "highResCounter", |_: &mut Thread| Ok(boot::uptime().as_nanos() as i64));
    natives.add(PERF, "highResFrequency", |_: &mut Thread| Ok(1_000_000_000_i64));
    natives.add(PERF, "attach0", |t: &mut Thread| -> JResult<()> {
        Err(t.throw("java/lang/IllegalArgumentException", "Sleipnir cannot attach to another VM's counters"))
    });
}

fn create_long(
    t: &mut Thread,
    _perf: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> JResult<Handle> {
    new_direct_buffer(t, Box::into_raw(Box::new(value)) as i64, 8)
}

fn create_byte_array(
    t: &mut Thread,
    _perf: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: Handle,
    max_length: i32,
) -> JResult<Handle> {
    let mut bytes = t.elements::<u8>(value).to_vec();
    let length = max_length.max(0) as usize + 1;
    bytes.resize(length, 0);
    new_direct_buffer(t, bytes.leak().as_mut_ptr() as i64, length as i64)
}
