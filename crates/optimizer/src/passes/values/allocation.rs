//! The code that turns the parts of a value into a pointer.

use layout::adaptive::tagged;
use layout::hub::flags;
use layout::{array, header};
use smallvec::SmallVec;

use super::Parts;
use crate::emit::{Emitter, Test};
use crate::interface::Constant;
use crate::ir::*;

/// The ways on which a value gets its pointer.
#[derive(Default)]
struct Ways {
    blocks: SmallVec<[Block; 4]>,
    pointers: SmallVec<[Node; 4]>,
}

impl Ways {
    /// Adds a way for when the test holds, unless it never does. The emitter goes on where it fails.
    fn add_if(&mut self, e: &mut Emitter, test: Test, probability: f32, pointer: impl FnOnce(&mut Emitter) -> Node) {
        let test = e.simplify_test(test);
        if e.decide(test) == Some(false) {
            return;
        }
        let [then, otherwise] = e.branch(test, probability);
        e.block = then;
        self.pointers.push(pointer(e));
        self.blocks.push(std::mem::replace(&mut e.block, otherwise));
    }
}

/// Null, the object that the value came from, the library's cached box, or else a new object.
pub fn allocate_unless_existing(e: &mut Emitter, parts: &Parts, state: State) -> Node {
    let shape = e.graph.shapes[parts.shape].clone();
    let mut ways = Ways::default();
    ways.add_if(e, Test::is_true(parts.present).negated(), 0.02, |_| Node::NULL);
    ways.add_if(e, Test::is_null(parts.existing).negated(), 0.3, |_| parts.existing);
    if let Some(cache) = shape.cache.or_else(|| e.cx.box_cache(shape.class)) {
        let index = e.binary_with(BinaryOp::Sub, parts.slots[0], cache.low.into());
        let length = e.graph.constant(e.graph.kind(index), cache.length.into());
        ways.add_if(e, Test(Cond::Below, index, length), 0.5, |e| load_cached(e, &shape, cache, index));
    }
    let object = if shape.is_union() { allocate_union } else { allocate }(e, &shape, &parts.slots, state);
    if ways.blocks.is_empty() {
        return object;
    }
    ways.blocks.push(e.block);
    ways.pointers.push(object);
    let merge = e.join(ways.blocks);
    let stamp = ObjectStamp { non_null: !ways.pointers.contains(&Node::NULL), ..shape.stamp().object() };
    e.graph.add_phi(merge, Kind::Ref, Stamp::Object(stamp), &ways.pointers)
}

/// The index has been checked.
fn load_cached(e: &mut Emitter, shape: &Shape, cache: BoxCache, index: Node) -> Node {
    let array = e.constant(Constant::Object(cache.array));
    let index = e.convert(index, Kind::Int);
    let index = e.cast_here(index, Stamp::Range(0, i64::from(cache.length) - 1));
    let element = Mem::element(Access::Reference, e.cx.target.heap.references.size_shift());
    e.pin(Op::Load(Mem { alias: Alias::IMMUTABLE, ..element }), Kind::Ref, Stamp::exactly(shape.class), &[array, index])
}

fn allocate(e: &mut Emitter, shape: &Shape, slots: &[Node], state: State) -> Node {
    let info = e.cx.env.class(shape.class);
    let op = Op::New { class: shape.class, size: info.instance_size, is_value: info.has(flags::VALUE), filled: 0 };
    let object = e.pin(op, Kind::Ref, Stamp::exactly(shape.class), &[]);
    e.graph.set_state(object, Some(state));
    for (&(offset, access), &slot) in shape.slots.iter().zip(slots) {
        let mem = Mem::new(access, offset, Alias::field(shape.class, offset)).ordered(Order::Initializing);
        e.effect(Op::Store(mem), &[object, Node::NO_INDEX, slot]);
    }
    if e.cx.target.reorders_stores {
        e.effect(Op::Publish, &[object]);
    }
    object
}

/// Takes room for the largest case as a `long[]`, and then makes that the value. What is left over stays unused.
fn allocate_union(e: &mut Emitter, shape: &Shape, slots: &[Node], state: State) -> Node {
    let longs = e.cx.env.boot_class("[J").expect("the primitive arrays are loaded");
    let inputs = [e.graph.hub(longs), e.graph.int(((tagged::SIZE - array::BASE_OFFSET) / 8) as i32)];
    let object = e.pin(Op::NewArray { shift: 3, zeroed: false }, Kind::Ref, Stamp::NON_NULL, &inputs);
    e.graph.set_state(object, Some(state));
    let class = e.binary_with(BinaryOp::Shl, slots[0], (8 * header::CLASS_OFFSET).into());
    let head = e.binary_with(BinaryOp::Or, class, header::VALUE_BIT.into());
    for (offset, &word) in [0].into_iter().chain(tagged::WORDS).zip([head].iter().chain(&slots[1..])) {
        let mem = Mem::new(Access::I64, offset, Alias::field(shape.class, offset)).ordered(Order::Initializing);
        e.effect(Op::Store(mem), &[object, Node::NO_INDEX, word]);
    }
    if e.cx.target.reorders_stores {
        e.effect(Op::Publish, &[object]);
    }
    object
}
