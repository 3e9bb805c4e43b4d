//! `-Xlog` and `-verbose`.

use std::io::Write;

use model::Loader;
use runtime::events::{self, Collection, CollectionCause, Event, EventKind, Listener};
use runtime::{Thread, vm};

struct Logs;

pub(crate) fn start() {
    let options = &vm().options;
    let logs: [(bool, &[EventKind]); 3] = [
        (options.log_gc, &[EventKind::CollectionDone]),
        (options.log_class_loading, &[EventKind::ClassLoaded, EventKind::ClassRedefined, EventKind::ClassUnloaded]),
        (options.log_startup_time, &[EventKind::StartupStep]),
    ];
    for (_, kinds) in logs.into_iter().filter(|&(is_on, _)| is_on) {
        events::listen(kinds, &Logs);
    }
}

impl Listener for Logs {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        match *event {
            Event::CollectionDone(collection) => log_collection(collection),
            Event::ClassLoaded { class, source } => println!("[info][class,load] {class} source: {source}"),
            Event::ClassRedefined(class) => println!("[info][class,load] {class} source: __VM_RedefineClasses__"),
            Event::ClassUnloaded(class) => println!("[info][class,unload] unloading class {class}"),
            Event::StartupStep(step) => {
                let (time, classes) = (vm().uptime().as_secs_f64(), Loader::boot().defined_count());
                println!("[{time:.4}s][info][startuptime] {step} ({classes} classes so far)");
            }
            _ => {}
        }
    }
}

fn log_collection(&Collection { number, cause, ended, pause, ref report }: &Collection) {
    let kind = if report.was_full { "Full" } else { "Young" };
    let cause = match cause {
        CollectionCause::Allocation => "Allocation Failure",
        CollectionCause::LastResort => "Last Resort",
        CollectionCause::Metadata => "Metadata GC Threshold",
        CollectionCause::Request => "System.gc()",
    };
    let [before, after, capacity] =
        [report.before.used(), report.after.used(), report.after.capacity()].map(|bytes| bytes >> 20);
    let (time, milliseconds) = (ended.as_secs_f64(), pause.as_secs_f64() * 1e3);
    // A closed standard output is no reason to stop.
    let _ = writeln!(
        std::io::stdout(),
        "[{time:.3}s][info][gc] GC({number}) Pause {kind} ({cause}) {before}M->{after}M({capacity}M) {milliseconds:.3}ms"
    );
}
