//! What the optimizing tier has learnt in an earlier run, in terms that mean the same in this one.
//!
//! All of it is a guess, as any profile is: code that is made from it has the same guards.

use std::sync::OnceLock;

use layout::{ClassId, Primitive};
use model::{Class, Digest, Form, MethodBody, NoUnloading};

/// Stands for the classes that have one file. Two files may share a tag, which only makes for a bad guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tag(pub u32);

impl Tag {
    pub fn of_digest(digest: &Digest) -> Self {
        Self(u32::from_le_bytes(digest.as_chunks().0[0]))
    }

    pub fn of(class: &Class) -> Option<Self> {
        class.first_version().digest.get().map(Self::of_digest)
    }
}

/// A hub that new objects get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PastClass {
    /// The tags below the number of primitive types stand for those.
    pub innermost: Tag,
    pub dimensions: u8,
}

impl PastClass {
    /// `None` if a later run could not find the hub.
    pub(crate) fn of(class: &Class, hub: ClassId) -> Option<Self> {
        let innermost = match class.innermost().form {
            Form::Primitive(primitive) => Tag(primitive? as u32),
            _ => Tag::of(class.innermost())?,
        };
        (class.instance_hub().id() == hub).then_some(Self { innermost, dimensions: class.dimensions() as u8 })
    }

    /// `None` while it can have no instance.
    pub(crate) fn find(self, proof: NoUnloading<'_>) -> Option<ClassId> {
        let innermost = match Primitive::ALL.get(self.innermost.0 as usize) {
            Some(&primitive) => Class::primitive(primitive),
            None => archive()?.class(self.innermost, proof)?,
        };
        let class = (0..self.dimensions).try_fold(innermost, |element, _| element.known_array_class())?;
        (class.is_array() || class.is_instantiable() && class.is_linked()).then(|| class.instance_hub().id())
    }
}

/// Which of an instruction's class profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operand(pub u8);

impl Operand {
    pub(crate) const OBJECT: Self = Self(0);
    pub(crate) const ARRAY: Self = Self(1);

    pub(crate) fn species(argument: usize) -> Self {
        Self(2 + argument as u8)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PastClasses {
    pub classes: Vec<(PastClass, u32)>,
    pub others: u32,
    pub nulls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PastFailure {
    pub bci: u16,
    pub reason: u8,
    pub count: u32,
}

/// The classes that optimized code was made from. Before they are as far again, the same code cannot be made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub loaded: Vec<Tag>,
    pub initialized: Vec<Tag>,
}

/// The lists are sorted by place, and leave out what never ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PastProfile {
    pub calls: u64,
    /// Of branches and switches.
    pub counts: Vec<(u32, Vec<u32>)>,
    pub classes: Vec<((u32, Operand), PastClasses)>,
    /// Where exceptions were seen.
    pub exceptions: Vec<u32>,
    pub failures: Vec<PastFailure>,
    /// If the method was optimized.
    pub needs: Option<Needs>,
}

pub trait Archive: Sync {
    fn profile(&self, body: &MethodBody) -> Option<PastProfile>;

    /// Whether its profile has needs. It is quick, since each method is asked about.
    fn was_optimized(&self, body: &MethodBody) -> bool;

    /// What [`crate::recollection::code_to_remember`] has given.
    fn code(&self, body: &MethodBody) -> Option<&'static [u8]>;

    /// Whether anything will still be saved.
    fn is_listening(&self) -> bool;

    /// A method has been optimized in a way that a later run would gain from knowing.
    fn note_news(&self);

    /// The latest class with this tag that is loaded, if the earlier run had one too.
    fn class<'t>(&self, tag: Tag, proof: NoUnloading<'t>) -> Option<&'t Class>;
}

static ARCHIVE: OnceLock<&dyn Archive> = OnceLock::new();

pub fn install(archive: &'static dyn Archive) {
    ARCHIVE.get_or_init(|| archive);
}

#[inline]
pub(crate) fn archive() -> Option<&'static dyn Archive> {
    ARCHIVE.get().copied()
}
