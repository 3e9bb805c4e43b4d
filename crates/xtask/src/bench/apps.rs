//! Whole programs, timed from start to exit.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use sleipnir::jdk::Jdk;

use super::Run;
use crate::javac::{self, Unit};
use crate::maven;
use crate::project::{self, Vm};

pub struct App {
    pub name: &'static str,
    library: Option<&'static str>,
    /// Those after the class path. A word that starts with `./` names a file in `benchmarks/apps`.
    arguments: &'static str,
    runs: usize,
}

/// The rows of this group count CPU time, where others count the time that passes.
const CPU_TIME: &str = "cpu-time/";

pub const APPS: &[App] = &[
    App {
        name: "apps/javac",
        library: None,
        arguments: "-m jdk.compiler/com.sun.tools.javac.Main -nowarn -d .",
        runs: 3,
    },
    App {
        name: "apps/h2",
        library: Some("com.h2database:h2:2.2.224"),
        arguments: "org.h2.tools.RunScript -url jdbc:h2:mem: -script ./orders.sql -showResults",
        runs: 3,
    },
    App {
        name: "apps/rhino",
        library: Some("org.mozilla:rhino:1.7.15"),
        arguments: "org.mozilla.javascript.tools.shell.Main -opt 9 ./routes.js",
        runs: 3,
    },
    App {
        name: "apps/clojure",
        library: Some("org.clojure:clojure:1.12.0"),
        arguments: "clojure.main ./ledger.clj",
        runs: 3,
    },
    App {
        name: "apps/jython",
        library: Some("org.python:jython-standalone:2.7.4"),
        arguments: "-Dpython.cachedir.skip=true org.python.util.jython -B ./words.py",
        runs: 3,
    },
    App { name: "start-up/hello", library: None, arguments: "Hello", runs: 9 },
    App { name: "cpu-time/hello", library: None, arguments: "Hello", runs: 9 },
];

/// What javac compiles.
const PACKAGES: [&str; 3] = ["java.base/java/util", "java.base/java/time", "java.base/java/text"];

impl App {
    /// Fetches what it needs, and gives the VM's arguments.
    pub fn prepare(&self, jdk: &Jdk) -> Result<Vec<String>> {
        let (inputs, folder) = (project::root().join("benchmarks"), project::target().join("bench").join(self.name));
        fs::create_dir_all(&folder)?;
        let hello = Unit { sources: vec![inputs.join("Hello.java")], vm_flags: Vec::new(), lint: true };
        let class_path = match self.library {
            Some(library) => maven::class_path(jdk, &[library], &folder)?,
            None => javac::compile(jdk, &[hello])?[0].display().to_string(),
        };
        let expand = |word: &str| match word.starts_with("./") {
            true => inputs.join("apps").join(word).display().to_string(),
            false => word.to_owned(),
        };
        let mut arguments = vec!["-cp".to_owned(), class_path];
        arguments.extend(self.arguments.split(' ').map(expand));
        if self.name == "apps/javac" {
            let mut jar = Command::new(jdk.home.join("bin/jar"));
            project::run(jar.current_dir(&folder).arg("xf").arg(jdk.home.join("lib/src.zip")).args(PACKAGES))?;
            arguments.push(format!("--patch-module=java.base={}", folder.join("java.base").display()));
            let sources = files_under(&folder)?.into_iter().filter(|it| it.extension().is_some_and(|it| it == "java"));
            arguments.extend(sources.map(|source| source.display().to_string()));
        }
        Ok(arguments)
    }

    /// The run with the median time.
    pub fn measure(&self, vm: &Vm, jdk: &Jdk, flags: &str, arguments: &[String]) -> Result<Run> {
        let mut runs = (0..self.runs).map(|_| self.run_once(vm, jdk, flags, arguments)).collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a.round_ms.total_cmp(&b.round_ms));
        Ok(runs.swap_remove(self.runs / 2))
    }

    /// The checksum covers the output, and the files that were written.
    fn run_once(&self, vm: &Vm, jdk: &Jdk, flags: &str, arguments: &[String]) -> Result<Run> {
        let (scratch, errors) = (tempfile::tempdir()?, tempfile::NamedTempFile::new()?);
        let mut command = vm.command(jdk, 300);
        command.args(flags.split_whitespace()).args(arguments).current_dir(&scratch).stdin(Stdio::null());
        command.stdout(File::create(scratch.path().join("output"))?).stderr(errors.reopen()?);
        let start = Instant::now();
        let usage = project::wait_with_usage(command.spawn()?)?;
        let seconds = if self.name.starts_with(CPU_TIME) { usage.cpu_seconds } else { start.elapsed().as_secs_f64() };
        ensure!(usage.succeeded, "the run failed\n{}", fs::read_to_string(errors)?);
        let mut hasher = DefaultHasher::new();
        for file in files_under(scratch.path())? {
            hasher.write(&fs::read(file)?);
        }
        Ok(Run { checksum: hasher.finish().to_string(), round_ms: seconds * 1e3, peak_mb: usage.peak_mb })
    }
}

fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    Ok(project::entries(path)?.iter().map(|entry| files_under(entry)).collect::<Result<Vec<_>>>()?.concat())
}
