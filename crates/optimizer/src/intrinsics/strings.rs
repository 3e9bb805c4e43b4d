//! The parts of strings that are faster in line than in a kernel.

use layout::array::BASE_OFFSET;
use layout::kernel::{Kernel, Text};

use super::fallback::{Fallback, address, with_fallback};
use super::{Intrinsic, Signature, arguments};
use crate::builder::{Builder, Invocation, Step};
use crate::emit::Test;
use crate::ir::*;

pub(super) const BYTES: Alias = Alias::element(Access::I8);
/// Below this frequency, comparing or copying short strings in line is not worth its code.
pub(super) const INLINE_FREQUENCY: f32 = 0.05;
/// The same for long ones.
const LONG_INLINE_FREQUENCY: f32 = 0.5;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match (signature.class, signature.name, signature.descriptor) {
        (b"java/lang/StringLatin1", b"equals", b"([B[B)Z") => equals,
        (b"java/lang/StringLatin1", b"compareTo", b"([B[B)I") => compare,
        (b"java/lang/StringLatin1", b"indexOfChar" | b"indexOfChar0", b"([BIII)I") => index_of_char,
        (b"java/lang/StringUTF16", b"getChar", _) => |b, call| {
            let (array, index) = unit_operands(b, call)?;
            Ok(b.load(UNIT, Stamp::Any, array, index))
        },
        (b"java/lang/StringUTF16", b"putChar", _) => |b, call| {
            let (array, index) = unit_operands(b, call)?;
            b.store(UNIT, array, index, call.arguments[2]);
            Ok(Node::NONE)
        },
        _ => return None,
    })
}

const UNIT: Mem = Mem { alias: BYTES, ..Mem::element(Access::U16, 1) };

/// The library has checked the index.
fn unit_operands(b: &mut Builder, call: &Invocation) -> Step<(Node, Node)> {
    let [array, index] = arguments(call);
    Ok((b.non_null(array)?, b.cast_here(index, Stamp::LENGTH)))
}

/// Reading the length at once makes the test for null free.
fn with_length(b: &mut Builder, fallback: &mut Fallback, array: Node) -> Step<(Node, Node)> {
    let array = fallback.require_non_null(b, array)?;
    Ok((array, b.length(array)))
}

fn equals(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let kernel = address(b, Kernel::ArraysEqual { shift: 0 })?;
    with_fallback(b, call, |b, fallback| {
        let [x, y] = arguments(call);
        let ((x, x_length), (y, y_length)) = (with_length(b, fallback, x)?, with_length(b, fallback, y)?);
        let length = if b.graph.as_constant(y_length).is_some() { y_length } else { x_length };
        let by_kernel = |b: &mut Builder| {
            // It declines only null.
            let answer = b.call_leaf(kernel, Alias::IMMUTABLE, Kind::Long, &[x, y]);
            let answer = b.convert(answer, Kind::Int);
            Ok(b.binary_with(BinaryOp::And, answer, 1))
        };
        let compare = |b: &mut Builder| {
            if b.frequency() < INLINE_FREQUENCY && b.graph.as_constant(length).is_none() {
                return by_kernel(b);
            }
            let is_short = Test(Cond::Below, b.binary_with(BinaryOp::Add, length, -1), b.graph.int(16));
            let by_ends = |b: &mut Builder| match b.frequency() < LONG_INLINE_FREQUENCY {
                true => by_kernel(b),
                false => are_long_arrays_equal(b, [x, y], length, by_kernel),
            };
            b.choose(is_short, 0.9, |b| Ok(are_short_arrays_equal(b, [x, y], length)), by_ends)
        };
        b.choose(Test(Cond::Eq, x_length, y_length), 0.7, compare, |_| Ok(Node::ZERO))
    })
}

/// Compares 1 to 16 bytes as the first and the last eight. Those lie inside the objects, and what lies outside the
/// elements is shifted out.
fn are_short_arrays_equal(b: &mut Builder, arrays: [Node; 2], length: Node) -> Node {
    let anchor = b.effect(Op::Anchor, &[]);
    let used = b.binary_with(BinaryOp::Min, length, 8);
    let spare_bits = b.binary_with(BinaryOp::Mul, used, -8);
    let first = word_difference(b, arrays, anchor, BASE_OFFSET, Node::ZERO);
    let mut bits = b.binary(BinaryOp::Shl, first, spare_bits);
    if b.graph.range(length).1 > 8 {
        let last = word_difference(b, arrays, anchor, BASE_OFFSET - 8, length);
        let last = b.binary(BinaryOp::UShr, last, spare_bits);
        bits = b.binary(BinaryOp::Or, bits, last);
    }
    let test = Test(Cond::Eq, bits, b.graph.long(0));
    b.truth(test)
}

/// Compares the first and the last 16 bytes, which settles most cases. A call would take the registers of a loop.
fn are_long_arrays_equal(
    b: &mut Builder,
    arrays: [Node; 2],
    length: Node,
    by_kernel: impl Fn(&mut Builder) -> Step<Node>,
) -> Step<Node> {
    let by_ends = |b: &mut Builder| {
        let anchor = b.effect(Op::Anchor, &[]);
        let places = [
            (BASE_OFFSET, Node::ZERO),
            (BASE_OFFSET + 8, Node::ZERO),
            (BASE_OFFSET - 16, length),
            (BASE_OFFSET - 8, length),
        ];
        let differences = places.map(|(offset, index)| word_difference(b, arrays, anchor, offset, index));
        let bits = differences[1..].iter().fold(differences[0], |bits, &more| b.binary(BinaryOp::Or, bits, more));
        let (are_alike, is_all) = (Test(Cond::Eq, bits, b.graph.long(0)), Test(Cond::Le, length, b.graph.int(32)));
        b.choose(are_alike, 0.4, |b| b.choose(is_all, 0.7, |_| Ok(Node::ONE), &by_kernel), |_| Ok(Node::ZERO))
    };
    b.choose(Test(Cond::Eq, length, Node::ZERO), 0.05, |_| Ok(Node::ONE), by_ends)
}

