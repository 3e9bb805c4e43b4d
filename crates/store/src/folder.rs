//! The folder of the files for warm starts, which is kept within its limits.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs, io};

use crate::{places, sealed, trust};

/// Names the folder, or is `off`.
pub const VARIABLE: &str = "SLEIPNIR_CACHE";
/// The user may name a folder that holds other files too. Only those with this in their names are ever removed.
const SUFFIX: &str = ".warm";
/// The writer of a draft this old has been killed.
const DRAFT_LIFE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Limits {
    pub bytes: u64,
    pub files: usize,
}

impl Limits {
    pub const USUAL: Self = Self { bytes: 256 << 20, files: 500 };
}

pub struct Entry {
    pub path: PathBuf,
    pub bytes: u64,
    pub last_used: SystemTime,
}

/// No other user can write to it.
pub struct Folder(PathBuf);

impl Folder {
    /// The one that an option has `named`, or else [`VARIABLE`], or else the user's. `None` if it is switched off.
    pub fn chosen(named: Option<OsString>) -> Option<io::Result<Self>> {
        let Some(named) = named.or_else(|| env::var_os(VARIABLE)).filter(|named| !named.is_empty()) else {
            let mut attempts = places::all().into_iter().map(|place| Self::at(&place.join("warm")));
            return attempts.find(Result::is_ok).or(Some(Err(io::Error::other("no place will do"))));
        };
        (named != "off").then(|| Self::at(Path::new(&named)))
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        trust::trusted_or_new(path).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}{SUFFIX}"))
    }

    /// The most recently used first.
    fn matching(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Entry> {
        let all = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let described = all.filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted)).filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some(Entry { path: entry.path(), bytes: metadata.len(), last_used: metadata.modified().ok()? })
        });
        let mut entries: Vec<Entry> = described.collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
        entries
    }

    /// The files whose names begin with `prefix`, the most recently used first.
    pub fn entries(&self, prefix: &str) -> Vec<Entry> {
        self.matching(|name| name.starts_with(prefix) && name.ends_with(SUFFIX))
    }

    fn drafts(&self) -> Vec<Entry> {
        self.matching(|name| name.contains(SUFFIX) && name.ends_with(sealed::DRAFT))
    }

    /// Removes the least recently used files that are over the limits, and what killed writers have left.
    pub fn trim(&self, limits: Limits) {
        let mut bytes = 0;
        let surplus = self.entries("").into_iter().enumerate().filter_map(|(index, entry)| {
            bytes += entry.bytes;
            (index >= limits.files || bytes > limits.bytes).then_some(entry)
        });
        let is_abandoned = |draft: &Entry| draft.last_used.elapsed().is_ok_and(|age| age > DRAFT_LIFE);
        // Another run may be doing the same.
        surplus.chain(self.drafts().into_iter().filter(is_abandoned)).for_each(|entry| _ = fs::remove_file(entry.path));
    }

    pub fn clear(&self) -> io::Result<()> {
        self.entries("").into_iter().chain(self.drafts()).try_for_each(|entry| match fs::remove_file(entry.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        })
    }
}
