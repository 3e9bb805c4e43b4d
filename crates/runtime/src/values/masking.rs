//! The key that masked storage XORs its payload with, and what happens when a value is stored that equals it.
//!
//! That value would read back as null. So its class gets another key, and all its storage is masked again.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use layout::array::element_offset;
use layout::flat::{Encoding, mask_key_from};
use layout::hub::flags;
use layout::{Flat, Storage};

use crate::{Class, Handle, Thread, gc, jit, threads};

/// Classes share it, so that a loop over several needs one register for it.
static FIRST_KEY: LazyLock<u128> = LazyLock::new(random_key);

fn random_key() -> u128 {
    let random = RandomState::new();
    mask_key_from([0, 1].map(|half| random.hash_one(half)))
}

pub(super) struct Key {
    /// They change only at a safepoint.
    halves: [AtomicU64; 2],
    /// How many threads are about to change them.
    changers: AtomicU32,
}

impl Default for Key {
    fn default() -> Self {
        Self { halves: halves(*FIRST_KEY).map(AtomicU64::new), changers: AtomicU32::new(0) }
    }
}

fn halves(word: u128) -> [u64; 2] {
    [word as u64, (word >> 64) as u64]
}

fn whole([low, high]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

impl Class {
    /// It holds until the next safepoint.
    #[inline]
    pub fn mask_key(&self) -> u128 {
        whole(self.values.key.halves.each_ref().map(|half| half.load(Relaxed)))
    }

    /// Whether new code may have this key built in.
    pub fn keeps_mask_key(&self, key: u128) -> bool {
        self.values.key.changers.load(SeqCst) == 0 && self.mask_key() == key
    }
}

/// Gives `class` another key, if it still has this one.
#[cold]
pub(super) fn change_key(t: &mut Thread, class: &'static Class, old: u128) {
    let key = &class.values.key;
    key.changers.fetch_add(1, SeqCst);
    jit::class_changed(t, class, format_args!("a {class} equals the key of its masked storage"));
    threads::at_safepoint(t, |threads| {
        if class.mask_key() != old {
            return;
        }
        let new = std::iter::repeat_with(random_key).find(|&new| {
            let mut is_stored = false;
            gc::for_each_object(threads, |object| {
                is_stored |= masked_offsets(object, class).any(|offset| word_at(object, offset) ^ old == new);
            });
            !is_stored && new != old
        });
        let new = new.expect("the keys never end");
        gc::for_each_object(threads, |object| mask_again(object, class, old ^ new));
        key.halves.iter().zip(halves(new)).for_each(|(half, bits)| half.store(bits, Relaxed));
    });
    key.changers.fetch_sub(1, SeqCst);
}

/// Changes the key of the values of `class` in `object` by `difference`. No other thread may be using the object.
pub fn mask_again(object: Handle, class: &'static Class, difference: u128) {
    for offset in masked_offsets(object, class).filter(|&offset| word_at(object, offset) != 0) {
        let masked = halves(word_at(object, offset) ^ difference);
        // SAFETY: the storage is inside the object, and aligned.
        unsafe { (object.inside(offset, size_of::<u128>()) as *mut [u64; 2]).write(masked) };
    }
}

fn word_at(object: Handle, offset: usize) -> u128 {
    // SAFETY: the storage is inside the object, and aligned.
    whole(unsafe { (object.inside(offset, size_of::<u128>()) as *const [u64; 2]).read() })
}

fn masked_offsets(object: Handle, class: &'static Class) -> impl Iterator<Item = usize> {
    let is_masked = move |flat: &Flat| flat.encoding == Encoding::Masked && flat.class == class.id();
    let hub = object.hub();
    let elements = (hub.flat.filter(is_masked).into_iter())
        .flat_map(move |flat| (0..object.length()).map(move |index| element_offset(index, flat.element_shift())));
    let holder = (hub.flags & flags::HOLDS_FLAT != 0).then(|| object.class());
    let slots = holder.into_iter().flat_map(Class::instance_fields).map(|field| field.slot);
    let fields = slots.filter(move |slot| matches!(slot.storage, Storage::Flat(flat) if is_masked(&flat)));
    elements.chain(fields.map(|slot| slot.offset as usize))
}
