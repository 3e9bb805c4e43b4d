//! Decides which fields and arrays are flat. `--layout` reports these same decisions.

use classfile::{Access, ClassFile, FieldInfo, FieldType, Name, VmAnnotations};
use layout::flat::{Encoding, MAX_PAYLOAD};
use layout::hub::flags;
use layout::{Flat, FlatKind};

use crate::settings::settings;
use crate::{Class, Loader};

/// Why storage holds a pointer and not the value itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The type is an identity class, an interface, an abstract class or an array.
    NoConcreteValueClass,
    /// An option turns flattening off.
    Disabled,
    Static,
    /// The class file does not list the field's type in `LoadableDescriptors`, so its code may assume a pointer.
    NotListed,
    /// The type could not be loaded first, which is so when it contains the field's own class.
    NotLoaded,
    TooLarge {
        size: u32,
        limit: u32,
    },
    /// The field can change and the value holds references. A version word would make it larger and slower than a
    /// pointer.
    MutableWithReferences,
}

pub(crate) fn is_null_restricted(file: &ClassFile, field: &FieldInfo) -> bool {
    file.version.has_value_classes()
        && field.vm_annotations.contains(VmAnnotations::NULL_RESTRICTED)
        && field.field_type().is_reference()
}

fn candidate<'a>(file: &ClassFile<'a>, field: &FieldInfo<'a>) -> Result<Name<'a>, Obstacle> {
    match field.field_type() {
        FieldType::Object(_) if field.is_static() => Err(Obstacle::Static),
        FieldType::Object(_) if !settings().options.use_field_flattening => Err(Obstacle::Disabled),
        FieldType::Object(name)
            if file.loadable_descriptors.contains(&field.descriptor) || is_null_restricted(file, field) =>
        {
            Ok(name)
        }
        FieldType::Object(_) => Err(Obstacle::NotListed),
        _ => Err(Obstacle::NoConcreteValueClass),
    }
}

/// The class to load before laying out `field`, if it might be flat.
pub fn flat_candidate<'a>(file: &ClassFile<'a>, field: &FieldInfo<'a>) -> Option<Name<'a>> {
    file.version.has_value_classes().then(|| candidate(file, field).ok())?
}

pub(crate) fn choose_field_layout(file: &ClassFile, loader: &Loader, field: &FieldInfo) -> Option<Flat> {
    let flat = file.version.has_value_classes().then(|| field_layout(file, loader, field).ok())?;
    flat.or_else(|| union_layout(loader.peek(union_candidate(file, field)?)?))
}

/// The field's type, if the field would be a union should that be sealed.
pub fn union_candidate<'a>(file: &ClassFile<'a>, field: &FieldInfo<'a>) -> Option<Name<'a>> {
    let FieldType::Object(name) = field.field_type() else { return None };
    let options = &settings().options;
    let is_allowed = file.version.has_value_classes() && options.use_field_flattening && !options.tear_flat_values;
    // A field that never changes gains no more than its box, and a union takes more room.
    let is_plain =
        !field.access.intersects(Access::STATIC | Access::FINAL | Access::VOLATILE) && !is_null_restricted(file, field);
    (is_allowed && is_plain).then_some(name)
}

/// Whether the file lists the class as a nested interface or value class. Loading one of those cannot need a class with
/// mutable fields, so it leads into no cycle.
pub fn lists_without_identity(file: &ClassFile, name: Name) -> bool {
    let is_it = |inner: &classfile::InnerClass| file.pool.class_name(inner.inner_class) == name;
    file.version.has_value_classes()
        && file.inner_classes.iter().any(|inner| is_it(inner) && !inner.access.contains(Access::IDENTITY))
}

pub fn is_sealed(class: &Class) -> bool {
    class.form == crate::Form::Instance && class.file().permitted_subclasses.is_some()
}

/// The names of a sealed class's cases.
pub fn cases_of(class: &Class) -> impl Iterator<Item = Name<'_>> {
    let cases = is_sealed(class).then(|| class.file().permitted_subclasses.iter().flatten());
    cases.into_iter().flatten().map(|&index| class.file().pool.class_name(index))
}

/// `None` unless every instance of the class is taggable. Its array class, which knows its writers, must exist.
fn union_layout(sealed: &Class) -> Option<Flat> {
    let size = |name| {
        sealed
            .loader()
            .peek(name)
            .map(Class::hub)
            .filter(|hub| hub.flags & flags::TAGGABLE != 0)
            .map(|hub| hub.shape.size)
    };
    let sizes: Vec<u32> = cases_of(sealed).map(size).collect::<Option<_>>()?;
    let is_ready = !sealed.is_instantiable() && sealed.known_array_class().is_some();
    Some(Flat::tagged(sealed.id(), sizes.into_iter().max().filter(|_| is_ready)?))
}

pub fn field_layout(file: &ClassFile, loader: &Loader, field: &FieldInfo) -> Result<Flat, Obstacle> {
    layout_in_field(loader.peek(candidate(file, field)?).ok_or(Obstacle::NotLoaded)?, file, field)
}

/// How `field` would store a value if it were declared with the type `class`.
pub fn layout_in_field(class: &Class, file: &ClassFile, field: &FieldInfo) -> Result<Flat, Obstacle> {
    let nullable = !is_null_restricted(file, field);
    let never_changes = field.access.contains(Access::STRICT_INIT | Access::FINAL);
    let may_tear = !nullable && may_tear(class) && !field.access.contains(Access::VOLATILE);
    layout_in_field_of_kind(class, FlatKind::new(nullable, !never_changes && !may_tear))
}

/// How a field that must give the guarantees of `kind` stores a value of `class`.
pub fn layout_in_field_of_kind(class: &Class, kind: FlatKind) -> Result<Flat, Obstacle> {
    if !settings().options.use_field_flattening {
        return Err(Obstacle::Disabled);
    }
    let has_references = class.payload().is_some_and(|payload| payload.has_references);
    match flatten(class, kind) {
        Ok(flat) if has_references && flat.encoding == Encoding::Versioned => Err(Obstacle::MutableWithReferences),
        // Making it smaller would not help.
        Err(Obstacle::TooLarge { size: ..=MAX_PAYLOAD, .. }) if has_references => Err(Obstacle::MutableWithReferences),
        outcome => outcome,
    }
}

/// How an array of `element` that must give the guarantees of `kind` stores it.
pub fn array_layout(element: &Class, kind: FlatKind) -> Result<Flat, Obstacle> {
    if !settings().options.use_array_flattening {
        return Err(Obstacle::Disabled);
    }
    let kind = if kind == FlatKind::NullFreeNonAtomic && !may_tear(element) { FlatKind::NullFreeAtomic } else { kind };
    flatten(element, kind)
}

fn may_tear(class: &Class) -> bool {
    class.annotations().contains(VmAnnotations::LOOSELY_CONSISTENT_VALUE)
}

fn flatten(class: &Class, kind: FlatKind) -> Result<Flat, Obstacle> {
    let kind = if settings().options.tear_flat_values { FlatKind::new(kind.is_nullable(), false) } else { kind };
    let payload = class.payload().ok_or(Obstacle::NoConcreteValueClass)?;
    class.flat(kind).ok_or(Obstacle::TooLarge { size: payload.size, limit: kind.payload_limit() })
}
