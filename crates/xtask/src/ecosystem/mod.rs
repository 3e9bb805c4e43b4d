//! `cargo xtask ecosystem`: runs real software on Sleipnir and on HotSpot, one item at a time, and compares.

mod items;
mod report;

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use items::{ITEMS, Item};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::Jdk;

use crate::javac::{self, Unit};
use crate::project::{self, Vm};
use crate::{conda, jdks, maven};

/// An output line that starts so is a measurement: it is reported, and not compared.
const FIGURE: &str = "figure: ";
const TIME_LIMIT_SECONDS: u32 = 900;

#[derive(Default)]
struct Options {
    items: Vec<&'static Item>,
    jdk: Option<u32>,
    flags: String,
    load_seconds: u32,
    command: Option<PathBuf>,
    debug: bool,
    reuse: bool,
    write: bool,
}

/// The times and the memory count the processes that it started.
struct Run {
    output: String,
    seconds: f64,
    cpu_seconds: f64,
    peak_mb: f64,
    /// The machine's load average when it ended.
    load: f64,
}

impl Run {
    fn figures(&self) -> Vec<&str> {
        self.output.lines().filter_map(|line| line.strip_prefix(FIGURE)).collect()
    }

    fn answers(&self) -> Vec<&str> {
        self.output.lines().filter(|line| !line.starts_with(FIGURE)).collect()
    }

    fn to_text(&self) -> String {
        format!("{} {} {} {}\n{}", self.seconds, self.cpu_seconds, self.peak_mb, self.load, self.output)
    }

    fn from_text(text: &str) -> Option<Self> {
        let (numbers, output) = text.split_once('\n')?;
        let numbers: Vec<f64> = numbers.split(' ').filter_map(|number| number.parse().ok()).collect();
        let [seconds, cpu_seconds, peak_mb, load] = numbers.try_into().ok()?;
        Some(Self { output: output.to_owned(), seconds, cpu_seconds, peak_mb, load })
    }
}

