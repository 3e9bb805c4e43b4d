//! `-XX:Explain`: collects what the optimizer, deoptimization and the collector did, and writes the report at exit.
//! `Compiler.explain` gives it at any time.
//!
//! Everything is put into words at once, because a class may be unloaded before the report is written.

mod arrays;
mod boxing;
mod observer;
pub(crate) mod places;
mod wording;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use jit::observation;
use jit::observation::{Reason, Watcher};
use model::{Class, Method};
use parking_lot::Mutex;
use report::{
    Collection, Compilation, Details, Finding, Format, Kind, Layout, Location, Profile, Report, SourcePath, Statement,
};
use runtime::events::{self, CompileTask, Event, EventKind, Listener, Subscription};
use runtime::frames::JavaFrame;
use runtime::{Thread, vm};

use crate::diagram;

/// Stands for standard error in place of a file's name.
const STANDARD_ERROR: &str = "stderr";
/// Anything cheaper is no finding.
const LEAST_COST: Duration = Duration::from_millis(1);
/// The timeline keeps this many compilations and this many collections.
const MOST_EVENTS: usize = 50_000;

const FOLLOWED: &[EventKind] = &[
    EventKind::CodeInstalled,
    EventKind::CodeRetired,
    EventKind::CollectionDone,
    EventKind::ArrayLaidOut,
    EventKind::VmEnding,
];

static JOURNAL: Mutex<Option<Journal>> = Mutex::new(None);
static SUBSCRIPTION: LazyLock<Subscription> = LazyLock::new(|| events::listen(&[], &Explainer));

#[derive(Default)]
struct Journal {
    /// Where the report goes at exit.
    output: Option<(Box<dyn Write + Send>, Format)>,
    /// Some report will show the compilations' details.
    wants_details: bool,
    /// The counter that code raises, and the bytes that are allocated each time.
    tallies: BTreeMap<Statement, (&'static AtomicU64, u32)>,
    layouts: BTreeMap<String, Layout>,
    arrays: arrays::Arrays,
    /// By their numbers.
    compilations: BTreeMap<u32, Compilation>,
    /// The last compilation of each method and loop, which alone keeps its details.
    latest: BTreeMap<(String, Option<u32>), u32>,
    /// The size of all details that are kept.
    detail_bytes: usize,
    collections: Vec<Collection>,
}

/// Creates the report's file, so that a bad name is refused before the program runs.
pub(crate) fn start() -> Result<(), String> {
    let Some(name) = &vm().options.explain else { return Ok(()) };
    let name = name.replace("%p", &std::process::id().to_string());
    let output: Box<dyn Write + Send> = match name.as_str() {
        STANDARD_ERROR => Box::new(io::stderr()),
        _ => Box::new(File::create(&name).map_err(|error| format!("cannot write the report to '{name}': {error}"))?),
    };
    let format = Format::of(Path::new(&name));
    observe(format != Format::Text);
    with_journal(|journal| journal.output = Some((output, format)));
    Ok(())
}

/// Begins to collect findings, in the code that is compiled from now on.
pub(crate) fn observe(wants_details: bool) {
    JOURNAL.lock().get_or_insert_default().wants_details |= wants_details;
    SUBSCRIPTION.change(FOLLOWED);
    observation::watch(Some(&Explainer));
}

/// The report so far. A VM that was not started for one is watched for `span` first.
pub(crate) fn report_now(t: &mut Thread, format: Format, span: Duration) -> Result<String, &'static str> {
    static IS_BUSY: AtomicBool = AtomicBool::new(false);
    if IS_BUSY.swap(true, SeqCst) {
        return Err("Another Compiler.explain has not ended yet.");
    }
    let report = t.blocking(|| report(None)).or_else(|| watch_for(t, span, format != Format::Text));
    IS_BUSY.store(false, SeqCst);
    Ok(t.blocking(|| report.map(|report| report.render(format))).unwrap_or_default())
}

fn watch_for(t: &mut Thread, span: Duration, wants_details: bool) -> Option<Report> {
    observe(wants_details);
    // Only code that is compiled while it is watched counts what it does.
    jit::recompile_everything(t, "Compiler.explain begins to watch");
    t.blocking(|| std::thread::sleep(span));
    observation::watch(None);
    SUBSCRIPTION.change(&[]);
    let journal = JOURNAL.lock().take();
    jit::recompile_everything(t, "Compiler.explain has ended");
    t.blocking(|| journal.map(|journal| journal.report(None)))
}

/// What has been found so far. `None` before [`observe`].
pub(crate) fn report(profile: Option<Profile>) -> Option<Report> {
    with_journal(|journal| journal.report(profile))
}

fn with_journal<T>(action: impl FnOnce(&mut Journal) -> T) -> Option<T> {
    JOURNAL.lock().as_mut().map(action)
}

struct Explainer;

