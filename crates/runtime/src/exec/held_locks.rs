//! Which objects each activation on a stack has locked.

use codegen::backend::metadata::{Lock, Value};

use super::{Frame, JavaFrame, frames};
use crate::Thread;

impl Frame {
    /// The address of the object behind a lock of an optimized frame, unless the lock was never taken.
    pub(super) fn locked_object(&self, lock: &Lock) -> Option<usize> {
        (!lock.elided).then(|| match lock.object {
            Value::Slot(offset, _) => self.read(offset) as usize,
            Value::Pinned(address) => address as usize,
            // SAFETY: the code keeps its root cells alive.
            Value::Root(cell) => unsafe { (cell as usize as *const usize).read() },
            other => unreachable!("a real lock on {other:?}"),
        })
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
}

/// As [`super::java_frames`], with the addresses of the objects that each has locked, oldest first.
pub fn frames_with_locks(t: &Thread) -> impl Iterator<Item = (JavaFrame, Vec<usize>)> + use<> {
    frames(t).flat_map(|frame| {
        let mut locks = frame.locks();
        frame.activations().map(move |activation| (activation, locks.pop().unwrap_or_default()))
    })
}
