//! Finds room for objects: in the thread's buffer, then in the heap, and then by collecting harder and harder.

use layout::hub::MIRROR_SIZE_OFFSET;

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

use heap::{Goal, Report};
use layout::kernel::MOST_BYTES_AT_ONCE;
use layout::{Alignment, Hub, ObjectAddress, ShapeKind, array};

use crate::events::CollectionCause;
use crate::gc::collection;
use crate::thread::{Stopped, World};
use crate::{Handle, JResult, Ref, Thread, Thrown, vm};

/// A thread's buffers start small, so that many quiet threads waste little, and double while it keeps allocating.
const MIN_BUFFER: usize = 2 << 10;
const MAX_BUFFER: usize = 256 << 10;

impl Thread<'_> {
    /// Exact for the current thread and at a safepoint, and within a buffer's size otherwise.
    pub fn allocated_bytes(&self) -> usize {
        self.buffer.taken_bytes.load(Relaxed).saturating_sub(self.unused_buffer_bytes())
    }

    pub fn unused_buffer_bytes(&self) -> usize {
        self.words.tlab_end.load(Relaxed).saturating_sub(self.words.tlab_top.load(Relaxed))
    }

    /// A buffer must end there, so that the object which is to be sampled finds no room in it.
    fn bytes_before_sample(&self) -> usize {
        match self.buffer.next_sample.get() {
            0 => usize::MAX,
            due => due.saturating_sub(self.allocated_bytes()),
        }
    }

    fn replace_buffer(&self, top: usize, end: usize) {
        self.buffer.taken_bytes.store(self.allocated_bytes() + (end - top), Relaxed);
        self.words.tlab_top.store(top, Relaxed);
        self.words.tlab_end.store(end, Relaxed);
    }

    pub(super) fn retire_buffer(&self) {
        self.replace_buffer(0, 0);
        self.buffer.bytes.store(self.buffer.bytes.load(Relaxed) / 2, Relaxed);
    }

    #[inline]
    fn bump(&self, bytes: usize, alignment: Alignment) -> Option<usize> {
        let start = alignment.place(self.words.tlab_top.load(Relaxed));
        (start + bytes <= self.words.tlab_end.load(Relaxed)).then(|| {
            self.words.tlab_top.store(start + bytes, Relaxed);
            start
        })
    }
}

/// A zeroed object with its header, and its length if it is an array. Stores into it need no card marks until the next
/// safepoint.
#[inline]
pub fn allocate<'s>(t: &mut Thread<'s>, hub: &Hub, bytes: usize, length: u32) -> JResult<Handle<'s>> {
    match allocate_in_buffer(t, hub, bytes, length) {
        Some(object) => Ok(t.handle(object)),
        None => allocate_slowly(t, Request { hub, bytes, is_pinned: false }, length),
    }
}

/// An instance that is not zeroed, if the thread's buffer has room. The caller fills all of it before the next
/// safepoint.
#[inline]
pub fn allocate_at_hand<'t>(t: &'t Thread, hub: &Hub) -> Option<Ref<'t>> {
    let address = t.bump(hub.shape.size as usize, Alignment::of(&hub.shape, hub.shape.size as usize))?;
    // SAFETY: the buffer is this thread's alone.
    unsafe {
        (address as *mut u64).write(hub.initial_header);
        Ref::or_null(ObjectAddress::new(address))
    }
}

/// Undoes the latest [`allocate_at_hand`], whose object nothing refers to.
#[inline]
pub fn take_back(t: &Thread, object: Ref) {
    t.words.tlab_top.store(object.address().get(), Relaxed);
}

/// As [`allocate`], if the thread's buffer has room. The object is young, and nothing collects.
#[inline]
pub fn allocate_in_buffer<'t>(t: &'t Thread, hub: &Hub, bytes: usize, length: u32) -> Option<Ref<'t>> {
    let address = t.bump(bytes, Alignment::of(&hub.shape, bytes))?;
    Some(initialize(t, Room { address, stale_bytes: bytes }, hub, length))
}

/// Allocates a mirror, which never moves, and which says how large it is.
pub fn allocate_mirror<'s>(t: &mut Thread<'s>, hub: &Hub, bytes: usize) -> JResult<Handle<'s>> {
    let mirror = allocate_slowly(t, Request { hub, bytes, is_pinned: true }, 0)?;
    let size = t.raw(mirror).address().slot(MIRROR_SIZE_OFFSET as usize);
    // SAFETY: every mirror has this field. The checked way to set a field needs the size to be there already.
    unsafe { size.pointer::<u32>().write(bytes as u32) };
    Ok(mirror)
}

struct Request<'a> {
    hub: &'a Hub,
    bytes: usize,
    is_pinned: bool,
}

struct Room {
    address: usize,
    /// How much at the start is not zero already.
    stale_bytes: usize,
}

