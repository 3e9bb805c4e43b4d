//! A class's resolved constants, in one word each: the pools of a large program have a million entries.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use layout::ObjectWord;

use crate::{Class, Field, Method, RootCell};

const TAG_MASK: usize = 7;

#[derive(Clone, Copy)]
pub enum Resolved<'a> {
    Class(&'a Class),
    Field(&'a Field),
    Method(&'a Method),
    String(RootCell),
    /// The `LinkageError` that every later attempt must fail with again.
    Failed(RootCell),
}

impl Resolved<'_> {
    fn pack(self) -> usize {
        match self {
            Self::Class(class) => ptr::from_ref(class).expose_provenance() | 1,
            Self::Field(field) => ptr::from_ref(field).expose_provenance() | 2,
            Self::Method(method) => ptr::from_ref(method).expose_provenance() | 3,
            Self::String(root) => root.as_ptr().expose_provenance() | 4,
            Self::Failed(root) => root.as_ptr().expose_provenance() | 5,
        }
    }

    #[inline]
    fn unpack(word: usize) -> Option<Self> {
        let address = word & !TAG_MASK;
        // SAFETY: the word is zero or comes from `pack`, and all these types are aligned to 8. What it names
        // outlives the entry, as the caller of `settle` has promised.
        unsafe {
            match word & TAG_MASK {
                1 => Some(Self::Class(&*(address as *const Class))),
                2 => Some(Self::Field(&*(address as *const Field))),
                3 => Some(Self::Method(&*(address as *const Method))),
                4 => Some(Self::String(&*(address as *const ObjectWord))),
                5 => Some(Self::Failed(&*(address as *const ObjectWord))),
                _ => None,
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Entry(AtomicUsize);

impl Entry {
    #[inline]
    pub fn get(&self) -> Option<Resolved<'_>> {
        Resolved::unpack(self.0.load(Acquire))
    }

    /// Returns the outcome that holds, which is the first to be proposed.
    ///
    /// # Safety
    /// What `proposed` names must live as long as the entry's class.
    pub unsafe fn settle<'a>(&'a self, proposed: Resolved<'a>) -> Resolved<'a> {
        let earlier = self.0.compare_exchange(0, proposed.pack(), AcqRel, Acquire).err();
        earlier.and_then(Resolved::unpack).unwrap_or(proposed)
    }
}

/// Many classes never run, so the table is made on first use.
#[derive(Default)]
pub(crate) struct Cache(OnceLock<Box<[Entry]>>);

impl Cache {
    #[inline]
    pub fn entry(&self, index: u16, pool_length: usize) -> &Entry {
        &self.0.get_or_init(|| (0..pool_length).map(|_| Entry::default()).collect())[usize::from(index)]
    }
}
