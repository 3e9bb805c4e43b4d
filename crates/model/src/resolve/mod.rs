//! What constant pool entries stand for (JVMS 5.4.3), as far as that is known without loading a class.
//!
//! The `peek_` functions answer only if that takes no loading and gives no error. The runtime does the rest, with the
//! rules that are here, and records the outcome.

pub mod access;
mod calls;
mod constants;
mod fields;
pub mod members;
pub mod nest;

pub use calls::{Call, check_method, find_method, link_call, peek_call, record_method, recorded_method};
pub use constants::{failure_of, peek_class, peek_string, record_failure, record_string, resolved_class};
pub use fields::{FieldAccess, check_field, check_use, find_field, peek_field_for, record_field, recorded_field};
