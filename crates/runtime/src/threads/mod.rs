//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
#[derive(Default)]
pub struct ThreadState {}
impl Thread {
    pub fn blocking<R>(&mut self, f: impl FnOnce() -> R) -> R {
        todo!()
    }
}