pub fn run(parser: &mut Parser) -> Result<()> {
    let options = parse(parser)?;
    let vm = match &options.command {
        Some(path) => Vm::Sleipnir(path.clone()),
        None if options.debug => Vm::build_debug()?,
        None => Vm::build_release()?,
    };
    println!("{}", report::HEADER);
    let mut failed = Vec::new();
    for item in &options.items {
        match compare(item, &vm, &options) {
            Ok(row) => {
                println!("{row}");
                if options.write {
                    report::write(&row)?;
                }
            }
            Err(error) => {
                eprintln!("{}: {error:#}", item.name);
                failed.push(item.name);
            }
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

fn parse(parser: &mut Parser) -> Result<Options> {
    let mut options = Options::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("jdk") => options.jdk = Some(parser.value()?.parse()?),
            Arg::Long("flags") => options.flags = parser.value()?.string()?,
            Arg::Long("load") => options.load_seconds = parser.value()?.parse()?,
            Arg::Long("command") => options.command = Some(std::path::absolute(parser.value()?)?),
            Arg::Long("debug") => options.debug = true,
            Arg::Long("reuse") => options.reuse = true,
            Arg::Long("write") => options.write = true,
            Arg::Value(name) => options.items.push(ITEMS.iter().find(|item| name == item.name).with_context(|| {
                let names: Vec<_> = ITEMS.iter().map(|item| item.name).collect();
                format!("there is no item {}; there are {}", name.display(), names.join(", "))
            })?),
            other => return Err(other.unexpected().into()),
        }
    }
    ensure!(options.flags.is_empty() || !options.write, "--write publishes results at the defaults: drop --flags");
    ensure!(!options.debug || !options.write, "--write publishes results of a release build: drop --debug");
    if options.items.is_empty() {
        options.items.extend(ITEMS);
    }
    Ok(options)
}

fn compare(item: &'static Item, vm: &Vm, options: &Options) -> Result<String> {
    let trial = Trial::prepare(item, options)?;
    let theirs = trial.on_hotspot(options.reuse).context("on HotSpot")?;
    let ours = trial.run(vm, "sleipnir", &options.flags)?;
    let (answers, expected) = (ours.answers(), theirs.answers());
    if let Some(line) = (0..answers.len().max(expected.len())).find(|&line| answers.get(line) != expected.get(line)) {
        let [answer, expected] = [answers, expected].map(|lines| lines.get(line).copied().unwrap_or("(nothing)"));
        bail!("the output differs; see {}\n  Sleipnir: {answer}\n  HotSpot:  {expected}", trial.folder.display());
    }
    Ok(report::row(item, trial.jdk.version, &ours, &theirs))
}

/// An item that is ready to run.
struct Trial {
    item: &'static Item,
    jdk: Jdk,
    /// Holds what is kept between runs, and the working folder and logs of the latest.
    folder: PathBuf,
    arguments: Vec<String>,
    seconds: u32,
}

impl Trial {
    fn prepare(item: &'static Item, options: &Options) -> Result<Self> {
        let jdk = jdks::obtain(options.jdk.unwrap_or(item.jdk))?;
        let sources = project::root().join("ecosystem").join(item.name);
        let folder = project::target().join("ecosystem").join(item.name);
        fs::create_dir_all(&folder)?;
        let libraries = maven::class_path(&jdk, item.dependencies, &folder)?;
        let programs = folder.join("programs");
        conda::install(item.programs, &programs)?;
        let mut arguments: Vec<String> = item.flags.iter().map(|&flag| flag.to_owned()).collect();

        let mut files = project::entries(&sources)?;
        files.retain(|file| file.extension().is_some_and(|kind| kind == "java"));
        files.extend(
            item.borrows.iter().chain(&["Trial.java"]).map(|file| project::root().join("ecosystem").join(file)),
        );
        let jars: Vec<_> = libraries.split(':').filter(|file| file.ends_with(".jar")).collect();
        let vm_flags = [&arguments[..], &[format!("--class-path={}", jars.join(":"))]].concat();
        let classes = javac::compile(&jdk, &[Unit { sources: files, vm_flags, lint: !item.is_generated }])?.remove(0);
        arguments.extend([
            format!("-Decosystem.sources={}", sources.display()),
            format!("-Decosystem.programs={}", programs.display()),
            format!("-Decosystem.hotspot={}", jdk.home.display()),
            format!("-Decosystem.load={}", options.load_seconds),
            "-cp".to_owned(),
            format!("{}:{libraries}", classes.display()),
            "trial.Main".to_owned(),
        ]);
        Ok(Self { item, jdk, folder, arguments, seconds: TIME_LIMIT_SECONDS + options.load_seconds })
    }

    fn on_hotspot(&self, may_reuse: bool) -> Result<Run> {
        let mut hasher = DefaultHasher::new();
        self.arguments.hash(&mut hasher);
        let kept = self.folder.join(format!("hotspot-{:016x}.txt", hasher.finish()));
        if let Some(run) = fs::read_to_string(&kept).ok().filter(|_| may_reuse).and_then(|text| Run::from_text(&text)) {
            return Ok(run);
        }
        if self.item.fetches {
            self.run(&Vm::HotSpot, "hotspot", "-Decosystem.fetch=true")?;
        }
        let run = self.run(&Vm::HotSpot, "hotspot", "")?;
        fs::write(kept, run.to_text())?;
        Ok(run)
    }

    /// `flags` reach the VMs that the item starts too.
    fn run(&self, vm: &Vm, name: &str, flags: &str) -> Result<Run> {
        let [work, output, errors] = ["work", "out", "err"].map(|kind| self.folder.join(format!("{name}.{kind}")));
        _ = fs::remove_dir_all(&work);
        fs::create_dir(&work)?;
        let mut command = vm.command(&self.jdk, self.seconds);
        command.args(&self.arguments).current_dir(&work).env("LC_ALL", "C.UTF-8").env("SPARK_LOCAL_IP", "127.0.0.1");
        if !flags.is_empty() {
            command.env("JAVA_TOOL_OPTIONS", flags);
        }
        command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let started = Instant::now();
        let usage = project::wait_with_usage(command.spawn()?)?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(usage.succeeded, "the run failed after {seconds:.0} s; see {}", errors.display());
        let load = fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default().parse()?;
        let (cpu_seconds, peak_mb) = (usage.cpu_seconds, usage.peak_mb as f64);
        Ok(Run { output: fs::read_to_string(output)?, seconds, cpu_seconds, peak_mb, load })
    }
}
