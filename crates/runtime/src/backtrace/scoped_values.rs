//! Recovers a thread's scoped value bindings from its stack.
//!
//! The `finally` block that unbinds a value can fail for lack of stack or heap. So those errors make the thread forget its
//! bindings, and the library then asks for those of the newest frame that bound any.

use std::sync::atomic::Ordering::Relaxed;

use crate::threads::CallStack;
use crate::{Handle, Method, Thread, field_offset, loaded_class};

/// Of `runWith`.
const BINDINGS_LOCAL: u16 = 1;

fn binds_values(method: &Method) -> bool {
    method.name == "runWith"
        && ["java/lang/Thread", "java/lang/ScopedValue$Carrier"].iter().any(|name| method.class.is_boot_class(name))
}

pub fn find_bindings(t: &Thread) -> Option<Handle> {
    let stack = CallStack::of_runner(t, t);
    let mut frames = stack.frames.iter().take_while(|frame| !frame.is_virtual_thread_entry());
    frames.find_map(|frame| t.handle(frame.object_in_local(binds_values, BINDINGS_LOCAL)?))
}

pub fn forget_bindings(t: &Thread) {
    let Some(thread) = t.java_thread() else { return };
    let offset = field_offset!("java/lang/Thread", "scopedValueBindings");
    let never_bound = loaded_class!("java/lang/Thread").mirror();
    if t.get_ref(thread, offset).is_some_and(|bindings| !bindings.is_same(never_bound)) {
        t.set_ref(thread, offset, None);
        t.words.scoped_value_cache.store(0, Relaxed);
    }
}
