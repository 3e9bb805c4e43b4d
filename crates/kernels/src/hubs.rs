//! An object's hub, and the subtype check between hubs.

use std::ptr;
use std::sync::atomic::Ordering;

use layout::secondary::{Entry, PerfectHash};
use layout::{Hub, header};

#[inline(always)]
pub fn hub_of(object: u64) -> Option<&'static Hub> {
    let class_id = (object + u64::from(header::CLASS_OFFSET)) as *const u32;
    // SAFETY: the address is that of a live object, which starts with its header.
    (object != 0).then(|| hub_at(unsafe { class_id.read() }))
}

#[inline(always)]
pub fn hub_at(id: u32) -> &'static Hub {
    // SAFETY: a class id is the address of a hub.
    unsafe { &*(id as usize as *const Hub) }
}

#[inline(always)]
pub fn is_subtype(sub: &Hub, sup: &Hub) -> bool {
    if sup.check_offset != 0 {
        // SAFETY: a check offset leads into any hub's display.
        return unsafe { ptr::from_ref(sub).byte_add(sup.check_offset as usize).cast::<u32>().read() } == sup.type_id;
    }
    let hash = PerfectHash { multiplier: sub.secondary_multiplier, mask: sub.secondary_mask };
    // SAFETY: the mask keeps the offset inside the hub's table.
    let entry = unsafe { &*((sub.secondary_table + hash.byte_offset(sup.type_id)) as usize as *const Entry) };
    entry.type_id.load(Ordering::Relaxed) == sup.type_id
}
