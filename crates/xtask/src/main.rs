//! The project's chores, as `cargo xtask COMMAND`.

mod aarch64;
mod advice;
mod agents;
mod bench;
mod compile_all;
mod conda;
mod demo;
mod dist;
mod ecosystem;
mod explain;
mod fuzz;
mod graphs;
mod install;
mod javac;
mod jdks;
mod maven;
mod programs;
mod project;
mod stress;
mod stress_agents;
mod structure;
mod suites;
mod tearing;
mod test;
mod vectors;
mod warm_starts;

use std::process::ExitCode;

use anyhow::{Result, bail};
use lexopt::{Arg, Parser};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo                  build the VM, and time examples/Demo.java beside HotSpot
  test [FILTER...]      run the Rust tests, then the programs of tests/programs;
                        with a filter, only the programs whose GROUP/NAME contains it
      --jdk 25|28       only this JDK
      --mode NAME       only this mode, on every program that the filters select
      --all-modes       every mode on every program and both JDKs
      --debug           use a development build of the VM
      --command PATH    try this sleipnir command instead of building one
      --jobs N          programs at a time (default: one a core)
      --repeat N        run each program N times, to catch a race
      --record          write NAME.out from HotSpot's output
  structure [CRATE...]  check for cycles between modules, and for forbidden or unused dependencies
      --edges           print every use of a module by its sibling
  aarch64 [FILTER...]   build for AArch64, and run the programs, javac, stress and compile-all under qemu;
                        takes the options of test
  bench [FILTER...]     time the programs of benchmarks/ beside HotSpot 28 with -XX:+UseParallelGC; apps/ needs Maven
      --flags FLAGS     more options for Sleipnir
      --warm-up S, --measure S    seconds for each (default: 4 and 2)
      --write           put the table and its chart into docs/performance.md
  bench pauses          the latency of services over a large live heap, beside G1 and ZGC; takes --flags and --write
      --live MB         how much is alive (default: 2048)
  ecosystem [NAME...]   run real software on Sleipnir and on HotSpot, and compare; needs Maven, and micromamba for Gradle
      --jdk 25|28       this JDK instead of each item's own
      --flags FLAGS     more options for Sleipnir, and for the VMs that it starts
      --load SECONDS    keep the Spring Boot server under load for so long
      --command PATH    try this sleipnir command instead of building one
      --debug           use a development build of the VM
      --reuse           take HotSpot's results from an earlier run
      --write           put the rows into docs/compatibility.md
  suites [NAME...]      run other projects' tests by default and with -Xcomp, and compare each with HotSpot; needs Maven
      --jdk 25|28, --command PATH, --reuse    as for ecosystem (default: JDK 28)
  fuzz [--minutes N]    fuzz the class file parser, the verifier and the baseline compiler (default: 20)
  stress                compare random Java methods in every mode with HotSpot, and shrink those that differ
      --methods N, --seed N       how many (default: 10000), and the seed of the first
      --debug           use a development build of the VM
      --command PATH    try this sleipnir command instead of building one
  stress-agents         let a debugger redefine, step, suspend and pop at random in threads that check their results
      --seconds N, --seed N       how long, over all JDKs (default: 600), and the seed of the debugger's choices
      --jdk 25|28       only this JDK
      --flags FLAGS     options instead of -XX:+StressGC -XX:+DeoptimizeALot
      --debug           use a development build of the VM
      --hotspot         debug HotSpot, to check the test itself
  stress-cache          damage the cache for warm starts, swap classes under it and kill its writers
      --rounds N, --seed N        how many (default: 1000), and the seed of the choices
      --jdk 25|28, --command PATH    as for ecosystem (default: JDK 28)
  compile-all           put every method of both JDKs through the optimizer
  test-page [--debug]   drive the page of --explain in Chromium, which it installs if need be
  soak [--minutes N]    serve requests from a heap that is 80% full, and fail on a full collection (default: 60)
  tearing               race 100 million reads on flat values, with and without their protection
  vectors               check every Vector API operation, lane type and shape, with AVX-512, AVX2 and 16 bytes
  test-install          install the last commit from a git URL into an empty folder, and run the example there
  dist                  pack the command into target/dist";

fn main() -> ExitCode {
    match run(&mut Parser::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(parser: &mut Parser) -> Result<()> {
    if std::env::args_os().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
        return Ok(());
    }
    match parser.next()? {
        Some(Arg::Value(command)) if command == "test" => test::run(parser),
        Some(Arg::Value(command)) if command == "aarch64" => test::run_emulated(parser),
        Some(Arg::Value(command)) if command == "structure" => structure::run(parser),
        Some(Arg::Value(command)) if command == "bench" => bench::run(parser),
        Some(Arg::Value(command)) if command == "demo" => no_more(parser).and_then(|()| demo::run()),
        Some(Arg::Value(command)) if command == "dist" => no_more(parser).and_then(|()| dist::run()),
        Some(Arg::Value(command)) if command == "ecosystem" => ecosystem::run(parser),
        Some(Arg::Value(command)) if command == "suites" => suites::run(parser),
        Some(Arg::Value(command)) if command == "stress" => stress::run(parser),
        Some(Arg::Value(command)) if command == "stress-agents" => stress_agents::run(parser),
        Some(Arg::Value(command)) if command == "stress-cache" => warm_starts::run(parser),
        Some(Arg::Value(command)) if command == "compile-all" => no_more(parser).and_then(|()| compile_all::run()),
        Some(Arg::Value(command)) if command == "test-page" => explain::test_page(parser),
        Some(Arg::Value(command)) if command == "fuzz" => fuzz::run(parser),
        Some(Arg::Value(command)) if command == "test-install" => no_more(parser).and_then(|()| install::run()),
        Some(Arg::Value(command)) if command == "soak" => bench::pauses::soak(parser),
        Some(Arg::Value(command)) if command == "tearing" => no_more(parser).and_then(|()| tearing::run()),
        Some(Arg::Value(command)) if command == "vectors" => no_more(parser).and_then(|()| vectors::run()),
        Some(other) => bail!("{}\n{USAGE}", other.unexpected()),
        None => bail!("no command given\n{USAGE}"),
    }
}

fn no_more(parser: &mut Parser) -> Result<()> {
    parser.next()?.map_or(Ok(()), |argument| Err(argument.unexpected().into()))
}
