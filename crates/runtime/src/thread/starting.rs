//! Threads that have been started, and have yet to attach themselves.
//!
//! `Thread.start` does not wait for that. So whoever looks for threads waits instead, and misses none that is alive.

use parking_lot::{Condvar, Mutex};

use crate::Thread;

struct Starting {
    /// The number of the next ticket, and those that are out, ascending.
    tickets: Mutex<(u64, Vec<u64>)>,
    returned: Condvar,
}

static STARTING: Starting = Starting { tickets: Mutex::new((0, Vec::new())), returned: Condvar::new() };

/// The new thread drops it once it can be found.
pub(crate) struct StartTicket(u64);

impl StartTicket {
    pub fn take() -> Self {
        let (next, out) = &mut *STARTING.tickets.lock();
        *next += 1;
        out.push(*next - 1);
        Self(*next - 1)
    }
}

impl Drop for StartTicket {
    fn drop(&mut self) {
        STARTING.tickets.lock().1.retain(|&number| number != self.0);
        STARTING.returned.notify_all();
    }
}

/// Waits for those that have been started so far.
pub(crate) fn await_starting(t: &mut Thread) {
    let newest = STARTING.tickets.lock().1.last().copied();
    if let Some(newest) = newest {
        let is_out = |(_, out): &mut (u64, Vec<u64>)| out.first().is_some_and(|&oldest| oldest <= newest);
        t.blocking(|| STARTING.returned.wait_while(&mut STARTING.tickets.lock(), is_out));
    }
}
