//! Moves a long loop of shared code into code that is tailored to the objects that it has in hand.

use std::cell::Cell;
use std::sync::Arc;

use layout::hub::flags;
use layout::{Hub, ShapeKind, Storage};
use model::MethodBody;
use optimizer::example::{Example, ExampleObject};
use runtime::frames::Frame;
use runtime::{Ref, Thread, values};

use crate::counts;
use crate::history::{History, Tailored, Tiering};

/// A method whose loops meet more kinds of objects than this has no tailored code.
const MOST_EXAMPLES: usize = 96;
const MOST_OBJECTS: usize = 40;

thread_local! {
    /// The loop whose ordinary code the thread has left, by its body's address and its bytecode index.
    static LEFT: Cell<(usize, u32)> = const { Cell::new((0, 0)) };
}

fn name_of(body: &MethodBody, bci: u32) -> (usize, u32) {
    (std::ptr::from_ref(body).addr(), bci)
}

/// A loop has proved long. Says whether it can get tailored code, which its next trip then asks for.
pub(crate) fn request(body: &MethodBody, bci: u32) -> bool {
    LEFT.set(name_of(body, bci));
    counts::grant_turns(body, 0);
    let tiering = History::of(body).tiering.lock();
    tiering.refusal.is_none() && tiering.examples.len() < MOST_EXAMPLES
}

pub(crate) fn is_requested(body: &MethodBody, bci: u32) -> bool {
    LEFT.get() == name_of(body, bci)
}

pub(crate) fn end_request() {
    LEFT.set((0, 0));
}

/// The index of the example among the method's, unless there is no room for it.
pub(crate) fn number_of(tiering: &mut Tiering, example: Example) -> Option<usize> {
    let examples = &mut tiering.examples;
    examples.iter().position(|known| *known.example == example).or_else(|| {
        (examples.len() < MOST_EXAMPLES)
            .then(|| examples.push(Tailored { example: Arc::new(example), discards: 0 }))?;
        Some(examples.len() - 1)
    })
}

/// The frame's parameters and arrays, and what they lead to through fields that are final or hold arrays.
pub(crate) fn example_in(t: &Thread, frame: &Frame) -> Example {
    let method = frame.method();
    let parameters = (method.descriptor().parameter_slots() + usize::from(!method.is_static())) as u16;
    let locals: Vec<_> = frame.objects(t).into_iter().filter_map(|(_, local, object)| Some((local?, object))).collect();
    let mut found = Found::default();
    for &(local, object) in &locals {
        _ = (local < parameters || is_array_of_objects(object)).then(|| found.add(object));
    }
    let mut done = 0;
    while let Some(&holder) = found.objects.get(done) {
        found.example.objects[done].fields = found.fields_of(holder);
        done += 1;
    }
    let known = |&(local, object): &(u16, Ref)| Some((local, found.index_of(object)?));
    Example { locals: locals.iter().filter_map(known).collect(), ..found.example }
}

fn is_array_of_objects(object: Ref) -> bool {
    object.hub().flags & flags::REFERENCE_ARRAY != 0
}

#[derive(Default)]
struct Found<'t> {
    objects: Vec<Ref<'t>>,
    example: Example,
}

impl<'t> Found<'t> {
    fn index_of(&self, object: Ref) -> Option<u16> {
        self.objects.iter().position(|&known| known == object).map(|index| index as u16)
    }

    fn add(&mut self, object: Ref<'t>) -> Option<u16> {
        self.index_of(object).or_else(|| {
            let hub: &Hub = values::storage_of(object).hub();
            let is_lasting = hub.flags & (flags::UNLOADABLE | flags::UNDECIDED) == 0;
            let is_telling =
                hub.shape.kind != ShapeKind::PrimitiveArray && !object.class().is_boot_class("java/lang/String");
            (is_lasting && is_telling && self.objects.len() < MOST_OBJECTS).then(|| {
                self.objects.push(object);
                self.example.objects.push(ExampleObject { class: hub.id(), fields: Vec::new() });
                self.objects.len() as u16 - 1
            })
        })
    }

    fn fields_of(&mut self, holder: Ref<'t>) -> Vec<(u32, u16)> {
        let has_fields = holder.hub().shape.kind == ShapeKind::Instance && !is_array_of_objects(holder);
        let fields =
            holder.class().instance_fields().filter(|field| has_fields && field.slot.storage == Storage::Reference);
        let known = |field: &model::Field| {
            let object =
                holder.field(field.slot.offset).load().filter(|&it| field.is_final() || is_array_of_objects(it))?;
            Some((field.slot.offset, self.add(object)?))
        };
        fields.filter_map(known).collect()
    }
}
