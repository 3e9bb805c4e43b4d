//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ClassState {}
#[derive(Default)]
pub struct MethodState {}
#[derive(Default)]
pub struct ThreadState {}
pub fn initialize() {}
pub fn compile_stub() -> usize {
    todo!()
}
pub fn call_java(t: &mut Thread, method: &'static Method, args: &[Value]) -> JResult<u64> {
    todo!()
}
pub fn visit_frame_roots(t: &Thread, visit: &mut dyn FnMut(*mut usize)) {
    todo!()
}
#[derive(Clone, Copy)]
pub struct JavaFrame {
    pub bci: u32,
    pub method: &'static crate::Method,
}
pub fn java_frames(_: &crate::Thread) -> impl Iterator<Item = JavaFrame> {
    std::iter::empty()
}
