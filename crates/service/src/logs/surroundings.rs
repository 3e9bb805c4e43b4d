//! What is logged once: the options, the machine and the heap.

use layout::RefEncoding;
use logging::{TagSet, log};
use runtime::vm;

use super::collections::young;

/// In the largest unit that divides it.
fn exact(bytes: usize) -> String {
    let mut units = [(30, 'G'), (20, 'M'), (10, 'K')].into_iter().filter(|_| bytes != 0);
    let (shift, unit) = units.find(|&(shift, _)| bytes.trailing_zeros() >= shift).unwrap_or((0, 'B'));
    format!("{}{unit}", bytes >> shift)
}

pub(super) fn log_start() {
    let (vm, heap) = (vm(), vm().heap.config());
    let property = |name| String::from_utf8_lossy(vm.options.property(name).unwrap_or_default());
    log!(Info, TagSet::Arguments, "jvm_args: {}", String::from_utf8_lossy(&vm.options.arguments.join(&b' ')));
    log!(Info, TagSet::Arguments, "java_command: {}", property("sun.java.command"));
    log!(Info, TagSet::Arguments, "java_class_path (initial): {}", property("java.class.path"));

    log!(Info, TagSet::OsContainer, "Containerized: {}", vm.resources.is_containerized());
    log!(Info, TagSet::OsContainer, "Active processor count: {}", vm.processors);
    log!(Info, TagSet::OsContainer, "Memory limit: {}", vm.resources.memory());

    // Tools choose their parser by these words.
    log!(Info, TagSet::Gc, "Using Parallel");
    log!(Info, TagSet::GcInit, "Version: {} (Sleipnir {})", vm.jdk.version, env!("CARGO_PKG_VERSION"));
    log!(Info, TagSet::GcInit, "CPUs: {} available", vm.processors);
    log!(Info, TagSet::GcInit, "Memory: {}M", vm.resources.memory() >> 20);
    let is_compressed = vm.geometry.references != RefEncoding::Wide;
    log!(Info, TagSet::GcInit, "Compressed Oops: {}", if is_compressed { "Enabled" } else { "Disabled" });
    log!(Info, TagSet::GcInit, "Heap Initial Capacity: {}", exact(heap.initial_bytes));
    log!(Info, TagSet::GcInit, "Heap Max Capacity: {}", exact(heap.max_bytes));
    log!(Info, TagSet::GcInit, "Pre-touch: {}", if vm.options.always_pre_touch { "Enabled" } else { "Disabled" });
    log!(Info, TagSet::GcInit, "Parallel Workers: {}", heap.threads);
}

pub(super) fn log_heap_at_exit() {
    if !logging::LOGGER.is_enabled(TagSet::GcExit, logging::Level::Info) {
        return;
    }
    let usage = vm().heap.usage();
    log!(Info, TagSet::GcExit, "Heap");
    for (name, space) in [("PSYoungGen", young(&usage)), ("ParOldGen", usage.old)] {
        log!(Info, TagSet::GcExit, " {name:15} total {}K, used {}K", space.capacity >> 10, space.used >> 10);
    }
    log!(Info, TagSet::GcExit, " {:15} used {}K", "Metaspace", model::space::used_bytes() >> 10);
}
