//! `-Xlog` and `-verbose`: sets the logs up, and listens to just the events that they need.

mod collections;
mod happenings;
mod surroundings;

use std::sync::OnceLock;
use std::time::Duration;

use logging::{LOGGER, Level, Notice, Request, TagSet, log};
use options::{LogOption, OptionError, Options};
use runtime::events::{self, Event, EventKind, Listener, Subscription};
use runtime::{Thread, try_vm};

/// Each log, with the level of its messages and the events that they are made from.
const SOURCES: &[(TagSet, Level, &[EventKind])] = {
    use {EventKind::*, Level::*};
    &[
        (TagSet::ClassInit, Info, &[ClassInitializing]),
        (TagSet::ClassLoad, Info, &[ClassLoaded, ClassRedefined]),
        (TagSet::ClassLoadCause, Info, &[ClassLoaded]),
        (TagSet::ClassUnload, Info, &[ClassUnloaded]),
        (TagSet::Deoptimization, Debug, &[CodeRetired]),
        (TagSet::Exceptions, Info, &[ExceptionRaised]),
        (TagSet::Gc, Info, &[CollectionDone]),
        (TagSet::GcCpu, Info, &[CollectionStarted, CollectionDone]),
        (TagSet::GcHeap, Info, &[CollectionDone]),
        (TagSet::GcMarking, Info, &[CollectionDone]),
        (TagSet::GcMetaspace, Info, &[CollectionStarted, CollectionDone]),
        (TagSet::GcStart, Info, &[CollectionDone]),
        (TagSet::GcTask, Debug, &[CollectionDone]),
        (TagSet::JitCompilation, Debug, &[CodeInstalled, CompilationSkipped]),
        (TagSet::JniResolve, Debug, &[NativeBound]),
        (TagSet::ModuleLoad, Info, &[ModuleDefined]),
        (TagSet::OsThread, Info, &[ThreadStarted, ThreadEnded]),
        (TagSet::RedefineClassLoad, Info, &[ClassRedefined]),
        (TagSet::Safepoint, Info, &[CollectionDone, SafepointEnded]),
        (TagSet::StartupTime, Info, &[StartupStep]),
    ]
};

static SUBSCRIPTION: OnceLock<Subscription> = OnceLock::new();

/// Opens the logs' files. It comes before the VM is made, since a bad option is refused like any other.
pub fn configure_logs(options: &Options) -> Result<(), OptionError> {
    LOGGER.set_clock(|| try_vm().map_or(Duration::ZERO, |vm| vm.uptime()));
    // Whether a full backlog makes a message wait, if a thread is to write the logs.
    let (mut stalls, mut silent) = (None, Vec::new());
    for option in options.logs() {
        let outcome = match &option {
            LogOption::Verbose(what) => LOGGER.select_on_stdout(what).map(|()| Vec::new()),
            LogOption::ToFile { what, file } => {
                LOGGER.configure(Request { what, output: &format!("file={file}"), ..Request::default() })
            }
            LogOption::Xlog(rest) => apply_xlog(rest, &mut stalls),
        };
        for notice in outcome.map_err(|cause| refuse(&option, &cause))? {
            match notice {
                Notice::NoSuchLog(tags) => silent.push(tags),
                Notice::Ignored(text) => log!(Warning, TagSet::Logging, "{text}"),
            }
        }
    }
    // HotSpot would write nothing on standard output for these, and a script may be reading that.
    if !silent.is_empty() && options.print_warnings {
        eprintln!(
            "Warning: Sleipnir has no log with the tags {}; -Xlog:help lists those that it has",
            silent.join(", ")
        );
    }
    stalls
        .map_or(Ok(()), |stalls| LOGGER.write_in_background(options.async_log_buffer_size, stalls))
        .map_err(OptionError::Invalid)
}

/// `rest` follows `-Xlog`.
fn apply_xlog(rest: &str, stalls: &mut Option<bool>) -> Result<Vec<Notice>, String> {
    match rest {
        ":help" => {
            print!("{}", logging::help(true));
            runtime::exit::with_code(0)
        }
        ":disable" => LOGGER.disable(),
        ":async" | ":async:drop" => *stalls = Some(false),
        ":async:stall" => *stalls = Some(true),
        ":async:off" => *stalls = None,
        _ => {
            let text =
                if rest.is_empty() { rest } else { rest.strip_prefix(':').ok_or("A colon must follow -Xlog.")? };
            let (request, excess) = Request::parse(text)?;
            return Ok(LOGGER.configure(request)?.into_iter().chain(excess).collect());
        }
    }
    Ok(Vec::new())
}

fn refuse(option: &LogOption, cause: &str) -> OptionError {
    if LOGGER.is_enabled(TagSet::Logging, Level::Error) {
        LOGGER.write(TagSet::Logging, Level::Error, cause);
    } else {
        eprintln!("{cause}");
    }
    OptionError::Invalid(format!("Invalid -Xlog option '{option}', see error log for details."))
}

pub(crate) fn start() {
    SUBSCRIPTION.get_or_init(|| events::listen(&[], &Logs));
    subscribe();
    LOGGER.observe(subscribe);
    surroundings::log_start();
}

fn subscribe() {
    let enabled = SOURCES.iter().filter(|&&(tags, level, _)| LOGGER.is_enabled(tags, level));
    let always = [EventKind::VerbositySet, EventKind::VmEnding];
    let kinds: Vec<_> = enabled.flat_map(|source| source.2).chain(&always).copied().collect();
    SUBSCRIPTION.get().inspect(|subscription| subscription.change(&kinds));
}

/// Whether `-verbose:<topic>` is in effect.
pub(crate) fn is_verbose(topic: &str) -> bool {
    LOGGER.level_on_stdout(if topic == "gc" { TagSet::Gc } else { TagSet::ClassLoad }) <= Level::Info
}

fn set_verbose(topic: &str, is_on: bool) {
    let selections = options::verbose_selections(topic).unwrap_or_default().split(',');
    let quiet = |selection: &str| format!("{}=off", selection.split('=').next().unwrap_or_default());
    for selection in selections.filter(|selection| !selection.is_empty()) {
        _ = LOGGER.select_on_stdout(&if is_on { selection.to_owned() } else { quiet(selection) });
    }
}

struct Logs;

impl Listener for Logs {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        match *event {
            Event::VerbositySet { topic, is_on } => match t {
                // Another thread may be changing the logs, and waiting for a safepoint meanwhile.
                Some(t) => t.blocking(|| set_verbose(topic, is_on)),
                None => set_verbose(topic, is_on),
            },
            Event::CollectionStarted => collections::note_start(),
            Event::CollectionDone(collection) => collections::log_collection(collection),
            Event::SafepointEnded(times) => collections::log_safepoint(times),
            Event::VmEnding => {
                surroundings::log_heap_at_exit();
                LOGGER.finish();
            }
            _ => happenings::log_event(event, t.as_deref()),
        }
    }
}
