//! A log file, and its rotation through `NAME.0`, `NAME.1` and so on.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use os::clock::{self, Zone};

pub(crate) const MOST_FILES: u32 = 1000;
const USUAL_COUNT: u32 = 5;
const USUAL_SIZE: u64 = 20 << 20;

#[derive(Clone, Copy, Default)]
pub(crate) struct Rotation {
    /// Older files to keep. Zero means one file that grows.
    pub count: Option<u32>,
    /// Zero means that only a command rotates it.
    pub size: Option<u64>,
}

pub(crate) struct LogFile {
    path: PathBuf,
    file: File,
    pub count: u32,
    pub size_limit: u64,
    size: u64,
    next_number: u32,
    /// The last write failed, and that has been said.
    is_failing: bool,
}

/// Fills in `%p`, `%t` and `%hn`.
fn expand(pattern: &str, started_nanos: i64) -> String {
    let time = clock::format(started_nanos, Zone::Local, "%Y-%m-%d_%H-%M-%S");
    let with_numbers = pattern.replacen("%p", &std::process::id().to_string(), 1).replacen("%t", &time, 1);
    with_numbers.replacen("%hn", &os::process::host_name(), 1)
}

/// Several processes may share a file, and another program may truncate it.
fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).open(path)
}

/// Numbers have the same width, so that names sort.
fn archive(path: &Path, number: u32, count: u32) -> PathBuf {
    let width = (count - 1).to_string().len();
    path.with_added_extension(format!("{number:0width$}"))
}

impl LogFile {
    /// A file that is there already is rotated away, or emptied if none is to be kept.
    pub fn create(pattern: &str, rotation: Rotation, started_nanos: i64) -> Result<Self, String> {
        let name = expand(pattern, started_nanos);
        let cannot_open = |error: io::Error| format!("Error opening log file '{name}': {error}");
        // A service may change its folder through native code.
        let path = std::path::absolute(&name).map_err(cannot_open)?;
        let existing = fs::metadata(&path).ok();
        // A pipe or a terminal must keep its name, and so must `/dev/stdout` if that leads to a file.
        let names_a_stream = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
        let is_special = names_a_stream || existing.as_ref().is_some_and(|it| !it.is_file());
        let count = rotation.count.unwrap_or(if is_special { 0 } else { USUAL_COUNT });
        if is_special && count != 0 {
            return Err(format!("Unable to log to file {name} with log file rotation: {name} is not a regular file"));
        }
        // The first unused number, or else the oldest file's.
        let age = |&number: &u32| fs::metadata(archive(&path, number, count)).and_then(|it| it.modified()).ok();
        let next_number = (0..count).min_by_key(age).unwrap_or(0);
        let (file, size_limit) = (open(&path).map_err(cannot_open)?, rotation.size.unwrap_or(USUAL_SIZE));
        let mut log = Self { path, file, count, size_limit, size: 0, next_number, is_failing: false };
        if existing.is_some() && !is_special {
            if count == 0 { log.file.set_len(0) } else { log.rotate() }.map_err(cannot_open)?;
        }
        Ok(log)
    }

    /// A full disk loses lines, but is no reason to stop the program.
    pub fn write(&mut self, lines: &str) {
        self.size += lines.len() as u64;
        let mut outcome = self.file.write_all(lines.as_bytes());
        if self.size_limit != 0 && self.size >= self.size_limit {
            outcome = outcome.and(self.rotate());
        }
        if let Err(error) = &outcome
            && !self.is_failing
        {
            os::eprintln!("Could not write log: {}: {error}", self.path.display());
        }
        self.is_failing = outcome.is_err();
    }

    /// If that fails, lines go on into the file that is open.
    pub fn rotate(&mut self) -> io::Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        self.size = 0;
        match fs::rename(&self.path, archive(&self.path, self.next_number, self.count)) {
            Ok(()) => self.next_number = (self.next_number + 1) % self.count,
            // Another program has moved it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        self.file = open(&self.path)?;
        Ok(())
    }
}
