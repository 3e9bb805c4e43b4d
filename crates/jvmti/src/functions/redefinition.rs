//! Giving classes new code.

use std::ptr::NonNull;

use jni::{Reference, c_memory};
use model::Class;
use model::build::Difference;
use runtime::classes::{self, Redefinition, Refusal};
use runtime::{Thread, Thrown};

use crate::entry::{Count, functions};
use crate::error::{Error, Result};

#[repr(C)]
pub(crate) struct ClassDefinition {
    class: Reference,
    length: i32,
    bytes: *const u8,
}

fn error_for(t: &mut Thread, thrown: Thrown, usual: Error) -> Error {
    let class = t.catch(thrown).class();
    let special = [
        ("java/lang/UnsupportedClassVersionError", Error::UnsupportedVersion),
        ("java/lang/ClassFormatError", Error::InvalidClassFormat),
        ("java/lang/ClassCircularityError", Error::CircularClassDefinition),
        ("java/lang/OutOfMemoryError", Error::OutOfMemory),
    ];
    special.into_iter().find(|(name, _)| class.extends_boot_class(name)).map_or(usual, |(_, error)| error)
}

fn redefine(t: &mut Thread, redefinitions: &[Redefinition]) -> Result {
    classes::redefine(t, redefinitions).map_err(|refusal| match refusal {
        Refusal::Unmodifiable => Error::UnmodifiableClass,
        Refusal::Malformed(thrown) => match t.catch_if(thrown, "java/lang/NoClassDefFoundError") {
            Ok(_) => Error::NamesDontMatch,
            Err(thrown) => error_for(t, thrown, Error::InvalidClassFormat),
        },
        Refusal::Failed(thrown) => error_for(t, thrown, Error::FailsVerification),
        Refusal::Differs(Difference::Name) => Error::NamesDontMatch,
        Refusal::Differs(Difference::Supertypes) => Error::UnsupportedRedefinitionHierarchyChanged,
        Refusal::Differs(Difference::ClassModifiers) => Error::UnsupportedRedefinitionClassModifiersChanged,
        Refusal::Differs(Difference::Attributes) => Error::UnsupportedRedefinitionClassAttributeChanged,
        Refusal::Differs(Difference::Fields) => Error::UnsupportedRedefinitionSchemaChanged,
        Refusal::Differs(Difference::AddedMethod) => Error::UnsupportedRedefinitionMethodAdded,
        Refusal::Differs(Difference::DeletedMethod) => Error::UnsupportedRedefinitionMethodDeleted,
        Refusal::Differs(Difference::MethodModifiers) => Error::UnsupportedRedefinitionMethodModifiersChanged,
    })
}

functions! {
    #[in_vm(LIVE, RedefineClasses)]
    fn RedefineClasses(t, call, count: Count, definitions: NonNull<ClassDefinition>) {
        // SAFETY: the agent vouches for the array, and for the class and the bytes in each definition.
        let redefinitions = (0..count.0).map(|index| unsafe {
            let definition = definitions.add(index).as_ref();
            let class = <&Class>::from_c(call, definition.class)?;
            Error::NullPointer.unless(!definition.bytes.is_null())?;
            Ok(Redefinition { class, bytes: Some(c_memory::borrowed(definition.bytes, definition.length)) })
        });
        redefine(t, &redefinitions.collect::<Result<Vec<_>>>()?)
    }

    #[in_vm(LIVE, RetransformClasses)]
    fn RetransformClasses(t, call, count: Count, classes: NonNull<Reference>) {
        // SAFETY: the agent vouches for the array.
        let classes = unsafe { call.each::<&Class>(classes.as_ptr(), count) };
        let redefinitions = classes.into_iter().map(|class| Ok(Redefinition { class: class?, bytes: None }));
        redefine(t, &redefinitions.collect::<Result<Vec<_>>>()?)
    }
}
