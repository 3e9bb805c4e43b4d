//! Chooses the file that a run begins with, and those that it writes.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use logging::{TagSet, log};
use options::{Options, Sharing};
use runtime::vm;
use store::{Folder, Limits, sealed, trust};

use codec::Writer;

/// How like this run the one was that wrote a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// It had the same class path and arguments, or the user has named its file.
    Same,
    /// It had the same main class, or only the same JDK.
    Related,
}

pub(crate) struct Files {
    /// Stands for all that a record depends on, besides the bytes of its class.
    edition: u64,
    folder: Option<Folder>,
    /// These names hold only hashes. The first begins the second.
    program: String,
    run: String,
    /// What one of HotSpot's options has named.
    output: Option<PathBuf>,
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut w = Writer::default();
    parts.into_iter().for_each(|part| w.bytes(part));
    xxhash_rust::xxh3::xxh3_64(&w.0)
}

fn edition() -> Option<u64> {
    let (build, jdk) = (os::library::build_id(edition as *const () as usize)?, &vm().jdk);
    let image_bytes = jdk.home.join("lib/modules").metadata().ok()?.len().to_le_bytes();
    Some(hash([&build, jdk.full_version.as_bytes(), &image_bytes, &[vm().options.enable_preview.into()]]))
}

/// Sleipnir's file takes the name that HotSpot's would have, unless there is another file of that name.
fn beside(named: &str) -> PathBuf {
    if sealed::is_foreign(Path::new(named)) { format!("{named}.sleipnir").into() } else { named.into() }
}

/// An empty name stands for none.
fn given(option: &Option<String>) -> Option<&str> {
    option.as_deref().filter(|name| !name.is_empty())
}

fn named_input(options: &Options) -> Option<&str> {
    let aot = match options.aot_mode.as_str() {
        "off" | "record" => None,
        "create" => given(&options.aot_configuration),
        _ => given(&options.aot_cache),
    };
    aot.or_else(|| top_archive(options))
}

/// The option may name a base archive first.
fn top_archive(options: &Options) -> Option<&str> {
    given(&options.shared_archive_file)?.rsplit(':').next()
}

fn named_output(options: &Options) -> Option<&str> {
    let aot = match options.aot_mode.as_str() {
        "off" => None,
        "record" => given(&options.aot_cache_output).or(given(&options.aot_configuration)),
        "create" => given(&options.aot_cache_output).or(given(&options.aot_cache)),
        _ => given(&options.aot_cache_output),
    };
    let is_missing = |named: &&str| options.auto_create_shared_archive && !beside(named).exists();
    let archive = || top_archive(options).filter(|named| options.sharing == Sharing::Dump || is_missing(named));
    aot.or(given(&options.archive_classes_at_exit)).or_else(archive)
}

impl Files {
    /// `None` if the run is to have no cache.
    pub fn choose(options: &Options) -> Option<Self> {
        if options.sharing == Sharing::Off {
            return None;
        }
        let folder = Folder::chosen(options.cache_folder.as_ref().map(Into::into));
        let folder = folder.and_then(|it| it.inspect_err(|error| log!(Info, TagSet::Aot, "No cache: {error}")).ok());
        let output = named_output(options).map(|named| beside(&options::with_process_id(named)));
        if folder.is_none() && output.is_none() && named_input(options).is_none() {
            return None;
        }
        let (edition, property) = (edition()?, |name| options.property(name).unwrap_or_default());
        let command = property("sun.java.command");
        let main = command.split(|&byte| byte == b' ').next().unwrap_or_default();
        let program = format!("{edition:016x}-{:016x}", hash([main]));
        let paths = ["java.class.path", "jdk.module.path"]
            .into_iter()
            .flat_map(|name| property(name).split(|&byte| byte == b':'));
        // The same relative path may lead to another program.
        let is_relative = paths.clone().any(|path| path.first().is_some_and(|&first| first != b'/'));
        let base = is_relative.then(|| std::env::current_dir().ok()).flatten().unwrap_or_default();
        let run = format!("{program}-{:016x}", hash(paths.chain([command, base.as_os_str().as_bytes()])));
        Some(Self { edition, folder, program, run, output })
    }

    /// The one that has only the JDK's start-up.
    fn jdk_file(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.file(&format!("{:016x}", self.edition)))
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let read = sealed::read(path, self.edition);
        match &read {
            Ok(contents) => log!(Info, TagSet::Aot, "Read {} bytes from {}", contents.len(), path.display()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => log!(Info, TagSet::Aot, "Ignoring {}: {error}", path.display()),
        }
        read.ok()
    }

    fn read_named(&self, named: &str) -> Option<Vec<u8>> {
        let path = beside(named).canonicalize().ok()?;
        let refuse = |error: &io::Error| log!(Info, TagSet::Aot, "Ignoring {}: {error}", path.display());
        trust::trusted(path.parent()?).inspect_err(refuse).ok()?;
        self.read(&path)
    }

    pub fn read_best(&self) -> Option<(Vec<u8>, Likeness)> {
        let named = named_input(&vm().options).and_then(|named| self.read_named(named));
        if let Some(contents) = named.or_else(|| self.read(&self.folder.as_ref()?.file(&self.run))) {
            return Some((contents, Likeness::Same));
        }
        let related = self.folder.as_ref()?.entries(&self.program).into_iter().take(2).map(|entry| entry.path);
        Some((related.chain(self.jdk_file()).find_map(|path| self.read(&path))?, Likeness::Related))
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        sealed::write(path, self.edition, contents)
            .inspect(|()| log!(Info, TagSet::Aot, "Wrote {} bytes to {}", contents.len(), path.display()))
            .inspect_err(|error| log!(Info, TagSet::Aot, "Cannot write {}: {error}", path.display()))
    }

    pub fn has_folder(&self) -> bool {
        self.folder.is_some()
    }

    /// Says whether that has worked. `start_up` gives the part that all programs share.
    pub fn write_to_folder(&self, contents: &[u8], start_up: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        let Some(folder) = self.folder.as_ref().filter(|it| self.write(&it.file(&self.run), contents).is_ok()) else {
            return false;
        };
        if let Some(path) = self.jdk_file().filter(|path| sealed::read(path, self.edition).is_err()) {
            start_up().inspect(|contents| _ = self.write(&path, contents));
        }
        folder.trim(Limits::USUAL);
        true
    }

    pub fn has_output(&self) -> bool {
        self.output.is_some()
    }

    /// The user has asked for this file, and so is told if it cannot be had.
    pub fn write_output(&self, contents: &[u8]) {
        let Some(path) = &self.output else { return };
        let is_taken = sealed::is_foreign(path);
        let written = if is_taken { Err(io::ErrorKind::AlreadyExists.into()) } else { self.write(path, contents) };
        if let Err(error) = written {
            os::eprintln!("Warning: cannot write {}: {error}", path.display());
        }
    }
}
