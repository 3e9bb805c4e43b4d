//! Saving and restoring the argument registers.

use std::mem::offset_of;

use asm::aarch64::*;

use super::emit::{at, gpr_pairs, pop_frame, push_frame, vector_pairs};
use crate::abi::{ArgumentRegisters, FLOAT_ARGUMENT_COUNT, INT_ARGUMENT_COUNT, STACK_ALIGNMENT};

const ARGUMENT_BYTES: i64 = size_of::<ArgumentRegisters>() as i64;
const _: () = assert!(ARGUMENT_BYTES % STACK_ALIGNMENT as i64 == 0);

/// Fills the `ArgumentRegisters` at `record`, or loads it.
pub fn transfer_arguments(a: &mut Assembler, record: Gpr, is_store: bool) {
    let place = |field: usize, number: u8| at(record, field as u32 + 8 * u32::from(number));
    for pair in gpr_pairs(0..INT_ARGUMENT_COUNT as u8) {
        let place = place(offset_of!(ArgumentRegisters, ints), pair[0].0);
        if is_store { a.stp(pair, place) } else { a.ldp(pair, place) }
    }
    for pair in vector_pairs(0..FLOAT_ARGUMENT_COUNT as u8) {
        let place = place(offset_of!(ArgumentRegisters, floats), pair[0].0);
        if is_store { a.store_vector_pair(8, pair, place) } else { a.load_vector_pair(8, pair, place) }
    }
}

/// Pushes a frame that holds the arguments.
pub fn push_arguments(a: &mut Assembler) {
    push_frame(a);
    a.add_imm(S64, SP, SP, -ARGUMENT_BYTES);
    transfer_arguments(a, SP, true);
}

pub fn pop_arguments(a: &mut Assembler) {
    transfer_arguments(a, SP, false);
    pop_frame(a);
}
