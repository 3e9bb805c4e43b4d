//! The machine, and the process.

use os::statistics::{self, Memory};
use runtime::Thread;

use crate::clock::Span;
use crate::store::record;

pub fn processors(t: &mut Thread, span: Span) {
    let Some(all) = statistics::processors() else { return };
    record!(t, "jdk.CPUInformation", span, {
        cpu: all.model.as_ref(),
        description: all.features.as_ref(),
        sockets: all.sockets,
        cores: all.cores,
        hwThreads: all.hardware_threads,
    });
}

pub fn system(t: &mut Thread, span: Span) {
    record!(t, "jdk.OSInformation", span, { osVersion: &statistics::system_description() });
}

pub fn memory(t: &mut Thread, span: Span) {
    let Some(Memory { total, available }) = Memory::physical() else { return };
    record!(t, "jdk.PhysicalMemory", span, { totalSize: total, usedSize: total.saturating_sub(available) });
}

pub fn swap(t: &mut Thread, span: Span) {
    let Some(Memory { total, available }) = Memory::swap() else { return };
    record!(t, "jdk.SwapSpace", span, { totalSize: total, freeSize: available });
}

pub fn resident_set(t: &mut Thread, span: Span) {
    let Some((size, peak)) = statistics::resident_bytes() else { return };
    record!(t, "jdk.ResidentSetSize", span, { size: size, peak: peak.max(size) });
}

pub fn environment(t: &mut Thread, span: Span) {
    for (key, value) in std::env::vars_os() {
        record!(t, "jdk.InitialEnvironmentVariable", span, {
            key: &*key.to_string_lossy(),
            value: &*value.to_string_lossy(),
        });
    }
}

pub fn libraries(t: &mut Thread, span: Span) {
    for (name, addresses) in statistics::loaded_libraries() {
        record!(t, "jdk.NativeLibrary", span, { name: &name, baseAddress: addresses.start, topAddress: addresses.end });
    }
}
