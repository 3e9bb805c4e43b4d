//! Copying, creating and measuring arrays of any type, and the library's index checks.

use crate::interface::Leaf;
use layout::flat::Encoding;
use layout::hub::{self, flags};
use layout::kernel::Kernel;
use layout::{ClassId, Storage};
use smallvec::SmallVec;

use super::classes::{constant_class, hub_of_mirror};
use super::fallback::{Fallback, address, speculate, with_fallback};
use super::{Intrinsic, Signature, arguments, flat_access, short_copies};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::emit::Test;
use crate::interface::ElementInfo;
use crate::ir::*;

/// A copy of a constant number of elements is made in line up to this many moves.
const MOST_MOVES: i64 = 8;
const REFERENCES: Alias = Alias::element(Access::Reference);

pub fn find(signature: Signature) -> Option<Intrinsic> {
    let takes_class = signature.descriptor.ends_with(b"Ljava/lang/Class;)[Ljava/lang/Object;");
    Some(match signature.name {
        b"arraycopy" => array_copy,
        b"copyOf" if takes_class => |b, call| {
            let [original, length, class] = arguments(call);
            copy_of_range(b, call, [original, Node::ZERO, length, class])
        },
        b"copyOfRange" if takes_class => |b, call| copy_of_range(b, call, arguments(call)),
        b"copyOfSpecialArray0" => |b, call| {
            with_fallback(b, call, |b, fallback| {
                let [source, from, end] = arguments(call);
                let source = fallback.require_non_null(b, source)?;
                copy_flat(b, fallback, [source, from, end])
            })
        },
        b"newArray" => new_array,
        b"getLength" => length,
        b"checkIndex" => check_index,
        _ => return flat_access::find(signature),
    })
}

/// The arguments of `System.arraycopy`.
#[derive(Clone, Copy)]
struct Copy {
    source: Node,
    from: Node,
    target: Node,
    to: Node,
    count: Node,
}

impl Copy {
    fn arguments(self) -> [Node; 5] {
        [self.source, self.from, self.target, self.to, self.count]
    }
}

fn array_class(b: &Builder, array: Node) -> Option<(ClassId, ElementInfo)> {
    let class = b.known(array).object().class?;
    Some((class, b.env.class(class).element?))
}

fn array_copy(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [source, from, target, to, count] = arguments(call);
    let copy = Copy { source, from, target, to, count };
    let any_array = address(b, Kernel::CopyAnyArray)?;
    let (source_class, target_class) = (array_class(b, source), array_class(b, target));
    with_fallback(b, call, |b, fallback| {
        match source_class.or(target_class) {
            Some((class, element)) if element.class.is_none() => {
                for array in [source, target] {
                    if b.known(array).object().class != Some(class) {
                        let array = fallback.require_non_null(b, array)?;
                        let test = b.class_test(array, class);
                        fallback.require(b, test)?;
                    }
                }
                copy_primitives(b, fallback, copy, element)?;
            }
            Some(_) if are_few_references(b, copy) => move_elements(b, fallback, copy, Access::Reference)?,
            known => {
                let writes = if known.is_some() && !b.may_be_special(target) { REFERENCES } else { Alias::ANY };
                fallback.call_kernel(b, any_array, writes, &copy.arguments())?;
            }
        }
        Ok(Node::NONE)
    })
}

fn is_few(b: &Builder, count: Node) -> bool {
    b.graph.as_constant(count).is_some_and(|count| (0..=MOST_MOVES).contains(&count))
}

fn are_distinct(b: &Builder, copy: Copy) -> bool {
    let (source, target) = (b.graph.uncast(copy.source), b.graph.uncast(copy.target));
    // Nothing that was computed before an allocation can be the new object.
    b.are_distinct(source, target) || matches!(b.graph.op(target), Op::NewArray { .. }) && source < target
}