/// The bits that differ in the eight bytes at `offset + index`, which `anchor` shows to lie inside both objects.
fn word_difference(b: &mut Builder, arrays: [Node; 2], anchor: Node, offset: u32, index: Node) -> Node {
    let index = b.cast(index, anchor, Stamp::LENGTH);
    let [x, y] = arrays.map(|array| b.load(Mem::new(Access::I64, offset, BYTES), Stamp::Any, array, index));
    b.binary(BinaryOp::Xor, x, y)
}

/// Most comparisons end within the first eight bytes.
fn compare(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let kernel = address(b, Kernel::Compare(Text::Latin1))?;
    with_fallback(b, call, |b, fallback| {
        let [x, y] = arguments(call);
        let ((x, x_length), (y, y_length)) = (with_length(b, fallback, x)?, with_length(b, fallback, y)?);
        let by_kernel = |b: &mut Builder| {
            // It declines only null.
            let answer = b.call_leaf(kernel, Alias::IMMUTABLE, Kind::Long, &[x, y]);
            Ok(b.convert(answer, Kind::Int))
        };
        if b.frequency() < INLINE_FREQUENCY || !b.cx.target.has_bit_counts {
            return by_kernel(b);
        }
        let common = b.binary(BinaryOp::Min, x_length, y_length);
        let by_length = |b: &mut Builder| Ok(b.binary(BinaryOp::Sub, x_length, y_length));
        let by_contents = |b: &mut Builder| {
            let (index, difference) = first_difference(b, [x, y]);
            let in_word = b.binary_with(BinaryOp::Min, common, 8);
            let go_on = |b: &mut Builder| b.choose(Test(Cond::Eq, in_word, common), 0.5, by_length, by_kernel);
            b.choose(Test(Cond::Lt, index, in_word), 0.8, |_| Ok(difference), go_on)
        };
        b.choose(Test(Cond::Gt, common, Node::ZERO), 0.99, by_contents, by_length)
    })
}

/// Where the first words of two arrays that are not empty differ, or else 8, and by how much the bytes there do.
fn first_difference(b: &mut Builder, arrays: [Node; 2]) -> (Node, Node) {
    let start = b.cast_here(Node::ZERO, Stamp::LENGTH);
    let words = arrays.map(|array| b.load(Mem::new(Access::I64, BASE_OFFSET, BYTES), Stamp::Any, array, start));
    let bits = b.binary(BinaryOp::Xor, words[0], words[1]);
    let bit = b.unary(UnaryOp::TrailingZeros, Kind::Int, bits);
    let shift = b.binary_with(BinaryOp::And, bit, 56);
    let [x, y] = words.map(|word| {
        let shifted = b.binary(BinaryOp::UShr, word, shift);
        let low = b.convert(shifted, Kind::Int);
        b.binary_with(BinaryOp::And, low, 0xff)
    });
    (b.binary_with(BinaryOp::UShr, bit, 3), b.binary(BinaryOp::Sub, x, y))
}

/// A constant of up to eight characters, which mostly stands for a set, is searched as one word.
fn index_of_char(b: &mut Builder, call: &Invocation) -> Step<Node> {
    const ONES: i64 = 0x0101_0101_0101_0101;
    let [text, wanted, from, end] = arguments(call);
    let length = b.known(text).object().non_null.then(|| b.length(text));
    let is_short = b.graph.as_constant(end).is_some_and(|end| (1..=8).contains(&end));
    if !(is_short && from == Node::ZERO && length == Some(end) && b.cx.target.has_bit_counts) {
        return super::kernels::call_kernel(b, call);
    }
    let (text, start) = (b.cast_non_null(text), b.cast_here(Node::ZERO, Stamp::LENGTH));
    let word = b.load(Mem::new(Access::I64, BASE_OFFSET, BYTES), Stamp::Any, text, start);
    let wanted = b.binary_with(BinaryOp::And, wanted, 0xff);
    let wanted = b.convert(wanted, Kind::Long);
    let repeated = b.binary_with(BinaryOp::Mul, wanted, ONES);
    let differences = b.binary(BinaryOp::Xor, word, repeated);
    // The first byte that is zero is the first to get its top bit from subtracting one.
    let (lowered, inverted) =
        (b.binary_with(BinaryOp::Add, differences, -ONES), b.binary_with(BinaryOp::Xor, differences, -1));
    let gained = b.binary(BinaryOp::And, lowered, inverted);
    let marks = b.binary_with(BinaryOp::And, gained, ONES << 7);
    let bit = b.unary(UnaryOp::TrailingZeros, Kind::Int, marks);
    let (index, none) = (b.binary_with(BinaryOp::UShr, bit, 3), b.graph.int(-1));
    Ok(b.select(Test(Cond::Lt, index, end), index, none))
}
