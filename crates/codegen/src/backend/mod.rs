//! The optimizer's back end: from a scheduled graph to machine code and its metadata.
//!
//! Selection turns nodes into machine IR (`mir`), and keeps with each instruction a closure that will emit it. After
//! register allocation (`regalloc`) and block placement (`placement`), the closures run, and `sites` describes the
//! calls that they made. What depends on the CPU is behind the trait `Machine`, in that CPU's folder.

mod calls;
pub(crate) mod emitter;
mod machine;
pub mod metadata;
pub(crate) mod mir;
mod null_checks;
pub(crate) mod placement;
pub(crate) mod regalloc;
pub(crate) mod select;
pub(crate) mod sites;
mod switch;

use bumpalo::Bump;
pub(crate) use calls::entry_of;
use layout::HeapGeometry;
pub(crate) use machine::Machine;
pub use metadata::Metadata;
use optimizer::Bailout;
use optimizer::ir::Scheduled;

use crate::abi::{ORIGINAL_PC_OFFSET, Stubs};
use crate::{Cpu, Host, target};

/// Code must be placed at a multiple of this, for its loops and constants to be aligned.
pub const CODE_ALIGNMENT: usize = 64;
/// A frame is pushed before the stack is checked, so it must fit in the room below the limit.
const MAX_SLOT_BYTES: u32 = 16 * 1024;

/// What is the same for all compilations.
#[derive(Clone, Copy)]
pub struct Context<'a, C: Cpu = Host> {
    pub features: C::Features,
    pub heap: HeapGeometry,
    pub stubs: &'a Stubs,
    /// `-XX:+VerifyIR`: prove the register allocation, and panic if it is wrong.
    pub verify: bool,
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
}

impl CompiledCode {
    /// The instructions as they would be at `address`, with their sites.
    pub fn listing(&self, address: usize) -> String {
        let bytes = self.code.to_vec(address);
        let (mut listing, mut start) = (String::new(), 0);
        for (length, text) in target::disassemble(&bytes[..self.instruction_bytes as usize], address) {
            let note = match self.metadata.site(start + length) {
                Some(site) => {
                    let places: Vec<_> = site.scopes().map(|scope| scope.bci.to_string()).collect();
                    let reason = site.trap.map_or(String::new(), |trap| format!(" {:?}", trap.reason));
                    format!("  ; bci {}{reason}", places.join(" in "))
                }
                None => self.metadata.null_check(start).map_or("", |_| "  ; null check").to_owned(),
            };
            listing += &format!("{:#x}  {text}{note}\n", address + start as usize);
            start += length;
        }
        listing
    }
}

pub fn compile(scheduled: &Scheduled, context: &Context) -> Result<CompiledCode, Bailout> {
    compile_for(scheduled, context)
}

pub(crate) fn compile_for<C: Machine>(scheduled: &Scheduled, context: &Context<C>) -> Result<CompiledCode, Bailout> {
    let arena = Bump::with_capacity(scheduled.cfg.order.len() * 256);
    let selection = select::Selector::new(scheduled, context, &arena).run();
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
    let emitted = emitter::emit(&selection, &allocation, &placement)?;
    let metadata = sites::describe(&selection, &allocation, &emitted);
    Ok(CompiledCode { code: emitted.code, metadata, instruction_bytes: emitted.instruction_bytes })
}
