//! The natives behind the platform's management beans.
//!
//! The JDK's libmanagement would pass each of them on through a table of C functions. The VM runs them itself instead,
//! so the table only has to tell its version, and refuse what is left.

mod flag_listing;
mod flags;
mod memory;
mod threads;

pub use flag_listing::print_what_options_ask_for;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use runtime::loader::unloaded_class_count;
use runtime::native::Natives;
use runtime::{JResult, Loader, Thread, boot, loaded_class, vm};

use crate::entry;
use crate::jni::table::{Functions, functions};

const VM_BEAN: &str = "sun/management/VMManagementImpl";

static TABLE: Functions<64> = functions![2; [version], [refuse; 61]];

extern "C" fn version() -> i32 {
    0x2004_0000
}

entry! {
    unexported

    fn refuse(t) -> JResult<usize> {
        let operation = runtime::exec::java_frames(t).next().map(|frame| format!("{}.{}", frame.method.class, frame.method.name));
        let message = format!("Sleipnir does not support {}", operation.unwrap_or_default());
        Err(t.throw("java/lang/UnsupportedOperationException", message))
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> &'static Functions<64> {
    &TABLE
}

pub fn register(natives: &mut Natives) {
    flags::register(natives);
    memory::register(natives);
    threads::register(natives);
    natives.add(VM_BEAN, "initOptionalSupportFields", declare_support);
    natives.add(VM_BEAN, "getProcessId", |_: &mut Thread| Ok(std::process::id() as i32));
    natives.add(VM_BEAN, "getUptime0", |_: &mut Thread| Ok(boot::uptime().as_millis() as i64));
    natives.add(VM_BEAN, "getStartupTime", |_: &mut Thread| {
        Ok((SystemTime::now() - boot::uptime()).duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64))
    });
    natives.add(VM_BEAN, "getTotalClassCount", |_: &mut Thread| {
        let loaded: usize = Loader::all().iter().map(|loader| loader.defined_classes().len()).sum();
        Ok(loaded as i64 + unloaded_class_count() as i64)
    });
    natives.add(VM_BEAN, "getUnloadedClassCount", |_: &mut Thread| Ok(unloaded_class_count() as i64));
    natives.add(VM_BEAN, "getTotalCompileTime", |_: &mut Thread| {
        Ok(runtime::jit::total_compile_time().as_millis() as i64)
    });
    // The bean's way of saying that this is not measured.
    natives.add(VM_BEAN, "getTotalGcCpuTime", |_: &mut Thread| Ok(-1_i64));
    natives.add(VM_BEAN, "getVerboseClass", |_: &mut Thread| Ok(vm().options.log_class_loading));
    natives.add(VM_BEAN, "getVerboseGC", |_: &mut Thread| Ok(vm().options.log_gc));
    natives.add(VM_BEAN, "isThreadContentionMonitoringEnabled", |_: &mut Thread| Ok(false));

    // The library checks these switches itself; the VM always measures.
    static CPU_TIME: AtomicBool = AtomicBool::new(true);
    static ALLOCATION: AtomicBool = AtomicBool::new(true);
    for (getter, setter, switch) in [
        ("isThreadCpuTimeEnabled", "setThreadCpuTimeEnabled0", &CPU_TIME),
        ("isThreadAllocatedMemoryEnabled", "setThreadAllocatedMemoryEnabled0", &ALLOCATION),
    ] {
        natives.add(VM_BEAN, getter, move |_: &mut Thread| Ok(switch.load(Relaxed)));
        natives.add(threads::THREAD_BEAN, setter, move |_: &mut Thread, on: bool| {
            switch.store(on, Relaxed);
            Ok(())
        });
    }
}

fn declare_support(t: &mut Thread) -> JResult<()> {
    let class = loaded_class!(VM_BEAN);
    [
        "compTimeMonitoringSupport",
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "synchronizerUsageSupport",
        "threadAllocatedMemorySupport",
    ]
    .into_iter()
    .filter_map(|name| class.field_named(name))
    .try_for_each(|field| field.store(t, class.mirror(), true.into()))
}
