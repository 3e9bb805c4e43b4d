//! Which objects each activation on a stack has locked, or has in a local.

use codegen::abi::BaselineFrame;
use codegen::backend::metadata::{Lock, Value};

use super::{Frame, JavaFrame};
use crate::Method;

impl Frame {
    /// The address of a reference in the state of an optimized frame, unless it is dead or was never allocated.
    fn address_of(&self, value: Value) -> Option<usize> {
        match value {
            Value::Slot(offset, _) => Some(self.read(offset) as usize),
            Value::Pinned(address) => Some(address as usize),
            // SAFETY: the code keeps its root cells alive.
            Value::Root(cell) => Some(unsafe { (cell as usize as *const usize).read() }),
            _ => None,
        }
    }

    /// The address of the object behind a lock of an optimized frame, unless the lock was never taken.
    pub(super) fn locked_object(&self, lock: &Lock) -> Option<usize> {
        (!lock.elided).then(|| self.address_of(lock.object).expect("a real lock on a real object"))
    }

    /// The address in a local of the innermost `wanted` activation. The local must hold a live reference at each of its calls.
    pub fn object_in_local(&self, wanted: impl Fn(&Method) -> bool, local: u16) -> Option<usize> {
        let depth = self.activations().position(|activation| wanted(activation.method))?;
        let offset = BaselineFrame::local(local);
        let Some(site) = self.optimized_site() else {
            let mut is_live = false;
            self.for_each_reference(|reference| is_live |= reference == offset);
            return is_live.then(|| self.read(offset) as usize);
        };
        self.address_of(*site.state().frames.iter().nth_back(depth)?.locals.get(usize::from(local))?)
    }

    /// A list for each activation, the outermost first; or none if there are no locks.
    fn locks(&self) -> Vec<Vec<usize>> {
        match self.optimized_site() {
            None => vec![self.image().locks.iter().map(|&address| address as usize).collect()],
            Some(site) if site.holds_locks() => {
                let objects = |locks: &[Lock]| locks.iter().filter_map(|lock| self.locked_object(lock)).collect();
                site.state().frames.iter().map(|state| objects(&state.locks)).collect()
            }
            Some(_) => Vec::new(),
        }
    }

    /// As [`Self::activations`], with the addresses of the objects that each has locked, oldest first.
    pub fn activations_with_locks(self) -> impl Iterator<Item = (JavaFrame, Vec<usize>)> {
        let mut locks = self.locks();
        self.activations().map(move |activation| (activation, locks.pop().unwrap_or_default()))
    }
}
