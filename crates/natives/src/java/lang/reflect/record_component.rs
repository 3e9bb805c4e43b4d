//! The VM's side of `java.lang.reflect.RecordComponent`.

use classfile::AnnotationForm;

use classfile::{FieldType, Name, RecordComponent};
use model::Class;
use runtime::{Handle, JResult, Mirrored, Thread, known_class};

use crate::java::lang::reflect::executable;
use crate::support::{annotations, optional_string, set_references};

const RECORD_COMPONENT: &str = "java/lang/reflect/RecordComponent";

/// Null for a class with no `Record` attribute.
pub fn all_of<'s>(t: &mut Thread<'s>, record: &Class) -> JResult<Option<Handle<'s>>> {
    let version = record.version();
    let Some(components) = &version.file().record_components else { return Ok(None) };
    let class = known_class!(t, RECORD_COMPONENT)?;
    let array = t.map_to_array(class, components, |t, component: &RecordComponent| {
        let accessor = record.find_method(component.name, Name(&[b"()", component.descriptor.0].concat()));
        let object = t.new_instance(class)?;
        set_references!(t, object, RECORD_COMPONENT, {
            "clazz": record.mirror(),
            "name": t.intern_name(component.name)?,
            "type": t.resolve_type(record.loader(), FieldType::new(component.descriptor))?.mirror(),
            "accessor": accessor.map(|accessor| executable::object_for(t, accessor)).transpose()?,
            "signature": optional_string(t, component.signature)?,
            "annotations": annotations(t, version, component.annotations.visible, AnnotationForm::List)?,
            "typeAnnotations": annotations(t, version, component.annotations.types, AnnotationForm::OfTypes)?,
        });
        Ok(Some(object))
    })?;

    Ok(Some(array))
}
