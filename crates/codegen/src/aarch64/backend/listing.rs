//! Disassembles code, for `-XX:CompileCommand=print` and for tests.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

/// The length and the text of each instruction. Branch targets are relative, so the address does not matter.
pub fn disassemble(bytes: &[u8], _address: usize) -> Vec<(u32, String)> {
    let text = |word: &[u8]| match InstDecoder::default().decode(&mut U8Reader::new(word)) {
        Ok(instruction) => instruction.to_string(),
        Err(_) => "udf".to_owned(),
    };
    bytes.chunks(4).map(|word| (4, text(word))).collect()
}
