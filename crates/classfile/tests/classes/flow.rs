//! Blocks, liveness and slot maps.

use crate::assembler::*;
use classfile::Kind::{Int, Long, Reference};
use classfile::flow::Slot::{Dead, Unusable, Value};
use classfile::flow::SlotMaps;

#[test]
fn finds_loops_and_unreachable_blocks() {
    // 0: goto 6;  3: iinc 0 -1;  6: if (local0 != 0) goto 3;  10: return;  11: nop
    let class = class_with(49, method("(I)V", "a70006 8400ff 1a 9afffc b1 00"));
    let code = class.code(&class.methods[0]).unwrap();
    let maps = SlotMaps::for_code(&class.pool, &class.methods[0], &code);
    let blocks: Vec<_> =
        maps.blocks().iter().map(|block| (block.start, &block.successors[..], block.is_loop_header)).collect();
    assert_eq!(
        blocks,
        [(0, &[2][..], false), (3, &[2], false), (6, &[1, 3], true), (10, &[], false), (11, &[], false)]
    );
    assert_eq!(maps.blocks().reverse_postorder(), [0, 2, 1, 3]);
    assert_eq!(maps.stack_on_entry(4), None);
    assert_eq!((maps.at(3).locals[0], maps.at(10).locals[0]), (Value(Int), Dead));
}

#[test]
fn tracks_wide_values_and_shuffles() {
    let class = class_with(49, method("(J[I)J", "1e 2c 5b 57 58 57 1e ad"));
    let code = class.code(&class.methods[0]).unwrap();
    let maps = SlotMaps::for_code(&class.pool, &class.methods[0], &code);
    assert_eq!(maps.at(0).locals, [Value(Long), Unusable, Value(Reference), Dead]);
    assert_eq!(maps.at(3).locals, [Value(Long), Unusable, Dead, Dead]);
    assert_eq!(maps.at(3).stack, [Value(Reference), Value(Long), Unusable, Value(Reference)]);
}

#[test]
fn a_handler_keeps_its_locals_alive_throughout_its_range() {
    // The range stores to local 0 and never reads it; the handler at 5 does.
    let class = class_with(49, Method { handlers: &[[0, 3, 5]], ..method("([I)[I", "01 4b 00 01 b0  2a b0") });
    let code = class.code(&class.methods[0]).unwrap();
    let maps = SlotMaps::for_code(&class.pool, &class.methods[0], &code);
    assert_eq!([0, 1, 2, 3, 5].map(|bci| maps.at(bci).locals[0].is_reference()), [true, true, true, false, true]);
    assert_eq!(maps.at(5).stack, [Value(Reference)]);
}
