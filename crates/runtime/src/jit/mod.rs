//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ClassState {}
#[derive(Default)]
pub struct MethodState {}
pub fn class_loaded(t: &mut Thread, class: &'static Class) {}
pub fn call_site_changed(t: &mut Thread, site: Handle) {}
pub enum Cause {
    Guard,
    Return,
    Exception,
}
/// The invocation budget is negative (it starts at zero). If the cell's entry changes, the call starts again there.
pub fn on_hot_method(t: &mut Thread, method: &'static Method) {
    method.cell.invocation_budget.store(i32::MAX, std::sync::atomic::Ordering::Relaxed);
}
/// The back-edge budget is negative. See `Frame::{bci, image}` and `exec::enter_replacing`.
pub fn on_hot_loop(t: &mut Thread, frame: &exec::Frame) -> Option<exec::Jump> {
    frame.code.method.cell.backedge_budget.store(i32::MAX, std::sync::atomic::Ordering::Relaxed);
    None
}
/// See `Frame::{optimized_site, read}` and `exec::rebuild_frames`. For `Cause::Exception` the exception is pending.
pub fn deoptimize(t: &mut Thread, frame: &exec::Frame, cause: Cause) -> exec::Jump {
    todo!()
}
