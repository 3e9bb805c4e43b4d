//! What `java.lang.Runtime` asks about the heap.

use runtime::{gc, vm};

use crate::entry::with_current_thread;

#[unsafe(no_mangle)]
extern "C" fn JVM_GC() {
    with_current_thread(|t| {
        gc::collect_on_request(t);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn JVM_MaxMemory() -> usize {
    vm().heap.config().max_bytes
}

#[unsafe(no_mangle)]
extern "C" fn JVM_TotalMemory() -> usize {
    vm().heap.usage().capacity()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FreeMemory() -> usize {
    with_current_thread(|t| {
        let usage = vm().heap.usage();
        Ok(usage.capacity() - usage.used() + t.unused_buffer_bytes())
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    gc::time_since_full_collection().as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    runtime::process::is_containerized(&vm().options)
}
