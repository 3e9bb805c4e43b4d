//! Which loads may run in places that the program would not have run them in.

use crate::ir::*;

fn fits_new_array(graph: &Graph, array: Node, index: Node) -> bool {
    let (array, (least, greatest)) = (graph.uncast(array), graph.range(index));
    matches!(graph.op(array), Op::NewArray { .. }) && least >= 0 && greatest < graph.range(graph.input(array, 1)).0
}

/// Whether the load is safe wherever its operands are available. That is not so for `Unsafe`.
pub fn is_guarded_by_casts(graph: &Graph, load: Node, mem: Mem) -> bool {
    let (base, index) = (graph.input(load, 0), graph.input(load, 1));
    match (graph.kind(base), mem.alias) {
        (_, Alias::ANY | Alias::NATIVE) => false,
        (Kind::Ref, _) if index == Node::NO_INDEX => !mem.alias.is_element(),
        (Kind::Ref, _) => {
            graph.kind(index) == Kind::Int && (graph.op(index) == Op::Cast || fits_new_array(graph, base, index))
        }
        _ => {
            let is_fixed_part = index == Node::NO_INDEX && (mem.offset as u32) < layout::hub::vtable_offset(0);
            let is_class_word =
                |mem: Mem| mem.access == Access::U32 && mem.offset as u32 == layout::header::CLASS_OFFSET;
            let is_hub = match graph.op(base) {
                Op::Load(mem) => {
                    is_class_word(mem)
                        && mem.alias != Alias::ANY
                        && graph.kind(graph.input(base, 0)) == Kind::Ref
                        && graph.input(base, 1) == Node::NO_INDEX
                }
                op => op == Op::HubOf,
            };
            is_hub && is_fixed_part
        }
    }
}
