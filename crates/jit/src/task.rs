//! What is to be compiled.

use classfile::bytecode::Insn;
use model::{Link, Method, MethodBody};
use optimizer::interface::MethodId;
use options::CompileCommand;
use runtime::events::CompileTask;
use runtime::vm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Task {
    body: Link<MethodBody>,
    /// For on-stack replacement.
    pub entry: Option<LoopEntry>,
    /// For a lending variant, the key of its signature.
    pub lending: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct LoopEntry {
    pub bci: u32,
    pub locks: usize,
    /// For tailored code, an index into the method's examples.
    pub example: Option<usize>,
}

impl Task {
    /// The ordinary compilation.
    ///
    /// # Safety
    /// Past the next safepoint the task may be kept only in the queue, which keeps its class, or in its code, which is
    /// freed with that class.
    pub unsafe fn of(body: &MethodBody) -> Self {
        // SAFETY: the caller's promise.
        Self { body: unsafe { Link::new(body) }, entry: None, lending: None }
    }

    pub fn entering_loop(self, entry: LoopEntry) -> Self {
        Self { entry: Some(entry), ..self }
    }

    pub fn lending(self, key: u32) -> Self {
        Self { lending: Some(key), ..self }
    }

    pub fn body(&self) -> &MethodBody {
        &self.body
    }

    pub fn example(self) -> Option<usize> {
        self.entry?.example
    }

    /// Whether it makes the code that calls reach.
    pub fn is_ordinary(self) -> bool {
        // SAFETY: the task is only compared.
        self == unsafe { Self::of(self.body()) }
    }

    pub fn osr_bci(self) -> Option<u32> {
        self.entry.map(|entry| entry.bci)
    }

    /// As events tell of it.
    pub fn described(&self) -> CompileTask<'_> {
        CompileTask { body: self.body(), loop_bci: self.osr_bci(), is_lending: self.lending.is_some() }
    }
}

pub(crate) fn method_id(method: &Method) -> MethodId {
    MethodId(method.id().0)
}

pub(crate) fn is_commanded(command: CompileCommand, method: &Method) -> bool {
    vm().options.compile_commands.matches(command, method.class().name().0, method.name().0, method.descriptor().0.0)
}

/// Whether something has to watch instructions of the body, which only baseline code lets it do.
pub(crate) fn is_watched(body: &MethodBody) -> bool {
    let has_lock = |code: &classfile::Code| code.instructions().any(|(_, insn)| matches!(insn, Insn::MonitorEnter));
    runtime::debugging::points::has_points(body)
        || vm().options.diagnose_value_based_locks != 0 && body.code().is_some_and(has_lock)
}
