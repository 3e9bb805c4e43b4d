//! Keeps other writers out of flat storage that begins with a version word, as cheaply as their number allows.

use layout::flat::regions;
use layout::flat::version::WRITING;
use layout::thread;

use super::checks::RARELY;
use super::flat::{FlatPlace, Slow};
use super::{Builder, Path, Step};
use crate::emit::Test;
use crate::interface::{Leaf, Writers};
use crate::ir::BinaryOp::{Add, And, Or, UShr};
use crate::ir::*;

/// How often a store among many writers is taken to go to a region that its thread owns.
const IN_OWN_REGION: f32 = 0.9;

impl Builder<'_> {
    /// Guards that this is the one thread that writes such values.
    pub(super) fn guard_thread(&mut self, mark: u64) -> Step {
        let words = self.value(Op::Thread, Kind::Long, &[]);
        let mem = Mem::new(Access::I64, thread::LENT_OFFSET, Alias::THREAD);
        let (own, mark) = (self.load(mem, Stamp::Any, words, Node::NO_INDEX), self.graph.long(mark as i64));
        self.guard(Test(Cond::Eq, own, mark), Reason::Race).map(drop)
    }

    /// Makes the version word `word` odd, and has `finish` store the rest. That gets the order for its stores and the
    /// word as it was, and must allocate nothing.
    pub(super) fn while_holding(
        &mut self,
        place: &FlatPlace,
        word: Mem,
        writers: Writers,
        slow: Slow,
        finish: impl FnOnce(&mut Self, Order, Node),
    ) -> Step {
        let table = match writers {
            Writers::Unknown => return self.deoptimize(Reason::Unresolved),
            Writers::One(mark) => {
                // Another thread's baseline code takes its place, or makes them many.
                self.guard_thread(mark)?;
                let seen = self.hold_alone(place, word, Order::Plain);
                finish(self, Order::Plain, seen);
                return Ok(());
            }
            Writers::Many { regions } => regions,
        };
        let (state, mut refused, mut ends) = (self.checkpoint(), Vec::new(), Vec::new());
        let seen = self.hold_among_many(place, word, table, &mut refused)?;
        finish(self, Order::Opaque, seen);
        ends.push((self.suspend(), Node::NONE));
        for (path, _) in refused {
            self.run_arm(Some(path), &mut ends, |builder| {
                if builder.may_speculate(Reason::Race) {
                    return builder.deoptimize_to(state, Reason::Race);
                }
                slow(builder);
                Ok(Node::NONE)
            })?;
        }
        self.merge_exits(ends).map(drop)
    }

    fn hold_alone(&mut self, place: &FlatPlace, word: Mem, read_order: Order) -> Node {
        let seen = self.load_at(place, word.ordered(read_order), Stamp::Any);
        let held = self.binary_with(Or, seen, WRITING as i64);
        let store = self.effect(Op::Store(word), &[place.base, place.index, held]);
        self.note_effects(store);
        seen
    }

    /// Adds to `refused` the paths on which another thread owns the region, or holds the word.
    fn hold_among_many(
        &mut self,
        place: &FlatPlace,
        word: Mem,
        table: u64,
        refused: &mut Vec<(Path, Node)>,
    ) -> Step<Node> {
        let region = self.region_of(place, word);
        let (table, thread) = (self.graph.long(table as i64), self.value(Op::Thread, Kind::Long, &[]));
        let owner = self.load(Mem::new(Access::U8, 0, Alias::NATIVE).ordered(Order::Opaque), Stamp::Any, table, region);
        let own = Mem::new(Access::I32, thread::REGION_OWNER_OFFSET, Alias::THREAD).ordered(Order::Opaque);
        let is_own =
            Test(Cond::Eq, self.binary_with(Add, owner, 1), self.load(own, Stamp::Any, thread, Node::NO_INDEX));

        let alone = |builder: &mut Self| Ok(builder.hold_alone(place, word, Order::Opaque));
        self.choose(is_own, IN_OWN_REGION, alone, |builder| {
            let [free, shared] = [regions::FREE, regions::SHARED].map(|it| builder.graph.int(it.into()));
            let leaf = builder.env.leaf(Leaf::ClaimRegion);
            let claim = |builder: &mut Self| Ok(builder.call_leaf(leaf, Alias::THREAD, Kind::Int, &[thread, region]));
            let right = builder.choose(Test(Cond::Eq, owner, free), RARELY, claim, |_| Ok(owner))?;
            builder.exit_if(Test(Cond::Ne, right, shared), RARELY * RARELY, Node::NONE, refused)?;
            builder.hold_by_swap(place, word, refused)
        })
    }

    /// It holds until the next safepoint, as does the region's owner.
    fn region_of(&mut self, place: &FlatPlace, word: Mem) -> Node {
        let address = self.pin(Op::Address(word), Kind::Long, Stamp::Any, &[place.base, place.index]);
        self.note_effects(address);
        let low = self.convert(address, Kind::Int);
        self.binary_with(UShr, low, regions::SHIFT.into())
    }

    fn hold_by_swap(&mut self, place: &FlatPlace, word: Mem, refused: &mut Vec<(Path, Node)>) -> Step<Node> {
        let seen = self.load_at(place, word, Stamp::Any);
        let settled = self.binary_with(And, seen, !WRITING as i64);
        let held = self.binary_with(Or, seen, WRITING as i64);
        let swap = Op::Atomic(AtomicOp::CompareAndExchange, word);
        let found = self.pin(swap, Kind::Long, Stamp::Any, &[place.base, place.index, settled, held]);
        self.note_effects(found);
        self.exit_if(Test(Cond::Ne, found, settled), RARELY * RARELY, Node::NONE, refused)?;
        Ok(settled)
    }
}
