//! `-XX:Explain`: collects what the optimizer, deoptimization and the collector did, and writes the report at exit.
//!
//! Everything is put into words at once, because a class may be unloaded before the report is written.

mod boxing;
mod observer;
mod places;
mod wording;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use optimizer::interface::{MethodId, Speculation};
use parking_lot::Mutex;
use report::{Collection, Compilation, Finding, Format, Kind, Layout, Report, SourcePath, Statement};

pub(super) use self::observer::Observer;
use super::code::Optimized;
use crate::options::Options;
use crate::{Class, boot, diagram, vm};

/// Stands for standard error in place of a file's name.
const STANDARD_ERROR: &str = "stderr";
/// Anything cheaper is no finding.
const LEAST_COST: Duration = Duration::from_millis(1);
/// The timeline keeps this many compilations and this many collections.
const MOST_EVENTS: usize = 50_000;

static JOURNAL: OnceLock<Mutex<Journal>> = OnceLock::new();

struct Journal {
    output: Box<dyn Write + Send>,
    format: Format,
    /// The counter that code raises, and the bytes that are allocated each time.
    tallies: BTreeMap<Statement, (&'static AtomicU64, u32)>,
    layouts: BTreeMap<String, Layout>,
    /// By their numbers.
    compilations: BTreeMap<u32, Compilation>,
    /// The last compilation of each method and loop, which alone keeps its details.
    latest: BTreeMap<(String, Option<u32>), u32>,
    /// The size of all details that are kept.
    detail_bytes: usize,
    collections: Vec<Collection>,
}

/// Creates the report's file, so that a bad name is refused before the program runs.
pub fn start(options: &Options) -> Result<(), String> {
    let Some(name) = &options.explain else { return Ok(()) };
    let name = name.replace("%p", &std::process::id().to_string());
    let output: Box<dyn Write + Send> = match name.as_str() {
        STANDARD_ERROR => Box::new(io::stderr()),
        _ => Box::new(File::create(&name).map_err(|error| format!("cannot write the report to '{name}': {error}"))?),
    };
    JOURNAL.get_or_init(|| {
        Mutex::new(Journal {
            output,
            format: Format::of(Path::new(&name)),
            tallies: BTreeMap::new(),
            layouts: BTreeMap::new(),
            compilations: BTreeMap::new(),
            latest: BTreeMap::new(),
            detail_bytes: 0,
            collections: Vec::new(),
        })
    });
    boot::at_exit(|| _ = with_journal(Journal::write));
    Ok(())
}

fn with_journal<T>(action: impl FnOnce(&mut Journal) -> T) -> Option<T> {
    JOURNAL.get().map(|journal| action(&mut journal.lock()))
}

pub fn collected(time: Duration, report: &heap::Report) {
    let (before, after) = (report.before.used(), report.after.used());
    with_journal(|journal| {
        let collection =
            Collection { start: boot::uptime().saturating_sub(time), time, is_full: report.was_full, before, after };
        journal.collections.extend((journal.collections.len() < MOST_EVENTS).then_some(collection));
    });
}

pub(super) fn retired(code: &Optimized, reason: std::fmt::Arguments) {
    with_journal(|journal| {
        let compilation = journal.compilations.get_mut(&code.number)?;
        compilation.retired.replace((boot::uptime(), reason.to_string()))
    });
}

/// `frames` are those that the guard's state rebuilds, innermost first.
pub(super) fn guard_failed(code: &Optimized, speculation: Speculation, frames: impl Iterator<Item = (MethodId, u32)>) {
    with_journal(|journal| {
        let place: Vec<_> = [(speculation.method, speculation.bci.into())].into_iter().chain(frames).collect();
        let statement = wording::deoptimization(code.task.method, &place, speculation.reason)?;
        Some(journal.counter(statement, 0).fetch_add(1, Relaxed))
    });
}

impl Journal {
    fn counter(&mut self, statement: Statement, bytes_each: u32) -> &'static AtomicU64 {
        self.tallies.entry(statement).or_insert_with(|| (Box::leak(Box::default()), bytes_each)).0
    }

    fn add_layout(&mut self, class: &'static Class) {
        self.layouts.entry(class.to_string()).or_insert_with(|| diagram::layout(class));
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |(statement, (counter, bytes_each)): (&Statement, &(&AtomicU64, u32))| {
            let count = counter.load(Relaxed);
            Finding { statement: statement.clone(), count, bytes: count.saturating_mul((*bytes_each).into()) }
        };
        let mut findings = merge_deoptimizations(self.tallies.iter().map(finding));
        findings.retain(|finding| finding.cost() >= LEAST_COST);
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.cost()));
        findings
    }

    fn write(&mut self) {
        let property = |name| String::from_utf8_lossy(vm().options.property(name).unwrap_or_default());
        let (command, findings) = (property("sun.java.command"), self.findings());
        let path = SourcePath::new(&vm().options.explain_source_path, &property("java.class.path"), &command);
        let mut sources = BTreeMap::new();
        for file in findings.iter().map(|finding| &finding.statement.location.file) {
            if !sources.contains_key(file) {
                sources.extend(path.read(file).map(|text| (file.clone(), text)));
            }
        }
        let report = Report {
            command: command.split_once("SourceLauncher ").map_or(&*command, |(_, rest)| rest).to_owned(),
            time: boot::uptime(),
            findings,
            sources,
            layouts: std::mem::take(&mut self.layouts).into_values().collect(),
            compilations: std::mem::take(&mut self.compilations).into_values().collect(),
            collections: std::mem::take(&mut self.collections),
        };
        if let Err(error) = self.output.write_all(report.render(self.format).as_bytes()) {
            _ = writeln!(io::stderr(), "sleipnir: cannot write the report: {error}");
        }
    }
}

/// A method rarely loses one bet twice, so its lost bets count together, at the place of the most frequent.
fn merge_deoptimizations(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let (mut lost, mut others): (Vec<_>, Vec<_>) = findings.partition(|it| it.statement.kind == Kind::Deoptimized);
    lost.sort_by(|a, b| a.statement.subject.cmp(&b.statement.subject).then(b.count.cmp(&a.count)));
    lost.dedup_by(|rarer, kept| {
        let is_same = rarer.statement.subject == kept.statement.subject;
        kept.count += if is_same { rarer.count } else { 0 };
        is_same
    });
    others.append(&mut lost);
    others
}
