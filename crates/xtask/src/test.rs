//! `cargo xtask test`: the Rust tests, then the Java programs under a matrix of JDKs and modes.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::{self, Jdk};

use crate::programs::{self, Program};
use crate::project::{self, Vm};
use crate::{aarch64, advice, agents, compile_all, explain, graphs, javac, jdks, stress, stress_agents, warm_starts};

/// Each of the two builds has long stretches that keep only one core busy.
fn run_rust_tests_and(build: fn() -> Result<Vm>) -> Result<Vm> {
    let building = std::thread::spawn(build);
    let outcome = project::run(project::cargo().args(["test", "--workspace", "--quiet"]));
    let vm = building.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    outcome.and(vm)
}

/// A set of VM options, with the groups of programs that an ordinary run tries it on.
struct Mode {
    name: &'static str,
    flags: &'static [&'static str],
    groups: &'static [&'static str],
    /// Whether an ordinary run uses every JDK, or only the newest.
    every_jdk: bool,
}

const ALL_GROUPS: &[&str] = &[];
/// Those whose output comes from HotSpot. The others count what the VM does under its default options.
const JAVA_GROUPS: &[&str] = &["agents", "library", "optimizer", "runtime", "values", "vectors"];
/// The others mostly run the same start-up code, which `--mode comp` compiles again for each.
const QUICK_JAVA_GROUPS: &[&str] = &["library", "optimizer", "values", "vectors"];
const COMPILER_GROUPS: &[&str] = &["optimizer", "values", "vectors"];

/// Runs a program twice, with a cache of its own. All other modes have none.
const WARM: &str = "warm";

const MODES: &[Mode] = &[
    Mode { name: "default", flags: &[], groups: ALL_GROUPS, every_jdk: true },
    Mode { name: "baseline", flags: &["-Xint"], groups: &["runtime", "optimizer", "values"], every_jdk: false },
    Mode { name: "batch", flags: &["-Xbatch", "-XX:+VerifyIR"], groups: COMPILER_GROUPS, every_jdk: false },
    Mode { name: "avx2", flags: &["-XX:UseAVX=2"], groups: &["vectors"], every_jdk: false },
    Mode { name: "no-vectors", flags: &["-XX:-EnableVectorSupport"], groups: &["vectors"], every_jdk: false },
    Mode { name: "deopt", flags: &["-XX:+DeoptimizeALot"], groups: &["optimizer", "values"], every_jdk: false },
    Mode { name: "each-deopt", flags: &["-Xbatch", "-XX:+DeoptimizeEach"], groups: COMPILER_GROUPS, every_jdk: false },
    Mode { name: "comp", flags: &["-Xcomp"], groups: QUICK_JAVA_GROUPS, every_jdk: false },
    Mode { name: "stress-gc", flags: &["-XX:+StressGC"], groups: JAVA_GROUPS, every_jdk: false },
    Mode { name: "stress-marking", flags: &["-XX:+StressMarking"], groups: &["runtime", "values"], every_jdk: false },
    Mode { name: WARM, flags: &[], groups: &["library"], every_jdk: false },
    // The heap is only reserved. A program's own `-Xmx` comes later, and wins.
    Mode { name: "shifted", flags: &["-Xmx8g"], groups: &["values"], every_jdk: false },
    Mode { name: "wide", flags: &["-XX:-UseCompressedOops"], groups: &["values"], every_jdk: false },
];

/// Giving up a compilation leaves a program's output right, so only this option makes it visible.
const STRICT: &str = "-XX:+AbortVMOnCompilationFailure";

/// docs/aarch64.md has the reasons.
const BEYOND_QEMU: &[&str] = &[
    "agents/CallTraces",
    "agents/ManyRedefinitions",
    "runtime/Embedding",
    "runtime/LargeThreadLocals",
    "runtime/SignalChaining",
    "own/HeapRefusedBySystem",
    "own/LiveReports",
    "own/ProfileCommand",
    "runtime/ResidentPastHeapLimit",
    "runtime/ResidentWithMixedSizes",
];

const EXPECTED_FAILURES: &str = "tests/expected-failures.txt";

#[derive(Default)]
struct Options {
    filters: Vec<String>,
    jdk: Option<u32>,
    mode: Option<&'static str>,
    all_modes: bool,
    debug: bool,
    command: Option<PathBuf>,
    record: bool,
    is_emulated: bool,
    jobs: Option<usize>,
    repeat: Option<usize>,
}