impl Listener for Explainer {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        with_journal(|journal| match *event {
            Event::ArrayLaidOut(layout) => journal.arrays.add(layout, t.and_then(|t| arrays::place_of(t))),
            Event::CodeInstalled { task, number, code_bytes, time, .. } => {
                journal.add_compilation(task, number, code_bytes, time)
            }
            Event::CodeRetired { number, reason, .. } => {
                if let Some(compilation) = journal.compilations.get_mut(&number) {
                    compilation.retired = Some((vm().uptime(), reason.to_string()));
                }
            }
            Event::CollectionDone(collection) => journal.add_collection(collection),
            Event::VmEnding => journal.write(),
            _ => {}
        });
    }
}

impl Watcher for Explainer {
    fn begin(&self, task: CompileTask) -> Box<dyn observation::Observer> {
        Box::new(observer::Observer::new(task))
    }

    fn guard_failed(&self, root: &Method, place: &[JavaFrame], reason: Reason) {
        if let Some(statement) = wording::deoptimization(root, place, reason) {
            with_journal(|journal| journal.counter(statement, 0).fetch_add(1, Relaxed));
        }
    }
}

impl Journal {
    fn add_collection(&mut self, &events::Collection { ended, pause, ref report, .. }: &events::Collection) {
        let (before, after) = (report.before.used(), report.after.used());
        let collection = Collection { start: ended - pause, time: pause, is_full: report.was_full, before, after };
        self.collections.extend((self.collections.len() < MOST_EVENTS).then_some(collection));
    }

    fn add_compilation(&mut self, task: CompileTask, number: u32, code_size: u32, time: Duration) {
        if self.compilations.len() >= MOST_EVENTS {
            return;
        }
        let compilation = Compilation {
            method: places::signature(task.body.method()) + if task.is_lending { ", with unboxed values" } else { "" },
            is_application: places::is_application(task.body.class()),
            loop_line: task.loop_bci.and_then(|bci| places::line(JavaFrame { body: task.body, bci })),
            start: vm().uptime().saturating_sub(time),
            time,
            code_size,
            retired: None,
            details: None,
        };
        let earlier = self.latest.insert((compilation.method.clone(), task.loop_bci), number);
        let outdated = earlier.and_then(|number| self.compilations.get_mut(&number)?.details.take());
        self.detail_bytes -= outdated.as_ref().map_or(0, size_of_details);
        self.compilations.insert(number, compilation);
    }

    fn add_details(&mut self, number: u32, details: Details) {
        if let Some(compilation) = self.compilations.get_mut(&number) {
            self.detail_bytes += size_of_details(&details);
            compilation.details = Some(details);
        }
    }

    fn counter(&mut self, statement: Statement, bytes_each: u32) -> &'static AtomicU64 {
        self.tallies.entry(statement).or_insert_with(|| (Box::leak(Box::default()), bytes_each)).0
    }

    fn add_layout(&mut self, class: &Class) {
        self.layouts.entry(class.to_string()).or_insert_with(|| diagram::layout(class));
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |(statement, (counter, bytes_each)): (&Statement, &(&AtomicU64, u32))| {
            let count = counter.load(Relaxed);
            Finding { statement: statement.clone(), count, bytes: count.saturating_mul((*bytes_each).into()) }
        };
        let mut findings = merge_deoptimizations(self.tallies.iter().map(finding).chain(self.arrays.findings()));
        findings.retain(|finding| finding.cost() >= LEAST_COST);
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.cost()));
        findings
    }

    fn report(&self, profile: Option<Profile>) -> Report {
        let property = |name| String::from_utf8_lossy(vm().options.property(name).unwrap_or_default());
        let (command, findings) = (property("sun.java.command"), self.findings());
        let path = SourcePath::new(&vm().options.explain_source_path, &property("java.class.path"), &command);
        let mut sources = BTreeMap::new();
        let hot_lines = profile.iter().flat_map(Profile::hot_lines).map(|(line, _)| line);
        for Location { file, .. } in findings.iter().map(|finding| &finding.statement.location).chain(hot_lines) {
            if !sources.contains_key(file) {
                sources.extend(path.read(file).map(|text| (file.clone(), text)));
            }
        }
        Report {
            command: command.split_once("SourceLauncher ").map_or(&*command, |(_, rest)| rest).to_owned(),
            time: vm().uptime(),
            findings,
            sources,
            layouts: self.layouts.values().cloned().collect(),
            flat_arrays: self.arrays.flat(),
            compilations: self.compilations.values().cloned().collect(),
            collections: self.collections.clone(),
            profile,
        }
    }

    fn write(&mut self) {
        if let Some((mut output, format)) = self.output.take()
            && let Err(error) = output.write_all(self.report(None).render(format).as_bytes())
        {
            _ = writeln!(io::stderr(), "sleipnir: cannot write the report: {error}");
        }
    }
}

/// A method rarely fails one speculation twice, so its failures count together, at the place of the most frequent.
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

fn size_of_details(details: &Details) -> usize {
    details.graphs.iter().map(|graph| graph.1.len()).sum::<usize>() + details.disassembly.len()
}
