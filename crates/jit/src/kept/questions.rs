//! The questions whose answers optimized code relies on, and asking them again.

use layout::ClassId;
use optimizer::interface::*;
use optimizer::ir::Access;

use super::transcript::{Answer, Transcript};
use crate::environment::Compilation;
use crate::past::{PastClass, Tag};

/// What an argument is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Class,
    Method,
    Object,
    /// The same in any run.
    Plain,
}

macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident($($sort:ident),*),)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(super) enum Question {
            $($(#[$doc])* $name,)*
        }

        impl Question {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn sorts(self) -> &'static [Sort] {
                match self {
                    $(Self::$name => &[$(Sort::$sort),*],)*
                }
            }
        }
    };
}

// Where the answer has fields, the last argument has a bit for each whose class was known. A name is an index.
questions! {
    Method(Method),
    /// One more than the parameter.
    SignatureClass(Method, Plain),
    LinkerOffsets(),
    /// With its [`progress`].
    Class(Class, Plain),
    BootClass(Plain),
    IsSubtype(Class, Class),
    ArrayOf(Class),
    Mirror(Class),
    FieldAt(Class, Plain, Plain),
    FieldNamed(Class, Plain, Plain),
    InstanceFields(Class, Plain),
    ValueLeaves(Class),
    Constant(Method, Plain),
    ClassAt(Method, Plain),
    FieldSite(Method, Plain, Plain),
    CallSite(Method, Plain),
    Select(Class, Method),
    UniqueTarget(Class, Method),
    UniqueClass(Class),
    NoFinalizer(Class),
    CallSiteTarget(Object, Plain),
    ClassOf(Object),
    /// With an index into [`ACCESSES`].
    Read(Object, Plain, Plain),
    MirroredClass(Object),
    LinkerTarget(Method, Object),
    Locate(Object),
    AllowsIntrinsic(Method),
    /// A class that a profile has named, by its tag and its dimensions.
    Profiled(Plain, Plain),
}

pub(super) type Arguments = [u32; 3];

pub(super) const ACCESSES: [Access; 10] = {
    use Access::*;
    [I8, U8, I16, U16, I32, U32, I64, F32, F64, Reference]
};

/// Code stays right when a class's initialization goes on.
pub(super) fn progress(info: &ClassInfo) -> u32 {
    info.initialization as u32
}

/// Code that did not know a field's class stays right once that is loaded.
fn as_known(mut field: FieldInfo, known: u32) -> Option<FieldInfo> {
    field.class = if known & 1 == 0 { None } else { Some(field.class?) };
    Some(field)
}

fn as_known_if_any(field: Option<FieldInfo>, known: u32) -> Option<Option<FieldInfo>> {
    field.map_or(Some(None), |field| as_known(field, known).map(Some))
}

/// The body is that which the whole compilation sees, whatever is redefined meanwhile.
pub(super) fn tell_method(env: &Compilation, method: MethodId, info: &MethodInfo, to: &mut Transcript) {
    info.tell(to);
    to.file(env.body(method).version().digest.get());
}

impl Question {
    /// `None` if there is no answer yet. The arguments are ids of this run.
    pub fn ask(self, env: &Compilation, [a, b, c]: Arguments, names: &[&str], to: &mut Transcript) -> Option<()> {
        let (class, method, object) = (ClassId::new, MethodId, ObjectId);
        match self {
            Self::Method => tell_method(env, method(a), &env.method(method(a)), to),
            Self::SignatureClass => env.signature_class(method(a), (b as usize).checked_sub(1))?.tell(to),
            Self::LinkerOffsets => env.linker_offsets().tell(to),
            Self::Class => Some(env.class(class(a)?)).filter(|info| progress(info) >= b)?.tell(to),
            Self::BootClass => env.boot_class(names.get(a as usize)?)?.tell(to),
            Self::IsSubtype => env.is_subtype(class(a)?, class(b)?).tell(to),
            Self::ArrayOf => env.array_of(class(a)?)?.tell(to),
            Self::Mirror => env.mirror(class(a)?).tell(to),
            Self::FieldAt => as_known_if_any(env.field_at(class(a)?, b), c)?.tell(to),
            Self::FieldNamed => as_known_if_any(env.field_named(class(a)?, names.get(b as usize)?), c)?.tell(to),
            Self::InstanceFields => {
                let fields = env.instance_fields(class(a)?).into_iter().zip(0..);
                fields
                    .map(|(field, index)| as_known(field, b.unbounded_shr(index)))
                    .collect::<Option<Vec<_>>>()?
                    .tell(to);
            }
            Self::ValueLeaves => env.value_leaves(class(a)?).tell(to),
            Self::Constant => env.constant(method(a), b as u16)?.tell(to),
            Self::ClassAt => env.class_at(method(a), b as u16)?.tell(to),
            Self::FieldSite => as_known(env.field_site(method(a), b)?, c)?.tell(to),
            Self::CallSite => env.call_site(method(a), b)?.tell(to),
            Self::Select => env.select(class(a)?, method(b))?.tell(to),
            Self::UniqueTarget => env.assume_unique_target(class(a)?, method(b))?.tell(to),
            Self::UniqueClass => env.assume_unique_class(class(a)?)?.tell(to),
            Self::NoFinalizer => env.assume_no_finalizer(class(a)?).tell(to),
            Self::CallSiteTarget => env.assume_call_site_target(object(a), b)?.tell(to),
            Self::ClassOf => env.class_of(object(a)).tell(to),
            Self::Read => env.read(object(a), b, *ACCESSES.get(c as usize)?).tell(to),
            Self::MirroredClass => env.mirrored_class(object(a)).tell(to),
            Self::LinkerTarget => env.linker_target(method(a), object(b))?.tell(to),
            Self::Locate => env.locate(object(a)).tell(to),
            Self::AllowsIntrinsic => env.allows_intrinsic(method(a)).tell(to),
            Self::Profiled => env.find_past_class(PastClass { innermost: Tag(a), dimensions: b as u8 })?.tell(to),
        }
        Some(())
    }
}
