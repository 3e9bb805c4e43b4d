//! The exports for the heap and `java.lang.ref`.

use jni::entry::with_current_thread;
use jni::{Reference, entry};
use natives::java::lang::r#ref::reference;
use runtime::gc::references;
use runtime::{Handle, JResult, gc, vm};

entry! {
    fn JVM_ReferenceGet(t, reference: Handle<'s>) -> JResult<Option<Handle<'s>>> {
        reference::get(t, reference)
    }

    fn JVM_ReferenceRefersTo(t, reference: Handle, object: Option<Handle>) -> JResult<bool> {
        reference::refers_to(t, reference, object)
    }

    fn JVM_PhantomReferenceRefersTo(t, reference: Handle, object: Option<Handle>) -> JResult<bool> {
        reference::refers_to(t, reference, object)
    }

    fn JVM_ReferenceClear(t, reference: Handle) -> JResult<()> {
        reference::clear(t, reference)
    }

    fn JVM_HasReferencePendingList(_) -> JResult<bool> {
        Ok(references::has_pending())
    }

    fn JVM_GetAndClearReferencePendingList(t) -> JResult<Option<Handle<'s>>> {
        Ok(references::take_pending(t))
    }

    fn JVM_WaitForReferencePendingList(t) -> JResult<()> {
        references::wait_for_pending(t);
        Ok(())
    }

    /// The library reports this only for Flight Recorder's statistics.
    fn JVM_ReportFinalizationComplete(_, _object: Reference) -> JResult<()> {
        Ok(())
    }
}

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
    with_current_thread(|t| Ok(natives::java::lang::runtime::free_memory(t)))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    gc::time_since_full_collection().as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    vm().resources.is_containerized()
}
