//! PLACEHOLDER: the owner replaces this file.
#![allow(unused, clippy::all)]
use crate::*;
pub(super) fn verify(t: &mut Thread, class: &'static Class) -> JResult<()> {
    Ok(())
}
