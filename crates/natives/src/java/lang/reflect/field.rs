//! Makes `java.lang.reflect.Field` objects, and finds what they stand for. The `slot` of one is its index in its class.

use classfile::AnnotationForm;

use model::{Field, field_offset};
use runtime::{Handle, JResult, Mirrored, Thread, known_class, vm};

use crate::support::{annotations, optional_string, set_references};

pub const CLASS: &str = "java/lang/reflect/Field";

pub fn modifiers(field: &Field) -> i32 {
    const RECOGNIZED: u16 = 0x58df;
    (field.access.bits() & RECOGNIZED).into()
}

/// The field that a `java.lang.reflect.Field` stands for.
pub fn of<'s>(t: &Thread<'s>, object: Handle) -> &'s Field {
    let holder = t.get_ref(object, field_offset!(CLASS, "clazz")).expect("a declaring class");
    &holder.mirrored_class().fields()[object.get::<u32>(field_offset!(CLASS, "slot")) as usize]
}

pub fn object_for<'s>(t: &mut Thread<'s>, field: &Field) -> JResult<Handle<'s>> {
    let (class, version) = (known_class!(t, CLASS)?, field.class().version());
    let info = field.info_in(version.file());
    let object = t.new_instance(class)?;
    set_references!(t, object, CLASS, {
        "clazz": field.class().mirror(),
        "name": t.intern_name(field.name())?,
        "type": t.resolve_type(field.class().loader(), field.field_type())?.mirror(),
        "signature": optional_string(t, info.signature)?,
        "annotations": annotations(t, version, info.annotations.visible, AnnotationForm::List)?,
    });
    object.set(field_offset!(CLASS, "slot"), i32::from(field.index));
    object.set(field_offset!(CLASS, "modifiers"), modifiers(field));
    if vm().jdk.version >= 28 {
        let flags = i32::from(field.is_trusted_final()) << 4 | i32::from(field.slot.null_restricted) << 5;
        object.set(field_offset!(CLASS, "flags"), flags);
    } else {
        object.set(field_offset!(CLASS, "trustedFinal"), u8::from(field.is_trusted_final()));
    }
    Ok(object)
}

pub fn type_annotations<'s>(t: &mut Thread<'s>, field: Handle) -> JResult<Option<Handle<'s>>> {
    let field = of(t, field);
    let version = field.class().version();
    annotations(t, version, field.info_in(version.file()).annotations.types, AnnotationForm::OfTypes)
}
