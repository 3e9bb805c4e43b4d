//! Builds a class's hub, and answers type checks and method selection from it as generated code does.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use layout::hub::{DISPLAY_SIZE, display_offset, flags, vtable_offset};
use layout::secondary::{self, PerfectHash};
use layout::{Flat, Hub, LowId, ObjectWord, Shape, header};

use crate::space::Part;
use crate::{Arena, Class, Dispatch, Exhausted, Link, Method};

pub(crate) struct Supertypes {
    /// The next class up the display. For an array of references it is the array of the element's parent.
    pub parent: Option<Link<Class>>,
    pub depth: u32,
    /// The proper supertypes that the display leaves out.
    pub secondary: Box<[Link<Class>]>,
}

pub(crate) struct HubPlan<'a> {
    pub arena: &'a Arena,
    pub shape: Shape,
    pub flags: u32,
    pub parent: Option<&'a Class>,
    /// Secondary supertypes besides the parent's. Repeats are dropped.
    pub secondary: Vec<&'a Class>,
    /// Whether the class stays out of displays whatever its depth.
    pub is_secondary: bool,
    pub element: Option<&'a Class>,
    pub vtable_length: u32,
}

pub(crate) struct NewHub<'a> {
    pub arena: &'a Arena,
    pub hub: &'a Hub,
    pub supertypes: Supertypes,
    pub vtable_length: u32,
}

impl<'a> HubPlan<'a> {
    /// Makes the hub, with the parent's vtable copied into it.
    pub fn build(self) -> Result<NewHub<'a>, Exhausted> {
        let Self { arena, shape, parent, element, vtable_length, .. } = self;
        let flags = self.flags | if arena.is_mortal() { flags::UNLOADABLE } else { 0 };
        let depth = parent.map_or(0, |parent| parent.supertypes.depth + 1);
        let is_secondary = self.is_secondary || depth as usize >= DISPLAY_SIZE;
        let mut seen = hashbrown::HashSet::new();
        let inherited = parent.into_iter().flat_map(Class::secondary_types);
        let secondary: Box<[_]> = inherited.chain(self.secondary).filter(|class| seen.insert(class.id())).collect();

        let blank = Hub {
            shape,
            initial_header: 0,
            display: parent.map_or([0; DISPLAY_SIZE], |parent| parent.hub.display),
            secondary_multiplier: 0,
            secondary_mask: 0,
            secondary_table: 0,
            check_offset: if is_secondary { 0 } else { display_offset(depth) },
            type_id: 0,
            element: element.map_or(0, |element| element.hub.type_id),
            flags,
            array: AtomicU32::new(0),
            state: AtomicU32::new(0),
            mirror: ObjectWord::null(),
            class: AtomicUsize::new(0),
            flat: None,
        };
        let part = if is_secondary { Part::SecondaryHubs } else { Part::General };
        let hub = arena.place_in(part, blank, vtable_length as usize * size_of::<u32>())?;
        let id = hub.id();
        hub.type_id = id.get();
        hub.initial_header = header::initial(id, flags & flags::VALUE != 0);
        if !is_secondary {
            hub.display[depth as usize] = id.get();
        }

        let ids: Vec<u32> =
            secondary.iter().map(|class| class.id().get()).chain(is_secondary.then_some(id.get())).collect();
        let hash = PerfectHash::for_ids(&ids);
        hub.secondary_multiplier = hash.multiplier;
        hub.secondary_mask = hash.mask;
        hub.secondary_table = LowId::at(arena.allocate_table(hash.entries() * secondary::ENTRY_SIZE as usize)?).0;
        for id in ids {
            secondary_entry(hub, id).type_id.store(id, Relaxed);
        }

        if let Some(parent) = parent {
            parent.copy_vtable_to(hub);
        }
        // SAFETY: a class's supertypes outlive it.
        let link = |class: &Class| unsafe { Link::new(class) };
        let (parent, secondary) = (parent.map(link), secondary.into_iter().map(link).collect());
        Ok(NewHub { arena, hub, supertypes: Supertypes { parent, depth, secondary }, vtable_length })
    }
}

