//! Lets one slot of a frame hold several monitors, for a method that locks in a loop and so outgrows its slots.
//!
//! A list is an `Object[]` of a mark, one locked object, and the rest: another list, or the last locked object.

use std::sync::OnceLock;

use crate::gc::Root;
use crate::{Handle, JResult, Thread, loaded_class};

const MARK: u32 = 0;
const FIRST: u32 = 1;
const REST: u32 = 2;

/// An object that no program can reach.
static THE_MARK: OnceLock<Root> = OnceLock::new();

pub(super) fn is_list(t: &Thread, content: Handle) -> bool {
    THE_MARK.get().is_some_and(|mark| {
        let is_candidate =
            content.class().element() == Some(loaded_class!("java/lang/Object")) && content.length() == 3;
        is_candidate && t.get_element(content, MARK).is_some_and(|first| first.address() == mark.peek())
    })
}

fn part(t: &Thread, list: Handle, index: u32) -> Handle {
    t.get_element(list, index).expect("a list has no null")
}

pub(super) fn prepend(t: &mut Thread, object: Handle, rest: Handle) -> JResult<Handle> {
    let class = loaded_class!("java/lang/Object");
    if THE_MARK.get().is_none() {
        let mark = t.allocate_instance(class)?;
        THE_MARK.set(Root::new(t, Some(mark))).unwrap_or_else(Root::release);
    }
    let mark = THE_MARK.get().and_then(|mark| mark.get(t)).expect("just made");
    t.new_object_array(class, &[mark, object, rest])
}

/// The lists in `content`, and then its last locked object.
fn links(t: &Thread, content: Handle) -> impl Iterator<Item = Handle> {
    std::iter::successors(Some(content), move |&link| is_list(t, link).then(|| part(t, link, REST)))
}

/// The objects that a slot with this content has locked.
pub fn locked_objects(t: &Thread, content: Handle) -> impl Iterator<Item = Handle> {
    links(t, content).map(move |link| if is_list(t, link) { part(t, link, FIRST) } else { link })
}

/// What is left of a list without one entry of `object`, if it has one. The list's first object fills the gap.
pub(super) fn remove(t: &Thread, list: Handle, object: Handle) -> Option<Handle> {
    let mut places = links(t, list).filter(|&link| is_list(t, link)).flat_map(|link| [(link, FIRST), (link, REST)]);
    let (link, index) = places.find(|&(link, index)| part(t, link, index).is_same(object))?;
    t.set_element(link, index, part(t, list, FIRST));
    Some(part(t, list, REST))
}
