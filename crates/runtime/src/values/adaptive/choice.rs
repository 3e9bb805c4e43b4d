//! The rules by which an undecided array gets its layout.

use crate::values::facade::storage_of;
use layout::FlatKind;
use layout::hub::flags;
use model::placement::is_sealed;
use model::{Class, placement};

use super::sites::Lesson;
use super::survey::Survey;
use crate::events::Hindrance;
use crate::thread::Thread;
use crate::{Handle, vm};

#[derive(Clone, Copy)]
pub(super) enum Choice<'a> {
    /// Flat for a concrete value class, and tagged for a sealed one.
    Packed(&'a Class),
    /// There is no hindrance if the array has nothing to do with values.
    Pointers(Option<Hindrance<'a>>),
}

/// Flat, if an element takes no more room than a pointer and its box.
pub(super) fn for_class(class: &Class) -> Choice<'_> {
    let boxed_size = class.hub().shape.size + vm().geometry.references.size();
    match placement::array_layout(class, FlatKind::NullableAtomic) {
        Ok(flat) if 1 << flat.element_shift() <= boxed_size => Choice::Packed(class),
        _ => Choice::Pointers(class.is_value_class().then_some(Hindrance::TooLarge(class))),
    }
}

/// A sealed type whose tagged storage can stand for an `array`, and holds values of all these classes.
pub(super) fn sealed_over<'a>(
    array: &Class,
    classes: impl IntoIterator<Item = &'a Class> + Clone,
) -> Option<&'a Class> {
    let (first, element) = (classes.clone().into_iter().next()?, array.element()?);
    let holds_all = |sealed: &Class| {
        let mut classes = classes.clone().into_iter();
        classes.all(|class| class.hub().flags & flags::TAGGABLE != 0 && class.is_subtype_of(sealed))
    };
    let supertypes = first.ancestry().chain(first.all_interfaces());
    let fitting = supertypes.filter(|class| is_sealed(class) && class.is_subtype_of(element) && holds_all(class));
    fitting.reduce(|widest, other| if widest.is_subtype_of(other) { other } else { widest })
}

/// For an array that is known to get values of this one class, so far.
fn for_one_class<'a>(array: &Class, class: &'a Class, lesson: Lesson) -> Choice<'a> {
    let expects_others = lesson == Lesson::Tagged || array.element().is_some_and(is_sealed);
    match sealed_over(array, [class]).filter(|_| expects_others) {
        Some(sealed) => Choice::Packed(sealed),
        None => for_class(class),
    }
}

/// An array that will be full is nearly always filled from one end.
pub(super) fn for_first_store<'a>(array: Handle, index: u32, value: Option<Handle<'a>>, lesson: Lesson) -> Choice<'a> {
    match value.filter(|value| value.is_value()) {
        None => Choice::Pointers(None),
        Some(value) if index <= 1 || index == array.length() - 1 => for_one_class(array.class(), value.class(), lesson),
        Some(_) => Choice::Pointers(Some(Hindrance::Sparse)),
    }
}

/// For an array whose first store is a copy.
pub(super) fn for_copy<'s>(
    t: &Thread<'s>,
    (from, start): (Handle, u32),
    to: Handle,
    count: u32,
    lesson: Lesson,
) -> Choice<'s> {
    // A few elements say less than the array that has been found worth packing.
    let is_short = count < layout::adaptive::MIN_LENGTH && !crate::values::holds_pointers(storage_of(t.raw(from)));
    let survey = if is_short { Survey::of_all(t.raw(from)) } else { Survey::of(t.raw(from), start, count) };
    let classes: Vec<&Class> = survey.classes.iter().map(|&class| t.hold(class)).collect();
    let fits = |class: &&Class| to.class().element().is_some_and(|element| class.is_subtype_of(element));
    let storage = storage_of(t.raw(from));
    if let Some(sealed) = storage.class().element().filter(|_| storage.hub().flags & flags::TAGGED != 0).filter(fits)
        && !survey.is_wasteful()
    {
        return Choice::Packed(t.hold(sealed));
    }
    match (&classes[..], classes.iter().find(|class| !class.is_value_class())) {
        ([], _) => Choice::Pointers(Some(Hindrance::Sparse)),
        _ if !classes.iter().any(|class| class.is_value_class()) || !classes.iter().all(fits) => Choice::Pointers(None),
        _ if survey.is_wasteful() => Choice::Pointers(Some(Hindrance::Sparse)),
        (_, Some(other)) => {
            let value = classes.iter().find(|class| class.is_value_class());
            Choice::Pointers(value.map(|value| Hindrance::Misfit(value, other)))
        }
        (&[only], _) => for_one_class(to.class(), only, lesson),
        (&[first, second, ..], _) => sealed_over(to.class(), classes.iter().copied())
            .map_or(Choice::Pointers(Some(Hindrance::Misfit(first, second))), Choice::Packed),
    }
}
