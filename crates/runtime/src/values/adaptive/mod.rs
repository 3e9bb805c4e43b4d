//! Chooses the layouts of [adaptive arrays](layout::adaptive), and changes one that has proved wrong.

mod callers;
mod choice;
mod sites;
mod survey;
mod unpacking;

use super::quick::Range;
use layout::array::size_in_bytes;
use layout::flat::Encoding;
use layout::hub::flags;
use model::Class;
use model::build::adaptive::{self as hubs, Part};

pub use self::callers::note_leaving_for_boxing;
use self::choice::Choice;
use self::sites::{Lesson, Site};
use super::facade::{self, Facade, holds_pointers, is_undecided, storage_of};
use crate::events::{ArrayLayout, Hindrance};
use crate::thread::Thread;
use crate::{Handle, JResult, OrThrow, gc, post, vm};

/// An array that is rewritten as often as it is boxed gets this many more boxes before the next review.
const REVIEW_DISTANCE: u32 = 200_000;

/// The elements of another array that a new one begins with.
#[derive(Clone, Copy)]
struct Prefix<'a> {
    array: Handle<'a>,
    start: u32,
    count: u32,
}

#[derive(PartialEq, Eq)]
enum Decision {
    /// This thread has made the array a facade.
    Packed {
        has_prefix: bool,
    },
    Other,
}

/// From which length on a new array of this class is adaptive.
pub fn least_length(array: &Class) -> Option<u32> {
    hubs::least_length(array, vm().heap.config().max_bytes)
}

#[inline]
pub fn is_long_enough(array: &Class, length: i32) -> bool {
    length >= layout::adaptive::MIN_LENGTH as i32 && least_length(array).is_some_and(|least| length as u32 >= least)
}

/// Does what `anewarray` does.
pub fn new_array<'s>(t: &mut Thread<'s>, class: &Class, length: i32) -> JResult<Handle<'s>> {
    if !is_long_enough(class, length) {
        return t.new_array(class, length);
    }
    let site = Site::of_caller(t);
    if site.lesson() == Lesson::Pointers {
        post!(t, ArrayLaidOut(&layout_of(class, length as u32, site, Err(Hindrance::Learnt))));
        return t.allocate_array(class.hub(), length);
    }
    let undecided = hubs::hub(class, Part::Undecided).or_throw(t)?;
    // Its elements are zeroed only if it comes to hold them itself, unless a thread might then see its hub before that.
    let bytes = size_in_bytes(length as u32, undecided.shape.element_shift);
    let unzeroed = (length as u32 <= layout::array::MAX_LENGTH && !vm().cpu.reorders_stores())
        .then(|| gc::try_allocate(t, undecided, bytes, length as u32, length as u32));
    let array = unzeroed.flatten().map_or_else(|| t.allocate_array(undecided, length), Ok)?;
    facade::set_site(t.raw(array), site.id());
    if let Some(element) = class.element().filter(|element| element.is_concrete_value_class()) {
        decide(t, array, choice::for_class(element));
    }
    Ok(array)
}

/// Does what `multianewarray` does.
pub fn new_multi_array<'s>(t: &mut Thread<'s>, class: &Class, lengths: &[i32]) -> JResult<Handle<'s>> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(t.throw("java/lang/NegativeArraySizeException", negative.to_string()));
    }
    let array = new_array(t, class, lengths[0])?;
    if let ([_, inner @ ..], Some(element)) = (lengths, class.element())
        && !inner.is_empty()
    {
        for index in 0..array.length() {
            t.scope(|t| new_multi_array(t, element, inner).map(|row| t.set_element(array, index, row)))?;
        }
    }
    Ok(array)
}

fn layout_of<'a>(
    array: &'a Class,
    length: u32,
    site: Site,
    outcome: Result<&'a Class, Hindrance<'a>>,
) -> ArrayLayout<'a> {
    ArrayLayout { array, length, site: site.id(), outcome }
}

fn announce(t: &mut Thread, array: Handle, outcome: Result<&Class, Hindrance>) {
    let site = Site::of(t.raw(array));
    post!(t, ArrayLaidOut(&layout_of(array.class(), array.length(), site, outcome)));
}

/// Storage for elements of the class `element`, unless the heap would be left with too little room.
/// It begins with `prefix` if that is packed alike, and then says so.
fn new_storage<'s>(
    t: &mut Thread<'s>,
    element: &Class,
    length: u32,
    prefix: Option<Prefix>,
) -> Option<(Handle<'s>, bool)> {
    let class = t.array_class(element).map_err(|thrown| t.catch(thrown)).ok()?;
    let hub = hubs::hub(class, Part::Packed).ok()?;
    let bytes = size_in_bytes(length, hub.shape.element_shift);
    if bytes > vm().heap.config().max_bytes / 8 * 7 {
        return None;
    }
    unpacking::watch(element);
    let is_alike = |t: &Thread, prefix: &Prefix| std::ptr::eq(storage_of(t.raw(prefix.array)).hub(), hub);
    let Some(prefix) = prefix.filter(|prefix| is_alike(t, prefix)) else {
        return Some((gc::try_allocate(t, hub, bytes, length, 0)?, false));
    };
    // The collector reads references, and a store reads the version that it replaces.
    let needs_zeros =
        !hub.shape.references.is_empty() || hub.flat.is_some_and(|flat| flat.encoding == Encoding::Versioned);
    let storage = gc::try_allocate(t, hub, bytes, length, if needs_zeros { 0 } else { prefix.count })?;
    if !is_alike(t, &prefix) {
        return new_storage(t, element, length, None);
    }
    let range = |array, start| Range::of(t.raw(array), start, prefix.count).expect("a checked range");
    range(prefix.array, prefix.start).copy_to(t, range(storage, 0), prefix.count, true);
    Some((storage, true))
}

