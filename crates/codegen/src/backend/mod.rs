//! The optimizer's back end: from a scheduled graph to machine code and its metadata.
//!
//! Selection turns nodes into machine IR (`mir`), and keeps with each instruction a closure that will emit it. After
//! register allocation (`regalloc`) and block placement (`placement`), the closures run, and `sites` describes the
//! calls that they made. What depends on the CPU is behind the traits `Machine` and `Instructions`, in that
//! CPU's folder.

mod calls;
pub(crate) mod emitter;
pub mod metadata;
pub(crate) mod mir;
mod null_checks;
pub(crate) mod placement;
pub mod portable;
pub(crate) mod regalloc;
pub(crate) mod select;
pub(crate) mod selection;
pub(crate) mod sites;
mod switch;

use bumpalo::Bump;
pub(crate) use calls::entry_of;
pub(crate) use emitter::Instructions;
use layout::HeapGeometry;
pub use metadata::Metadata;
use optimizer::Bailout;
use optimizer::ir::Scheduled;
pub(crate) use select::Machine;

use crate::Cpu;
use crate::abi::{ORIGINAL_PC_OFFSET, Stubs};

/// Code must be placed at a multiple of this, for its loops and constants to be aligned.
pub const CODE_ALIGNMENT: usize = 64;
/// A frame is pushed before the stack is checked, so it must fit in the room below the limit.
const MAX_SLOT_BYTES: u32 = 16 * 1024;

/// What is the same for all compilations.
#[derive(Clone, Copy)]
pub struct Context<'a, C: Cpu> {
    pub features: C::Features,
    pub heap: HeapGeometry,
    pub stubs: &'a Stubs,
    /// `-XX:+VerifyIR`: prove the register allocation, and panic if it is wrong.
    pub verify: bool,
    /// Even a method that calls nothing must poll on entry, where a thread that is being stepped leaves optimized code.
    pub is_debuggable: bool,
    pub stress: Stress,
}

/// Settings that send compilations down their rarest paths.
#[derive(Clone, Copy, Default)]
pub struct Stress {
    /// About half of all class and object constants have no 32-bit form.
    pub wide_constants: bool,
    /// Register allocation panics.
    pub panics: bool,
}

/// A compiled method that has no address yet. Its entry is its first byte.
#[derive(Clone)]
pub struct CompiledCode {
    pub code: asm::Code,
    pub metadata: Metadata,
    /// Tables and constants follow this many bytes of instructions.
    pub instruction_bytes: u32,
    /// Only code that has just been compiled has these. See [`portable`].
    pub(crate) displacements: selection::Displacements,
}

pub(crate) fn compile<C: Machine>(scheduled: &Scheduled, context: &Context<C>) -> Result<CompiledCode, Bailout> {
    let arena = Bump::with_capacity(scheduled.cfg.order.len() * 256);
    let (selection, code) = select::Selector::new(scheduled, context, &arena).run();
    let function = &selection.function;
    let registers = C::register_file(&context.features);
    assert!(!context.stress.panics, "-XX:+StressCompilerPanic");
    let allocation = regalloc::allocate(function, &registers, ORIGINAL_PC_OFFSET.unsigned_abs());
    if context.verify
        && let Err(fault) = regalloc::checker::check(function, &registers, &allocation)
    {
        panic!("wrong register allocation {fault}");
    }
    if allocation.slot_bytes > MAX_SLOT_BYTES {
        return Err(Bailout::TooLarge);
    }
    let placement = placement::place(function, &allocation);
    let emitted = emitter::emit(&selection, &code, &allocation, &placement)?;
    let metadata = sites::describe(&selection, &allocation, &emitted);
    Ok(CompiledCode {
        code: emitted.code,
        metadata,
        instruction_bytes: emitted.instruction_bytes,
        displacements: selection.displacements.clone(),
    })
}
