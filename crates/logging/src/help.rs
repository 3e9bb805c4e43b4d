//! What `-Xlog:help` and `VM.log list` say.

use crate::tags::all_tags;
use crate::{Level, TagSet, decorators};

const USAGE: &str = "\
-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]

A selection is tag1[+tag2...][*][=level], or all[=level]. With * it also matches messages that have further tags.
An output is stdout, stderr or file=NAME. In a name, %p is the process id, %t the time of the start and %hn the host.
The output options are filecount=N, filesize=SIZE and foldmultilines=true.
-Xlog:disable turns all logs off. -Xlog:async[:drop|stall] has a thread of its own write them.

Example: -Xlog:gc*,safepoint:file=gc-%p.log:time,uptime,level,tags:filecount=5,filesize=20m

";

pub fn help(with_usage: bool) -> String {
    let levels = Level::ALL.map(Level::name).join(", ");
    let decorators = decorators::ALL.map(|(name, short, _)| format!("{name} ({short})")).join(", ");
    let tags = all_tags().collect::<Vec<_>>().join(", ");
    let sets: String =
        TagSet::ALL.iter().map(|set| format!(" {}: {}\n", set.tags().replace(',', "+"), set.about())).collect();
    let usage = if with_usage { USAGE } else { "" };
    format!(
        "{usage}Available log levels: {levels}\nAvailable log decorators: {decorators}\nAvailable log tags: {tags}\n\
         Described tag sets:\n{sets}"
    )
}
