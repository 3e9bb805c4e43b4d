//! Builds a class's hub, and answers type checks and method selection from it as generated code does.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use layout::hub::{DISPLAY_SIZE, display_offset, flags, vtable_offset};
use layout::secondary::{self, PerfectHash};
use layout::{ClassId, Flat, Hub, Shape, header};

use crate::metadata::{Arena, Exhausted, Part, low_address};
use crate::{Class, Dispatch, Method};

pub(crate) struct Supertypes {
    /// The next class up the display. For an array of references it is the array of the element's parent.
    pub parent: Option<&'static Class>,
    pub depth: u32,
    /// The proper supertypes that the display leaves out.
    pub secondary: Box<[&'static Class]>,
}

pub(super) struct HubPlan {
    pub arena: &'static Arena,
    pub shape: Shape,
    pub flags: u32,
    pub parent: Option<&'static Class>,
    /// Secondary supertypes besides the parent's. Repeats are dropped.
    pub secondary: Vec<&'static Class>,
    /// Whether the class stays out of displays whatever its depth.
    pub is_secondary: bool,
    pub element: Option<&'static Class>,
    pub vtable_length: u32,
}

pub(super) struct NewHub {
    pub arena: &'static Arena,
    pub hub: &'static Hub,
    pub supertypes: Supertypes,
    pub vtable_length: u32,
}

impl HubPlan {
    /// Makes the hub, with the parent's vtable copied into it.
    pub fn build(self) -> Result<NewHub, Exhausted> {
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
            mirror: AtomicUsize::new(0),
            class: AtomicUsize::new(0),
            flat: None,
        };
        let part = if is_secondary { Part::SecondaryHubs } else { Part::General };
        let hub = arena.place_in(part, blank, vtable_length as usize * size_of::<u32>())?;
        let id = ClassId::from_address(low_address(hub) as usize).ok_or(Exhausted)?;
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
        hub.secondary_table = arena.allocate_table(hash.entries() * secondary::ENTRY_SIZE as usize)? as u32;
        for id in ids {
            secondary_entry(hub, id).type_id.store(id, Relaxed);
        }

        if let Some(parent) = parent {
            parent.copy_vtable_to(hub);
        }
        Ok(NewHub { arena, hub, supertypes: Supertypes { parent, depth, secondary }, vtable_length })
    }
}

fn vtable(hub: &Hub, length: u32) -> &[AtomicU32] {
    // SAFETY: `HubPlan::build` placed `length` words after the hub.
    unsafe { std::slice::from_raw_parts((low_address(hub) + vtable_offset(0)) as usize as *const _, length as usize) }
}

/// The entry that holds `id`, if any does.
#[inline]
fn secondary_entry(hub: &Hub, id: u32) -> &secondary::Entry {
    let hash = PerfectHash { multiplier: hub.secondary_multiplier, mask: hub.secondary_mask };
    // SAFETY: the mask keeps the offset inside the hub's table.
    unsafe { &*((hub.secondary_table + hash.byte_offset(id)) as usize as *const secondary::Entry) }
}

impl Class {
    /// A further hub for this array class, which differs from the first in how elements are stored.
    pub(crate) fn new_array_hub(
        &self,
        shape: Shape,
        flat: Option<Flat>,
        more_flags: u32,
    ) -> Result<&'static Hub, Exhausted> {
        let first = self.hub;
        let copy = Hub {
            shape,
            flat,
            flags: first.flags | more_flags,
            array: AtomicU32::new(0),
            state: AtomicU32::new(first.state.load(Relaxed)),
            mirror: AtomicUsize::new(first.mirror.load(Relaxed)),
            class: AtomicUsize::new(first.class.load(Relaxed)),
            ..*first
        };
        let hub = self.arena.place(copy, self.vtable_length as usize * size_of::<u32>())?;
        hub.initial_header = header::initial(ClassId::from_address(low_address(hub) as usize).ok_or(Exhausted)?, false);
        self.copy_vtable_to(hub);
        Ok(hub)
    }

    /// `hub` must have room for this class's vtable.
    fn copy_vtable_to(&self, hub: &Hub) {
        for (slot, own) in vtable(hub, self.vtable_length).iter().zip(vtable(self.hub, self.vtable_length)) {
            slot.store(own.load(Relaxed), Relaxed);
        }
    }

    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        let id = other.hub.type_id;
        if other.is_secondary() {
            secondary_entry(self.hub, id).type_id.load(Relaxed) == id
        } else {
            self.hub.display[other.supertypes.depth as usize] == id
        }
    }

    pub(super) fn is_secondary(&self) -> bool {
        self.hub.check_offset == 0
    }

    /// The secondary supertypes, the class itself included if it is one.
    pub(super) fn secondary_types(&'static self) -> impl Iterator<Item = &'static Class> {
        self.supertypes.secondary.iter().copied().chain(self.is_secondary().then_some(self))
    }

    pub fn vtable_method(&self, index: u32) -> Option<&'static Method> {
        let cell = vtable(self.hub, self.vtable_length).get(index as usize)?.load(Relaxed);
        // SAFETY: vtable slots hold cell addresses.
        Some(unsafe { Method::at_cell(cell) })
    }

    pub(super) fn set_vtable_method(&self, index: u32, method: &Method) {
        vtable(self.hub, self.vtable_length)[index as usize].store(method.cell_address(), Relaxed);
    }

    pub(crate) fn set_interface_table(&self, interface: &Class, cells: &'static [AtomicU32]) {
        secondary_entry(self.hub, interface.hub.type_id).methods.store(low_address(cells), Release);
    }

    /// What a virtual or interface call of `method` runs on an instance of this class. That may be an abstract method
    /// or a failing stand-in. `None` if this is no subtype of the method's class, or if the method is an interface's
    /// and this class is abstract or not yet linked.
    pub fn select(&self, method: &'static Method) -> Option<&'static Method> {
        if !self.is_subtype_of(method.class) {
            return None;
        }
        match method.dispatch {
            Dispatch::Direct => Some(method),
            Dispatch::Virtual(index) => self.vtable_method(index),
            Dispatch::Interface(index) => {
                let table = secondary_entry(self.hub, method.class.hub.type_id).methods.load(Acquire) as usize;
                // SAFETY: a table that is set holds a cell address for each of its interface's methods.
                (table != 0).then(|| unsafe { Method::at_cell((table as *const u32).add(index as usize).read()) })
            }
        }
    }
}
