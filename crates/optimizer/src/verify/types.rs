//! Each node has the inputs and the result that `ir::Op` describes, and a stamp that suits its kind.

use smallvec::SmallVec;

use super::{Checked, Rule, vector_types};
use crate::ir::Kind::*;
use crate::ir::{AtomicOp, BinaryOp, CallTarget, Cond, Graph, Kind, Mem, Node, Op, Shape, Stamp, UnaryOp};

pub fn check(graph: &Graph, node: Node) -> Checked {
    let inputs: SmallVec<[Kind; 8]> = graph.inputs(node).iter().map(|&input| graph.kind(input)).collect();
    let fits = has_signature(graph, graph.op(node), &inputs, graph.kind(node));
    Rule::Types.require(fits, "the kinds of the inputs or of the result do not fit the operation", node)?;
    Rule::Types.require(fits_kind(graph.stamp(node), graph.kind(node)), "a stamp does not fit its kind", node)?;
    for &input in graph.inputs(node) {
        Rule::Types.require(is_canonical(graph, input), "a constant has bits beyond its kind", (node, input))?;
    }
    Ok(())
}

fn fits_kind(stamp: Stamp, kind: Kind) -> bool {
    match stamp {
        Stamp::Any => true,
        Stamp::Range(min, max) => kind.is_integer() && kind.limits().0 <= min && min <= max && max <= kind.limits().1,
        Stamp::Object(object) => matches!(kind, Ref | Narrow) && (object.class.is_some() || !object.exact),
    }
}

fn is_canonical(graph: &Graph, node: Node) -> bool {
    match (graph.as_constant(node), graph.kind(node)) {
        (Some(bits), Int) => i32::try_from(bits).is_ok(),
        (Some(bits), Float) => u32::try_from(bits).is_ok(),
        (Some(bits), Void | Ref | Narrow) => bits == 0,
        _ => true,
    }
}

fn has_signature(graph: &Graph, op: Op, inputs: &[Kind], result: Kind) -> bool {
    let is = |own_inputs: &[Kind], own_result: Kind| inputs == own_inputs && result == own_result;
    match (op, inputs) {
        (Op::Const(_) | Op::Object(_) | Op::Lanes(_) | Op::Virtual(_), _) => false,
        (Op::Parameter(_), []) => is_java(result),
        (Op::Phi, _) => result != Void && inputs.iter().all(|&input| input == result),
        (Op::Thread, _) => is(&[], Long),
        (Op::Unary(op), &[x]) => is_unary(op, x, result),
        (Op::Binary(op), &[x, y]) => x == result && is_binary(op, x, y),
        (Op::Fma, _) => result.is_floating() && inputs == [result; 3],
        (Op::Select(cond), &[x, y, then, otherwise]) => {
            can_compare(cond, x, y) && then == result && otherwise == result && is_scalar(result)
        }
        (Op::Vector(op), _) => vector_types::has_signature(op, inputs, result),
        (Op::Cast, _) => result != Void && inputs == [result, Void],
        (Op::Value(shape), [slots @ .., Int, Ref]) => result == Ref && fills(&graph.shapes[shape], slots),
        (Op::HeapCopy, _) => is(&[Ref], Ref),
        (Op::Compare(_), &[x, y]) => x == y && is_number(x) && result == Int,
        (Op::HubOf, _) => is(&[Ref], Long),
        (Op::Length, _) => is(&[Ref], Int),
        (Op::IsSubtype, _) => is(&[Long, Long], Int),
        (Op::New { .. } | Op::Exception, _) => is(&[], Ref),
        (Op::NewArray { .. }, _) => is(&[Long, Int], Ref),
        (Op::Escape | Op::Publish | Op::KeepAlive | Op::Lock | Op::Unlock | Op::Unwind, _) => is(&[Ref], Void),
        (Op::Anchor | Op::Checkpoint | Op::Fence(_) | Op::Poll, _) => is(&[], Void),
        (Op::Jump | Op::Catch | Op::Deoptimize(_) | Op::Unreachable, _) => is(&[], Void),
        (Op::Guard(cond, _) | Op::Branch(cond), &[x, y]) => can_compare(cond, x, y) && result == Void,
        (Op::Switch(_), _) => is(&[Int], Void),
        (Op::Return, []) => result == Void,
        (Op::Return, &[value]) => is_java(value) && result == Void,
        (Op::Call(call), _) => is_call(graph.calls[call].target, inputs, result),
        (_, [Ref | Long, Int | Long, operands @ ..]) => {
            op.mem().is_some_and(|mem| is_access(op, mem, operands, result))
        }
        _ => false,
    }
}

