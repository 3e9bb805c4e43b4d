//! Links a class: verifies it, fills its interface tables, and adds it to the class hierarchy (JVMS 5.4).

use crate::post;
use crate::warm_start;

use classfile::{ClassFile, ClassFileError, Hierarchy, Name, VerifyFailure};
use model::{Class, ClassVersion, MethodBody};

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
        let version = class.version();
        verify(t, version)?;
        inline_subroutines(t, class.methods().iter().map(|method| version.body_of(method)))?;
    }
    model::linking::prepare(class).or_throw(t)?;
    // The class has joined the hierarchy, and has no instance yet.
    if class.is_instantiable() {
        optimizing_tier().class_changed(t, class, format_args!("{class} was linked"));
    }
    if model::linking::mark_linked(class) {
        post!(t, ClassLinked(class));
    }
    Ok(())
}

fn refuse(t: &mut Thread, error: ClassFileError) -> Thrown {
    t.throw(error.kind.java_class(), error.message)
}

/// Runs the bytecode verifier against the loaded classes. What an agent has made of a boot class is not trusted.
pub(super) fn verify(t: &mut Thread, version: &ClassVersion) -> JResult<()> {
    if !vm().options.verifies(version.class().loader().is_boot() && version.later.is_none()) {
        return Ok(());
    }
    let cache = warm_start::cache();
    if cache.map_or(Ok(false), |cache| cache.vouches_for(t, version))? {
        return Ok(());
    }
    let mut hierarchy = LoadedClasses { t, version, loaded: Vec::new() };
    classfile::verify(version.file(), &mut hierarchy).map_err(|failure| match failure {
        VerifyFailure::Rejected(error) => refuse(hierarchy.t, error),
        VerifyFailure::Load(thrown) => thrown,
    })?;
    cache.inspect(|cache| cache.note_verified(version, &hierarchy.loaded));
    Ok(())
}

/// Rewrites the old methods that have subroutines.
pub(super) fn inline_subroutines<'a>(t: &mut Thread, mut bodies: impl Iterator<Item = &'a MethodBody>) -> JResult<()> {
    bodies.try_for_each(MethodBody::inline_subroutines).map_err(|error| refuse(t, error))
}

struct LoadedClasses<'t, 's, 'a> {
    t: &'t mut Thread<'s>,
    version: &'a ClassVersion,
    loaded: Vec<(Name<'a>, &'a Class)>,
}

/// The cache relies on these being all that the verifier asks: see `warm::verdicts`.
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
        self.t.resolve_class(self.version.class().loader(), name).inspect(|&class| self.loaded.push((name, class)))
    }

    fn superclass(&self, class: &'a Class) -> Option<&'a Class> {
        class.superclass()
    }

    fn file(&self, class: &'a Class) -> &'a ClassFile<'a> {
        class.first_version().file()
    }

    fn is_in_current_package(&self, class: &'a Class) -> bool {
        class.is_in_package_of(self.current())
    }
}
