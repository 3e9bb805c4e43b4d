//! The flags that have a command run when the program ends.

use runtime::events::{self, Event, EventKind, Listener};
use runtime::{Thread, vm};

use super::{Source, execute};

const FLAGS: [(&str, &str); 6] = [
    ("PrintCodeHeapAnalytics", "Compiler.codelist"),
    ("PrintMetaspaceStatisticsAtExit", "VM.classloader_stats"),
    ("PrintCodeCache", "Compiler.codecache"),
    ("PrintNMTStatistics", "VM.native_memory"),
    ("PrintMemoryMapAtExit", "VM.dynlibs"),
    ("PrintVMInfoAtExit", "VM.info"),
];

struct AtExit;

pub(crate) fn start() {
    if FLAGS.iter().any(|(flag, _)| vm().options.is_given(flag)) {
        events::listen(&[EventKind::ProgramEnded], &AtExit);
    }
}

impl Listener for AtExit {
    fn on_event(&self, _: &Event, t: Option<&mut Thread>) {
        let Some(t) = t else { return };
        for (flag, command) in FLAGS.into_iter().filter(|(flag, _)| vm().options.is_on(flag)) {
            match execute(t, command, Source::Tool) {
                Ok(output) => print!("{output}"),
                Err(thrown) => {
                    let exception = t.catch(thrown);
                    eprintln!("Warning: -XX:+{flag} failed: {}", t.detail_message(exception).unwrap_or_default());
                }
            }
        }
    }
}
