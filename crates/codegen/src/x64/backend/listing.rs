//! Disassembles optimized code, for `-XX:CompileCommand=print`.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, FastFormatter};

use crate::backend::CompiledCode;

pub fn listing(compiled: &CompiledCode, address: usize) -> String {
    let bytes = compiled.code.to_vec(address);
    let mut formatter = FastFormatter::new();
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_space_after_operand_separator(true);
    let (mut text, mut instruction_text) = (String::new(), String::new());
    let instructions = &bytes[..compiled.instruction_bytes as usize];
    for instruction in Decoder::with_ip(64, instructions, address as u64, DecoderOptions::NONE) {
        instruction_text.clear();
        formatter.format(&instruction, &mut instruction_text);
        let [start, end] = [instruction.ip(), instruction.next_ip()].map(|pc| (pc - address as u64) as u32);
        let mut note = String::new();
        if compiled.metadata.null_check(start).is_some() {
            note.push_str("  ; null check");
        }
        if let Some(site) = compiled.metadata.site(end) {
            let places: Vec<_> = site.scopes().map(|scope| scope.bci.to_string()).collect();
            let reason = site.trap.map_or(String::new(), |trap| format!(" {:?}", trap.reason));
            note = format!("  ; bci {}{reason}", places.join(" in "));
        }
        let _ = writeln!(text, "{:#x}  {instruction_text}{note}", instruction.ip());
    }
    text
}
