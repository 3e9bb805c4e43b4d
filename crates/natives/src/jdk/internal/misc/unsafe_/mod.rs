//! The VM's side of `jdk.internal.misc.Unsafe`.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use layout::array::BASE_OFFSET;
use layout::{Flat, header};
use model::Class;
use runtime::native::ClassNatives;
use runtime::{Handle, Thread, class_natives, sync};

use crate::jdk::internal::misc::unsafe_::flat_values::{flat_field, kind_number};

mod flat_values;
mod memory;
mod objects;
mod references;

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/misc/Unsafe", {
    "registerNatives" => |_: &mut Thread| (),
    "park" => |t: &mut Thread, _: Handle, is_absolute: bool, time: i64| sync::park(t, is_absolute, time),
    "unpark" => |t: &mut Thread, _: Handle, thread: Option<Handle>| thread.into_iter().for_each(|it| sync::unpark(t, it)),
    "fullFence" => |_: &mut Thread| fence(SeqCst),
    "throwException" => |t: &mut Thread, _: Handle, exception: Handle| Err::<(), _>(t.throw_object(exception)),
    "getBoolean" => memory::get::<bool, false>,
    "putBoolean" => memory::put::<bool, false>,
    "getBooleanVolatile" => memory::get::<bool, true>,
    "putBooleanVolatile" => memory::put::<bool, true>,
    "getByte" => memory::get::<i8, false>,
    "putByte" => memory::put::<i8, false>,
    "getByteVolatile" => memory::get::<i8, true>,
    "putByteVolatile" => memory::put::<i8, true>,
    "getChar" => memory::get::<u16, false>,
    "putChar" => memory::put::<u16, false>,
    "getCharVolatile" => memory::get::<u16, true>,
    "putCharVolatile" => memory::put::<u16, true>,
    "getShort" => memory::get::<i16, false>,
    "putShort" => memory::put::<i16, false>,
    "getShortVolatile" => memory::get::<i16, true>,
    "putShortVolatile" => memory::put::<i16, true>,
    "getInt" => memory::get::<i32, false>,
    "putInt" => memory::put::<i32, false>,
    "getIntVolatile" => memory::get::<i32, true>,
    "putIntVolatile" => memory::put::<i32, true>,
    "getLong" => memory::get::<i64, false>,
    "putLong" => memory::put::<i64, false>,
    "getLongVolatile" => memory::get::<i64, true>,
    "putLongVolatile" => memory::put::<i64, true>,
    "getFloat" => memory::get::<f32, false>,
    "putFloat" => memory::put::<f32, false>,
    "getFloatVolatile" => memory::get::<f32, true>,
    "putFloatVolatile" => memory::put::<f32, true>,
    "getDouble" => memory::get::<f64, false>,
    "putDouble" => memory::put::<f64, false>,
    "getDoubleVolatile" => memory::get::<f64, true>,
    "putDoubleVolatile" => memory::put::<f64, true>,
    "compareAndSetInt" => memory::compare_and_set::<i32>,
    "compareAndExchangeInt" => memory::exchange::<i32>,
    "compareAndSetLong" => memory::compare_and_set::<i64>,
    "compareAndExchangeLong" => memory::exchange::<i64>,
    "allocateMemory0" => |t: &mut Thread, this: Handle, bytes: i64| memory::reallocate(t, this, 0, bytes),
    "reallocateMemory0" => memory::reallocate,
    "freeMemory0" => memory::free,
    "setMemory0" => memory::set_memory,
    "copyMemory0" => memory::copy_memory,
    "copySwapMemory0" => memory::copy_swap_memory,
    "getReference" => references::get,
    "putReference" => references::put,
    "getReferenceVolatile" => references::get_volatile,
    "putReferenceVolatile" => references::put_volatile,
    "compareAndSetReference" => references::compare_and_set,
    "compareAndExchangeReference" => references::exchange,
    "allocateInstance" => objects::allocate_instance,
    "defineClass0" => objects::define_class,
    "shouldBeInitialized0" => |_: &mut Thread, _: Handle, class: &Class| !class.is_initialized(),
    "ensureClassInitialized0" => |t: &mut Thread, _: Handle, class: &Class| t.initialize(class),
    "getLoadAverage0" => objects::load_average,
    "objectFieldOffset0" => objects::field_offset::<false>,
    "staticFieldOffset0" => objects::field_offset::<true>,
    "staticFieldBase0" => objects::static_field_base,
    "objectFieldOffset1" => objects::offset_by_name,
    "knownObjectFieldOffset0" => objects::known_offset_by_name,
    "arrayBaseOffset0" => objects::array_base_offset,
    "arrayIndexScale0" => objects::array_index_scale,
    "arrayInstanceBaseOffset0" => |_: &mut Thread| BASE_OFFSET as i32,
    "arrayInstanceIndexScale0" => |_: &mut Thread, _: Handle, array: Handle| 1i32 << array.hub().shape.element_shift,
    "getObjectSize0" => |t: &mut Thread, _: Handle, object: Handle| runtime::values::whole_size(t.raw(object)) as i64,
    "arrayLayout0" => |_: &mut Thread, _: Handle, array: Handle| kind_number(array.hub().flat),
    "fieldLayout0" => |t: &mut Thread, _: Handle, field: Handle| kind_number(flat_field(t, field)),
    "isFlatField0" => |t: &mut Thread, _: Handle, field: Handle| flat_field(t, field).is_some(),
    "hasNullMarker0" => |t: &mut Thread, _: Handle, field: Handle| flat_field(t, field).and_then(Flat::marker).is_some(),
    "nullMarkerOffset0" => flat_values::null_marker_offset,
    "valueHeaderSize" => |_: &mut Thread| i64::from(header::SIZE),
    "getFieldMap0" => flat_values::field_map,
    "newSpecialArray" => flat_values::new_special_array,
    "getFlatValue" => flat_values::get_flat_value,
    "putFlatValue" => flat_values::put_flat_value,
    "compareAndSetFlatValueAsBytes" => flat_values::compare_and_set_flat_value,
    "notifyStrictStaticAccess0" => flat_values::notify_strict_static_access,
}, quick {
    "allocateInstance" => objects::quick_allocate_instance,
});
