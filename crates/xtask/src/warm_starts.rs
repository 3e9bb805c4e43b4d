//! `cargo xtask stress-cache`: whatever happens to the cache or to the classes, a program gives the right results.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::{self, Jdk};

use crate::javac::{self, Unit};
use crate::project::{self, Vm};
use crate::{jdks, programs};

/// The folders of `support/warm-starts`. The classes of the later ones replace some of the first's.
const VARIANTS: [&str; 5] =
    ["program", "other-superclass", "interface-to-class", "protected-member", "other-behaviour"];
const AT_ONCE: usize = 20;

pub fn run(parser: &mut Parser) -> Result<()> {
    let (mut rounds, mut seed, mut version, mut command) = (1000, 0, jdk::SUPPORTED[0], None);
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("rounds") => rounds = parser.value()?.parse()?,
            Arg::Long("seed") => seed = parser.value()?.parse()?,
            Arg::Long("jdk") => version = parser.value()?.parse()?,
            Arg::Long("command") => command = Some(Vm::Sleipnir(std::path::absolute(parser.value()?)?)),
            other => return Err(other.unexpected().into()),
        }
    }
    let vm = command.map_or_else(Vm::build_release, Ok)?;
    check(&vm, &jdks::obtain(version)?, rounds, seed)?;
    println!("{rounds} rounds gave the right results");
    Ok(())
}

pub fn sample(vm: &Vm, jdks: &[Jdk]) -> Result<()> {
    jdks.iter().try_for_each(|jdk| check(vm, jdk, 20, 0))
}

fn check(vm: &Vm, jdk: &Jdk, rounds: u32, seed: u64) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("warm café ").tempdir()?;
    let mut trial = Trial::prepare(vm, jdk, scratch.path())?;
    trial.check_changed_classes()?;
    trial.check_kept_code()?;
    trial.check_options()?;
    trial.check_hotspot_files()?;
    trial.check_patching()?;
    let mut random = Rng::with_seed(seed);
    (0..rounds).try_for_each(|round| trial.round(&mut random).with_context(|| format!("round {round} of seed {seed}")))
}

struct Trial<'a> {
    vm: &'a Vm,
    jdk: &'a Jdk,
    folder: &'a Path,
    cache: PathBuf,
    /// For each variant: its classes, and what the program prints with no cache.
    variants: Vec<(PathBuf, String)>,
    current: usize,
    /// How long a run takes.
    duration: Duration,
}

fn copy_into(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    project::entries(from)?.iter().try_for_each(|path| {
        let copy = to.join(path.file_name().unwrap_or_default());
        if path.is_dir() { copy_into(path, &copy) } else { Ok(fs::copy(path, copy).map(drop)?) }
    })
}

/// The number in the log's line about verifications.
fn spared(log: &str) -> u32 {
    number_after("Spared ", log)
}

fn number_after(words: &str, log: &str) -> u32 {
    log.split(words).nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok()).unwrap_or(0)
}

impl<'a> Trial<'a> {
    fn prepare(vm: &'a Vm, jdk: &'a Jdk, folder: &'a Path) -> Result<Self> {
        let sources = project::root().join("crates/xtask/support/warm-starts");
        let unit =
            |name| Ok(Unit { sources: project::entries(&sources.join(name))?, vm_flags: Vec::new(), lint: false });
        let classes = javac::compile(jdk, &VARIANTS.into_iter().map(unit).collect::<Result<Vec<_>>>()?)?;
        let variants = classes.into_iter().map(|classes| (classes, String::new())).collect();
        let mut trial =
            Self { vm, jdk, folder, cache: folder.join("cache"), variants, current: 0, duration: Duration::ZERO };
        for (variant, name) in VARIANTS.into_iter().enumerate() {
            trial.swap(variant)?;
            let started = Instant::now();
            let output = trial.command(&["-Xshare:off"]).output()?;
            trial.duration = started.elapsed();
            let text = String::from_utf8(output.stdout)?;
            ensure!(output.status.success() && trial.variants.iter().all(|other| other.1 != text), "{name}:\n{text}");
            ensure!(text.contains("VerifyError") == (1..=3).contains(&variant), "{name}:\n{text}");
            trial.variants[variant].1 = text;
        }
        ensure!(!trial.cache.exists(), "-Xshare:off has made a cache");
        Ok(trial)
    }

    fn swap(&mut self, variant: usize) -> Result<()> {
        self.current = variant;
        [0, variant].into_iter().try_for_each(|each| copy_into(&self.variants[each].0, &self.folder.join("classes")))
    }

    /// With no `timeout` in front, so that killing it kills the VM.
    fn launcher(&self) -> Command {
        let Vm::Sleipnir(path) = self.vm else { unreachable!("only Sleipnir on this CPU is tried") };
        let mut command = Command::new(path);
        command.env("SLEIPNIR_JDK", &self.jdk.home);
        command
    }

