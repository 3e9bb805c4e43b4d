//! Orders about the end of a frame: to tell of it, to bring it about with a result, or to undo the call.

use classfile::bytecode::{Insn, InvokeKind};
use classfile::{FieldType, Kind, MethodDescriptor};
use codegen::abi::BaselineFrame;

use super::Refusal;
use super::stack::{Activation, Position, activations_below, leave_optimized_code, with_activation};
use crate::call_stack::CallStack;
use crate::events::Agent;
use crate::frames::walk::{Callee, Caller};
use crate::frames::{self, Frame, JavaFrame, Jump, Start};
use crate::sync::{self, monitor_list};
use crate::thread_control::{self, EarlyExit, FramePop, Orders, Stored};
use crate::tier::{DeoptimizationCause, optimizing_tier};
use crate::{Handle, JResult, Thread, Value};

/// Changes the orders of the thread that has `activation`, which must be able to carry them out.
fn order<R>(
    t: &Thread,
    thread: Handle,
    stack: &CallStack,
    activation: &Activation,
    change: impl FnOnce(&mut Orders) -> Result<R, Refusal>,
) -> Result<R, Refusal> {
    if activation.java.body.code().is_none() {
        return Err(Refusal::OpaqueFrame);
    }
    let result = thread_control::with_orders(t.raw(thread), change)?;
    leave_optimized_code(stack, &activation.frame);
    stack.runner.inspect(|runner| thread_control::brief(t, runner));
    Ok(result)
}

/// Has `MethodExiting` name the agent when that frame ends.
pub fn notify_frame_pop(t: &mut Thread, thread: Handle, depth: usize, agent: Agent) -> Result<(), Refusal> {
    with_activation(t, thread, Position::Depth(depth), |t, stack, activation| {
        order(t, thread, stack, activation, |orders| {
            let (height, method) = (activation.height, activation.java.method().id());
            if orders.frame_pops.iter().any(|pop| pop.agent == agent && pop.height == height) {
                return Err(Refusal::Duplicate);
            }
            orders.frame_pops.push(FramePop { agent, height, method });
            Ok(())
        })
    })
}

pub fn clear_frame_pops(t: &Thread, thread: Handle, agent: Agent) {
    thread_control::with_orders(t.raw(thread), |orders| orders.frame_pops.retain(|pop| pop.agent != agent));
}

fn order_exit(
    t: &Thread,
    thread: Handle,
    stack: &CallStack,
    top: &Activation,
    result: Option<Value>,
) -> Result<(), Refusal> {
    if !stack.is_mounted() {
        return Err(Refusal::OpaqueFrame);
    }
    order(t, thread, stack, top, |orders| {
        orders.exit = Some(EarlyExit { height: top.height, result: result.map(|result| Stored::new(t, result)) });
        Ok(())
    })
}

/// The top frame is to return `result`, which is `None` for `void`. The caller must have checked an object's class.
pub fn force_return(t: &mut Thread, thread: Handle, result: Option<Value>) -> Result<(), Refusal> {
    with_activation(t, thread, Position::Depth(0), |t, stack, top| {
        let declared = top.java.method().descriptor().result();
        if top.java.body.has_code() && stack.is_mounted() && declared.map(FieldType::kind) != result.map(Value::kind) {
            return Err(Refusal::TypeMismatch);
        }
        let narrowed = match (declared, result.unwrap_or(Value::Int(0))) {
            (Some(FieldType::Boolean), Value::Int(value)) => Value::Int(value & 1),
            (Some(FieldType::Byte), Value::Int(value)) => Value::Int((value as i8).into()),
            (Some(FieldType::Char), Value::Int(value)) => Value::Int((value as u16).into()),
            (Some(FieldType::Short), Value::Int(value)) => Value::Int((value as i16).into()),
            (_, value) => value,
        };
        order_exit(t, thread, stack, top, Some(narrowed))
    })
}

