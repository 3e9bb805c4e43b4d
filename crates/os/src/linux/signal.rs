//! Safe forms of the system's calls for signals.

use std::ffi::{c_int, c_void};

/// A handler that gets the signal's details and the interrupted thread's context.
pub type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// What a signal does.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Action(pub(super) libc::sigaction);

impl Action {
    /// # Safety
    /// `handler` must be `SIG_DFL`, `SIG_IGN`, or a function that takes a signal's number.
    pub unsafe fn at(handler: usize) -> Self {
        // SAFETY: zeros are a valid `sigaction`.
        let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
        (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART | libc::SA_ONSTACK);
        Self(action)
    }

    pub fn system_default() -> Self {
        // SAFETY: that is one of the allowed values.
        unsafe { Self::at(libc::SIG_DFL) }
    }

    /// The handler runs on the thread's alternate stack.
    pub fn calling(handler: Handler) -> Self {
        let mut action = Self::system_default();
        action.0.sa_sigaction = handler as usize;
        action.0.sa_flags |= libc::SA_SIGINFO;
        action
    }

    /// Lets the signal interrupt its own handler. A fault while it is blocked would end the process without a word.
    pub fn reentrant(mut self) -> Self {
        self.0.sa_flags |= libc::SA_NODEFER;
        self
    }

    pub fn handler(self) -> usize {
        self.0.sa_sigaction
    }

    /// `None` if there is no such signal.
    pub fn of(signal: c_int) -> Option<Self> {
        exchange(signal, None)
    }

    /// Returns the action before, or `None` if the system refuses.
    pub fn install(self, signal: c_int) -> Option<Self> {
        exchange(signal, Some(&self.0))
    }
}

fn exchange(signal: c_int, new: Option<&libc::sigaction>) -> Option<Action> {
    let mut old = Action::system_default();
    // SAFETY: an `Action` holds a handler that fits its flags.
    (unsafe { libc::sigaction(signal, new.map_or(std::ptr::null(), |new| new), &mut old.0) } == 0).then_some(old)
}

/// The signals that a thread blocks.
#[derive(Clone, Copy)]
pub struct Mask(pub(super) libc::sigset_t);

impl Mask {
    pub fn of(signals: &[c_int]) -> Self {
        // SAFETY: zeros are the empty set, and `sigaddset` checks the number.
        unsafe {
            let mut set = std::mem::zeroed();
            signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
            Self(set)
        }
    }

    /// Returns the calling thread's mask before.
    pub fn block(self) -> Self {
        self.apply(libc::SIG_BLOCK)
    }

    /// Returns the calling thread's mask before.
    pub fn unblock(self) -> Self {
        self.apply(libc::SIG_UNBLOCK)
    }

    pub fn restore(self) {
        self.apply(libc::SIG_SETMASK);
    }

    fn apply(self, how: c_int) -> Self {
        let mut before = Self::of(&[]);
        // SAFETY: both are valid sets.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut before.0) };
        before
    }
}

/// Runs a handler's `body`, so that the interrupted code keeps its `errno`.
pub fn keeping_errno<R>(body: impl FnOnce() -> R) -> R {
    // SAFETY: the location is the calling thread's own.
    let errno = unsafe { *libc::__errno_location() };
    let result = body();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
    result
}
