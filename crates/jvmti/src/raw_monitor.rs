//! Monitors for agents' own use. They work on any thread, in any phase, and during a collection.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};
use runtime::{Thread, sync, thread};

use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct RawMonitor {
    state: Mutex<State>,
    freed: Condvar,
    woken: Condvar,
}

#[derive(Default)]
struct State {
    owner: Option<Caller>,
    entries: u32,
    waiting: VecDeque<Caller>,
}

struct Monitors {
    by_id: RwLock<BTreeMap<usize, Arc<RawMonitor>>>,
    last_id: AtomicUsize,
    /// Counts the interrupts of all threads.
    interrupts: AtomicUsize,
}

static MONITORS: Monitors =
    Monitors { by_id: RwLock::new(BTreeMap::new()), last_id: AtomicUsize::new(0), interrupts: AtomicUsize::new(0) };

/// A native thread, by the address of a variable of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Caller(usize);

impl Caller {
    fn current() -> Self {
        thread_local!(static MARK: u8 = const { 0 });
        Self(MARK.with(|mark| std::ptr::from_ref(mark).addr()))
    }
}

/// False if the caller is no Java thread, or has been called back during a safepoint.
fn ask_in_vm(is_worth_asking: fn(&Thread) -> bool, question: fn(&mut Thread) -> bool) -> bool {
    // SAFETY: the current thread is running an agent's code, to which the frames below have lent it.
    let t = thread::current().map(|mut t| unsafe { t.as_mut() });
    t.filter(|t| !t.is_in_vm() && is_worth_asking(t)).is_some_and(|t| {
        t.enter_vm();
        let answer = t.scope(|t| question(t));
        // SAFETY: the thread goes back to the agent.
        unsafe { t.leave_vm() };
        answer
    })
}

pub(crate) fn create() -> usize {
    let id = MONITORS.last_id.fetch_add(1, SeqCst) + 1;
    MONITORS.by_id.write().insert(id, Arc::default());
    id
}

pub(crate) fn find(id: usize) -> Result<Arc<RawMonitor>> {
    MONITORS.by_id.read().get(&id).cloned().ok_or(Error::InvalidMonitor)
}

pub(crate) fn destroy(id: usize) -> Result {
    let monitor = find(id)?;
    let mut state = monitor.state.lock();
    Error::NotMonitorOwner.unless(state.owner.is_none_or(|owner| owner == Caller::current()))?;
    monitor.release(&mut state);
    drop(state);
    MONITORS.by_id.write().remove(&id);
    Ok(())
}

/// Has each waiting thread look whether the interrupt was for it.
pub(crate) fn note_interrupt() {
    MONITORS.interrupts.fetch_add(1, SeqCst);
    for monitor in MONITORS.by_id.read().values() {
        let _no_waiter_is_between_check_and_sleep = monitor.state.lock();
        monitor.woken.notify_all();
    }
}

impl RawMonitor {
    fn owned(&self) -> Result<MutexGuard<'_, State>> {
        Some(self.state.lock()).filter(|state| state.owner == Some(Caller::current())).ok_or(Error::NotMonitorOwner)
    }

    /// Returns how often it had been entered.
    fn release(&self, state: &mut State) -> u32 {
        state.owner = None;
        self.freed.notify_one();
        std::mem::take(&mut state.entries)
    }

    /// A suspended thread must not get it: the debugger that has suspended it needs the same monitors.
    fn acquire(&self, entries: u32) {
        loop {
            let mut state = self.state.lock();
            self.freed.wait_while(&mut state, |state| state.owner.is_some());
            (state.owner, state.entries) = (Some(Caller::current()), entries);
            drop(state);
            if !ask_in_vm(|t| t.is_halted(), |t| t.must_stay_suspended()) {
                return;
            }
            self.release(&mut self.state.lock());
            ask_in_vm(|_| true, |t| (t.obey_suspension(), true).1);
        }
    }

    pub fn enter(&self) {
        match self.owned() {
            Ok(mut state) => state.entries += 1,
            Err(_) => self.acquire(1),
        }
    }

    pub fn exit(&self) -> Result {
        let mut state = self.owned()?;
        state.entries -= 1;
        if state.entries == 0 {
            self.release(&mut state);
        }
        Ok(())
    }

    pub fn notify(&self, at_most: usize) -> Result {
        let mut state = self.owned()?;
        let count = state.waiting.len().min(at_most);
        state.waiting.drain(..count);
        self.woken.notify_all();
        Ok(())
    }

    pub fn wait(&self, timeout: Option<Duration>) -> Result {
        let mut state = self.owned()?;
        state.waiting.push_back(Caller::current());
        let entries = self.release(&mut state);
        drop(state);
        let outcome = self.sleep(timeout.and_then(|timeout| Instant::now().checked_add(timeout)));
        self.state.lock().waiting.retain(|&waiter| waiter != Caller::current());
        self.acquire(entries);
        outcome
    }

    fn sleep(&self, deadline: Option<Instant>) -> Result {
        loop {
            let interrupts = MONITORS.interrupts.load(SeqCst);
            Error::Interrupt.unless(!ask_in_vm(|_| true, |t| sync::take_interrupt(t)))?;
            let mut state = self.state.lock();
            while interrupts == MONITORS.interrupts.load(SeqCst) {
                if !state.waiting.contains(&Caller::current())
                    || deadline.is_some_and(|deadline| deadline <= Instant::now())
                {
                    return Ok(());
                }
                match deadline {
                    Some(deadline) => _ = self.woken.wait_until(&mut state, deadline),
                    None => self.woken.wait(&mut state),
                }
            }
        }
    }
}
