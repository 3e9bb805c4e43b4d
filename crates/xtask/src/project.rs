//! The checkout's folders, and building and starting the VMs.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use sleipnir::jdk::Jdk;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask lies in crates/")
}

pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}

/// What a process used, together with the children that it waited for.
pub struct Usage {
    pub succeeded: bool,
    pub cpu_seconds: f64,
    /// Of the largest of them.
    pub peak_mb: i64,
}

pub fn wait_with_usage(child: Child) -> io::Result<Usage> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers lead to live locals, and nothing else waits for this child.
    if unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Ok(Usage { succeeded: status == 0, cpu_seconds, peak_mb: usage.ru_maxrss / 1024 })
}

/// A folder's entries in order of name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// A Java program in a folder of its group.
pub struct Source {
    pub path: PathBuf,
    pub group: String,
    pub class: String,
}

impl Source {
    pub fn name(&self) -> String {
        format!("{}/{}", self.group, self.class)
    }
}

/// Each `GROUP/NAME.java` under `folder` whose name contains one of the filters, if there are any.
pub fn sources(folder: &str, filters: &[String]) -> Result<Vec<Source>> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut sources = Vec::new();
    for group in entries(&root().join(folder))?.iter().filter(|group| group.is_dir()) {
        let files = entries(group)?.into_iter().filter(|path| path.extension().is_some_and(|kind| kind == "java"));
        sources.extend(files.map(|path| Source { group: stem(group), class: stem(&path), path }));
    }
    sources.retain(|source| is_selected(&source.name(), filters));
    ensure!(!sources.is_empty(), "nothing in {folder} matches {}", filters.join(" or "));
    Ok(sources)
}

pub fn is_selected(name: &str, filters: &[String]) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}

pub enum Vm {
    HotSpot,
    Sleipnir(PathBuf),
    /// The command with a VM for another CPU, and the folder that has that CPU's JDK and tools.
    Emulated {
        command: PathBuf,
        root: PathBuf,
    },
}

impl Vm {
    pub fn build_release() -> Result<Self> {
        Ok(Self::Sleipnir(build_release_command()?))
    }

    pub fn build_debug() -> Result<Self> {
        run(cargo().args(["build", "--package", "libjvm", "--package", "sleipnir"]))?;
        Ok(Self::Sleipnir(target().join("debug/sleipnir")))
    }

    /// A command that takes `java`'s arguments. Past its time limit it exits with `TIMED_OUT`, or is killed.
    pub fn command(&self, jdk: &Jdk, seconds: u32) -> Command {
        let seconds = if matches!(self, Self::Emulated { .. }) { EMULATION_SLOWDOWN * seconds } else { seconds };
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--kill-after=5", &seconds.to_string()]);
        // A run must not depend on earlier ones. An option can name a cache all the same.
        command.env("SLEIPNIR_CACHE", "off");
        match self {
            Self::Emulated { command: path, root } => {
                let mut tools = root.join("bin:").into_os_string();
                tools.extend(env::var_os("PATH"));
                command.arg(path).env("SLEIPNIR_JDK", root.join("jdk")).env("SLEIPNIR_COMMAND", path).env("PATH", tools)
            }
            Self::HotSpot => command.arg(jdk.home.join("bin/java")),
            Self::Sleipnir(path) => command.arg(path).env("SLEIPNIR_JDK", &jdk.home).env("SLEIPNIR_COMMAND", path),
        };
        command
    }
}

const EMULATION_SLOWDOWN: u32 = 15;
pub const TIMED_OUT: i32 = 124;

pub fn build_release_command() -> Result<PathBuf> {
    eprintln!("Building the VM. The first build takes a few minutes, and shows no progress.");
    run(cargo().args(["build", "--release", "--package", "sleipnir"]))?;
    Ok(target().join("release/sleipnir"))
}
