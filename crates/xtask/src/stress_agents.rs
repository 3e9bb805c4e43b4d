//! `cargo xtask stress-agents`: a debugger acts at random on threads that must still get the right results.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::{self, Jdk};

use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Vm};

const STRESS: &str = "-XX:+StressGC -XX:+DeoptimizeALot";
/// Code must get hot again between two actions.
const COMMON_FLAGS: &str = "-XX:+AbortVMOnCompilationFailure -XX:CompileThreshold=200";
/// The debugger notices a hang sooner than this, and says more about it.
const SPARE_SECONDS: u32 = 300;

struct Plan {
    seconds_each: u32,
    seed: u64,
    flags: String,
}

pub fn run(parser: &mut Parser) -> Result<()> {
    let (mut seconds, mut seed, mut versions, mut flags) = (600_u32, 0, jdk::SUPPORTED.to_vec(), None);
    let mut build: fn() -> Result<Vm> = Vm::build_release;
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("seconds") => seconds = parser.value()?.parse()?,
            Arg::Long("seed") => seed = parser.value()?.parse::<u32>()?.into(),
            Arg::Long("jdk") => versions = vec![parser.value()?.parse()?],
            Arg::Long("flags") => flags = Some(parser.value()?.string()?),
            Arg::Long("debug") => build = Vm::build_debug,
            Arg::Long("hotspot") => build = || Ok(Vm::HotSpot),
            other => return Err(other.unexpected().into()),
        }
    }
    ensure!(seconds > 0, "--seconds takes 1 or more");
    let jdks = jdks::obtain_some(&versions, |version| format!("the run on JDK {version}"))?;
    let vm = build()?;
    let flags = match vm {
        Vm::HotSpot => flags.unwrap_or_default(),
        _ => format!("{COMMON_FLAGS} {}", flags.as_deref().unwrap_or(STRESS)),
    };
    let plan = Plan { seconds_each: seconds.div_ceil(jdks.len() as u32), seed, flags };
    jdks.iter().try_for_each(|jdk| check(&vm, jdk, &plan))
}

/// A few seconds on each JDK.
pub fn sample(vm: &Vm, jdks: &[Jdk]) -> Result<()> {
    let plan = Plan { seconds_each: 4, seed: 0, flags: format!("{COMMON_FLAGS} {STRESS}") };
    jdks.iter().try_for_each(|jdk| check(vm, jdk, &plan))
}

/// The debugger runs on HotSpot, where it also works out the right results. It starts the VM under test.
fn check(vm: &Vm, jdk: &Jdk, plan: &Plan) -> Result<()> {
    let sources = project::root().join("crates/xtask/support/stress-agents");
    let unit = Unit { sources: project::entries(&sources)?, vm_flags: Vec::new(), lint: true };
    let classes = javac::compile(jdk, &[unit])?.remove(0);
    let scratch = tempfile::tempdir()?;

    let mut debuggee = vm.command(jdk, plan.seconds_each + SPARE_SECONDS);
    debuggee.args(plan.flags.split_whitespace());
    let mut debugger = Vm::HotSpot.command(jdk, plan.seconds_each + SPARE_SECONDS);
    debugger.args(["-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]).arg(classes).arg("Debugger");
    debugger.arg(sources).args([plan.seconds_each.to_string(), plan.seed.to_string()]);
    debugger.arg(debuggee.get_program()).args(debuggee.get_args());
    debugger.envs(debuggee.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let status = debugger.current_dir(&scratch).stdin(Stdio::null()).status().context("cannot start the debugger")?;
    ensure!(status.success(), "it failed on JDK {}, with seed {}", jdk.version, plan.seed);
    Ok(())
}
