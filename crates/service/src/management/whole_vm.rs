//! `VMManagementImpl`, which has the figures of the VM as a whole.

use std::sync::atomic::Ordering::Relaxed;

use model::{Loader, loaded_class};
use runtime::native::ClassNatives;
use runtime::thread::WaitingTimes;
use runtime::{JResult, Mirrored, Thread, class_natives, classes, java_thread, lifecycle, post, vm};

use crate::compilation_log::total_compile_time;
use crate::identity;
use crate::management::BEANS;

const VM_BEAN: &str = "sun/management/VMManagementImpl";

pub(super) static NATIVES: ClassNatives = class_natives!(VM_BEAN, {
    "initOptionalSupportFields" => declare_support,
    "getProcessId" => |_: &mut Thread| std::process::id() as i32,
    "getUptime0" => |_: &mut Thread| vm().uptime().as_millis() as i64,
    "getStartupTime" => |_: &mut Thread| identity::start_millis(),
    "getTotalClassCount" => |_: &mut Thread| Loader::definitions_so_far() as i64,
    "getUnloadedClassCount" => |_: &mut Thread| classes::unloaded_count() as i64,
    "getTotalCompileTime" => |_: &mut Thread| total_compile_time().as_millis() as i64,
    // The bean's way of saying that this is not measured.
    "getTotalGcCpuTime" => |_: &mut Thread| -1_i64,
    "getVerboseClass" => |_: &mut Thread| crate::logs::is_verbose("class"),
    "getVerboseGC" => |_: &mut Thread| crate::logs::is_verbose("gc"),
    "isThreadContentionMonitoringEnabled" => |_: &mut Thread| WaitingTimes::are_measured(),
    // Says that no cache was being recorded.
    "endAOTRecording" => |_: &mut Thread| false,
    "isThreadCpuTimeEnabled" => |_: &mut Thread| BEANS.measures_cpu_time.load(Relaxed),
    "isThreadAllocatedMemoryEnabled" => |_: &mut Thread| BEANS.measures_allocation.load(Relaxed),
    "getTotalThreadCount" => |_: &mut Thread| lifecycle::totals().started as i64,
    "getLiveThreadCount" => |_: &mut Thread| lifecycle::totals().live as i32,
    "getPeakThreadCount" => |_: &mut Thread| lifecycle::totals().peak as i32,
    "getDaemonThreadCount" => daemon_count,
});

pub(super) static CLASS_LOADING_NATIVES: ClassNatives = class_natives!("sun/management/ClassLoadingImpl", {
    "setVerboseClass" => |t: &mut Thread, is_on: bool| post!(t, VerbositySet { topic: "class", is_on }),
});

fn daemon_count(t: &mut Thread) -> i32 {
    lifecycle::all_java_threads(t).into_iter().filter(|&thread| java_thread::is_daemon(t.raw(thread))).count() as i32
}

fn declare_support(t: &mut Thread) -> JResult<()> {
    let class = loaded_class!(VM_BEAN);
    [
        "compTimeMonitoringSupport",
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "remoteDiagnosticCommandsSupport",
        "synchronizerUsageSupport",
        "threadAllocatedMemorySupport",
        "threadContentionMonitoringSupport",
    ]
    .into_iter()
    .filter_map(|name| class.field_named(name))
    .try_for_each(|field| t.store_field(field, class.mirror(), true.into()))
}
