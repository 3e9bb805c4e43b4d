//! A class's resolved constants, in one word each: the pools of a large program have a million entries.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::gc::Root;
use crate::{Class, Field, Method};

const TAG_MASK: usize = 7;

#[derive(Clone, Copy)]
pub(super) enum Resolved {
    Class(&'static Class),
    Field(&'static Field),
    Method(&'static Method),
    String(Root),
    /// The `LinkageError` that every later attempt must fail with again.
    Failed(Root),
}

impl Resolved {
    fn pack(self) -> usize {
        match self {
            Self::Class(class) => ptr::from_ref(class).expose_provenance() | 1,
            Self::Field(field) => ptr::from_ref(field).expose_provenance() | 2,
            Self::Method(method) => ptr::from_ref(method).expose_provenance() | 3,
            Self::String(root) => root.address() | 4,
            Self::Failed(root) => root.address() | 5,
        }
    }

    #[inline]
    fn unpack(word: usize) -> Option<Self> {
        let address = word & !TAG_MASK;
        // SAFETY: the word is zero or comes from `pack`, and all these types are aligned to 8.
        unsafe {
            match word & TAG_MASK {
                1 => Some(Self::Class(&*(address as *const Class))),
                2 => Some(Self::Field(&*(address as *const Field))),
                3 => Some(Self::Method(&*(address as *const Method))),
                4 => Root::from_address(address).map(Self::String),
                5 => Root::from_address(address).map(Self::Failed),
                _ => None,
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Entry(AtomicUsize);

impl Entry {
    #[inline]
    pub fn get(&self) -> Option<Resolved> {
        Resolved::unpack(self.0.load(Acquire))
    }

    /// Returns the outcome that holds, which is the first to be proposed.
    pub fn settle(&self, proposed: Resolved) -> Resolved {
        let earlier = self.0.compare_exchange(0, proposed.pack(), AcqRel, Acquire).err().and_then(Resolved::unpack);
        if let (Some(_), Resolved::String(root) | Resolved::Failed(root)) = (earlier, proposed) {
            root.release();
        }
        earlier.unwrap_or(proposed)
    }
}

/// Many classes never run, so the table is made on first use.
#[derive(Default)]
pub(crate) struct Cache(OnceLock<Box<[Entry]>>);

#[inline]
pub(super) fn entry(class: &Class, index: u16) -> &Entry {
    &class.resolved.0.get_or_init(|| (0..class.file.pool.len()).map(|_| Entry::default()).collect())[usize::from(index)]
}
