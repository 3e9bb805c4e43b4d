//! Boxes a value that optimized code has returned as an image.

use std::sync::atomic::Ordering::Relaxed;

use layout::{Bits, FieldSlot, Storage, header};

use crate::{Handle, JResult, Ref, Thread, vm};

/// The object that optimized code has just returned, or a new one if that was only an image.
///
/// # Safety
/// `result` must be what a method of a reference type has returned, with no safepoint since.
pub unsafe fn take_result<'s>(t: &mut Thread<'s>, result: Bits) -> JResult<Option<Handle<'s>>> {
    let image = t.images.of_result();
    if result != Bits(image.header.as_ptr().addr() as u64) {
        // SAFETY: the caller's promise.
        return Ok(unsafe { t.object_in(result) });
    }
    // SAFETY: an image has the header and the layout of an object, and its references are still current.
    let lent = unsafe { Ref::or_null(result.to_object()) }.expect("an image");
    let class = t.hold(lent.class());
    let bytes = image.payload.each_ref().map(|word| word.load(Relaxed).to_le_bytes());
    let (references, primitives): (Vec<&FieldSlot>, Vec<_>) =
        class.leaves().iter().partition(|leaf| leaf.storage == Storage::Reference);
    let referents: Vec<_> = references.iter().map(|leaf| t.handle_or_null(lent.field(leaf.offset).load())).collect();

    let object = t.allocate_instance(class)?;
    // The gaps between an image's parts hold what earlier images left there.
    for leaf in primitives {
        for offset in leaf.offset..leaf.offset + leaf.storage.size(vm().geometry.references) {
            object.set(offset, bytes.as_flattened()[(offset - header::SIZE) as usize]);
        }
    }
    references.iter().zip(referents).for_each(|(leaf, referent)| t.set_ref(object, leaf.offset, referent));
    Ok(Some(object))
}
