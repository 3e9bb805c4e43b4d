//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
pub fn fill_in(t: &mut Thread, throwable: Handle) -> JResult<()> {
    todo!()
}
