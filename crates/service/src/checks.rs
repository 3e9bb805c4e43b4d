//! The options that look for trouble, or that copy or add to the VM's output.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use logging::{TagSet, log};
use runtime::events::{self, Event, EventKind, Listener, Phase};
use runtime::{Handle, Thread, code, frames, gc, vm};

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
    if options.pause_at_startup {
        pause_until_file_is_removed()?;
    }
    if options.print_stub_code {
        print_stub(code::STUBS_NAME, code::stub_addresses());
    }
    let has_work_at_exit = options.verify_before_exit
        || options.print_string_table_statistics
        || options.verify_string_table_at_exit
        || options.print_profiles;
    let wanted = [
        (EventKind::StubPlaced, options.print_stub_code),
        (EventKind::ValueBasedLocking, options.diagnose_value_based_locks != 0),
        (EventKind::VmEnding, options.pause_at_exit),
        (EventKind::ExceptionRaised, options.abort_on_exception.is_some()),
        (EventKind::SafepointEnded, options.abort_on_long_safepoint),
        (EventKind::PhaseReached, options.verify_during_startup),
        (EventKind::ClassLinked, options.print_field_layout),
        (EventKind::CodeInstalled, options.print_code_cache_on_compilation),
        (EventKind::ProgramEnded, has_work_at_exit),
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
            (Event::VmEnding, _) => {
                eprintln!("Press Enter to exit.");
                _ = std::io::stdin().read_line(&mut String::new());
            }
            (Event::StubPlaced { name, code }, _) => print_stub(name, code.clone()),
            (&Event::ValueBasedLocking(object), Some(t)) => report_value_based_lock(t, object),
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
pub(crate) fn abort(cause: &str) -> ! {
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

fn pause_until_file_is_removed() -> Result<(), String> {
    let name = Some(vm().options.text_of("PauseAtStartupFile")).filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| format!("vm.paused.{}", std::process::id()));
    File::create_new(&name).map_err(|error| format!("Cannot create the file {name}: {error}"))?;
    while Path::new(&name).exists() {
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn print_stub(name: &str, addresses: Range<usize>) {
    eprintln!("--- machine code of {name}\n{}", code::list_stub(addresses).unwrap_or_default());
}

fn report_value_based_lock(t: &Thread, object: Handle) {
    let stack: String = frames::java_frames(t).map(|frame| format!("\n\tat {frame}")).collect();
    let finding = format!("Synchronizing on object of klass {}{stack}", object.class());
    if vm().options.diagnose_value_based_locks == 1 {
        abort(&finding);
    }
    log!(Info, TagSet::ValueBasedClasses, "{finding}");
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
    if vm().options.verify_string_table_at_exit
        && let count @ 1.. = t.count_misplaced_interned()
    {
        abort(&format!("{count} interned strings cannot be found, or are there twice"));
    }
    if vm().options.print_profiles {
        print!("{}", crate::profile_listing::of_all_methods(t));
    }
    if vm().options.print_string_table_statistics {
        let (entries, capacity) = t.count_interned();
        println!(
            "StringTable statistics:\nNumber of buckets       : {capacity:9}\nNumber of entries       : {entries:9}"
        );
    }
}
