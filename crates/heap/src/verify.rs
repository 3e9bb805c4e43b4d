//! Checks everything reachable, and panics with the place of the first bad reference.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::encoding::{Encoding, with_encoding};
use crate::nursery::Nursery;
use crate::raw::{self, SideTable};
use crate::{Heap, Host, RootSet, object};
use os::address_space::Mapping;

const PIECE_BYTES: usize = 32 << 10;

type Seen = SideTable<AtomicU64, 9>;

struct Verifier<'a> {
    heap: &'a Heap,
    host: &'a dyn Host,
    nursery: &'a Nursery,
    when: &'a str,
    /// What may hold objects, and `seen` covers.
    extent: Range<usize>,
    seen: Seen,
    unscanned: Vec<usize>,
}

pub fn check(heap: &Heap, host: &dyn Host, when: &str) {
    walk(heap, host, when, &mut |_| {});
}

impl Heap {
    /// Visits each object that the roots lead to, weakly too. The world must be stopped.
    pub fn for_each_reachable(&self, host: &dyn Host, visit: &mut dyn FnMut(usize)) {
        walk(self, host, "without a", visit);
    }
}

fn walk(heap: &Heap, host: &dyn Host, when: &str, visit: &mut dyn FnMut(usize)) {
    let whole = heap.young.start..heap.old.lock().extent().end;
    let table =
        Mapping::anywhere(Seen::bytes_for(&whole)).and_then(Mapping::committed).expect("no memory to verify the heap");
    let seen = Seen::new(table.range().start, &whole);
    let mut verifier =
        Verifier { heap, host, nursery: &heap.nursery.lock(), when, extent: whole, seen, unscanned: Vec::new() };
    let mut check_root = |root: *mut usize| {
        if let Err(fault) = verifier.reach(raw::read(root as usize)) {
            panic!("heap check {when} collection: the root at {root:p} holds {fault}");
        }
    };
    host.visit_roots(RootSet::All, &mut check_root);
    host.visit_weak_roots(true, &mut check_root);
    // A large array is scanned in pieces, so that its elements are never all waiting at once.
    let mut unfinished: Vec<(usize, Range<usize>)> = Vec::new();
    loop {
        let fresh = verifier.unscanned.pop().inspect(|&object| visit(object));
        // SAFETY: `reach` has checked that an object is there.
        let whole = fresh.map(|object| (object, object..object + unsafe { object::size_of_object(object) }));
        let Some((object, rest)) = whole.or_else(|| unfinished.pop()) else { return };
        let piece = rest.start..rest.end.min(rest.start + PIECE_BYTES);
        unfinished.extend((piece.end < rest.end).then_some((object, piece.end..rest.end)));
        with_encoding!(heap.geometry.references, E => verifier.scan::<E>(object, &piece));
    }
}

impl Verifier<'_> {
    fn reach(&mut self, object: usize) -> Result<(), String> {
        if object == 0 {
            return Ok(());
        }
        let fault = |what: &str| Err(format!("{object:#x}, which {what}"));
        if !object.is_multiple_of(8) || !self.extent.contains(&object) {
            return fault("is not an address in the heap");
        }
        let (seen, bit) = (self.seen.at(object), 1 << (object / 8 % 64));
        if seen.load(Relaxed) & bit != 0 {
            return Ok(());
        }
        seen.store(seen.load(Relaxed) | bit, Relaxed);
        let is_live =
            if self.heap.is_young(object) { self.nursery.holds(object) } else { self.heap.marks().is_marked(object) };
        if !is_live {
            return fault("is free memory");
        }
        let header: u64 = raw::read(object);
        if object::forwarding_address(header).is_some() || !self.host.is_class_id((header >> 32) as u32) {
            return fault(&format!("has the header {header:#018x}"));
        }
        if object::hub_in(header).shape.align_16 && !object.is_multiple_of(16) {
            return fault("should be a multiple of 16");
        }
        self.unscanned.push(object);
        Ok(())
    }

    fn scan<E: Encoding>(&mut self, object: usize, piece: &Range<usize>) {
        let shape = object::shape_of(object);
        let check_slot = |slot: usize| {
            let (heap, target) = (self.heap, E::load(slot));
            let mut outcome = self.reach(target);
            if heap.is_young(target) && !heap.is_young(slot) && !heap.cards.is_dirty(slot) {
                outcome = outcome.and(Err(format!("the young object {target:#x}, but its card is clean")));
            }
            if let Err(fault) = outcome {
                let (offset, class) =
                    (slot - object, self.host.describe_class((raw::read::<u64>(object) >> 32) as u32));
                panic!(
                    "heap check {} collection: offset {offset} of the {class} at {object:#x} holds {fault}",
                    self.when
                );
            }
        };
        object::each_slot_even_weak::<E>(object, shape, piece, check_slot);
    }
}
