//! `cargo xtask bench`: times each benchmark on Sleipnir and on HotSpot 28 in turn.

mod apps;
pub mod pauses;
mod report;

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::Jdk;

use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Source, Vm};

const FLAGS: [&str; 3] = ["--enable-preview", "--add-modules=jdk.incubator.vector", "-Xmx2g"];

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
}

impl Row {
    fn group(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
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
    let harness = project::root().join("benchmarks/Harness.java");
    let unit = |source: &Source| Unit {
        sources: vec![harness.clone(), source.path.clone()],
        vm_flags: FLAGS.map(str::to_owned).to_vec(),
        lint: true,
    };
    let folders = javac::compile(&jdk, &sources.iter().map(unit).collect::<Vec<_>>())?;

    println!("{}", report::HEADER);
    let mut rows = Vec::new();
    let mut compare = |name: String, time: &dyn Fn(&Vm, &str) -> Result<Run>| {
        let time = |vm, flags| time(vm, flags).with_context(|| name.clone());
        let (ours, theirs) = (time(&vm, &options.flags)?, time(&Vm::HotSpot, "")?);
        ensure!(ours.checksum == theirs.checksum, "{name}: the result differs from HotSpot's");
        let row = Row { name, ours, theirs };
        println!("{}", report::line(&row));
        rows.push(row);
        Ok(())
    };
    for (source, classes) in sources.into_iter().zip(folders) {
        compare(source.name(), &|vm, flags| measure(vm, &jdk, flags, &classes, &source, &options))?;
    }
    for app in apps {
        let arguments = app.prepare(&jdk)?;
        compare(app.name.to_owned(), &|vm, flags| app.measure(vm, &jdk, flags, &arguments))?;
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

fn measure(vm: &Vm, jdk: &Jdk, flags: &str, classes: &Path, source: &Source, options: &Options) -> Result<Run> {
    let mut command = vm.command(jdk, 120 + (options.warm_up + options.measure) as u32);
    command.args(FLAGS).args(flags.split_whitespace()).arg("-cp").arg(classes);
    command.args(["Harness", &source.class, &options.warm_up.to_string(), &options.measure.to_string()]);
    let (output, project::Usage { succeeded, peak_mb, .. }) = output_of(command)?;
    match output.lines().last().unwrap_or_default().split(' ').collect::<Vec<_>>()[..] {
        [checksum, _first_round, round_ns] if succeeded => {
            Ok(Run { checksum: checksum.to_owned(), round_ms: round_ns.parse::<f64>()? / 1e6, peak_mb })
        }
        _ => bail!("the run failed\n{output}"),
    }
}
