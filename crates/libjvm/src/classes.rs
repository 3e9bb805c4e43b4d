//! The exports for classes and reflection.

use jni::{Reference, entry};
use model::Class;
use natives::java::lang::class;
use natives::java::lang::reflect::{executable, field, record_component};
use natives::jdk::internal::reflect::{native_accessor, reflection};
use runtime::{Handle, JResult};

entry! {
    fn JVM_InitClassName(t, class: &'s Class) -> JResult<Handle<'s>> {
        class::name(t, class)
    }

    fn JVM_GetClassInterfaces(t, class: &'s Class) -> JResult<Handle<'s>> {
        class::interfaces(t, class)
    }

    fn JVM_GetClassFileVersion(t, class: &Class) -> JResult<i32> {
        class::file_version(t, class)
    }

    fn JVM_GetClassSignature(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        class::signature(t, class)
    }

    fn JVM_GetClassAnnotations(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        class::annotations(t, class)
    }

    fn JVM_GetClassTypeAnnotations(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        class::type_annotations(t, class)
    }

    fn JVM_GetClassDeclaredFields(t, class: &'s Class, public_only: bool) -> JResult<Handle<'s>> {
        class::declared_fields(t, class, public_only)
    }

    fn JVM_GetClassDeclaredMethods(t, class: &'s Class, public_only: bool) -> JResult<Handle<'s>> {
        class::declared_methods(t, class, public_only)
    }

    fn JVM_GetClassDeclaredConstructors(t, class: &'s Class, public_only: bool) -> JResult<Handle<'s>> {
        class::declared_constructors(t, class, public_only)
    }

    fn JVM_GetDeclaredClasses(t, class: &'s Class) -> JResult<Handle<'s>> {
        class::declared_classes(t, class)
    }

    fn JVM_GetDeclaringClass(t, class: &'s Class) -> JResult<Option<&'s Class>> {
        class::declaring_class(t, class)
    }

    fn JVM_GetSimpleBinaryName(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        class::simple_binary_name(t, class)
    }

    fn JVM_GetEnclosingMethodInfo(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        class::enclosing_method(t, class)
    }

    fn JVM_GetNestMembers(t, class: &'s Class) -> JResult<Handle<'s>> {
        class::nest_members(t, class)
    }

    fn JVM_GetPermittedSubclasses(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        class::permitted_subclasses(t, class)
    }

    fn JVM_IsInterface(_, class: &Class) -> JResult<bool> {
        Ok(class.is_interface())
    }

    fn JVM_IsHiddenClass(_, class: &Class) -> JResult<bool> {
        Ok(class.is_hidden)
    }

    fn JVM_IsRecord(_, class: &Class) -> JResult<bool> {
        Ok(class.is_record())
    }

    fn JVM_GetNestHost(t, class: &'s Class) -> JResult<&'s Class> {
        t.nest_host(class)
    }

    fn JVM_GetClassAccessFlags(_, class: &Class) -> JResult<i32> {
        Ok(reflection::access_flags(class))
    }

    fn JVM_DesiredAssertionStatus(_, _unused: Reference, class: &Class) -> JResult<bool> {
        Ok(class::wants_assertions(class))
    }

    fn JVM_AreNestMates(t, first: &Class, second: &Class) -> JResult<bool> {
        reflection::are_nest_mates(t, first, second)
    }

    fn JVM_GetFieldTypeAnnotations(t, field: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        field::type_annotations(t, field)
    }

    fn JVM_GetMethodTypeAnnotations(t, executable: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        executable::type_annotations(t, executable)
    }

    fn JVM_GetMethodParameters(t, executable: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        executable::parameters(t, executable)
    }

    fn JVM_GetRecordComponents(t, class: &'s Class) -> JResult<Option<Handle<'s>>> {
        record_component::all_of(t, class)
    }

    fn JVM_InvokeMethod(
        t,
        method: Handle<'s>,
        receiver: Option<Handle<'s>>,
        arguments: Option<Handle<'s>>,
    ) -> JResult<Option<Handle<'s>>> {
        native_accessor::invoke(t, method, receiver, arguments)
    }

    fn JVM_NewInstanceFromConstructor(
        t,
        constructor: Handle<'s>,
        arguments: Option<Handle<'s>>,
    ) -> JResult<Handle<'s>> {
        native_accessor::construct(t, constructor, arguments)
    }
}
