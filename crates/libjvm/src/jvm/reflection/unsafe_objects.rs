//! The natives of `jdk.internal.misc.Unsafe` that know about classes, fields and layouts.

use classfile::Name;
use layout::array::BASE_OFFSET;
use runtime::loader::Definition;
use runtime::native::Natives;
use runtime::{Class, Field, Handle, JResult, Loader, Thread, reflect};

use super::class_loading::internal_name;
use super::unsafe_memory::UNSAFE;

pub(super) fn register(natives: &mut Natives) {
    natives.add(UNSAFE, "registerNatives", |_: &mut Thread| Ok(()));
    natives.add(UNSAFE, "allocateInstance", |t: &mut Thread, _: Handle, class| reflect::allocate(t, class));
    natives
        .add(UNSAFE, "throwException", |t: &mut Thread, _: Handle, exception| Err::<(), _>(t.throw_object(exception)));
    natives.add(UNSAFE, "defineClass0", define_class);
    natives.add(UNSAFE, "shouldBeInitialized0", |_: &mut Thread, _: Handle, class: &'static Class| {
        Ok(!class.is_initialized())
    });
    natives
        .add(UNSAFE, "ensureClassInitialized0", |t: &mut Thread, _: Handle, class: &'static Class| class.initialize(t));
    natives.add(UNSAFE, "getLoadAverage0", load_average);

    natives.add(UNSAFE, "objectFieldOffset0", |t: &mut Thread, _: Handle, field| {
        Ok(offset(reflected_field(t, field, false)?))
    });
    natives.add(UNSAFE, "staticFieldOffset0", |t: &mut Thread, _: Handle, field| {
        Ok(offset(reflected_field(t, field, true)?))
    });
    natives
        .add(UNSAFE, "staticFieldBase0", |t: &mut Thread, _: Handle, field| Ok(reflected_field(t, field, true)?.class));
    natives.add(UNSAFE, "objectFieldOffset1", |t: &mut Thread, _: Handle, class, name| {
        named_field(t, class, name).map(offset).ok_or_else(|| t.throw_plain("java/lang/InternalError"))
    });
    natives.add(UNSAFE, "knownObjectFieldOffset0", |t: &mut Thread, _: Handle, class, name| {
        const NOT_FOUND: i64 = -1;
        const STATIC: i64 = -2;
        Ok(named_field(t, class, name)
            .map_or(NOT_FOUND, |field| if field.is_static() { STATIC } else { offset(field) }))
    });

    natives.add(UNSAFE, "arrayBaseOffset0", |t: &mut Thread, _: Handle, class| {
        array_class(t, class).map(|_| BASE_OFFSET as i32)
    });
    natives.add(UNSAFE, "arrayIndexScale0", |t: &mut Thread, _: Handle, class| {
        if array_class(t, class)?.element().is_some_and(Class::is_concrete_value_class) {
            return Err(t.throw("java/lang/IllegalArgumentException", "each array of a value class has its own scale"));
        }
        Ok(1i32 << class.hub.shape.element_shift)
    });
    natives.add(UNSAFE, "arrayInstanceBaseOffset0", |_: &mut Thread| Ok(BASE_OFFSET as i32));
    natives.add(UNSAFE, "arrayInstanceIndexScale0", |_: &mut Thread, _: Handle, array: Handle| {
        Ok(1i32 << array.hub().shape.element_shift)
    });
    natives.add(UNSAFE, "getObjectSize0", |_: &mut Thread, _: Handle, object: Handle| Ok(object.size() as i64));
}

fn offset(field: &Field) -> i64 {
    field.slot.offset.into()
}

fn reflected_field(t: &mut Thread, object: Handle, is_static: bool) -> JResult<&'static Field> {
    let field = Some(reflect::field_of(t, object)).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| t.throw_plain("java/lang/IllegalArgumentException"))
}

fn named_field(t: &Thread, class: &'static Class, name: Handle) -> Option<&'static Field> {
    let name = t.read_name(name);
    class.fields().iter().find(|field| field.name.0 == name && !field.injected)
}

fn array_class(t: &mut Thread, class: &'static Class) -> JResult<&'static Class> {
    Some(class)
        .filter(|class| class.is_array())
        .ok_or_else(|| t.throw("java/lang/IllegalArgumentException", "not an array class"))
}

#[allow(clippy::too_many_arguments)]
fn define_class(
    t: &mut Thread,
    _: Handle,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    loader: Option<Handle>,
    protection_domain: Option<Handle>,
) -> JResult<&'static Class> {
    let bytes =
        t.elements::<u8>(array).get(start as usize..).and_then(|rest| rest.get(..length as usize)).map(<[u8]>::to_vec);
    let bytes = bytes.ok_or_else(|| t.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))?;
    let name = name.map(|name| internal_name(t, name));
    let definition = Definition { name: name.as_deref().map(Name), protection_domain, ..Definition::default() };
    Loader::of(t, loader).define(t, &bytes, definition)
}

fn load_average(t: &mut Thread, _: Handle, samples: Handle, count: i32) -> JResult<i32> {
    let samples = t.elements_mut::<f64>(samples);
    // SAFETY: no more samples are asked for than the array holds.
    Ok(unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(samples.len() as i32)) })
}
