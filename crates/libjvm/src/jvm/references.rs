//! The natives of `java.lang.ref`.

use runtime::gc::references;
use runtime::native::Natives;
use runtime::{Handle, JResult, Thread};

const REFERENCE: &str = "java/lang/ref/Reference";

pub fn register(natives: &mut Natives) {
    natives.add(REFERENCE, "get0", get);
    for class in [REFERENCE, "java/lang/ref/PhantomReference"] {
        natives.add(class, "refersTo0", refers_to);
        natives.add(class, "clear0", clear);
    }
}

fn get(t: &mut Thread, reference: Handle) -> JResult<Option<Handle>> {
    Ok(references::referent(t, reference))
}

fn refers_to(t: &mut Thread, reference: Handle, object: Option<Handle>) -> JResult<bool> {
    Ok(references::refers_to(t, reference, object))
}

fn clear(t: &mut Thread, reference: Handle) -> JResult<()> {
    references::clear(t, reference);
    Ok(())
}

crate::entry! {
    fn JVM_ReferenceGet(t, reference: Handle) -> JResult<Option<Handle>> {
        get(t, reference)
    }

    fn JVM_ReferenceRefersTo(t, reference: Handle, object: Option<Handle>) -> JResult<bool> {
        refers_to(t, reference, object)
    }

    fn JVM_PhantomReferenceRefersTo(t, reference: Handle, object: Option<Handle>) -> JResult<bool> {
        refers_to(t, reference, object)
    }

    fn JVM_ReferenceClear(t, reference: Handle) -> JResult<()> {
        clear(t, reference)
    }

    fn JVM_HasReferencePendingList(_) -> JResult<bool> {
        Ok(references::has_pending())
    }

    fn JVM_GetAndClearReferencePendingList(t) -> JResult<Option<Handle>> {
        Ok(references::take_pending(t))
    }

    fn JVM_WaitForReferencePendingList(t) -> JResult<()> {
        references::wait_for_pending(t);
        Ok(())
    }

    /// The library reports this only for Flight Recorder's statistics.
    fn JVM_ReportFinalizationComplete(_, _object: usize) -> JResult<()> {
        Ok(())
    }
}
