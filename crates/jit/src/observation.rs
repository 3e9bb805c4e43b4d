//! What the optimizer tells of its decisions, to whoever explains them. The runtime's events have the rest.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;

use layout::{ClassId, Hub, LowId};
use model::{Class, Method};
pub use optimizer::interface::{MethodId, Reason};
pub use optimizer::remarks::{Inlining, Remark, Use, Why};
use runtime::events::CompileTask;
use runtime::frames::JavaFrame;

use crate::JIT;

pub trait Watcher: Sync {
    fn begin(&self, task: CompileTask) -> Box<dyn Observer>;

    /// A guard has failed in the code of `root`. The place has the innermost activation first.
    fn guard_failed(&self, root: &Method, place: &[JavaFrame], reason: Reason);
}

/// Listens to one compilation. A place has the innermost activation first.
pub trait Observer {
    fn call(&self, place: &[JavaFrame], callee: &Method, frequency: f32, outcome: Inlining);

    /// The counter that the code is to raise each time it does what the remark is about, if there is to be one.
    fn counter(&self, names: Names, place: &[JavaFrame], remark: Remark) -> Option<&'static AtomicU64>;

    /// Whether to call [`Self::graph`], and to give [`Self::finish`] the machine code.
    fn wants_graphs(&self) -> bool;

    fn graph(&self, phase: &str, text: String);

    /// The code has been installed under this number.
    fn finish(self: Box<Self>, task: CompileTask, number: u32, disassembly: Option<&str>);
}

/// Code that exists stays as it is: see [`crate::recompile_everything`].
pub fn watch(watcher: Option<&'static dyn Watcher>) {
    *JIT.watcher.lock() = watcher;
}

pub(crate) fn watcher() -> Option<&'static dyn Watcher> {
    *JIT.watcher.lock()
}

/// Leads from the ids of one compilation, or of its code, to what they name.
#[derive(Clone, Copy)]
pub struct Names<'a>(PhantomData<&'a Class>);

impl<'a> Names<'a> {
    /// # Safety
    /// It must be used only for ids whose classes stay loaded during `'a`.
    pub(crate) unsafe fn new() -> Self {
        Self(PhantomData)
    }

    pub(crate) fn hub(self, id: ClassId) -> &'a Hub {
        // SAFETY: the promise made to `new`.
        unsafe { Class::hub_at(id.get()) }
    }

    pub fn class(self, id: ClassId) -> &'a Class {
        Class::of_hub(self.hub(id))
    }

    pub fn method(self, id: MethodId) -> &'a Method {
        // SAFETY: the promise made to `new`.
        unsafe { Method::at(LowId(id.0)) }
    }
}
