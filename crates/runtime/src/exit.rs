//! Ends the process.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Once, OnceLock};

use crate::{Thread, post, thread};

pub const FAILED_START: &str = "Error occurred during initialization of VM";

struct Ending {
    /// An embedding program's.
    exit_hook: OnceLock<extern "C" fn(i32)>,
    abort_hook: OnceLock<extern "C" fn()>,
    has_called_abort_hook: AtomicBool,
    /// A second thread that ends the VM waits for the listeners too.
    announcement: Once,
    /// The thread that tells listeners of the end of the program, and whether it has.
    herald: AtomicU64,
    has_program_ended: AtomicBool,
}

static ENDING: Ending = Ending {
    exit_hook: OnceLock::new(),
    abort_hook: OnceLock::new(),
    has_called_abort_hook: AtomicBool::new(false),
    announcement: Once::new(),
    herald: AtomicU64::new(0),
    has_program_ended: AtomicBool::new(false),
};

/// Has an embedding program's `hook` called with the exit code, when Java code ends the process.
pub fn set_exit_hook(hook: extern "C" fn(i32)) {
    ENDING.exit_hook.get_or_init(|| hook);
}

/// Has an embedding program's `hook` called before the VM ends abnormally.
pub fn set_abort_hook(hook: extern "C" fn()) {
    ENDING.abort_hook.get_or_init(|| hook);
}

pub(crate) fn call_abort_hook() {
    if let Some(hook) = ENDING.abort_hook.get()
        && !ENDING.has_called_abort_hook.swap(true, SeqCst)
    {
        hook();
    }
}

fn announce() {
    ENDING.announcement.call_once(|| post!(VmEnding));
}

/// Ends the process now.
pub fn with_code(code: i32) -> ! {
    announce();
    ENDING.exit_hook.get().inspect(|hook| hook(code));
    std::process::exit(code)
}

/// `Runtime.halt`. No Java code runs beside the exit handlers of native libraries.
pub fn halt(t: &mut Thread, code: i32) -> ! {
    end_vm(t);
    // SAFETY: the thread does not come back.
    unsafe { t.leave_vm() };
    with_code(code)
}

/// Of threads that race to end the program, the later ones wait for the listeners.
pub(crate) fn end_program(t: &mut Thread) {
    let own = t.platform_owner();
    match ENDING.herald.compare_exchange(0, own, SeqCst, SeqCst) {
        Ok(_) => {
            post!(t, ProgramEnded);
            ENDING.has_program_ended.store(true, SeqCst);
        }
        Err(herald) => {
            while herald != own && !ENDING.has_program_ended.load(SeqCst) {
                t.blocking(|| std::thread::sleep(Duration::from_millis(1)));
            }
        }
    }
}

pub(crate) fn end_vm(t: &mut Thread) {
    end_program(t);
    // A listener may need the VM's own threads.
    t.blocking(announce);
    thread::stop_others_forever(t);
}

/// Reports why the VM cannot start, on standard output as HotSpot does, and ends the process.
pub fn during_start(cause: &str) -> ! {
    println!("{FAILED_START}\n{cause}");
    give_up()
}

pub(crate) fn give_up() -> ! {
    call_abort_hook();
    std::process::exit(1)
}
