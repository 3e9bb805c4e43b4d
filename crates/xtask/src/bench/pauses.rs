//! The latency of a service over a large live heap, beside G1's and ZGC's; and a long run in a heap that is nearly
//! full.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::Jdk;

use super::{Options, output_of, report};
use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Vm};

pub const GROUP: &str = "pauses";
const WORKLOADS: [&str; 3] = ["MessageLog", "MixedLifetimes", "SessionCache"];
const SECONDS: u32 = 30;
const HEADER: &str = "| workload | collector | p99 ms | longest ms | CPU s | peak MB |\n|---|---|--:|--:|--:|--:|";

fn compile(jdk: &Jdk) -> Result<PathBuf> {
    let sources = project::entries(&project::root().join("benchmarks").join(GROUP))?;
    Ok(javac::compile(jdk, &[Unit { sources, vm_flags: Vec::new(), lint: true }])?.remove(0))
}

pub(super) fn run(options: &Options) -> Result<()> {
    let (jdk, vm) = (jdks::obtain(28)?, Vm::build_release()?);
    let classes = compile(&jdk)?;
    let collectors = [
        ("Sleipnir", &vm, &*options.flags),
        ("G1", &Vm::HotSpot, "-XX:+UseG1GC"),
        ("ZGC", &Vm::HotSpot, "-XX:+UseZGC"),
    ];
    let mut table = HEADER.to_owned();
    println!("{table}");
    for workload in WORKLOADS {
        let mut first_checksum = None;
        for (name, vm, flags) in collectors {
            let mut command = vm.command(&jdk, 20 * SECONDS);
            command
                .arg(format!("-Xmx{}m", 2 * options.live_mb))
                .args(flags.split_whitespace())
                .arg("-cp")
                .arg(&classes);
            command.args(["Service", workload, &options.live_mb.to_string(), &SECONDS.to_string()]);
            let (output, usage) = output_of(command)?;
            let (checksum, figures) = figures_in(&output)
                .filter(|_| usage.succeeded)
                .with_context(|| format!("{workload} failed on {name}\n{output}"))?;
            ensure!(*first_checksum.get_or_insert(checksum) == checksum, "{workload}: the result differs on {name}");
            let [p99, longest, cpu] = figures.map(|thousandths| thousandths / 1000.0);
            let row = format!("| {workload} | {name} | {p99:.1} | {longest:.1} | {cpu:.1} | {} |", usage.peak_mb);
            println!("{row}");
            table = format!("{table}\n{row}");
        }
    }
    if options.write { report::replace_section("bench pauses", &table) } else { Ok(()) }
}

/// The checksum; two latencies in microseconds, and CPU milliseconds.
fn figures_in(output: &str) -> Option<(i64, [f64; 3])> {
    let (checksum, figures) = output.lines().last()?.split_once(' ')?;
    let figures: Vec<f64> = figures.split(' ').map_while(|figure| figure.parse().ok()).collect();
    Some((checksum.parse().ok()?, figures.try_into().ok()?))
}

/// `cargo xtask soak`.
pub fn soak(parser: &mut Parser) -> Result<()> {
    const HEAP_MB: u32 = 1000;
    let mut minutes: u32 = 60;
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("minutes") => minutes = parser.value()?.parse()?,
            other => return Err(other.unexpected().into()),
        }
    }
    let (jdk, vm) = (jdks::obtain(28)?, Vm::build_release()?);
    let mut command = vm.command(&jdk, 60 * minutes + 300);
    command.arg(format!("-Xmx{HEAP_MB}m")).arg("-cp").arg(compile(&jdk)?);
    project::run(command.args(["Soak", &(HEAP_MB / 5 * 4).to_string(), &(60 * minutes).to_string()]))
}
