//! Moves events from the store to the chunk that the library has named, or keeps the latest in memory.
//!
//! The library merges all recordings into one, so the VM knows only whether it records, and where to.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, MutexGuard};
use runtime::Thread;
use runtime::thread::World;

use crate::chunk::{Chunk, Metadata};
use crate::clock::Moment;
use crate::store::{self, Segment};
use crate::{limits, log};

#[derive(Default)]
pub struct Recorder {
    output: Option<PathBuf>,
    /// `None` while the events stay in memory, and after an error.
    chunk: Option<Chunk>,
    /// Oldest first. Each is a whole epoch, so that it can be dropped.
    in_memory: VecDeque<Segment>,
    start: Moment,
    metadata: Metadata,
    /// An error has been reported, and no chunk has been finished since.
    is_failing: bool,
}

static RECORDER: LazyLock<Mutex<Recorder>> = LazyLock::new(Mutex::default);
static WANTS_NEW_CHUNK: AtomicBool = AtomicBool::new(false);

/// The holder waits for the disk and for safepoints, so this is always taken outside the VM, and before the store.
pub fn lock(t: &mut Thread) -> MutexGuard<'static, Recorder> {
    t.blocking(|| RECORDER.lock())
}

pub fn wants_new_chunk() -> bool {
    WANTS_NEW_CHUNK.load(Relaxed)
}

fn is_recording() -> bool {
    store::lock().is_recording
}

fn end_epoch(t: &mut Thread, keeps_recording: bool) -> Segment {
    let world = World::lock(t);
    let mut store = store::lock();
    store.is_recording = keeps_recording;
    store.end_epoch(t, &world)
}

impl Recorder {
    pub fn start_nanos(&self) -> i64 {
        self.start.nanos
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.metadata = Metadata { id: self.metadata.id + 1, bytes };
    }

    pub fn mark_final(&mut self) {
        self.chunk.iter_mut().for_each(Chunk::mark_final);
    }

    pub fn begin(&mut self, t: &mut Thread) {
        if !is_recording() {
            end_epoch(t, true);
            self.start = Moment::after(self.start);
            self.open_chunk(t);
        }
    }

    pub fn end(&mut self, t: &mut Thread) {
        if is_recording() {
            self.finish_chunk(t, false);
            (self.output, self.in_memory) = Default::default();
        }
    }

    /// With no path, events stay in memory from now on. The first chunk after that gets them.
    pub fn set_output(&mut self, t: &mut Thread, path: Option<PathBuf>) {
        if !is_recording() {
            self.output = path;
            return;
        }
        if self.output.is_some() {
            self.finish_chunk(t, true);
        } else {
            self.start = Moment::after(self.start);
        }
        self.output = path;
        self.open_chunk(t);
    }

    pub fn flush(&mut self, t: &mut Thread) {
        if self.output.is_some() && is_recording() {
            let segment = store::lock().take_segment(t);
            self.write(t, |chunk, metadata| chunk.add(&segment).and_then(|()| chunk.flush(metadata)));
        }
    }

    /// Empties the store, if it has enough.
    pub fn make_room(&mut self, t: &mut Thread) {
        if !is_recording() || !store::lock().has_segment() {
            return;
        }
        if self.output.is_some() {
            let segment = store::lock().take_segment(t);
            return self.write(t, |chunk, _| chunk.add(&segment));
        }
        let mut newest = end_epoch(t, true);
        newest.events.shrink_to_fit();
        while self.in_memory.iter().chain([&newest]).map(Segment::bytes).sum::<usize>() > limits::MEMORY.get()
            && self.in_memory.pop_front().is_some()
        {}
        self.in_memory.push_back(newest);
    }

    fn open_chunk(&mut self, t: &mut Thread) {
        let (Some(path), start) = (&self.output, self.start) else { return };
        match t.blocking(|| Chunk::create(path, start)) {
            Ok(chunk) => self.chunk = Some(chunk),
            Err(error) => self.report(&error),
        }
        let earlier = std::mem::take(&mut self.in_memory);
        self.write(t, |chunk, _| earlier.iter().try_for_each(|segment| chunk.add(segment)));
    }

    fn finish_chunk(&mut self, t: &mut Thread, keeps_recording: bool) {
        let segment = end_epoch(t, keeps_recording);
        // A stream finds the next chunk by its starting exactly where this one ends.
        let end = Moment::after(self.start);
        self.start = end;
        self.write(t, |chunk, metadata| chunk.add(&segment).and_then(|()| chunk.finish(metadata, end)));
        if self.chunk.take().is_some() {
            self.is_failing = false;
        }
        WANTS_NEW_CHUNK.store(false, Relaxed);
    }

    /// After an error, events are dropped until the next chunk, since the constants that they need may be lost.
    fn write(&mut self, t: &mut Thread, action: impl FnOnce(&mut Chunk, &Metadata) -> io::Result<()> + Send) {
        let Self { chunk: Some(chunk), metadata, .. } = self else { return };
        match t.blocking(|| action(chunk, metadata).inspect_err(|_| drop(chunk.salvage()))) {
            Ok(()) => WANTS_NEW_CHUNK.store(chunk.size() > limits::CHUNK.get(), Relaxed),
            Err(error) => self.report(&error),
        }
    }

    fn report(&mut self, error: &io::Error) {
        self.chunk = None;
        WANTS_NEW_CHUNK.store(true, Relaxed);
        if let Some(path) = self.output.as_ref().filter(|_| !self.is_failing) {
            log::error(&format!(
                "Cannot write {}: {error}. Events are lost until a chunk can be written.",
                path.display()
            ));
        }
        self.is_failing = true;
    }
}
