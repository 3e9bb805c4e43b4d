//! Compiling Java sources once, with the JDK's own javac on HotSpot.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sleipnir::jdk::Jdk;

use crate::project;

/// Sources that are compiled together.
pub struct Unit {
    pub sources: Vec<PathBuf>,
    /// The options that the program runs with. javac gets those that it needs too.
    pub vm_flags: Vec<String>,
    /// Whether warnings are errors. Test programs do dubious things on purpose.
    pub lint: bool,
}

impl Unit {
    fn javac_flags(&self, jdk: &Jdk) -> Vec<String> {
        // Using a preview feature or an incubator module is itself a warning, and is the point here.
        let lints = if self.lint { "-Xlint:all,-preview,-incubating -Werror" } else { "-Xlint:none" };
        let mut flags: Vec<String> = lints.split(' ').map(str::to_owned).collect();
        // An agent finds local variables by name.
        flags.extend(self.vm_flags.iter().any(|flag| flag.starts_with("-agentpath:")).then(|| "-g".to_owned()));
        for flag in &self.vm_flags {
            if flag == "--enable-preview" {
                flags.extend([flag.clone(), format!("--source={}", jdk.version)]);
            } else if flag.starts_with("--add-modules=") || flag.starts_with("--add-exports=") {
                flags.push(flag.clone());
            } else if flag.starts_with("--class-path=") {
                // These warnings are about the libraries, not about the sources.
                flags.extend([flag, "-proc:full", "-Xlint:-path,-classfile,-processing"].map(str::to_owned));
            }
        }
        flags
    }

    fn classes(&self, jdk: &Jdk) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (fs::read(jdk.home.join("release"))?, self.javac_flags(jdk)).hash(&mut hasher);
        for source in &self.sources {
            fs::read(source).with_context(|| format!("cannot read {}", source.display()))?.hash(&mut hasher);
        }
        Ok(cache().join(format!("{:016x}", hasher.finish())))
    }
}

fn cache() -> PathBuf {
    project::target().join("java-classes")
}

/// The folder of classes for each unit.
pub fn compile(jdk: &Jdk, units: &[Unit]) -> Result<Vec<PathBuf>> {
    let folders = units.iter().map(|unit| unit.classes(jdk)).collect::<Result<Vec<_>>>()?;
    let missing: Vec<_> = units.iter().zip(&folders).filter(|(_, folder)| !folder.exists()).collect();
    if missing.is_empty() {
        return Ok(folders);
    }

    fs::create_dir_all(cache())?;
    let drafts = tempfile::tempdir_in(cache())?;
    let draft = |index: usize| drafts.path().join(index.to_string());
    compile_into(jdk, missing.iter().enumerate().map(|(index, (unit, _))| (*unit, draft(index))))?;
    for (index, (_, folder)) in missing.iter().enumerate() {
        // Another run may have compiled the same sources first.
        fs::rename(draft(index), folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(folders)
}

/// Compiles each unit into its folder, past the cache.
pub fn compile_into<'a>(jdk: &Jdk, units: impl IntoIterator<Item = (&'a Unit, PathBuf)>) -> Result<()> {
    let runs = units.into_iter().map(|(unit, folder)| {
        let mut arguments = unit.javac_flags(jdk);
        arguments.extend(["-d".to_owned(), folder.display().to_string()]);
        arguments.extend(unit.sources.iter().map(|source| source.display().to_string()));
        arguments.join("\0") + "\n"
    });
    run_javac(jdk, &runs.collect::<String>())
}

fn run_javac(jdk: &Jdk, runs: &str) -> Result<()> {
    let mut child = Command::new(jdk.home.join("bin/java"))
        .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
        .arg(project::root().join("crates/xtask/support/CompileEach.java"))
        .env("LC_ALL", "C.UTF-8")
        .stdin(Stdio::piped())
        .spawn()?;
    child.stdin.take().expect("piped above").write_all(runs.as_bytes())?;
    ensure!(child.wait()?.success(), "javac failed");
    Ok(())
}