#[inline]
fn initialize<'t>(_: &'t Thread, Room { address, stale_bytes }: Room, hub: &Hub, length: u32) -> Ref<'t> {
    // SAFETY: the heap has given these bytes to this thread alone, and only an array has a length.
    unsafe {
        std::ptr::write_bytes(address as *mut u8, 0, stale_bytes);
        (address as *mut u64).write(hub.initial_header);
        if length != 0 {
            ((address + array::LENGTH_OFFSET as usize) as *mut u32).write(length);
        }
    }
    // A thread that gets the object through a race must still see its header.
    fence(Release);
    // SAFETY: the room now holds an object.
    unsafe { Ref::or_null(ObjectAddress::new(address)).unwrap_unchecked() }
}

#[inline(never)]
fn allocate_slowly<'s>(t: &mut Thread<'s>, request: Request, length: u32) -> JResult<Handle<'s>> {
    let room = request.find_room(t, false).or_else(|| request.make_room(t));
    let Some(room) = room.or_else(|| request.make_room_by_shrinking(t)) else {
        return Err(out_of_memory(t));
    };
    Ok(fill_room(t, room, request, length))
}

/// As [`allocate`], but a heap that is full is no error. If the array has no references, the caller may ask that its first
/// `unzeroed` elements be left as they are.
pub fn try_allocate<'s>(t: &mut Thread<'s>, hub: &Hub, bytes: usize, length: u32, unzeroed: u32) -> Option<Handle<'s>> {
    let request = Request { hub, bytes, is_pinned: false };
    let at_hand = t.bump(bytes, Alignment::of(&hub.shape, bytes)).map(|address| Room { address, stale_bytes: bytes });
    let room = at_hand.or_else(|| request.find_room(t, false)).or_else(|| request.make_room(t))?;
    if unzeroed == 0 {
        return Some(fill_room(t, room, request, length));
    }
    assert!(hub.shape.kind == ShapeKind::FlatArray && hub.shape.references.is_empty() && unzeroed <= length);
    let rest = array::element_offset(unzeroed, hub.shape.element_shift);
    // SAFETY: that is the end of the room.
    unsafe { std::ptr::write_bytes((room.address + rest) as *mut u8, 0, room.stale_bytes.saturating_sub(rest)) };
    Some(t.handle(initialize(t, Room { stale_bytes: array::BASE_OFFSET as usize, ..room }, hub, length)))
}

/// The same at a safepoint. It may collect, so no [`Ref`] may be kept across it.
pub fn allocate_while_stopped<'t>(stopped: &Stopped<'t, '_>, hub: &Hub, bytes: usize, length: u32) -> Option<Ref<'t>> {
    let (t, request) = (stopped.caller, Request { hub, bytes, is_pinned: false });
    allocate_in_buffer(t, hub, bytes, length).or_else(|| {
        let room = request.find_room(t, false).or_else(|| request.make_room_while_stopped(stopped))?;
        Some(initialize_anywhere(t, room, &request, length))
    })
}

fn fill_room<'s>(t: &mut Thread<'s>, room: Room, request: Request, length: u32) -> Handle<'s> {
    let hub = request.hub;
    if room.stale_bytes > MOST_BYTES_AT_ONCE && hub.shape.kind == ShapeKind::PrimitiveArray {
        return initialize_in_pieces(t, room, hub, length);
    }
    t.handle(initialize_anywhere(t, room, &request, length))
}

/// The room may be in the old space.
fn initialize_anywhere<'t>(t: &'t Thread, room: Room, &Request { hub, bytes, .. }: &Request, length: u32) -> Ref<'t> {
    let object = initialize(t, room, hub, length);
    if !hub.shape.references.is_empty() || hub.shape.kind == ShapeKind::ReferenceArray {
        super::dirty_range(object.address().slot(0), bytes);
    }
    object
}

/// Safepoints may come meanwhile, since the collector does not care what an array of numbers holds.
#[cold]
fn initialize_in_pieces<'s>(t: &mut Thread<'s>, room: Room, hub: &Hub, length: u32) -> Handle<'s> {
    let array = t.handle(initialize(t, Room { stale_bytes: MOST_BYTES_AT_ONCE, ..room }, hub, length));
    let size = array.size();
    for offset in (MOST_BYTES_AT_ONCE..room.stale_bytes).step_by(MOST_BYTES_AT_ONCE) {
        crate::thread::poll(t);
        let piece = t.raw(array).address().slot(offset).pointer::<u8>();
        // SAFETY: the piece lies in the array, which no other thread has.
        unsafe { piece.write_bytes(0, MOST_BYTES_AT_ONCE.min(size - offset)) };
    }
    fence(Release);
    array
}

#[cold]
fn out_of_memory(t: &mut Thread) -> Thrown {
    t.throw_out_of_memory("Java heap space")
}

