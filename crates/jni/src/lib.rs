//! The Java Native Interface: the table behind every `JNIEnv*`, and calls from Java to native methods.

#[macro_use(println, eprint)]
extern crate os;

pub mod binding;
pub mod bits;
mod bridge;
pub mod c_memory;
pub mod callback;
mod checked;
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x64.rs")]
pub mod cpu;
pub mod entry;
pub mod function_table;
mod functions;
pub mod java_vm;
mod platform_strings;
mod records;
mod reference;
mod symbols;
mod table;

pub use bridge::call_native;
pub use platform_strings::{platform_string, platform_string_array};
pub use reference::Reference;

/// A `jmethodID` is the address of a method. JVMTI has a use for the bits above these.
pub const METHOD_ADDRESS_BITS: u32 = 48;

/// How many entries the table has.
pub const TABLE_LENGTH: usize = table::SLOTS;

/// The address of the table for all threads.
pub fn table_address(is_checked: bool) -> usize {
    if is_checked { checked::enable() } else { table::address() }
}
