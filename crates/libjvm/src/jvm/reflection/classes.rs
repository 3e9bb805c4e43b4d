//! The natives that describe a class and its members, and call them reflectively.

use classfile::{Access, Version};
use runtime::native::Natives;
use runtime::reflect::{self, class_array, nesting, optional_bytes, optional_string};
use runtime::{Class, Handle, JResult, Thread, jdk, loaded_class, resolve};

pub(super) fn register(natives: &mut Natives) {
    const CLASS: &str = "java/lang/Class";
    natives.add(CLASS, "isInstance", |_: &mut Thread, class: &'static Class, object: Option<Handle>| {
        Ok(object.is_some_and(|object| object.is_instance_of(class)))
    });
    natives.add(CLASS, "isAssignableFrom", |_: &mut Thread, class: &'static Class, other: &'static Class| {
        Ok(other.is_subtype_of(class))
    });
    natives.add(CLASS, "getSuperclass", |_: &mut Thread, class: &'static Class| {
        Ok(class.superclass.filter(|_| !class.is_interface()))
    });
    natives.add(CLASS, "isHidden", |_: &mut Thread, class: &'static Class| Ok(class.is_hidden));
    natives.add("jdk/internal/reflect/Reflection", "getClassAccessFlags", |_: &mut Thread, class: &'static Class| {
        Ok(access_flags(class))
    });
}

/// The flags in the class file, whatever `InnerClasses` says.
fn access_flags(class: &Class) -> i32 {
    let flags = if class.is_primitive() { class.access } else { class.file.access };
    (flags - Access::MODULE).bits().into()
}

crate::entry! {
    fn JVM_InitClassName(t, class: &'static Class) -> JResult<Handle> {
        reflect::class_name(t, class)
    }

    fn JVM_GetClassInterfaces(t, class: &'static Class) -> JResult<Handle> {
        class_array(t, &class.interfaces)
    }

    fn JVM_IsInterface(_, class: &'static Class) -> JResult<bool> {
        Ok(class.is_interface())
    }

    fn JVM_IsHiddenClass(_, class: &'static Class) -> JResult<bool> {
        Ok(class.is_hidden)
    }

    fn JVM_IsRecord(_, class: &'static Class) -> JResult<bool> {
        Ok(class.is_record())
    }

    fn JVM_GetClassAccessFlags(_, class: &'static Class) -> JResult<i32> {
        Ok(access_flags(class))
    }

    fn JVM_GetClassFileVersion(_, class: &'static Class) -> JResult<i32> {
        let current = Version { major: jdk::current().class_file_version(), minor: 0 };
        let Version { major, minor } = if class.is_primitive() { current } else { class.file.version };
        Ok(i32::from(minor) << 16 | i32::from(major))
    }

    fn JVM_GetClassSignature(t, class: &'static Class) -> JResult<Option<Handle>> {
        optional_string(t, class.file.signature)
    }

    fn JVM_GetClassAnnotations(t, class: &'static Class) -> JResult<Option<Handle>> {
        optional_bytes(t, class.file.annotations.visible)
    }

    fn JVM_GetClassTypeAnnotations(t, class: &'static Class) -> JResult<Option<Handle>> {
        optional_bytes(t, class.file.annotations.types)
    }

    fn JVM_GetFieldTypeAnnotations(t, field: Handle) -> JResult<Option<Handle>> {
        optional_bytes(t, reflect::field_of(t, field).info.annotations.types)
    }

    fn JVM_GetMethodTypeAnnotations(t, executable: Handle) -> JResult<Option<Handle>> {
        optional_bytes(t, reflect::method_of(t, executable).details().annotations.types)
    }

    fn JVM_GetMethodParameters(t, executable: Handle) -> JResult<Option<Handle>> {
        reflect::parameters(t, executable)
    }

    fn JVM_GetClassDeclaredFields(t, class: &'static Class, public_only: bool) -> JResult<Handle> {
        reflect::declared_fields(t, class, public_only)
    }

    fn JVM_GetClassDeclaredMethods(t, class: &'static Class, public_only: bool) -> JResult<Handle> {
        reflect::declared_methods(t, class, public_only)
    }

    fn JVM_GetClassDeclaredConstructors(t, class: &'static Class, public_only: bool) -> JResult<Handle> {
        reflect::declared_constructors(t, class, public_only)
    }

    fn JVM_GetRecordComponents(t, class: &'static Class) -> JResult<Option<Handle>> {
        reflect::record_components(t, class)
    }

    fn JVM_GetDeclaredClasses(t, class: &'static Class) -> JResult<Handle> {
        let members = nesting::member_classes(t, class)?;
        class_array(t, &members)
    }

    fn JVM_GetDeclaringClass(t, class: &'static Class) -> JResult<Option<&'static Class>> {
        nesting::declaring_class(t, class)
    }

    fn JVM_GetSimpleBinaryName(t, class: &'static Class) -> JResult<Option<Handle>> {
        nesting::simple_name(class).map(|name| t.intern_name(name)).transpose()
    }

    /// The enclosing class, and the method's name and descriptor.
    fn JVM_GetEnclosingMethodInfo(t, class: &'static Class) -> JResult<Option<Handle>> {
        let Some(enclosing) = class.file.enclosing_method else { return Ok(None) };
        let holder = resolve::class(t, class, enclosing.class_index)?;
        let (name, descriptor) = enclosing.method.unzip();
        let parts = [Some(holder.mirror()), optional_string(t, name)?, optional_string(t, descriptor)?];
        t.new_object_array(loaded_class!("java/lang/Object"), &parts).map(Some)
    }

    fn JVM_GetNestHost(t, class: &'static Class) -> JResult<&'static Class> {
        class.nest_host(t)
    }

    fn JVM_GetNestMembers(t, class: &'static Class) -> JResult<Handle> {
        let members = nesting::nest_members(t, class)?;
        class_array(t, &members)
    }

    fn JVM_AreNestMates(t, first: &'static Class, second: &'static Class) -> JResult<bool> {
        Ok(first.nest_host(t)? == second.nest_host(t)?)
    }

    fn JVM_GetPermittedSubclasses(t, class: &'static Class) -> JResult<Option<Handle>> {
        nesting::permitted_subclasses(t, class)?.map(|classes| class_array(t, &classes)).transpose()
    }

    fn JVM_InvokeMethod(t, method: Handle, receiver: Option<Handle>, arguments: Option<Handle>) -> JResult<Option<Handle>> {
        reflect::invoke(t, reflect::method_of(t, method), receiver, arguments)
    }

    fn JVM_NewInstanceFromConstructor(t, constructor: Handle, arguments: Option<Handle>) -> JResult<Handle> {
        reflect::construct(t, reflect::method_of(t, constructor), arguments)
    }
}
