//! `-Xlog` and `-verbose`.

use std::io::Write;

use model::Loader;
use runtime::events::{self, Collection, Event, EventKind, Listener};
use runtime::{Thread, vm};

struct Logs;

/// By the topic, as `-verbose` names it.
static SUBSCRIPTIONS: std::sync::OnceLock<Vec<(&str, &[EventKind], events::Subscription)>> = std::sync::OnceLock::new();

pub(crate) fn start() {
    let options = &vm().options;
    let logs: [(&str, bool, &[EventKind]); 3] = [
        ("gc", options.log_gc, &[EventKind::CollectionDone]),
        (
            "class",
            options.log_class_loading,
            &[EventKind::ClassLoaded, EventKind::ClassRedefined, EventKind::ClassUnloaded],
        ),
        ("startuptime", options.log_startup_time, &[EventKind::StartupStep]),
    ];
    SUBSCRIPTIONS.get_or_init(|| {
        logs.map(|(topic, is_on, kinds)| (topic, kinds, events::listen(if is_on { kinds } else { &[] }, &Logs))).into()
    });
    events::listen(&[EventKind::VerbositySet], &Logs);
}

impl Listener for Logs {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        match *event {
            Event::VerbositySet { topic, is_on } => {
                let logs = SUBSCRIPTIONS.get().into_iter().flatten().filter(|log| log.0 == topic);
                logs.for_each(|&(_, kinds, subscription)| subscription.change(if is_on { kinds } else { &[] }));
            }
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
    let cause = cause.name();
    let [before, after, capacity] =
        [report.before.used(), report.after.used(), report.after.capacity()].map(|bytes| bytes >> 20);
    let (time, milliseconds) = (ended.as_secs_f64(), pause.as_secs_f64() * 1e3);
    // A closed standard output is no reason to stop.
    let _ = writeln!(
        std::io::stdout(),
        "[{time:.3}s][info][gc] GC({number}) Pause {kind} ({cause}) {before}M->{after}M({capacity}M) {milliseconds:.3}ms"
    );
}