/// Whether a few plain loads and stores, with no check of the elements, make the copy.
fn are_few_references(b: &Builder, copy: Copy) -> bool {
    let (source, target) = (b.known(copy.source).object(), b.known(copy.target).object());
    let Some((source_class, target_class)) = source.class.zip(target.class) else { return false };
    let is_plain = |stamp: ObjectStamp, class| {
        let info = b.env.class(class);
        let may_be_special = b.cx.target.has_value_classes && (!stamp.exact || info.has(flags::SPECIAL_ARRAY));
        info.has(flags::REFERENCE_ARRAY) && !may_be_special
    };
    is_few(b, copy.count)
        && are_distinct(b, copy)
        && target.exact
        && is_plain(source, source_class)
        && is_plain(target, target_class)
        && b.env.is_subtype(source_class, target_class)
}

/// Checks one side of a copy, and gives the array and the start cast so that accesses stay after the checks.
fn checked_range(b: &mut Builder, fallback: &mut Fallback, [array, start, count]: [Node; 3]) -> Step<(Node, Node)> {
    let array = fallback.require_non_null(b, array)?;
    let length = b.length(array);
    let last_start = b.binary(BinaryOp::Sub, length, count);
    fallback.require(b, Test(Cond::Ge, start, Node::ZERO))?;
    fallback.require(b, Test(Cond::Le, start, last_start))?;
    Ok((array, start))
}

/// Copies a constant number of elements, loading all before storing any.
fn move_elements(b: &mut Builder, fallback: &mut Fallback, copy: Copy, access: Access) -> Step {
    let (source, from) = checked_range(b, fallback, [copy.source, copy.from, copy.count])?;
    let (target, to) = checked_range(b, fallback, [copy.target, copy.to, copy.count])?;
    let anchor = b.effect(Op::Anchor, &[]);
    let index = |b: &mut Builder, start: Node, step: i64| {
        let index = b.binary_with(BinaryOp::Add, start, step);
        b.cast(index, anchor, Stamp::LENGTH)
    };
    let (mem, count) = (b.element_mem(access), b.graph.as_constant(copy.count).expect("a constant count"));
    let stamp = if access == Access::Reference { b.element_stamp(source) } else { Stamp::Any };
    let mut values = SmallVec::<[Node; 8]>::new();
    for step in 0..count {
        let index = index(b, from, step);
        values.push(b.load(mem, stamp, source, index));
    }
    let may_repeat = are_distinct(b, copy);
    for (step, value) in (0..).zip(values) {
        let index = index(b, to, step);
        if may_repeat {
            b.store(mem, target, index, value);
        } else {
            // `store` might leave a state between two stores, from which the whole copy would run again.
            let store = b.effect(Op::Store(mem), &[target, index, value]);
            b.note_effects(store);
        }
    }
    Ok(())
}

fn copy_primitives(b: &mut Builder, fallback: &mut Fallback, copy: Copy, element: ElementInfo) -> Step {
    let (access, shift) = (Access::from(element.storage), element.shift);
    if is_few(b, copy.count) {
        return move_elements(b, fallback, copy, access);
    }
    let target = b.graph.uncast(copy.target);
    let is_new = b.may_speculate(Reason::Intrinsic) && are_distinct(b, copy) && is_unseen(b, target);
    let kernel = if is_new {
        b.graph.set_op(target, Op::NewArray { shift, zeroed: false });
        Kernel::InitializePrimitives { shift }
    } else {
        Kernel::CopyPrimitives { shift }
    };
    let kernel = b.env.kernel(kernel).expect("copying needs no special instructions");
    let mut by_kernel = |b: &mut Builder| fallback.call_kernel(b, kernel, Alias::element(access), &copy.arguments());
    let is_text = is_new && access == Access::I8 && copy.to == Node::ZERO && b.known(copy.source).object().non_null;
    if is_text {
        let source = b.cast_non_null(copy.source);
        return short_copies::fill_new_bytes(b, [source, copy.from, target, copy.count], by_kernel);
    }
    by_kernel(b).map(drop)
}