impl Options {
    fn parse(parser: &mut Parser) -> Result<Self> {
        let mut options = Self::default();
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Long("jdk") => options.jdk = Some(parser.value()?.parse()?),
                Arg::Long("mode") => options.mode = Some(mode_named(&parser.value()?.string()?)?.name),
                Arg::Long("all-modes") => options.all_modes = true,
                Arg::Long("debug") => options.debug = true,
                Arg::Long("command") => options.command = Some(std::path::absolute(parser.value()?)?),
                Arg::Long("record") => options.record = true,
                Arg::Long("jobs") => options.jobs = Some(parser.value()?.parse()?),
                Arg::Long("repeat") => options.repeat = Some(parser.value()?.parse()?),
                Arg::Value(filter) => options.filters.push(filter.string()?),
                other => return Err(other.unexpected().into()),
            }
        }
        ensure!(options.jdk.is_none_or(|version| jdk::SUPPORTED.contains(&version)), "--jdk takes 25 or 28");
        ensure!(options.repeat != Some(0), "--repeat takes 1 or more");
        Ok(options)
    }

    fn selects(&self, mode: &Mode, program: &Program, is_newest_jdk: bool) -> bool {
        let is_in_groups = mode.groups.is_empty() || mode.groups.contains(&program.source.group.as_str());
        if self.is_emulated && (program.is_about_graphs() || BEYOND_QEMU.contains(&program.source.name().as_str())) {
            return false;
        }
        let usual = match mode.name {
            _ if !self.is_emulated => (mode.every_jdk || is_newest_jdk) && is_in_groups,
            "default" => true,
            // Our own programs test the optimizer.
            "baseline" => !program.is_own(),
            name => name == "no-vectors" && is_in_groups,
        };
        self.mode.map_or((usual || self.all_modes) && program.runs_in(mode.name), |name| name == mode.name)
    }
}

fn mode_named(name: &str) -> Result<&'static Mode> {
    let names = || MODES.iter().map(|mode| mode.name).collect::<Vec<_>>().join(", ");
    MODES.iter().find(|mode| mode.name == name).with_context(|| format!("no mode is called {name}; try {}", names()))
}

struct Case<'a> {
    program: &'a Program,
    jdk: &'a Jdk,
    classes: PathBuf,
    mode: &'static Mode,
}

pub fn run(parser: &mut Parser) -> Result<()> {
    run_with(Options::parse(parser)?)
}

/// The same on AArch64, with the newest JDK that can be had.
pub fn run_emulated(parser: &mut Parser) -> Result<()> {
    let options = Options { is_emulated: true, ..Options::parse(parser)? };
    ensure!(!options.record, "expected output is recorded by `cargo xtask test`");
    run_with(options)
}

fn run_with(options: Options) -> Result<()> {
    let mut extras = extras(options.is_emulated);
    extras.retain(|(name, _)| options.mode.is_none() && project::is_selected(name, &options.filters));
    let programs = programs::find(&options.filters)
        .or_else(|error| if extras.is_empty() { Err(error) } else { Ok(Vec::new()) })?;
    let versions = options.jdk.map_or(jdk::SUPPORTED.to_vec(), |version| vec![version]);
    let mut jdks = jdks::obtain_some(&versions, |version| skipped_without(version, &programs))?;
    if options.record {
        return record(&programs, &jdks[0]);
    }
    let vm = if options.is_emulated {
        jdks.truncate(1);
        aarch64::build(jdks[0].version, options.debug)?
    } else if let Some(command) = &options.command {
        Vm::Sleipnir(command.clone())
    } else {
        let build = if options.debug { Vm::build_debug } else { Vm::build_release };
        if options.filters.is_empty() && options.mode.is_none() { run_rust_tests_and(build) } else { build() }?
    };
    extras.retain(|(name, _)| jdks[0].version >= 28 || !name.starts_with("explain/"));
    let outcome = check_programs(&vm, &options, &programs, &jdks);
    let failed = extras.iter().filter(|(name, check)| !announce(name, Instant::now(), check(&vm, &jdks))).count();
    ensure!(failed == 0, "{failed} of the tests after the programs failed");
    outcome
}

type Extra = (String, Box<dyn Fn(&Vm, &[Jdk]) -> Result<()>>);

/// The tests that are not one program each.
fn extras(is_emulated: bool) -> Vec<Extra> {
    let example = |example: &'static explain::Example| -> Extra {
        (format!("explain/{}", example.class), Box::new(|vm, jdks| example.check(vm, &jdks[0])))
    };
    let mut extras: Vec<Extra> = explain::EXAMPLES.iter().map(example).collect();
    let followed = |program: &'static advice::Program| -> Extra {
        (format!("explain/advice/{}", program.class), Box::new(|vm, jdks| program.check(vm, &jdks[0])))
    };
    extras.extend(advice::PROGRAMS.iter().filter(|_| !is_emulated).map(followed));
    if is_emulated {
        extras.push(("javac".into(), Box::new(|vm, jdks| aarch64::check_javac(vm, &jdks[0]))));
    }
    let (programs, methods) = if is_emulated { (4, 250) } else { (3, 80) };
    extras.push(("stress".into(), Box::new(move |vm, jdks| stress::sample(vm, jdks, programs, methods))));
    if !is_emulated {
        extras.push(("stress-agents".into(), Box::new(stress_agents::sample)));
        extras.push(("stress-cache".into(), Box::new(warm_starts::sample)));
    }
    extras.push(("agents/coverage".into(), Box::new(|_, jdks| agents::check_coverage(&jdks[0]))));
    extras.push(("compile-all".into(), Box::new(|vm, jdks| compile_all::check_base(vm, &jdks[0]))));
    extras
}

