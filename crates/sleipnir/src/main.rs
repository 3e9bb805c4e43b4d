//! The `sleipnir` command: takes `java`'s arguments, and becomes a JDK's `java` with Sleipnir as its VM.

#![forbid(unsafe_code)]

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use sleipnir::home::{self, Library};
use sleipnir::jdk;

fn main() -> ExitCode {
    match run(env::args_os().skip(1).collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("sleipnir: {problem}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Vec<OsString>) -> Result<(), String> {
    let home = prepare_home()?;
    if arguments.first().is_some_and(|first| first == "--home") {
        if arguments.len() > 1 {
            return Err("--home takes no other arguments".to_owned());
        }
        return io::stdout()
            .write_all(&[home.as_os_str().as_bytes(), b"\n"].concat())
            .map_err(|error| error.to_string());
    }
    let java = home.join("bin/java");
    let error = Command::new(&java).args(arguments).exec();
    Err(format!("cannot run {}: {error}", java.display()))
}

fn prepare_home() -> Result<PathBuf, String> {
    let jdk = jdk::find()?;
    let cache = sleipnir::user_cache().ok_or("found no cache folder: set HOME or XDG_CACHE_HOME")?.join("sleipnir");
    with_library(|library| home::ensure(&cache, &jdk, library))
        .map_err(|error| format!("cannot set up {} for the JDK at {}: {error}", cache.display(), jdk.home.display()))
}

#[cfg(embedded_vm)]
fn with_library<T>(action: impl FnOnce(Library) -> io::Result<T>) -> io::Result<T> {
    action(Library::Embedded { bytes: include_bytes!(env!("SLEIPNIR_VM_LIBRARY")), build: env!("SLEIPNIR_VM_BUILD") })
}

/// A development build embeds nothing, which keeps `cargo check` quick. It uses the library beside it.
#[cfg(not(embedded_vm))]
fn with_library<T>(action: impl FnOnce(Library) -> io::Result<T>) -> io::Result<T> {
    let library = env::current_exe()?.with_file_name("libjvm.so");
    if !library.exists() {
        return Err(io::Error::other(format!("{} is missing: run `cargo build -p libjvm`", library.display())));
    }
    action(Library::File(&library))
}
