//! The thread that writes events out when enough have come, so that the program's threads need not.

use model::{field_offset, loaded_class};
use runtime::{Handle, JResult, Mirrored, Thread, java_thread, known_method, lifecycle, sync};

use crate::event_classes::UPCALLS;
use crate::{recorder, store};

pub const JVM: &str = "jdk/jfr/internal/JVM";

pub fn start(t: &mut Thread) -> JResult<()> {
    let descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/ClassLoader;)Ljava/lang/Thread;";
    let create = known_method!(t, UPCALLS, "createRecorderThread", descriptor)?;
    let (group, no_loader) = (lifecycle::system_thread_group(t), None::<Handle>);
    let thread: Option<Handle> = t.call(create, &[group.into(), no_loader.into()])?;
    let thread = thread.ok_or_else(|| t.throw_null_pointer())?;
    store::lock().set_excluded(java_thread::id_of(t.raw(thread)), true);
    lifecycle::start_task(t, thread, Box::new(serve))
}

fn serve(t: &mut Thread) {
    loop {
        t.blocking(|| store::HAS_WORK.wait(None));
        recorder::lock(t).make_room(t);
        if recorder::wants_new_chunk() && t.scope(|t| wake_library(t)).is_err() {
            // It looks once a second anyway.
            t.clear_exception();
        }
    }
}

fn wake_library(t: &mut Thread) -> JResult<()> {
    let monitor = t.get_ref(loaded_class!(JVM).mirror(), field_offset!(JVM, "CHUNK_ROTATION_MONITOR"));
    let monitor = monitor.expect("the class is initialized");
    sync::enter(t, monitor)?;
    sync::notify_all(t, monitor).and_then(|()| sync::exit(t, monitor))
}
