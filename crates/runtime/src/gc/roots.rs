//! Global roots: cells in low memory, so that generated code can load from them directly.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use heap::RootSet;
use parking_lot::Mutex;

use crate::handle::address_of;
use crate::metadata::low_address;
use crate::{Handle, Thread, vm};

const CAPACITY: usize = 6 << 20;
/// A young collection looks only at the groups of this many cells that may hold a young object.
const GROUP: usize = 32;

pub(super) static STRONG: Table = Table::new();
pub(super) static WEAK: Table = Table::new();

#[repr(C)]
struct Cells {
    cells: [AtomicUsize; CAPACITY],
    /// Zero, or the address of a word. The cell then counts only while the object in that word is alive.
    keepers: [AtomicU32; CAPACITY],
    holds_young: [AtomicBool; CAPACITY / GROUP],
}

pub(super) struct Table {
    memory: OnceLock<&'static Cells>,
    /// How many cells have ever been used, and those of them that are free.
    allocator: Mutex<(usize, Vec<&'static AtomicUsize>)>,
    /// During a full collection: the cells whose keepers have not been found alive.
    undecided: Mutex<Vec<usize>>,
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
        Self { memory: OnceLock::new(), allocator: Mutex::new((0, Vec::new())), undecided: Mutex::new(Vec::new()) }
    }

    fn memory(&self) -> &'static Cells {
        self.memory.get().expect("the heap has been created")
    }

    fn allocate(&self) -> Option<&'static AtomicUsize> {
        let (used, free) = &mut *self.allocator.lock();
        free.pop().or_else(|| self.memory().cells.get(*used).inspect(|_| *used += 1))
    }

    fn free(&self, cell: &'static AtomicUsize) {
        cell.store(0, Relaxed);
        self.keeper_of(cell).store(0, Relaxed);
        self.allocator.lock().1.push(cell);
    }

    fn index_of(&self, address: usize) -> usize {
        address.wrapping_sub(self.memory().cells.as_ptr().addr()) / size_of::<usize>()
    }

    fn keeper_of(&self, cell: &AtomicUsize) -> &'static AtomicU32 {
        &self.memory().keepers[self.index_of(cell.as_ptr().addr())]
    }

    pub(super) fn visit(&self, set: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        let (memory, heap, used) = (self.memory(), &vm().heap, self.allocator.lock().0);
        let mut undecided = self.undecided.lock();
        for (start, holds_young) in (0..used).step_by(GROUP).zip(&memory.holds_young) {
            if set == RootSet::Young && !holds_young.load(Relaxed) {
                continue;
            }
            let group = &memory.cells[start..start + GROUP];
            for (index, cell) in (start..).zip(group) {
                if set == RootSet::Independent && memory.keepers[index].load(Relaxed) != 0 {
                    undecided.push(index);
                } else if cell.load(Relaxed) != 0 {
                    visit(cell.as_ptr());
                }
            }
            holds_young.store(group.iter().any(|cell| heap.is_young(cell.load(Relaxed))), Relaxed);
        }
    }

    pub(super) fn take_dependent(&self, is_alive: &dyn Fn(usize) -> bool) -> Vec<*mut usize> {
        let memory = self.memory();
        let is_kept = |index: &mut usize| {
            // SAFETY: a keeper is a word of a hub or a cell, and outlives what it keeps.
            let keeper = unsafe { (memory.keepers[*index].load(Relaxed) as usize as *const usize).read() };
            keeper == 0 || is_alive(keeper)
        };
        self.undecided.lock().extract_if(.., is_kept).map(|index| memory.cells[index].as_ptr()).collect()
    }

    pub(super) fn drop_dependent(&self) {
        std::mem::take(&mut *self.undecided.lock())
            .into_iter()
            .for_each(|index| self.free(&self.memory().cells[index]));
    }
}

macro_rules! root_type {
    ($(#[$doc:meta])* $name:ident in $table:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name(&'static AtomicUsize);

        impl $name {
            pub fn new(t: &Thread, object: Option<Handle>) -> Self {
                Self::try_new(t, object).expect("no more than 6 million global references")
            }

            /// `None` if the table is full.
            pub fn try_new(t: &Thread, object: Option<Handle>) -> Option<Self> {
                let root = Self($table.allocate()?);
                root.set(t, object);
                Some(root)
            }

            /// The root whose [`Self::address`] this is, if it is one of this kind.
            pub fn from_address(address: usize) -> Option<Self> {
                $table.memory().cells.get($table.index_of(address)).map(Self)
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
                $table.memory().holds_young[$table.index_of(self.address()) / GROUP].store(true, Relaxed);
            }

            /// Where the cell is: below 2 GB.
            #[inline]
            pub fn address(self) -> usize {
                self.0.as_ptr().expose_provenance()
            }

            /// Frees the cell. No copy of this root may be used afterwards.
            pub fn release(self) {
                $table.free(self.0);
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

impl Root {
    /// Has the first full collection that finds the object in `keeper` unreachable release this root, which until then
    /// counts as a reference from that object. `keeper` is in low memory.
    pub(crate) fn kept_by(self, keeper: Option<&'static AtomicUsize>) -> Self {
        STRONG.keeper_of(self.0).store(keeper.map_or(0, low_address), Relaxed);
        self
    }

    pub(crate) fn cell(self) -> &'static AtomicUsize {
        self.0
    }
}
