//! Reads and writes flat storage by address, in each of its encodings.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence};

use kernels::wide;
use layout::flat::{Encoding, MAX_MUTABLE_PAYLOAD, MAX_PAYLOAD, version};
use layout::{Flat, SlotAddress, header};
use model::Class;
use portable_atomic::AtomicU128;

use crate::Ref;

#[inline]
fn mask_key(flat: Flat) -> u128 {
    // SAFETY: this is asked only about storage that exists, whose holder keeps the class loaded.
    unsafe { Class::at(flat.class) }.mask_key()
}

/// What tells a value from null in a single word: it is XORed in. The unused bytes of a box are zero.
#[inline]
pub(super) fn null_tag(flat: Flat) -> u128 {
    if flat.encoding == Encoding::Masked { mask_key(flat) } else { flat.marker().map_or(0, |at| 1 << (8 * at)) }
}

/// A payload on its way between two places, or null. References in it are stale after a safepoint.
#[repr(C, align(16))]
pub(super) struct Transit {
    bytes: [u8; MAX_PAYLOAD as usize + 16],
    pub is_null: bool,
    /// The class id, for tagged storage.
    pub tag: u32,
}

/// The state in which a reader found the storage, so that a writer can tell that it has not changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Seen(u128);

/// Whether another thread may write versioned storage at the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    OnlyWriter,
    OtherWriters,
}

impl Transit {
    #[inline]
    pub fn null() -> Self {
        Self { bytes: [0; _], is_null: true, tag: 0 }
    }

    /// The class of the value, which has been read from such storage in an object with the hub `holder`.
    pub fn class<'h>(&self, holder: &'h layout::Hub, flat: Flat) -> &'h Class {
        match flat.encoding {
            // SAFETY: the holder's loader has the sealed type, which keeps its cases loaded.
            Encoding::Tagged => Class::of_hub(unsafe { Class::hub_at(self.tag) }),
            _ => super::class_in(holder, flat),
        }
    }

    pub fn address(&mut self) -> usize {
        self.bytes.as_mut_ptr().expose_provenance()
    }

    fn word(&self) -> u128 {
        u128::from_le_bytes(*self.bytes.first_chunk().expect("room for a word"))
    }

    fn set_word(&mut self, word: u128) {
        *self.bytes.first_chunk_mut().expect("room for a word") = word.to_le_bytes();
    }

    /// The payload, if it is the one that masked storage would mistake for null.
    pub fn collision_with_null(&self, flat: Flat) -> Option<u128> {
        let payload = || self.word() & u128::MAX >> (u128::BITS - 8 * flat.size());
        (flat.encoding == Encoding::Masked && !self.is_null).then(payload).filter(|&payload| payload == mask_key(flat))
    }

    fn set_marker(&mut self, flat: Flat, value: u8) -> Option<u8> {
        flat.marker().map(|marker| std::mem::replace(&mut self.bytes[marker as usize], value))
    }
}

/// The bytes of a value of `class` that such storage holds.
#[inline]
pub(super) fn payload_size(class: &Class, flat: Flat) -> u32 {
    flat.payload_size().min(class.hub().shape.size - header::SIZE)
}

/// Copies in pieces as wide as `alignment` allows, so that no primitive or reference tears.
///
/// # Safety
/// Both ranges must be valid, and aligned to `alignment`.
#[inline]
pub(super) unsafe fn copy_fieldwise(from: usize, to: usize, size: u32, alignment: u32) {
    let mut done = 0;
    macro_rules! pieces {
        ($($piece:ty),*) => {$(
            while alignment as usize >= size_of::<$piece>() && size as usize - done >= size_of::<$piece>() {
                // SAFETY: the caller vouches for the ranges, and `done` is a multiple of the piece's size.
                unsafe { ((to + done) as *mut $piece).write_volatile(((from + done) as *const $piece).read_volatile()) };
                done += size_of::<$piece>();
            }
        )*};
    }
    pieces!(u64, u32, u16, u8);
}

/// # Safety
/// Both ranges must be aligned, and valid for `bytes` rounded up to whole words. That is the size of a payload that can
/// change.
#[inline(always)]
unsafe fn copy_words(from: usize, to: usize, bytes: u32) {
    // A constant bound unrolls the loop into tests that are easy to predict.
    for word in (0..MAX_MUTABLE_PAYLOAD as usize / 8).take_while(|word| 8 * word < bytes as usize) {
        // SAFETY: the caller's promise.
        unsafe { (to as *mut u64).add(word).write_volatile((from as *const u64).add(word).read_volatile()) };
    }
}

