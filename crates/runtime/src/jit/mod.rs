//! The optimizing tier's place in the runtime: when to compile, what code assumes, and leaving code that bet wrongly.

mod assumptions;
mod code;
mod compile_all;
mod compiler;
mod counts;
mod deoptimize;
mod environment;
pub(crate) mod explain;
mod hierarchy;
mod history;
mod invalidation;
mod lending;
mod log;
mod policy;
mod queue;
mod speculations;
mod unloading;

use std::sync::OnceLock;

pub use assumptions::{call_site_changed, class_changed, class_loaded};
pub use code::{code_token, has_scoped_access, is_dead_code};
pub use compile_all::{ClassOutcome, compile_class};
pub use deoptimize::{Cause, deoptimize};
pub use log::total_compile_time;
use optimizer::interface::MethodId;
pub use policy::{on_hot_loop, on_hot_method};
pub(crate) use queue::visit_roots;
pub(crate) use unloading::{free_unused_code, update_keepers};

use crate::options::CompileCommand;
use crate::{Method, vm};

#[derive(Default)]
pub struct MethodState {
    granted: counts::Granted,
    /// Only methods that have been hot have one.
    history: OnceLock<Box<history::History>>,
}

fn method_id(method: &Method) -> MethodId {
    MethodId(method.cell_address())
}

fn method_at(id: MethodId) -> &'static Method {
    // SAFETY: every id comes from `method_id`.
    unsafe { Method::at_cell(id.0) }
}

fn is_commanded(command: CompileCommand, method: &Method) -> bool {
    vm().options.compile_commands.matches(command, method.class.name.0, method.name.0, method.descriptor.0.0)
}
