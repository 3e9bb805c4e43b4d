//! What a thread does where debuggable code calls the runtime: it posts events, waits while it is suspended, and
//! carries out orders.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Kind;
use classfile::bytecode::Insn;
use layout::Bits;
use model::MethodBody;
use model::resolve::FieldAccess;

use super::stack::is_hidden_from_agents;
use super::{exits, points};
use crate::classes::resolve;
use crate::events::{self, EventKind, Location};
use crate::frames::{self, Frame, JavaFrame, Jump, resume};
use crate::thread_control::{self, EarlyExit};
use crate::tier::optimizing_tier;
use crate::{Handle, IntoBits, JResult, Thread, Value, post, thread};

static REPORTS_EXCEPTIONS: AtomicBool = AtomicBool::new(false);

/// Whether optimized code must leave all throwing and catching to baseline code, so that `ExceptionThrown` misses none.
#[inline]
pub fn reports_exceptions() -> bool {
    REPORTS_EXCEPTIONS.load(Relaxed)
}

pub fn set_reports_exceptions(t: &mut Thread, reports: bool) {
    if reports != reports_exceptions() {
        thread::at_safepoint(t, |stopped| {
            REPORTS_EXCEPTIONS.store(reports, Relaxed);
            let reason = format_args!("an agent has begun or ceased to listen for exceptions");
            optimizing_tier().discard_code(stopped, &|code| code.reports_exceptions != reports, reason);
        });
    }
}

/// Whether the current thread's top frame, which runs `body`, may not move into optimized code.
pub fn must_stay_in_baseline(t: &Thread, body: &MethodBody) -> bool {
    let is_concerned = |orders: &mut thread_control::Orders| {
        orders.exit.is_some() || orders.frame_pops.iter().any(|pop| pop.method == body.method().id())
    };
    t.is_traced() || t.is_halted() || t.is_hooked() && thread_control::with_own_orders(t, is_concerned) == Some(true)
}

pub(crate) fn at_entry(t: &mut Thread, body: &MethodBody) {
    if t.supervision.reports_entries.load(Relaxed) && !is_hidden_from_agents(body.method()) {
        post!(t, MethodEntered(body));
    }
}

/// `frame` is the top one, and in baseline code. There is no result if the pending exception ends it.
pub(crate) fn at_exit(t: &mut Thread, frame: &Frame, result: Option<Value>) {
    let popped_for = &exits::take_frame_pops(t, frame);
    if (t.is_traced() || !popped_for.is_empty()) && !is_hidden_from_agents(frame.method()) {
        post!(t, MethodExiting { body: frame.code.body(), result, popped_for });
    }
}

/// # Safety
/// `result` must be what the frame's native method has returned, with no safepoint since.
pub(crate) unsafe fn after_native(t: &mut Thread, frame: &Frame, result: JResult<Bits>) -> JResult<Bits> {
    let kind = frame.method().descriptor().result().map_or(Kind::Int, |result| result.kind());
    // SAFETY: the caller's promise.
    let result = result.map(|bits| unsafe { Value::from_bits(t, kind, bits) });
    t.obey_halt()?;
    let value = result?;
    at_exit(t, frame, Some(value));
    Ok(value.into_bits())
}

/// The value of this kind that ends `below` slots under the top of the frame's operand stack.
///
/// # Safety
/// The frame's instruction must take such an operand there.
unsafe fn operand<'s>(t: &Thread<'s>, frame: &Frame, kind: Kind, below: usize) -> Value<'s> {
    // SAFETY: the frame's map lists the slot if it holds a reference.
    unsafe { Value::from_bits(t, kind, frame.operand_from_top((below + kind.slots()) as u16)) }
}

/// Carries out `Entry::Hook`. The jump leaves the frame.
pub(crate) fn at_instruction(t: &mut Thread, frame: &Frame) -> JResult<Option<Jump>> {
    let here = JavaFrame { body: frame.code.body(), bci: frame.bci() };
    let steps = [report_catch, report_step, report_breakpoint, report_field];
    // A listener may suspend the thread and give it orders, and what would have followed does not happen then.
    for step in steps {
        if let Some(jump) = obey(t, frame, true)? {
            return Ok(Some(jump));
        }
        step(t, frame, here)?;
    }
    if let Some(jump) = obey(t, frame, true)? {
        return Ok(Some(jump));
    }
    let Some(Insn::Return(kind)) = here.body.instruction(here.bci).filter(|_| t.is_hooked()) else { return Ok(None) };
    // SAFETY: a return takes its result.
    let result = kind.map_or(Value::Int(0), |kind| unsafe { operand(t, frame, kind, 0) });
    at_exit(t, frame, Some(result));
    obey(t, frame, false)
}

fn obey(t: &mut Thread, frame: &Frame, reports_exit: bool) -> JResult<Option<Jump>> {
    t.obey_halt()?;
    let exit = t.is_hooked().then(|| exits::take_order(t, frame)).flatten();
    exit.map(|exit| leave(t, frame, exit, reports_exit)).transpose()
}

