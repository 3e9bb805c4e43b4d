//! Finding a JDK that the VM can run under.

use std::path::{Path, PathBuf};
use std::{env, fs};

use store::places::user_cache;
use store::trust;

/// The feature releases whose class library the VM knows, best first.
pub const SUPPORTED: [u32; 2] = [28, 25];

/// A link, inside a JDK-shaped folder, to the JDK that it was made from.
pub const ORIGIN_LINK: &str = "sleipnir-jdk";

const NEEDED: &str = "Sleipnir needs JDK 25 or 28";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    /// Absolute, and free of symbolic links.
    pub home: PathBuf,
    pub version: u32,
}

impl Jdk {
    /// The JDK in `folder`. For one of Sleipnir's own JDK-shaped folders, that is the JDK it was made from.
    pub fn at(folder: &Path) -> Option<Self> {
        let home = fs::read_link(folder.join(ORIGIN_LINK)).unwrap_or_else(|_| folder.to_owned());
        let version = feature_version(&fs::read_to_string(home.join("release")).ok()?)?;
        home.join("bin/java").is_file().then_some(Self { home: home.canonicalize().ok()?, version })
    }

    fn is_supported(&self) -> bool {
        SUPPORTED.contains(&self.version)
    }
}

fn feature_version(release: &str) -> Option<u32> {
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    let version = version.strip_prefix("1.").unwrap_or(version);
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The JDK to run under, or one line that says what was found instead.
///
/// A JDK that the user named is binding. Of the others, the first supported one on `PATH` wins, and then the newest.
pub fn find() -> Result<Jdk, String> {
    if let Some((variable, folder)) = named().next() {
        return match Jdk::at(&folder) {
            Some(jdk) if jdk.is_supported() => Ok(jdk),
            Some(jdk) => Err(format!("{variable} names JDK {} at {}, but {NEEDED}", jdk.version, folder.display())),
            None => Err(format!("{variable} names {}, which holds no JDK; {NEEDED}", folder.display())),
        };
    }
    if let Some(jdk) = on_path().find(Jdk::is_supported) {
        return Ok(jdk);
    }
    let installed = installed();
    if let Some(jdk) = SUPPORTED.iter().find_map(|&version| installed.iter().find(|jdk| jdk.version == version)) {
        return Ok(jdk.clone());
    }
    let found = match on_path().chain(installed).max_by_key(|jdk| jdk.version) {
        Some(jdk) => format!("found JDK {} at {}", jdk.version, jdk.home.display()),
        None => "found no JDK".to_owned(),
    };
    Err(format!("{found}, but {NEEDED}: install one, or set SLEIPNIR_JDK to its folder"))
}

/// A JDK of one feature release, from any of the places that [`find`] looks in.
pub fn find_version(version: u32) -> Option<Jdk> {
    let named = named().filter_map(|(_, folder)| Jdk::at(&folder));
    named.chain(on_path()).chain(installed()).find(|jdk| jdk.version == version)
}

/// Where `cargo xtask` unpacks a JDK. A file called `ready` marks it as complete.
pub fn fetched_root(version: u32) -> Option<PathBuf> {
    Some(user_cache()?.join(format!("jdk{version}")))
}

fn named() -> impl Iterator<Item = (&'static str, PathBuf)> {
    ["SLEIPNIR_JDK", "JAVA_HOME"].into_iter().filter_map(|variable| {
        let folder = env::var_os(variable).filter(|value| !value.is_empty())?;
        Some((variable, folder.into()))
    })
}

fn on_path() -> impl Iterator<Item = Jdk> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter_map(|folder| {
        let java = folder.join("java");
        // One system call rules out most folders.
        if !java.exists() {
            return None;
        }
        let java = java.canonicalize().ok()?;
        let bin = java.parent()?;
        Jdk::at(bin.parent()?)
    })
}

fn installed() -> Vec<Jdk> {
    let system = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java"].map(PathBuf::from);
    let personal = env::home_dir().map(|home| [".sdkman/candidates/java", ".jdks"].map(|folder| home.join(folder)));
    let fetched = SUPPORTED
        .into_iter()
        .filter_map(fetched_root)
        .filter(|root| root.join("ready").exists() && trust::trusted(root).is_ok());
    let parents = system.into_iter().chain(personal.into_iter().flatten());
    parents
        .chain(fetched.map(|root| root.join("usr/lib/jvm")))
        .filter_map(|parent| fs::read_dir(parent).ok())
        .flat_map(|entries| {
            let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
            folders.sort_by(|a, b| b.cmp(a));
            folders
        })
        .filter_map(|folder| Jdk::at(&folder))
        .collect()
}
