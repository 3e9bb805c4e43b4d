//! Passes values to and from calls without allocating them.
//!
//! The giver writes the value as an image of an object in its thread's own memory, and passes that address. The taker
//! reads the parts before its next safepoint, which works for real objects too. Only a method's *lending variant*, a
//! second compilation, takes and returns images. A caller uses it if the method's cell has one for its signature.

use classfile::Access as Flags;
use classfile::bytecode;
use layout::{ClassId, header, thread};
use smallvec::SmallVec;

use super::{Builder, Invocation, Step, Stop};
use crate::Bailout;
use crate::emit::Test;
use crate::interface::{Lending, Lent};
use crate::ir::*;

/// A call that is rarer than this, per entry to the root method, is not worth a second compilation of its target.
const LEAST_FREQUENCY: f32 = 0.01;
/// The same for a target that takes values as objects, and may well keep them.
const GENERIC_FREQUENCY: f32 = 0.5;

impl Builder<'_> {
    /// The shape in which a parameter, or the result for `None`, is lent.
    fn lent_shape(&self, method: MethodId, parameter: Option<usize>, lent: Lent) -> Option<Shape> {
        self.cx.lendable_shape(match lent {
            Lent::No => return None,
            Lent::Declared => self.env.signature_class(method, parameter)?,
            Lent::Exactly(class) => class,
            Lent::Union => return Some(Shape::union(self.cx.object_class)),
        })
    }

    fn receiver_shape(&self, method: MethodId) -> Option<Shape> {
        let info = self.env.method(method);
        let is_whole = !info.access.contains(Flags::STATIC) && info.name != classfile::Name::INIT;
        self.cx.lendable_shape(info.holder).filter(|_| is_whole)
    }

    /// The declared class of a parameter, or of the result for `None`, if that says more than `Object`.
    fn declared_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        self.env.signature_class(method, parameter).filter(|&class| class != self.cx.object_class)
    }

    fn is_lendable(&self, class: ClassId) -> bool {
        self.cx.lendable_shape(class).is_some()
    }

    /// How a call could lend an argument. The declared type of a vector is abstract, so its own class counts.
    fn lent_argument(&self, method: MethodId, index: usize, argument: Node) -> Lent {
        if self.graph.kind(argument) != Kind::Ref {
            return Lent::No;
        }
        match self.declared_class(method, Some(index)) {
            Some(class) if self.is_lendable(class) => return Lent::Declared,
            Some(class) if self.is_union(argument) && self.env.class(class).is_sealed => return Lent::Union,
            // The method's loader may never have been asked for `VectorMask` itself.
            None if !self.is_vector_parameter(method, index) => return Lent::No,
            _ => {}
        }
        let is_vector = |&class: &ClassId| !self.cx.is_value_class(class) && self.is_lendable(class);
        self.known(argument).object().exact_class().filter(is_vector).map_or(Lent::No, Lent::Exactly)
    }

    /// A method that returns a vector is expected to return one of the class that it takes.
    fn lent_result(&self, invocation: &Invocation, parameters: &[Lent]) -> Lent {
        if invocation.result != Kind::Ref {
            return Lent::No;
        }
        let Some(class) = self.declared_class(invocation.method, None) else { return Lent::No };
        if self.is_lendable(class) {
            return Lent::Declared;
        }
        let fits = |lent: &Lent| matches!(*lent, Lent::Exactly(own) if self.env.is_subtype(own, class));
        parameters.iter().copied().find(fits).unwrap_or(Lent::No)
    }

    /// What a call could lend. `first` is the number of its first argument after the receiver.
    fn lending_for(&self, invocation: &Invocation, first: usize) -> Lending {
        // One image is kept for the receiver.
        let mut room = thread::LENT_IMAGES - 1;
        let mut parameters = Vec::new();
        for (index, &argument) in invocation.arguments[first..].iter().enumerate() {
            let lent = if room > 0 { self.lent_argument(invocation.method, index, argument) } else { Lent::No };
            room -= usize::from(lent != Lent::No);
            parameters.push(lent);
        }
        let result = self.lent_result(invocation, &parameters);
        // A method has one variant, so callers that agree by their declared types come first.
        if result == Lent::No
            && parameters.iter().all(|&lent| lent == Lent::No)
            && self.path.frequency >= GENERIC_FREQUENCY
        {
            let arguments = parameters.iter_mut().zip(&invocation.arguments[first..]).take(room);
            arguments.for_each(|(lent, &argument)| *lent = self.lent_as_object(argument));
        }
        Lending { result, parameters }
    }

    /// How a call could lend a value that it passes as an `Object` or an interface.
    fn lent_as_object(&self, argument: Node) -> Lent {
        let is_unboxed = matches!(self.graph.op(self.graph.uncast(argument)), Op::New { .. } | Op::Value(_) | Op::Phi);
        let lasts = |class| !self.env.class(class).has(layout::hub::flags::UNLOADABLE);
        let class =
            self.value_class_of(argument).filter(|&class| is_unboxed && self.is_lendable(class) && lasts(class));
        class.map_or(Lent::No, Lent::Exactly)
    }

    /// Makes a call through `cell` that lends what it can, if there is anything. Else it does nothing.
    pub(super) fn call_lending(&mut self, invocation: &Invocation, cell: Option<Node>) -> Step<Option<Node>> {
        let (method, info) = (invocation.method, self.env.method(invocation.method));
        let may_have_variant = (cell.is_some() || info.code.is_some()) && info.name != classfile::Name::INIT;
        if !self.cx.target.lends_values || !may_have_variant || self.path.frequency < LEAST_FREQUENCY {
            return Ok(None);
        }
        let first = usize::from(!info.access.contains(Flags::STATIC));
        let lending = self.lending_for(invocation, first);
        let is_lent = |index: usize| match index.checked_sub(first) {
            Some(parameter) => lending.parameters[parameter] != Lent::No,
            None => cell.is_none() && self.receiver_shape(method).is_some(),
        };
        // A bit for each argument that may be an image.
        let (mut arguments, mut may_save_boxing) = (0u64, lending.result != Lent::No);
        for (index, &argument) in invocation.arguments.iter().enumerate().take(64) {
            if is_lent(index) {
                arguments |= 1 << index;
                may_save_boxing |=
                    matches!(self.graph.op(self.graph.uncast(argument)), Op::New { .. } | Op::Value(_) | Op::Phi);
            }
        }
        if !may_save_boxing {
            return Ok(None);
        }
        let key = self.env.request_lending(method, &lending, cell.is_some());
        let cell = cell.unwrap_or_else(|| self.graph.long(method.0.into()));
        let inputs: SmallVec<[Node; 8]> = invocation.arguments.iter().copied().chain([cell]).collect();
        let result = self.emit_call(invocation, CallTarget::Lending { key, arguments }, &inputs)?;
        let Some(shape) = self.lent_shape(method, None, lending.result) else { return Ok(Some(result)) };

        // The states below are those of the next instruction.
        let (bci, height) = (self.scope().bci, self.path.frame.values.len() - invocation.slots);
        let may_speculate = self.may_speculate(Reason::ValueObject);
        let operands: SmallVec<[Node; 8]> = self.path.frame.values.drain(height..).collect();
        self.scope_mut().bci = bytecode::decode(&self.scope().code.bytecode, bci).1;
        let value = match lending.result {
            Lent::Exactly(class) => self.take_if_of_class(result, shape, class, (may_speculate, bci)),
            _ if may_speculate => self.take_unless_null(result, shape, bci),
            _ => self.take_result(result, shape),
        };
        self.scope_mut().bci = bci;
        let value = value?;
        self.path.frame.values.extend_from_slice(&operands);
        Ok(Some(value))
    }

    /// The callee may return an object of another class, but then a real one.
    fn take_if_of_class(
        &mut self,
        result: Node,
        shape: Shape,
        class: ClassId,
        (may_speculate, bci): (bool, u32),
    ) -> Step<Node> {
        let mut others = Vec::new();
        self.exit_if(Test::is_null(result), 0.001, result, &mut others)?;
        let object = self.cast_non_null(result);
        let mem = Mem::new(Access::U32, header::CLASS_OFFSET, Alias::THREAD).ordered(Order::Opaque);
        let (hub, expected) = (self.load(mem, Stamp::Any, object, Node::NO_INDEX), self.graph.hub(class));
        self.exit_if(Test(Cond::Ne, hub, expected), 0.001, result, &mut others)?;
        let value = self.take_result(object, shape)?;
        let mut exits = vec![(self.suspend(), value)];
        for (path, other) in others {
            self.run_arm(Some(path), &mut exits, |builder| {
                if may_speculate { builder.deoptimize_with_result(other, bci) } else { Ok(other) }
            })?;
        }
        self.merge_exits(exits)
    }

    /// Speculates that the call at `bci` gives no null.
    fn take_unless_null(&mut self, result: Node, shape: Shape, bci: u32) -> Step<Node> {
        let [null, present] = self.split(Test::is_null(result), 1e-6);
        self.run_arm(null, &mut Vec::new(), |builder| builder.deoptimize_with_result(Node::NULL, bci))?;
        self.resume(present.ok_or(Stop::Ended)?);
        self.take_result(result, shape)
    }

    fn deoptimize_with_result(&mut self, result: Node, bci: u32) -> Step<Node> {
        self.push(result);
        let state = self.exact_checkpoint();
        let next = std::mem::replace(&mut self.scope_mut().bci, bci);
        let ended = self.deoptimize_to(state, Reason::ValueObject);
        self.scope_mut().bci = next;
        ended
    }

    fn take_result(&mut self, result: Node, shape: Shape) -> Step<Node> {
        let value = self.take(result, shape)?;
        self.push(value);
        let state = self.exact_checkpoint();
        self.graph.set_state(value, Some(state));
        Ok(self.pop(1))
    }

    /// The value that an image, an object or null stands for. The caller gives it its state.
    fn take(&mut self, pointer: Node, shape: Shape) -> Step<Node> {
        let kinds: SmallVec<[Kind; 8]> =
            shape.slots.iter().map(|slot| slot.1.kind()).chain([Kind::Int, Kind::Ref]).collect();
        let inputs = self.unless_null(pointer, &kinds, |builder, object| {
            let mut parts = builder.read_parts(object, &shape, Order::Opaque);
            let mem = Mem::new(Access::I32, header::STATUS_OFFSET, Alias::THREAD).ordered(Order::Opaque);
            let status = builder.load(mem, Stamp::Any, object, Node::NO_INDEX);
            let lent = builder.graph.int(header::LENT as i32);
            parts.extend([Node::ONE, builder.select(Test(Cond::Eq, status, lent), Node::NULL, object)]);
            parts
        })?;
        let stamp = ObjectStamp { non_null: inputs[inputs.len() - 2] == Node::ONE, ..shape.stamp().object() };
        let shape = self.graph.shape(shape);
        self.has_allocated = true;
        Ok(self.pin(Op::Value(shape), Kind::Ref, Stamp::Object(stamp), &inputs))
    }

    /// In a lending variant, replaces the parameters that may be images. Gives the values, which need a state.
    pub(super) fn take_parameters(&mut self, arguments: &mut [Node]) -> Step<SmallVec<[Node; 8]>> {
        let (Some(lending), method) = (self.cx.lending.as_ref(), self.scope().method) else {
            return Ok(SmallVec::new());
        };
        // The lock would be taken after the place where a value may have to be boxed.
        if self.scope().info.access.contains(Flags::SYNCHRONIZED) {
            return Err(Stop::Bailout(Bailout::TooLarge));
        }
        let mut shapes = Vec::new();
        if arguments.len() > lending.parameters.len() {
            shapes.push(self.receiver_shape(method));
        }
        for (index, &lent) in lending.parameters.iter().enumerate() {
            let shape = self.lent_shape(method, Some(index), lent);
            if lent != Lent::No && shape.is_none() {
                return Err(Stop::Bailout(Bailout::TooLarge));
            }
            shapes.push(shape);
        }
        let mut values = SmallVec::new();
        for (argument, shape) in arguments.iter_mut().zip(shapes) {
            if let Some(shape) = shape {
                *argument = self.take(*argument, shape)?;
                values.push(*argument);
            }
        }
        // Boxing one of them must wait until all have been read.
        for &value in &values {
            let (from, to) = (self.graph.block_of(value), self.block);
            self.graph[from].nodes.retain(|node| *node != value);
            self.graph.append(to, value);
        }
        Ok(values)
    }
}
