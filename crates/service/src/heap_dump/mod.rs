//! Heap dumps in the HPROF format. A dump is written at one safepoint, straight to its file.

mod automatic;
mod destination;
mod objects;
mod records;
mod roots;

use std::path::PathBuf;
use std::time::Instant;

use runtime::events::CollectionCause;
use runtime::thread::{self, Stopped};
use runtime::{Thread, gc};

pub(crate) use automatic::{on_out_of_memory, start};
use destination::Destination;

pub(crate) struct Request {
    pub path: PathBuf,
    /// Without a collection, the dump also has the objects that are only weakly reachable.
    pub collects_first: bool,
    /// From 1 to 9.
    pub gzip_level: Option<u32>,
    pub may_replace: bool,
}

impl Request {
    pub fn new(path: impl Into<PathBuf>, collects_first: bool) -> Self {
        Self { path: path.into(), collects_first, gzip_level: None, may_replace: false }
    }

    pub fn with_gzip(self, level: Option<i64>) -> Result<Self, String> {
        match level {
            Some(level @ (..=0 | 10..)) => Err(format!("Compression level out of range (1-9): {level}")),
            _ => Ok(Self { gzip_level: level.map(|level| level as u32), ..self }),
        }
    }

    fn announcement(&self) -> String {
        format!("Dumping heap to {} ...\n", self.path.display())
    }
}

/// Gives the line that says how large the file is, or the one that says why there is none.
pub(crate) fn write(t: &mut Thread, request: &Request) -> Result<String, String> {
    let destination = t.blocking(|| Destination::create(request))?;
    if request.collects_first {
        gc::collect_for(t, CollectionCause::HeapDump);
    }
    t.scope(|t| thread::at_safepoint(t, |stopped| write_stopped(stopped, destination)))
}

/// As [`write`], with all that a tool is told.
pub(crate) fn write_and_report(t: &mut Thread, request: &Request) -> String {
    let (Ok(line) | Err(line)) = write(t, request);
    format!("{}{line}\n", request.announcement())
}

fn write_stopped(stopped: &Stopped, destination: Destination) -> Result<String, String> {
    let started = Instant::now();
    let mut shortened_arrays = 0;
    let bytes = destination.fill(|output| {
        let mut dump = objects::Dump::new(stopped.caller, records::Records::new(output));
        roots::write_classes_and_roots(&mut dump, stopped);
        gc::for_each_object(stopped, |object| dump.reachable(object));
        shortened_arrays = dump.shortened_arrays;
        dump.records.finish()
    })?;
    let warning = match shortened_arrays {
        0 => String::new(),
        count => format!("Warning: the format holds only the first 4 GB of an array; {count} of them are cut short\n"),
    };
    Ok(format!("{warning}Heap dump file created [{bytes} bytes in {:.3} secs]", started.elapsed().as_secs_f64()))
}