fn vtable(hub: &Hub, length: u32) -> &[AtomicU32] {
    // SAFETY: `HubPlan::build` placed `length` words after the hub.
    unsafe { std::slice::from_raw_parts(LowId::of(hub).plus(vtable_offset(0)).pointer(), length as usize) }
}

/// The entry that holds `id`, if any does.
#[inline]
fn secondary_entry(hub: &Hub, id: u32) -> &secondary::Entry {
    let hash = PerfectHash { multiplier: hub.secondary_multiplier, mask: hub.secondary_mask };
    // SAFETY: the mask keeps the offset inside the hub's table.
    unsafe { &*LowId(hub.secondary_table).plus(hash.byte_offset(id)).pointer() }
}

impl Class {
    /// A further hub for this array class, which differs from the first in how elements are stored.
    pub(crate) fn new_array_hub(&self, shape: Shape, flat: Option<Flat>, more_flags: u32) -> Result<&Hub, Exhausted> {
        let first = self.hub();
        let copy = Hub {
            shape,
            flat,
            flags: first.flags | more_flags,
            array: AtomicU32::new(0),
            state: AtomicU32::new(first.state.load(Relaxed)),
            mirror: ObjectWord::null(),
            class: AtomicUsize::new(first.class.load(Relaxed)),
            ..*first
        };
        let hub = self.arena.place(copy, self.vtable_length as usize * size_of::<u32>())?;
        hub.initial_header = header::initial(hub.id(), false);
        hub.mirror.store(first.mirror.load(Relaxed), Relaxed);
        self.copy_vtable_to(hub);
        Ok(hub)
    }

    /// `hub` must have room for this class's vtable.
    fn copy_vtable_to(&self, hub: &Hub) {
        for (slot, own) in vtable(hub, self.vtable_length).iter().zip(vtable(self.hub(), self.vtable_length)) {
            slot.store(own.load(Relaxed), Relaxed);
        }
    }

    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        kernels::is_subtype(self.hub(), other.hub())
    }

    pub(crate) fn is_secondary(&self) -> bool {
        self.hub.check_offset == 0
    }

    /// The secondary supertypes, the class itself included if it is one.
    pub(crate) fn secondary_types(&self) -> impl Iterator<Item = &Class> {
        self.supertypes.secondary.iter().map(Link::deref).chain(self.is_secondary().then_some(self))
    }

    pub fn vtable_method(&self, index: u32) -> Option<&Method> {
        let cell = vtable(self.hub(), self.vtable_length).get(index as usize)?.load(Relaxed);
        // SAFETY: a vtable holds the ids of methods of this class and its supertypes.
        Some(unsafe { Method::at(LowId(cell)) })
    }

    pub(crate) fn set_vtable_method(&self, index: u32, method: &Method) {
        vtable(self.hub(), self.vtable_length)[index as usize].store(method.id().0, Relaxed);
    }

    pub(crate) fn set_interface_table(&self, interface: &Class, cells: &[AtomicU32]) {
        secondary_entry(self.hub(), interface.hub.type_id).methods.store(LowId::of(cells).0, Release);
    }

    /// What a virtual or interface call of `method` runs on an instance of this class. That may be an abstract method
    /// or a failing stand-in. `None` if this is no subtype of the method's class, or if the method is an interface's
    /// and this class is abstract or not yet linked.
    pub fn select<'a>(&'a self, method: &'a Method) -> Option<&'a Method> {
        if !self.is_subtype_of(method.class()) {
            return None;
        }
        match method.dispatch {
            Dispatch::Direct => Some(method),
            Dispatch::Virtual(index) => self.vtable_method(index),
            Dispatch::Interface(index) => {
                let table = secondary_entry(self.hub(), method.class().hub.type_id).methods.load(Acquire);
                // SAFETY: a table that is set holds an id for each of its interface's methods.
                (table != 0).then(|| unsafe { Method::at(LowId(table).pointer::<LowId>().add(index as usize).read()) })
            }
        }
    }
}
