//! `Compiler.perfmap`.

use runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::perf;

pub(super) const COMMANDS: &[Command] = &[Command {
    parameters: &[Parameter::optional("filename", Kind::File, "The file, if not /tmp/perf-<pid>.map.")],
    ..Command::new("Compiler.perfmap", "Writes the names of compiled code for Linux's perf.", write_map)
}];

fn write_map(t: &mut Thread, arguments: &Arguments) -> Outcome {
    perf::write_map(t, arguments.text("filename"))
        .map(|()| String::new())
        .map_err(|cause| t.throw("java/io/IOException", cause))
}
