//! The natives of `java.lang.invoke`.

use layout::Primitive;
use runtime::invoke::{self, member_name};
use runtime::native::Natives;
use runtime::reflect::box_value;
use runtime::{Class, Field, Handle, JResult, Thread, loaded_class};

pub(super) fn register(natives: &mut Natives) {
    const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";
    natives.add(NATIVES, "registerNatives", |_: &mut Thread| Ok(()));
    natives.add(NATIVES, "init", member_name::init);
    natives.add(NATIVES, "expand", member_name::expand);
    natives.add(NATIVES, "resolve", resolve);
    natives.add(NATIVES, "objectFieldOffset", |t: &mut Thread, member: Handle| {
        Ok(i64::from(field(t, member, false)?.slot.offset))
    });
    natives.add(NATIVES, "staticFieldOffset", |t: &mut Thread, member: Handle| {
        Ok(i64::from(field(t, member, true)?.slot.offset))
    });
    natives.add(NATIVES, "staticFieldBase", |t: &mut Thread, member: Handle| Ok(field(t, member, true)?.class));
    natives.add(NATIVES, "getMemberVMInfo", member_info);
    // The library's assertions compare whatever constants the VM lists with their own. This VM lists none.
    natives.add(NATIVES, "getNamedCon", |_: &mut Thread| Ok(0));
    for name in ["setCallSiteTargetNormal", "setCallSiteTargetVolatile"] {
        natives.add(NATIVES, name, |t: &mut Thread, site: Handle, target: Option<Handle>| {
            invoke::set_call_site_target(t, site, target);
            Ok(())
        });
    }
    // Only reflection and JNI reach the declared forms of these methods.
    for name in ["invoke", "invokeExact"] {
        natives.add("java/lang/invoke/MethodHandle", name, move |t: &mut Thread| -> JResult<()> {
            let message = format!("cannot reflectively invoke MethodHandle.{name}");
            Err(t.throw("java/lang/UnsupportedOperationException", message))
        });
    }
}

fn resolve(
    t: &mut Thread,
    member: Handle,
    caller: Option<Handle>,
    lookup_mode: i32,
    speculative: bool,
) -> JResult<Option<Handle>> {
    match member_name::resolve(t, member, caller.map(Class::of_mirror), lookup_mode) {
        Ok(()) => Ok(Some(member)),
        Err(thrown) if speculative => t.catch_if(thrown, "java/lang/LinkageError").map(|_| None),
        Err(thrown) => Err(thrown),
    }
}

fn field(t: &mut Thread, member: Handle, is_static: bool) -> JResult<&'static Field> {
    let field = member_name::field(member).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| {
        t.throw(
            "java/lang/InternalError",
            if is_static { "static field required" } else { "non-static field required" },
        )
    })
}

/// The index, then a field's class or else the member itself. Only the library's assertions ask.
fn member_info(t: &mut Thread, member: Handle) -> JResult<Handle> {
    let index = box_value(t, Primitive::Long, member_name::index(member).into())?;
    let target = member_name::field(member).map_or(member, |field| field.class.mirror());
    t.new_object_array(loaded_class!("java/lang/Object"), &[index, target])
}
