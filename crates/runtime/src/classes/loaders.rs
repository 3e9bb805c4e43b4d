//! Gives each `java.lang.ClassLoader` its record.

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use model::{Loader, LoaderKind, field_offset};

use crate::classes::CLASSES;
use crate::{Handle, JResult, Ref, Root, Thread, class_roots, sync};

impl Thread<'_> {
    /// The VM's record of a `java.lang.ClassLoader`; null is the boot loader.
    pub fn loader_of<'a>(&self, object: Option<Handle<'a>>) -> &'a Loader {
        let Some(object) = object else { return Loader::boot() };
        let offset = field_offset!("java/lang/ClassLoader", "vmloader");
        if object.get::<usize>(offset) == 0 {
            let _one_at_a_time = CLASSES.new_loader.lock();
            if object.get::<usize>(offset) == 0 {
                let loader = register(self, object);
                fence(Release);
                object.set(offset, std::ptr::from_ref(loader).expose_provenance());
            }
        }
        // SAFETY: the injected field holds the address of a record, which lives as long as the object.
        unsafe { &*(object.get::<usize>(offset) as *const Loader) }
    }

    /// The same, if it has been asked for before.
    pub fn known_loader<'t>(&self, object: Option<Ref<'t>>) -> Option<&'t Loader> {
        let Some(object) = object else { return Some(Loader::boot()) };
        let record = object.get::<usize>(field_offset!("java/lang/ClassLoader", "vmloader")) as *const Loader;
        // SAFETY: the injected field is zero, or as above.
        unsafe { record.as_ref() }
    }
}

fn register<'t>(t: &'t Thread, object: Handle) -> &'t Loader {
    let kind = match object.class() {
        class if class.is_boot_class("jdk/internal/loader/ClassLoaders$PlatformClassLoader") => LoaderKind::Platform,
        class if class.is_boot_class("jdk/internal/loader/ClassLoaders$AppClassLoader") => LoaderKind::Application,
        _ => LoaderKind::Custom,
    };
    let name = t.get_ref(object, field_offset!("java/lang/ClassLoader", "nameAndId"));
    let description = name.map_or_else(|| object.class().to_string(), |name| t.read_string(name));
    let is_parallel_capable = t.get_ref(object, field_offset!("java/lang/ClassLoader", "parallelLockMap")).is_some();
    let root = Root::new(t, Some(object));
    let loader = Loader::register(kind, root.cell(), description, is_parallel_capable, t.no_unloading());
    // Owned by its own object, the root does not keep that alive.
    class_roots::give_to(loader, root);
    loader
}

/// Runs `body` with the loader's monitor held, unless the loader does its own locking.
pub(super) fn holding_lock<'s, R>(
    t: &mut Thread<'s>,
    loader: &Loader,
    body: impl FnOnce(&mut Thread<'s>) -> JResult<R>,
) -> JResult<R> {
    let Some(object) = t.loader_object(loader).filter(|_| !loader.is_parallel_capable) else { return body(t) };
    sync::enter(t, object)?;
    let result = body(t);
    sync::exit(t, object)?;
    result
}
