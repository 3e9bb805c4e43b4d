//! The JDK-shaped folder: links to a JDK's files, with Sleipnir's `libjvm.so` in place of HotSpot's.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::jdk::{Jdk, ORIGIN_LINK};

/// Where a JDK-shaped folder has the program behind `--compile-all`.
pub const COMPILE_ALL: &str = "lib/server/CompileAll.java";
const COMPILE_ALL_SOURCE: &str = include_str!("CompileAll.java");

const LIBRARY: &str = "lib/server/libjvm.so";
const FOLDERS: [&str; 4] = ["", "bin", "lib", "lib/server"];
/// The files that every start reads.
const VITAL_FILES: [&str; 3] = ["bin/java", "lib/jvm.cfg", LIBRARY];
/// Everything in a finished folder has this time, in seconds. Writing a file changes its time, and removing one changes
/// its folder's.
const SEAL: u32 = 1_000_000_000;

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

/// What the folder for this JDK and VM is called.
pub(crate) fn name(jdk: &Jdk, library: Library) -> io::Result<String> {
    Ok(format!("jdk{}-{:016x}", jdk.version, fingerprint(jdk, library)?))
}

/// Whether `text` begins with what [`name`] gives for some JDK and VM.
pub(crate) fn begins_with_name(text: &str) -> bool {
    let mut parts = text.strip_prefix("jdk").unwrap_or_default().split('-');
    parts.next().is_some_and(|version| version.parse::<u32>().is_ok())
        && parts.next().is_some_and(|hash| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok())
}

/// Whether the folder is as [`populate`] left it. Every start asks, so this reads no file.
pub(crate) fn is_whole(home: &Path) -> bool {
    FOLDERS.iter().chain(&VITAL_FILES).all(|path| {
        fs::symlink_metadata(home.join(path)).is_ok_and(|found| {
            let is_linked_library = found.is_symlink() && *path == LIBRARY;
            is_linked_library || found.mtime() == i64::from(SEAL) && (found.is_dir() || found.len() > 0)
        })
    })
}

/// Changes when the JDK is moved or upgraded in place, and with each build of the VM.
fn fingerprint(jdk: &Jdk, library: Library) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    (&jdk.home, COMPILE_ALL_SOURCE, SEAL).hash(&mut hasher);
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

pub(crate) fn populate(home: &Path, jdk: &Jdk, library: Library) -> io::Result<()> {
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

    fs::create_dir_all(home.join("lib/server"))?;
    link_entries(&jdk.home.join("lib"), &home.join("lib"), &["server", "client", "minimal", "zero", "jvm.cfg"])?;
    fs::write(home.join("lib/jvm.cfg"), "-server KNOWN\n-client IGNORE\n")?;
    fs::write(home.join(COMPILE_ALL), COMPILE_ALL_SOURCE)?;
    if jdk.home.join("lib/libjsig.so").exists() {
        symlink("../libjsig.so", home.join("lib/server/libjsig.so"))?;
    }
    match library {
        Library::Embedded { bytes, .. } => fs::write(home.join(LIBRARY), bytes)?,
        Library::File(path) => symlink(path, home.join(LIBRARY))?,
    }
    seal(home)
}

/// Also writes everything to the disk, so that a loss of power cannot leave a folder of empty files.
fn seal(home: &Path) -> io::Result<()> {
    let mut paths = FOLDERS.map(|folder| home.join(folder)).to_vec();
    for folder in &FOLDERS[1..] {
        let entries = fs::read_dir(home.join(folder))?.flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        paths.extend(files.map(|entry| entry.path()));
    }
    let files = paths.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
    files.iter().try_for_each(|file| file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(SEAL.into())))?;
    // Some file systems cannot do this for a folder.
    files.iter().try_for_each(|file| {
        file.sync_all().or_else(|error| if file.metadata()?.is_dir() { Ok(()) } else { Err(error) })
    })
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
