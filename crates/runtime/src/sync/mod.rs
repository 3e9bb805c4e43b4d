//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ThreadState {}
pub fn enter(t: &mut Thread, h: Handle) -> JResult<()> {
    todo!()
}
pub fn exit(t: &mut Thread, h: Handle) -> JResult<()> {
    todo!()
}