fn decide(t: &mut Thread, array: Handle, choice: Choice) -> Decision {
    decide_with(t, array, choice, None)
}

/// Gives an array its layout, unless another thread is first.
fn decide_with(t: &mut Thread, array: Handle, choice: Choice, prefix: Option<Prefix>) -> Decision {
    let site = Site::of(t.raw(array));
    let hindrance = match choice {
        Choice::Packed(element) => {
            let hub = hubs::hub(array.class(), Part::Facade).ok();
            let storage = hub.and_then(|hub| Some((hub, new_storage(t, element, array.length(), prefix)?)));
            if let Some((hub, (storage, has_prefix))) = storage {
                if !facade::decide(t.raw(array), hub, Some(t.raw(storage))) {
                    return Decision::Other;
                }
                announce(t, array, Ok(element));
                return Decision::Packed { has_prefix };
            }
            Some(Hindrance::NoRoom)
        }
        Choice::Pointers(hindrance) => hindrance,
    };
    if facade::decide(t.raw(array), array.class().hub(), None) {
        match hindrance {
            Some(Hindrance::Sparse) => site.note_waste(),
            Some(Hindrance::NoRoom) => {}
            _ => site.teach(Lesson::Pointers),
        }
        hindrance.inspect(|&hindrance| announce(t, array, Err(hindrance)));
    }
    Decision::Other
}

/// An array that is read before it is written is a table, in which values are few and far between.
pub(super) fn before_load(t: &mut Thread, array: Handle) {
    if is_undecided(t.raw(array)) {
        decide(t, array, Choice::Pointers(None));
    }
    if Facade::of(t.raw(array)).is_some_and(Facade::is_overdrawn) {
        review_boxing(t, array);
    }
}

/// With pointers, each store would have made a box. So boxing loses nothing while the elements change as often.
#[cold]
fn review_boxing(t: &mut Thread, array: Handle) {
    let Some(facade) = Facade::of(t.raw(array)) else { return };
    facade.grant(REVIEW_DISTANCE);
    let contents = survey::contents(t.raw(array));
    let is_rewritten = survey::differ_mostly(contents, facade.note_contents(contents));
    if !holds_pointers(facade.storage()) && !is_rewritten && Site::of(t.raw(array)).keeps_boxing(t) {
        // Without room for the boxes it stays as it is.
        unpack(t, array, Hindrance::Boxed, Lesson::Pointers);
    }
}

/// Gives the array a layout that holds `value`, which its class accepts.
pub(super) fn make_way_for(t: &mut Thread, array: Handle, index: u32, value: Option<Handle>) -> JResult<()> {
    if is_undecided(t.raw(array)) {
        let site = Site::of(t.raw(array));
        if decide(t, array, choice::for_first_store(array, index, value, site.lesson())) != Decision::Other {
            site.take_sample(t, array);
        }
        return Ok(());
    }
    let storage = storage_of(t.raw(array));
    // Another thread may have decided on the layout meanwhile, and that may do.
    if super::quick::would_store(storage, t.raw_or_null(value)) {
        return Ok(());
    }
    let held = t.hold(storage.class().element().expect("an array"));
    let stored = value.map_or(held, Handle::class);
    let is_union = choice::sealed_over(array.class(), [held, stored]).is_some();
    let lesson = if is_union { Lesson::Tagged } else { Lesson::Pointers };
    match unpack(t, array, Hindrance::Misfit(held, stored), lesson) {
        true => Ok(()),
        false => Err(t.throw_out_of_memory("Java heap space")),
    }
}

/// Says whether that has made the copy too.
pub(super) fn before_copy(
    t: &mut Thread,
    (array, start): (Handle, u32),
    (to, to_start): (Handle, u32),
    count: u32,
) -> bool {
    before_load(t, array);
    if array.is_same(to) && t.traffic.add(facade::extra_bytes(t.raw(array), count)) {
        t.traffic.note_relief();
        // Without room for the boxes it stays as it is.
        unpack(t, array, Hindrance::Shifted, Lesson::Pointers);
    }
    if !is_undecided(t.raw(to)) {
        return false;
    }
    let choice = choice::for_copy(t, (array, start), to, count, Site::of(t.raw(to)).lesson());
    let prefix = (to_start == 0).then_some(Prefix { array, start, count });
    let Decision::Packed { has_prefix } = decide_with(t, to, choice, prefix) else { return false };
    let contents = survey::contents(t.raw(to));
    Facade::of(t.raw(to)).inspect(|facade| _ = facade.note_contents(contents));
    has_prefix
}

/// The array in which `Unsafe` finds the references of `object`, if that is adaptive. It holds them for good.
pub fn with_pointers<'s>(t: &mut Thread<'s>, object: Handle) -> JResult<Option<Handle<'s>>> {
    if object.hub().flags & (flags::UNDECIDED | flags::FACADE) == 0 {
        return Ok(None);
    }
    if is_undecided(t.raw(object)) {
        decide(t, object, Choice::Pointers(None));
    }
    if !holds_pointers(storage_of(t.raw(object))) && !unpack(t, object, Hindrance::RawAccess, Lesson::Pointers) {
        return Err(t.throw_out_of_memory("Java heap space"));
    }
    Ok(Some(t.handle(storage_of(t.raw(object)))))
}

/// Turns a facade's elements into pointers. Says whether the heap had room.
fn unpack(t: &mut Thread, array: Handle, hindrance: Hindrance, lesson: Lesson) -> bool {
    let site = Site::of(t.raw(array));
    site.teach(lesson);
    let is_done = unpacking::unpack(t, array, site);
    is_done.then(|| announce(t, array, Err(hindrance))).is_some()
}