/// Keeps other writers out of the storage that begins with this version word, and gives the version.
#[inline(always)]
pub(super) fn take(version: &AtomicU64, sharing: Sharing) -> u64 {
    let mut before = settled(version);
    if sharing == Sharing::OnlyWriter {
        version.store(before | version::WRITING, Relaxed);
    } else {
        while version.compare_exchange_weak(before, before | version::WRITING, AcqRel, Relaxed).is_err() {
            before = settled(version);
        }
    }
    fence(Release);
    before
}

#[inline(always)]
fn next_version(before: u64, non_null: u64) -> u64 {
    (before & !version::NON_NULL).wrapping_add(version::STEP) | non_null
}

/// An element that begins with a version word, as it was at one moment.
#[inline(always)]
pub(super) fn read_whole<const WORDS: usize>(element: &[AtomicU64; WORDS]) -> [u64; WORDS] {
    loop {
        let mut words = [settled(&element[0]); WORDS];
        (1..WORDS).for_each(|index| words[index] = element[index].load(Relaxed));
        fence(Acquire);
        if element[0].load(Relaxed) == words[0] {
            return words;
        }
    }
}

/// Runs `$body` with `$word` as the atomic of `$size` bytes at `$address`.
macro_rules! with_atomic {
    ($address:expr, $size:expr, |$word:ident| $body:expr) => {
        with_atomic!($address, $size, $word, $body, 1 AtomicU8, 2 AtomicU16, 4 AtomicU32, 8 AtomicU64, 16 AtomicU128)
    };
    ($address:expr, $size:expr, $word:ident, $body:expr, $($bytes:literal $atomic:ty),*) => {
        match $size {
            $($bytes => {
                // SAFETY: a `Place` is valid and aligned, and only accessed whole.
                let $word = unsafe { <$atomic>::from_ptr($address as *mut _) };
                #[allow(clippy::useless_conversion)]
                $body
            })*
            _ => unreachable!("atomic storage has a power-of-two size"),
        }
    };
}

#[inline]
pub(super) fn next_tagged_head(head: u64, tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from((head as u32).wrapping_add(version::STEP as u32))
}

/// Waits for any writer to finish with a version word, and gives that.
#[inline(always)]
pub(super) fn settled(version: &AtomicU64) -> u64 {
    let word = version.load(Acquire);
    if word & version::WRITING == 0 { word } else { wait_for_writer(version) }
}

#[cold]
#[inline(never)]
fn wait_for_writer(version: &AtomicU64) -> u64 {
    const SPINS_BEFORE_YIELDING: u32 = 200;
    let mut spins = 0;
    loop {
        let word = version.load(Acquire);
        if word & version::WRITING == 0 {
            return word;
        }
        spins += 1;
        if spins < SPINS_BEFORE_YIELDING { std::hint::spin_loop() } else { std::thread::yield_now() }
    }
}

/// Flat storage at an address that is good until the next safepoint.
#[derive(Clone, Copy)]
pub(super) struct Place {
    address: usize,
    flat: Flat,
}

impl Place {
    /// # Safety
    /// `address` must be that of storage laid out as `flat`, and no safepoint may come while the place is used.
    #[inline]
    pub unsafe fn new(address: SlotAddress, flat: Flat) -> Self {
        Self { address: address.get(), flat }
    }

    /// For storage that one access covers.
    #[inline(always)]
    fn load_whole(self) -> u128 {
        match self.flat.size() {
            // SAFETY: the place is valid and aligned, and has this size only if the CPU has the access.
            16 => unsafe { wide::load(self.address) },
            size => with_atomic!(self.address, size, |atomic| u128::from(atomic.load(Relaxed))),
        }
    }

    #[inline(always)]
    fn store_whole(self, word: u128) {
        fence(Release);
        match self.flat.size() {
            // SAFETY: as for a load.
            16 => unsafe { wide::store(self.address, word) },
            size => with_atomic!(self.address, size, |atomic| atomic.store(word as _, Relaxed)),
        }
    }

    #[inline]
    fn version(&self) -> &AtomicU64 {
        // SAFETY: versioned storage starts with an aligned word.
        unsafe { AtomicU64::from_ptr(self.address as *mut u64) }
    }

