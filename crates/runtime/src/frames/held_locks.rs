//! Which objects each activation on a stack has locked, or has in a local.

use codegen::abi::BaselineFrame;
use codegen::backend::metadata::{Lock, Value};
use layout::{Bits, LowId};
use model::Method;

use crate::frames::{Frame, JavaFrame};
use crate::{Ref, Thread};

impl<'s> Frame<'s> {
    /// A reference in the state of an optimized frame, unless it is null, dead or was never allocated.
    pub fn object_of<'t>(&self, t: &'t Thread, value: Value) -> Option<Ref<'t>> {
        // SAFETY: a state names only slots that the frame's map lists, mirrors, and root cells that the code keeps.
        unsafe {
            match value {
                Value::Slot(offset, _) => self.object_at(t, offset),
                Value::Pinned(address) => Ref::or_null(Bits(address).to_object()),
                Value::Root(cell) => t.peek(&*LowId(cell).pointer()),
                _ => None,
            }
        }
    }

    /// The object behind a lock of an optimized frame, unless the lock was never taken.
    pub fn locked_object<'t>(&self, t: &'t Thread, lock: &Lock) -> Option<Ref<'t>> {
        (!lock.elided).then(|| self.object_of(t, lock.object).expect("a real lock on a real object"))
    }

    /// What a local of the innermost `wanted` activation holds. It must be a live reference at each of that method's
    /// calls.
    pub fn object_in_local<'t>(&self, t: &'t Thread, wanted: impl Fn(&Method) -> bool, local: u16) -> Option<Ref<'t>> {
        let depth = self.activations().position(|activation| wanted(activation.method()))?;
        let offset = BaselineFrame::local(local);
        let Some(site) = self.optimized_site() else {
            let mut is_live = false;
            self.for_each_reference(|reference| is_live |= reference == offset);
            // SAFETY: the map lists the slot.
            return is_live.then(|| unsafe { self.object_at(t, offset) })?;
        };
        self.object_of(t, *site.state().frames.iter().nth_back(depth)?.locals.get(usize::from(local))?)
    }

    /// A list for each activation, the outermost first; or none if there are no locks.
    fn locks<'t>(&self, t: &'t Thread) -> Vec<Vec<Ref<'t>>> {
        match self.optimized_site() {
            None => vec![(0..self.monitors_held(self.baseline_site())).map(|index| self.monitor(t, index)).collect()],
            Some(site) if site.holds_locks() => {
                let objects = |locks: &[Lock]| locks.iter().filter_map(|lock| self.locked_object(t, lock)).collect();
                site.state().frames.iter().map(|state| objects(&state.locks)).collect()
            }
            Some(_) => Vec::new(),
        }
    }

    /// As [`Self::activations`], with the objects that each has locked, oldest first.
    pub fn activations_with_locks<'t>(self, t: &'t Thread) -> impl Iterator<Item = (JavaFrame<'s>, Vec<Ref<'t>>)> {
        let mut locks = self.locks(t);
        self.activations().map(move |activation| (activation, locks.pop().unwrap_or_default()))
    }
}
