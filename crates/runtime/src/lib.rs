//! Runs Java: threads, handles, frames, collection, monitors, loading, linking, exceptions and events.
//!
//! Each module uses only those that are listed before it.

#[macro_use(println, eprintln)]
extern crate os;

// The VM, its objects and its threads.
pub mod jdk;

mod vm;

mod object;

pub mod thread;

pub mod events;

pub mod exit;

mod roots;

pub mod class_roots;

pub mod java_thread;

// Code and its frames.
pub mod code;

pub mod frames;

pub mod sampler;

pub mod thread_control;

mod calls;

pub mod tier;

pub mod warm_start;

// The heap.
pub mod gc;

mod allocation;

pub mod suspension;

pub mod sync;

pub mod values;

pub mod fields;

// Classes, and what needs them.
pub mod classes;

pub mod boxes;

pub mod copying;

pub mod call_stack;

pub mod backtrace;

pub mod throwables;

pub mod lifecycle;

pub mod snapshot;

pub mod invoke;

pub mod foreign;

pub mod debugging;

// What generated code calls.
pub mod native;

pub mod baseline;

pub mod continuation;

mod entries;

pub mod faults;

pub mod boot;

#[cfg(doctest)]
mod rejected;

pub use allocation::mirrors::{give_early_classes_a_module, set_boot_unnamed_module};
pub use object::text::Text;
pub use object::{Handle, HandleMark, Mirrored, Plain, Ref, Slot};
pub use roots::{Root, WeakRoot, for_each_global_root, globally_rooted};
pub use thread::{FromBits, IntoBits, JResult, OrThrow, Thread, Thrown, Value};
pub use vm::{Vm, try_vm, vm};
