//! Ties metadata to the life of one class, one loader or one piece of optimized code. What an arena hands out is
//! borrowed from it.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use parking_lot::Mutex;

use crate::Exhausted;
use crate::space::{Part, return_chunk, take_chunk};

/// An arena's chunks of low memory double from the first size to the second.
const MIN_CHUNK: usize = 512;
const MAX_CHUNK: usize = 64 << 10;

static PERMANENT: Arena = Arena::empty(false);
static MORTAL_BYTES: AtomicUsize = AtomicUsize::new(0);

/// What arenas that can be freed hold directly. Their values own a few times as much again.
pub fn mortal_bytes() -> usize {
    MORTAL_BYTES.load(Relaxed)
}

pub struct Arena {
    is_mortal: bool,
    /// Whether the arena lists what it hands out, so that it can be freed.
    can_be_freed: AtomicBool,
    contents: Mutex<Contents>,
}

struct Contents {
    unused: Range<usize>,
    chunks: Vec<Range<usize>>,
    /// The sizes of the chunks and the values.
    bytes: usize,
    destructors: Vec<Box<dyn FnOnce()>>,
}

// SAFETY: the destructors run once no thread uses the values, none of which is tied to the thread that made it.
unsafe impl Send for Contents {}

impl Arena {
    const fn empty(is_mortal: bool) -> Self {
        let contents = Contents { unused: 0..0, chunks: Vec::new(), bytes: 0, destructors: Vec::new() };
        Self { is_mortal, can_be_freed: AtomicBool::new(is_mortal), contents: Mutex::new(contents) }
    }

    /// Owners that are not mortal share one arena. Any other lasts until [`Arena::free`].
    pub fn new(is_mortal: bool) -> &'static Self {
        if is_mortal { Box::leak(Box::new(Self::empty(true))) } else { &PERMANENT }
    }

    /// For a class that may yet be refused: even if it is not mortal, the arena can be freed until [`Arena::confirm`].
    pub fn provisional(is_mortal: bool) -> &'static Self {
        Box::leak(Box::new(Self { can_be_freed: AtomicBool::new(true), ..Self::empty(is_mortal) }))
    }

    pub fn confirm(&self) {
        if !self.is_mortal && self.can_be_freed.swap(false, Relaxed) {
            let mut contents = self.contents.lock();
            (contents.chunks, contents.destructors) = (Vec::new(), Vec::new());
        }
    }

    fn can_be_freed(&self) -> bool {
        self.can_be_freed.load(Relaxed)
    }

    pub fn permanent() -> &'static Self {
        &PERMANENT
    }

    pub fn is_mortal(&self) -> bool {
        self.is_mortal
    }

    /// Takes over a value in ordinary memory.
    pub fn keep<T: ?Sized + 'static>(&self, value: Box<T>) -> &T {
        let (bytes, pointer) = (size_of_val(&*value), Box::into_raw(value));
        if self.can_be_freed() {
            let mut contents = self.contents.lock();
            self.count(&mut contents, bytes);
            // SAFETY: the pointer is the box's, and `free` runs this once.
            contents.destructors.push(Box::new(move || drop(unsafe { Box::from_raw(pointer) })));
        }
        // SAFETY: the value lives as long as the arena.
        unsafe { &*pointer }
    }

    /// The address of `bytes` zeroed bytes of low memory, aligned to 8.
    pub fn allocate(&self, bytes: usize) -> Result<usize, Exhausted> {
        let bytes = bytes.next_multiple_of(8).max(8);
        if self.is_mortal {
            return self.allocate_in_own_chunk(bytes);
        }
        let start = PERMANENT.allocate_in_own_chunk(bytes)?;
        if self.can_be_freed() {
            let chunks = &mut self.contents.lock().chunks;
            match chunks.last_mut() {
                Some(last) if last.end == start => last.end += bytes,
                _ => chunks.push(start..start + bytes),
            }
        }
        Ok(start)
    }

    fn allocate_in_own_chunk(&self, bytes: usize) -> Result<usize, Exhausted> {
        let mut contents = self.contents.lock();
        if contents.unused.len() < bytes {
            let usual = (MIN_CHUNK << contents.chunks.len().min(8)).min(MAX_CHUNK);
            let chunk = take_chunk(Part::General, bytes.next_multiple_of(MIN_CHUNK).max(usual))?;
            self.count(&mut contents, chunk.len());
            contents.chunks.push(chunk.clone());
            contents.unused = chunk;
        }
        contents.unused.start += bytes;
        Ok(contents.unused.start - bytes)
    }

    /// As [`Arena::allocate`], for a hub's table of supertypes.
    pub fn allocate_table(&self, bytes: usize) -> Result<usize, Exhausted> {
        self.allocate_in(if bytes < MIN_CHUNK { Part::General } else { Part::Tables }, bytes)
    }

    fn allocate_in(&self, part: Part, bytes: usize) -> Result<usize, Exhausted> {
        if let Part::General = part {
            return self.allocate(bytes);
        }
        let chunk = take_chunk(part, bytes.next_multiple_of(8))?;
        if self.can_be_freed() {
            let mut contents = self.contents.lock();
            self.count(&mut contents, chunk.len());
            contents.chunks.push(chunk.clone());
        }
        Ok(chunk.start)
    }

    /// Moves `value` into low memory, followed by `extra` zeroed bytes.
    pub fn place<T: 'static>(&self, value: T, extra: usize) -> Result<&mut T, Exhausted> {
        self.place_in(Part::General, value, extra)
    }

    #[expect(clippy::mut_from_ref, reason = "the memory is fresh")]
    pub(crate) fn place_in<T: 'static>(&self, part: Part, value: T, extra: usize) -> Result<&mut T, Exhausted> {
        const { assert!(align_of::<T>() <= 8) };
        let pointer = self.allocate_in(part, size_of::<T>() + extra)? as *mut T;
        // SAFETY: the memory is fresh, large enough and aligned.
        unsafe { pointer.write(value) };
        if self.can_be_freed() && std::mem::needs_drop::<T>() {
            // SAFETY: `free` runs this once, before it returns the chunk.
            self.contents.lock().destructors.push(Box::new(move || unsafe { pointer.drop_in_place() }));
        }
        // SAFETY: the value lives as long as the arena.
        Ok(unsafe { &mut *pointer })
    }

    /// `count` zeroed words of low memory.
    pub fn words(&self, count: usize) -> Result<&[AtomicU32], Exhausted> {
        let address = self.allocate(count * size_of::<AtomicU32>())?;
        // SAFETY: the memory is fresh, zeroed, large enough and aligned, and lives as long as the arena.
        Ok(unsafe { std::slice::from_raw_parts(address as *const AtomicU32, count) })
    }

    fn count(&self, contents: &mut Contents, bytes: usize) {
        if self.is_mortal {
            contents.bytes += bytes;
            MORTAL_BYTES.fetch_add(bytes, Relaxed);
        }
    }

    /// Frees a mortal or provisional arena and all that is in it.
    ///
    /// # Safety
    /// Neither may be used again.
    pub unsafe fn free(arena: *const Self) {
        // SAFETY: the caller's promise; the box of such an arena was leaked.
        let contents = unsafe {
            if !(*arena).can_be_freed() {
                return;
            }
            Box::from_raw(arena.cast_mut()).contents.into_inner()
        };
        contents.destructors.into_iter().rev().for_each(|destructor| destructor());
        // SAFETY: the caller's promise.
        contents.chunks.into_iter().for_each(|chunk| unsafe { return_chunk(chunk) });
        MORTAL_BYTES.fetch_sub(contents.bytes, Relaxed);
    }
}