    #[inline]
    pub fn read(self, value: &mut Transit) -> Seen {
        let Self { address, flat } = self;
        match flat.encoding {
            Encoding::Plain { .. } => {
                // SAFETY: the place is valid, and `value` has room for any payload.
                unsafe { copy_fieldwise(address, value.address(), flat.size(), flat.alignment()) };
                value.is_null = value.set_marker(flat, 0) == Some(0);
                Seen(0)
            }
            Encoding::Atomic { .. } | Encoding::Masked => {
                let word = self.load_whole();
                value.is_null = word == 0 && flat.kind.is_nullable();
                value.set_word(if flat.encoding == Encoding::Masked && word != 0 {
                    word ^ mask_key(flat)
                } else {
                    word
                });
                value.set_marker(flat, 0);
                Seen(word)
            }
            Encoding::Versioned | Encoding::Tagged => loop {
                let before = self.settled_version();
                // SAFETY: the place is valid, and `value` has room for any payload.
                unsafe {
                    copy_fieldwise(
                        address + version::SIZE as usize,
                        value.address(),
                        flat.payload_size(),
                        version::SIZE,
                    )
                };
                fence(Acquire);
                if self.version().load(Relaxed) == before {
                    value.tag = (before >> 32) as u32;
                    value.is_null = match flat.encoding {
                        Encoding::Tagged => value.tag == 0,
                        _ => flat.kind.is_nullable() && before & version::NON_NULL == 0,
                    };
                    return Seen(before.into());
                }
            },
        }
    }

    #[inline]
    fn settled_version(self) -> u64 {
        settled(self.version())
    }

    /// Writes `value`, unless `expected` is given and the storage has changed since. The caller dirties cards.
    #[inline]
    pub fn write(self, value: &mut Transit, expected: Option<Seen>) -> bool {
        let Self { address, flat } = self;
        value.set_marker(flat, u8::from(!value.is_null));
        match flat.encoding {
            // SAFETY: the place is valid, and `value` has room for any payload.
            Encoding::Plain { .. } => unsafe {
                copy_fieldwise(value.address(), address, flat.size(), flat.alignment())
            },
            Encoding::Atomic { .. } | Encoding::Masked => {
                let word = if flat.encoding == Encoding::Masked && !value.is_null {
                    value.word() ^ mask_key(flat)
                } else {
                    value.word()
                };
                match expected {
                    Some(Seen(old)) => {
                        return with_atomic!(address, flat.size(), |atomic| {
                            atomic.compare_exchange(old as _, word as _, AcqRel, Acquire).is_ok()
                        });
                    }
                    None => self.store_whole(word),
                }
            }
            Encoding::Versioned | Encoding::Tagged => loop {
                let before = self.settled_version();
                if expected.is_some_and(|expected| expected != Seen(before.into())) {
                    return false;
                }
                if self.version().compare_exchange_weak(before, before | version::WRITING, AcqRel, Relaxed).is_ok() {
                    fence(Release);
                    self.finish_versioned_write(value, before);
                    break;
                }
            },
        }
        true
    }

    /// Copies `count` array elements that start here to others of the same layout, as if through a temporary array.
    ///
    /// # Safety
    /// Both places must be followed by that many elements.
    #[inline]
    pub unsafe fn copy_elements(self, target: Self, count: usize, sharing: Sharing) {
        let shift = self.flat.element_shift();
        match self.flat.encoding {
            // SAFETY: the caller vouches for the ranges, and an element has so many words.
            Encoding::Versioned => unsafe {
                match shift {
                    4 => self.copy_versioned::<2>(target, count, sharing),
                    5 => self.copy_versioned::<4>(target, count, sharing),
                    _ => self.copy_versioned::<8>(target, count, sharing),
                }
            },
            // SAFETY: the elements are valid and aligned, and have this layout only if the CPU has the accesses.
            Encoding::Atomic { .. } | Encoding::Masked if shift == 4 => unsafe {
                wide::copy(self.address, target.address, count << shift)
            },
            // SAFETY: the caller vouches for the ranges.
            _ => unsafe { kernels::move_aligned(self.address, target.address, count << shift) },
        }
    }

