//! One call of a JVMTI function.

use std::cell::RefCell;
use std::ops::Deref;
use std::ptr::NonNull;

use jni::{Reference, callback};
use runtime::{Handle, HandleMark, Thread};

use crate::environment::Environment;
use crate::error::{Error, Result};

pub(crate) struct Call {
    pub env: &'static Environment,
    /// `None` outside the VM.
    thread: Option<NonNull<Thread<'static>>>,
    first_handle: HandleMark,
    /// The references that the agent gets, which outlast the call.
    given: RefCell<Vec<Reference>>,
}

impl Deref for Call {
    type Target = Environment;

    fn deref(&self) -> &Environment {
        self.env
    }
}

impl Call {
    pub(super) fn outside(env: &'static Environment) -> Self {
        Self { env, thread: None, first_handle: HandleMark::default(), given: RefCell::default() }
    }

    pub(super) fn inside(t: &Thread, env: &'static Environment) -> Self {
        Self { thread: Some(NonNull::from(t).cast()), first_handle: t.handles.mark(), ..Self::outside(env) }
    }

    /// # Safety
    /// The handles that it makes last only for the call, and nothing may collect while it is borrowed.
    pub(super) unsafe fn thread<'s>(&self) -> Result<&Thread<'s>> {
        // SAFETY: it is the current thread, which outlasts the call.
        self.thread.map(|t| unsafe { t.cast().as_ref() }).ok_or(Error::UnattachedThread)
    }

    /// A local reference for the agent. It must not be made in an inner scope.
    pub fn give<'a>(&self, object: impl Into<Option<Handle<'a>>>) -> Reference {
        // SAFETY: nothing collects here, and `end` keeps the new handle.
        let t = unsafe { self.thread() }.expect("only a thread inside the VM has a handle");
        let reference = callback::new_local(t, t.raw_or_null(object.into()));
        self.given.borrow_mut().push(reference);
        reference
    }

    /// # Safety
    /// No handle that was made during the call may be used again.
    pub(super) unsafe fn end(self, t: &Thread) {
        // SAFETY: the references are live local ones, and the caller vouches for the other handles.
        unsafe {
            let kept = self.given.into_inner().into_iter().filter_map(|reference| reference.resolve(t));
            t.handles.release_all_but(self.first_handle, kept);
        }
    }
}
