//! The logs that have one message for each event.

use logging::{LOGGER, Level, TagSet, log};
use model::{Class, Loader};
use runtime::events::Event;
use runtime::{Handle, Thread, frames, java_thread, vm};

pub(super) fn log_event(event: &Event, t: Option<&Thread>) {
    match (event, t) {
        (&Event::ClassLoaded { class, source }, _) => {
            log!(Info, TagSet::ClassLoad, "{class} source: {source}");
            t.inspect(|t| log_cause_of_loading(t, class));
        }
        (Event::ClassRedefined(class), _) => {
            log!(Info, TagSet::ClassLoad, "{class} source: __VM_RedefineClasses__");
            log!(Info, TagSet::RedefineClassLoad, "redefined name={class}");
        }
        (Event::ClassUnloaded(class), _) => log!(Info, TagSet::ClassUnload, "unloading class {class}"),
        (Event::ClassInitializing(class), Some(t)) => {
            log!(Info, TagSet::ClassInit, "Initializing '{}' by thread \"{}\"", class.name(), name_of(t));
        }
        (Event::ModuleDefined { name, location }, _) => {
            log!(Info, TagSet::ModuleLoad, "{name} location: {}", location.unwrap_or("null"));
        }
        (Event::NativeBound { method, .. }, _) => {
            log!(
                Debug,
                TagSet::JniResolve,
                "[Dynamic-linking native method {}.{} ... JNI]",
                method.class(),
                method.name()
            );
        }
        (&Event::ExceptionRaised(exception), Some(t)) => log_exception(t, exception),
        (Event::ThreadStarted, Some(t)) => log_thread(t, "started"),
        (Event::ThreadEnded, Some(t)) => log_thread(t, "finished"),
        (Event::CodeInstalled { task, number, code_bytes, time, .. }, _) => {
            log!(Debug, TagSet::JitCompilation, "{number} {task}: {code_bytes} bytes of code in {time:.1?}");
        }
        (Event::CompilationSkipped { task, reason, .. }, _) => {
            log!(Debug, TagSet::JitCompilation, "{task} COMPILE SKIPPED: {reason}");
        }
        (Event::CodeRetired { task, number, reason }, _) => {
            log!(Debug, TagSet::Deoptimization, "{number} {task} made not entrant: {reason}");
        }
        (Event::StartupStep(step), _) => {
            let (time, classes) = (vm().uptime().as_secs_f64(), Loader::boot().defined_count());
            log!(Info, TagSet::StartupTime, "{step}, {time:.4} secs ({classes} classes so far)");
        }
        _ => {}
    }
}

fn name_of(t: &Thread) -> String {
    t.peek(&t.words.current_thread).map(java_thread::name_of).unwrap_or_default()
}

fn log_thread(t: &Thread, verb: &str) {
    log!(Info, TagSet::OsThread, "Thread \"{}\" {verb} (tid: {}).", name_of(t), os::thread::kernel_id());
}

fn log_exception(t: &Thread, exception: Handle) {
    let message = t.detail_message(exception).map(|message| format!(": {message}")).unwrap_or_default();
    let place = frames::java_frames(t).next().map(|frame| format!("\n thrown in {frame}")).unwrap_or_default();
    log!(
        Info,
        TagSet::Exceptions,
        "Exception <a '{}'{message}>{place} for thread \"{}\"",
        exception.class().name(),
        name_of(t)
    );
}

fn log_cause_of_loading(t: &Thread, class: &Class) {
    let is_wanted = |part: &String| part == "*" || !part.is_empty() && class.to_string().contains(part);
    if LOGGER.is_enabled(TagSet::ClassLoadCause, Level::Info)
        && vm().options.log_class_loading_cause_for.as_ref().is_some_and(is_wanted)
    {
        let stack: String = frames::java_frames(t).map(|frame| format!("\n\tat {frame}")).collect();
        log!(Info, TagSet::ClassLoadCause, "Java stack when loading {class}:{stack}");
    }
}
