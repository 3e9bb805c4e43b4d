//! The file of a dump. Only its owner can read it, and a dump that fails leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::Request;

pub(super) struct Destination {
    file: File,
    gzip_level: Option<u32>,
    /// The file that was made for the dump, which is none for a pipe or a device.
    created: Option<PathBuf>,
    /// What that takes the place of, once it is complete.
    replaced: Option<PathBuf>,
}

impl Destination {
    pub fn create(request: &Request) -> Result<Self, String> {
        Self::open(request).map_err(|error| format!("Unable to create {}: {}", request.path.display(), reason(&error)))
    }

    fn open(&Request { ref path, gzip_level, may_replace, .. }: &Request) -> io::Result<Self> {
        let create = |path: &Path| File::options().write(true).create_new(true).mode(0o600).open(path);
        let (file, created, replaced) = match fs::metadata(path).ok().filter(|_| may_replace) {
            None => (create(path)?, Some(path.clone()), None),
            Some(existing) if existing.is_file() => {
                let replaced = fs::canonicalize(path)?;
                let unfinished = replaced.with_added_extension(format!("{}.tmp", std::process::id()));
                (create(&unfinished)?, Some(unfinished), Some(replaced))
            }
            Some(_) => (File::options().write(true).open(path)?, None, None),
        };
        Ok(Self { file, gzip_level, created, replaced })
    }

    /// Returns how many bytes the file has got.
    pub fn fill(self, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<u64, String> {
        let mut file = Counted { file: &self.file, bytes: 0 };
        let written = match self.gzip_level {
            Some(level) => compress(&mut file, level, produce),
            None => produce(&mut file),
        };
        let rename =
            |()| self.created.as_ref().zip(self.replaced.as_ref()).map_or(Ok(()), |(new, old)| fs::rename(new, old));
        written.and_then(rename).map(|()| file.bytes).map_err(|error| {
            // The program needs the disk more than anyone needs half a dump.
            let is_removed = self.created.as_ref().is_some_and(|path| fs::remove_file(path).is_ok());
            format!(
                "Dump file is incomplete: {}{}",
                reason(&error),
                if is_removed { "; it has been removed" } else { "" }
            )
        })
    }
}

/// The system's words, without their number.
fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// Another thread compresses. That shortens the pause, and this one may be near the end of its stack.
fn compress(file: &mut Counted, level: u32, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    std::thread::scope(|scope| {
        let (sender, chunks) = sync_channel::<Vec<u8>>(2);
        let compressor = std::thread::Builder::new().name("Heap Dump Gzip".into()).spawn_scoped(scope, move || {
            let mut encoder = GzEncoder::new(file, Compression::new(level));
            chunks.into_iter().try_for_each(|chunk| encoder.write_all(&chunk))?;
            encoder.finish().map(drop)
        })?;
        let produced = produce(&mut Chunks(sender));
        compressor.join().unwrap_or_else(|_| Err(io::Error::other("compression failed"))).and(produced)
    })
}

struct Chunks(SyncSender<Vec<u8>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A pipe has no size to ask for.
struct Counted<'a> {
    file: &'a File,
    bytes: u64,
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&count| self.bytes += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
