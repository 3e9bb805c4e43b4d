//! The key that masked storage XORs its payload with, and what happens when a value is stored that equals it.
//!
//! That value would read back as null. So its class gets another key, and all its storage is masked again.

use layout::array::element_offset;
use layout::flat::Encoding;
use layout::hub::flags;
use layout::{Flat, Storage};
use model::Class;

use crate::thread::Stopped;
use crate::tier::optimizing_tier;
use crate::{Ref, Thread, gc, thread};

/// Gives `class` another key, if it still has this one.
#[cold]
pub(super) fn change_key(t: &mut Thread, class: &Class, old: u128) {
    class.while_changing_mask_key(|| {
        optimizing_tier().class_changed(t, class, format_args!("a {class} equals the key of its masked storage"));
        thread::at_safepoint(t, |stopped| {
            if class.mask_key() != old {
                return;
            }
            let is_free = |&new: &u128| new != old && !is_stored(stopped, class, old ^ new);
            let new = class.mask_keys().find(is_free).expect("the keys never end");
            gc::for_each_object(stopped, |object| mask_again(object, class, old ^ new));
            class.set_mask_key(new);
        });
    });
}

/// Whether any masked storage of `class` holds this word.
fn is_stored(stopped: &Stopped, class: &Class, word: u128) -> bool {
    let mut is_found = false;
    gc::for_each_object(stopped, |object| {
        is_found |= masked_places(object, class).any(|place| word_at(object, place) == word);
    });
    is_found
}

/// Changes the key of the values of `class` in `object` by `difference`. No other thread may be using the object.
pub fn mask_again(object: Ref, class: &Class, difference: u128) {
    for place @ (offset, size) in masked_places(object, class).filter(|&place| word_at(object, place) != 0) {
        let masked = (word_at(object, place) ^ difference).to_le_bytes();
        // SAFETY: the storage is inside the object.
        unsafe { object.inside(offset, size).pointer::<u8>().copy_from(masked.as_ptr(), size) };
    }
}

fn word_at(object: Ref, (offset, size): (usize, usize)) -> u128 {
    let mut bytes = [0; _];
    // SAFETY: the storage is inside the object, and no larger than the word.
    unsafe { object.inside(offset, size).pointer::<u8>().copy_to(bytes.as_mut_ptr(), size) };
    u128::from_le_bytes(bytes)
}

/// The offset and the size of each.
fn masked_places(object: Ref, class: &Class) -> impl Iterator<Item = (usize, usize)> {
    let is_masked = move |flat: &Flat| flat.encoding == Encoding::Masked && flat.class == class.id();
    let hub = object.hub();
    let elements = (hub.flat.filter(is_masked).into_iter())
        .flat_map(move |flat| (0..object.length()).map(move |index| element_offset(index, flat.element_shift())));
    let holder = (hub.flags & flags::HOLDS_FLAT != 0).then(|| object.class());
    let slots = holder.into_iter().flat_map(Class::instance_fields).map(|field| field.slot);
    let fields = slots.filter(move |slot| matches!(slot.storage, Storage::Flat(flat) if is_masked(&flat)));
    let size = (class.hub().shape.size - layout::header::SIZE) as usize;
    elements.chain(fields.map(|slot| slot.offset as usize)).map(move |offset| (offset, size))
}
