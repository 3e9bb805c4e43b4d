//! PLACEHOLDER: the owner replaces this file.
use crate::{Field, Handle, JResult, Method, Thread};
pub fn field_of(_: &Thread, _: Handle) -> &'static Field {
    todo!()
}
pub fn method_of(_: &Thread, _: Handle) -> &'static Method {
    todo!()
}
pub fn field_object(_: &mut Thread, _: &'static Field) -> JResult<Handle> {
    todo!()
}
pub fn method_object(_: &mut Thread, _: &'static Method) -> JResult<Handle> {
    todo!()
}