fn leave(t: &mut Thread, frame: &Frame, exit: EarlyExit, reports_exit: bool) -> JResult<Jump> {
    exits::release_monitors(t, frame)?;
    let Some(result) = exit.result else {
        exits::take_frame_pops(t, frame);
        return exits::repeat_call(t, frame);
    };
    if reports_exit {
        let kind = frame.method().descriptor().result().map_or(Kind::Int, |result| result.kind());
        let value = Value::primitive(kind, result.bits()).unwrap_or_else(|| result.object(t).into());
        at_exit(t, frame, Some(value));
    }
    Ok(resume::return_from(t, frame, result.bits()))
}

fn report_catch(t: &mut Thread, frame: &Frame, here: JavaFrame) -> JResult<()> {
    if t.supervision.is_catching.swap(false, Relaxed) {
        thread_control::brief(t, t);
        // SAFETY: a handler starts with the exception.
        if let Value::Ref(Some(exception)) = unsafe { operand(t, frame, Kind::Reference, 0) } {
            post!(t, ExceptionCaught { at: here.location(), exception });
        }
    }
    Ok(())
}

fn report_step(t: &mut Thread, _: &Frame, here: JavaFrame) -> JResult<()> {
    if t.supervision.reports_steps.load(Relaxed) && !is_hidden_from_agents(here.method()) {
        post!(t, Stepped(here.location()));
    }
    Ok(())
}

fn report_breakpoint(t: &mut Thread, _: &Frame, here: JavaFrame) -> JResult<()> {
    if points::is_marked(here) && points::has_breakpoint(here.location(), None) {
        post!(t, BreakpointReached(here.location()));
    }
    Ok(())
}

fn report_field(t: &mut Thread, frame: &Frame, here: JavaFrame) -> JResult<()> {
    let instruction = points::is_marked(here).then(|| here.body.instruction(here.bci)).flatten();
    let Some((index, access)) = instruction.as_ref().and_then(FieldAccess::of) else { return Ok(()) };
    let field = resolve::field_for(t, here.body, index, access)?;
    if !points::is_watched(field, access.is_store, None) {
        return Ok(());
    }
    if access.is_static {
        t.initialize(field.class())?;
    }
    let kind = field.field_type().kind();
    let value_slots = if access.is_store { kind.slots() } else { 0 };
    // SAFETY: a store takes a value of the field's kind, and any holder lies below that.
    let (stored, holder) = unsafe {
        (
            access.is_store.then(|| operand(t, frame, kind, 0)),
            (!access.is_static).then(|| operand(t, frame, Kind::Reference, value_slots)),
        )
    };
    let holder = match holder {
        Some(Value::Ref(None)) => return Ok(()),
        Some(Value::Ref(holder)) => holder,
        _ => None,
    };
    post!(t, FieldAccessed { at: here.location(), field, holder, stored });
    Ok(())
}

/// The pending exception is about to leave the top frame's instruction. The jump carries out an order that was given
/// meanwhile.
pub(crate) fn at_throw(t: &mut Thread) -> Option<Jump> {
    let is_news = t.peek(&t.supervision.reported_exception) != t.peek(&t.words.pending_exception);
    if !is_news || !events::is_wanted(EventKind::ExceptionThrown) || t.is_in_transition() {
        return None;
    }
    // What a native method throws is reported from the Java code that first sees it.
    let at = frames::java_frames(t).find(|activation| activation.body.has_code())?.location();
    let exception = t.take_exception()?;
    let handler = find_handler(t, exception);
    post!(t, ExceptionThrown { at, exception, handler });
    t.store_root(&t.supervision.reported_exception, Some(exception));
    let top = frames::on_stack(t).next().filter(|frame| frame.code.as_baseline().is_some() && t.is_hooked());
    match top.and_then(|top| Some(leave(t, &top, exits::take_order(t, &top)?, true))) {
        Some(left) => left.ok().inspect(|_| t.supervision.reported_exception.store(None, Relaxed)),
        None => (t.throw_object(exception), None).1,
    }
}

/// Native frames on the way are not asked.
fn find_handler<'s>(t: &mut Thread<'s>, exception: Handle) -> Option<Location<'s>> {
    let activations: Vec<_> = frames::java_frames(t).collect();
    activations.into_iter().find_map(|JavaFrame { body, bci }| {
        let mut catches = |index| match resolve::class(t, body.version(), index) {
            Ok(class) => exception.is_instance_of(class),
            Err(thrown) => (t.catch(thrown), false).1,
        };
        let mut covering = body.code()?.handlers.iter().filter(|handler| handler.covers(bci));
        let handler = covering.find(|handler| handler.catch_type.is_none_or(&mut catches))?;
        Some(JavaFrame { body, bci: handler.target }.location())
    })
}

/// The thread is about to go on at a handler in baseline code.
pub(crate) fn before_handler(t: &Thread) {
    t.supervision.reported_exception.store(None, Relaxed);
    if events::is_wanted(EventKind::ExceptionCaught) && !t.is_in_transition() {
        t.supervision.is_catching.store(true, Relaxed);
        thread_control::brief(t, t);
    }
}
