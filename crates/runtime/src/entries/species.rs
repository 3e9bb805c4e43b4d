//! Watches the calls that applications make into the Vector API.
//!
//! The library's own profiles mix all its users, so the species is recorded at the user's call instead, for each
//! argument that has one. An argument that is a species is recorded as the class of its vectors.

use std::sync::atomic::Ordering::Relaxed;

use codegen::baseline::records::TypeRecord;
use model::{Class, Method, field_offset};

use crate::{Handle, Ref, Thread};

/// Baseline code takes at least this many turns of an ordinary loop for each operand of an operation on vectors.
const TURNS_PER_OPERAND: i32 = 16;

/// The class of a vector, mask or shuffle, or that of the vectors of a species.
fn vector_class(object: Ref<'_>) -> Option<&Class> {
    let class = object.class();
    if class.vector.is_some() {
        return Some(class);
    }
    const SPECIES: &str = "jdk/incubator/vector/AbstractSpecies";
    class.superclass().filter(|parent| parent.is_boot_class(SPECIES))?;
    Some(object.field(field_offset!(SPECIES, "dummyVector")).load()?.class())
}

/// Counts the species of `object` in `record`, and hastens the optimization of the method that passes it.
pub fn observe(t: &Thread, object: Option<Handle>, record: &TypeRecord, caller: &Method) {
    let Some(class) = object.and_then(|object| vector_class(t.raw(object))) else { return };
    let id = class.id().get();
    let entry = record.classes.iter().find(|entry| [0, id].contains(&entry.class.load(Relaxed)));
    entry.inspect(|entry| entry.class.store(id, Relaxed));
    let count = entry.map_or(&record.others, |entry| &entry.count);
    count.store(count.load(Relaxed).saturating_add(1), Relaxed);
    let budget = &caller.cell().backedge_budget;
    budget.store(budget.load(Relaxed).saturating_sub(TURNS_PER_OPERAND), Relaxed);
}
