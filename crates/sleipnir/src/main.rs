//! The `sleipnir` command: takes `java`'s arguments, and becomes a JDK's `java` with Sleipnir as its VM.

#![no_main]
#![deny(unsafe_code)]

mod warm_cache;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use sleipnir::cache;
use sleipnir::home::{self, Library};
use sleipnir::jdk::{self, Jdk};

/// Rust's own start-up would open `/dev/null` for a standard stream that is closed, and hide that from the program.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    let outcome = run(env::args_os().skip(1).collect());
    outcome.inspect_err(|problem| _ = writeln!(io::stderr(), "sleipnir: {problem}")).is_err().into()
}

fn run(arguments: Vec<OsString>) -> Result<(), String> {
    if let Some(index) = find_option(&arguments, "--cache") {
        return warm_cache::run(&arguments[..index], &arguments[index + 1..]);
    }
    let jdk = jdk::find()?;
    let home = prepare_home(&jdk)?;
    if arguments.first().is_some_and(|first| first == "--home") {
        if arguments.len() > 1 {
            return Err("--home takes no other arguments".to_owned());
        }
        return io::stdout()
            .write_all(&[home.as_os_str().as_bytes(), b"\n"].concat())
            .map_err(|error| error.to_string());
    }
    let java = home.join("bin/java");
    let error =
        Command::new(&java).args(expand_compile_all(expand_layout(expand_reports(arguments))?, &home, &jdk)?).exec();
    Err(format!("cannot run {}: {error}", java.display()))
}

/// The indices of the options before the main class, jar or module, after which the arguments are the program's.
/// The last index is where they end.
fn option_indices(arguments: &[OsString]) -> impl Iterator<Item = usize> {
    const TAKE_A_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules \
        --limit-modules --add-reads --add-exports --add-opens --patch-module --enable-native-access --source";
    std::iter::successors(Some(0), |&index| {
        let option = arguments.get(index)?.as_bytes();
        let takes_value = TAKE_A_VALUE.split(' ').any(|name| name.as_bytes() == option);
        let is_option = option.starts_with(b"@") || option.starts_with(b"-") && !option.starts_with(b"--module=");
        is_option.then(|| arguments.len().min(index + 1 + usize::from(takes_value)))
    })
}

fn find_option(arguments: &[OsString], name: &str) -> Option<usize> {
    option_indices(arguments).find(|&index| arguments.get(index).is_some_and(|argument| argument == name))
}

/// The options that take a file after an equals sign, each with the VM's own option and the file that it has otherwise.
const REPORTS: [(&str, &str, &str); 2] =
    [("--explain", "-XX:Explain=", "stderr"), ("--profile", "-XX:Profile=", "profile-%p.html")];

/// Turns `--explain`, `--explain=FILE` and the like into the VM's own options.
fn expand_reports(mut arguments: Vec<OsString>) -> Vec<OsString> {
    for index in option_indices(&arguments).collect::<Vec<_>>() {
        for (option, own, usual_file) in REPORTS {
            let file = match arguments.get(index).and_then(|it| it.as_bytes().strip_prefix(option.as_bytes())) {
                Some([]) => usual_file.as_bytes(),
                Some([b'=', file @ ..]) => file,
                _ => continue,
            };
            arguments[index] = OsString::from_vec([own.as_bytes(), file].concat());
        }
    }
    arguments
}

/// Turns `OPTION... --layout CLASS...` into the VM's own option, and leaves anything else as it is.
fn expand_layout(mut arguments: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let Some(index) = find_option(&arguments, "--layout") else { return Ok(arguments) };
    let classes = arguments.split_off(option_indices(&arguments).last().unwrap_or_default());
    if classes.is_empty() || classes.iter().any(|class| class.is_empty() || class.as_bytes().starts_with(b"-")) {
        return Err("--layout needs the names of classes, after all options".to_owned());
    }
    arguments[index] = "-XX:PrintLayout=".into();
    arguments[index].push(classes.join(",".as_ref()));
    // Without this the launcher asks for a main class. The VM exits before any version is printed.
    arguments.push("-version".into());
    Ok(arguments)
}

/// Turns `OPTION... --compile-all TARGET...` into a run of the program that does it, and leaves anything else as it is.
fn expand_compile_all(mut arguments: Vec<OsString>, home: &Path, jdk: &Jdk) -> Result<Vec<OsString>, String> {
    let Some(index) = find_option(&arguments, "--compile-all") else { return Ok(arguments) };
    if index + 1 == arguments.len() {
        return Err("--compile-all needs a module of the JDK, a jar or a folder".to_owned());
    }
    let options =
        ["--add-modules=ALL-SYSTEM", "--enable-native-access=ALL-UNNAMED", "--source", &jdk.version.to_string()]
            .map(OsString::from);
    arguments.splice(index..=index, options.into_iter().chain([home.join(home::COMPILE_ALL).into()]));
    Ok(arguments)
}

fn prepare_home(jdk: &Jdk) -> Result<PathBuf, String> {
    with_library(|library| cache::ensure_in_any(&store::places::all(), jdk, library))
        .map_err(|error| format!("cannot set up a folder for the JDK at {}: {error}", jdk.home.display()))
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
