//! Derives a class from its bytes, once its supertypes are loaded (JVMS 5.3.5).

use crate::warm_start;
use model::Digest;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{ClassFile, Name, ParseOptions};
use model::build::Origin;
use model::resolve::nest;
use model::{Arena, Class, Failure, Loader, build};

use crate::allocation::mirrors::{MirrorContents, create_mirror};
use crate::classes::{CLASSES, supertypes};
use crate::thread::exceptions::OrThrow;
use crate::{Handle, JResult, Thread, vm};

/// What a caller of `defineClass` gives besides the bytes.
#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// The name that the bytes must declare. For a hidden class, the name to give it instead.
    pub name: Option<Name<'a>>,
    pub protection_domain: Option<Handle<'a>>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: Option<&'a str>,
    pub hidden: Option<Hidden<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct Hidden<'a> {
    pub nest_host: Option<&'a Class>,
    pub class_data: Option<Handle<'a>>,
    /// Obey the JDK's internal annotations, whatever the loader.
    pub privileged: bool,
    /// The class may be unloaded while its loader lives.
    pub stands_alone: bool,
}

pub(super) type Supertypes<'a> = (Option<&'a Class>, Vec<&'a Class>);

/// A file that is on its way to becoming a class in `arena`.
pub(super) struct Parsed<'a> {
    pub file: ClassFile<'a>,
    name: Name<'a>,
    pub loader: &'a Loader,
    pub arena: &'a Arena,
    /// That of the file's bytes.
    pub digest: Option<Digest>,
}

/// The boot loader's own classes are `trusted` to be well formed.
pub(super) fn parse_file<'a>(
    t: &mut Thread,
    bytes: &'a [u8],
    definition: Definition,
    trusted: bool,
) -> JResult<ClassFile<'a>> {
    let trusted = trusted && !vm().options.verifies(true);
    let (max_major, enable_preview) = (vm().jdk.class_file_version(), vm().options.enable_preview);
    let parsed = classfile::parse_named(bytes, definition.name, &ParseOptions { max_major, enable_preview, trusted });
    parsed.map_err(|error| t.throw(error.kind.java_class(), error.message))
}

/// As [`parse_file`], but leaves out the checks that the same bytes have passed in an earlier run.
pub(super) fn recognize_and_parse<'a>(
    t: &mut Thread,
    bytes: &'a [u8],
    definition: Definition,
    trusted: bool,
) -> JResult<(ClassFile<'a>, Option<Digest>)> {
    let recognition = warm_start::cache().map(|cache| cache.recognize(bytes, trusted));
    let is_checked = recognition.as_ref().is_some_and(|it| it.is_well_formed);
    Ok((parse_file(t, bytes, definition, trusted || is_checked)?, recognition.map(|it| it.digest)))
}

impl<'a> Parsed<'a> {
    /// # Safety
    /// `file` must borrow only what lasts as long as `arena`, which must go no later than `loader`.
    pub unsafe fn new(
        t: &mut Thread,
        file: ClassFile<'a>,
        loader: &'a Loader,
        arena: &'a Arena,
        definition: Definition,
    ) -> JResult<Self> {
        if definition.hidden.is_some() {
            let suffix = format!("+0x{:016x}", CLASSES.hidden_count.fetch_add(1, Relaxed) + 1);
            let name = Name(arena.keep([definition.name.unwrap_or(file.name).0, suffix.as_bytes()].concat().into()));
            return Ok(Self { file, name, loader, arena, digest: None });
        }
        if let Some(expected) = definition.name.filter(|expected| expected.0 != file.name.0) {
            return Err(t.throw("java/lang/NoClassDefFoundError", format!("{expected} (wrong name: {})", file.name)));
        }
        if !loader.is_privileged() && file.name.0.starts_with(b"java/") {
            let message = format!("Prohibited package name: {}", file.name.package().dotted());
            return Err(t.throw("java/lang/SecurityException", message));
        }
        Ok(Self { name: file.name, file, loader, arena, digest: None })
    }

    /// The supertypes must be what the loader has loaded. The class has no mirror yet.
    pub fn build(
        self,
        t: &mut Thread,
        (superclass, interfaces): Supertypes<'a>,
        definition: Definition,
    ) -> JResult<&'a Class> {
        let Self { file, name, loader, arena, digest } = self;
        supertypes::check_kinds(&file, superclass, &interfaces).map_err(Failure::incompatible).or_throw(t)?;
        let privileged = loader.is_privileged() || definition.hidden.is_some_and(|hidden| hidden.privileged);
        let origin = Origin { loader, privileged, arena };
        // SAFETY: `new` was promised that for the file and the loader, and a loader keeps what it has loaded.
        let class = unsafe { build::class(file, name, origin, superclass, &interfaces) }.or_throw(t)?;
        digest.map(|digest| class.first_version().digest.set(digest));
        if let Some(host) = definition.hidden.and_then(|hidden| hidden.nest_host) {
            // SAFETY: the definition keeps the host until `give_mirror` makes the class do so.
            unsafe { nest::set_host(class, host) };
        }
        if can_make_mirrors() {
            supertypes::check_access(class).or_throw(t)?;
        }
        Ok(class)
    }
}

/// The supertypes of `Class` come before any mirror can be made; `load_core_classes` catches up.
fn can_make_mirrors() -> bool {
    Loader::boot().find_loaded(Name::new("java/lang/Class")).is_some()
}

/// From here on the class is the collector's to free. It stays at least until the scope ends.
pub(super) fn give_mirror<'s>(t: &mut Thread<'s>, class: &Class, definition: Definition) -> JResult<&'s Class> {
    if can_make_mirrors() {
        let Hidden { nest_host, class_data, stands_alone, .. } = definition.hidden.unwrap_or_default();
        let protection_domain = definition.protection_domain;
        create_mirror(t, class, MirrorContents { protection_domain, class_data, stands_alone })?;
        nest_host.inspect(|host| t.make_dependent(class.first_version(), host));
    }
    Ok(t.hold(class))
}

/// Leaves nothing behind of a class that is refused. `derive` must not fail once it has made the mirror.
pub(super) fn in_new_arena<'s>(
    is_mortal: bool,
    derive: impl FnOnce(&Arena) -> JResult<&'s Class>,
) -> JResult<&'s Class> {
    let arena = Arena::provisional(is_mortal);
    // SAFETY: until the class has a mirror, nothing outside the arena refers to it.
    derive(arena).inspect(|_| arena.confirm()).inspect_err(|_| unsafe { Arena::free(arena) })
}