impl Request<'_> {
    fn starts_old(&self) -> bool {
        self.is_pinned || vm().heap.is_large(self.bytes)
    }

    fn least_goal(&self) -> Goal {
        if self.starts_old() { Goal::Room(self.bytes) } else { Goal::Young }
    }

    fn find_room(&self, t: &Thread, after_full_collection: bool) -> Option<Room> {
        let (heap, bytes, alignment) = (&vm().heap, self.bytes, Alignment::of(&self.hub.shape, self.bytes));
        let padded = bytes + alignment.slack();
        let wanted = (2 * t.buffer.bytes.load(Relaxed)).clamp(MIN_BUFFER, MAX_BUFFER).min(t.bytes_before_sample());
        // Sampling makes buffers of any size, and halving those gives sizes after which no object could start.
        let buffer_bytes = wanted / 8 * 8;
        let room = if self.starts_old() {
            let allocation = heap.allocate_old(bytes, alignment, after_full_collection)?;
            Room { address: allocation.address, stale_bytes: allocation.stale_bytes }
        } else if padded > buffer_bytes / 2 || t.unused_buffer_bytes() > buffer_bytes / 32 {
            Room { address: alignment.place(heap.allocate_young(padded, padded)?.start), stale_bytes: bytes }
        } else {
            let buffer = heap.allocate_young(padded, buffer_bytes)?;
            t.buffer.bytes.store(buffer_bytes, Relaxed);
            t.replace_buffer(buffer.start, buffer.end);
            return t.bump(bytes, alignment).map(|address| Room { address, stale_bytes: bytes });
        };
        t.buffer.taken_bytes.store(t.buffer.taken_bytes.load(Relaxed) + bytes, Relaxed);
        Some(room)
    }

    #[cold]
    fn make_room(&self, t: &mut Thread) -> Option<Room> {
        if self.starts_old() && vm().heap.should_wait_for_cycle(self.bytes) {
            collection::await_cycle(t, CollectionCause::Allocation);
        }
        let world = World::lock(t);
        // Another thread may have collected while this one waited.
        self.find_room(t, false).or_else(|| {
            // Taking the room before the others resume means that they cannot use it up first.
            world.stop(t, |stopped| self.make_room_while_stopped(stopped))
        })
    }

    fn make_room_while_stopped(&self, stopped: &Stopped) -> Option<Room> {
        let t = stopped.caller;
        let first = self.least_goal();
        let mut report = self.collect(stopped, first, CollectionCause::Allocation);
        // Eden may have become too small for the object, or a cycle may be about to find room.
        if !report.was_full && (self.least_goal() != first || vm().heap.is_looking_for_garbage()) {
            if let Some(room) = self.room_after(t, &report) {
                return Some(room);
            }
            report = self.collect(stopped, self.least_goal(), CollectionCause::Allocation);
        }
        if !report.was_full
            && let Some(room) = self.room_after(t, &report)
        {
            return Some(room);
        }
        if !report.was_full {
            report = self.collect(stopped, Goal::Full, CollectionCause::Allocation);
        }
        self.room_after(t, &report).or_else(|| self.make_room_at_any_price(t, stopped))
    }

    /// The last thing to try before an `OutOfMemoryError`.
    #[cold]
    fn make_room_by_shrinking(&self, t: &mut Thread) -> Option<Room> {
        let participants = super::COLLECTOR.participants.read().clone();
        let able: Vec<_> = participants.into_iter().filter(|each| each.may_shrink_objects()).collect();
        if able.is_empty() {
            return None;
        }
        crate::thread::at_safepoint(t, |stopped| {
            let has_gained = able.iter().any(|each| each.shrink_objects(stopped));
            has_gained.then(|| self.make_room_while_stopped(stopped))?
        })
    }

    fn room_after(&self, t: &Thread, report: &Report) -> Option<Room> {
        if report.is_exhausted { None } else { self.find_room(t, report.was_full) }
    }

    /// Goes on to compact if the heap is nearly full, or would take too many pages.
    fn collect(&self, stopped: &Stopped, goal: Goal, cause: CollectionCause) -> Report {
        let report = collection::run(stopped, goal, cause);
        let bytes = if self.starts_old() { self.bytes } else { 0 };
        // Holes that the program goes on to fill need no compacting.
        let needs_pages = || (report.was_crowded || bytes > MAX_BUFFER) && vm().heap.is_overcrowded(bytes);
        collection::compact_while(stopped, report, cause, |latest| latest.is_exhausted || needs_pages())
    }

    fn make_room_at_any_price(&self, t: &Thread, stopped: &Stopped) -> Option<Room> {
        let mut report = collection::run(stopped, Goal::Compact, CollectionCause::LastResort);
        report = collection::compact_while(stopped, report, CollectionCause::LastResort, |_| true);
        let mut ungathered = Some(0);
        loop {
            let room = self.room_after(t, &report);
            if room.is_some() || !vm().heap.has_bytes_for(self.bytes) {
                return room;
            }
            // There is enough, but not in one piece.
            report = collection::run(stopped, Goal::Gather { from: ungathered? }, CollectionCause::LastResort);
            ungathered = report.ungathered;
        }
    }
}