/// Whether `array` has just been allocated, nothing has looked at its elements, and deoptimizing would forget it.
fn is_unseen(b: &mut Builder, array: Node) -> bool {
    if !matches!(b.graph.op(array), Op::NewArray { .. }) || b.graph.block_of(array) != b.block {
        return false;
    }
    let state = Some(b.checkpoint());
    let graph = &*b.graph;
    let is_blind = |&node: &Node| match graph.op(node) {
        Op::Guard(..) => graph.state(node) == state,
        Op::Load(mem) => mem.alias != Alias::ANY && !mem.alias.is_element(),
        op => op == Op::Anchor || graph.is_pure(node),
    };
    graph.state(array) == state && graph[b.block].nodes.iter().rev().take_while(|&&node| node != array).all(is_blind)
}

/// `class` is what is known of the array's class.
pub fn clone(b: &mut Builder, call: &Invocation, class: ClassId) -> Step<Node> {
    let element = b.env.class(class).element.expect("an array class");
    with_fallback(b, call, |b, fallback| {
        let source = b.witness(call.arguments[0]);
        let count = b.length(source);
        let copy_to = |target| Copy { source, from: Node::ZERO, target, to: Node::ZERO, count };
        if element.class.is_none() {
            let target = b.new_array(class, count);
            copy_primitives(b, fallback, copy_to(target), element)?;
            return Ok(target);
        }
        let (hub, mut exits) = (b.hub_of(source), Vec::new());
        let plain = if b.may_be_special(source) {
            let bits = b.load_fixed(Access::I32, hub, hub::FLAGS_OFFSET);
            let is_special = Test::is_true(b.binary_with(BinaryOp::And, bits, flags::SPECIAL_ARRAY.into()));
            let [special, plain] = b.split(is_special, 0.5);
            b.run_arm(special, &mut exits, |b| copy_flat(b, fallback, [source, Node::ZERO, count]))?;
            plain
        } else {
            Some(b.suspend())
        };
        let stamp = b.graph.stamp(source);
        b.run_arm(plain, &mut exits, |b| copy_to_new(b, fallback, [hub, count], stamp, copy_to))?;
        b.merge_exits(exits)
    })
}

/// A new array with a range of the elements of one that is not null, and likely flat.
fn copy_flat(b: &mut Builder, fallback: &mut Fallback, range @ [source, ..]: [Node; 3]) -> Step<Node> {
    let Some((class, shift)) = class_of_words(b, source) else { return copy_flat_in_leaf(b, fallback, range) };
    let (is_usual, mut exits) = (b.class_test(source, class), Vec::new());
    let [usual, other] = b.split(is_usual, 0.95);
    b.run_arm(usual, &mut exits, |b| copy_words(b, fallback, range, class, shift))?;
    b.run_arm(other, &mut exits, |b| copy_flat_in_leaf(b, fallback, range))?;
    b.merge_exits(exits)
}

/// The array's usual class and its shift, if an element of that is as good as a number, and zero for null.
fn class_of_words(b: &Builder, array: Node) -> Option<(ClassId, u8)> {
    let class = b.env.array_of(array_class(b, array)?.1.class?)?;
    let flat = b.env.class(class).flat.filter(|flat| flat.kind.is_nullable() && flat.element_shift() <= 3)?;
    let has_references = b.cx.value_shape(flat.class).slots.iter().any(|slot| slot.1 == Access::Reference);
    (matches!(flat.encoding, Encoding::Atomic { .. } | Encoding::Masked) && !has_references)
        .then(|| (class, flat.element_shift()))
}

