//! `GC.*`.

use heap::SpaceUsage;
use model::field_offset;
use runtime::events::CollectionCause;
use runtime::{Handle, Thread, gc, known_method, vm};

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::{heap_dump, histogram};

const ALL: Parameter = Parameter::switch("-all", "Do not collect first, so that weakly reachable objects count too");
const PARALLEL: Parameter = Parameter::option("-parallel", Kind::Integer, "Accepted; one thread does the work");

pub(super) const COMMANDS: &[Command] = &[
    Command {
        impact: "Medium: depends on the live objects.",
        ..Command::new("GC.run", "Collects the whole heap, even under -XX:+DisableExplicitGC.", |t, _| {
            gc::collect_for(t, CollectionCause::DiagnosticCommand);
            Ok(String::new())
        })
    },
    Command {
        impact: "Medium: depends on the finalizers.",
        ..Command::new("GC.run_finalization", "Calls System.runFinalization().", |t, _| {
            let run = known_method!(t, "java/lang/System", "runFinalization", "()V")?;
            t.call::<()>(run, &[]).map(|()| String::new())
        })
    },
    Command::new("GC.finalizer_info", "Counts the objects that wait for their finalizers.", finalizer_info),
    Command::new("GC.heap_info", "Prints how full the heap's spaces are.", |_, _| Ok(heap_info())),
    Command {
        impact: "High: stops the program while it walks the heap.",
        parameters: &[ALL, PARALLEL],
        ..Command::new("GC.class_histogram", "Counts the objects and bytes of each class.", |t, arguments| {
            Ok(histogram::text(t, !arguments.is_on("-all")))
        })
    },
    Command {
        impact: "High: stops the program while it writes.",
        parameters: &[
            Parameter::required("filename", Kind::File, "The file to write"),
            ALL,
            Parameter::option("-gz", Kind::Integer, "Compress it: 1 is the fastest, and 9 the smallest"),
            Parameter::switch("-overwrite", "Replace the file if it exists"),
            PARALLEL,
        ],
        is_local: true,
        ..Command::new("GC.heap_dump", "Writes the heap in the HPROF format.", dump_heap)
    },
];

fn dump_heap(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let mut request = heap_dump::Request::new(arguments.text("filename").unwrap_or_default(), !arguments.is_on("-all"));
    request.may_replace = arguments.is_on("-overwrite");
    let request = request.with_gzip(arguments.number("-gz")).map_err(|cause| t.throw_illegal_argument(cause))?;
    Ok(heap_dump::write_and_report(t, &request))
}

pub(super) fn heap_info() -> String {
    let (usage, limit) = (vm().heap.usage(), vm().heap.config().max_bytes);
    let space = |(name, SpaceUsage { used, capacity })| {
        format!(" {name} total {}K, used {}K, {}% used\n", capacity >> 10, used >> 10, used * 100 / capacity.max(1))
    };
    let spaces = [("eden space    ", usage.eden), ("survivor space", usage.survivor), ("old space     ", usage.old)];
    let [total, used, limit, metadata] =
        [usage.capacity(), usage.used(), limit, model::space::used_bytes()].map(|bytes| bytes >> 10);
    let spaces = spaces.map(space).concat();
    format!("Sleipnir heap total {total}K, used {used}K, limit {limit}K\n{spaces}Metaspace used {metadata}K\n")
}

fn finalizer_info(t: &mut Thread, _: &Arguments) -> Outcome {
    const HISTOGRAM: &str = "java/lang/ref/FinalizerHistogram";
    const ENTRY: &str = "java/lang/ref/FinalizerHistogram$Entry";
    if vm().options.finalization_disabled {
        return Ok("Finalization is disabled\n".to_owned());
    }
    let descriptor = "()[Ljava/lang/ref/FinalizerHistogram$Entry;";
    let count = known_method!(t, HISTOGRAM, "getFinalizerHistogram", descriptor)?;
    let Some(entries) = t.call::<Option<Handle>>(count, &[])?.filter(|entries| entries.length() > 0) else {
        return Ok("No instances waiting for finalization found\n".to_owned());
    };
    let line = |entry: Handle| {
        let name = t.get_ref(entry, field_offset!(ENTRY, "className")).map(|name| t.read_string(name));
        format!("{:10}  {}\n", entry.get::<i32>(field_offset!(ENTRY, "instanceCount")), name.unwrap_or_default())
    };
    let lines: String = (0..entries.length()).filter_map(|index| t.get_element(entries, index)).map(line).collect();
    Ok(format!("Unreachable instances waiting for finalization\n#instances  class name\n{}\n{lines}", "-".repeat(23)))
}
