//! Global roots: cells in low memory, so that generated code can load from them directly.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use crate::handle::address_of;
use crate::{Handle, Thread, vm};

const CAPACITY: usize = 8 << 20;
/// A young collection looks only at the groups of this many cells that may hold a young object.
const GROUP: usize = 32;

pub(super) static STRONG: Table = Table::new();
pub(super) static WEAK: Table = Table::new();

#[repr(C)]
struct Cells {
    cells: [AtomicUsize; CAPACITY],
    holds_young: [AtomicBool; CAPACITY / GROUP],
}

pub(super) struct Table {
    memory: OnceLock<&'static Cells>,
    /// How many cells have ever been used, and those of them that are free.
    allocator: Mutex<(usize, Vec<&'static AtomicUsize>)>,
}

pub(super) fn reserve() -> Option<()> {
    for table in [&STRONG, &WEAK] {
        let address = heap::address_space::reserve_low(size_of::<Cells>())?;
        // SAFETY: the memory is zeroed, large enough and never freed.
        table.memory.get_or_init(|| unsafe { &*(address as *const Cells) });
    }
    Some(())
}

impl Table {
    const fn new() -> Self {
        Self { memory: OnceLock::new(), allocator: Mutex::new((0, Vec::new())) }
    }

    fn memory(&self) -> &'static Cells {
        self.memory.get().expect("the heap has been created")
    }

    fn allocate(&self) -> Option<&'static AtomicUsize> {
        let (used, free) = &mut *self.allocator.lock();
        free.pop().or_else(|| self.memory().cells.get(*used).inspect(|_| *used += 1))
    }

    fn cell_at(&self, address: usize) -> Option<&'static AtomicUsize> {
        let cells = &self.memory().cells;
        cells.get(address.wrapping_sub(cells.as_ptr().addr()) / size_of::<usize>())
    }

    fn note_store(&self, cell: &AtomicUsize) {
        let memory = self.memory();
        let index = (cell.as_ptr().addr() - memory.cells.as_ptr().addr()) / size_of::<usize>();
        memory.holds_young[index / GROUP].store(true, Relaxed);
    }

    pub(super) fn visit(&self, all: bool, visit: &mut dyn FnMut(*mut usize)) {
        let (memory, heap, used) = (self.memory(), &vm().heap, self.allocator.lock().0);
        for (group, holds_young) in memory.cells[..used].chunks(GROUP).zip(&memory.holds_young) {
            if all || holds_young.load(Relaxed) {
                group.iter().filter(|cell| cell.load(Relaxed) != 0).for_each(|cell| visit(cell.as_ptr()));
                holds_young.store(group.iter().any(|cell| heap.is_young(cell.load(Relaxed))), Relaxed);
            }
        }
    }
}

macro_rules! root_type {
    ($(#[$doc:meta])* $name:ident in $table:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name(&'static AtomicUsize);

        impl $name {
            pub fn new(t: &Thread, object: Option<Handle>) -> Self {
                Self::try_new(t, object).expect("no more than 8 million global references")
            }

            /// `None` if the table is full.
            pub fn try_new(t: &Thread, object: Option<Handle>) -> Option<Self> {
                let root = Self($table.allocate()?);
                root.set(t, object);
                Some(root)
            }

            /// The root whose [`Self::address`] this is, if it is one of this kind.
            pub fn from_address(address: usize) -> Option<Self> {
                $table.cell_at(address).map(Self)
            }

            #[inline]
            pub fn get(self, t: &Thread) -> Option<Handle> {
                t.handle(self.peek())
            }

            /// The object's address, which is stale after anything that may collect.
            #[inline]
            pub fn peek(self) -> usize {
                self.0.load(Acquire)
            }

            pub fn set(self, _: &Thread, object: Option<Handle>) {
                self.0.store(address_of(object), Release);
                $table.note_store(self.0);
            }

            /// Where the cell is: below 2 GB.
            #[inline]
            pub fn address(self) -> usize {
                self.0.as_ptr().expose_provenance()
            }

            /// Frees the cell. No copy of this root may be used afterwards.
            pub fn release(self) {
                self.0.store(0, Relaxed);
                $table.allocator.lock().1.push(self.0);
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $name {}
    };
}

root_type! {
    /// Keeps an object alive until it is released.
    Root in STRONG
}

root_type! {
    /// Becomes null once its object has been finalized and is unreachable.
    WeakRoot in WEAK
}
