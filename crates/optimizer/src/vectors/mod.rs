//! The Vector API: turns the calls of `VectorSupport` into operations on vectors.
//!
//! The library inlines down to one such call, whose arguments name a concrete class. Its operands are unboxed, and its
//! result is an `Op::Value`; so the next operation finds the lanes at once, and a box is made only if it escapes.
//! A shape that is wider than the CPU's registers is split into parts (`lanes`).

mod arithmetic;
mod boxes;
mod convert;
mod fallbacks;
mod lanes;
mod masks;
mod memory;
mod shuffles;

use layout::ClassId;
use layout::vector::VectorLayout;

pub use self::fallbacks::fallback_remark;
use self::fallbacks::{VARYING_OPERATOR, VARYING_SPECIES, decline};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::builder::{Intrinsic, Signature};
use crate::emit::Test;
use crate::ir::*;

/// The intrinsic for a method of the library.
pub fn find(Signature { class, name, .. }: Signature) -> Option<Intrinsic> {
    macro_rules! table {
        ($($name:literal => $method:ident,)*) => {
            match name {
                $($name => Some(|builder, call| Operation { builder, call }.$method()),)*
                _ => None,
            }
        };
    }
    match class {
        b"jdk/internal/vm/vector/VectorSupport" => table! {
            b"fromBitsCoerced" => coerce_bits,
            b"indexVector" => add_index,
            b"unaryOp" => unary,
            b"binaryOp" => binary,
            b"ternaryOp" => ternary,
            b"broadcastInt" => shift_all,
            b"reductionCoerced" => reduce,
            b"libraryUnaryOp" => call_library,
            b"libraryBinaryOp" => call_library,
            b"indexPartiallyInUpperRange" => mask_below_limit,
            b"maskReductionCoerced" => reduce_mask,
            b"test" => test_mask,
            b"compare" => compare_vectors,
            b"blend" => blend_vectors,
            b"extract" => extract_lane,
            b"insert" => insert_lane,
            b"rearrangeOp" => rearrange,
            b"selectFromOp" => select_from_one,
            b"selectFromTwoVectorOp" => select_from_two,
            b"compressExpandOp" => compress_or_expand,
            b"sliceOp" => slice,
            b"convert" => convert_payload,
            b"load" => load,
            b"loadMasked" => load_masked,
            b"loadWithMap" => gather,
            b"store" => store,
            b"storeMasked" => store_masked,
            b"storeWithMap" => scatter,
            b"maybeRebox" => same_object,
        },
        b"jdk/internal/vm/vector/VectorSupport$VectorPayload" => table! {
            b"<init>" => initialize_box,
            b"getPayload" => copy_payload,
        },
        // JDK 25 has no `sliceOp`.
        _ if layout::vector::is_library(class) => table! {
            b"sliceTemplate" => slice_at_constant,
        },
        _ => None,
    }
}

/// A concrete class of vectors, masks or shuffles.
#[derive(Clone, Copy)]
struct Payload {
    class: ClassId,
    layout: VectorLayout,
}

/// One call that is being replaced. Arguments are named by their numbers.
struct Operation<'b, 'a> {
    builder: &'b mut Builder<'a>,
    call: &'b Invocation,
}

impl Operation<'_, '_> {
    fn argument(&self, number: usize) -> Node {
        self.call.arguments[number]
    }

    fn constant_argument(&self, number: usize) -> Step<i64> {
        let graph = &*self.builder.graph;
        graph.as_constant(graph.uncast(self.argument(number))).ok_or_else(|| decline(self.builder, VARYING_OPERATOR))
    }

    fn payload_of(&self, class: ClassId) -> Step<Payload> {
        Ok(Payload { class, layout: self.builder.env.class(class).vector.ok_or(Stop::Decline)? })
    }

    /// The class that an argument of the type `Class` names.
    fn payload(&self, number: usize) -> Step<Payload> {
        let mirror = self.builder.graph.as_object(self.builder.graph.uncast(self.argument(number)));
        let class = mirror.and_then(|mirror| self.builder.env.mirrored_class(mirror));
        self.payload_of(class.ok_or_else(|| decline(self.builder, VARYING_SPECIES))?)
    }

    /// The exact class of an argument.
    fn payload_in(&self, number: usize) -> Step<Payload> {
        let stamp = self.builder.known(self.argument(number)).object();
        self.payload_of(stamp.exact_class().ok_or_else(|| decline(self.builder, VARYING_SPECIES))?)
    }

    fn same_object(&mut self) -> Step<Node> {
        Ok(self.argument(0))
    }

    /// Runs `compile` with the operation's number, which is the first argument. If that is no constant, each of
    /// `usual` gets a branch, and the rest are left to the library.
    fn with_operator(&mut self, usual: &[i64], compile: &dyn Fn(&mut Operation, i64) -> Step<Node>) -> Step<Node> {
        if let Ok(number) = self.constant_argument(0) {
            return compile(self, number);
        }
        let Some((&number, others)) = usual.split_first() else { return self.builder.invoke_original(self.call) };
        let (call, test) = (self.call, Test(Cond::Eq, self.argument(0), self.builder.graph.int(number as i32)));
        let matched = |builder: &mut Builder| match compile(&mut Operation { builder, call }, number) {
            Err(Stop::Decline) => builder.invoke_original(call),
            result => result,
        };
        let probability = if others.is_empty() { 0.9 } else { 1.0 / usual.len() as f32 };
        let otherwise = |builder: &mut Builder| Operation { builder, call }.with_operator(others, compile);
        self.builder.choose(test, probability, matched, otherwise)
    }
}
