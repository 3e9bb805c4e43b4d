//! Loads, links and runs Java classes.

#[macro_use]
pub mod console;

mod array;
pub mod backtrace;
pub mod boot;
pub mod boot_path;
mod call;
pub mod class;
pub mod copying;
pub mod diagram;
pub mod exec;
pub mod field;
pub mod foreign;
pub mod gc;
pub mod handle;
mod init;
pub mod invoke;
pub mod jdk;
pub mod jit;
pub mod known;
mod linking;
pub mod loader;
pub mod metadata;
mod method;
pub mod modules;
pub mod native;
pub mod native_libraries;
pub mod object;
pub mod options;
pub mod ordering;
pub mod process;
pub mod reflect;
pub mod resolve;
pub mod strings;
pub mod sync;
mod thread;
pub mod threads;
pub mod throw;
mod value;
pub mod values;
pub mod vectors;
mod vm;

pub use class::{Class, Form, State};
pub use field::Field;
pub use handle::{Handle, Ref};
pub use kernels::move_aligned;
pub use loader::Loader;
pub use method::{Dispatch, Method};
pub use object::Plain;
pub use thread::Thread;
pub use throw::{Failure, JResult, Thrown};
pub use value::{FromBits, IntoBits, Value};
pub use vm::{Vm, create_vm, try_vm, vm};

/// Gives equality and hashing by address to a type whose instances are unique, and `Debug` from its `Display`.
macro_rules! compared_by_address {
    ($type:ty) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use compared_by_address;
