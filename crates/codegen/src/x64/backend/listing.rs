//! Reads finished code back: as text for `-XX:CompileCommand=print`, and to find the fields that may hold addresses.

use iced_x86::{Decoder, DecoderOptions, FastFormatter, Instruction, OpKind};

use crate::backend::portable::Field;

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

/// All but those that hold a distance.
pub(crate) fn fields(bytes: &[u8]) -> Option<Vec<Field>> {
    let (mut decoder, mut fields) = (Decoder::new(64, bytes, DecoderOptions::NONE), Vec::new());
    while decoder.can_decode() {
        let instruction = Some(decoder.decode()).filter(|instruction| !instruction.is_invalid())?;
        let parts = decoder.get_constant_offsets(&instruction);
        let displacement =
            (parts.displacement_offset(), parts.displacement_size(), instruction.is_ip_rel_memory_operand());
        let immediate =
            (parts.immediate_offset(), parts.immediate_size(), instruction.op0_kind() == OpKind::NearBranch64);
        for (offset, size, is_distance) in [displacement, immediate] {
            if size >= 4 && !is_distance {
                fields.push(Field { at: instruction.ip32() + offset as u32, bytes: size as u32 });
            }
        }
    }
    Some(fields)
}
