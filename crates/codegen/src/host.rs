//! Both compilers, for the CPU that this program runs on.

use optimizer::Bailout;
use optimizer::ir::Scheduled;

use crate::abi::Stubs;
use crate::backend::{self, CompiledCode, Context};
use crate::baseline::{self, Compiled, Environment, Request, Settings};
use crate::{Host, target};

/// The method must be verified, with its subroutines inlined.
pub fn compile_baseline(
    request: &Request,
    settings: &Settings<Host>,
    stubs: &Stubs,
    environment: &mut dyn Environment,
) -> Compiled {
    let bytecode_length = request.code.map_or(0, |code| code.bytecode.len());
    let masm = target::baseline::Masm::new(settings, stubs, bytecode_length);
    baseline::compile(masm, request, settings, environment)
}

pub fn compile_optimized(scheduled: &Scheduled, context: &Context<Host>) -> Result<CompiledCode, Bailout> {
    backend::compile(scheduled, context)
}

impl CompiledCode {
    /// For [`backend::portable::restore`]. `None` if the code cannot be moved to another run. That is so for all code
    /// on AArch64, where an address is spread over several instructions.
    pub fn save(
        &self,
        scheduled: &Scheduled,
        heap: &layout::HeapGeometry,
        number: impl Fn(u64) -> Option<u32>,
        w: &mut codec::Writer,
    ) -> Option<()> {
        let instructions = &self.code.unplaced()[..self.instruction_bytes as usize];
        let fields = Self::CAN_BE_SAVED.then(|| crate::x64::backend::fields(instructions))??;
        backend::portable::save(self, scheduled, heap, &fields, number, w)
    }

    pub const CAN_BE_SAVED: bool = cfg!(target_arch = "x86_64");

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
