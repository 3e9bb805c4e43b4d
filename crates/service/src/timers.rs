//! The options that ask for something to happen after a time.

use std::thread;
use std::time::Duration;

use options::Options;

const MALLOC_CHECK_INTERVAL: Duration = Duration::from_millis(10);

pub(crate) fn start(options: &Options) -> Result<(), String> {
    if let Ok(life) = Duration::try_from_secs_f64(options.self_destruct_minutes * 60.0)
        && !life.is_zero()
    {
        spawn("SelfDestructTimer", move || {
            thread::sleep(life);
            println!("VM self-destructed");
            os::process::exit_at_once(255)
        })?;
    }
    let interval = Duration::from_millis(options.trim_native_heap_millis.into());
    if !interval.is_zero() {
        spawn("TrimNativeHeapInterval", move || {
            loop {
                thread::sleep(interval);
                os::process::trim_native_heap();
            }
        })?;
    }
    if let Some(limit) = options.malloc_limit() {
        os::process::malloc_bytes().ok_or("-XX:MallocLimit needs glibc 2.33")?;
        spawn("MallocLimit", move || {
            while os::process::malloc_bytes() <= Some(limit) {
                thread::sleep(MALLOC_CHECK_INTERVAL);
            }
            crate::checks::abort(&format!("MallocLimit: reached global limit of {limit} bytes"))
        })?;
    }
    Ok(())
}

fn spawn(flag: &str, task: impl FnOnce() + Send + 'static) -> Result<(), String> {
    let started = thread::Builder::new().name(flag.to_owned()).spawn(task);
    started.map(drop).map_err(|error| format!("Cannot start a thread for -XX:{flag}: {error}"))
}
