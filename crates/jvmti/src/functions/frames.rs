//! Breakpoints, watched fields, and the ends of frames.

use model::{Class, MethodBody};
use runtime::debugging::points::{self, Point};
use runtime::{Handle, Thread, Value, debugging};

use super::locals::is_assignable;
use super::stacks::activation_at;
use crate::entry::{Call, Count, Suspended, functions};
use crate::error::{Error, Result};

fn breakpoint(call: &Call, body: &MethodBody, location: i64) -> Result<Point> {
    let code = body.version().file().code(body.info()).ok_or(Error::InvalidLocation)?;
    Error::InvalidLocation.unless((0..code.bytecode.len() as i64).contains(&location))?;
    Ok(Point::breakpoint(call.agent(), body.method(), location as u32))
}

fn watch(call: &Call, class: &Class, field: usize, is_store: bool) -> Result<Point> {
    Ok(Point::watch(call.agent(), call.field(class, field)?, is_store))
}

fn set(t: &mut Thread, point: Result<Point>) -> Result {
    Error::Duplicate.unless(points::add(t, point?))
}

fn clear(t: &mut Thread, point: Result<Point>) -> Result {
    Error::NotFound.unless(points::remove(t, &point?))
}

fn force_return(t: &mut Thread, Suspended(thread): Suspended, result: Option<Value>) -> Result {
    let top = activation_at(t, thread, 0)?;
    if let (Some(Value::Ref(Some(object))), Some(declared)) = (result, top.method().descriptor().result()) {
        Error::TypeMismatch.unless(!top.body.has_code() || is_assignable(object, declared, top.class()))?;
    }
    Ok(debugging::force_return(t, thread, result)?)
}

functions! {
    #[in_vm(LIVE, BreakpointEvents)]
    fn SetBreakpoint(t, call, body: &MethodBody, location: i64) {
        set(t, breakpoint(call, body, location))
    }

    #[in_vm(LIVE, BreakpointEvents)]
    fn ClearBreakpoint(t, call, body: &MethodBody, location: i64) {
        clear(t, breakpoint(call, body, location))
    }

    #[in_vm(LIVE, FieldAccessEvents)]
    fn SetFieldAccessWatch(t, call, class: &Class, field: usize) {
        set(t, watch(call, class, field, false))
    }

    #[in_vm(LIVE, FieldAccessEvents)]
    fn ClearFieldAccessWatch(t, call, class: &Class, field: usize) {
        clear(t, watch(call, class, field, false))
    }

    #[in_vm(LIVE, FieldModificationEvents)]
    fn SetFieldModificationWatch(t, call, class: &Class, field: usize) {
        set(t, watch(call, class, field, true))
    }

    #[in_vm(LIVE, FieldModificationEvents)]
    fn ClearFieldModificationWatch(t, call, class: &Class, field: usize) {
        clear(t, watch(call, class, field, true))
    }

    #[in_vm(LIVE, FramePopEvents)]
    fn NotifyFramePop(t, call, thread: Suspended, depth: Count) {
        Ok(debugging::notify_frame_pop(t, thread.0, depth.0, call.agent())?)
    }

    #[in_vm(LIVE, FramePopEvents)]
    fn ClearAllFramePops(t, call, thread: Suspended) {
        debugging::clear_frame_pops(t, thread.0, call.agent());
        Ok(())
    }

    #[in_vm(LIVE, PopFrame)]
    fn PopFrame(t, _, thread: Suspended) {
        Ok(debugging::pop_frame(t, thread.0)?)
    }

    #[in_vm(LIVE, ForceEarlyReturn)]
    fn ForceEarlyReturnObject(t, _, thread: Suspended, value: Option<Handle>) {
        force_return(t, thread, Some(value.into()))
    }

    #[in_vm(LIVE, ForceEarlyReturn)]
    fn ForceEarlyReturnInt(t, _, thread: Suspended, value: i32) {
        force_return(t, thread, Some(value.into()))
    }

    #[in_vm(LIVE, ForceEarlyReturn)]
    fn ForceEarlyReturnLong(t, _, thread: Suspended, value: i64) {
        force_return(t, thread, Some(value.into()))
    }

    #[in_vm(LIVE, ForceEarlyReturn)]
    fn ForceEarlyReturnFloat(t, _, thread: Suspended, value: f32) {
        force_return(t, thread, Some(value.into()))
    }

    #[in_vm(LIVE, ForceEarlyReturn)]
    fn ForceEarlyReturnDouble(t, _, thread: Suspended, value: f64) {
        force_return(t, thread, Some(value.into()))
    }

    #[in_vm(LIVE, ForceEarlyReturn)]
    fn ForceEarlyReturnVoid(t, _, thread: Suspended) {
        force_return(t, thread, None)
    }
}
