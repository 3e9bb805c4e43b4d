//! The natives behind the platform's management beans.

use std::sync::atomic::AtomicBool;

use runtime::native::ClassNatives;

mod commands;
mod flags;
mod heap_dumps;
mod memory;
mod notifications;
mod pools;
mod threads;
mod whole_vm;

pub static NATIVES: &[&ClassNatives] = &[
    &commands::NATIVES,
    &crate::counters::NATIVES,
    &flags::NATIVES,
    &heap_dumps::NATIVES,
    &memory::MEMORY_NATIVES,
    &memory::MANAGER_NATIVES,
    &memory::POOL_NATIVES,
    &memory::COLLECTOR_NATIVES,
    &memory::EXTENDED_COLLECTOR_NATIVES,
    &memory::GC_INFO_NATIVES,
    &threads::NATIVES,
    &whole_vm::CLASS_LOADING_NATIVES,
    &whole_vm::NATIVES,
];

/// What the beans remember.
struct Beans {
    /// The library checks these two switches itself; the VM always measures.
    measures_cpu_time: AtomicBool,
    measures_allocation: AtomicBool,
}

static BEANS: Beans = Beans { measures_cpu_time: AtomicBool::new(true), measures_allocation: AtomicBool::new(true) };