/// The top frame is to be dropped, and its caller to make the call again.
pub fn pop_frame(t: &mut Thread, thread: Handle) -> Result<(), Refusal> {
    with_activation(t, thread, Position::Depth(0), |t, stack, top| {
        let caller =
            stack.activations().nth(stack.activations().count() - top.height + 1).ok_or(Refusal::NoSuchFrame)?;
        let is_called_by_java = top.index > 0
            || matches!(Callee::of(&top.frame).caller(), Caller::Java(frame) if !frame.is_continuation_entry());
        let parameters: Vec<_> = top.java.method().parameter_locals().map(|(kind, _)| kind).collect();
        let map = super::contents::slot_map(top.java);
        let has_parameters = top
            .java
            .method()
            .parameter_locals()
            .all(|(kind, local)| map.locals[usize::from(local)].kind() == Some(kind));
        // A method handle's linker drops its last operand, which is then lost.
        if !is_called_by_java
            || !has_parameters
            || !operands_of_call(caller).is_some_and(|operands| parameters.starts_with(&operands))
        {
            return Err(Refusal::OpaqueFrame);
        }
        order_exit(t, thread, stack, top, None)
    })
}

/// `None` unless the activation is at a call.
fn operands_of_call(JavaFrame { body, bci }: JavaFrame) -> Option<Vec<Kind>> {
    let pool = body.version().pool();
    let (descriptor, has_receiver) = match body.instruction(bci)? {
        Insn::Invoke(kind, index) => (pool.member_ref(index).descriptor, kind != InvokeKind::Static),
        Insn::InvokeDynamic(index) => (pool.dynamic_ref(index).descriptor, false),
        _ => return None,
    };
    let parameters = MethodDescriptor(descriptor).parameters().map(FieldType::kind);
    Some(has_receiver.then_some(Kind::Reference).into_iter().chain(parameters).collect())
}

/// The order that the current thread has for its top frame, which is `frame`. Until then, the debugger may have it call
/// methods.
pub(super) fn take_order(t: &Thread, frame: &Frame) -> Option<EarlyExit> {
    let exit = thread_control::with_own_orders(t, |orders| {
        let height = orders.exit.as_ref().map(|_| 1 + activations_below(t, frame))?;
        // An exception has ended a frame that lay higher.
        orders.exit.take_if(|exit| exit.height >= height).map(|exit| (exit, height))
    });
    let (exit, height) = exit.flatten()?;
    thread_control::brief(t, t);
    (exit.height == height).then_some(exit)
}

/// The agents that have asked to hear of the end of `frame`, which is the current thread's top one.
pub(super) fn take_frame_pops(t: &Thread, frame: &Frame) -> Vec<Agent> {
    let take = |orders: &mut Orders| {
        if !orders.frame_pops.iter().any(|pop| pop.method == frame.method().id()) {
            return Vec::new();
        }
        let height = 1 + activations_below(t, frame);
        let ended = orders.frame_pops.extract_if(.., |pop| pop.height >= height);
        ended.filter(|pop| pop.height == height).map(|pop| pop.agent).collect()
    };
    let agents = thread_control::with_own_orders(t, take).unwrap_or_default();
    if !agents.is_empty() {
        thread_control::brief(t, t);
    }
    agents
}

pub(super) fn release_monitors(t: &mut Thread, frame: &Frame) -> JResult<()> {
    for index in (0..frame.monitors_held(frame.baseline_site())).rev() {
        let objects: Vec<_> = monitor_list::locked_objects(t, t.handle(frame.monitor(t, index))).collect();
        frame.write(frame.baseline().frame.monitor_count(), layout::Bits(index.into()));
        objects.into_iter().try_for_each(|object| sync::exit(t, object))?;
    }
    Ok(())
}

/// Drops `frame`. Its parameters, as they are now, become the arguments of the new call.
pub(super) fn repeat_call(t: &mut Thread, frame: &Frame) -> JResult<Jump> {
    let Caller::Java(caller) = Callee::of(frame).caller() else { unreachable!("the order was checked") };
    let call = caller.activations().next().expect("a frame has an activation");
    let count = operands_of_call(call).expect("the order was checked").len();
    // SAFETY: when the order was given, the frame's map had each parameter.
    let argument = |(kind, local)| unsafe { Value::from_bits(t, kind, frame.read(BaselineFrame::local(local))) };
    let arguments: Vec<_> = frame.method().parameter_locals().take(count).map(argument).collect();
    if caller.code.as_optimized().is_some() {
        return Ok(optimizing_tier().deoptimize(t, &caller, DeoptimizationCause::RepeatedCall(&arguments)));
    }
    call.body
        .activity()
        .resumable
        .get_or_init(|| std::num::NonZeroUsize::new(caller.code.start).expect("code has an address"));
    let mut image = caller.image();
    image.push_operands(&arguments);
    Ok(frames::rebuild_frames(t, &caller, &[image], Start::Before))
}
