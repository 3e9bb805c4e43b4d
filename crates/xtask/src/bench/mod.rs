//! `cargo xtask bench`: times each benchmark on Sleipnir and on HotSpot 28 in turn.

mod apps;
mod libraries;
pub mod pauses;
mod report;

use std::io;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::Jdk;

use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Source, Vm};

const FLAGS: [&str; 3] = ["--enable-preview", "--add-modules=jdk.incubator.vector", "-Xmx2g"];

/// The peer for warm speed is HotSpot as one sets it up for throughput.
const PEER_FLAGS: &str = "-XX:+UseParallelGC";
/// In these, each public method of a class is a benchmark.
const GROUPS_OF_METHODS: [&str; 3] = ["cliffs", libraries::GROUP, "sweep"];

struct Options {
    filters: Vec<String>,
    flags: String,
    warm_up: f64,
    measure: f64,
    live_mb: u32,
    write: bool,
}

struct Run {
    checksum: String,
    round_ms: f64,
    peak_mb: i64,
}

struct Row {
    /// `GROUP/NAME`
    name: String,
    ours: Run,
    theirs: Run,
    /// HotSpot's time with no option, where that is not the peer's.
    default_ms: Option<f64>,
}

impl Row {
    fn group(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    fn is_method(&self) -> bool {
        GROUPS_OF_METHODS.contains(&self.group())
    }

    /// Above 1, Sleipnir is faster.
    fn speed(&self) -> f64 {
        self.theirs.round_ms / self.ours.round_ms
    }
}

pub fn run(parser: &mut Parser) -> Result<()> {
    let options = parse(parser)?;
    if options.filters == [pauses::GROUP] {
        return pauses::run(&options);
    }
    let apps: Vec<_> = apps::APPS.iter().filter(|app| project::is_selected(app.name, &options.filters)).collect();
    let mut sources = project::sources("benchmarks", &options.filters)
        .or_else(|error| if apps.is_empty() { Err(error) } else { Ok(Vec::new()) })?;
    sources.retain(|source| source.group != pauses::GROUP);
    let jdk = jdks::obtain(28)?;
    let vm = Vm::build_release()?;
    let libraries = sources.iter().map(|source| libraries::class_path(&jdk, source)).collect::<Result<Vec<_>>>()?;
    let unit = |(source, jars): (&Source, &String)| Unit {
        sources: vec![project::root().join(format!("benchmarks/{}.java", harness_of(source))), source.path.clone()],
        vm_flags: FLAGS
            .map(str::to_owned)
            .into_iter()
            .chain((!jars.is_empty()).then(|| format!("--class-path={jars}")))
            .collect(),
        lint: true,
    };
    let folders = javac::compile(&jdk, &sources.iter().zip(&libraries).map(unit).collect::<Vec<_>>())?;

    println!("{}", report::HEADER);
    let mut rows = Vec::new();
    let mut add = |row: Row| {
        ensure!(row.ours.checksum == row.theirs.checksum, "{}: the result differs from HotSpot's", row.name);
        println!("{}", report::line(&row));
        rows.push(row);
        Ok(())
    };
    for ((source, classes), jars) in sources.iter().zip(folders).zip(&libraries) {
        let classes =
            if jars.is_empty() { classes.display().to_string() } else { format!("{}:{jars}", classes.display()) };
        let time = |vm, flags| measure(vm, &jdk, flags, &classes, source, &options).with_context(|| source.name());
        let (ours, theirs) = (time(&vm, &options.flags)?, time(&Vm::HotSpot, PEER_FLAGS)?);
        let is_headline = options.write && harness_of(source) == "Harness";
        let default_ms = if is_headline { Some(time(&Vm::HotSpot, "")?[0].1.round_ms) } else { None };
        ours.into_iter()
            .zip(theirs)
            .try_for_each(|((name, ours), (_, theirs))| add(Row { name, ours, theirs, default_ms }))?;
    }
    for app in apps {
        let arguments = app.prepare(&jdk)?;
        let time = |vm, flags| app.measure(vm, &jdk, flags, &arguments).context(app.name);
        let (ours, theirs) = (time(&vm, &options.flags)?, time(&Vm::HotSpot, "")?);
        add(Row { name: app.name.to_owned(), ours, theirs, default_ms: None })?;
    }
    println!("\n{}", report::means(&rows));
    if options.write { report::write(&rows) } else { Ok(()) }
}

fn parse(parser: &mut Parser) -> Result<Options> {
    let mut options =
        Options { filters: Vec::new(), flags: String::new(), warm_up: 4.0, measure: 2.0, live_mb: 2048, write: false };
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("flags") => options.flags = parser.value()?.string()?,
            Arg::Long("warm-up") => options.warm_up = parser.value()?.parse()?,
            Arg::Long("measure") => options.measure = parser.value()?.parse()?,
            Arg::Long("live") => options.live_mb = parser.value()?.parse()?,
            Arg::Long("write") => options.write = true,
            Arg::Value(filter) => options.filters.push(filter.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let complete = (options.filters.is_empty() || options.filters == [pauses::GROUP]) && options.flags.is_empty();
    ensure!(complete || !options.write, "--write publishes every benchmark at the defaults: drop filters and --flags");
    Ok(options)
}

/// Both streams, as one text.
fn output_of(mut command: Command) -> Result<(String, project::Usage)> {
    let (reader, writer) = io::pipe()?;
    let child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    drop(command);
    Ok((io::read_to_string(reader)?, project::wait_with_usage(child)?))
}

fn harness_of(source: &Source) -> &'static str {
    if GROUPS_OF_METHODS.contains(&source.group.as_str()) { "Rows" } else { "Harness" }
}

/// Each of the source's benchmarks, with its name.
fn measure(
    vm: &Vm,
    jdk: &Jdk,
    flags: &str,
    class_path: &str,
    source: &Source,
    options: &Options,
) -> Result<Vec<(String, Run)>> {
    const MOST_METHODS: u32 = 100;
    let has_methods = harness_of(source) == "Rows";
    let is_small = has_methods && source.group != libraries::GROUP;
    let seconds = [options.warm_up, options.measure].map(|seconds| if is_small { seconds / 4.0 } else { seconds });
    let mut command = vm.command(jdk, 120 + MOST_METHODS * seconds.iter().sum::<f64>().ceil() as u32);
    command.args(FLAGS).args(flags.split_whitespace()).args(["-cp", class_path]);
    command.args([harness_of(source), &source.class]).args(seconds.map(|seconds| seconds.to_string()));
    let (output, project::Usage { succeeded, peak_mb, .. }) = output_of(command)?;
    let run = |line: &str| {
        let [first, second, round_ns] = line.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let (name, checksum) =
            if has_methods { (format!("{}.{first}", source.name()), second) } else { (source.name(), first) };
        Some((name, Run { checksum: checksum.to_owned(), round_ms: round_ns.parse::<f64>().ok()? / 1e6, peak_mb }))
    };
    let runs: Vec<_> = output.lines().filter_map(run).collect();
    ensure!(succeeded && !runs.is_empty(), "the run failed\n{output}");
    Ok(runs)
}
