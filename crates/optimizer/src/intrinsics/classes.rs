//! Questions about classes, answered from their hubs, or at once if the class is a constant.

use classfile::{Access as Flags, VmAnnotations};
use layout::ClassId;
use layout::hub::{self, flags};

use super::fallback::{Fallback, speculate, with_fallback};
use super::{Intrinsic, Signature, arguments};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::emit::Test;
use crate::interface::Initialization;
use crate::ir::*;

pub fn find(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"isInstance" => is_instance,
        b"isAssignableFrom" => is_assignable_from,
        b"cast" => cast,
        b"getSuperclass" => superclass,
        b"getCallerClass" => caller_class,
        _ => return None,
    })
}

/// The class that a constant `java.lang.Class` stands for.
pub fn constant_class(b: &Builder, mirror: Node) -> Option<ClassId> {
    b.env.mirrored_class(b.graph.as_object(b.graph.uncast(mirror))?)
}

/// The mirror must be cast to not null.
pub fn hub_of_mirror(b: &mut Builder, mirror: Node) -> Node {
    b.load_fixed(Access::U32, mirror, hub::MIRROR_HUB_OFFSET)
}

/// Whether an object that is not null is an instance of the mirror's class.
fn instance_test(b: &mut Builder, object: Node, mirror: Node) -> Test {
    let object = b.cast_non_null(object);
    match constant_class(b, mirror) {
        Some(class) if b.env.class(class).has(flags::PRIMITIVE) => Test::is_true(Node::ZERO),
        Some(class) => b.instance_test(object, class),
        None => {
            let (hub, of) = (b.hub_of(object), hub_of_mirror(b, mirror));
            b.subtype_test(hub, of)
        }
    }
}

fn is_instance(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [mirror, object] = arguments(call);
    let test = |b: &mut Builder| {
        let test = instance_test(b, object, mirror);
        Ok(b.truth(test))
    };
    b.choose(Test::is_null(object), 0.05, |_| Ok(Node::ZERO), test)
}

fn is_assignable_from(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [mirror, other] = arguments(call);
    with_fallback(b, call, |b, fallback| {
        let other = fallback.require_non_null(b, other)?;
        if let Some((of, class)) = constant_class(b, mirror).zip(constant_class(b, other)) {
            return Ok(if b.env.is_subtype(class, of) { Node::ONE } else { Node::ZERO });
        }
        let (hub, of) = (hub_of_mirror(b, other), hub_of_mirror(b, mirror));
        let test = b.subtype_test(hub, of);
        Ok(b.truth(test))
    })
}

fn cast(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [mirror, object] = arguments(call);
    let class = constant_class(b, mirror);
    if class.is_some_and(|class| b.cx.is_instance(b.known(object).object(), class) == Some(true)) {
        return Ok(b.witness(object));
    }
    if !b.may_speculate(Reason::Intrinsic) || class.is_some_and(|class| b.env.class(class).has(flags::PRIMITIVE)) {
        return Err(Stop::Decline);
    }
    if b.may_speculate(Reason::NullProfile) && b.decide(Test::is_null(object)).is_none() {
        b.guard(Test::is_null(object).negated(), Reason::NullProfile)?;
    }
    let check = |b: &mut Builder| {
        let test = instance_test(b, object, mirror);
        speculate(b, test).map(|_| Node::NONE)
    };
    b.choose(Test::is_null(object), 0.05, |_| Ok(Node::NONE), check)?;
    Ok(class.map_or(object, |class| b.cast_to(object, Stamp::Object(b.cx.instance_of(class)))))
}

fn superclass(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [mirror] = arguments(call);
    if let Some(info) = constant_class(b, mirror).map(|class| b.env.class(class)) {
        let superclass = info.superclass.filter(|_| !info.has(flags::INTERFACE | flags::PRIMITIVE));
        return Ok(superclass.map_or(Node::NULL, |class| b.mirror(class)));
    }
    with_fallback(b, call, |b, fallback| {
        let hub = hub_of_mirror(b, mirror);
        let is_unusual = b.has_flag(hub, flags::ARRAY | flags::PRIMITIVE | flags::INTERFACE);
        let object_or_none = |b: &mut Builder| {
            let is_array = b.has_flag(hub, flags::ARRAY);
            b.choose(is_array, 0.3, |b| Ok(b.mirror(b.cx.object_class)), |_| Ok(Node::NULL))
        };
        b.choose(is_unusual, 0.1, object_or_none, |b| superclass_in_display(b, fallback, hub))
    })
}

/// A class that is in its own display has its superclass in the entry before.
fn superclass_in_display(b: &mut Builder, fallback: &mut Fallback, hub: Node) -> Step<Node> {
    let own = b.load_fixed(Access::U32, hub, hub::CHECK_OFFSET_OFFSET);
    let first = b.graph.long(hub::display_offset(0).into());
    fallback.require(b, Test(Cond::Ge, own, first))?;
    let parent = |b: &mut Builder| {
        let before = b.binary_with(BinaryOp::Add, own, -4);
        let before = b.cast_here(before, Stamp::Any);
        let parent = b.value(Op::Load(Mem::immutable(Access::U32, 0)), Kind::Long, &[hub, before]);
        Ok(b.mirror_of(parent))
    };
    b.choose(Test(Cond::Eq, own, first), 0.3, |_| Ok(Node::NULL), parent)
}

/// Known when the method that asks has been inlined, unless into the code behind reflection or a method handle.
fn caller_class(b: &mut Builder, _: &Invocation) -> Step<Node> {
    let caller = b.env.method(b.inlined_methods().nth(1).ok_or(Stop::Decline)?);
    let name = b.env.class(caller.holder).name.0;
    let is_reflection = name == b"java/lang/reflect/Method" || name.starts_with(b"jdk/internal/reflect/");
    if is_reflection || caller.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED) {
        return Err(Stop::Decline);
    }
    Ok(b.mirror(caller.holder))
}

/// `Unsafe.allocateInstance`, which is how a method handle calls a constructor.
pub fn allocate_instance(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let class = constant_class(b, call.arguments[1]).ok_or(Stop::Decline)?;
    let info = b.env.class(class);
    let is_instantiable = !info.access.intersects(Flags::ABSTRACT | Flags::INTERFACE) && info.name != "java/lang/Class";
    if !is_instantiable || info.initialization != Initialization::Done {
        return Err(Stop::Decline);
    }
    Ok(b.new_instance(class))
}
