//! The dumps that flags ask for. A tool may set those at any time, so they are read when they matter.

use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use runtime::gc::{self, Participant};
use runtime::thread::{self, Stopped};
use runtime::{Thread, vm};

use super::destination::Destination;
use super::{Request, write_stopped};

struct Automatic {
    dumps: AtomicU32,
    dumps_for_collections: AtomicU32,
}

static AUTOMATIC: Automatic = Automatic { dumps: AtomicU32::new(0), dumps_for_collections: AtomicU32::new(0) };

pub(crate) fn start() {
    gc::add_participant(&AUTOMATIC);
}

/// The heap has just been collected.
pub(crate) fn on_out_of_memory(t: &mut Thread, message: &str) {
    if vm().options.is_on("HeapDumpOnOutOfMemoryError") {
        // Other threads are about to fail too, and might end the process between the making of the file and the dump.
        t.scope(|t| {
            thread::at_safepoint(t, |stopped| {
                println!("java.lang.OutOfMemoryError: {message}");
                write_next(stopped);
            })
        });
    }
}

impl Participant for Automatic {
    /// A dump has only what is reachable, so one from before the collection would hardly differ.
    fn after_full_collection(&self, stopped: &Stopped, _: &heap::Report) {
        let options = &vm().options;
        if !options.may_be_set("HeapDumpBeforeFullGC") && !options.may_be_set("HeapDumpAfterFullGC") {
            return;
        }
        let limit = options.text_of("FullGCHeapDumpLimit").parse().unwrap_or(0);
        let is_asked = options.is_on("HeapDumpBeforeFullGC") || options.is_on("HeapDumpAfterFullGC");
        if is_asked && (limit == 0 || self.dumps_for_collections.load(Relaxed) < limit) {
            self.dumps_for_collections.fetch_add(1, Relaxed);
            write_next(stopped);
        }
    }
}

fn write_next(stopped: &Stopped) {
    let request = next_request();
    print!("{}", request.announcement());
    let (Ok(line) | Err(line)) =
        Destination::create(&request).and_then(|destination| write_stopped(stopped, destination));
    println!("{line}");
}

/// `HeapDumpPath` names a file or a folder. Dumps after the first are numbered.
fn next_request() -> Request {
    let options = &vm().options;
    let gzip_level = options.text_of("HeapDumpGzipLevel").parse().ok().filter(|&level| level > 0);
    let mut path = PathBuf::from(options::with_process_id(&options.text_of("HeapDumpPath")));
    if path.as_os_str().is_empty() || path.is_dir() {
        path.push(format!("java_pid{}.hprof{}", std::process::id(), if gzip_level.is_some() { ".gz" } else { "" }));
    }
    if let earlier @ 1.. = AUTOMATIC.dumps.fetch_add(1, Relaxed) {
        path.add_extension(earlier.to_string());
    }
    Request { gzip_level, ..Request::new(path, false) }
}
