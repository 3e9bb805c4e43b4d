//! `cargo xtask suites`: runs the test suites of other projects on Sleipnir and on HotSpot, and compares test by test.

mod list;
mod outcomes;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::Jdk;

use self::list::{SUITES, Suite};
use self::outcomes::{Outcomes, Test};
use crate::javac::{self, Unit};
use crate::project::{self, Vm};
use crate::{jdks, maven};

const MODES: [&str; 2] = ["-Xmixed", "-Xcomp"];
const TIME_LIMIT_SECONDS: u32 = 3600;
/// Some tests draw random numbers or race with a clock. A class with a difference is run again so often, on both VMs.
const REPEATS: usize = 2;
const MOST_DIFFERENCES_SHOWN: usize = 30;

/// The suites look into the JDK, as their own builds let them.
const OPENED_PACKAGES: [&str; 9] =
    ["lang", "lang.reflect", "util", "util.concurrent", "util.concurrent.locks", "time", "time.chrono", "nio", "io"];

pub fn run(parser: &mut Parser) -> Result<()> {
    let (mut suites, mut version, mut command, mut may_reuse) = (Vec::new(), 28, None, false);
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("jdk") => version = parser.value()?.parse()?,
            Arg::Long("command") => command = Some(std::path::absolute(parser.value()?)?),
            Arg::Long("reuse") => may_reuse = true,
            Arg::Value(name) => suites.push(SUITES.iter().find(|suite| name == suite.name).with_context(|| {
                let names: Vec<_> = SUITES.iter().map(|suite| suite.name).collect();
                format!("there is no suite {}; there are {}", name.display(), names.join(", "))
            })?),
            other => return Err(other.unexpected().into()),
        }
    }
    if suites.is_empty() {
        suites.extend(SUITES);
    }
    let jdk = jdks::obtain(version)?;
    let vm = command.map_or_else(Vm::build_release, |path| Ok(Vm::Sleipnir(path)))?;
    let (mut tests, mut different) = (0, 0);
    for suite in suites {
        let trial = Trial::prepare(suite, &jdk)?;
        let theirs = trial.on_hotspot(may_reuse)?;
        ensure!(theirs.successes() > 0, "no test of {} passes on HotSpot; see {}", suite.name, trial.folder.display());
        println!("{}: {} tests, of which HotSpot passes {}", suite.name, theirs.count(), theirs.successes());
        tests += theirs.count();
        for mode in MODES {
            different += trial.compare(&vm, mode, &theirs)?;
        }
    }
    ensure!(different == 0, "{different} results differ from HotSpot's; the logs are in target/suites");
    println!("{tests} tests give HotSpot's result in both modes");
    Ok(())
}

/// A suite that is ready to run.
struct Trial<'a> {
    suite: &'a Suite,
    jdk: &'a Jdk,
    folder: PathBuf,
    class_path: String,
    test_jar: String,
}

impl<'a> Trial<'a> {
    fn prepare(suite: &'a Suite, jdk: &'a Jdk) -> Result<Self> {
        let folder = project::target().join("suites").join(suite.name);
        fs::create_dir_all(&folder)?;
        let libraries = maven::class_path(jdk, suite.dependencies, &folder)?;
        let source = |class: &str| project::root().join(format!("ecosystem/suites/{class}.java"));
        let sources = vec![source("Results"), source(suite.driver)];
        let unit = Unit { sources, vm_flags: vec![format!("--class-path={libraries}")], lint: true };
        let classes = javac::compile(jdk, &[unit])?.remove(0);
        let test_jar = libraries.split(':').next().unwrap_or_default().to_owned();
        Ok(Self { suite, jdk, folder, class_path: format!("{libraries}:{}", classes.display()), test_jar })
    }

    fn all_classes(&self) -> String {
        format!(r"(?!.*\.(?:{})$).*", self.suite.left_out)
    }

