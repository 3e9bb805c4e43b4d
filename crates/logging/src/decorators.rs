//! What stands in brackets before a message.

use std::fmt::{self, Write};
use std::time::Duration;

use os::clock::{self, Zone};

use crate::{Level, TagSet};

/// A message, and when and where it was logged.
pub(crate) struct Record<'a> {
    pub tags: TagSet,
    pub level: Level,
    pub text: &'a str,
    pub uptime: Duration,
    pub wall_nanos: i64,
}

/// Its name, its abbreviation, and its text.
type Decorator = (&'static str, &'static str, fn(&Record) -> String);

/// In the order in which they are printed, whatever the order in which they were asked for.
pub(crate) const ALL: [Decorator; 12] = [
    ("time", "t", |record| date(record, Zone::Local)),
    ("utctime", "utc", |record| date(record, Zone::Utc)),
    ("uptime", "u", |record| format!("{:.3}s", record.uptime.as_secs_f64())),
    ("timemillis", "tm", |record| format!("{}ms", record.wall_nanos / 1_000_000)),
    ("uptimemillis", "um", |record| format!("{}ms", record.uptime.as_millis())),
    ("timenanos", "tn", |_| format!("{}ns", clock::monotonic_nanos())),
    ("uptimenanos", "un", |record| format!("{}ns", record.uptime.as_nanos())),
    ("hostname", "hn", |_| os::process::host_name()),
    ("pid", "p", |_| std::process::id().to_string()),
    ("tid", "ti", |_| os::thread::kernel_id().to_string()),
    ("level", "l", |record| record.level.name().to_owned()),
    ("tags", "tg", |record| record.tags.tags().to_owned()),
];

fn date(record: &Record, zone: Zone) -> String {
    let milliseconds = record.wall_nanos / 1_000_000 % 1000;
    clock::format(record.wall_nanos, zone, &format!("%Y-%m-%dT%H:%M:%S.{milliseconds:03}%z"))
}

/// For each decorator that is on: the width of its widest text so far, so that columns line up.
#[derive(Clone, Copy)]
pub(crate) struct Decorators([Option<usize>; ALL.len()]);

impl Decorators {
    /// `uptime,level,tags`.
    pub const USUAL: Self = Self([None, None, Some(0), None, None, None, None, None, None, None, Some(0), Some(0)]);

    pub fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::USUAL);
        }
        let mut widths = [None; ALL.len()];
        for name in text.split(',').filter(|_| !text.eq_ignore_ascii_case("none")) {
            let index = ALL.iter().position(|it| it.0.eq_ignore_ascii_case(name) || it.1.eq_ignore_ascii_case(name));
            widths[index.ok_or_else(|| format!("Invalid decorator '{name}'."))?] = Some(0);
        }
        Ok(Self(widths))
    }

    /// Whole lines. With `folds`, that is one line, with `\n` for each break and `\\` for each backslash.
    pub fn format(&mut self, record: &Record, folds: bool) -> String {
        let mut text = String::new();
        for (width, (.., decorate)) in self.0.iter_mut().zip(ALL) {
            if let Some(width) = width {
                let decoration = decorate(record);
                *width = decoration.len().max(*width);
                _ = write!(text, "[{decoration:width$}]");
            }
        }
        // Later lines have blanks in place of the decorations.
        let line_break = match text.len() {
            0 => "\n".to_owned(),
            length => format!("\n[{}] ", " ".repeat(length - 2)),
        };
        text.extend((!text.is_empty()).then_some(' '));
        let message = if folds {
            record.text.replace('\\', "\\\\").replace('\n', "\\n")
        } else {
            record.text.replace('\n', &line_break)
        };
        text + &message + "\n"
    }
}

impl fmt::Display for Decorators {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.0.iter().zip(ALL).filter_map(|(width, (name, ..))| width.map(|_| name)).collect();
        f.write_str(&if names.is_empty() { "none".to_owned() } else { names.join(",") })
    }
}
