//! The JDK that the VM runs under: where it is, and which version it is.

use std::path::{Path, PathBuf};

use os::library::Library;

const SUPPORTED_VERSIONS: [u16; 2] = [25, 28];

pub struct Jdk {
    pub home: PathBuf,
    /// The feature release: 25 or 28.
    pub version: u16,
    /// Such as `25.0.1`.
    pub full_version: String,
}

/// Reads the JDK at `home`, or says in one line why it will not do.
pub fn open(home: &Path) -> Result<Jdk, String> {
    let needed = "Sleipnir needs JDK 25 or 28";
    let release = home.join("release");
    let text = std::fs::read_to_string(&release)
        .map_err(|error| format!("{needed}, but cannot read {}: {error}", release.display()))?;
    let found = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=")).unwrap_or("unknown").trim_matches('"');
    let feature = found.split(['.', '-']).next().and_then(|number| number.parse().ok());
    match feature.filter(|version| SUPPORTED_VERSIONS.contains(version)) {
        Some(version) => Ok(Jdk { home: home.to_owned(), version, full_version: found.to_owned() }),
        None => Err(format!("{needed}, but found version {found} in {}", home.display())),
    }
}

impl Jdk {
    /// If the folder is one that the `sleipnir` command made, keeps the command from removing it as old: now through
    /// the lock, and for a while longer through the time. The program may have been started without the command.
    pub(crate) fn mark_in_use(&self) {
        if let Ok(marker) = std::fs::File::open(self.home.join("sleipnir-in-use")) {
            _ = (marker.try_lock_shared(), marker.set_modified(std::time::SystemTime::now()));
            std::mem::forget(marker);
        }
    }

    /// The newest class file major version that this JDK defines.
    pub fn class_file_version(&self) -> u16 {
        44 + self.version
    }

    /// Opens one of the JDK's native libraries: `java` is `lib/libjava.so`.
    pub fn library(&self, name: &str) -> Result<Library, String> {
        Library::open(&self.home.join(format!("lib/lib{name}.so")))
    }
}
