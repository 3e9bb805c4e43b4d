//! Global roots: cells that never move, in tables that grow.

use crate::Ref;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use heap::RootSet;
use layout::{LowId, ObjectAddress, ObjectWord};
use model::{Exhausted, RootCell};
use os::address_space::Mapping;
use parking_lot::Mutex;

use crate::{Handle, Thread, vm};

/// The cells in a table's first segment. Each further one has twice as many as the one before.
const FIRST_SEGMENT: usize = 4096;
/// A young collection looks only at the groups of this many cells that may hold a young object.
const GROUP: usize = 32;

/// The tables of global roots.
struct Roots {
    ordinary: Table,
    /// Cells in low memory, from which generated code loads directly.
    constants: Table,
    weak: Table,
}

static ROOTS: Roots = Roots {
    ordinary: Table::new(ordinary_memory),
    constants: Table::new(|bytes| model::space::take_for_good(bytes).ok()),
    weak: Table::new(ordinary_memory),
};

fn ordinary_memory(bytes: usize) -> Option<usize> {
    Some(Mapping::anywhere(bytes)?.committed()?.leak().start)
}

struct Segment {
    cells: &'static [ObjectWord],
    /// Zero, or the address of a word. The cell then counts only while the object in that word is alive.
    owners: &'static [AtomicUsize],
    holds_young: &'static [AtomicBool],
    /// How many cells have ever been used.
    used: AtomicUsize,
}

/// A cell, by its segment and its index there.
#[derive(Clone, Copy)]
struct Place(&'static Table, &'static Segment, usize);

pub(crate) struct Table {
    /// Gives the address of zeroed bytes that are never freed.
    memory: fn(usize) -> Option<usize>,
    /// More than any address space can fill.
    segments: [OnceLock<Segment>; 40],
    /// Its lock is also held to take a new cell.
    free: Mutex<Vec<RootCell>>,
    /// During a full collection: the cells whose owners have not been found alive.
    undecided: Mutex<Vec<Place>>,
}

impl Segment {
    fn new(count: usize, memory: fn(usize) -> Option<usize>) -> Option<Self> {
        let words = memory(2 * count * size_of::<usize>() + count / GROUP)? as *const AtomicUsize;
        // SAFETY: the memory is zeroed, large enough for all three and never freed.
        unsafe {
            Some(Self {
                cells: std::slice::from_raw_parts(words.cast(), count),
                owners: std::slice::from_raw_parts(words.add(count), count),
                holds_young: std::slice::from_raw_parts(words.add(2 * count).cast(), count / GROUP),
                used: AtomicUsize::new(0),
            })
        }
    }

    fn take_unused(&self) -> Option<RootCell> {
        let used = self.used.load(Relaxed);
        self.cells.get(used).inspect(|_| self.used.store(used + 1, Relaxed))
    }
}

impl Place {
    fn cell(self) -> RootCell {
        &self.1.cells[self.2]
    }

    fn owner(self) -> &'static AtomicUsize {
        &self.1.owners[self.2]
    }

    fn free(self) {
        self.cell().store(None, Relaxed);
        // Most pages of owners are never written.
        if self.owner().load(Relaxed) != 0 {
            self.owner().store(0, Relaxed);
        }
        self.0.free.lock().push(self.cell());
    }
}

impl Table {
    const fn new(memory: fn(usize) -> Option<usize>) -> Self {
        let segments = [const { OnceLock::new() }; _];
        Self { memory, segments, free: Mutex::new(Vec::new()), undecided: Mutex::new(Vec::new()) }
    }

    fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().map_while(OnceLock::get)
    }

    fn allocate(&self) -> Option<RootCell> {
        let mut free = self.free.lock();
        free.pop().or_else(|| self.segments().last()?.take_unused()).or_else(|| {
            let count = self.segments().count();
            let segment = Segment::new(FIRST_SEGMENT << count, self.memory)?;
            self.segments[count].get_or_init(|| segment).take_unused()
        })
    }

    #[inline]
    fn find(&'static self, address: usize) -> Option<Place> {
        self.segments().find_map(|segment| {
            let index = address.wrapping_sub(segment.cells.as_ptr().addr()) / size_of::<usize>();
            (index < segment.cells.len()).then_some(Place(self, segment, index))
        })
    }

    pub(crate) fn visit(&'static self, set: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        let (heap, mut undecided) = (&vm().heap, self.undecided.lock());
        if set == RootSet::Independent {
            // A cycle may have tried to finish marking, and failed.
            undecided.clear();
        }
        for segment in self.segments() {
            for (start, holds_young) in (0..segment.used.load(Relaxed)).step_by(GROUP).zip(segment.holds_young) {
                if set == RootSet::Young && !holds_young.load(Relaxed) {
                    continue;
                }
                let group = &segment.cells[start..start + GROUP];
                for (index, cell) in (start..).zip(group) {
                    if set == RootSet::Independent && segment.owners[index].load(Relaxed) != 0 {
                        undecided.push(Place(self, segment, index));
                    } else if !cell.is_null() {
                        visit(cell.as_ptr());
                    }
                }
                holds_young
                    .store(group.iter().any(|cell| heap.is_young(ObjectAddress::or_zero(cell.load(Relaxed)))), Relaxed);
            }
        }
    }

    pub(crate) fn take_dependent(&self, is_alive: &dyn Fn(ObjectAddress) -> bool) -> Vec<*mut usize> {
        let is_kept = |place: &mut Place| {
            // SAFETY: a owner is a word of a hub or a cell, and outlives what it keeps.
            let owner = unsafe { &*(place.owner().load(Relaxed) as *const ObjectWord) };
            owner.load(Relaxed).is_none_or(is_alive)
        };
        self.undecided.lock().extract_if(.., is_kept).map(|place| place.cell().as_ptr()).collect()
    }

    pub(crate) fn drop_dependent(&self) {
        std::mem::take(&mut *self.undecided.lock()).into_iter().for_each(Place::free);
    }
}