fn copy_words(
    b: &mut Builder,
    fallback: &mut Fallback,
    [source, from, end]: [Node; 3],
    class: ClassId,
    shift: u8,
) -> Step<Node> {
    let (length, source_length) = (b.binary(BinaryOp::Sub, end, from), b.length(source));
    fallback.require(b, Test(Cond::BelowEq, from, source_length))?;
    fallback.require(b, Test(Cond::Ge, end, from))?;
    let is_long = b.is_long(length);
    let in_line = |b: &mut Builder, fallback: &mut Fallback| {
        let length = b.cast_here(length, Stamp::LENGTH);
        let (available, target) = (b.binary(BinaryOp::Sub, source_length, from), b.new_array(class, length));
        let copy = Copy { source, from, target, to: Node::ZERO, count: b.binary(BinaryOp::Min, available, length) };
        let kernel = b.env.kernel(Kernel::CopyPrimitives { shift }).expect("copying needs no special instructions");
        fallback.call_kernel(b, kernel, Alias::field(class, 0), &copy.arguments()).map(|_| target)
    };
    let ([long, short], mut exits) = (b.split(is_long, 0.2), Vec::new());
    b.run_arm(short, &mut exits, |b| in_line(b, fallback))?;
    b.run_arm(long, &mut exits, |b| copy_flat_in_leaf(b, fallback, [source, from, end]))?;
    b.merge_exits(exits)
}

fn copy_flat_in_leaf(b: &mut Builder, fallback: &mut Fallback, [source, from, end]: [Node; 3]) -> Step<Node> {
    let leaf = b.env.leaf(Leaf::CopyFlatRange);
    let copy = b.call_leaf(leaf, Alias::IMMUTABLE, Kind::Ref, &[source, from, end]);
    fallback.unless(b, Test::is_null(copy).negated(), 0.99)?;
    let stamp = ObjectStamp { non_null: true, ..b.known(source).object() };
    Ok(b.cast_here(copy, Stamp::Object(stamp)))
}

/// Makes an array of this hub and length, and the copy into it, whose ranges are known to be valid. The source is plain and has the
/// same hub, so the elements need no check.
fn copy_to_new(
    b: &mut Builder,
    fallback: &mut Fallback,
    [hub, length]: [Node; 2],
    stamp: Stamp,
    copy_to: impl Fn(Node) -> Copy,
) -> Step<Node> {
    let target = new_reference_array(b, hub, length, stamp);
    if are_few_references(b, copy_to(target)) {
        return move_elements(b, fallback, copy_to(target), Access::Reference).map(|()| target);
    }
    // Nothing leaves the code before the kernel, which declines only arrays so long that the runtime has made and zeroed them.
    if let Op::NewArray { shift, .. } = b.graph.op(target) {
        b.graph.set_op(target, Op::NewArray { shift, zeroed: false });
    }
    let kernel = b.env.kernel(Kernel::InitializeReferences).expect("copying needs no special instructions");
    fallback.call_kernel(b, kernel, REFERENCES, &copy_to(target).arguments()).map(|_| target)
}

/// For the hub of an array of references.
fn require_plain(b: &mut Builder, fallback: &mut Fallback, hub: Node) -> Step {
    if b.cx.target.has_value_classes { fallback.require_flags(b, hub, flags::SPECIAL_ARRAY, 0) } else { Ok(()) }
}

/// The hub is that of a plain array of references, and the length is not negative.
fn new_reference_array(b: &mut Builder, hub: Node, length: Node, stamp: Stamp) -> Node {
    if let Some(class) = b.as_hub(hub) {
        return b.new_array(class, length);
    }
    let op = Op::NewArray { shift: b.cx.target.heap.references.size_shift(), zeroed: true };
    let (length, stamp) = (b.witness(length), b.cx.both(stamp, any_reference_array(b)));
    b.allocate(op, stamp, &[hub, length])
}

fn any_reference_array(b: &Builder) -> Stamp {
    Stamp::Object(ObjectStamp { class: b.env.array_of(b.cx.object_class), exact: false, non_null: true })
}

