//! Spells a frame out as a `StackTraceElement`.

use crate::exec::JavaFrame;
use crate::reflect::{class_name, map_to_array};
use crate::{Class, Handle, JResult, Thread, field_offset, known_class};

const ELEMENT: &str = "java/lang/StackTraceElement";
const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

/// Fills in the fields of `element`.
pub fn describe(t: &mut Thread, element: Handle, frame: JavaFrame) -> JResult<()> {
    let class = frame.method.class;
    let module = t.get_ref(class.mirror(), field_offset!("java/lang/Class", "module"));
    let loader = class.loader.object(t);
    let fields = [
        (field_offset!(ELEMENT, "declaringClassObject"), Some(class.mirror())),
        (field_offset!(ELEMENT, "declaringClass"), Some(class_name(t, class)?)),
        (field_offset!(ELEMENT, "methodName"), Some(t.intern_name(frame.method.name)?)),
        (field_offset!(ELEMENT, "fileName"), source_file(t, class)?),
        (
            field_offset!(ELEMENT, "classLoaderName"),
            loader.and_then(|loader| t.get_ref(loader, field_offset!("java/lang/ClassLoader", "name"))),
        ),
        (
            field_offset!(ELEMENT, "moduleName"),
            module.and_then(|module| t.get_ref(module, field_offset!("java/lang/Module", "name"))),
        ),
        (field_offset!(ELEMENT, "moduleVersion"), module.and_then(|module| module_version(t, module))),
    ];
    for (offset, value) in fields {
        t.set_ref(element, offset, value);
    }
    let line = match frame.method.code() {
        Some(code) => code.line_at(frame.bci).map_or(UNKNOWN_LINE, i32::from),
        None => NATIVE_LINE,
    };
    element.set(field_offset!(ELEMENT, "lineNumber"), line);
    Ok(())
}

fn source_file(t: &mut Thread, class: &Class) -> JResult<Option<Handle>> {
    class.file.source_file.map(|name| t.intern_name(name)).transpose()
}

fn module_version(t: &Thread, module: Handle) -> Option<Handle> {
    let descriptor = t.get_ref(module, field_offset!("java/lang/Module", "descriptor"))?;
    let version = t.get_ref(descriptor, field_offset!("java/lang/module/ModuleDescriptor", "version"))?;
    t.get_ref(version, field_offset!("java/lang/module/ModuleDescriptor$Version", "version"))
}

/// A `StackTraceElement[]`.
pub fn element_array(t: &mut Thread, frames: &[JavaFrame]) -> JResult<Handle> {
    let class = known_class!(t, ELEMENT)?;
    map_to_array(t, class, frames, |t, &frame| {
        let element = t.new_instance(class)?;
        describe(t, element, frame).map(|()| element)
    })
}
