//! Makes array classes, and their hubs for each layout of the elements.

use std::ops::Deref;
use std::sync::atomic::Ordering::Release;

use classfile::{Access, Name};
use layout::hub::flags;
use layout::{Flat, FlatKind, Hub, OBJECT_ALIGNMENT, RefRun, Shape, ShapeKind, Storage, header};

use crate::build::runs_in;
use crate::class::Outline;
use crate::class::hub::HubPlan;
use crate::class::values::ArrayHubs;
use crate::placement::array_layout;
use crate::settings::settings;
use crate::{Arena, Class, Exhausted, Form, Link, State, loaded_class};

/// Which of an array class's hubs is wanted.
#[derive(Clone, Copy, Debug)]
pub enum ArrayKind {
    /// These guarantees, flat if the element and the options allow.
    Guaranteeing(FlatKind),
    /// Exactly this layout.
    Flat(Flat),
}

/// The classes whose array classes must exist before that of `element`, so that its hub is complete and never changes.
pub fn array_prerequisites(element: &Class) -> Vec<&Class> {
    let parents =
        std::iter::successors(element.supertypes.parent.as_deref(), |class| class.supertypes.parent.as_deref());
    let mut lacking: Vec<_> = parents.take_while(|class| class.known_array_class().is_none()).collect();
    lacking.reverse();
    lacking.extend(element.supertypes.secondary.iter().map(Link::deref));
    lacking
}

/// The class has no mirror yet, and must get one that `element`'s keeps alive.
pub fn array_class(element: &Class) -> Result<&Class, Exhausted> {
    let object = loaded_class!("java/lang/Object");
    let interfaces = [loaded_class!("java/lang/Cloneable"), loaded_class!("java/io/Serializable")];
    let parent = element.supertypes.parent.as_deref().and_then(Class::known_array_class).unwrap_or(object);
    let arrays = element.supertypes.secondary.iter().map(|class| class.known_array_class().expect("a prerequisite"));
    let (kind, kind_flags) = match element.storage() {
        Storage::Primitive(_) => (ShapeKind::PrimitiveArray, 0),
        _ => (ShapeKind::ReferenceArray, flags::REFERENCE_ARRAY),
    };
    let element_shift = element.storage().size(settings().references).ilog2() as u8;
    let arena = Arena::new(element.is_unloadable());
    let hub = HubPlan {
        arena,
        shape: Shape { kind, element_shift, align_16: false, size: 0, references: &[] },
        flags: flags::ARRAY | flags::CLONEABLE | kind_flags,
        parent: Some(parent),
        secondary: interfaces.into_iter().chain(arrays).collect(),
        is_secondary: element.is_secondary(),
        element: Some(element),
        vtable_length: object.vtable_length,
    };
    let name = Name(arena.keep([b"[", &*element.descriptor()].concat().into()));
    let outline = Outline {
        element: Some(element),
        access: element.access & Access::PUBLIC | Access::FINAL | Access::ABSTRACT,
        superclass: Some(object),
        interfaces: &interfaces,
        ..Outline::bare(name, element.loader(), Form::Array)
    };
    // SAFETY: the name is in the arena, and an array class is unloaded with its element class.
    let class = unsafe { Class::new(outline, hub.build()?) };
    class.set_state(State::Initialized);
    Ok(class)
}

/// Makes `class`, which has its mirror, known to its element class. Of threads that race, all get the first one's.
pub fn publish_array_class(class: &Class) -> Result<&Class, Exhausted> {
    let element = class.element().expect("an array class");
    if element.is_concrete_value_class() {
        let (flat, null_restricted_references) = Default::default();
        let mut hubs = ArrayHubs { default: link(class.hub()), flat, null_restricted_references };
        hubs.default = link(hub_among(&hubs, class, ArrayKind::Guaranteeing(FlatKind::NullableAtomic))?);
        class.values.arrays.get_or_init(|| Box::new(hubs));
    }
    let class = element.array_class.get_or_init(|| link(class));
    if !element.is_primitive() && !element.is_concrete_value_class() {
        element.hub().array.store(class.id().get(), Release);
    }
    Ok(class)
}

fn link<T>(target: &T) -> Link<T> {
    // SAFETY: an array class, its hubs and its element class are all freed together.
    unsafe { Link::new(target) }
}

/// A hub of `class`, which must be an array of a concrete value class.
pub fn array_hub(class: &Class, kind: ArrayKind) -> Result<&Hub, Exhausted> {
    hub_among(class.values.arrays.get().expect("an array of values"), class, kind)
}

fn hub_among<'a>(hubs: &'a ArrayHubs, class: &'a Class, kind: ArrayKind) -> Result<&'a Hub, Exhausted> {
    let element = class.element().expect("an array class");

    let (flat, nullable) = match kind {
        ArrayKind::Guaranteeing(kind) => (array_layout(element, kind).ok(), kind.is_nullable()),
        ArrayKind::Flat(flat) => (Some(flat), flat.kind.is_nullable()),
    };
    let cell = match flat {
        Some(flat) => &hubs.flat[flat.kind as usize - FlatKind::ALL[0] as usize],
        None if nullable => return Ok(class.hub()),
        None => &hubs.null_restricted_references,
    };
    if let Some(hub) = cell.get() {
        return Ok(hub);
    }
    let shape = flat.map_or(class.hub().shape, |flat| flat_shape(class, element, flat));
    let restricted = if nullable { 0 } else { flags::NULL_RESTRICTED_ARRAY };
    let hub =
        class.new_array_hub(shape, flat, flags::SPECIAL_ARRAY | restricted | flat.map_or(0, |_| flags::HOLDS_FLAT))?;
    Ok(cell.get_or_init(|| link(hub)))
}

fn flat_shape(class: &Class, element: &Class, flat: Flat) -> Shape {
    let in_element = |run: &RefRun| RefRun { offset: run.offset - header::SIZE + flat.payload_offset(), ..*run };
    Shape {
        kind: ShapeKind::FlatArray,
        element_shift: flat.element_shift(),
        align_16: flat.alignment() > OBJECT_ALIGNMENT,
        size: 0,
        references: runs_in(class.arena(), element.layout.references().iter().map(in_element).collect()),
    }
}
