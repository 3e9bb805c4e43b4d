//! `Compiler.*`.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use report::Format;
use runtime::{Thread, code, thread, vm};

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::explain;

const LONGEST_WATCH_SECONDS: i64 = 3600;

pub(super) const COMMANDS: &[Command] = &[
    Command::new("Compiler.codecache", "Prints how full the space for machine code is.", |t, _| Ok(code_cache(t))),
    Command { impact: "Medium", ..Command::new("Compiler.codelist", "Lists the compiled methods.", code_list) },
    Command {
        impact: "High: unless the VM was started with --explain, hot code is compiled again, twice.",
        parameters: &[
            Parameter::optional("filename", Kind::File, "A new file for the report: text, .json or .html"),
            Parameter::option("-seconds", Kind::Integer, "How long to watch a VM that has no --explain").or("10"),
        ],
        ..Command::new("Compiler.explain", "Reports what costs the running program time, as --explain does.", explain)
    },
];

fn explain(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let Some(seconds @ 1..=LONGEST_WATCH_SECONDS) = arguments.number("-seconds") else {
        return Err(t.throw_illegal_argument(format!("-seconds must be from 1 to {LONGEST_WATCH_SECONDS}.")));
    };
    let span = Duration::from_secs(seconds as u64);
    let Some(path) = arguments.text("filename") else {
        return explain::report_now(t, Format::Text, span).map_err(|cause| t.throw_illegal_argument(cause));
    };
    // A bad name is refused before the program is disturbed.
    let file = t.blocking(|| File::create_new(path));
    let mut file = file.map_err(|error| t.throw_illegal_argument(format!("Cannot create {path}: {error}")))?;
    let report = explain::report_now(t, Format::of(Path::new(path)), span).map_err(str::to_owned);
    let written =
        t.blocking(|| file.write_all(report?.as_bytes()).map_err(|error| format!("Cannot write {path}: {error}")));
    written.map(|()| format!("Created {path}\n")).map_err(|cause| {
        _ = std::fs::remove_file(path);
        t.throw_illegal_argument(cause)
    })
}

pub(super) fn code_cache(t: &mut Thread) -> String {
    let (baseline, optimized) = thread::at_safepoint(t, |stopped| {
        let is_optimized = code::all(stopped.caller.no_unloading()).map(|blob| blob.as_optimized().is_some());
        is_optimized
            .fold((0, 0), |(baseline, optimized), is| (baseline + usize::from(!is), optimized + usize::from(is)))
    });
    let (bounds, used, methods) = (code::reserved(), code::used_bytes(), baseline + optimized);
    let [size, used, most, free] = [bounds.len(), used, code::extent_bytes(), bounds.len() - used].map(|it| it >> 10);
    let state = if vm().options.baseline_only() { "disabled (baseline code only)" } else { "enabled" };
    format!(
        "CodeCache: size={size}Kb used={used}Kb max_used={most}Kb free={free}Kb\n \
         bounds [{:#018x}, {:#018x}, {:#018x}]\n \
         total_blobs={methods} nmethods={methods} baseline={baseline} optimized={optimized}\n \
         compilation: {state}\n",
        bounds.start,
        bounds.start + code::extent_bytes(),
        bounds.end
    )
}

fn code_list(t: &mut Thread, _: &Arguments) -> Outcome {
    Ok(thread::at_safepoint(t, |stopped| {
        let line = |blob: &code::CodeBlob| {
            let (tier, method, code) = (blob.tier_name(), blob.method(), blob.addresses());
            let name = format!("{}.{}{}", method.class(), method.name(), method.descriptor().0);
            format!("{tier} {name} [{:#018x} - {:#018x}]\n", code.start, code.end)
        };
        code::all(stopped.caller.no_unloading()).map(line).collect()
    }))
}
