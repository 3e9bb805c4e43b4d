//! The events that the library asks for: at an interval, or at the start or end of each chunk.

mod flags;
mod load;
mod machine;
mod vm_state;

use runtime::Thread;

use crate::clock::{Span, Ticks};
use crate::types::Type;

/// Says whether Sleipnir has such events.
pub fn emit(t: &mut Thread, of: &Type, time: Ticks) -> bool {
    let emit = match of.name.trim_start_matches("jdk.") {
        "CPULoad" => load::of_processors,
        "ThreadCPULoad" => load::of_threads,
        "ThreadContextSwitchRate" => load::context_switches,
        "NetworkUtilization" => load::of_network,

        "CPUInformation" => machine::processors,
        "OSInformation" => machine::system,
        "PhysicalMemory" => machine::memory,
        "SwapSpace" => machine::swap,
        "ResidentSetSize" => machine::resident_set,
        "InitialEnvironmentVariable" => machine::environment,
        "NativeLibrary" => machine::libraries,

        "JVMInformation" => vm_state::identity,
        "InitialSystemProperty" => vm_state::properties,
        "GCConfiguration" => vm_state::collector,
        "GCHeapConfiguration" => vm_state::heap_configuration,
        "GCHeapMemoryUsage" => vm_state::heap_usage,
        "ClassLoadingStatistics" => vm_state::classes,
        "ClassLoaderStatistics" => vm_state::loaders,
        "JavaThreadStatistics" => vm_state::threads,
        "ThreadAllocationStatistics" => vm_state::allocation,
        "CodeCacheStatistics" => vm_state::code,
        "ThreadDump" => vm_state::thread_dump,
        name if name.ends_with("Flag") => return flags::emit(t, of, Span::at(time)),
        _ => return false,
    };
    emit(t, Span::at(time));
    true
}
