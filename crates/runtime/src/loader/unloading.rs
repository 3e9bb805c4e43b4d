//! Lets a custom loader go with its classes, and a hidden class go alone, once nothing reachable refers to them.
//!
//! An instance keeps its class's mirror alive, a frame keeps its method's, and a mirror keeps its loader. The other
//! direction is made of roots that count only while their keeper is alive: a loader keeps the mirrors of the classes that
//! it has loaded, and a mirror keeps its class's constants.
//!
//! The collection that finds a class dead also frees it, so Rust code may keep a class, method or field across a safepoint
//! only while something keeps the mirror. Tables that name classes without keeping them are cleaned here.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use hashbrown::HashSet;
use layout::hub::flags;
use parking_lot::Mutex;

use super::{LoaderKind, OTHERS, constraints};
use crate::gc::{self, Root};
use crate::metadata::{self, Arena, OrThrow};
use crate::{Class, Handle, JResult, Loader, Thread, exec, jit, modules, vm};

/// The classes that may be unloaded, each with the root of its mirror.
static MORTAL: Mutex<Vec<(&'static Class, Root)>> = Mutex::new(Vec::new());
static UNLOADED: AtomicU64 = AtomicU64::new(0);

/// Classes take little of the heap, so their metadata must be able to cause a collection. It may always grow by this much.
const MIN_HEADROOM: usize = 8 << 20;
static METADATA_LIMIT: AtomicUsize = AtomicUsize::new(MIN_HEADROOM);

pub(super) fn collect_if_due(t: &mut Thread) {
    let is_due = || metadata::mortal_bytes() > METADATA_LIMIT.load(Relaxed);
    if is_due() {
        gc::collect_for_metadata(t, is_due);
    }
}

pub fn unloaded_class_count() -> u64 {
    UNLOADED.load(Relaxed)
}

impl Loader {
    pub fn is_unloadable(&self) -> bool {
        self.kind == LoaderKind::Custom && vm().options.class_unloading
    }

    /// A root that lasts as long as the loader, and does not keep it alive.
    pub fn new_root(&self, t: &Thread, object: Option<Handle>) -> Root {
        Root::new(t, object).kept_by(self.keeper())
    }

    pub(super) fn keeper(&self) -> Option<&'static AtomicUsize> {
        self.object.filter(|_| self.is_unloadable()).map(Root::cell)
    }

    /// Keeps a class of another loader for as long as this one lives.
    pub(super) fn depend_on(&self, t: &Thread, class: &Class) {
        if class.is_unloadable() && class.loader != self {
            self.new_root(t, Some(class.mirror()));
        }
    }
}

impl Class {
    #[inline]
    pub fn is_unloadable(&self) -> bool {
        self.hub.flags & flags::UNLOADABLE != 0
    }

    /// Only the collection that frees such a class can meet it.
    pub(crate) fn is_unloaded(&self) -> bool {
        self.is_unloadable() && !self.has_mirror()
    }

    /// Keeps the class loaded until the thread's current scope ends.
    pub fn hold(&self, t: &Thread) {
        if self.is_unloadable() {
            t.local(self.mirror());
        }
    }

    /// A root that lasts as long as the class, and does not keep it alive.
    pub fn new_root(&self, t: &Thread, object: Option<Handle>) -> Root {
        Root::new(t, object).kept_by(self.keeper())
    }

    /// As [`Class::new_root`], for generated code to load from.
    pub(crate) fn new_constant(&self, t: &mut Thread, object: Option<Handle>) -> JResult<Root> {
        Ok(Root::constant(t, object).or_throw(t)?.kept_by(self.keeper()))
    }

    /// Keeps `other` loaded for as long as this class is.
    pub fn depend_on(&self, t: &Thread, other: &Class) {
        if other.is_unloadable() && other != self {
            self.new_root(t, Some(other.mirror()));
        }
    }

    fn keeper(&self) -> Option<&'static AtomicUsize> {
        self.is_unloadable().then_some(&self.hub.mirror)
    }

    /// Roots a new mirror. That of a class that `stands_alone` is not kept by its loader.
    pub(crate) fn root_mirror(&'static self, t: &Thread, mirror: Handle, stands_alone: bool) {
        let owner = if stands_alone { Some(self) } else { self.element() };
        let root = Root::new(t, Some(mirror)).kept_by(owner.map_or_else(|| self.loader.keeper(), Class::keeper));
        if self.is_unloadable() {
            MORTAL.lock().push((self, root));
        }
    }
}

/// Frees the loaders and classes whose roots a full collection has just released, and the code that needs them.
/// `threads` are still stopped.
pub(crate) fn unload_unreachable(threads: &[&Thread], live_heap_bytes: usize) {
    let is_gone = |loader: &Loader| loader.object.is_some_and(|root| root.peek() == 0);
    let loaders: HashSet<&'static Loader> = OTHERS.lock().extract_if(.., |loader| is_gone(loader)).collect();
    let classes: Vec<_> = MORTAL.lock().extract_if(.., |(_, root)| root.peek() == 0).map(|(class, _)| class).collect();
    if !classes.is_empty() {
        forget_classes(&classes);
    }
    if !loaders.is_empty() {
        constraints::forget(&loaders);
        modules::forget(&loaders);
    }
    jit::free_unused_code(threads);

    let arenas = classes.into_iter().map(|class| class.arena).chain(loaders.into_iter().map(|loader| loader.arena));
    let mortal_bytes = metadata::mortal_bytes();
    // SAFETY: no object, frame or root leads to them, and the tables that named them no longer do.
    arenas.for_each(|arena| unsafe { Arena::free(arena) });
    metadata::release_free_pages(mortal_bytes.saturating_sub(metadata::mortal_bytes()));
    exec::release_free_code_pages();
    METADATA_LIMIT.store(2 * metadata::mortal_bytes() + MIN_HEADROOM + live_heap_bytes / 8, Relaxed);
}

fn forget_classes(classes: &[&'static Class]) {
    for class in classes {
        class.hub.mirror.store(0, Relaxed);
        if vm().options.log_class_loading {
            println!("[info][class,unload] unloading class {class}");
        }
    }
    UNLOADED.fetch_add(classes.iter().filter(|class| !class.is_array()).count() as u64, Relaxed);

    let supertypes: HashSet<_> = classes.iter().flat_map(|class| class.direct_supertypes()).collect();
    supertypes.iter().for_each(|supertype| supertype.subtypes.lock().retain(|class| !class.is_unloaded()));
    let definers: HashSet<_> = classes.iter().map(|class| class.loader).collect();
    definers.iter().for_each(|loader| loader.defined.lock().retain(|class| !class.is_unloaded()));
    exec::drop_unloaded_from_profiles();
}