fn copy_of_range(b: &mut Builder, call: &Invocation, [original, from, end, class]: [Node; 4]) -> Step<Node> {
    let any_array = address(b, Kernel::CopyAnyArray)?;
    let element = constant_class(b, class).map(|class| b.env.class(class).element.and_then(|element| element.class));
    let own_element = b.as_mirror(b.graph.uncast(class)).and(array_class(b, original)).and_then(|it| it.1.class);
    let is_flat = own_element.is_some_and(|it| b.cx.is_value_class(it) && b.cx.is_leaf(it));
    let may_hold_no_pointers = |element: Option<ClassId>| element.is_none_or(|element| b.cx.is_value_class(element));
    if is_flat || element.is_some_and(may_hold_no_pointers) {
        return Err(Stop::Decline);
    }
    with_fallback(b, call, |b, fallback| {
        let source = fallback.require_non_null(b, original)?;
        let references = any_reference_array(b);
        let source = b.cast_here(source, references);
        let (hub, stamp) = match b.as_mirror(b.graph.uncast(class)) {
            Some(hub) if b.graph.op(hub) == Op::HubOf => hub_of_copy(b, hub),
            _ => {
                let class = fallback.require_non_null(b, class)?;
                (hub_of_mirror(b, class), Stamp::Any)
            }
        };
        if stamp.object().class.is_some_and(|class| b.env.class(class).has(flags::REFERENCE_ARRAY)) {
            require_plain(b, fallback, hub)?;
        } else {
            fallback.require_flags(b, hub, flags::REFERENCE_ARRAY | flags::SPECIAL_ARRAY, flags::REFERENCE_ARRAY)?;
        }
        fallback.require(b, Test(Cond::Ge, from, Node::ZERO))?;
        fallback.require(b, Test(Cond::Ge, end, from))?;
        let (length, source_length) = (b.binary(BinaryOp::Sub, end, from), b.length(source));
        let length =
            if b.graph.range(length).0 < 0 { b.cast_here(length, Stamp::Range(0, i32::MAX.into())) } else { length };
        fallback.require(b, Test(Cond::Le, from, source_length))?;
        let available = b.binary(BinaryOp::Sub, source_length, from);
        let count = b.binary(BinaryOp::Min, available, length);
        leave_values_to_runtime(b, fallback, [source, from, count], length)?;
        let copy_to = |target| Copy { source, from, target, to: Node::ZERO, count };
        let is_alike = Test(Cond::Eq, b.hub_of(source), hub);
        let ([alike, other], mut exits) = (b.split(is_alike, 0.9), Vec::new());
        b.run_arm(alike, &mut exits, |b| copy_to_new(b, fallback, [hub, length], stamp, copy_to))?;
        b.run_arm(other, &mut exits, |b| {
            let target = new_reference_array(b, hub, length, stamp);
            if are_few_references(b, copy_to(target)) {
                return move_elements(b, fallback, copy_to(target), Access::Reference).map(|()| target);
            }
            fallback.call_kernel(b, any_array, REFERENCES, &copy_to(target).arguments()).map(|_| target)
        })?;
        b.merge_exits(exits)
    })
}

/// The hub and the stamp for an array of the class that `hub` was loaded for. The copy of a facade is no facade.
fn hub_of_copy(b: &mut Builder, hub: Node) -> (Node, Stamp) {
    let original = b.graph.input(hub, 0);
    if !b.may_be_special(original) {
        return (hub, b.known(original));
    }
    let (is_facade, ordinary) = (b.has_flag(hub, flags::FACADE), b.load_fixed(Access::U32, hub, hub::TYPE_ID_OFFSET));
    (b.select(is_facade, ordinary, hub), Stamp::Object(b.array_type(original)))
}

