//! The references that JVMTI sees in an object or a class, and how it numbers fields.

use classfile::Constant;
use layout::Storage;
use layout::hub::{ShapeKind, flags};
use model::resolve;
use model::{Class, Field, Form, field_offset};
use runtime::values;
use runtime::values::DetachedValue;
use runtime::{Mirrored, Ref, Thread};

use super::walk::Step;
use crate::method_id::MethodId;

/// `jvmtiHeapReferenceKind`, with what goes with each.
#[derive(Clone, Copy)]
pub(crate) enum Edge {
    Class,
    Field(i32),
    ArrayElement(i32),
    ClassLoader,
    Signers,
    ProtectionDomain,
    Interface,
    StaticField(i32),
    ConstantPool(i32),
    Superclass,
    JniGlobal,
    SystemClass,
    StackLocal(Local),
    JniLocal(Local),
    Thread,
}

/// `jvmtiHeapReferenceInfoStackLocal`. That for a JNI local is the start of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Local {
    pub thread_tag: i64,
    pub thread_id: i64,
    pub depth: i32,
    pub method: MethodId,
    pub location: i64,
    pub slot: i32,
}

impl Edge {
    pub fn kind(self) -> i32 {
        match self {
            Self::Class => 1,
            Self::Field(_) => 2,
            Self::ArrayElement(_) => 3,
            Self::ClassLoader => 4,
            Self::Signers => 5,
            Self::ProtectionDomain => 6,
            Self::Interface => 7,
            Self::StaticField(_) => 8,
            Self::ConstantPool(_) => 9,
            Self::Superclass => 10,
            Self::JniGlobal => 21,
            Self::SystemClass => 22,
            Self::StackLocal(_) => 24,
            Self::JniLocal(_) => 25,
            Self::Thread => 26,
        }
    }

    pub fn index(self) -> Option<i32> {
        match self {
            Self::Field(index) | Self::ArrayElement(index) | Self::StaticField(index) | Self::ConstantPool(index) => {
                Some(index)
            }
            _ => None,
        }
    }
}

pub(super) enum Target<'t> {
    Object(Ref<'t>),
    Flat(DetachedValue<'t>),
}

impl Target<'_> {
    pub fn as_object(&self) -> Ref<'_> {
        match self {
            Self::Object(object) => *object,
            Self::Flat(value) => value.as_object(),
        }
    }
}

fn mirrored(object: Ref<'_>) -> Option<&Class> {
    (object.hub().shape.kind == ShapeKind::Mirror).then(|| object.mirrored_class())
}

fn declared_fields(class: &Class) -> impl Iterator<Item = &Field> {
    class.fields().iter().filter(|field| !field.injected)
}

/// The fields that the object holds, which for a mirror are its class's static ones. Their numbers count the fields of
/// all interfaces first, and then those of the classes from `Object` down.
pub(super) fn fields(object: Ref<'_>) -> impl Iterator<Item = (Edge, &Field)> {
    let (class, is_static) = mirrored(object).map_or((object.class(), false), |class| (class, true));
    let first = class.all_interfaces().filter(|&other| other != class).flat_map(declared_fields).count() as i32;
    let ancestry: smallvec::SmallVec<[&Class; 8]> = class.ancestry().collect();
    let numbered = (first..).zip(ancestry.into_iter().rev().flat_map(declared_fields));
    let held =
        numbered.filter(move |(_, field)| field.is_static() == is_static && (!is_static || field.class() == class));
    held.map(move |(index, field)| (if is_static { Edge::StaticField(index) } else { Edge::Field(index) }, field))
}

/// What is in the fields or the elements.
fn stored<'t>(object: Ref<'t>) -> impl Iterator<Item = (Edge, Target<'t>)> {
    let in_field = move |field: &Field| match field.slot.storage {
        Storage::Reference => object.field(field.slot.offset).load().map(Target::Object),
        Storage::Flat(flat) => DetachedValue::of_field(object, field.slot.offset, flat).map(Target::Flat),
        Storage::Primitive(_) => None,
    };
    let in_element = move |index| match values::storage_of(object) {
        storage if values::holds_pointers(storage) => storage.element(index).load().map(Target::Object),
        storage => DetachedValue::of_element(storage, index).map(Target::Flat),
    };
    let length = if object.hub().flags & flags::REFERENCE_ARRAY != 0 { object.length() } else { 0 };
    let elements = (0..length).filter_map(move |index| Some((Edge::ArrayElement(index as i32), in_element(index)?)));
    fields(object).filter_map(move |(edge, field)| Some((edge, in_field(field)?))).chain(elements)
}

pub(super) fn flat_values(object: Ref<'_>) -> impl Iterator<Item = DetachedValue<'_>> {
    let targets = (object.hub().flags & flags::HOLDS_FLAT != 0).then(|| stored(object)).into_iter().flatten();
    targets.filter_map(|(_, target)| if let Target::Flat(value) = target { Some(value) } else { None })
}

fn of_class<'t>(t: &'t Thread, mirror: Ref<'t>, class: &Class) -> Vec<(Edge, Option<Ref<'t>>)> {
    let mirror_of = |class: &Class| t.raw(class.mirror());
    let mut edges = vec![
        (Edge::Superclass, class.superclass().filter(|superclass| superclass.superclass().is_some()).map(mirror_of)),
        (Edge::ClassLoader, mirror.field(field_offset!("java/lang/Class", "classLoader")).load()),
        (Edge::ProtectionDomain, mirror.field(field_offset!("java/lang/Class", "protectionDomain")).load()),
        (Edge::Signers, mirror.field(field_offset!("java/lang/Class", "signers")).load()),
    ];
    let version = class.version();
    for index in 1..version.pool().len() as u16 {
        let resolved = match version.pool().get(index) {
            Constant::String { .. } => resolve::peek_string(version, index).and_then(|root| t.peek(root)),
            Constant::Class { .. } => {
                resolve::resolved_class(version, index).filter(|&other| other != class).map(mirror_of)
            }
            _ => continue,
        };
        edges.push((Edge::ConstantPool(index.into()), resolved));
    }
    edges.extend(class.interfaces().map(|interface| (Edge::Interface, Some(mirror_of(interface)))));
    edges
}

pub(super) fn each<'t>(t: &'t Thread, object: Ref<'t>, visit: &mut dyn FnMut(Edge, Target) -> Step) -> Step {
    let implied = match mirrored(object) {
        Some(class) if class.form == Form::Instance => of_class(t, object, class),
        Some(_) => return Ok(()),
        None => vec![(Edge::Class, Some(t.raw(object.class().mirror())))],
    };
    let implied = implied.into_iter().filter_map(|(edge, target)| Some((edge, Target::Object(target?))));
    implied.chain(stored(object)).try_for_each(|(edge, target)| visit(edge, target))
}
