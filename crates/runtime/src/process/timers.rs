//! The options that ask for something to happen after a time.

use std::thread;
use std::time::Duration;

use crate::options::Options;

pub(super) fn start(options: &Options) -> Result<(), String> {
    if let Ok(life) = Duration::try_from_secs_f64(options.self_destruct_minutes * 60.0)
        && !life.is_zero()
    {
        spawn("SelfDestructTimer", move || {
            thread::sleep(life);
            println!("VM self-destructed");
            // SAFETY: `_exit` has no preconditions, and runs no handlers that other threads could race with.
            unsafe { libc::_exit(255) }
        })?;
    }
    let interval = Duration::from_millis(options.trim_native_heap_millis.into());
    if !interval.is_zero() {
        spawn("TrimNativeHeapInterval", move || {
            loop {
                thread::sleep(interval);
                // SAFETY: `malloc_trim` has no preconditions.
                unsafe { libc::malloc_trim(0) };
            }
        })?;
    }
    Ok(())
}

fn spawn(flag: &str, task: impl FnOnce() + Send + 'static) -> Result<(), String> {
    let started = thread::Builder::new().name(flag.to_owned()).spawn(task);
    started.map(drop).map_err(|error| format!("Cannot start a thread for -XX:{flag}: {error}"))
}
