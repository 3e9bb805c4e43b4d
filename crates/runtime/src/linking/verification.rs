//! Runs the bytecode verifier against the loaded classes, and rewrites old methods that have subroutines.

use classfile::{ClassFile, ClassFileError, Hierarchy, Name, VerifyFailure};

use crate::{Class, JResult, Thread, Thrown, vm};

pub(super) fn verify(t: &mut Thread, class: &'static Class) -> JResult<()> {
    if class.methods().is_empty() {
        return Ok(());
    }
    let refuse = |t: &mut Thread, error: ClassFileError| t.throw(error.kind.java_class(), error.message);
    if vm().options.verifies(class.loader.is_boot()) {
        classfile::verify(class.file, &mut LoadedClasses { t, current: class }).map_err(|failure| match failure {
            VerifyFailure::Rejected(error) => refuse(t, error),
            VerifyFailure::Load(thrown) => thrown,
        })?;
    }
    for method in class.methods() {
        if let Some(code) = classfile::inline_subroutines(class.file, method.info).map_err(|error| refuse(t, error))? {
            method.rewritten_code.get_or_init(|| Box::new(code));
        }
    }
    Ok(())
}

struct LoadedClasses<'t> {
    t: &'t mut Thread,
    current: &'static Class,
}

impl Hierarchy<'static> for LoadedClasses<'_> {
    type Class = &'static Class;
    type Error = Thrown;

    fn current(&self) -> &'static Class {
        self.current
    }

    fn is_current_hidden(&self) -> bool {
        self.current.is_hidden
    }

    fn load(&mut self, name: Name<'static>) -> JResult<&'static Class> {
        self.current.loader.resolve(self.t, name)
    }

    fn superclass(&self, class: &'static Class) -> Option<&'static Class> {
        class.superclass
    }

    fn file(&self, class: &'static Class) -> &'static ClassFile<'static> {
        class.file
    }

    fn is_in_current_package(&self, class: &'static Class) -> bool {
        class.is_in_package_of(self.current)
    }
}
