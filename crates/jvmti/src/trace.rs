//! `-XX:TraceJVMTI`.

use std::fmt;

/// Prints what a function or an event has done, if the option names it.
pub(crate) fn note(name: impl fmt::Display, outcome: fmt::Arguments) {
    let Some(wanted) = runtime::try_vm().map(|vm| &vm.options.trace_jvmti).filter(|it| !it.is_empty()) else { return };
    let name = name.to_string();
    // HotSpot's letters after a plus sign choose how much it says.
    let mut names = wanted.split(',').filter_map(|item| item.split('+').next());
    if names.any(|each| each.eq_ignore_ascii_case("all") || each.eq_ignore_ascii_case(&name)) {
        eprintln!("JVMTI {name} {outcome}");
    }
}
