//! One version of a class's file, with all that is resolved from its constant pool.

pub mod dynamic;
pub(crate) mod resolved;

use std::sync::LazyLock;

use classfile::ClassFile;
use dynamic::Outcomes;
use resolved::Cache;

use crate::{Class, Link};

/// Redefining a class gives it another version. Code of an older one goes on with its own constants.
pub struct ClassVersion {
    class: Link<Class>,
    /// It borrows from the class's arena, not for ever.
    file: Link<ClassFile<'static>>,
    pub(crate) resolved: Cache,
    pub outcomes: Outcomes,
}

static NO_FILE: LazyLock<ClassFile> = LazyLock::new(ClassFile::default);

impl ClassVersion {
    /// # Safety
    /// What `file` borrows must last as long as the class.
    pub(crate) unsafe fn new<'a>(class: &'a Class, file: Option<ClassFile>) -> &'a Self {
        // SAFETY: the caller's promise, and `file` below gives the true lifetime back.
        let file = unsafe { std::mem::transmute::<Option<ClassFile>, Option<ClassFile<'static>>>(file) };
        let file = file.map_or_else(|| &*NO_FILE, |file| class.arena().keep(Box::new(file)));
        // SAFETY: the version lies in the same arena as these two.
        let (class_link, file) = unsafe { (Link::new(class), Link::new(file)) };
        let version = Self { class: class_link, file, resolved: Cache::default(), outcomes: Outcomes::default() };
        class.arena().keep(Box::new(version))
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