macro_rules! root_type {
    ($(#[$doc:meta])* $name:ident in $table:ident $(or $other:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name(RootCell);

        impl $name {
            pub fn new(t: &Thread, object: Option<Handle>) -> Self {
                Self::try_new(t, object).unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::new::<Self>()))
            }

            /// `None` if the system has no memory left.
            pub fn try_new(t: &Thread, object: Option<Handle>) -> Option<Self> {
                let root = Self(ROOTS.$table.allocate()?);
                root.set(t, object);
                Some(root)
            }

            /// The root whose [`Self::address`] this is, if it is one of this kind.
            pub fn from_address(address: usize) -> Option<Self> {
                Self::find(address).map(|place| Self(place.cell()))
            }

            #[inline]
            fn find(address: usize) -> Option<Place> {
                None$(.or_else(|| ROOTS.$other.find(address)))?.or_else(|| ROOTS.$table.find(address))
            }

            fn place(self) -> Place {
                Self::find(self.address()).expect("a root's cell is in its table")
            }

            #[inline]
            pub fn get<'s>(self, t: &Thread<'s>) -> Option<Handle<'s>> {
                t.load_root(self.0)
            }

            #[inline]
            pub fn cell(self) -> RootCell {
                self.0
            }

            pub fn set(self, t: &Thread, object: Option<Handle>) {
                self.store(t.raw_or_null(object));
            }

            pub fn store(self, object: Option<crate::Ref>) {
                self.0.store(object.map(crate::Ref::address), std::sync::atomic::Ordering::Release);
                let Place(_, segment, index) = self.place();
                segment.holds_young[index / GROUP].store(true, Relaxed);
            }

            /// Where the cell is.
            #[inline]
            pub fn address(self) -> usize {
                self.0.as_ptr().expose_provenance()
            }

            /// Frees the cell. No copy of this root may be used afterwards.
            pub fn release(self) {
                self.place().free();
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
    Root in ordinary or constants
}

root_type! {
    /// Becomes null once its object has been finalized and is unreachable.
    WeakRoot in weak
}

impl Root {
    /// A root for generated code to load from: its cell lies in low memory, among the metadata.
    pub fn constant(t: &Thread, object: Option<Handle>) -> Result<Self, Exhausted> {
        let root = Self(ROOTS.constants.allocate().ok_or(Exhausted)?);
        root.set(t, object);
        Ok(root)
    }

    /// Has the first full collection that finds the object in `owner` unreachable release this root, which until then
    /// counts as a reference from that object.
    ///
    /// # Safety
    /// The word `owner` must last until this root is released.
    pub unsafe fn owned_by(self, owner: Option<&ObjectWord>) -> Self {
        self.place().owner().store(owner.map_or(0, |owner| owner.as_ptr().expose_provenance()), Relaxed);
        self
    }

    /// Of a root from [`Self::constant`].
    pub fn id(self) -> LowId {
        LowId::of(self.0)
    }
}

/// The objects in global roots that have no owner.
pub fn globally_rooted<'t>(t: &'t Thread) -> Vec<Ref<'t>> {
    let cells = ROOTS
        .ordinary
        .segments()
        .flat_map(|segment| segment.cells.iter().zip(segment.owners).take(segment.used.load(Relaxed)));
    cells.filter(|(_, owner)| owner.load(Relaxed) == 0).filter_map(|(cell, _)| t.peek(cell)).collect()
}

/// Visits the object in each global root, after the owner that keeps the root alive, if it has one.
pub fn for_each_global_root<'t>(t: &'t Thread, mut visit: impl FnMut(Option<Ref<'t>>, Ref<'t>)) {
    for segment in strong_tables().into_iter().flat_map(Table::segments) {
        for (cell, owner) in segment.cells.iter().zip(segment.owners).take(segment.used.load(Relaxed)) {
            let Some(object) = t.peek(cell) else { continue };
            // SAFETY: an owner is a word of a hub or a cell, and outlives what it keeps.
            let owner = unsafe { (owner.load(Relaxed) as *const ObjectWord).as_ref() };
            visit(owner.and_then(|owner| t.peek(owner)), object);
        }
    }
}

pub(crate) fn strong_tables() -> [&'static Table; 2] {
    [&ROOTS.constants, &ROOTS.ordinary]
}

pub(crate) fn weak_table() -> &'static Table {
    &ROOTS.weak
}

impl WeakRoot {
    /// Of threads that race to fill an empty root, all get the first one's object.
    pub(crate) fn get_or_set<'s>(self, t: &Thread<'s>, object: Handle<'s>) -> Handle<'s> {
        let _one_at_a_time = ROOTS.weak.free.lock();
        self.get(t).unwrap_or_else(|| {
            self.set(t, Some(object));
            object
        })
    }
}
