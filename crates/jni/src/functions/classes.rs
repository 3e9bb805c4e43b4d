//! Classes, reflection objects and monitors, as JNI sees them.

use std::ffi::CStr;

use classfile::Name;
use model::{Class, Field, Loader, Method, field_offset};
use natives::java::lang::reflect::{executable, field};
use runtime::classes::Definition;
use runtime::{Handle, JResult, Mirrored, Thread, frames, known_method, sync};

use crate::c_memory::borrowed;
use crate::entry::Status;
use crate::{Reference, entry};

/// The loader of the calling native method's class. In `JNI_OnLoad`, that of the class that loads the library.
fn calling_loader<'s>(t: &mut Thread<'s>) -> JResult<&'s Loader> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    let caller = frames::java_frames(t).next().map(|frame| frame.class());
    match caller {
        Some(class) if class.is_boot_class(LIBRARIES) => {
            let from_class = known_method!(t, LIBRARIES, "getFromClass", "()Ljava/lang/Class;")?;
            Ok(t.call::<Option<Handle>>(from_class, &[])?.map_or(class, Handle::mirrored_class).loader())
        }
        Some(class) => Ok(class.loader()),
        None => runtime::classes::system_loader(t),
    }
}

entry! {
    unexported


    fn DefineClass(
        t,
        name: Option<&CStr>,
        loader: Option<Handle<'s>>,
        bytes: *const u8,
        length: i32,
    ) -> JResult<&'s Class> {
        let definition = Definition { name: name.map(|name| Name(name.to_bytes())), ..Definition::default() };
        // SAFETY: C passes that many bytes.
        t.define_class(t.loader_of(loader), unsafe { borrowed(bytes, length) }, definition)
    }

    fn FindClass(t, name: Option<&CStr>) -> JResult<&'s Class> {
        let name = name.ok_or_else(|| t.throw("java/lang/NoClassDefFoundError", "No class name given"))?.to_bytes();
        // Some libraries pass a descriptor, and HotSpot takes it.
        let name = if let [b'L', inner @ .., b';'] = name { inner } else { name };
        let loader = calling_loader(t)?;
        let class = t.resolve_class(loader, Name(name))?;
        t.initialize(class)?;
        Ok(class)
    }

    fn GetSuperclass(_, class: &'s Class) -> JResult<Option<&'s Class>> {
        Ok(class.visible_superclass())
    }

    fn IsAssignableFrom(_, subtype: &Class, supertype: &Class) -> JResult<bool> {
        Ok(subtype.is_subtype_of(supertype))
    }

    fn GetObjectClass(_, object: Handle<'s>) -> JResult<&'s Class> {
        Ok(object.class())
    }

    fn IsInstanceOf(_, object: Option<Handle>, class: Option<&Class>) -> JResult<bool> {
        Ok(object.is_none_or(|object| class.is_some_and(|class| object.is_instance_of(class))))
    }

    fn GetModule(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        Ok(t.get_ref(class.mirror(), field_offset!("java/lang/Class", "module")))
    }

    fn IsVirtualThread(_, object: Option<Handle>) -> JResult<bool> {
        Ok(object.is_some_and(|object| object.class().extends_boot_class("java/lang/BaseVirtualThread")))
    }

    fn HasIdentity(_, object: Option<Handle>) -> JResult<bool> {
        Ok(object.is_some_and(|object| !object.is_value()))
    }

    fn FromReflectedMethod(t, member: Handle<'s>) -> JResult<&'s Method> {
        let method = executable::of(t, member);
        t.initialize(method.class()).map(|()| method)
    }

    fn FromReflectedField(t, member: Handle<'s>) -> JResult<&'s Field> {
        let field = field::of(t, member);
        t.initialize(field.class()).map(|()| field)
    }

    fn ToReflectedMethod(t, _class: Reference, method: &'s Method, _is_static: bool) -> JResult<Handle<'s>> {
        executable::object_for(t, method)
    }

    fn ToReflectedField(t, _class: Reference, field: &'s Field, _is_static: bool) -> JResult<Handle<'s>> {
        field::object_for(t, field)
    }

    fn MonitorEnter(t, object: Handle) -> JResult<Status> {
        sync::enter(t, object).map(|()| Status(0))
    }

    fn MonitorExit(t, object: Handle) -> JResult<Status> {
        sync::exit(t, object).map(|()| Status(0))
    }
}