    fn with_program(&self, mut command: Command, flags: &[&str]) -> Command {
        command.arg(format!("-XX:CacheFolder={}", self.cache.display())).args(flags);
        command.args(["-XX:+AbortVMOnCompilationFailure", "-cp", "classes", "Main"]).current_dir(self.folder);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn command(&self, flags: &[&str]) -> Command {
        self.with_program(self.vm.command(self.jdk, 60), flags)
    }

    fn expect_right(&self, output: std::process::Output) -> Result<()> {
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() && errors.is_empty(), "{}\n{errors}", output.status);
        match programs::first_difference(&self.variants[self.current].1, &String::from_utf8_lossy(&output.stdout)) {
            Some(difference) => bail!("with {}, {difference}", VARIANTS[self.current]),
            None => Ok(()),
        }
    }

    /// Gives what the run has logged about the cache.
    fn run(&self, flags: &[&str]) -> Result<String> {
        self.expect_right(self.command(&[flags, &["-Xlog:aot:file=log::filecount=0"]].concat()).output()?)?;
        Ok(fs::read_to_string(self.folder.join("log"))?)
    }

    fn files(&self) -> Vec<PathBuf> {
        project::entries(&self.cache).unwrap_or_default()
    }

    fn manage(&self, words: &[&str]) -> Result<String> {
        let output = self.launcher().env("SLEIPNIR_CACHE", &self.cache).arg("--cache").args(words).output()?;
        ensure!(output.status.success(), "--cache failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// A cache that was made from each variant meets each other one.
    fn check_changed_classes(&mut self) -> Result<()> {
        for (first, second) in (1..VARIANTS.len()).flat_map(|other| [(0, other), (other, 0)]) {
            self.manage(&["clear"])?;
            self.swap(first)?;
            let (cold, warm) = (self.run(&[])?, self.run(&[])?);
            ensure!(cold.contains("Wrote") && spared(&cold) == 0 && spared(&warm) >= 10, "{cold}\n{warm}");
            self.swap(second)?;
            let changed = self.run(&[])?;
            ensure!(spared(&changed) >= 3, "the classes that are as they were have lost their verdicts\n{changed}");
        }
        Ok(())
    }

    /// Code that has the old classes inlined meets the new ones, and heaps that lie elsewhere.
    fn check_kept_code(&mut self) -> Result<()> {
        self.manage(&["clear"])?;
        self.swap(0)?;
        let restored = |flags: &[&str]| Ok::<_, anyhow::Error>(number_after(" and ", &self.run(flags)?));
        // How much is optimized before the end depends on the machine's load.
        let most = (0..5).try_fold(0, |most, _| restored(&[]).map(|count| count.max(most)))?;
        ensure!(most > 0 || !cfg!(target_arch = "x86_64"), "no optimized code has been kept");
        for flag in ["-Xmx40m", "-XX:-UseCompressedOops", "-XX:UseAVX=0", "-XX:ActiveProcessorCount=1"] {
            restored(&[flag])?;
        }
        self.run(&[])?;
        self.swap(VARIANTS.len() - 1)?;
        self.run(&[]).map(drop)
    }

    fn check_options(&mut self) -> Result<()> {
        ensure!(self.manage(&[])?.contains("\n2 of at most"), "there should be the program's file, and the JDK's");
        ensure!(!self.run(&["-Xshare:off"])?.contains("Read"), "-Xshare:off has read the cache");
        ensure!(spared(&self.run(&["-Xverify:all"])?) == 0, "-Xverify:all has not verified all");
        fs::set_permissions(&self.cache, Permissions::from_mode(0o777))?;
        let log = self.run(&[])?;
        ensure!(log.contains("writable by other users") && !log.contains("Read"), "{log}");
        fs::set_permissions(&self.cache, Permissions::from_mode(0o700))?;
        ensure!(self.manage(&["clear"])?.contains("\n0 of at most") && self.files().is_empty(), "files are left");
        self.run_with_no_room()?;
        ensure!(self.files().is_empty(), "a write that has failed has left a file");
        Ok(())
    }

    fn run_with_no_room(&self) -> Result<()> {
        let (launcher, mut shell) = (self.launcher(), Command::new("sh"));
        shell.args(["-c", r#"ulimit -f 8 && exec "$0" "$@""#]).arg(launcher.get_program());
        shell.env("SLEIPNIR_JDK", &self.jdk.home);
        self.expect_right(self.with_program(shell, &["-XX:-UsePerfData"]).output()?)
    }

    fn check_hotspot_files(&self) -> Result<()> {
        const THEIRS: &str = "a file of HotSpot's";
        let run = |flags: &[&str]| self.run(&[flags, &["-XX:CacheFolder=off"]].concat());
        let make = |flags: &[&str]| {
            let output = self.command(&[flags, &["-XX:CacheFolder=off"]].concat()).output()?;
            ensure!(output.status.success() && output.stdout.is_empty(), "{flags:?} should only make a file");
            Ok(())
        };
        fs::write(self.folder.join("taken.aot"), THEIRS)?;
        run(&["-XX:AOTCacheOutput=new.aot"])?;
        run(&["-XX:AOTCacheOutput=taken.aot"])?;
        run(&["-XX:ArchiveClassesAtExit=top.jsa"])?;
        run(&["-XX:AOTMode=record", "-XX:AOTConfiguration=run.aotconf"])?;
        make(&["-XX:AOTMode=create", "-XX:AOTConfiguration=run.aotconf", "-XX:AOTCache=made.aot"])?;
        for flag in ["AOTCache=new.aot", "AOTCache=taken.aot", "SharedArchiveFile=top.jsa", "AOTCache=made.aot"] {
            ensure!(spared(&run(&[&format!("-XX:{flag}")])?) >= 10, "{flag} is not used");
        }
        make(&["-Xshare:dump", "-XX:SharedArchiveFile=base.jsa"])?;
        ensure!(run(&["-XX:SharedArchiveFile=base.jsa"])?.contains("Read"), "the dumped archive is not used");
        ensure!(fs::read_to_string(self.folder.join("taken.aot"))? == THEIRS, "HotSpot's file has been overwritten");
        Ok(())
    }

    /// A program defines a class of its own, where a later run might have loaded the jar's ahead.
    fn check_patching(&self) -> Result<()> {
        let sources = project::entries(&project::root().join("crates/xtask/support/warm-starts/patching"))?;
        let classes = javac::compile(self.jdk, &[Unit { sources, vm_flags: Vec::new(), lint: false }])?;
        let mut jar = self.vm.command(self.jdk, 60);
        jar.args(["-m", "jdk.jartool/sun.tools.jar.Main", "cf", "patcher.jar", "-C"]).arg(&classes[0]).arg(".");
        ensure!(jar.current_dir(self.folder).status()?.success(), "cannot make the jar");
        let prints = |flag: &str, word: &str| {
            let mut command = self.vm.command(self.jdk, 60);
            command.arg(format!("-XX:CacheFolder={}", self.cache.display())).args([
                flag,
                "-cp",
                "patcher.jar",
                "Patcher",
            ]);
            Ok::<_, anyhow::Error>(String::from_utf8(command.current_dir(self.folder).output()?.stdout)?.contains(word))
        };
        let patch = self.folder.join("patch");
        for (flag, most_failures) in [("-XX:-AOTClassLinking", 0), ("-XX:+AOTClassLinking", 1)] {
            self.manage(&["clear"])?;
            ensure!(prints(flag, "stock")? && prints(flag, "stock")?, "{flag}: the jar's class is not used");
            fs::write(&patch, "")?;
            let failures = (0..5).try_fold(0, |sum, _| prints(flag, "fixed").map(|does| sum + u32::from(!does)))?;
            ensure!(failures <= most_failures, "{flag}: {failures} runs have lost the patch");
            fs::remove_file(&patch)?;
        }
        Ok(())
    }

    fn round(&mut self, random: &mut Rng) -> Result<()> {
        if random.bool() {
            self.swap(random.usize(..VARIANTS.len()))?;
        }
        match random.u32(..100) {
            0..40 => self.damage(random)?,
            40..60 => self.kill_writer(random)?,
            60..63 => self.run_with_no_room()?,
            63..65 => {
                self.manage(&["clear"])?;
                let runs: Vec<_> = (0..AT_ONCE).map(|_| self.command(&["-Xmx64m"]).spawn()).collect();
                let outputs: Vec<_> = runs.into_iter().map(|run| run?.wait_with_output()).collect();
                outputs.into_iter().try_for_each(|output| self.expect_right(output?))?;
            }
            _ => {}
        }
        self.run(&[]).map(drop)
    }

    fn damage(&self, random: &mut Rng) -> Result<()> {
        let Some(path) = random.choice(self.files()) else { return Ok(()) };
        let mut bytes = fs::read(&path)?;
        for _ in 0..random.usize(1..4).min(bytes.len()) {
            let place = random.usize(..bytes.len());
            bytes[place] ^= 1 << random.u32(..8);
        }
        if random.u32(..4) == 0 {
            bytes.truncate(random.usize(..=bytes.len()));
        }
        Ok(fs::write(path, bytes)?)
    }

    /// It is killed as soon as it has begun a file, unless a time comes first.
    fn kill_writer(&self, random: &mut Rng) -> Result<()> {
        self.manage(&["clear"])?;
        let deadline = Instant::now() + self.duration.mul_f64(4.0 * random.f64());
        let mut writer = self.with_program(self.launcher(), &["-XX:-UsePerfData"]).spawn()?;
        while self.files().is_empty() && Instant::now() < deadline {}
        writer.kill()?;
        Ok(writer.wait().map(drop)?)
    }
}
