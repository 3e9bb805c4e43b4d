//! The counters that `jps` and `jstat` read from a file, with no help from the process.

mod files;
mod library;
mod sampler;
mod table;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use runtime::events::{self, Event, EventKind, Listener};
use runtime::{Thread, vm};

pub(crate) use library::NATIVES;
use table::Table;

struct Counters {
    table: Table,
    /// `None` if the table is in private memory.
    file: Option<PathBuf>,
}

static COUNTERS: OnceLock<Counters> = OnceLock::new();

fn table() -> &'static Table {
    &COUNTERS.get().expect("the counters are made at start-up").table
}

pub(crate) fn start() {
    let options = &vm().options;
    let words = (options.perf_data_memory_size as usize).clamp(4 << 10, 2 << 20) / size_of::<u64>();
    // A VM that cannot publish its counters runs all the same, as one does with a read-only file system.
    let shared = (options.use_perf_data && !options.perf_disable_shared_mem).then(|| files::create(words).ok());
    let (file, memory) = shared.flatten().map_or((None, None), |(file, memory)| (Some(file), Some(memory)));
    let memory = memory.unwrap_or_else(|| Vec::leak((0..words).map(|_| AtomicU64::new(0)).collect()));
    let counters = COUNTERS.get_or_init(|| Counters { table: Table::new(memory), file });
    events::listen(&[EventKind::VmEnding], counters);
    if counters.file.is_some() {
        sampler::start();
    }
}

/// For an end of the process that posts no event.
pub(crate) fn withdraw() {
    COUNTERS.get().and_then(|counters| counters.file.as_ref()).inspect(|file| _ = std::fs::remove_file(file));
}

impl Listener for Counters {
    fn on_event(&self, _: &Event, _: Option<&mut Thread>) {
        let options = &vm().options;
        if options.perf_data_save_to_file || !options.perf_data_save_file.is_empty() {
            sampler::update();
            let name = Some(&*options.perf_data_save_file).filter(|name| !name.is_empty());
            let path = options::with_process_id(name.unwrap_or("hsperfdata_%p"));
            if let Err(error) = std::fs::write(&path, self.table.to_bytes()) {
                eprintln!("Warning: cannot save the counters to {path}: {error}");
            }
        }
        withdraw();
    }
}