/// A long copy of values may become an adaptive array. `from` is not negative, and `count` elements follow it.
fn leave_values_to_runtime(
    b: &mut Builder,
    fallback: &mut Fallback,
    [source, from, count]: [Node; 3],
    length: Node,
) -> Step {
    if !b.cx.may_be_value(b.element_stamp(source).object()) {
        return Ok(());
    }
    let look_at_first = |b: &mut Builder| {
        let hub = b.hub_of(source);
        let is_special = b.has_flag(hub, flags::SPECIAL_ARRAY);
        fallback.unless(b, is_special.negated(), 0.9)?;
        fallback.unless(b, Test(Cond::Gt, count, Node::ZERO), 0.99)?;
        let index = b.cast_here(from, Stamp::LENGTH);
        let first = b.load(b.element_mem(Access::Reference), Stamp::Any, source, index);
        let check = |b: &mut Builder| {
            let first = b.cast_non_null(first);
            let is_value = b.value_test(first);
            fallback.unless(b, is_value.negated(), 0.9).map(|()| Node::NONE)
        };
        b.choose(Test::is_null(first), 0.1, |_| Ok(Node::NONE), check)
    };
    let is_long = b.is_long(length);
    b.choose(is_long, 0.05, look_at_first, |_| Ok(Node::NONE)).map(drop)
}

fn new_array(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [element, length] = arguments(call);
    let class = constant_class(b, element).map(|element| b.env.array_of(element).ok_or(Stop::Decline)).transpose()?;
    with_fallback(b, call, |b, fallback| {
        fallback.require(b, Test(Cond::Ge, length, Node::ZERO))?;
        if let Some(class) = class {
            return b.new_array_of_any_layout(class, length);
        }
        if b.cx.target.has_value_classes {
            let is_long = b.is_long(length);
            fallback.unless(b, is_long.negated(), 0.95)?;
        }
        let element = fallback.require_non_null(b, element)?;
        let element = hub_of_mirror(b, element);
        let hub = b.load(Mem::new(Access::U32, hub::ARRAY_OFFSET, Alias::NATIVE), Stamp::Any, element, Node::NO_INDEX);
        let exists = Test(Cond::Ne, hub, b.graph.long(0));
        fallback.unless(b, exists, 0.99)?;
        Ok(new_reference_array(b, hub, length, Stamp::Any))
    })
}

/// `Unsafe.allocateUninitializedArray0`, whose caller has checked the arguments.
pub fn new_uninitialized(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [_, element, length] = arguments(call);
    let class = constant_class(b, element).and_then(|element| b.env.array_of(element)).ok_or(Stop::Decline)?;
    let Some(ElementInfo { storage: Storage::Primitive(_), shift, .. }) = b.env.class(class).element else {
        return Err(Stop::Decline);
    };
    speculate(b, Test(Cond::Ge, length, Node::ZERO))?;
    let inputs = [b.graph.hub(class), b.witness(length)];
    Ok(b.allocate(Op::NewArray { shift, zeroed: false }, Stamp::exactly(class), &inputs))
}

fn length(b: &mut Builder, call: &Invocation) -> Step<Node> {
    with_fallback(b, call, |b, fallback| {
        let mut array = fallback.require_non_null(b, call.arguments[0])?;
        if array_class(b, array).is_some() {
            return Ok(b.length(array));
        }
        let hub = b.hub_of(array);
        fallback.require_flags(b, hub, flags::ARRAY, flags::ARRAY)?;
        // No cast can say "some array", so the load itself must stay here.
        array = b.witness(array);
        let mem = Mem::new(Access::I32, layout::array::LENGTH_OFFSET, Alias::ANY).ordered(Order::Opaque);
        Ok(b.load(mem, Stamp::LENGTH, array, Node::NO_INDEX))
    })
}

/// The same guard as an array access has, so that loops treat both alike.
fn check_index(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [index, length] = arguments(call);
    if !b.may_speculate(Reason::BoundsCheck) {
        return Err(Stop::Decline);
    }
    let kind = b.graph.kind(length);
    let zero = b.graph.constant(kind, 0);
    b.guard(Test(Cond::Ge, length, zero), Reason::BoundsCheck)?;
    let length = b.witness(length);
    let anchor = b.guard(Test(Cond::Below, index, length), Reason::BoundsCheck)?;
    let last = (b.graph.range(length).1 - 1).max(0);
    Ok(b.cast(index, anchor, Stamp::Range(0, last)))
}
