//! The hubs of [adaptive arrays](layout::adaptive), and the classes that they can hold in place.

use std::sync::OnceLock;

use classfile::{Access, ClassFile};
use layout::adaptive::{FACADE_SIZE, STORAGE_OFFSET, tagged};
use layout::hub::flags;
use layout::{Hub, RefRun, Shape, ShapeKind};

use crate::placement::is_sealed;
use crate::settings::settings;
use crate::space::Exhausted;
use crate::{Class, Link, Loader};

/// Which of an array class's hubs is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Undecided,
    Facade,
    /// Storage that holds references.
    Pointers,
    /// Storage that is flat if the element class is a concrete value class, and otherwise tagged.
    Packed,
}

fn cell(array: &Class, part: Part) -> &OnceLock<Link<Hub>> {
    &array.values.adaptive.get_or_init(Box::default)[part as usize]
}

/// `None` until an array has needed it.
pub fn known_hub(array: &Class, part: Part) -> Option<&Hub> {
    array.values.adaptive.get()?[part as usize].get().map(|hub| &**hub)
}

#[inline]
pub fn hub(array: &Class, part: Part) -> Result<&Hub, Exhausted> {
    known_hub(array, part).map_or_else(|| make_hub(array, part), Ok)
}

#[cold]
fn make_hub(array: &Class, part: Part) -> Result<&Hub, Exhausted> {
    const STORAGE: &[RefRun] = &[RefRun { offset: STORAGE_OFFSET, count: 1 }];
    const SPECIAL: u32 = flags::SPECIAL_ARRAY | flags::HOLDS_FLAT;
    let (references, own) = (array.hub().shape, array.instance_hub());
    let untraced = Shape { kind: ShapeKind::FlatArray, ..references };
    let (shape, flat, more_flags) = match part {
        Part::Undecided => (untraced, None, SPECIAL | flags::UNDECIDED),
        Part::Facade => {
            let shape = Shape { kind: ShapeKind::Instance, size: FACADE_SIZE, references: STORAGE, ..references };
            (shape, None, SPECIAL | flags::FACADE)
        }
        Part::Pointers => (references, None, flags::STORAGE),
        Part::Packed if own.flat.is_some() => (own.shape, own.flat, SPECIAL | flags::STORAGE),
        Part::Packed => {
            (Shape { element_shift: tagged::SHIFT, ..untraced }, None, SPECIAL | flags::STORAGE | flags::TAGGED)
        }
    };
    let hub = array.new_array_hub(shape, flat, more_flags)?;
    // SAFETY: a class and its hubs are freed together.
    Ok(cell(array, part).get_or_init(|| unsafe { Link::new(hub) }))
}

/// From which length on a new array of this class is adaptive. One of a concrete value class is flat from the start, and
/// is adaptive only if it is so large that the heap may come to need its room.
pub fn least_length(array: &Class, heap_bytes: usize) -> Option<u32> {
    let options = &settings().options;
    let element = array.element().filter(|_| settings().has_value_classes())?;
    if !options.use_array_flattening || !options.flags.use_adaptive_arrays || options.tear_flat_values {
        return None;
    }
    if element.is_concrete_value_class() {
        let shift = array.instance_hub().flat?.element_shift();
        return u32::try_from((heap_bytes / 16) >> shift).ok().map(|length| length.max(layout::adaptive::MIN_LENGTH));
    }
    let is_open = element.is_interface() || element.is_value_class() || element.is_boot_class("java/lang/Object");
    is_open.then_some(layout::adaptive::MIN_LENGTH)
}

/// [`flags::TAGGABLE`] or zero, for a class that is being built. `supertypes` are its direct ones.
pub(super) fn taggable_flag<'a>(
    file: &ClassFile,
    loader: &Loader,
    shape: &Shape,
    is_hidden: bool,
    supertypes: impl Iterator<Item = &'a Class>,
) -> u32 {
    let is_concrete = file.is_value_class() && !file.access.contains(Access::ABSTRACT);
    let fits = shape.size <= tagged::SIZE && shape.references.is_empty() && !shape.align_16;
    if !is_concrete || !fits || is_hidden {
        return 0;
    }
    // The collector does not read tags, so the class of the storage must keep the class of each element loaded.
    let mut all = supertypes.flat_map(|class| class.ancestry().chain(class.all_interfaces()));
    let is_kept = all.all(|class| !is_sealed(class) || std::ptr::eq(class.loader(), loader));
    if is_kept { flags::TAGGABLE } else { 0 }
}
