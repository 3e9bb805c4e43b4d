//! One version of a class's file, with all that is resolved from its constant pool.

use crate::{Arena, Method, MethodBody};
use later::Later;
use std::sync::OnceLock;

pub mod annotations;
pub mod dynamic;
pub mod later;
pub(crate) mod resolved;

use std::sync::LazyLock;

use classfile::ClassFile;
use dynamic::Outcomes;
use resolved::Cache;

use crate::{Class, Link};

/// Redefining a class gives it another version. Code of an older one goes on with its own constants.
///
/// The first version lasts as long as its class. A later one has an arena of its own, which is freed once the version
/// has been replaced and nothing uses it: see [`later`].
pub struct ClassVersion {
    class: Link<Class>,
    arena: Link<Arena>,
    /// It borrows from the arena, not for ever.
    file: Link<ClassFile<'static>>,
    pub(crate) resolved: Cache,
    pub outcomes: Outcomes,
    /// The file as it was before those agents saw it that can be asked again, if one of them has changed it.
    pub untransformed: OnceLock<Box<[u8]>>,
    /// Names the bytes of a first version from one run to the next, if this run has a cache.
    pub digest: OnceLock<Digest>,
    /// `None` in the first version.
    pub later: Option<Later>,
}

pub type Digest = [u8; 32];

static NO_FILE: LazyLock<ClassFile> = LazyLock::new(ClassFile::default);

impl ClassVersion {
    /// # Safety
    /// What `file` borrows must last as long as `arena`, which must be freed no later than the class.
    pub(crate) unsafe fn new<'a>(
        class: &Class,
        arena: &'a Arena,
        file: Option<ClassFile>,
        later: Option<Later>,
    ) -> &'a Self {
        // SAFETY: the caller's promise, and `file` below gives the true lifetime back.
        let file = unsafe { std::mem::transmute::<Option<ClassFile>, Option<ClassFile<'static>>>(file) };
        let file = file.map_or_else(|| &*NO_FILE, |file| arena.keep(Box::new(file)));
        // SAFETY: the version lies in the arena, with its file.
        let (class, own_arena, file) = unsafe { (Link::new(class), Link::new(arena), Link::new(file)) };
        let (resolved, outcomes, untransformed, digest) = Default::default();
        arena.keep(Box::new(Self { class, arena: own_arena, file, resolved, outcomes, untransformed, digest, later }))
    }

    /// Holds the version's bodies, with their code and profiles.
    #[inline]
    pub fn arena(&self) -> &Arena {
        &self.arena
    }

    /// Zero for the first. No two versions of a class that exist at one time have the same.
    #[inline]
    pub fn number(&self) -> u16 {
        self.later.as_ref().map_or(0, |later| later.number)
    }

    #[inline]
    pub fn is_latest(&self) -> bool {
        self.class.versions.is_latest(self)
    }

    /// The body that it has for a method of its class.
    pub fn body_of<'a>(&'a self, method: &'a Method) -> &'a MethodBody {
        match self.later.as_ref().filter(|_| method.was_redefined()) {
            Some(later) => &later.bodies.get().expect("a complete version")[usize::from(method.index)],
            None => method.first_body(),
        }
    }

    #[inline]
    pub fn class(&self) -> &Class {
        &self.class
    }

    #[inline]
    pub fn file(&self) -> &ClassFile<'_> {
        &self.file
    }

    #[inline]
    pub fn pool(&self) -> &classfile::ConstantPool<'_> {
        &self.file.pool
    }

    #[inline]
    pub(crate) fn entry(&self, index: u16) -> &resolved::Entry {
        self.resolved.entry(index, self.pool().len())
    }
}
