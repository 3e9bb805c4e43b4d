//! The options that look for trouble, or that copy or add to the VM's output.

use std::fs::File;
use std::time::Duration;

use runtime::events::{self, Event, EventKind, Listener, Phase};
use runtime::{Handle, Thread, code, gc, vm};

use crate::diagram;
use crate::explain::places;

pub(crate) fn start() -> Result<(), String> {
    let options = &vm().options;
    if options.log_vm_output {
        let name = options::with_process_id(
            options.log_file.as_deref().filter(|name| !name.is_empty()).unwrap_or("hotspot_pid%p.log"),
        );
        os::console::copy_to(File::create(&name).map_err(|error| format!("Cannot open the file {name}: {error}"))?);
    }
    let wanted = [
        (EventKind::ExceptionRaised, options.abort_on_exception.is_some()),
        (EventKind::SafepointEnded, options.abort_on_long_safepoint),
        (EventKind::PhaseReached, options.verify_during_startup),
        (EventKind::ClassLinked, options.print_field_layout),
        (EventKind::CodeInstalled, options.print_code_cache_on_compilation),
        (EventKind::ProgramEnded, options.verify_before_exit || options.print_string_table_statistics),
    ];
    let kinds: Vec<_> = wanted.into_iter().filter_map(|(kind, is_wanted)| is_wanted.then_some(kind)).collect();
    if !kinds.is_empty() {
        events::listen(&kinds, &Checks);
    }
    Ok(())
}

struct Checks;

impl Listener for Checks {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match (event, t) {
            (&Event::ExceptionRaised(exception), Some(t)) => abort_if_wanted(t, exception),
            (Event::SafepointEnded(times), _) => abort_if_long(times.total - times.reaching),
            (Event::PhaseReached(Phase::Live), Some(t)) => gc::collect(t),
            (Event::ProgramEnded, Some(t)) => at_exit(t),
            (Event::CodeInstalled { .. }, _) => {
                let (size, used) = (code::reserved().len() >> 10, code::used_bytes() >> 10);
                println!("CodeCache: size={size}Kb used={used}Kb free={}Kb", size - used);
            }
            (Event::ClassLinked(class), Some(t)) if places::is_application(class) && !class.is_interface() => {
                println!("{}", t.scope(|t| diagram::describe(t, class)));
            }
            _ => {}
        }
    }
}

/// The handler of the signal writes the crash report.
fn abort(cause: &str) -> ! {
    eprintln!("# fatal error: {cause}");
    std::process::abort()
}

fn abort_if_wanted(t: &Thread, exception: Handle) {
    let options = &vm().options;
    let (class, message) = (exception.class().to_string(), t.detail_message(exception).unwrap_or_default());
    if options.abort_on_exception.as_ref().is_some_and(|part| !part.is_empty() && class.contains(part))
        && message.contains(&options.abort_on_exception_message)
    {
        abort(&format!("Saw {class}, aborting"));
    }
}

fn abort_if_long(time: Duration) {
    let limit = vm().options.long_safepoint_millis;
    if time > Duration::from_millis(limit.into()) {
        abort(&format!("VM operation took too long: {} ms (timeout: {limit} ms)", time.as_millis()));
    }
}

fn at_exit(t: &mut Thread) {
    if vm().options.verify_before_exit {
        gc::collect(t);
    }
    if vm().options.print_string_table_statistics {
        let (entries, capacity) = t.count_interned();
        println!(
            "StringTable statistics:\nNumber of buckets       : {capacity:9}\nNumber of entries       : {entries:9}"
        );
    }
}
