//! The natives behind the platform's management beans.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use heap::SpaceUsage;
use parking_lot::Mutex;
use runtime::Root;
use runtime::native::ClassNatives;

mod commands;
mod flags;
mod memory;
mod threads;
mod whole_vm;

pub static NATIVES: &[&ClassNatives] = &[
    &commands::NATIVES,
    &flags::NATIVES,
    &memory::MEMORY_NATIVES,
    &memory::MANAGER_NATIVES,
    &memory::POOL_NATIVES,
    &memory::COLLECTOR_NATIVES,
    &memory::EXTENDED_COLLECTOR_NATIVES,
    &memory::GC_INFO_NATIVES,
    &threads::NATIVES,
    &whole_vm::NATIVES,
];

/// What the beans remember.
struct Beans {
    /// The library checks these two switches itself; the VM always measures.
    measures_cpu_time: AtomicBool,
    measures_allocation: AtomicBool,
    peaks: Mutex<memory::Spaces>,
    pools: OnceLock<Vec<Root>>,
    collectors: OnceLock<Vec<Root>>,
}

static BEANS: Beans = Beans {
    measures_cpu_time: AtomicBool::new(true),
    measures_allocation: AtomicBool::new(true),
    peaks: Mutex::new([SpaceUsage { used: 0, capacity: 0 }; _]),
    pools: OnceLock::new(),
    collectors: OnceLock::new(),
};
