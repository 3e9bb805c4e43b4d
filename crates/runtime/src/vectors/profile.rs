//! Watches the calls that applications make into the Vector API.
//!
//! The library's own profiles mix all its users, so the species is recorded at the user's call instead, for each
//! argument that has one. An argument that is a species is recorded as the class of its vectors.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use classfile::bytecode::{Insn, InvokeKind};
use classfile::{FieldType, MethodDescriptor, Name};
use codegen::baseline::records::{ObservedArguments, TypeRecord};
use layout::vector::is_library;

use crate::{Class, Handle, Method, Thread};

const OPERATORS: &[u8] = b"jdk/incubator/vector/VectorOperators";
/// Baseline code takes at least this many turns of an ordinary loop for each operand of an operation on vectors.
const TURNS_PER_OPERAND: i32 = 16;

/// `None` unless the instruction calls the library from outside.
pub fn observed_arguments(from: &Class, insn: &Insn) -> Option<ObservedArguments> {
    let Insn::Invoke(kind, index) = *insn else { return None };
    let target = from.file.pool.member_ref(index);
    let holder = from.file.pool.class_name(target.class_index);
    if !is_library(holder.0) || is_library(from.name.0) || !super::is_enabled() {
        return None;
    }
    // The operators are classes of the library too.
    let has_species = |class: Name| is_library(class.0) && !class.0.starts_with(OPERATORS);
    let receiver = (kind != InvokeKind::Static).then(|| kind != InvokeKind::Special && has_species(holder));
    let parameters = MethodDescriptor(target.descriptor).parameters();
    let parameters = parameters.map(|parameter| matches!(parameter, FieldType::Object(class) if has_species(class)));
    let numbered = receiver.into_iter().chain(parameters).enumerate();
    Some(numbered.filter_map(|(number, is_observed)| is_observed.then_some(number)).collect())
}

/// The class of a vector, mask or shuffle, or that of the vectors of a species.
fn vector_class(t: &Thread, object: Handle) -> Option<&'static Class> {
    static DUMMY_OFFSET: OnceLock<u32> = OnceLock::new();
    let class = object.class();
    if class.vector.is_some() {
        return Some(class);
    }
    let species = class.superclass.filter(|parent| parent.is_boot_class("jdk/incubator/vector/AbstractSpecies"))?;
    let find_field = || species.field_named("dummyVector").expect("a species keeps one of its vectors").slot.offset;
    Some(t.get_ref(object, *DUMMY_OFFSET.get_or_init(find_field))?.class())
}

/// Counts the species of `object` in `record`, and hastens the optimization of the method that passes it.
pub fn observe(t: &Thread, object: Option<Handle>, record: &TypeRecord, caller: &Method) {
    let Some(class) = object.and_then(|object| vector_class(t, object)) else { return };
    let id = class.id().get();
    let entry = record.classes.iter().find(|entry| [0, id].contains(&entry.class.load(Relaxed)));
    entry.inspect(|entry| entry.class.store(id, Relaxed));
    let count = entry.map_or(&record.others, |entry| &entry.count);
    count.store(count.load(Relaxed).saturating_add(1), Relaxed);
    let budget = &caller.cell.backedge_budget;
    budget.store(budget.load(Relaxed).saturating_sub(TURNS_PER_OPERAND), Relaxed);
}
