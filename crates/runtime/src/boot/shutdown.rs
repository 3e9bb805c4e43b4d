//! The two ways in which the VM ends: its last thread finishes, or one calls `Runtime.halt`.

use classfile::Name;
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::{Loader, Thread, known_method, threads};

static EXIT_HOOK: OnceLock<extern "C" fn(i32)> = OnceLock::new();
static LAST_TASKS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Has `task` run once when the VM ends, after the program's shutdown hooks. It must not touch the heap.
pub fn at_exit(task: fn()) {
    LAST_TASKS.lock().push(task);
}

fn run_last_tasks() {
    LAST_TASKS.lock().drain(..).for_each(|task| task());
}

/// Has an embedding program's `hook` called with the exit code, when Java code ends the process.
pub fn set_exit_hook(hook: extern "C" fn(i32)) {
    EXIT_HOOK.get_or_init(|| hook);
}

/// Ends the process now.
pub fn exit(code: i32) -> ! {
    run_last_tasks();
    EXIT_HOOK.get().inspect(|hook| hook(code));
    std::process::exit(code)
}

/// `Runtime.halt`. No Java code runs beside the exit handlers of native libraries.
pub fn halt(t: &mut Thread, code: i32) -> ! {
    end_vm(t);
    t.leave_vm();
    exit(code)
}

fn end_vm(t: &mut Thread) {
    // A task may need the VM's own threads.
    t.blocking(run_last_tasks);
    threads::stop_others_forever(t);
}

/// Waits for the program's threads to end, runs its shutdown hooks, and stops its daemons.
pub fn shut_down(t: &mut Thread) {
    threads::wait_for_non_daemon_threads(t);
    // Every hook registers with this class, so there is none if it was never loaded.
    if Loader::boot().find_loaded(Name::new("java/lang/Shutdown")).is_some() {
        t.take_exception();
        let ran =
            known_method!(t, "java/lang/Shutdown", "shutdown", "()V").and_then(|shutdown| t.call::<()>(shutdown, &[]));
        if let Err(thrown) = ran {
            t.catch(thrown);
        }
    }
    threads::end_java_thread(t);
    end_vm(t);
}
