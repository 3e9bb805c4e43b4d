//! Links a class: verifies it, fills its interface tables, and adds it to the class hierarchy (JVMS 5.4).

use classfile::{ClassFile, ClassFileError, Hierarchy, Name, VerifyFailure};
use model::{Class, ClassVersion, Method, MethodBody};

use crate::thread::exceptions::OrThrow;
use crate::tier::optimizing_tier;
use crate::{JResult, Thread, Thrown, vm};

impl Thread<'_> {
    /// Threads may link a class at the same time, since every step can be repeated.
    pub fn link(&mut self, class: &Class) -> JResult<()> {
        let mut pending = vec![class];
        while let Some(&class) = pending.last() {
            if let Some(supertype) = class.direct_supertypes().find(|supertype| !supertype.is_linked()) {
                pending.push(supertype);
                continue;
            }
            if !class.is_linked() {
                self.scope(|t| link_alone(t, class))?;
            }
            pending.pop();
        }
        Ok(())
    }
}

fn link_alone(t: &mut Thread, class: &Class) -> JResult<()> {
    if !class.methods().is_empty() {
        verify(t, class.version(), class.methods().iter().map(Method::body))?;
    }
    model::linking::prepare(class).or_throw(t)?;
    // The class has joined the hierarchy, and has no instance yet.
    if class.is_instantiable() {
        optimizing_tier().class_changed(t, class, format_args!("{class} was linked"));
    }
    model::linking::mark_linked(class);
    Ok(())
}

/// Runs the bytecode verifier against the loaded classes, and rewrites old methods that have subroutines.
pub(super) fn verify<'a>(
    t: &mut Thread,
    version: &'a ClassVersion,
    mut bodies: impl Iterator<Item = &'a MethodBody>,
) -> JResult<()> {
    let refuse = |t: &mut Thread, error: ClassFileError| t.throw(error.kind.java_class(), error.message);
    if vm().options.verifies(version.class().loader().is_boot()) {
        classfile::verify(version.file(), &mut LoadedClasses { t, version }).map_err(|failure| match failure {
            VerifyFailure::Rejected(error) => refuse(t, error),
            VerifyFailure::Load(thrown) => thrown,
        })?;
    }
    bodies.try_for_each(MethodBody::inline_subroutines).map_err(|error| refuse(t, error))
}

struct LoadedClasses<'t, 's, 'a> {
    t: &'t mut Thread<'s>,
    version: &'a ClassVersion,
}

impl<'a> Hierarchy<'a> for LoadedClasses<'_, '_, 'a> {
    type Class = &'a Class;
    type Error = Thrown;

    fn current(&self) -> &'a Class {
        self.version.class()
    }

    fn is_current_hidden(&self) -> bool {
        self.current().is_hidden
    }

    fn load(&mut self, name: Name<'a>) -> JResult<&'a Class> {
        self.t.resolve_class(self.version.class().loader(), name)
    }

    fn superclass(&self, class: &'a Class) -> Option<&'a Class> {
        class.superclass()
    }

    fn file(&self, class: &'a Class) -> &'a ClassFile<'a> {
        class.file()
    }

    fn is_in_current_package(&self, class: &'a Class) -> bool {
        class.is_in_package_of(self.current())
    }
}
