//! Disassembles code, for `-XX:CompileCommand=print`.

use iced_x86::{Decoder, DecoderOptions, FastFormatter, Instruction};

/// The length and the text of each instruction.
pub fn disassemble(bytes: &[u8], address: usize) -> Vec<(u32, String)> {
    let mut formatter = FastFormatter::new();
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_space_after_operand_separator(true);
    let describe = |instruction: Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.len() as u32, text)
    };
    Decoder::with_ip(64, bytes, address as u64, DecoderOptions::NONE).into_iter().map(describe).collect()
}
