//! Derives a class from its bytes (JVMS 5.3.5).

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use classfile::{ClassFile, Name, ParseOptions};

use super::{constraints, supertypes};
use crate::class::{MirrorContents, Origin, build, create_mirror};
use crate::metadata::{self, Arena};
use crate::{Class, Failure, Handle, JResult, Loader, Thread, known_method, vm};

/// What a caller of `defineClass` gives besides the bytes.
#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// The name that the bytes must declare. For a hidden class, the name to give it instead.
    pub name: Option<Name<'a>>,
    pub protection_domain: Option<Handle>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: Option<&'a str>,
    pub hidden: Option<Hidden>,
}

#[derive(Clone, Copy, Default)]
pub struct Hidden {
    pub nest_host: Option<&'static Class>,
    pub class_data: Option<Handle>,
    /// Obey the JDK's internal annotations, whatever the loader.
    pub privileged: bool,
    /// The class may be unloaded while its loader lives.
    pub stands_alone: bool,
}

/// Leaves nothing behind of a class that is refused. `derive` must not fail once it has made the mirror.
fn in_new_arena(
    is_mortal: bool,
    derive: impl FnOnce(&'static Arena) -> JResult<&'static Class>,
) -> JResult<&'static Class> {
    let arena = Arena::provisional(is_mortal);
    // SAFETY: until the class has a mirror, nothing outside the arena refers to it.
    derive(arena).inspect(|_| arena.confirm()).inspect_err(|_| unsafe { Arena::free(arena) })
}

/// The supertypes of `Class` come before any mirror can be made; `load_core_classes` catches up.
fn can_make_mirrors() -> bool {
    Loader::boot().find_loaded(Name::new("java/lang/Class")).is_some()
}

