//! Tells Linux's `perf` about compiled code: by a map of names, or by a jitdump, which has the code and its lines too.

mod jitdump;

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use parking_lot::Mutex;
use runtime::code::{self, CodeBlob};
use runtime::events::{self, Event, EventKind, Listener};
use runtime::frames::JavaFrame;
use runtime::{Thread, vm};

use crate::explain::places;
use jitdump::{JitDump, Line};

/// The files that follow the code as it is made. One that cannot be written is given up.
struct Feeds {
    map: Option<File>,
    dump: Option<JitDump>,
}

static FEEDS: OnceLock<Mutex<Feeds>> = OnceLock::new();

pub(crate) fn start() -> Result<(), String> {
    let options = &vm().options;
    let map = options.perf_map.then(|| create(&usual_map())).transpose()?;
    let dump = options.perf_jit_dump.as_deref().map(create_dump).transpose()?;
    if map.is_some() || dump.is_some() {
        let feeds = FEEDS.get_or_init(|| Mutex::new(Feeds { map, dump }));
        feeds.lock().add_stub(code::STUBS_NAME, code::stub_addresses());
        events::listen(&[EventKind::CodePlaced, EventKind::StubPlaced], &Feeder);
    }
    Ok(())
}

/// Where `perf` looks.
fn usual_map() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

/// The name is known in advance, so what is there may be another user's link. It is never followed.
fn create(path: &str) -> Result<File, String> {
    _ = fs::remove_file(path);
    File::create_new(path).map_err(|error| format!("could not create {path}: {error}"))
}

fn create_dump(folder: &str) -> Result<JitDump, String> {
    let path = Path::new(folder).join(format!("jit-{}.dump", std::process::id())).to_string_lossy().into_owned();
    JitDump::begin(create(&path)?).map_err(|error| format!("could not write {path}: {error}"))
}

/// A map of the code that there is now.
pub(crate) fn write_map(t: &mut Thread, name: Option<&str>) -> Result<(), String> {
    let usual = usual_map();
    let name = name.unwrap_or(&usual);
    if name == usual && FEEDS.get().is_some_and(|feeds| feeds.lock().map.is_some()) {
        return Ok(());
    }
    let methods = code::all(t.no_unloading()).map(|blob| map_line(&name_of(blob), blob.addresses()));
    let text: String = std::iter::once(map_line(code::STUBS_NAME, code::stub_addresses())).chain(methods).collect();
    t.blocking(|| {
        let written = if name == usual { create(name)?.write_all(text.as_bytes()) } else { fs::write(name, text) };
        written.map_err(|error| format!("could not write {name}: {error}"))
    })
}

fn map_line(name: &str, code: Range<usize>) -> String {
    format!("{:x} {:x} {}\n", code.start, code.len(), name.replace(char::is_control, "?"))
}

fn name_of(blob: &CodeBlob) -> String {
    format!("{} [{}]", places::name(blob.method()), blob.tier_name())
}

/// A run of code that has one name in a jitdump.
struct Piece {
    start: usize,
    name: String,
    lines: Vec<Line>,
}

/// The format knows nothing of inlining. So if that is wanted, each run of one chain of methods passes for a function,
/// named `outer->inner`, which flame graph tools take apart.
fn pieces_of(blob: &CodeBlob) -> Vec<Piece> {
    let (own_name, mut pieces) = (name_of(blob), Vec::<Piece>::new());
    blob.visit_stretches(|address, activations| {
        let activations: Vec<JavaFrame> = activations.collect();
        let inlined = activations.iter().rev().skip(1).filter(|_| vm().options.perf_jit_dump_inlining);
        let shown = inlined.map(JavaFrame::method).filter(|method| !method.is_hidden());
        let name = shown.fold(own_name.clone(), |chain, method| format!("{chain}->{}", places::name(method)));
        if pieces.last().is_none_or(|last| last.name != name) {
            pieces.push(Piece { start: address, name, lines: Vec::new() });
        }
        let line_of = |&frame: &JavaFrame| {
            Some(Line { address, number: places::line(frame)?, file: places::file(frame.class()) })
        };
        let lines = &mut pieces.last_mut().expect("a piece").lines;
        let line = activations.iter().find_map(line_of);
        lines.extend(
            line.filter(|line| lines.last().is_none_or(|last| (last.number, &last.file) != (line.number, &line.file))),
        );
    });
    if pieces.is_empty() {
        pieces.push(Piece { start: blob.start, name: own_name, lines: Vec::new() });
    }
    pieces
}

fn feed<F>(file: &mut Option<F>, write: impl FnOnce(&mut F) -> io::Result<()>) {
    if let Some(Err(error)) = file.as_mut().map(write) {
        eprintln!("Warning: perf will not know the code that is compiled from now on: {error}");
        *file = None;
    }
}

impl Feeds {
    fn add_stub(&mut self, name: &str, code: Range<usize>) {
        feed(&mut self.map, |map| map.write_all(map_line(name, code.clone()).as_bytes()));
        // SAFETY: the stub has just been placed, and its maker is waiting for this.
        feed(&mut self.dump, |dump| dump.add(name, unsafe { bytes_at(code) }, &[]));
    }

    fn add_method(&mut self, blob: &CodeBlob) {
        feed(&mut self.map, |map| map.write_all(map_line(&name_of(blob), blob.addresses()).as_bytes()));
        feed(&mut self.dump, |dump| {
            let pieces = pieces_of(blob);
            let ends = pieces.iter().skip(1).map(|next| next.start).chain([blob.addresses().end]);
            let mut filled = pieces.iter().zip(ends).filter(|(piece, end)| piece.start < *end);
            // SAFETY: the bytes are the blob's.
            filled
                .try_for_each(|(piece, end)| dump.add(&piece.name, unsafe { bytes_at(piece.start..end) }, &piece.lines))
        });
    }
}

/// # Safety
/// The range must be code that lasts for `'a`.
unsafe fn bytes_at<'a>(code: Range<usize>) -> &'a [u8] {
    // SAFETY: the caller's promise. Code is readable, and never patched.
    unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(code.start), code.len()) }
}

struct Feeder;

impl Listener for Feeder {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        let Some(feeds) = FEEDS.get() else { return };
        match event {
            Event::StubPlaced { name, code } => feeds.lock().add_stub(name, code.clone()),
            Event::CodePlaced { code, .. } => {
                // SAFETY: the code has just been placed, and no safepoint comes before this returns.
                unsafe { code::at(code.start) }.into_iter().for_each(|blob| feeds.lock().add_method(blob));
            }
            _ => {}
        }
    }
}
