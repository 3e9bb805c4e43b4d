//! `jdk.internal.perf.Perf`: the library's performance counters. They live in private memory, so no tool can attach.

use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, vm};

use crate::java::nio::direct_byte_buffer;

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/perf/Perf", {
    "registerNatives" => |_: &mut Thread| (),
    "createLong" => create_long,
    "createByteArray" => create_byte_array,
    "highResCounter" => |_: &mut Thread| vm().uptime().as_nanos() as i64,
    "highResFrequency" => |_: &mut Thread| 1_000_000_000_i64,
    "attach0" => |t: &mut Thread| Err::<(), _>(t.throw_illegal_argument("Sleipnir cannot attach to another VM's counters")),
});

fn create_long<'s>(
    t: &mut Thread<'s>,
    _perf: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> JResult<Handle<'s>> {
    direct_byte_buffer::new(t, Box::into_raw(Box::new(value)) as i64, 8)
}

fn create_byte_array<'s>(
    t: &mut Thread<'s>,
    _perf: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: Handle,
    max_length: i32,
) -> JResult<Handle<'s>> {
    let mut bytes = t.elements::<u8>(value).to_vec();
    let length = max_length.max(0) as usize + 1;
    bytes.resize(length, 0);
    direct_byte_buffer::new(t, bytes.leak().as_mut_ptr() as i64, length as i64)
}
