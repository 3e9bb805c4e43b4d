//! `Thread.*`.

use runtime::{Thread, known_method};

use super::{Arguments, Command, Kind, Outcome, Parameter, text_of};
use crate::thread_dump::{self, Detail};

const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
const VIRTUAL_THREADS: &str = "jdk/internal/vm/JcmdVThreadCommands";

pub(super) const COMMANDS: &[Command] = &[
    Command {
        impact: "Medium: stops all threads while it reads their stacks. With -l it also walks the heap.",
        parameters: &[
            Parameter::switch("-l", "List the java.util.concurrent locks that each thread holds"),
            Parameter::switch("-e", "Say how much each thread has allocated"),
        ],
        ..Command::new("Thread.print", "Prints the stacks and locks of platform threads, and any deadlock.", print)
    },
    Command {
        impact: "Medium: depends on the number of threads.",
        parameters: &[
            Parameter::required("filepath", Kind::File, "The file to write"),
            Parameter::switch("-overwrite", "Replace the file if it exists"),
            Parameter::option("-format", Kind::Text, "plain or json").or("plain"),
        ],
        ..Command::new("Thread.dump_to_file", "Writes the stacks of all threads, virtual ones too.", dump_to_file)
    },
    Command::new("Thread.vthread_scheduler", "Prints the state of the scheduler of virtual threads.", |t, _| {
        let print = known_method!(t, VIRTUAL_THREADS, "printScheduler", "()[B")?;
        t.call(print, &[]).map(|bytes| text_of(t, bytes))
    }),
    Command::new("Thread.vthread_pollers", "Prints the pollers on which virtual threads wait for I/O.", |t, _| {
        let print = known_method!(t, VIRTUAL_THREADS, "printPollers", "()[B")?;
        t.call(print, &[]).map(|bytes| text_of(t, bytes))
    }),
];

fn print(t: &mut Thread, arguments: &Arguments) -> Outcome {
    Ok(thread_dump::text(t, Detail { synchronizers: arguments.is_on("-l"), allocation: arguments.is_on("-e") }))
}

fn dump_to_file(t: &mut Thread, arguments: &Arguments) -> Outcome {
    let dump = match arguments.text("-format").unwrap_or_default() {
        "plain" => known_method!(t, DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B")?,
        "json" => known_method!(t, DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B")?,
        other => return Err(t.throw_illegal_argument(format!("The format must be plain or json, not '{other}'."))),
    };
    let path = t.new_string(arguments.text("filepath").unwrap_or_default())?;
    t.call(dump, &[path.into(), arguments.is_on("-overwrite").into()]).map(|bytes| text_of(t, bytes))
}