    fn on_hotspot(&self, may_reuse: bool) -> Result<Outcomes> {
        let mut hasher = DefaultHasher::new();
        (&self.class_path, self.suite.left_out).hash(&mut hasher);
        let name = format!("hotspot-{:016x}", hasher.finish());
        match fs::read_to_string(self.folder.join(format!("{name}.tsv"))) {
            Ok(text) if may_reuse && is_finished(&text) => Ok(Outcomes::parse(&text)),
            _ => self.run(&Vm::HotSpot, &name, MODES[0], &self.all_classes()),
        }
    }

    /// Prints the differences, and gives the number of those that came back each time.
    fn compare(&self, vm: &Vm, mode: &str, theirs: &Outcomes) -> Result<usize> {
        let start = Instant::now();
        let ours = self.run(vm, &format!("sleipnir{mode}"), mode, &self.all_classes())?;
        let (at_first, seconds) = (ours.differences(theirs), start.elapsed().as_secs());
        let mut lasting = at_first.clone();
        for repeat in 0..REPEATS {
            if lasting.is_empty() {
                break;
            }
            let classes: BTreeSet<String> = lasting.iter().map(|(class, _)| format!(r"\Q{class}\E")).collect();
            let pattern = format!("({})", Vec::from_iter(classes).join("|"));
            let theirs = self.run(&Vm::HotSpot, &format!("hotspot{mode}-again{repeat}"), MODES[0], &pattern)?;
            let ours = self.run(vm, &format!("sleipnir{mode}-again{repeat}"), mode, &pattern)?;
            lasting = &lasting & &ours.differences(&theirs);
        }
        let (same, unsteady) = (theirs.count().saturating_sub(at_first.len()), &at_first - &lasting);
        println!("  {mode}, {seconds} s: {same} the same, {} unsteady, {} different", unsteady.len(), lasting.len());
        for (label, tests) in [("different", &lasting), ("unsteady", &unsteady)] {
            let show = |test: &Test| {
                println!(
                    "    {label}: {} {}\n      {}, and on HotSpot {}",
                    test.0,
                    test.1,
                    ours.of(test),
                    theirs.of(test)
                )
            };
            tests.iter().take(MOST_DIFFERENCES_SHOWN).for_each(show);
        }
        Ok(lasting.len())
    }

    /// Runs the classes whose names match `pattern`. After a crash or a hang, a new VM goes on with the next class.
    fn run(&self, vm: &Vm, name: &str, mode: &str, pattern: &str) -> Result<Outcomes> {
        let [work, results, log] = ["work", "tsv", "log"].map(|kind| self.folder.join(format!("{name}.{kind}")));
        _ = fs::remove_dir_all(&work);
        fs::create_dir(&work)?;
        fs::write(&results, "")?;
        let (log_file, mut text) = (File::create(&log)?, String::new());
        while !is_finished(&text) {
            let mut command = vm.command(self.jdk, TIME_LIMIT_SECONDS);
            command.args(OPENED_PACKAGES.map(|package| format!("--add-opens=java.base/java.{package}=ALL-UNNAMED")));
            command.args([
                "-Xmx2g",
                "-ea",
                "-Dnet.bytebuddy.experimental=true",
                "--sun-misc-unsafe-memory-access=allow",
            ]);
            // Tests that look at the offsets of elements then see the same on both VMs.
            command.arg("-XX:-UseCompactObjectHeaders");
            command.args(["-cp", &self.class_path, &format!("suite.{}", self.suite.driver)]);
            command.arg(&results).args([&self.test_jar, pattern]);
            // This way the mode reaches the VMs that a suite starts too.
            command.env("JAVA_TOOL_OPTIONS", mode).env("LC_ALL", "C.UTF-8").current_dir(&work);
            let status =
                command.stdin(Stdio::null()).stdout(log_file.try_clone()?).stderr(log_file.try_clone()?).status()?;
            let before = std::mem::replace(&mut text, fs::read_to_string(&results)?);
            ensure!(text != before, "{} does not run ({status}); see {}", self.suite.name, log.display());
            if !is_finished(&text) {
                let class = text.lines().rfind(|line| !line.contains('\t')).unwrap_or_default();
                println!("  {name} ended early in {class} ({status})");
            }
        }
        Ok(Outcomes::parse(&text))
    }
}

fn is_finished(results: &str) -> bool {
    results.ends_with("finished\n")
}
