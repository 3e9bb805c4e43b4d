//! The VM's side of `java.lang.StackTraceElement`.

use model::{ClassVersion, field_offset};
use runtime::frames::JavaFrame;
use runtime::{Handle, JResult, Mirrored, Thread, backtrace, known_class};

use crate::java::lang::{class, stack_frame_info};

const ELEMENT: &str = "java/lang/StackTraceElement";
const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

/// Fills in the fields of `element`.
fn describe(t: &mut Thread, element: Handle, frame: JavaFrame) -> JResult<()> {
    let class = frame.class();
    let module = t.get_ref(class.mirror(), field_offset!("java/lang/Class", "module"));
    let loader = t.loader_object(class.loader());
    let fields = [
        (field_offset!(ELEMENT, "declaringClassObject"), Some(class.mirror())),
        (field_offset!(ELEMENT, "declaringClass"), Some(class::name(t, class)?)),
        (field_offset!(ELEMENT, "methodName"), Some(t.intern_name(frame.method().name())?)),
        (field_offset!(ELEMENT, "fileName"), source_file(t, frame.body.version())?),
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
    let line = match frame.body.code() {
        Some(code) => code.line_at(frame.bci).map_or(UNKNOWN_LINE, i32::from),
        None => NATIVE_LINE,
    };
    element.set(field_offset!(ELEMENT, "lineNumber"), line);
    Ok(())
}

fn source_file<'s>(t: &mut Thread<'s>, version: &ClassVersion) -> JResult<Option<Handle<'s>>> {
    version.file().source_file.map(|name| t.intern_name(name)).transpose()
}

fn module_version<'s>(t: &Thread<'s>, module: Handle) -> Option<Handle<'s>> {
    let descriptor = t.get_ref(module, field_offset!("java/lang/Module", "descriptor"))?;
    let version = t.get_ref(descriptor, field_offset!("java/lang/module/ModuleDescriptor", "version"))?;
    t.get_ref(version, field_offset!("java/lang/module/ModuleDescriptor$Version", "version"))
}

/// A `StackTraceElement[]`.
pub fn array_of<'s>(t: &mut Thread<'s>, frames: &[JavaFrame]) -> JResult<Handle<'s>> {
    let class = known_class!(t, ELEMENT)?;
    t.map_to_array(class, frames, |t, &frame| {
        let element = t.new_instance(class)?;
        describe(t, element, frame).map(|()| Some(element))
    })
}

pub fn init_array(t: &mut Thread, elements: Handle, recorded: Handle) -> JResult<()> {
    for (index, frame) in (0..elements.length()).zip(backtrace::recorded_frames(t, recorded)) {
        t.scope(|t| {
            let element = t.get_element(elements, index).ok_or_else(|| t.throw_null_pointer())?;
            describe(t, element, frame)
        })?;
    }
    Ok(())
}

pub fn init(t: &mut Thread, element: Handle, info: Handle) -> JResult<()> {
    let frame = stack_frame_info::frame_of(t, info)?;
    describe(t, element, frame)
}