    /// # Safety
    /// As for [`copy_elements`](Self::copy_elements). An element must have `WORDS` words, its version included.
    unsafe fn copy_versioned<const WORDS: usize>(self, target: Self, count: usize, sharing: Sharing) {
        let elements = |place: Self| {
            // SAFETY: the caller's promise.
            unsafe { std::slice::from_raw_parts(place.address as *const [AtomicU64; WORDS], count) }
        };
        let (sources, targets, is_backwards) = (elements(self), elements(target), self.address < target.address);
        for step in 0..count {
            let index = if is_backwards { count - 1 - step } else { step };
            let (words, to) = (read_whole(&sources[index]), &targets[index]);
            let before = take(&to[0], sharing);
            (1..WORDS).for_each(|index| to[index].store(words[index], Relaxed));
            to[0].store(next_version(before, words[0] & version::NON_NULL), Release);
        }
    }

    /// Copies versioned storage's payload in whole words, and gives its version.
    ///
    /// # Safety
    /// There must be room at `to` for the payload, rounded up to words.
    #[inline]
    unsafe fn read_words(self, to: usize) -> u64 {
        loop {
            let before = self.settled_version();
            // SAFETY: an element is a power of two in size, so it too has room for whole words.
            unsafe { copy_words(self.address + version::SIZE as usize, to, self.flat.payload_size()) };
            fence(Acquire);
            if self.version().load(Relaxed) == before {
                return before;
            }
        }
    }

    /// # Safety
    /// As for [`read_words`](Self::read_words). The place must be an element that is taken or private.
    #[inline]
    unsafe fn write_words(self, from: usize, before: u64, non_null: u64) {
        // SAFETY: the caller's promise.
        unsafe { copy_words(from, self.address + version::SIZE as usize, self.flat.payload_size()) };
        self.version().store(next_version(before, non_null), Release);
    }

    /// Fills a box from an array's element. False for null, and for plain storage.
    ///
    /// # Safety
    /// `boxed` must be a new, young instance of the value's class.
    #[inline(always)]
    pub unsafe fn read_into_box(self, boxed: Ref) -> bool {
        let (flat, payload) = (self.flat, boxed.address().slot(header::SIZE as usize).get());
        let is_present = match flat.encoding {
            Encoding::Plain { .. } | Encoding::Tagged => false,
            // SAFETY: an object's size is a multiple of 8.
            Encoding::Versioned => (unsafe { self.read_words(payload) }) & version::NON_NULL != 0,
            Encoding::Atomic { .. } | Encoding::Masked => {
                let word = self.load_whole();
                let plain = word ^ null_tag(flat);
                for half in (0..2).take_while(|half| 8 * half < flat.payload_size() as usize) {
                    // SAFETY: likewise.
                    unsafe { (payload as *mut u64).add(half).write((plain >> (64 * half)) as u64) };
                }
                word != 0
            }
        };
        fence(Release);
        is_present
    }

    /// Stores a box's value in an array's element. False if that is plain, or would look like null.
    ///
    /// # Safety
    /// `boxed` must be an instance of the value's class.
    #[inline(always)]
    pub unsafe fn write_from_box(self, boxed: Ref, sharing: Sharing) -> bool {
        let (flat, payload) = (self.flat, boxed.address().slot(header::SIZE as usize).get());
        match flat.encoding {
            Encoding::Plain { .. } | Encoding::Tagged => return false,
            // SAFETY: an object's size is a multiple of 8.
            Encoding::Versioned => unsafe {
                self.write_words(payload, take(self.version(), sharing), version::NON_NULL)
            },
            Encoding::Atomic { .. } | Encoding::Masked => {
                let half = |index: usize| match 8 * index < flat.payload_size() as usize {
                    // SAFETY: likewise.
                    true => u128::from(unsafe { (payload as *const u64).add(index).read() }),
                    false => 0,
                };
                let word = (half(0) | half(1) << 64) ^ null_tag(flat);
                if word == 0 {
                    return false;
                }
                self.store_whole(word);
            }
        }
        true
    }

    /// Writes to storage that no other thread can see yet.
    #[inline]
    pub fn initialize(self, value: &mut Transit) {
        if self.flat.payload_offset() == version::SIZE {
            self.finish_versioned_write(value, 0);
        } else {
            self.write(value, None);
        }
    }

    #[inline]
    fn finish_versioned_write(self, value: &mut Transit, before: u64) {
        let payload = self.address + version::SIZE as usize;
        // SAFETY: the place is valid, and `value` has room for any payload.
        unsafe { copy_fieldwise(value.address(), payload, self.flat.payload_size(), version::SIZE) };
        if self.flat.encoding == Encoding::Tagged {
            return self.version().store(next_tagged_head(before, value.tag), Release);
        }
        let non_null = if value.is_null { 0 } else { version::NON_NULL };
        self.version().store(next_version(before, non_null), Release);
    }
}
