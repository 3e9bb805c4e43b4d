//! The optimizing tier: when to compile, what the optimizer sees of the VM, what code assumes, and leaving code whose
//! speculation has failed.

use runtime::Mirrored;
use runtime::code::OptimizedCode;

use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::{LazyLock, OnceLock};

use heap::RootSet;
use layout::ObjectAddress;
use layout::kernel::Kernel;
use model::{Class, Link, Method, MethodBody};
use parking_lot::Mutex;
use runtime::frames::{Frame, Jump};
use runtime::thread::Stopped;
use runtime::tier::{DeoptimizationCause, OptimizingTier};
use runtime::{Handle, Thread, gc};

use crate::code::Optimized;

#[macro_use(eprintln)]
extern crate os;

mod assumptions;
mod busy_calls;
mod caller_profiles;
mod code;
mod compile_all;
mod compiler;
mod counts;
mod deoptimize;
mod environment;
mod hierarchy;
mod history;
mod installation;
mod invalidation;
mod kept;
mod lending;
pub mod observation;
pub mod past;
mod policy;
mod queue;
pub mod recollection;
mod speculations;
mod tailoring;
mod task;
mod unloading;
mod workers;

pub use compile_all::{ClassOutcome, compile_class};
pub use compiler::restored_count;
pub use invalidation::recompile_everything;

/// The tier's state.
#[derive(Default)]
struct Jit {
    queue: queue::Queue,
    dependents: Mutex<assumptions::Registry>,
    /// Code that nothing enters any more, and that is yet to be freed.
    retired: Mutex<Vec<Link<Optimized>>>,
    /// Code that needs unloadable classes.
    watched: Mutex<Vec<Link<Optimized>>>,
    lending: lending::Signatures,
    compilations: AtomicU32,
    workers: OnceLock<()>,
    watcher: Mutex<Option<&'static dyn observation::Watcher>>,
}

static JIT: LazyLock<Jit> = LazyLock::new(Jit::default);

/// For the runtime to start with.
pub fn tier() -> &'static dyn OptimizingTier {
    gc::add_participant(&*JIT);
    &*JIT
}

impl OptimizingTier for Jit {
    fn on_baseline_code(&self, body: &MethodBody) {
        policy::on_baseline_code(body);
    }

    fn on_hot_method(&self, t: &mut Thread, body: &MethodBody) {
        policy::on_hot_method(t, body);
    }

    fn on_hot_loop(&self, t: &mut Thread, frame: &Frame) -> Option<Jump> {
        policy::on_hot_loop(t, frame)
    }

    fn deoptimize(&self, t: &mut Thread, frame: &Frame, cause: DeoptimizationCause) -> Jump {
        deoptimize::deoptimize(t, frame, cause)
    }

    fn class_changed(&self, t: &mut Thread, class: &Class, reason: fmt::Arguments) {
        invalidation::invalidate(t, assumptions::broken_by_class(class), reason);
    }

    fn call_site_changed(&self, t: &mut Thread, site: Handle) {
        let broken = assumptions::broken_by_call_site(t, site);
        invalidation::invalidate(t, broken, format_args!("a call site changed"));
    }

    fn discard_code(&self, stopped: &Stopped, is_stale: &dyn Fn(&OptimizedCode) -> bool, reason: fmt::Arguments) {
        invalidation::discard_stale(stopped, is_stale, reason);
    }

    fn visit_queued_bodies(&self, visit: &mut dyn FnMut(&MethodBody)) {
        self.queue.visit_bodies(visit);
    }

    fn fill_virtual_objects<'s>(&self, t: &Thread<'s>, frame: &Frame, fresh: &[Handle<'s>]) -> Vec<Option<Handle<'s>>> {
        deoptimize::fill_virtual_objects(t, frame, fresh)
    }

    fn free_unused_code(&self, stopped: &Stopped) {
        caller_profiles::drop_unloaded();
        unloading::retire_code_of_unloaded_classes();
        invalidation::sweep(stopped);
    }

    fn kernel_for(&self, method: &Method) -> Option<Kernel> {
        let (class, name, descriptor) = (method.class().name().0, method.name().0, method.descriptor().0.0);
        optimizer::intrinsics::kernel_for(optimizer::intrinsics::Signature { class, name, descriptor })
    }
}

impl gc::Participant for Jit {
    fn visit_roots(&self, _: &Stopped, set: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        if set != RootSet::Young {
            self.queue.visit_bodies(&mut |body| visit(body.class().mirror().root().as_ptr()));
        }
    }

    fn update_root_owners(&self, is_alive: &dyn Fn(ObjectAddress) -> bool) {
        unloading::update_root_owners(is_alive);
    }
}
