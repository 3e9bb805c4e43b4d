//! The words of a method that generated code reads and counts in.

use std::mem::offset_of;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};

/// Every call goes through its target's cell, so replacing a method's code is one store and no code is patched.
/// Cells live below 2 GB.
#[derive(Default)]
#[repr(C)]
pub struct MethodCell {
    /// The best code so far. At first it is the stub that compiles the method.
    pub entry: AtomicUsize,
    /// Baseline code counts these down, and asks the tiering policy when one runs out.
    pub invocation_budget: AtomicI32,
    pub backedge_budget: AtomicI32,
    /// The address of the runtime's method.
    pub method: AtomicUsize,
    /// The code that takes and returns values as images, while `lending_key` is not zero.
    pub lending_entry: AtomicUsize,
    /// Names that code's signature.
    pub lending_key: AtomicU32,
}

pub const ENTRY_OFFSET: u32 = offset_of!(MethodCell, entry) as u32;
pub const INVOCATION_BUDGET_OFFSET: u32 = offset_of!(MethodCell, invocation_budget) as u32;
pub const BACKEDGE_BUDGET_OFFSET: u32 = offset_of!(MethodCell, backedge_budget) as u32;
pub const LENDING_ENTRY_OFFSET: u32 = offset_of!(MethodCell, lending_entry) as u32;
pub const LENDING_KEY_OFFSET: u32 = offset_of!(MethodCell, lending_key) as u32;
