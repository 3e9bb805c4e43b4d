//! The JDK-shaped folder: links to a JDK's files, with Sleipnir's `libjvm.so` in place of HotSpot's.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{io, process};

use crate::jdk::Jdk;

/// A link, inside a JDK-shaped folder, to the JDK that it was made from.
pub const ORIGIN_LINK: &str = "sleipnir-jdk";

/// Where a JDK-shaped folder has the program behind `--compile-all`.
pub const COMPILE_ALL: &str = "lib/server/CompileAll.java";
const COMPILE_ALL_SOURCE: &str = include_str!("CompileAll.java");

/// Stands in for `bin/jshell`, whose default way to run snippets needs the debugger.
const JSHELL_SCRIPT: &str = r#"#!/bin/sh
case " $*" in *" --execution"* | *" -execution"*) ;; *) set -- --execution local "$@" ;; esac
exec "$(dirname "$(readlink -f "$0")")/.jshell" "$@"
"#;

/// A build of `libjvm.so`.
#[derive(Clone, Copy)]
pub enum Library<'a> {
    Embedded {
        bytes: &'a [u8],
        build: &'a str,
    },
    /// A development build, which is linked to and so may be rebuilt in place.
    File(&'a Path),
}

/// The folder under `cache` for this JDK and VM, which is made if it is missing.
pub fn ensure(cache: &Path, jdk: &Jdk, library: Library) -> io::Result<PathBuf> {
    let name = format!("jdk{}-{:016x}", jdk.version, fingerprint(jdk, library)?);
    let home = cache.join(&name);
    if home.exists() {
        return Ok(home);
    }

    // The folder appears by one rename, so nobody sees half of it, and of two first runs one wins.
    let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let draft = cache.join(format!(".{name}-{}-{moment}", process::id()));
    DirBuilder::new().recursive(true).mode(0o700).create(&draft)?;
    let made = populate(&draft, jdk, library).and_then(|()| fs::rename(&draft, &home));
    if let Err(error) = made {
        let _ = fs::remove_dir_all(&draft);
        if !home.exists() {
            return Err(error);
        }
    }
    Ok(home)
}

/// Changes when the JDK is moved or upgraded in place, and with each build of the VM.
fn fingerprint(jdk: &Jdk, library: Library) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    (&jdk.home, COMPILE_ALL_SOURCE, JSHELL_SCRIPT).hash(&mut hasher);
    for file in ["release", "bin/java", "lib"] {
        let metadata = fs::metadata(jdk.home.join(file))?;
        (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec()).hash(&mut hasher);
    }
    match library {
        Library::Embedded { build, .. } => build.hash(&mut hasher),
        Library::File(path) => path.hash(&mut hasher),
    }
    Ok(hasher.finish())
}

fn populate(home: &Path, jdk: &Jdk, library: Library) -> io::Result<()> {
    link_entries(&jdk.home, home, &["bin", "lib"])?;
    symlink(&jdk.home, home.join(ORIGIN_LINK))?;

    // A launcher finds its JDK from its own real path, so a link to one would start HotSpot.
    fs::create_dir(home.join("bin"))?;
    for entry in fs::read_dir(jdk.home.join("bin"))? {
        let entry = entry?;
        if entry.path().is_file() {
            fs::copy(entry.path(), home.join("bin").join(entry.file_name()))?;
        }
    }
    let jshell = home.join("bin/jshell");
    if jshell.exists() {
        fs::rename(&jshell, home.join("bin/.jshell"))?;
        fs::write(&jshell, JSHELL_SCRIPT)?;
        fs::set_permissions(jshell, fs::Permissions::from_mode(0o755))?;
    }

    fs::create_dir_all(home.join("lib/server"))?;
    link_entries(&jdk.home.join("lib"), &home.join("lib"), &["server", "client", "minimal", "zero", "jvm.cfg"])?;
    fs::write(home.join("lib/jvm.cfg"), "-server KNOWN\n-client IGNORE\n")?;
    fs::write(home.join(COMPILE_ALL), COMPILE_ALL_SOURCE)?;
    let destination = home.join("lib/server/libjvm.so");
    match library {
        Library::Embedded { bytes, .. } => fs::write(destination, bytes),
        Library::File(path) => symlink(path, destination),
    }
}

fn link_entries(from: &Path, to: &Path, except: &[&str]) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if !except.iter().any(|name| entry.file_name() == *name) {
            symlink(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
