//! What an attached tool can ask for. `jcmd` sends a diagnostic command, and the older tools have requests of their
//! own.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use model::field_offset;
use options::{Agent, Origin};
use runtime::{Handle, JResult, Thread, Thrown, known_method, vm};

use super::request::{LATEST_VERSION, Request};
use crate::diagnostic::{self, Source};
use crate::thread_dump::{self, Detail};
use crate::{flag_listing, heap_dump, histogram, loading};

const SUPPORT: &str = "jdk/internal/vm/VMSupport";

/// The output, or the message of a failure.
type Answer = Result<Vec<u8>, String>;

pub(super) fn run(t: &mut Thread, request: &Request) -> Answer {
    run_or_throw(t, request).unwrap_or_else(|thrown| Err(describe(t, thrown)))
}

fn run_or_throw(t: &mut Thread, request: &Request) -> JResult<Answer> {
    let [first, second] = [0, 1].map(|index| String::from_utf8_lossy(request.argument(index)));
    let text = match &*request.command {
        "getversion" => Ok(LATEST_VERSION.to_owned()),
        "load" => {
            let (library, options) = (OsStr::from_bytes(request.argument(0)).into(), request.argument(2).to_vec());
            loading::agent(t, &Agent { library, is_path: second == "true", options: Some(options) })?
        }
        "properties" | "agentProperties" => return properties(t, request.command == "properties").map(Ok),
        "jcmd" => Ok(first.lines().map(|line| diagnostic::execute(t, line, Source::Tool)).collect::<JResult<_>>()?),
        "datadump" => Ok(diagnostic::execute(t, "JVMTI.data_dump", Source::Tool)?),
        "threaddump" => {
            let letters = first.clone() + second;
            Ok(thread_dump::text(t, Detail { synchronizers: letters.contains('l'), allocation: letters.contains('e') }))
        }
        "inspectheap" => inspect_heap(t, request),
        "dumpheap" => dump_heap(t, request),
        "printflag" => Ok(flag_listing::one_flag(&first)),
        "setflag" => vm().options.change(&first, Some(&second), Origin::Tool).map(Option::unwrap_or_default),
        other => Err(format!("Sleipnir does not support the operation {other}")),
    };
    Ok(text.map(String::into_bytes))
}

/// The exception, and those that caused it.
fn describe(t: &mut Thread, thrown: Thrown) -> String {
    let exception = t.catch(thrown);
    let cause = |link: &Handle| {
        t.get_ref(*link, field_offset!("java/lang/Throwable", "cause")).filter(|cause| !cause.is_same(*link))
    };
    let line = |link: Handle| format!("{}: {}\n", link.class(), t.detail_message(link).unwrap_or_default());
    std::iter::successors(Some(exception), cause).take(8).map(line).collect::<Vec<_>>().join("Caused by: ")
}

fn properties(t: &mut Thread, of_system: bool) -> JResult<Vec<u8>> {
    let serialize = if of_system {
        known_method!(t, SUPPORT, "serializePropertiesToByteArray", "()[B")?
    } else {
        known_method!(t, SUPPORT, "serializeAgentPropertiesToByteArray", "()[B")?
    };
    Ok(t.call::<Option<Handle>>(serialize, &[])?.map_or(Vec::new(), |bytes| t.elements(bytes).to_vec()))
}

fn collects_first(option: &[u8]) -> Result<bool, String> {
    match option {
        b"" | b"-live" => Ok(true),
        b"-all" => Ok(false),
        _ => Err(format!("Expected -live or -all, not '{}'", String::from_utf8_lossy(option))),
    }
}

/// `jmap -histo`.
fn inspect_heap(t: &mut Thread, request: &Request) -> Result<String, String> {
    let text = histogram::text(t, collects_first(request.argument(0))?);
    let path = OsStr::from_bytes(request.argument(1));
    if path.is_empty() {
        return Ok(text);
    }
    t.blocking(|| std::fs::write(path, text)).map_err(|error| format!("Cannot write {}: {error}", path.display()))?;
    Ok(format!("Heap inspection file created: {}\n", path.display()))
}

/// `jmap -dump`.
fn dump_heap(t: &mut Thread, request: &Request) -> Result<String, String> {
    let level = Some(String::from_utf8_lossy(request.argument(2))).filter(|level| !level.is_empty());
    let level =
        level.map(|level| level.parse().map_err(|_| format!("Invalid compress level: '{level}'"))).transpose()?;
    let dump = heap_dump::Request::new(OsStr::from_bytes(request.argument(0)), collects_first(request.argument(1))?);
    Ok(heap_dump::write_and_report(t, &dump.with_gzip(level)?))
}
