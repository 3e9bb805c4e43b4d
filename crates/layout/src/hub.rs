//! The hub: the part of a class that generated code and the collector read.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{ClassId, LowId, ObjectWord};

impl Hub {
    #[inline]
    pub fn id(&self) -> ClassId {
        ClassId::new(LowId::of(self).0).expect("no hub is at the base")
    }
}

/// `count` adjacent references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RefRun {
    pub offset: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    Instance,
    /// A `java.lang.ref.Reference`. The runs leave out `referent`, which is at `REFERENT_OFFSET`.
    Reference(Strength),
    /// A `java.lang.Class`, followed by its class's static fields. The `u32` at `MIRROR_SIZE_OFFSET` is the whole
    /// size, and the one at `MIRROR_STATIC_REFS_OFFSET` counts the references that start at the shape's `size`.
    Mirror,
    PrimitiveArray,
    ReferenceArray,
    /// An array of values in place. The runs describe one element.
    FlatArray,
}

pub const REFERENT_OFFSET: u32 = 8;
/// The address of the runtime's class.
pub const MIRROR_CLASS_OFFSET: u32 = 8;
pub const MIRROR_SIZE_OFFSET: u32 = 16;
pub const MIRROR_STATIC_REFS_OFFSET: u32 = 20;
/// The `ClassId` of the class that the mirror stands for.
pub const MIRROR_HUB_OFFSET: u32 = 24;
/// Where the declared fields of `java.lang.Class` start.
pub const MIRROR_FIELDS_OFFSET: u32 = 28;

/// All that the collector needs to size and trace an object.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    pub kind: ShapeKind,
    /// Arrays: log2 of the element size.
    pub element_shift: u8,
    /// The object must start at a multiple of 16, because it holds a 16-byte atomic value.
    pub align_16: bool,
    /// Instances: the size in bytes.
    pub size: u32,
    pub references: &'static [RefRun],
}

/// Classes this deep or deeper, interfaces, and arrays of either are found in the secondary table.
pub const DISPLAY_SIZE: usize = 8;

pub mod flags {
    pub const INTERFACE: u32 = 1 << 0;
    pub const ARRAY: u32 = 1 << 1;
    pub const PRIMITIVE: u32 = 1 << 2;
    pub const VALUE: u32 = 1 << 3;
    pub const HAS_FINALIZER: u32 = 1 << 4;
    pub const CLONEABLE: u32 = 1 << 5;
    pub const REFERENCE_ARRAY: u32 = 1 << 6;
    /// An array whose elements are flat or refuse null, so that a plain load or store of a reference is wrong.
    pub const SPECIAL_ARRAY: u32 = 1 << 7;
    /// The class can be unloaded, so each instance must keep its mirror alive.
    pub const UNLOADABLE: u32 = 1 << 15;
    pub const NULL_RESTRICTED_ARRAY: u32 = 1 << 8;
    /// Some field or element is flat, so what `Unsafe` takes for a reference may be none.
    pub const HOLDS_FLAT: u32 = 1 << 9;
    /// These three are the parts of [adaptive arrays](crate::adaptive).
    pub const UNDECIDED: u32 = 1 << 10;
    pub const FACADE: u32 = 1 << 11;
    pub const STORAGE: u32 = 1 << 12;
    /// Storage whose elements are [tagged](crate::adaptive::tagged).
    pub const TAGGED: u32 = 1 << 13;
    /// A value class that fits such an element, and that is unloaded no sooner than its sealed supertypes.
    pub const TAGGABLE: u32 = 1 << 14;
}

/// The value of `Hub::state` once the class is fully initialized.
pub const INITIALIZED: u32 = 4;

/// One per class, and one more for each further layout of an array class. The vtable follows it in memory.
///
/// `S` is a subtype of `T` when the `u32` at `S + T.check_offset` equals `T.type_id`. If `T.check_offset` is zero,
/// it is one when `S`'s secondary table (see [`crate::secondary`]) holds `T.type_id`. Both count `S` itself.
#[repr(C)]
pub struct Hub {
    pub shape: Shape,
    /// The first word of a new object.
    pub initial_header: u64,
    /// Superclasses by depth, starting at `Object`; zero past the class itself.
    pub display: [u32; DISPLAY_SIZE],
    pub secondary_multiplier: u64,
    /// A byte mask: already scaled by the size of an entry.
    pub secondary_mask: u32,
    pub secondary_table: u32,
    pub check_offset: u32,
    /// The id of the class's first hub, which stands for the class in type checks.
    pub type_id: u32,
    /// Arrays: the `type_id` of the element class.
    pub element: u32,
    /// The hub of new arrays of this class, once it exists and if it holds plain references; else zero.
    pub array: AtomicU32,
    pub flags: u32,
    pub state: AtomicU32,
    /// The address of the `java.lang.Class`, which never moves.
    pub mirror: ObjectWord,
    /// The address of the runtime's class.
    pub class: AtomicUsize,
    /// Flat arrays: how each element is stored.
    pub flat: Option<crate::Flat>,
}

pub const ELEMENT_SHIFT_OFFSET: u32 = (offset_of!(Hub, shape) + offset_of!(Shape, element_shift)) as u32;
pub const INSTANCE_SIZE_OFFSET: u32 = (offset_of!(Hub, shape) + offset_of!(Shape, size)) as u32;
pub const INITIAL_HEADER_OFFSET: u32 = offset_of!(Hub, initial_header) as u32;
pub const SECONDARY_MULTIPLIER_OFFSET: u32 = offset_of!(Hub, secondary_multiplier) as u32;
pub const SECONDARY_MASK_OFFSET: u32 = offset_of!(Hub, secondary_mask) as u32;
pub const SECONDARY_TABLE_OFFSET: u32 = offset_of!(Hub, secondary_table) as u32;
pub const CHECK_OFFSET_OFFSET: u32 = offset_of!(Hub, check_offset) as u32;
pub const TYPE_ID_OFFSET: u32 = offset_of!(Hub, type_id) as u32;
pub const ELEMENT_OFFSET: u32 = offset_of!(Hub, element) as u32;
pub const ARRAY_OFFSET: u32 = offset_of!(Hub, array) as u32;
pub const FLAGS_OFFSET: u32 = offset_of!(Hub, flags) as u32;
pub const STATE_OFFSET: u32 = offset_of!(Hub, state) as u32;
pub const MIRROR_OFFSET: u32 = offset_of!(Hub, mirror) as u32;

pub const fn display_offset(depth: u32) -> u32 {
    offset_of!(Hub, display) as u32 + 4 * depth
}

/// Where the `u32` address of a virtual method's [`crate::MethodCell`] is.
pub const fn vtable_offset(index: u32) -> u32 {
    size_of::<Hub>() as u32 + 4 * index
}
