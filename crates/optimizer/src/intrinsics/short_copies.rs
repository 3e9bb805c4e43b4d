//! Makes the bytes of a short string, as `substring` and `toString` do, with no call and no branch on their number.

use layout::array::BASE_OFFSET;

use super::strings::{BYTES, INLINE_FREQUENCY};
use crate::builder::{Builder, Step};
use crate::emit::Test;
use crate::ir::*;

const MOST_BYTES: i32 = 16;

/// Copies to the start of a `byte[]` that is new and not zeroed. The source is not null. `by_kernel` gets all but short
/// valid ranges that fill the target.
pub fn fill_new_bytes(
    b: &mut Builder,
    [source, from, target, count]: [Node; 4],
    mut by_kernel: impl FnMut(&mut Builder) -> Step<Node>,
) -> Step {
    if b.frequency() < INLINE_FREQUENCY || b.graph.range(count).0 > MOST_BYTES.into() {
        return by_kernel(b).map(drop);
    }
    // One test for all. One of these is negative if something is amiss, or if another has overflowed.
    let (source_length, target_length) = (b.length(source), b.length(target));
    let (most, after_start) = (b.graph.int(MOST_BYTES), b.binary(BinaryOp::Sub, source_length, from));
    let differences = [(most, target_length), (count, target_length), (target_length, count), (after_start, count)];
    let last = b.binary_with(BinaryOp::Add, count, -1);
    let mut signs = b.binary(BinaryOp::Or, from, last);
    signs = b.binary(BinaryOp::Or, signs, after_start);
    for (larger, smaller) in differences {
        let difference = b.binary(BinaryOp::Sub, larger, smaller);
        signs = b.binary(BinaryOp::Or, signs, difference);
    }
    let in_line = |b: &mut Builder| {
        move_words(b, [source, from, target, count]);
        Ok(Node::NONE)
    };
    b.choose(Test(Cond::Ge, signs, Node::ZERO), 0.7, in_line, |b| by_kernel(b).map(|_| Node::NONE)).map(drop)
}

/// Each load ends inside the range, and so may begin in the header. If there is one word, the second store replaces the
/// first.
fn move_words(b: &mut Builder, [source, from, target, count]: [Node; 4]) {
    let anchor = b.effect(Op::Anchor, &[]);
    let word_up_to = |b: &mut Builder, bytes: Node| {
        let end = b.binary(BinaryOp::Add, from, bytes);
        let end = b.cast(end, anchor, Stamp::LENGTH);
        b.load(Mem::new(Access::I64, BASE_OFFSET - 8, BYTES), Stamp::Any, source, end)
    };
    let in_first = b.binary_with(BinaryOp::Min, count, 8);
    let (first, ending) = (word_up_to(b, in_first), word_up_to(b, count));
    let spare_bits = b.binary_with(BinaryOp::Mul, count, -8);
    let last = b.binary(BinaryOp::UShr, ending, spare_bits);
    let last_index = b.binary_with(BinaryOp::Add, count, -1);
    let last_start = b.binary_with(BinaryOp::And, last_index, 8);
    for (start, word) in [(Node::ZERO, first), (last_start, last)] {
        let start = b.cast(start, anchor, Stamp::LENGTH);
        // `store` might leave a state, in which the program would see the target unfinished.
        let store = b.effect(Op::Store(Mem::new(Access::I64, BASE_OFFSET, BYTES)), &[target, start, word]);
        b.note_effects(store);
    }
}