fn give_mirror(t: &mut Thread, class: &'static Class, definition: Definition) -> JResult<&'static Class> {
    if can_make_mirrors() {
        let Hidden { nest_host, class_data, stands_alone, .. } = definition.hidden.unwrap_or_default();
        let protection_domain = definition.protection_domain;
        create_mirror(t, class, MirrorContents { protection_domain, class_data, stands_alone })?;
        nest_host.inspect(|host| class.depend_on(t, host));
    }
    Ok(class)
}

impl Loader {
    /// Defines a class, which is not linked yet. The bytes are copied.
    pub fn define(&'static self, t: &mut Thread, bytes: &[u8], definition: Definition) -> JResult<&'static Class> {
        super::unloading::collect_if_due(t);
        if !self.is_privileged() && metadata::is_full() {
            crate::gc::collect_for_metadata(t, metadata::is_full);
            if metadata::is_full() {
                return Err(t.throw_out_of_memory("Metaspace"));
            }
        }
        let class = t.scope(|t| {
            let derive = |t: &mut Thread| self.derive_from_copy(t, bytes, definition);
            if definition.hidden.is_some() {
                let class = derive(t)?;
                self.announce(class, definition.source);
                return Ok(class);
            }
            self.holding_lock(t, |t| {
                let class = derive(t)?;
                self.require_first(class, constraints::record(self, class)).map_err(|failure| failure.throw(t))?;
                self.announce(class, definition.source);
                if let Some(object) = self.object(t) {
                    let add_class = known_method!(t, "java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V")?;
                    t.call::<()>(add_class, &[object.into(), class.into()])?;
                }
                Ok(class)
            })
            .or_else(|thrown| self.winner_of_race(t, definition).ok_or(thrown))
        })?;
        // Nothing else may refer to a hidden class yet.
        t.local(class.mirror());
        Ok(class)
    }

    /// With `-XX:+AllowParallelDefineClass`, a second definition gives the first one's class in place of its error.
    fn winner_of_race(&'static self, t: &mut Thread, definition: Definition) -> Option<&'static Class> {
        let name = definition.name.filter(|_| self.is_parallel_capable && vm().options.allow_parallel_define_class)?;
        let is_duplicate = t.pending_exception()?.class().is_boot_class("java/lang/LinkageError");
        self.find_loaded(name).filter(|class| is_duplicate && class.loader == self).inspect(|_| _ = t.take_exception())
    }

    /// `known` is the class that this loader has under the name of `class`.
    fn require_first(&self, class: &Class, known: Result<&Class, Failure>) -> Result<(), Failure> {
        if known? == class {
            return Ok(());
        }
        let kind = if class.is_interface() { "interface" } else { "class" };
        let message = format!("loader {self} attempted duplicate {kind} definition for {class}.");
        Err(Failure::new("java/lang/LinkageError", message))
    }

    fn derive_from_copy(
        &'static self,
        t: &mut Thread,
        bytes: &[u8],
        definition: Definition,
    ) -> JResult<&'static Class> {
        let is_mortal = self.is_unloadable() || definition.hidden.is_some_and(|hidden| hidden.stands_alone);
        let trusted = self.is_boot() && definition.hidden.is_some();
        in_new_arena(is_mortal, |arena| {
            let class = self.derive(t, arena, arena.keep(bytes.into()), definition, trusted)?;
            if !class.is_hidden {
                self.require_first(class, constraints::foresee(self, class)).map_err(|failure| failure.throw(t))?;
            }
            give_mirror(t, class, definition)
        })
    }

    /// Threads may race to load a boot class; the first to finish wins, and the others drop their copy.
    pub(super) fn define_from_boot_path(
        &'static self,
        t: &mut Thread,
        name: Name,
        bytes: &'static [u8],
    ) -> JResult<&'static Class> {
        let definition = Definition { name: Some(name), ..Definition::default() };
        let is_of_jdk = crate::modules::boot_module_name(name.package().0).is_some();
        let mut derive = |arena| {
            let class = self.derive(t, arena, bytes, definition, is_of_jdk)?;
            give_mirror(t, class, definition)
        };
        let class = if is_of_jdk { derive(Arena::permanent()) } else { in_new_arena(false, derive) }?;
        let winner = constraints::record(self, class).map_err(|failure| failure.throw(t))?;
        if winner == class {
            self.announce(class, Some("boot path"));
        }
        Ok(winner)
    }

    fn announce(&self, class: &'static Class, source: Option<&str>) {
        self.defined.lock().push(class);
        if vm().options.log_class_loading {
            println!("[info][class,load] {class} source: {}", source.unwrap_or("unknown"));
        }
    }

    /// The class has no mirror yet.
    fn derive(
        &'static self,
        t: &mut Thread,
        arena: &'static Arena,
        bytes: &'static [u8],
        definition: Definition,
        trusted: bool,
    ) -> JResult<&'static Class> {
        let trusted = trusted && !vm().options.verifies(true);
        let options = ParseOptions { max_major: vm().jdk + 44, enable_preview: vm().options.enable_preview, trusted };
        let file =
            classfile::parse(bytes, &options).map_err(|error| t.throw(error.kind.java_class(), error.message))?;
        let name = self.name_for(t, arena, &file, definition)?;
        let file: &'static ClassFile<'static> = arena.keep(Box::new(file));
        let (superclass, interfaces) = supertypes::load(t, self, file)?;
        let privileged = self.is_privileged() || definition.hidden.is_some_and(|hidden| hidden.privileged);
        let class = build(t, file, name, Origin { loader: self, privileged, arena }, superclass, interfaces)?;
        if let Some(host) = definition.hidden.and_then(|hidden| hidden.nest_host) {
            class.join_nest(host);
        }
        if can_make_mirrors() {
            supertypes::check_access(class).map_err(|failure| failure.throw(t))?;
        }
        Ok(class)
    }

    fn name_for(
        &self,
        t: &mut Thread,
        arena: &Arena,
        file: &ClassFile<'static>,
        definition: Definition,
    ) -> JResult<Name<'static>> {
        static HIDDEN_CLASSES: AtomicU64 = AtomicU64::new(1);
        if definition.hidden.is_some() {
            let suffix = format!("+0x{:016x}", HIDDEN_CLASSES.fetch_add(1, Relaxed));
            return Ok(Name(arena.keep([definition.name.unwrap_or(file.name).0, suffix.as_bytes()].concat().into())));
        }
        if let Some(expected) = definition.name.filter(|expected| expected.0 != file.name.0) {
            return Err(t.throw("java/lang/NoClassDefFoundError", format!("{expected} (wrong name: {})", file.name)));
        }
        if !self.is_privileged() && file.name.0.starts_with(b"java/") {
            let message = format!("Prohibited package name: {}", file.name.package().dotted());
            return Err(t.throw("java/lang/SecurityException", message));
        }
        Ok(file.name)
    }
}
