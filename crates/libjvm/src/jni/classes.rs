//! Classes, reflection objects and monitors, as JNI sees them.

use std::ffi::CStr;

use classfile::Name;
use runtime::loader::Definition;
use runtime::{Class, Field, Handle, JResult, Loader, Method, Thread, exec, known_method, reflect, sync};

use super::c_memory::borrowed;
use super::references::Reference;
use crate::entry;
use crate::entry::Status;

/// The loader of the calling native method's class. In `JNI_OnLoad`, that of the class that loads the library.
fn calling_loader(t: &mut Thread) -> JResult<&'static Loader> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    let caller = exec::java_frames(t).next().map(|frame| frame.method.class);
    match caller {
        Some(class) if class.is_boot_class(LIBRARIES) => {
            let from_class = known_method!(t, LIBRARIES, "getFromClass", "()Ljava/lang/Class;")?;
            Ok(t.call::<Option<Handle>>(from_class, &[])?.map_or(class, Class::of_mirror).loader)
        }
        Some(class) => Ok(class.loader),
        None => Loader::system(t),
    }
}

entry! {
    unexported

    fn DefineClass(t, name: Option<&CStr>, loader: Option<Handle>, bytes: *const u8, length: i32) -> JResult<&'static Class> {
        let definition = Definition { name: name.map(|name| Name(name.to_bytes())), ..Definition::default() };
        // SAFETY: C passes that many bytes.
        Loader::of(t, loader).define(t, unsafe { borrowed(bytes, length) }, definition)
    }

    fn FindClass(t, name: Option<&CStr>) -> JResult<&'static Class> {
        let name = name.ok_or_else(|| t.throw("java/lang/NoClassDefFoundError", "No class name given"))?.to_bytes();
        // Some libraries pass a descriptor, and HotSpot takes it.
        let name = if let [b'L', inner @ .., b';'] = name { inner } else { name };
        let class = calling_loader(t)?.resolve(t, Name(name))?;
        class.initialize(t)?;
        Ok(class)
    }

    fn GetSuperclass(_, class: &'static Class) -> JResult<Option<&'static Class>> {
        Ok(class.superclass.filter(|_| !class.is_interface()))
    }

    fn IsAssignableFrom(_, subtype: &'static Class, supertype: &'static Class) -> JResult<bool> {
        Ok(subtype.is_subtype_of(supertype))
    }

    fn GetObjectClass(_, object: Handle) -> JResult<&'static Class> {
        Ok(object.class())
    }

    fn IsInstanceOf(_, object: Option<Handle>, class: Option<&'static Class>) -> JResult<bool> {
        Ok(object.is_none_or(|object| class.is_some_and(|class| object.is_instance_of(class))))
    }

    fn GetModule(t, class: &'static Class) -> JResult<Option<Handle>> {
        Ok(t.get_ref(class.mirror(), runtime::field_offset!("java/lang/Class", "module")))
    }

    fn IsVirtualThread(_, object: Option<Handle>) -> JResult<bool> {
        Ok(object.is_some_and(|object| object.class().extends_boot_class("java/lang/BaseVirtualThread")))
    }

    fn HasIdentity(_, object: Option<Handle>) -> JResult<bool> {
        Ok(object.is_some_and(|object| !object.is_value()))
    }

    fn FromReflectedMethod(t, member: Handle) -> JResult<&'static Method> {
        let method = reflect::method_of(t, member);
        method.class.initialize(t).map(|()| method)
    }

    fn FromReflectedField(t, member: Handle) -> JResult<&'static Field> {
        let field = reflect::field_of(t, member);
        field.class.initialize(t).map(|()| field)
    }

    fn ToReflectedMethod(t, _class: Reference, method: &'static Method, _is_static: bool) -> JResult<Handle> {
        reflect::method_object(t, method)
    }

    fn ToReflectedField(t, _class: Reference, field: &'static Field, _is_static: bool) -> JResult<Handle> {
        reflect::field_object(t, field)
    }

    fn MonitorEnter(t, object: Handle) -> JResult<Status> {
        sync::enter(t, object).map(|()| Status(0))
    }

    fn MonitorExit(t, object: Handle) -> JResult<Status> {
        sync::exit(t, object).map(|()| Status(0))
    }
}