fn is_number(kind: Kind) -> bool {
    kind.is_integer() || kind.is_floating()
}

/// Whether a local variable can have this kind.
pub fn is_java(kind: Kind) -> bool {
    is_number(kind) || kind == Ref
}

fn is_scalar(kind: Kind) -> bool {
    is_java(kind) || kind == Narrow
}

fn fills(shape: &Shape, slots: &[Kind]) -> bool {
    shape.slots.iter().map(|(_, access)| access.kind()).eq(slots.iter().copied())
}

fn is_unary(op: UnaryOp, from: Kind, to: Kind) -> bool {
    use UnaryOp::*;
    match op {
        Neg | Abs => from == to && is_number(to),
        Not | ReverseBytes | ReverseBits => from == to && to.is_integer(),
        Sqrt | Floor | Ceil | Rint => from == to && to.is_floating(),
        LeadingZeros | TrailingZeros | BitCount => from.is_integer() && to == Int,
        SignExtend8 | SignExtend16 => (from, to) == (Int, Int),
        Convert => is_number(from) && is_number(to),
        ZeroExtend => (from, to) == (Int, Long),
        Reinterpret => is_java(from) && is_number(to) && from.bits() == to.bits(),
        FromHalf => (from, to) == (Int, Float),
        ToHalf => (from, to) == (Float, Int),
        Encode => (from, to) == (Ref, Narrow),
        Decode => (from, to) == (Narrow, Ref),
    }
}

fn is_binary(op: BinaryOp, x: Kind, y: Kind) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Rem | Min | Max => x == y && is_number(x),
        UnsignedDiv | UnsignedRem | And | Or | Xor => x == y && x.is_integer(),
        MulHigh | UnsignedMulHigh => (x, y) == (Long, Long),
        Shl | Shr | UShr | RotateLeft => x.is_integer() && y == Int,
    }
}

fn can_compare(cond: Cond, x: Kind, y: Kind) -> bool {
    use Cond::*;
    let fits = match cond {
        Eq | Ne => is_scalar(x),
        Lt | Ge | Gt | Le | Below | AboveEq | Above | BelowEq => x.is_integer(),
        FLt | FNotLt | FGt | FNotGt | FLe | FNotLe | FGe | FNotGe => x.is_floating(),
    };
    fits && x == y
}

fn is_call(target: CallTarget, inputs: &[Kind], result: Kind) -> bool {
    let has_java_kinds = inputs.iter().all(|&input| is_java(input)) && (result == Void || is_java(result));
    match target {
        CallTarget::Method(_) | CallTarget::Runtime(_) => has_java_kinds,
        CallTarget::Cell | CallTarget::Lending { .. } => has_java_kinds && inputs.last() == Some(&Long),
        CallTarget::Leaf(_) => !inputs.contains(&Void),
    }
}

/// `operands` are the inputs after the base and the index.
fn is_access(op: Op, mem: Mem, operands: &[Kind], result: Kind) -> bool {
    let data = mem.access.kind();
    match (op, operands) {
        (Op::Load(_), []) => result == data,
        (Op::Store(_), &[value]) => value == data && result == Void,
        (Op::Address(_), []) => result == Long,
        (Op::CardMark(_) | Op::Prefetch(_), []) => result == Void,
        (Op::Atomic(AtomicOp::CompareAndSet, _), _) => operands == [data, data] && result == Int,
        (Op::Atomic(AtomicOp::CompareAndExchange, _), _) => operands == [data, data] && result == data,
        (Op::Atomic(AtomicOp::Exchange | AtomicOp::Add, _), _) => operands == [data] && result == data,
        (Op::LoadLanes(selection, _), _) => result == data && vector_types::selects(selection, operands),
        (Op::StoreLanes(selection, _), [value, rest @ ..]) => {
            *value == data && result == Void && vector_types::selects(selection, rest)
        }
        _ => false,
    }
}