fn check_programs(vm: &Vm, options: &Options, programs: &[Program], jdks: &[Jdk]) -> Result<()> {
    let mut cases = Vec::new();
    for jdk in jdks {
        for (program, classes) in compile(programs, jdk)? {
            let modes = MODES.iter().filter(|mode| options.selects(mode, program, jdk == &jdks[0]));
            let modes = modes.flat_map(|mode| std::iter::repeat_n(mode, options.repeat.unwrap_or(1)));
            cases.extend(modes.map(|mode| Case { program, jdk, classes: classes.clone(), mode }));
        }
    }
    // A filter asks for a program by name, so then it runs even if it is listed.
    if options.filters.is_empty() {
        drop_expected_failures(&mut cases)?;
    }
    check_all(vm, &cases, options.jobs.unwrap_or(thread::available_parallelism()?.get()))
}

fn skipped_without(version: u32, programs: &[Program]) -> String {
    let needing = programs.iter().filter(|program| program.runs_on(version) && !program.runs_on(25));
    let names: Vec<String> = needing.map(|program| program.source.name()).collect();
    let also = if names.is_empty() { String::new() } else { format!(", and so all runs of {}", names.join(", ")) };
    format!("the runs on JDK {version}{also}")
}

fn compile<'a>(programs: &'a [Program], jdk: &Jdk) -> Result<Vec<(&'a Program, PathBuf)>> {
    let programs: Vec<&Program> = programs.iter().filter(|program| program.runs_on(jdk.version)).collect();
    let classes = javac::compile(jdk, &programs.iter().map(|program| program.unit()).collect::<Vec<_>>())?;
    Ok(programs.into_iter().zip(classes).collect())
}

fn record(programs: &[Program], jdk: &Jdk) -> Result<()> {
    for (program, classes) in compile(programs, jdk)? {
        let vm = if program.is_own() { Vm::build_debug()? } else { Vm::HotSpot };
        let recorded = if program.is_about_graphs() {
            graphs::check(&vm, jdk, program, &classes, true)
        } else {
            program.record(&vm, jdk, &classes)
        };
        recorded.with_context(|| program.source.name())?;
        println!("recorded {}", program.source.name());
    }
    Ok(())
}

fn drop_expected_failures(cases: &mut Vec<Case>) -> Result<()> {
    for line in fs::read_to_string(project::root().join(EXPECTED_FAILURES))?.lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let Some(name) = words.next() else { continue };
        let modes = words.map(|word| Ok(mode_named(word)?.name)).collect::<Result<Vec<_>>>()?;
        cases.retain(|case| {
            case.program.source.name() != name || !(modes.is_empty() || modes.contains(&case.mode.name))
        });
        println!("not expected to pass, so skipped: {line}");
    }
    Ok(())
}

fn check_all(vm: &Vm, cases: &[Case], jobs: usize) -> Result<()> {
    let start = Instant::now();
    let remaining = Mutex::new(cases.iter());
    let next = || remaining.lock().expect("no worker panics").next();
    let failed: usize = thread::scope(|scope| {
        let work = || std::iter::from_fn(next).filter(|case| !check(vm, case)).count();
        let workers: Vec<_> = (0..jobs.max(1)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("no worker panics")).sum()
    });
    println!("{} passed, {failed} failed, in {:.0} s", cases.len() - failed, start.elapsed().as_secs_f64());
    ensure!(failed == 0, "some Java programs failed");
    Ok(())
}

fn check(vm: &Vm, case: &Case) -> bool {
    let start = Instant::now();
    let result = if case.program.is_about_graphs() {
        graphs::check(vm, case.jdk, case.program, &case.classes, false)
    } else if case.mode.name == WARM {
        check_twice(vm, case)
    } else {
        case.program.check(vm, case.jdk, &case.classes, &[&[STRICT], case.mode.flags].concat())
    };
    announce(&format!("{} (JDK {}, {})", case.program.source.name(), case.jdk.version, case.mode.name), start, result)
}

fn check_twice(vm: &Vm, case: &Case) -> Result<()> {
    let cache = tempfile::tempdir()?;
    let flag = format!("-XX:CacheFolder={}", cache.path().display());
    let run = |which| case.program.check(vm, case.jdk, &case.classes, &[STRICT, &flag]).context(which);
    ["the first run", "the second run"].into_iter().try_for_each(run)
}

fn announce(name: &str, start: Instant, result: Result<()>) -> bool {
    let title = format!("{name}, {:.1} s", start.elapsed().as_secs_f64());
    match &result {
        Ok(()) => println!("ok   {title}"),
        Err(error) => println!("FAIL {title}: {}", format!("{error:#}").replace('\n', "\n     ")),
    }
    result.is_ok()
}
