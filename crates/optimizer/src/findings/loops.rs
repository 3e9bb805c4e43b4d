//! Remarks on the loops over arrays that the vectorizer refuses.

use crate::context::Context;
use crate::ir::*;
use crate::remarks::{Remark, Why};

/// By words of the vectorizer's reason. Other reasons mostly mean that the loop is no work for vectors at all.
const ADVICE: [(&str, &str); 6] = [
    ("floating-point sum", "If another order of rounding will do, write the sum with the Vector API."),
    ("divides integers", "Only ints are divided in vectors, by one divisor for the whole loop."),
    ("comes after a store", "Check the data in a loop of its own, before the one that stores."),
    ("leave gaps", "Store the elements in between too, or keep each kind of element in an array of its own."),
    ("both directions", "Write to a second array."),
    ("might be the same", "Split the loop, so that each part writes fewer arrays."),
];

pub fn remark_on_scalar_loop(cx: &Context, graph: &Graph, body: impl Iterator<Item = Node>, cause: &'static str) {
    if !cx.is_explaining() {
        return;
    }
    let advice = ADVICE.iter().find(|(words, _)| cause.contains(words)).map_or("", |(_, advice)| advice);
    let is_on_numbers = |mem: Mem| mem.alias.is_element() && mem.access != Access::Reference;
    let accesses = body.filter(|&node| graph.op(node).mem().is_some_and(is_on_numbers));
    if let Some(access) = accesses.max_by_key(|&node| matches!(graph.op(node), Op::Store(_))) {
        cx.remark(graph, access, Remark::ScalarLoop(Why { cause, advice }));
    }
}
