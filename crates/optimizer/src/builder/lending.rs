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

impl Builder<'_> {
    /// The shape in which a parameter, or the result for `None`, is lent.
    fn lent_shape(&self, method: MethodId, parameter: Option<usize>, lent: Lent) -> Option<Shape> {
        self.cx.lendable_shape(match lent {
            Lent::No => return None,
            Lent::Declared => self.env.signature_class(method, parameter)?,
            Lent::Exactly(class) => class,
        })
    }

    fn receiver_shape(&self, method: MethodId) -> Option<Shape> {
        let info = self.env.method(method);
        let is_whole = !info.access.contains(Flags::STATIC) && info.name != classfile::Name::INIT;
        self.cx.lendable_shape(info.holder).filter(|_| is_whole)
    }

    /// What a call could lend. The declared type of a vector is abstract, so the arguments' own classes count.
    fn lending_for(&self, invocation: &Invocation, first: usize) -> Lending {
        let method = invocation.method;
        let declared =
            |parameter| self.env.signature_class(method, parameter).filter(|&class| class != self.cx.object_class);
        let is_concrete = |class: ClassId| self.cx.lendable_shape(class).is_some();
        let mut room = thread::LENT_IMAGES - 1;
        let parameters = invocation.arguments[first..].iter().enumerate().map(|(index, &argument)| {
            let stamp = self.known(argument).object();
            let own = stamp.class.filter(|&class| stamp.exact && !self.cx.is_value_class(class) && is_concrete(class));
            let lent =
                match (self.graph.kind(argument) == Kind::Ref && room > 0).then(|| declared(Some(index))).flatten() {
                    Some(class) if is_concrete(class) => Lent::Declared,
                    Some(_) => own.map_or(Lent::No, Lent::Exactly),
                    // The method's loader may never have been asked for `VectorMask` itself.
                    None if room > 0 && self.is_vector_parameter(method, index) => own.map_or(Lent::No, Lent::Exactly),
                    None => Lent::No,
                };
            room -= usize::from(lent != Lent::No);
            lent
        });
        let parameters: Vec<Lent> = parameters.collect();
        let result = match (invocation.result == Kind::Ref).then(|| declared(None)).flatten() {
            Some(class) if is_concrete(class) => Lent::Declared,
            Some(class) => {
                let fits = |lent: &Lent| matches!(*lent, Lent::Exactly(own) if self.env.is_subtype(own, class));
                parameters.iter().copied().find(fits).unwrap_or(Lent::No)
            }
            None => Lent::No,
        };
        Lending { parameters, result }
    }

    /// Makes a call through `cell` that lends what it can, if there is anything. Else it does nothing.
    pub(super) fn call_lending(&mut self, invocation: &Invocation, cell: Option<Node>) -> Step<Option<Node>> {
        let (method, info) = (invocation.method, self.env.method(invocation.method));
        let has_code = cell.is_some() || info.code.is_some();
        if !has_code
            || self.path.frequency < LEAST_FREQUENCY
            || !self.cx.target.lends_values
            || info.name == classfile::Name::INIT
        {
            return Ok(None);
        }
        let first = usize::from(!info.access.contains(Flags::STATIC));
        let lending = self.lending_for(invocation, first);
        let receiver = cell.is_none() && self.receiver_shape(method).is_some();
        let lent =
            (first == 1).then_some(receiver).into_iter().chain(lending.parameters.iter().map(|&lent| lent != Lent::No));
        let arguments: u64 = lent.take(64).enumerate().map(|(index, is_lent)| u64::from(is_lent) << index).sum();
        let may_be_parts = |(index, &argument): (usize, &Node)| {
            let op = self.graph.op(self.graph.uncast(argument));
            index < 64 && arguments >> index & 1 != 0 && matches!(op, Op::New { .. } | Op::Value(_) | Op::Phi)
        };
        if lending.result == Lent::No && !invocation.arguments.iter().enumerate().any(may_be_parts) {
            return Ok(None);
        }
        let key = self.env.request_lending(method, &lending, cell.is_some());
        let cell = cell.unwrap_or_else(|| self.graph.long(method.0.into()));
        let inputs: SmallVec<[Node; 8]> = invocation.arguments.iter().copied().chain([cell]).collect();
        let result = self.emit_call(invocation, CallTarget::Lending { key, arguments }, &inputs)?;
        let Some(shape) = self.lent_shape(method, None, lending.result) else { return Ok(Some(result)) };

        // The states below are those of the next instruction.
        let (bci, height) = (self.scope().bci, self.path.frame.values.len() - invocation.slots);
        let may_guess = self.may_speculate(Reason::ValueObject);
        let operands: SmallVec<[Node; 8]> = self.path.frame.values.drain(height..).collect();
        self.scope_mut().bci = bytecode::decode(&self.scope().code.bytecode, bci).1;
        let value = match lending.result {
            Lent::Exactly(class) => self.take_if_of_class(result, shape, class, (may_guess, bci)),
            _ if may_guess => self.take_unless_null(result, shape, bci),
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
        (may_guess, bci): (bool, u32),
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
                if may_guess { builder.deoptimize_with_result(other, bci) } else { Ok(other) }
            })?;
        }
        self.merge_exits(exits)
    }

    /// Bets that the call at `bci` gives no null.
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
            let (status, lent) =
                (builder.load(mem, Stamp::Any, object, Node::NO_INDEX), builder.graph.int(header::LENT as i32));
            parts.extend([Node::ONE, builder.select(Test(Cond::Eq, status, lent), Node::NULL, object)]);
            parts
        })?;
        let stamp =
            ObjectStamp { non_null: inputs[inputs.len() - 2] == Node::ONE, ..Stamp::exactly(shape.class).object() };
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
        let unknown = || Stop::Bailout(Bailout::TooLarge);
        let mut shapes = Vec::new();
        if arguments.len() > lending.parameters.len() {
            shapes.push(self.receiver_shape(method));
        }
        for (index, &lent) in lending.parameters.iter().enumerate() {
            shapes.push(
                (lent != Lent::No)
                    .then(|| self.lent_shape(method, Some(index), lent).ok_or_else(unknown))
                    .transpose()?,
            );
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
