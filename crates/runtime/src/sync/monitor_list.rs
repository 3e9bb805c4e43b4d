//! Lets one slot of a frame hold several monitors, for a method that locks in a loop and so outgrows its slots.
//!
//! A list is an `Object[]` of a mark, one locked object, and the rest: another list, or the last locked object.

use model::loaded_class;

use crate::sync::MONITORS;
use crate::{Handle, JResult, Root, Thread};

const MARK: u32 = 0;
const FIRST: u32 = 1;
const REST: u32 = 2;

pub(crate) fn is_list(t: &Thread, content: Handle) -> bool {
    MONITORS.list_mark.get().is_some_and(|mark| {
        let is_candidate =
            content.class().element() == Some(loaded_class!("java/lang/Object")) && content.length() == 3;
        is_candidate && t.get_element(content, MARK).is_some_and(|first| Some(t.raw(first)) == t.peek(mark.cell()))
    })
}

fn part<'s>(t: &Thread<'s>, list: Handle, index: u32) -> Handle<'s> {
    t.get_element(list, index).expect("a list has no null")
}

pub(crate) fn prepend<'s>(t: &mut Thread<'s>, object: Handle, rest: Handle) -> JResult<Handle<'s>> {
    let class = loaded_class!("java/lang/Object");
    if MONITORS.list_mark.get().is_none() {
        let mark = t.allocate_instance(class)?;
        MONITORS.list_mark.set(Root::new(t, Some(mark))).unwrap_or_else(Root::release);
    }
    let mark = MONITORS.list_mark.get().and_then(|mark| mark.get(t)).expect("just made");
    t.new_object_array(class, &[mark, object, rest])
}

/// The lists in `content`, and then its last locked object.
fn links<'s>(t: &Thread<'s>, content: Handle<'s>) -> impl Iterator<Item = Handle<'s>> {
    std::iter::successors(Some(content), move |&link| is_list(t, link).then(|| part(t, link, REST)))
}

/// The objects that a slot with this content has locked.
pub fn locked_objects<'s>(t: &Thread<'s>, content: Handle<'s>) -> impl Iterator<Item = Handle<'s>> {
    links(t, content).map(move |link| if is_list(t, link) { part(t, link, FIRST) } else { link })
}

/// What is left of a list without one entry of `object`, if it has one. The list's first object fills the gap.
pub(crate) fn remove<'s>(t: &Thread<'s>, list: Handle<'s>, object: Handle) -> Option<Handle<'s>> {
    let mut places = links(t, list).filter(|&link| is_list(t, link)).flat_map(|link| [(link, FIRST), (link, REST)]);
    let (link, index) = places.find(|&(link, index)| part(t, link, index).is_same(object))?;
    t.set_element(link, index, part(t, list, FIRST));
    Some(part(t, list, REST))
}
