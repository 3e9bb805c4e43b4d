//! Finds the values and vectors that are still allocated after boxing, and what needs each as a pointer.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use crate::context::Context;
use crate::ir::*;
use crate::remarks::{Remark, Use};

pub fn remark_on_boxes(cx: &Context, graph: &Graph, cfg: &Cfg) {
    if !cx.is_explaining() {
        return;
    }
    let nodes = || cfg.order.iter().flat_map(|&block| graph.all_nodes(block));
    let mut users = SecondaryMap::<Node, Vec<Node>>::new();
    nodes().for_each(|node| graph.inputs(node).iter().for_each(|&input| users[input].push(node)));
    for node in nodes() {
        let Op::New { class, is_value, .. } = graph.op(node) else { continue };
        if !is_value && cx.env.class(class).vector.is_none() {
            continue;
        }
        let frequency = |&(user, _): &(Node, Use)| cfg.frequency(graph.block_of(user));
        let hottest = uses(cx, graph, &users, node).into_iter().max_by(|a, b| frequency(a).total_cmp(&frequency(b)));
        let (user, cause) = hottest.unwrap_or((node, Use::Other));
        // A merge lies between instructions, so the place where the value was made says more.
        let place = cx.place_of(graph, user).filter(|_| !matches!(cause, Use::Merge));
        if let Some(place) = place.or_else(|| cx.place_of(graph, node)) {
            cx.remark_at(place, node.index()..node.index() + 1, Remark::Boxed(class, cause));
        }
    }
}

/// Looks through casts, and through the merges that boxing itself has made.
fn uses(cx: &Context, graph: &Graph, users: &SecondaryMap<Node, Vec<Node>>, object: Node) -> Vec<(Node, Use)> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![object], EntitySet::<Node>::new());
    while let Some(pointer) = pending.pop() {
        for &user in users[pointer].iter().filter(|&&user| seen.insert(user)) {
            let stored_in = || graph.stamp(graph.input(user, 0)).object().class;
            let cause = match graph.op(user) {
                Op::Phi if cx.origin_of(graph, user).is_some() => Use::Merge,
                Op::Cast | Op::Phi | Op::Select(_) if graph.kind(user) == Kind::Ref => {
                    pending.push(user);
                    continue;
                }
                Op::Store(_) if graph.input(user, 2) != pointer => continue,
                Op::Store(mem) if mem.alias.is_element() => Use::Element(stored_in()),
                Op::Store(mem) => Use::Field(stored_in(), mem.offset as u32),
                Op::Return => Use::Result,
                Op::Call(_) => argument_of(cx, user).unwrap_or(Use::Other),
                _ => continue,
            };
            found.push((user, cause));
        }
    }
    found
}

fn argument_of(cx: &Context, call: Node) -> Option<Use> {
    cx.remarks.made.borrow().iter().find_map(|(nodes, _, remark)| match *remark {
        Remark::NotInlined(callee, why) if nodes.contains(&call.index()) => Some(Use::Argument(callee, why)),
        _ => None,
    })
}
